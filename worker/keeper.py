"""Keeps a lease alive and saves progress, from a thread of its own, so that checking never waits for Postgres."""

import logging
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from upheld.store.errors import Unavailable
from upheld.store.handle import Store
from upheld.store.jobs.leases import Lease, renew
from upheld.store.sealed import SavedProgress

TICK_SECONDS = 0.25
# Saving a very long answer's progress is slow; it may take this share of the time.
SAVING_SHARE = 0.05
# Renewing is how a cancellation is noticed, so a job that takes long is renewed this often.
LOOK_SECONDS = 0.5

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Attempt:
    """The job in hand."""

    job_id: str
    progress: SavedProgress
    started: float = field(default_factory=time.monotonic)

    def advance(self, latest: SavedProgress) -> None:
        """Keeps the same object while there is nothing new, so that nothing is saved again."""
        # A run that has not split its answer yet must not wipe the claims of the attempt before it.
        if not latest.total and self.progress.total:
            latest = self.progress.model_copy(update={"spent": latest.spent})
        if latest != self.progress:
            self.progress = latest


class Keeper:
    def __init__(self, store: Store, lease: Lease) -> None:
        self.attempt: Attempt | None = None
        self.withdrawn = False
        self._store = store
        self._lease = lease
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._keep, name="keeper", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    def renew(self, progress: Mapping[str, SavedProgress]) -> None:
        """Brings `withdrawn` up to date. Any thread may call it."""
        with self._store.transaction() as tx:
            if not renew(tx, self._lease, progress):
                self.withdrawn = True

    def _keep(self) -> None:
        longest_pause = self._store.settings.lease_seconds / 3
        renewed = next_save = time.monotonic()
        saved = None
        while not self._done.wait(TICK_SECONDS):
            began, attempt = time.monotonic(), self.attempt
            # A job that ends within a tick is never saved midway, and so costs no extra commit.
            slow = attempt if attempt and began - attempt.started >= TICK_SECONDS else None
            fresh = {slow.job_id: slow.progress} if slow and slow.progress is not saved and began >= next_save else {}
            if not fresh and began - renewed < (min(longest_pause, LOOK_SECONDS) if slow else longest_pause):
                continue
            try:
                self.renew(fresh)
            except Unavailable:
                log.warning("Could not renew a lease", exc_info=True)
                continue
            renewed = began
            if fresh:
                (saved,) = fresh.values()
                next_save = began + min((time.monotonic() - began) / SAVING_SHARE, longest_pause)
