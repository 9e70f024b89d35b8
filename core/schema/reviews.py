"""A person's decision on a checked answer. It stands beside the result, and never changes it."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from upheld.core.schema.request import RequestPart
from upheld.core.schema.result import ResultPart
from upheld.core.schema.service import Decision, Document, JobSummary, Page, RecommendationCounts

ReviewedVerdict = Literal["supported", "partially_supported", "unsupported", "contradicted", "unverifiable"]


class ClaimReview(RequestPart):
    index: int = Field(ge=0, description="The `index` of a claim of the result.")
    verdict: ReviewedVerdict


class MissedFault(RequestPart):
    """Faulty text that is no claim of the result, or only a part of one. Offsets are code points into the answer."""

    start: int = Field(ge=0)
    end: int = Field(gt=0)


class ReviewRequest(RequestPart):
    decision: Decision
    claims: list[ClaimReview] = Field(default_factory=list, description="Verdicts on any of the claims.")
    missed: list[MissedFault] = Field(default_factory=list, max_length=200)
    note: str | None = Field(None, max_length=10_000)
    reviewer: str | None = Field(None, max_length=255, description="A name, for teams that share a key.")
    replaces: str | None = Field(None, max_length=255, description="The `review_id` of the latest review, if any.")


class Review(Document):
    review_id: str = Field(description="Also the id of its ledger entry.")
    request_id: str
    revision: int = Field(description="Counts the check's reviews, from 1. The highest stands.")
    decision: Decision
    claims: list[ClaimReview]
    missed: list[MissedFault]
    note: str | None
    reviewer: str | None
    key_id: str
    created_at: datetime
    content_expired: bool = Field(description="The content was erased, and only the decision is left.")


class ReviewQueue(Page[JobSummary]):
    total: int = Field(description="Checks waiting, on all pages.")


class ReviewDay(ResultPart):
    """The checks made on one day, in UTC, each counted under its recommendation."""

    day: date
    checked: RecommendationCounts
    released: RecommendationCounts
    rejected: RecommendationCounts
    agreement: float | None = Field(
        description="Released `allow`s and rejected `revise`s, over all reviewed ones of the two. Null for none."
    )


class ReviewTrend(Document):
    days: list[ReviewDay] = Field(description="Oldest first, with no day left out.")
