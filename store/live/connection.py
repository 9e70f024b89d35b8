"""The Redis connection, which the service outlives."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from kombu.exceptions import OperationalError
from redis import Redis, RedisError, ResponseError
from redis.backoff import NoBackoff
from redis.retry import Retry

from upheld.store.errors import SetupError
from upheld.store.logs import fields
from upheld.store.settings import StoreSettings

ValueT = TypeVar("ValueT")

TIMEOUT_SECONDS = 1
REST_SECONDS = 2

log = logging.getLogger(__name__)


class Live:
    def __init__(self, settings: StoreSettings) -> None:
        self.url = settings.redis_url.get_secret_value()
        self.client = Redis.from_url(
            self.url,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
            decode_responses=True,
        )
        self._resting_until = 0.0

    def attempt(self, action: Callable[[Redis], ValueT]) -> ValueT | None:
        """None when Redis fails. It is then left alone for a while, so that requests do not each wait for it."""
        if time.monotonic() < self._resting_until:
            return None
        try:
            return action(self.client)
        except (RedisError, OperationalError, OSError) as error:
            self._resting_until = time.monotonic() + REST_SECONDS
            log.warning("Redis does not answer", extra=fields(error=type(error).__name__))
            return None

    def require_usable(self) -> None:
        """Raises `SetupError` for a server that will never do, and `RedisError` for one that does not answer now."""
        try:
            # Keys in two hash slots, which a cluster refuses in one command, as it would Celery's.
            self.client.exists("upheld:a", "upheld:b")
        except ResponseError as refusal:
            needed = "It must be a single server, not in cluster mode, that has the URL's database."
            raise SetupError(f"Redis at UPHELD_REDIS_URL refuses commands ({refusal}). {needed}") from None

    def close(self) -> None:
        self.client.close()
