"""Lending jobs to a worker. Every later write is conditional on the lease, so a worker that lost it changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Interval, Update, bindparam, func, select, update
from sqlalchemy.orm import undefer

from upheld.store.database import next_in_turn
from upheld.store.handle import Transaction
from upheld.store.sealed import SavedProgress
from upheld.store.tables import BatchRow, JobRow, new_id, now

CHUNK_BYTES = 4 * 1024 * 1024
# After this, rows stop waiting for a provider, so that one which refuses for ever cannot keep a batch open.
LONGEST_STALL = timedelta(days=1)
SINGLE_IS_WAITING = (JobRow.status == "queued", JobRow.batch_id.is_(None))

_NOT_PAUSED = func.coalesce(BatchRow.paused_until <= func.now(), True)
_OF_THIS_KIND = JobRow.needs_gateway == bindparam("gateway")
_EXPIRY = func.now() + bindparam("term", type_=Interval)
_TAKE = (
    update(JobRow)
    .values(status="running", lease=bindparam("token"), lease_expires_at=_EXPIRY)
    .returning(JobRow)
    .options(undefer(JobRow.request), undefer(JobRow.progress))
    .execution_options(synchronize_session=False)
)
_OLDEST_SINGLES = select(JobRow.id).where(*SINGLE_IS_WAITING, _OF_THIS_KIND).order_by(JobRow.created_at)
_TAKE_SINGLE = _TAKE.where(JobRow.id == next_in_turn(JobRow, _OLDEST_SINGLES))
_NEXT_ROW_WAS_LOST = (
    select(JobRow.attempts > 0)
    .where(JobRow.batch_id == BatchRow.id, JobRow.status == "queued", _OF_THIS_KIND)
    .order_by(JobRow.row)
    .limit(1)
    .scalar_subquery()
)


@dataclass(frozen=True, slots=True)
class Lease:
    """One single job, or a chunk of one batch's rows. `patient` jobs wait out a provider's rate limit."""

    token: str
    batch_id: str | None
    jobs: Sequence[JobRow] = ()
    patient: bool = False


def lease_single(tx: Transaction, gateway: bool = False) -> Lease | None:
    """Of the jobs that need a `gateway`, or of those that do not."""
    return _lease(tx, _TAKE_SINGLE, gateway)


def lease_chunk(tx: Transaction, most: int, gateway: bool = False) -> Lease | None:
    """The next rows of a batch. Accounts are drawn with equal chances, then that account's batches."""
    turn = func.md5(func.concat(BatchRow.account_id, new_id("draw")))
    batches = select(BatchRow.id, BatchRow.stalled_since).filter_by(status="in_progress")
    if gateway:
        batches = batches.where(_NOT_PAUSED)
    # Lost rows go one at a time, so they would take minutes if each had to wait for its batch's turn.
    batches = batches.order_by(_NEXT_ROW_WAS_LOST.desc().nulls_last(), turn, func.random())
    for batch_id, stalled_since in tx.execute(batches, {"gateway": gateway}).all():
        waiting = select(JobRow.id, JobRow.attempts, JobRow.size)
        waiting = waiting.filter_by(batch_id=batch_id, status="queued", needs_gateway=gateway)
        first = waiting.order_by(JobRow.row).limit(most).with_for_update(skip_locked=True, key_share=True)
        ids: list[str] = []
        room = CHUNK_BYTES
        for job_id, attempts, size in tx.execute(first):
            if ids and (attempts or size > room):
                break
            ids.append(job_id)
            room -= size
            # A row that was there when a worker died goes alone, so that only the guilty one uses up its attempts.
            if attempts:
                break
        if ids:
            patient = not stalled_since or now() - stalled_since < LONGEST_STALL
            return _lease(tx, _TAKE.where(JobRow.id.in_(ids)), gateway, patient)
    return None


def still_running(tx: Transaction, batch_ids: Sequence[str]) -> list[str]:
    """Those of the batches that are in progress, in the order given."""
    running = select(BatchRow.id).where(BatchRow.id.in_(batch_ids), BatchRow.status == "in_progress")
    found = set(tx.scalars(running)) if batch_ids else set()
    return [batch_id for batch_id in batch_ids if batch_id in found]


def renew(tx: Transaction, lease: Lease, progress: Mapping[str, SavedProgress]) -> bool:
    """Extends the lease and saves progress. False means stop: the work was cancelled or given to another worker."""
    batch = lock_batch(tx, lease.batch_id)
    held = update(JobRow).filter_by(lease=lease.token).execution_options(synchronize_session=False)
    kept = tx.scalars(held.values(lease_expires_at=_EXPIRY).returning(JobRow.id), _term(tx)).all()
    for job_id, saved in progress.items():
        tx.execute(held.filter_by(id=job_id).values(progress=tx.vault.seal(lease.jobs[0].account_id, saved)))
        tx.changed_ids.append(job_id)
    return len(kept) == len(lease.jobs) and (batch is None or batch.status == "in_progress")


def expired_leases(tx: Transaction) -> list[Lease]:
    expired = (JobRow.lease.is_not(None), JobRow.lease_expires_at < func.now())
    found = tx.execute(select(JobRow.lease, JobRow.batch_id).where(*expired).distinct())
    return [Lease(str(token), batch_id) for token, batch_id in found]


def lock_batch(tx: Transaction, batch_id: str | None) -> BatchRow | None:
    if batch_id is None:
        return None
    return tx.get(BatchRow, batch_id, with_for_update={"key_share": True}, populate_existing=True)


def _lease(tx: Transaction, take: Update, gateway: bool, patient: bool = False) -> Lease | None:
    token = new_id("lease")
    jobs = sorted(tx.scalars(take, {"token": token, "gateway": gateway, **_term(tx)}), key=lambda job: job.row or 0)
    return Lease(token, jobs[0].batch_id, jobs, patient) if jobs else None


def _term(tx: Transaction) -> dict[str, timedelta]:
    return {"term": timedelta(seconds=tx.settings.lease_seconds)}
