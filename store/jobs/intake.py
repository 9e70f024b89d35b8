"""Accepting a single job."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import undefer

from upheld.core.llm.settings import needs_gateway
from upheld.core.schema.answers import AnswerRequest
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import ProviderCost, Result
from upheld.core.schema.service import Channel, JobKind
from upheld.store.accounts.keys import Caller
from upheld.store.accounts.usage import admit
from upheld.store.database import owned
from upheld.store.errors import conflict
from upheld.store.handle import Store, Transaction
from upheld.store.idempotency import IdempotencyKey, earlier_work, locked
from upheld.store.sealed import JobLabels, SavedProgress
from upheld.store.tables import JobRow, new_id

RETRYABLE = ("partial", "failed")


@dataclass(frozen=True, slots=True)
class Submission:
    """Who is creating work, and how."""

    caller: Caller
    channel: Channel
    key: IdempotencyKey | None


@dataclass(frozen=True, slots=True)
class Receipt:
    id: str
    replayed: bool = False


def submit(
    store: Store, submission: Submission, sent: VerifyRequest | AnswerRequest, request: VerifyRequest | AnswerRequest
) -> Receipt:
    """`request` is `sent` with the account's default options, which may change before a repeat comes."""
    account_id, job_id = submission.caller.account_id, new_id("req")
    kind: JobKind = "answer" if isinstance(request, AnswerRequest) else "verify"
    content = request.model_dump_json().encode()
    with locked(store, submission.key), store.transaction() as tx:
        if submission.key and (earlier := earlier_work(tx, submission.key, _fingerprint(sent), job_id)):
            return Receipt(earlier, replayed=True)
        labels = JobLabels(webhook_url=request.webhook_url, metadata=request.metadata)
        job = JobRow(
            id=job_id,
            kind=kind,
            needs_gateway=needs_gateway(request),
            size=len(content),
            request=tx.vault.seal(account_id, content),
            labels=tx.vault.seal(account_id, labels),
        )
        return _enqueue(tx, submission, job)


def retry(store: Store, submission: Submission, earlier_id: str) -> Receipt:
    """A new job with the request of a partial or failed one, and the claims that it decided."""
    job_id = new_id("req")
    with locked(store, submission.key), store.transaction() as tx:
        old = owned(tx, JobRow, submission.caller.account_id, earlier_id, options=[undefer("*")])
        if earlier := earlier_work(tx, submission.key, f"retry {earlier_id}".encode(), job_id):
            return Receipt(earlier, replayed=True)
        if old.status not in RETRYABLE:
            raise conflict("not_retryable", f"Only a partial or failed job can be retried; this one is {old.status}.")
        if old.request is None:
            raise conflict("content_expired", "This job's request is not stored any more; send it again.")
        return _enqueue(tx, submission, successor(tx, old, job_id))


def successor(tx: Transaction, old: JobRow, job_id: str) -> JobRow:
    progress = SavedProgress()
    if old.kind == "verify" and old.result:
        progress = progress_of(tx.vault.load(Result, old.account_id, old.result))
    elif old.progress:
        progress = tx.vault.load(SavedProgress, old.account_id, old.progress)
    # A new job has a new cost budget.
    progress.spent = []
    return JobRow(
        id=job_id,
        account_id=old.account_id,
        kind=old.kind,
        needs_gateway=old.needs_gateway,
        status="queued",
        size=old.size,
        request=old.request,
        labels=old.labels,
        progress=tx.vault.seal(old.account_id, progress),
    )


def progress_of(snapshot: Result, spent: Sequence[ProviderCost] = ()) -> SavedProgress:
    return SavedProgress(
        claims=snapshot.claims,
        decided=snapshot.counts.total - snapshot.counts.pending,
        total=snapshot.counts.total,
        discarded_quotes=snapshot.discarded_quotes,
        versions=snapshot.versions,
        spent=list(spent),
    )


def _enqueue(tx: Transaction, submission: Submission, job: JobRow) -> Receipt:
    admit(tx, submission.caller, 1)
    job.account_id, job.key_id = submission.caller.account_id, submission.caller.key_id
    job.channel, job.status = submission.channel, "queued"
    tx.add(job)
    tx.new_work[job.queue] += 1
    return Receipt(job.id)


def _fingerprint(request: VerifyRequest | AnswerRequest) -> bytes:
    """The same for bodies that differ only in spacing, key order or spelled-out defaults."""
    return hashlib.sha256(json.dumps(json.loads(request.model_dump_json()), sort_keys=True).encode()).digest()
