"""Which parts of the service are running."""

import os
import socket
from collections import Counter
from collections.abc import Iterable

from redis import Redis

from upheld.store.live.connection import Live
from upheld.store.live.queues import QUEUES

KEY = "upheld:present"
# `model` is an interactive worker slot whose model has loaded.
ROLES = (*QUEUES, "model", "scheduler")
BEAT_SECONDS = 2
ABSENT_SECONDS = 15


def report_present(live: Live, roles: Iterable[str]) -> bool:
    """Says whether Redis took the report."""
    members = _members(roles)
    return live.attempt(lambda redis: redis.zadd(KEY, dict.fromkeys(members, redis.time()[0]))) is not None


def report_gone(live: Live) -> None:
    live.attempt(lambda redis: redis.zrem(KEY, *_members(ROLES)))


def count_present(live: Live) -> Counter[str] | None:
    """Processes by role; None when Redis does not answer."""

    def count(redis: Redis) -> Counter[str]:
        redis.zremrangebyscore(KEY, 0, redis.time()[0] - ABSENT_SECONDS)
        return Counter(str(member).split()[0] for member in redis.zrange(KEY, 0, -1))

    return live.attempt(count)


def _members(roles: Iterable[str]) -> list[str]:
    return [f"{role} {socket.gethostname()} {os.getpid()}" for role in roles]
