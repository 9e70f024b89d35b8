"""Reading jobs."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import undefer, undefer_group

from upheld.core.errors import RequestError
from upheld.core.ledger import result_without_content
from upheld.core.schema.answers import AnswerRequest, AnswerResult
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import Result
from upheld.core.schema.service import Job, JobKind, JobStatus, JobSummary, Page, Problem, Progress, job_url
from upheld.store.crypto import Vault
from upheld.store.database import Paging, newest_first, owned
from upheld.store.errors import not_found, problem_of
from upheld.store.handle import Transaction
from upheld.store.sealed import JobLabels, SavedProgress
from upheld.store.tables import OPEN, JobRow, LedgerRow

WITH_OUTCOME = undefer_group("outcome")
PREVIEW_CHARS = 160


@dataclass(frozen=True, slots=True)
class JobView:
    """`body` is the JSON of the result or, where there is none, of a `Job`."""

    id: str
    kind: JobKind
    status: JobStatus
    body: bytes
    error: Problem | None = None

    @property
    def ended(self) -> bool:
        return self.status not in OPEN


def view(tx: Transaction, account_id: int, job_id: str) -> JobView:
    job = owned(tx, JobRow, account_id, job_id, options=[WITH_OUTCOME], populate_existing=True)
    if job.status == "completed" or job.status == "partial":
        result = results_of(tx, [job]).get(job.id)
        if result is None:
            raise not_found("job")
        return JobView(job.id, job.kind, job.status, result)
    state = Job(
        request_id=job.id,
        kind=job.kind,
        status=job.status,
        poll_url=job_url(job.kind, job.id),
        error=error_of(tx.vault, job) if job.status == "failed" else None,
        content_expired=job.erased_at is not None,
    )
    if job.progress and (saved := tx.vault.load(SavedProgress, account_id, job.progress)).total:
        state.progress, state.claims = Progress(decided=saved.decided, total=saved.total), saved.claims
    return JobView(job.id, job.kind, job.status, state.model_dump_json().encode(), state.error)


def results_of(tx: Transaction, jobs: Sequence[JobRow]) -> dict[str, bytes]:
    """The JSON of each job's result, as stored or else as its ledger entry recalls it."""
    results = {job.id: tx.vault.open(job.account_id, job.result) for job in jobs if job.result}
    if erased := [job.id for job in jobs if job.recommendation and not job.result]:
        entries = select(LedgerRow.request_id, LedgerRow.payload).where(LedgerRow.request_id.in_(erased))
        for job_id, payload in tx.execute(entries):
            results[job_id] = result_without_content(payload).model_dump_json().encode()
    return results


def error_of(vault: Vault, job: JobRow) -> Problem:
    """Why an ended job has no result."""
    if job.error:
        problem = vault.load(Problem, job.account_id, job.error)
    elif job.status == "cancelled":
        problem = problem_of(RequestError("cancelled", "The job was cancelled before it finished.", status=409))
    else:
        problem = problem_of(RequestError(job.error_code or "content_expired", "The details are erased.", status=410))
    problem.request_id = job.id
    return problem


def request_of(vault: Vault, job: JobRow) -> VerifyRequest | AnswerRequest | None:
    if job.request is None:
        return None
    if job.kind == "answer":
        return vault.load(AnswerRequest, job.account_id, job.request)
    return vault.load(VerifyRequest, job.account_id, job.request)


def result_of(vault: Vault, job: JobRow) -> Result | None:
    return (
        vault.load(AnswerResult if job.kind == "answer" else Result, job.account_id, job.result) if job.result else None
    )


def answer_of(request: VerifyRequest | AnswerRequest | None, result: Result | None) -> str | None:
    """The text that the result's offsets point into."""
    if isinstance(request, VerifyRequest):
        return request.answer_text
    return result.text if isinstance(result, AnswerResult) else None


def stored_request(tx: Transaction, account_id: int, job_id: str) -> VerifyRequest | AnswerRequest | None:
    job = owned(tx, JobRow, account_id, job_id, options=[undefer(JobRow.request)], populate_existing=True)
    return request_of(tx.vault, job)


def labels_of(vault: Vault, job: JobRow) -> JobLabels:
    return vault.load(JobLabels, job.account_id, job.labels) if job.labels else JobLabels()


def page(tx: Transaction, /, account_id: int, paging: Paging, **wanted: str | None) -> Page[JobSummary]:
    """Single jobs only: a batch's rows are read through the batch."""
    jobs, next_after = newest_first(tx, JobRow, account_id, paging, JobRow.batch_id.is_(None), **wanted)
    return Page(items=summaries(tx, jobs), next_after=next_after)


def summaries(tx: Transaction, jobs: Sequence[JobRow]) -> list[JobSummary]:
    # Loads, in one query, the deferred columns that previews are cut from.
    content = select(JobRow).where(JobRow.id.in_([job.id for job in jobs])).options(undefer("*"))
    tx.scalars(content.execution_options(populate_existing=True)).all()
    return [_summary(tx.vault, job) for job in jobs]


def _summary(vault: Vault, job: JobRow) -> JobSummary:
    labels, request = labels_of(vault, job), request_of(vault, job)
    answer = answer_of(request, result_of(vault, job) if job.kind == "answer" else None)
    return JobSummary(
        request_id=job.id,
        kind=job.kind,
        channel=job.channel,
        status=job.status,
        batch_id=job.batch_id,
        custom_id=labels.custom_id,
        question_preview=_preview(request.question if request else None),
        answer_preview=_preview(answer),
        release_recommendation=job.recommendation,
        review_decision=job.review_decision,
        billable_units=job.billed_units,
        metadata=labels.metadata,
        content_expired=job.erased_at is not None,
        poll_url=job_url(job.kind, job.id),
        created_at=job.created_at,
        finished_at=job.finished_at,
    )


def _preview(text: str | None) -> str | None:
    line = " ".join((text or "").split(maxsplit=PREVIEW_CHARS)[:PREVIEW_CHARS])
    return f"{line[: PREVIEW_CHARS - 1].rstrip()}…" if len(line) > PREVIEW_CHARS else line or None
