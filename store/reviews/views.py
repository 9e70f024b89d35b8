"""Reading reviews."""

from collections.abc import Sequence

from sqlalchemy import select

from upheld.core.schema.reviews import Review, ReviewRequest
from upheld.core.schema.service import Page
from upheld.store.crypto import Vault
from upheld.store.database import owned
from upheld.store.handle import Transaction
from upheld.store.tables import JobRow, ReviewRow


def describe(vault: Vault, row: ReviewRow) -> Review:
    erased = ReviewRequest(decision=row.decision)
    sent = vault.load(ReviewRequest, row.account_id, row.content) if row.content else erased
    return Review(
        review_id=row.id,
        request_id=row.job_id,
        revision=row.revision,
        key_id=row.key_id,
        created_at=row.created_at,
        content_expired=row.content is None,
        **sent.model_dump(exclude={"replaces"}),
    )


def rows_of(tx: Transaction, job_id: str) -> Sequence[ReviewRow]:
    """Newest first."""
    return tx.scalars(select(ReviewRow).filter_by(job_id=job_id).order_by(ReviewRow.revision.desc())).all()


def history(tx: Transaction, account_id: int, job_id: str) -> Page[Review]:
    job = owned(tx, JobRow, account_id, job_id)
    return Page(items=[describe(tx.vault, row) for row in rows_of(tx, job.id)], next_after=None)


def latest_of(tx: Transaction, jobs: Sequence[JobRow]) -> dict[str, Review]:
    """The review that stands, by job id, for the jobs that have one."""
    ids = [job.id for job in jobs if job.review_decision]
    rows = tx.scalars(select(ReviewRow).where(ReviewRow.job_id.in_(ids)).order_by(ReviewRow.revision)) if ids else ()
    return {job_id: describe(tx.vault, row) for job_id, row in {row.job_id: row for row in rows}.items()}


def latest(tx: Transaction, account_id: int, job_id: str) -> Review | None:
    return latest_of(tx, [owned(tx, JobRow, account_id, job_id)]).get(job_id)
