"""The tables. Whatever a caller wrote, or was derived from it, lies in a `Sealed` column and nowhere else."""

import secrets
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal

from sqlalchemy import BigInteger, DateTime, Double, ForeignKey, Identity, Index, LargeBinary, MetaData, Text, text
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from upheld.core.schema.result import Recommendation
from upheld.core.schema.service import BatchStatus, Channel, Decision, DeliveryStatus, EventType, JobKind, JobStatus
from upheld.store.live.queues import GATEWAY_TWIN, Queue

OPEN = ("queued", "running")
AWAITS_REVIEW = text("recommendation IS NOT NULL AND review_decision IS NULL AND erased_at IS NULL")


def now() -> datetime:
    return datetime.now(UTC)


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(16)}"


Sealed = Annotated[bytes, mapped_column(LargeBinary, info={"sealed": True})]
AccountId = Annotated[int, mapped_column(ForeignKey("accounts.id"))]
KeyId = Annotated[str, mapped_column(ForeignKey("api_keys.id"))]
BatchId = Annotated[str, mapped_column(ForeignKey("batches.id", ondelete="CASCADE"))]
JobId = Annotated[str, mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))]
Created = Annotated[datetime, mapped_column(default=now)]


class Base(DeclarativeBase):
    metadata = MetaData()
    type_annotation_map = {str: Text, Literal: Text, int: BigInteger, datetime: DateTime(timezone=True)}  # noqa: RUF012


class AccountRow(Base):
    __tablename__ = "accounts"

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    plan: Mapped[dict[str, Any]] = mapped_column(JSONB)
    webhook_secrets: Mapped[Sealed | None]
    gateway: Mapped[Sealed | None]
    # Only the options that were stated, so that the rest follow the service's defaults.
    default_options: Mapped[dict[str, Any] | None] = mapped_column(JSONB)
    created_at: Mapped[Created]


class KeyRow(Base):
    __tablename__ = "api_keys"

    id: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[AccountId]
    name: Mapped[str | None]
    digest: Mapped[bytes] = mapped_column(unique=True)
    created_at: Mapped[Created]
    revoked_at: Mapped[datetime | None]


class BatchRow(Base):
    """Lock it before any of its jobs. An `uploading` batch is invisible to callers and workers."""

    __tablename__ = "batches"
    __table_args__ = (
        Index("batches_listed", "account_id", "created_at", "id"),
        Index("batches_open", "account_id", postgresql_where=text("status <> 'ended'")),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[AccountId]
    key_id: Mapped[KeyId]
    channel: Mapped[Channel]
    status: Mapped[BatchStatus | Literal["uploading"]] = mapped_column(Text)
    labels: Mapped[Sealed | None]
    # Finished rows by status and by recommendation, so that polling never scans the rows.
    tally: Mapped[dict[str, int]] = mapped_column(JSONB, default=dict)
    total: Mapped[int] = mapped_column(default=0)
    unfinished: Mapped[int] = mapped_column(default=0)
    unfinished_at_start: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[Created]
    # While uploading, the time of the latest write.
    started_at: Mapped[Created]
    paused_until: Mapped[datetime | None]
    # Since when a provider's rate limit has let no row complete.
    stalled_since: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]
    erased_at: Mapped[datetime | None]


