"""A worker slot: takes a lease, checks its jobs with the slot's own model, and commits once."""

import time
from collections.abc import Callable, Mapping, Sequence

from upheld.core.model.score_cache import ScoreCache
from upheld.core.model.settings import ModelSettings
from upheld.core.settings import CoreSettings
from upheld.core.verifier import Verifier
from upheld.store import logs
from upheld.store.errors import Unavailable
from upheld.store.handle import Store, Transaction
from upheld.store.jobs.finish import Checked, HandedBack, Outcome, end_lease
from upheld.store.jobs.leases import Lease, lease_chunk, lease_single, still_running
from upheld.store.settings import load
from upheld.store.tables import JobRow, now
from upheld.worker.checking import Checker
from upheld.worker.keeper import Keeper
from upheld.worker.reporting import report_ended
from upheld.worker.settings import WorkerSettings

FIRST_CHUNK_ROWS = 4
MOST_CACHED_BATCHES = 4


class Slot:
    def __init__(
        self,
        store: Store,
        settings: WorkerSettings,
        stopping: Callable[[], bool],
        gateway: bool = False,
        bulk: bool = False,
    ) -> None:
        """It takes only jobs that need a `gateway`, or only those that do not."""
        # A live check spreads over the cores. A batch fills them with its slots.
        model = load(ModelSettings)
        self.verifier = Verifier(load(CoreSettings), model.on_cores(1) if bulk else model)
        self._store = store
        self._settings = settings
        self._stopping = stopping
        self._gateway = gateway
        self._checker = Checker(store, self.verifier, stopping)
        self._chunk_rows = min(FIRST_CHUNK_ROWS, settings.chunk_rows)
        self._scores: dict[str, ScoreCache] = {}  # by batch, the one worked on last at the end

    def run_single(self) -> list[str]:
        """The ids of the jobs that it took: none if none was waiting."""
        with self._store.transaction() as tx:
            lease = lease_single(tx, self._gateway)
        return self._work(lease, ScoreCache()) if lease else []

    def run_chunk(self) -> list[str]:
        with self._store.transaction() as tx:
            lease = lease_chunk(tx, self._chunk_rows, self._gateway)
            scores = self._scores_for(tx, lease.batch_id if lease else None)
        if lease is None:
            return []
        started = time.monotonic()
        checked = self._work(lease, scores)
        # Sized to the pace just seen. Growth is gradual, so that one quick row does not reserve a small batch whole.
        fitting = int(len(checked) * self._settings.chunk_seconds / (time.monotonic() - started))
        self._chunk_rows = max(1, min(fitting, 4 * self._chunk_rows, self._settings.chunk_rows))
        return checked

    def _scores_for(self, tx: Transaction, batch_id: str | None) -> ScoreCache:
        """Also drops the scores of batches that have ended, and all of them when there is no batch to work on."""
        if batch_id is None:
            self._scores.clear()
            return ScoreCache()
        scores = self._scores.pop(batch_id, None) or ScoreCache()
        others = still_running(tx, list(self._scores))[1 - MOST_CACHED_BATCHES :]
        self._scores = {other: self._scores[other] for other in others} | {batch_id: scores}
        return scores

    def _work(self, lease: Lease, scores: ScoreCache) -> list[str]:
        outcomes: dict[str, Outcome] = {}
        # Twice the aim, so that a chunk a little slower than the last does not hand rows back.
        deadline = time.monotonic() + 2 * self._settings.chunk_seconds
        with Keeper(self._store, lease) as keeper:
            try:
                for job in lease.jobs:
                    outcome = outcomes[job.id] = self._check(job, lease, keeper, scores)
                    late = time.monotonic() > deadline
                    if late or isinstance(outcome, HandedBack) or keeper.withdrawn or self._stopping():
                        break
            finally:
                # Also on the SystemExit of a signal, which hands the rest back.
                report_ended(self._store.meter, self._commit(lease, outcomes), outcomes)
        return list(outcomes)

    def _check(self, job: JobRow, lease: Lease, keeper: Keeper, scores: ScoreCache) -> Outcome:
        meter, queue = self._store.meter, job.queue
        meter.time("stage_seconds", queue, "queued", seconds=(now() - job.created_at).total_seconds())
        started = time.monotonic()
        with logs.about(job.id):
            outcome = self._checker.check(job, keeper, lease.patient, scores)
        if isinstance(outcome, Checked):
            meter.time("stage_seconds", queue, "check", seconds=time.monotonic() - started)
        return outcome

    def _commit(self, lease: Lease, outcomes: Mapping[str, Outcome]) -> Sequence[JobRow]:
        """Waits out a short outage, to keep the work. Repeating is safe, since the first commit ends the lease."""
        started = time.monotonic()
        while True:
            try:
                with self._store.transaction() as tx:
                    jobs = end_lease(tx, lease, outcomes, HandedBack())
            except Unavailable:
                if self._stopping() or time.monotonic() - started > self._store.settings.lease_seconds:
                    raise
                time.sleep(0.5)
            else:
                queue = lease.jobs[0].queue
                self._store.meter.time("stage_seconds", queue, "commit", seconds=time.monotonic() - started)
                return jobs
