"""What a webhook receiver has asked for: a pause, or no more events. Forgetting either only costs it a request."""

import hmac
import math
import time

from upheld.store.live.connection import Live

GONE = math.inf
GONE_SECONDS = 86_400


class Receiver:
    def __init__(self, live: Live, url: str, account_secret: str) -> None:
        self._live = live
        # Keyed, since a URL is content, and since one account must not silence another's webhooks.
        self._key = f"upheld:receiver:{hmac.new(account_secret.encode(), url.encode(), 'sha256').hexdigest()}"

    def seconds_closed(self) -> float:
        """0 if it takes events now, and `GONE` if it wants no more."""
        opens_at = self._live.attempt(lambda redis: redis.get(self._key))
        return max(0.0, float(opens_at or 0) - time.time())

    def close_for(self, seconds: float) -> None:
        kept = math.ceil(min(seconds, GONE_SECONDS))
        self._live.attempt(lambda redis: redis.set(self._key, time.time() + seconds, ex=kept))

    def reopen(self) -> None:
        self._live.attempt(lambda redis: redis.delete(self._key))
