"""Erasing content, on request or when an account's plan says so, and pruning old records."""

from datetime import datetime, timedelta

from sqlalchemy import delete, exists, select

from upheld.core.schema.service import Plan
from upheld.store import ledger
from upheld.store.batches import lifecycle
from upheld.store.database import owned
from upheld.store.handle import Store, Transaction
from upheld.store.jobs.erasure import erase_jobs, erase_traces
from upheld.store.jobs.leases import lock_batch
from upheld.store.postgres import lift_time_limit
from upheld.store.tables import OPEN, AccountRow, BatchRow, DeliveryRow, JobRow, LedgerRow, now

PAGE_ROWS = 2_000
ABANDONED_UPLOAD = timedelta(minutes=30)
# With `content_days` 0, a caller still needs a moment to collect the result.
SHORTEST_RETENTION = timedelta(hours=1)


def erase_job(tx: Transaction, account_id: int, job_id: str) -> None:
    job = owned(tx, JobRow, account_id, job_id)
    batch = lock_batch(tx, job.batch_id)
    erase_jobs(tx, [job_id])
    if batch and job.status in OPEN:
        lifecycle.recount(tx, batch)
        lifecycle.settle(tx, batch)


def erase_batch(store: Store, account_id: int, batch_id: str) -> None:
    """Works in short transactions. If it is interrupted after the first, the next purge finishes the job."""
    with store.transaction() as tx:
        batch = owned(tx, BatchRow, account_id, batch_id, with_for_update={"key_share": True})
        batch.labels = None
        if batch.status == "in_progress":
            batch.status = "cancelling"
        erase_traces(tx, [batch_id], DeliveryRow.batch_id == batch_id)
        ids = tx.scalars(select(JobRow.id).filter_by(batch_id=batch_id, erased_at=None)).all()
    for first in range(0, len(ids), PAGE_ROWS):
        with store.transaction() as tx:
            lock_batch(tx, batch_id)
            erase_jobs(tx, ids[first : first + PAGE_ROWS])
    with store.transaction() as tx:
        if erased := lock_batch(tx, batch_id):
            erased.erased_at = erased.erased_at or now()
            lifecycle.recount(tx, erased)
            lifecycle.settle(tx, erased)


def purge(store: Store) -> None:
    with store.transaction() as tx:
        lift_time_limit(tx)
        tx.execute(
            delete(BatchRow).where(BatchRow.status == "uploading", BatchRow.started_at < now() - ABANDONED_UPLOAD)
        )
        plans = tx.execute(select(AccountRow.id, AccountRow.plan)).all()
        half_erased = tx.execute(select(BatchRow.account_id, BatchRow.id).filter_by(labels=None, erased_at=None)).all()
    for account_id, batch_id in half_erased:
        erase_batch(store, account_id, batch_id)
    for account_id, stored in plans:
        plan = Plan.model_validate(stored)
        if plan.content_days is not None:
            _erase_expired(store, account_id, now() - max(timedelta(days=plan.content_days), SHORTEST_RETENTION))
        if plan.ledger_days is not None:
            _prune(store, account_id, now() - timedelta(days=plan.ledger_days))


def _erase_expired(store: Store, account_id: int, before: datetime) -> None:
    with store.transaction() as tx:
        batches = select(BatchRow.id).filter_by(account_id=account_id, erased_at=None)
        expired = tx.scalars(batches.where(BatchRow.ended_at < before)).all()
    for batch_id in expired:
        erase_batch(store, account_id, batch_id)
    singles = select(JobRow.id).filter_by(account_id=account_id, erased_at=None, batch_id=None)
    while True:
        with store.transaction() as tx:
            ids = tx.scalars(singles.where(JobRow.finished_at < before).limit(PAGE_ROWS)).all()
            if not ids:
                return
            erase_jobs(tx, ids)


def _prune(store: Store, account_id: int, before: datetime) -> None:
    """Prunes the ledger, then drops the jobs and batches that have neither content nor entries left."""
    while True:
        with store.transaction() as tx:
            if not ledger.prune(tx, account_id, before):
                break
    with store.transaction() as tx:
        lift_time_limit(tx)
        singles = delete(JobRow).filter_by(account_id=account_id, batch_id=None)
        unrecorded = ~exists().where(LedgerRow.request_id == JobRow.id)
        tx.execute(singles.where(JobRow.created_at < before, JobRow.erased_at.is_not(None), unrecorded))
        batches = delete(BatchRow).filter_by(account_id=account_id)
        tx.execute(batches.where(BatchRow.ended_at < before, BatchRow.erased_at.is_not(None)))
