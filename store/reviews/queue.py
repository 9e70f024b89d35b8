"""The checks that wait for a person, those that the machine was least sure of first."""

from sqlalchemy import func, or_, select, tuple_

from upheld.core.schema.result import DOUBT_LIMITS, Recommendation, Result
from upheld.core.schema.reviews import ReviewQueue
from upheld.store.database import Paging, owned
from upheld.store.handle import Transaction
from upheld.store.jobs.views import summaries
from upheld.store.tables import AWAITS_REVIEW, BatchRow, JobRow

# The margin of an answer that no judge's doubt decided.
CERTAIN = 1.0
_ORDER = (JobRow.margin, JobRow.created_at, JobRow.id)


def margin_of(result: Result) -> float:
    """How far the answer's worst claim stood from the line between passing and failing."""
    if result.release_recommendation == "human_review":
        return 0.0
    if any(claim.doubt is None and claim.verdict != "supported" for claim in result.claims):
        return CERTAIN
    doubts = [part.doubt for parts in (result.claims, result.non_claims) for part in parts if part.doubt is not None]
    return abs(max(doubts) - DOUBT_LIMITS[result.options.strictness]) if doubts and result.options else CERTAIN


def page(
    tx: Transaction, account_id: int, paging: Paging, recommendation: Recommendation | None, batch_id: str | None
) -> ReviewQueue:
    # A row without a number has given its place to a retry.
    in_place = or_(JobRow.batch_id.is_(None), JobRow.row.is_not(None))
    query = select(JobRow).where(JobRow.account_id == account_id, AWAITS_REVIEW, in_place)
    if recommendation:
        query = query.filter_by(recommendation=recommendation)
    if batch_id:
        query = query.filter_by(batch_id=owned(tx, BatchRow, account_id, batch_id).id)
    if paging.since:
        query = query.where(JobRow.created_at >= paging.since)
    if paging.until:
        query = query.where(JobRow.created_at < paging.until)
    total = tx.execute(query.with_only_columns(func.count(JobRow.id))).scalar_one()
    if paging.after:
        last = owned(tx, JobRow, account_id, paging.after)
        query = query.where(tuple_(*_ORDER) > (last.margin, last.created_at, last.id))
    jobs = tx.scalars(query.order_by(*_ORDER).limit(paging.limit + 1)).all()
    next_after = jobs[-2].id if len(jobs) > paging.limit else None
    return ReviewQueue(items=summaries(tx, jobs[: paging.limit]), next_after=next_after, total=total)
