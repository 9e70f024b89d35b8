"""Starting an ended batch again: for its failed and partial rows, or for its cancelled ones."""

from collections.abc import Callable

from sqlalchemy import select, update
from sqlalchemy.orm import undefer

from upheld.store.accounts.usage import admit
from upheld.store.batches.lifecycle import start
from upheld.store.database import owned
from upheld.store.errors import conflict
from upheld.store.handle import Store, Transaction
from upheld.store.idempotency import earlier_work, locked
from upheld.store.jobs.intake import RETRYABLE, Receipt, Submission, successor
from upheld.store.tables import BatchRow, JobRow, new_id

PAGE_ROWS = 25
# A row that was refused at upload, or erased, has no request.
_CAN_RUN = (JobRow.row > 0, JobRow.request.is_not(None))


def retry_batch(store: Store, submission: Submission, batch_id: str) -> Receipt:
    return _restart(store, submission, batch_id, "retry", _replace_failed)


def resume_batch(store: Store, submission: Submission, batch_id: str) -> Receipt:
    return _restart(store, submission, batch_id, "resume", _reopen_cancelled)


def _restart(
    store: Store, submission: Submission, batch_id: str, action: str, queue: Callable[[Transaction, BatchRow], int]
) -> Receipt:
    caller = submission.caller
    with locked(store, submission.key), store.transaction() as tx:
        batch = owned(tx, BatchRow, caller.account_id, batch_id, with_for_update={"key_share": True})
        if earlier_work(tx, submission.key, f"{action} {batch_id}".encode(), batch_id):
            return Receipt(batch_id, replayed=True)
        if batch.labels is None:
            raise conflict("content_expired", "This batch's content has been erased; upload it again.")
        if batch.status != "ended":
            raise conflict("not_retryable", "The batch has not ended yet.")
        batch.key_id = caller.key_id
        admit(tx, caller, queue(tx, batch))
        start(tx, batch)
    return Receipt(batch_id)


def _replace_failed(tx: Transaction, batch: BatchRow) -> int:
    """Each row gets a new job in its place, so that a job never has two results or two ledger entries."""
    ids = tx.scalars(
        select(JobRow.id).where(JobRow.batch_id == batch.id, JobRow.status.in_(RETRYABLE), *_CAN_RUN)
    ).all()
    if not ids:
        raise conflict("not_retryable", "The batch has no failed or partial row that could run again.")
    for first in range(0, len(ids), PAGE_ROWS):
        chosen = JobRow.id.in_(ids[first : first + PAGE_ROWS])
        earlier = tx.scalars(select(JobRow).where(chosen).options(undefer("*"))).all()
        tx.execute(update(JobRow).where(chosen).values(row=None).execution_options(synchronize_session=False))
        for old in earlier:
            job = successor(tx, old, new_id("req"))
            job.batch_id, job.row, job.custom_id_digest = batch.id, old.row, old.custom_id_digest
            job.key_id, job.channel = batch.key_id, batch.channel
            tx.add(job)
    return len(ids)


def _reopen_cancelled(tx: Transaction, batch: BatchRow) -> int:
    """A cancelled job has no result, entry, charge or event yet, so it can simply go on."""
    cancelled = update(JobRow).where(JobRow.batch_id == batch.id, JobRow.status == "cancelled", *_CAN_RUN)
    reopen = cancelled.values(status="queued", finished_at=None, key_id=batch.key_id).returning(JobRow.id)
    ids = tx.scalars(reopen.execution_options(synchronize_session=False)).all()
    if not ids:
        raise conflict("not_retryable", "The batch has no cancelled row that could run.")
    return len(ids)
