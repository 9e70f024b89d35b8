"""Cancelling jobs and erasing their content. Statuses and ledger entries stay."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, case, delete, update

from upheld.store.handle import Transaction
from upheld.store.tables import OPEN, DeliveryRow, IdempotencyRow, JobRow, ReviewRow, now


def cancel_jobs(tx: Transaction, *chosen: ColumnElement[bool]) -> int:
    """Their workers lose the lease, and so publish nothing. For rows of a batch, lock the batch first."""
    cancel = update(JobRow).where(*chosen, JobRow.status.in_(OPEN)).execution_options(synchronize_session=False)
    ended = cancel.values(status="cancelled", lease=None, lease_expires_at=None, progress=None, finished_at=now())
    ids = tx.scalars(ended.returning(JobRow.id)).all()
    tx.changed_ids.extend(ids)
    return len(ids)


def erase_jobs(tx: Transaction, ids: Sequence[str]) -> None:
    cancel_jobs(tx, JobRow.id.in_(ids))
    content = dict.fromkeys(("labels", "request", "progress", "result", "error", "custom_id_digest"))
    erase = update(JobRow).where(JobRow.id.in_(ids), JobRow.erased_at.is_(None)).values(erased_at=now(), **content)
    tx.execute(erase.execution_options(synchronize_session=False))
    reviews = update(ReviewRow).where(ReviewRow.job_id.in_(ids)).values(content=None)
    tx.execute(reviews.execution_options(synchronize_session=False))
    erase_traces(tx, ids, DeliveryRow.job_id.in_(ids))


def erase_traces(tx: Transaction, work_ids: Sequence[str], deliveries: ColumnElement[bool]) -> None:
    """What jobs and batches leave in other tables: idempotency keys, and webhooks' URLs and bodies."""
    tx.execute(delete(IdempotencyRow).where(IdempotencyRow.work_id.in_(work_ids)))
    status = case((DeliveryRow.status == "pending", "cancelled"), else_=DeliveryRow.status)
    erase = update(DeliveryRow).where(deliveries).values(message=None, status=status)
    tx.execute(erase.execution_options(synchronize_session=False))
