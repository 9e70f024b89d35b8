"""Recommendations, and reviewers' agreement with them, day by day."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time, timedelta

from sqlalchemy import Date, cast, func, or_, select

from upheld.core.schema.reviews import ReviewDay, ReviewTrend
from upheld.core.schema.service import RecommendationCounts
from upheld.store.handle import Transaction
from upheld.store.tables import BatchRow, JobRow, now

# Recommendations, by the decision on them.
Tally = defaultdict[str | None, Counter[str]]


def recent(tx: Transaction, account_id: int, days: int) -> ReviewTrend:
    first = now().date() - timedelta(days=days - 1)
    since = datetime.combine(first, time(), UTC)
    groups = (cast(func.timezone("UTC", JobRow.created_at), Date), JobRow.review_decision, JobRow.recommendation)
    counted = select(*groups, func.count()).where(JobRow.account_id == account_id, JobRow.created_at >= since)
    running = or_(BatchRow.ended_at.is_(None), BatchRow.ended_at >= since)
    batches = select(BatchRow.id).where(BatchRow.account_id == account_id, running)
    tallies = {first + timedelta(days=offset): Tally(Counter) for offset in range(days)}
    # Single jobs and rows of batches have an index each.
    for chosen in ((JobRow.batch_id.is_(None),), (JobRow.batch_id.in_(batches), JobRow.row > 0)):
        for day, decision, recommendation, jobs in tx.execute(counted.where(*chosen).group_by(*groups)):
            if recommendation and day in tallies:
                tallies[day][decision][recommendation] += jobs
    return ReviewTrend(days=[_describe(day, tally) for day, tally in tallies.items()])


def _describe(day: date, tally: Tally) -> ReviewDay:
    released, rejected = tally["release"], tally["reject"]
    agreed, overruled = released["allow"] + rejected["revise"], rejected["allow"] + released["revise"]
    return ReviewDay(
        day=day,
        checked=RecommendationCounts.model_validate(tally[None] + released + rejected),
        released=RecommendationCounts.model_validate(released),
        rejected=RecommendationCounts.model_validate(rejected),
        agreement=round(agreed / (agreed + overruled), 4) if agreed + overruled else None,
    )