class JobRow(Base):
    """A single job or a row of a batch. A queued row is also the outbox: workers take their work from here."""

    __tablename__ = "jobs"
    __table_args__ = (
        Index("jobs_listed", "account_id", "created_at", "id", postgresql_where=text("batch_id IS NULL")),
        Index("jobs_in_batch", "batch_id", "row", unique=True, postgresql_where=text("batch_id IS NOT NULL")),
        Index(
            "jobs_queued",
            "account_id",
            "needs_gateway",
            "created_at",
            postgresql_where=text("status = 'queued' AND batch_id IS NULL"),
        ),
        Index("jobs_queued_in_batch", "batch_id", "needs_gateway", "row", postgresql_where=text("status = 'queued'")),
        Index("jobs_leased", "lease", postgresql_where=text("lease IS NOT NULL")),
        Index(
            "jobs_with_content",
            "account_id",
            "finished_at",
            postgresql_where=text("erased_at IS NULL AND batch_id IS NULL"),
        ),
        Index("jobs_to_review", "account_id", "margin", "created_at", "id", postgresql_where=AWAITS_REVIEW),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[AccountId]
    key_id: Mapped[str]
    kind: Mapped[JobKind]
    needs_gateway: Mapped[bool]
    channel: Mapped[Channel]
    status: Mapped[JobStatus]
    batch_id: Mapped[BatchId | None]
    # From 1. Null once a retry has put another job in this one's place.
    row: Mapped[int | None]
    custom_id_digest: Mapped[bytes | None]
    size: Mapped[int] = mapped_column(default=0)
    attempts: Mapped[int] = mapped_column(default=0)
    lease: Mapped[str | None]
    lease_expires_at: Mapped[datetime | None]
    labels: Mapped[Sealed | None]
    request: Mapped[Sealed | None] = mapped_column(deferred=True)
    progress: Mapped[Sealed | None] = mapped_column(deferred=True, deferred_group="outcome")
    result: Mapped[Sealed | None] = mapped_column(deferred=True, deferred_group="outcome")
    error: Mapped[Sealed | None] = mapped_column(deferred=True, deferred_group="outcome")
    error_code: Mapped[str | None]
    recommendation: Mapped[Recommendation | None]
    # How close a call the recommendation was, from 0; it orders the review queue.
    margin: Mapped[float] = mapped_column(Double, server_default="1")
    # Of the latest review.
    review_decision: Mapped[Decision | None]
    billed_units: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[Created]
    finished_at: Mapped[datetime | None]
    erased_at: Mapped[datetime | None]

    @property
    def queue(self) -> Queue:
        queue: Queue = "bulk" if self.batch_id else "interactive"
        return GATEWAY_TWIN[queue] if self.needs_gateway else queue


class ReviewRow(Base):
    """Lock its job first. A later review stands over an earlier one, and both are kept."""

    __tablename__ = "reviews"
    __table_args__ = (
        Index("reviews_of_job", "job_id", "revision", unique=True),
        Index("reviews_of_account", "account_id", "job_id"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[AccountId]
    job_id: Mapped[JobId]
    revision: Mapped[int]
    key_id: Mapped[str]
    decision: Mapped[Decision]
    content: Mapped[Sealed | None]
    created_at: Mapped[Created]


class IdempotencyRow(Base):
    __tablename__ = "idempotency_keys"

    account_id: Mapped[AccountId] = mapped_column(primary_key=True)
    digest: Mapped[bytes] = mapped_column(primary_key=True)
    # Sealed, since a bare hash would confirm a guess at a short request.
    fingerprint: Mapped[Sealed]
    work_id: Mapped[str] = mapped_column(index=True)


class LedgerRow(Base):
    """Append-only: a trigger refuses updates, and deletions past the account's checkpoint."""

    __tablename__ = "ledger_entries"

    account_id: Mapped[AccountId] = mapped_column(primary_key=True)
    seq: Mapped[int] = mapped_column(primary_key=True)
    # A job's id, or a review's.
    request_id: Mapped[str] = mapped_column(unique=True)
    # The very bytes that were hashed; JSONB would rewrite them.
    payload: Mapped[bytes]
    payload_hash: Mapped[str]
    prev_hash: Mapped[str | None]
    entry_hash: Mapped[str]
    created_at: Mapped[Created]


class CheckpointRow(Base):
    """The last entry that was pruned from a chain."""

    __tablename__ = "ledger_checkpoints"

    account_id: Mapped[AccountId] = mapped_column(primary_key=True)
    seq: Mapped[int]
    entry_hash: Mapped[str]


class UsageRow(Base):
    __tablename__ = "usage"

    account_id: Mapped[AccountId] = mapped_column(primary_key=True)
    month: Mapped[date] = mapped_column(primary_key=True)
    channel: Mapped[Channel] = mapped_column(primary_key=True)
    checks: Mapped[int]
    jobs: Mapped[int]
    claims: Mapped[int]


class DeliveryRow(Base):
    __tablename__ = "deliveries"
    __table_args__ = (
        Index("deliveries_listed", "account_id", "created_at", "id"),
        Index("deliveries_due", "account_id", "due_at", postgresql_where=text("status = 'pending'")),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[AccountId]
    job_id: Mapped[JobId | None] = mapped_column(index=True)
    batch_id: Mapped[BatchId | None] = mapped_column(index=True)
    type: Mapped[EventType]
    status: Mapped[DeliveryStatus]
    message: Mapped[Sealed | None]
    # The place in the retry schedule; a redelivery starts it again.
    tries: Mapped[int] = mapped_column(default=0)
    log: Mapped[list[dict[str, Any]]] = mapped_column(JSONB, default=list)
    due_at: Mapped[Created]
    created_at: Mapped[Created]
