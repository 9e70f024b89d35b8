"""Recording a review. It is written with its ledger entry and its webhook, or not at all."""

from upheld.core.errors import RequestError
from upheld.core.ledger import build_review_payload
from upheld.core.schema.result import Result
from upheld.core.schema.reviews import Review, ReviewRequest
from upheld.store import ledger
from upheld.store.accounts.keys import Caller
from upheld.store.batches.lifecycle import row_event_labels
from upheld.store.database import Lock, owned, take_lock
from upheld.store.errors import conflict
from upheld.store.handle import Transaction
from upheld.store.jobs.views import answer_of, request_of, result_of
from upheld.store.reviews.views import describe, rows_of
from upheld.store.tables import BatchRow, JobRow, ReviewRow, new_id, now
from upheld.store.webhooks.deliveries import record_job_event

MOST_REVISIONS = 100


def record(tx: Transaction, caller: Caller, job_id: str, sent: ReviewRequest) -> Review:
    # The lock puts reviewers, and an erasure, in turn.
    job = owned(tx, JobRow, caller.account_id, job_id, with_for_update={"key_share": True})
    if job.erased_at:
        raise conflict("content_expired", "This job's content has been erased, so it cannot be reviewed.")
    request, result = request_of(tx.vault, job), result_of(tx.vault, job)
    if request is None or result is None:
        raise conflict("not_reviewable", f"Only a job with a result can be reviewed; this one is {job.status}.")
    _check_places(sent, result, answer_of(request, result) or "")
    earlier = rows_of(tx, job.id)
    if earlier and _is_repeated(tx, earlier[0], caller, sent):
        return describe(tx.vault, earlier[0])
    if sent.replaces != (earlier[0].id if earlier else None):
        detail = "This check's latest review is not the one in `replaces`. Read it, and name it there to overrule it."
        raise conflict("review_conflict", detail)
    if len(earlier) >= MOST_REVISIONS:
        raise RequestError("limit_exceeded", f"A check may have {MOST_REVISIONS} reviews.", limit=MOST_REVISIONS)
    row = ReviewRow(
        id=new_id("rev"),
        account_id=job.account_id,
        job_id=job.id,
        revision=len(earlier) + 1,
        key_id=caller.key_id,
        decision=sent.decision,
        content=tx.vault.seal(job.account_id, sent),
        created_at=now(),
    )
    tx.add(row)
    job.review_decision = sent.decision
    review = describe(tx.vault, row)
    take_lock(tx, Lock.LEDGER, job.account_id)
    ledger.append(tx, job.account_id, [(row.id, build_review_payload(review, result.ledger_salt or ""))])
    batch_labels = row_event_labels(tx, tx.get_one(BatchRow, job.batch_id)) if job.batch_id else None
    record_job_event(tx, job, result, batch_labels, row.id)
    return review


def _is_repeated(tx: Transaction, row: ReviewRow, caller: Caller, sent: ReviewRequest) -> bool:
    """A client that lost the reply sends the same again, and must not be told of a conflict with itself."""
    return row.key_id == caller.key_id and tx.vault.load(ReviewRequest, row.account_id, row.content or b"") == sent


def _check_places(sent: ReviewRequest, result: Result, answer: str) -> None:
    unreviewed = {claim.index for claim in result.claims}
    for position, claim in enumerate(sent.claims):
        if claim.index not in unreviewed:
            field = f"claims.{position}.index"
            raise RequestError("invalid_request", f"{field} must name a claim of the result, once.", field=field)
        unreviewed.remove(claim.index)
    for position, fault in enumerate(sent.missed):
        if not fault.start < fault.end <= len(answer):
            field = f"missed.{position}"
            detail = f"{field} must have start before end, within the answer's {len(answer):,} code points."
            raise RequestError("invalid_request", detail, field=field)
