"""Revoking and erasing on request, in a way that lasts through a restore."""

from itertools import islice

from sqlalchemy import select

from upheld.store import removal_log, retention
from upheld.store.batches import lifecycle
from upheld.store.errors import not_found
from upheld.store.handle import Store, Transaction
from upheld.store.jobs.erasure import cancel_jobs
from upheld.store.tables import BatchRow, JobRow, KeyRow, now

PAGE_IDS = 2_000


def revoke_key(store: Store, key_id: str) -> None:
    """Also cancels the key's unfinished jobs and batches."""
    with store.transaction() as tx:
        _revoke(tx, key_id)
    removal_log.record(store.settings.removal_log, key_id)


def erase_job(store: Store, account_id: int, job_id: str) -> None:
    with store.transaction() as tx:
        retention.erase_job(tx, account_id, job_id)
    removal_log.record(store.settings.removal_log, job_id)


def erase_batch(store: Store, account_id: int, batch_id: str) -> None:
    retention.erase_batch(store, account_id, batch_id)
    removal_log.record(store.settings.removal_log, batch_id)


def apply_log(store: Store) -> int | None:
    """Removes again whatever the log lists and the database has, and says how many. None if there is no log."""
    path = store.settings.removal_log
    if path is None or not path.exists():
        return None
    logged, count = removal_log.read(path), 0
    while ids := list(islice(logged, PAGE_IDS)):
        count += _remove_again(store, ids)
    return count


def _remove_again(store: Store, ids: list[str]) -> int:
    with store.transaction() as tx:
        keys = tx.scalars(select(KeyRow.id).where(KeyRow.id.in_(ids), KeyRow.revoked_at.is_(None))).all()
        jobs, batches = (
            tx.execute(
                select(table.account_id, table.id).where(
                    table.id.in_(ids), table.erased_at.is_(None), table.status != "uploading"
                )
            ).all()
            for table in (JobRow, BatchRow)
        )
    for key_id in keys:
        with store.transaction() as tx:
            _revoke(tx, key_id)
    for account_id, job_id in jobs:
        with store.transaction() as tx:
            retention.erase_job(tx, account_id, job_id)
    for account_id, batch_id in batches:
        retention.erase_batch(store, account_id, batch_id)
    return len(keys) + len(jobs) + len(batches)


def _revoke(tx: Transaction, key_id: str) -> None:
    key = tx.get(KeyRow, key_id)
    if key is None:
        raise not_found("key")
    key.revoked_at = key.revoked_at or now()
    running = select(BatchRow).filter_by(key_id=key.id, status="in_progress").with_for_update(key_share=True)
    for batch in tx.scalars(running).all():
        lifecycle.cancel(tx, batch)
    cancel_jobs(tx, JobRow.account_id == key.account_id, JobRow.key_id == key.id, JobRow.batch_id.is_(None))
