"""What one account may hold of an API process at a time, so that its slow transfers cost others nothing."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from upheld.store.errors import RetryLater


class Allowance:
    """For the event loop's thread only."""

    def __init__(self, limit: int, what: str) -> None:
        self._limit = limit
        self._what = what
        self._held: Counter[int] = Counter()

    @contextmanager
    def hold(self, account_id: int, amount: int, *, refusable: bool = True) -> Iterator[None]:
        """An account that holds nothing is never refused, however much it asks for."""
        held = self._held[account_id]
        if refusable and held and held + amount > self._limit:
            detail = f"An account may have {self._limit:,} {self._what} at a time. Let some end first."
            raise RetryLater("too_many_transfers", detail, 2, limit=self._limit)
        self._held[account_id] += amount
        try:
            yield
        finally:
            self._held[account_id] -= amount
            if not self._held[account_id]:
                del self._held[account_id]
