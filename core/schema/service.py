"""What the service answers with, apart from results. The Python client is typed with these."""

from datetime import datetime
from typing import Generic, Literal, TypeVar

from pydantic import Field, JsonValue

from upheld.core.schema.answers import AnswerResult
from upheld.core.schema.result import SCHEMA_VERSION, Claim, Counts, Recommendation, Result, ResultPart

ItemT = TypeVar("ItemT")

JobKind = Literal["verify", "answer"]
JobStatus = Literal["queued", "running", "completed", "partial", "failed", "cancelled"]
BatchStatus = Literal["in_progress", "cancelling", "ended"]
Channel = Literal["api", "batch", "mcp", "gate"]
Decision = Literal["release", "reject"]
DeliveryStatus = Literal["pending", "delivered", "failed", "cancelled"]
EventType = Literal[
    "verification.completed",
    "verification.partial",
    "verification.failed",
    "verification.reviewed",
    "answer.completed",
    "answer.failed",
    "batch.ended",
]

JOB_PATHS: dict[JobKind, str] = {"verify": "/v1/verify", "answer": "/v1/answers"}


def job_url(kind: JobKind, request_id: str) -> str:
    return f"{JOB_PATHS[kind]}/{request_id}"


def batch_url(batch_id: str) -> str:
    return f"/v1/batches/{batch_id}"


class Document(ResultPart):
    """A whole response body."""

    schema_version: str = SCHEMA_VERSION


class Problem(Document):
    """An RFC 9457 problem document. It names fields and limits, and never repeats content."""

    type: str = "about:blank"
    title: str = ""
    status: int
    code: str = Field(description="Stable; match on this.")
    detail: str
    field: str | None = None
    limit: int | float | None = None
    line: int | None = Field(None, description="The line of a batch upload that is at fault.")
    request_id: str | None = Field(None, description="The job that the problem is about.")
    batch_id: str | None = None


class Page(Document, Generic[ItemT]):
    items: list[ItemT]
    next_after: str | None = Field(description="Send as `after` for the next page; null on the last.")


class Accepted(Document):
    request_id: str
    status: Literal["queued", "running"]
    poll_url: str


class Progress(ResultPart):
    decided: int
    total: int


class Job(Document):
    """A job that has no result, and so no recommendation."""

    request_id: str
    kind: JobKind
    status: Literal["queued", "running", "failed", "cancelled"]
    poll_url: str
    progress: Progress | None = Field(None, description="Null until the answer has been split into claims.")
    claims: list[Claim] = Field(default_factory=list, description="Provisional; undecided ones are `pending`.")
    error: Problem | None = None
    content_expired: bool = False


class JobSummary(ResultPart):
    request_id: str
    kind: JobKind
    channel: Channel
    status: JobStatus
    batch_id: str | None
    custom_id: str | None
    question_preview: str | None = Field(description="The question's start; null if there is none, or it is erased.")
    answer_preview: str | None = Field(description="The answer's start; null if there is none yet, or it is erased.")
    release_recommendation: Recommendation | None
    review_decision: Decision | None = Field(description="Of the latest review.")
    billable_units: int
    metadata: dict[str, JsonValue]
    content_expired: bool
    poll_url: str
    created_at: datetime
    finished_at: datetime | None


class BatchCounts(ResultPart):
    total: int = 0
    unfinished: int = 0
    completed: int = 0
    partial: int = 0
    failed: int = 0
    cancelled: int = 0


class RecommendationCounts(ResultPart):
    allow: int = 0
    cite_required: int = 0
    human_review: int = 0
    revise: int = 0


class Batch(Document):
    batch_id: str
    name: str | None = Field(None, description="As given at upload; null once the content has been erased.")
    status: BatchStatus
    counts: BatchCounts
    recommendations: RecommendationCounts
    estimated_seconds_left: int | None = Field(description="Null until a row has finished.")
    paused_until: datetime | None = Field(None, description="Set while an LLM provider's rate limit holds rows back.")
    ignored_columns: list[str]
    metadata: dict[str, JsonValue]
    content_expired: bool
    poll_url: str
    results_url: str
    created_at: datetime
    ended_at: datetime | None

    @property
    def ended(self) -> bool:
        return self.status == "ended"


class BatchLine(ResultPart):
    """One line of a batch's results. It has either `result` or `error`."""

    custom_id: str | None = Field(description="Null once the content has been erased.")
    result: AnswerResult | Result | None = None
    error: Problem | None = None


class LedgerHead(Document):
    """A point of a chain. An empty chain has `seq` 0 and no hash."""

    seq: int
    entry_hash: str | None


class LedgerChecks(ResultPart):
    payload_hash: bool = Field(description="The payload hashes to `payload_hash`.")
    entry_hash: bool = Field(description="The entry's fields hash to `entry_hash`.")
    prev_hash: bool = Field(description="`prev_hash` is the `entry_hash` of the entry before.")


class LedgerEntry(Document):
    seq: int
    request_id: str
    payload: dict[str, JsonValue]
    payload_hash: str
    prev_hash: str | None
    entry_hash: str
    checks: LedgerChecks | None = Field(None, description="Recomputed on every read; left out of exports.")


class Plan(ResultPart):
    """An account's limits. Null means no limit."""

    requests_per_minute: int | None = Field(None, gt=0, le=10**6)
    checks_per_month: int | None = Field(None, ge=0, le=10**15)
    overage: Literal["stop", "meter"] = "stop"
    content_days: int | None = Field(7, ge=0, le=36_500)
    ledger_days: int | None = Field(None, gt=0, le=36_500)


class DefaultOptions(Document):
    options: dict[str, JsonValue] = Field(description="Only those that the account has stated.")


class ChannelUsage(ResultPart):
    checks: int = 0
    jobs: int = Field(0, description="Completed jobs.")
    claims: int = 0


class Usage(Document):
    month: str = Field(description="`YYYY-MM`, in UTC.")
    plan: Plan
    checks: int
    checks_left: int | None
    overage_checks: int
    channels: dict[Channel, ChannelUsage]


class EventData(ResultPart):
    request_id: str | None = None
    batch_id: str | None = None
    custom_id: str | None = None
    evidence_ledger_id: str | None = None
    status: JobStatus | BatchStatus
    release_recommendation: Recommendation | None = None
    counts: Counts | BatchCounts | None = None
    recommendations: RecommendationCounts | None = None
    review_id: str | None = None
    review_decision: Decision | None = None
    error_code: str | None = None
    result_url: str
    metadata: dict[str, JsonValue]


class WebhookEvent(Document):
    type: EventType
    timestamp: datetime
    data: EventData


class DeliveryAttempt(ResultPart):
    at: datetime
    status_code: int | None = None
    error: str | None = None


class Delivery(Document):
    delivery_id: str = Field(description="The `webhook-id` header of every attempt.")
    type: EventType
    request_id: str | None
    batch_id: str | None
    status: DeliveryStatus
    attempts: list[DeliveryAttempt]
    next_attempt_at: datetime | None
    created_at: datetime


class WebhookSecret(Document):
    secret: str


class Readiness(Document):
    ready: bool
    checks: dict[str, bool]
