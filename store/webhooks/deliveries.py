"""Deliveries: recorded with the result they report, and tried until a receiver takes them."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select, update

from upheld.core.schema.result import Result
from upheld.core.schema.service import (
    Delivery,
    DeliveryAttempt,
    DeliveryStatus,
    EventData,
    EventType,
    Page,
    WebhookEvent,
    job_url,
)
from upheld.store.accounts.secrets import signing_secrets
from upheld.store.database import Paging, newest_first, next_in_turn, owned
from upheld.store.errors import conflict
from upheld.store.handle import Transaction
from upheld.store.sealed import JobLabels, Message
from upheld.store.tables import DeliveryRow, JobRow, new_id, now

LOGGED_ATTEMPTS = 50
JOB_EVENTS: dict[tuple[str, str], EventType] = {
    ("verify", "completed"): "verification.completed",
    ("verify", "partial"): "verification.partial",
    ("verify", "failed"): "verification.failed",
    ("answer", "completed"): "answer.completed",
    ("answer", "partial"): "answer.completed",
    ("answer", "failed"): "answer.failed",
}
IS_DUE = (DeliveryRow.status == "pending", DeliveryRow.due_at <= func.now())


@dataclass(frozen=True, slots=True)
class DueDelivery:
    id: str
    request_id: str | None
    message: Message
    secrets: list[str]
    age: timedelta = timedelta()
    asked_again: bool = False


def record(tx: Transaction, account_id: int, url: str, event_type: EventType, data: EventData) -> None:
    data.result_url = tx.settings.public_url.rstrip("/") + data.result_url
    body = WebhookEvent(type=event_type, timestamp=now(), data=data).model_dump_json()
    tx.add(
        DeliveryRow(
            id=new_id("msg"),
            account_id=account_id,
            job_id=data.request_id,
            batch_id=data.batch_id,
            type=event_type,
            status="pending",
            message=tx.vault.seal(account_id, Message(url=url, body=body)),
        )
    )
    tx.new_work["webhooks"] += 1


def record_job_event(
    tx: Transaction, job: JobRow, result: Result | None, batch: JobLabels | None, review_id: str | None = None
) -> None:
    """`batch` is given for a row whose batch asked for row events; it supplies the URL."""
    labels = tx.vault.load(JobLabels, job.account_id, job.labels or b"")
    if url := (batch or labels).webhook_url:
        data = EventData(
            request_id=job.id,
            batch_id=job.batch_id,
            custom_id=labels.custom_id,
            evidence_ledger_id=result.evidence_ledger_id if result else None,
            status=job.status,
            release_recommendation=job.recommendation,
            counts=result.counts if result else None,
            review_id=review_id,
            review_decision=job.review_decision,
            error_code=job.error_code,
            result_url=job_url(job.kind, job.id),
            metadata=(batch.metadata if batch else {}) | labels.metadata,
        )
        record(
            tx, job.account_id, url, "verification.reviewed" if review_id else JOB_EVENTS[job.kind, job.status], data
        )


def take_due(tx: Transaction) -> DueDelivery | None:
    """Takes a delivery by putting it off, so that it falls due again if this worker dies."""
    waiting = select(DeliveryRow.id).where(*IS_DUE).order_by(DeliveryRow.due_at)
    pause = timedelta(seconds=tx.settings.webhook_timeout_seconds + tx.settings.lease_seconds)
    take = update(DeliveryRow).where(DeliveryRow.id == next_in_turn(DeliveryRow, waiting))
    row = tx.scalar(
        take.values(due_at=func.now() + pause).returning(DeliveryRow).execution_options(synchronize_session=False)
    )
    if row is None:
        return None
    message = tx.vault.load(Message, row.account_id, row.message or b"")
    secrets, asked_again = signing_secrets(tx, row.account_id), bool(row.log) and not row.tries
    return DueDelivery(row.id, row.job_id, message, secrets, now() - row.created_at, asked_again)


def put_off(tx: Transaction, delivery_id: str, seconds: float) -> None:
    """Uses up no attempt."""
    tx.execute(update(DeliveryRow).filter_by(id=delivery_id).values(due_at=now() + timedelta(seconds=seconds)))


def note_attempt(
    tx: Transaction, delivery_id: str, attempt: DeliveryAttempt, final: bool, wait: float = 0
) -> DeliveryStatus:
    """Logs an attempt, and schedules the next, after at least `wait`, unless it succeeded, was `final` or the last."""
    row = tx.get_one(DeliveryRow, delivery_id, with_for_update=True)
    row.log = [*row.log, attempt.model_dump(mode="json")][-LOGGED_ATTEMPTS:]
    pauses = tx.settings.webhook_retry_seconds
    if attempt.error is None:
        row.status = "delivered"
    elif row.status == "pending" and (final or row.tries >= len(pauses)):
        row.status = "failed"
    elif row.status == "pending":
        row.due_at = now() + timedelta(seconds=max(wait, pauses[row.tries]))
        row.tries += 1
    return row.status


def redeliver(tx: Transaction, account_id: int, delivery_id: str) -> Delivery:
    row = owned(tx, DeliveryRow, account_id, delivery_id, with_for_update=True)
    if row.message is None:
        raise conflict("content_expired", "This delivery was erased with its job's content.")
    row.status, row.tries, row.due_at = "pending", 0, now()
    tx.new_work["webhooks"] += 1
    return describe(row)


def view(tx: Transaction, account_id: int, delivery_id: str) -> Delivery:
    return describe(owned(tx, DeliveryRow, account_id, delivery_id))


def page(tx: Transaction, /, account_id: int, paging: Paging, **wanted: str | None) -> Page[Delivery]:
    rows, next_after = newest_first(tx, DeliveryRow, account_id, paging, **wanted)
    return Page(items=[describe(row) for row in rows], next_after=next_after)


def describe(row: DeliveryRow) -> Delivery:
    return Delivery(
        delivery_id=row.id,
        type=row.type,
        request_id=row.job_id,
        batch_id=row.batch_id,
        status=row.status,
        attempts=[DeliveryAttempt.model_validate(attempt) for attempt in row.log],
        next_attempt_at=row.due_at if row.status == "pending" else None,
        created_at=row.created_at,
    )
