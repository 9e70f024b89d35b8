"""Single jobs. Verifications and grounded answers have the same routes under two paths."""

import math
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Literal

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from upheld.api import bodies, openapi
from upheld.api.dependencies import CallerDep, PagingDep, ServiceDep, SubmissionDep, WaitDep
from upheld.api.problems import problem_response
from upheld.api.replies import POLL_SOON, REPLAYED, json_response, still_running
from upheld.api.service import Service
from upheld.core.errors import RequestError
from upheld.core.llm.settings import needs_gateway, require_gateway
from upheld.core.schema.answers import AnswerRequest, AnswerResult, parse_answer_request
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import Recommendation, Result
from upheld.core.schema.service import JOB_PATHS, Accepted, Channel, Job, JobKind, JobStatus, JobSummary, Page, job_url
from upheld.core.schema.validation import check_limits, parse_verify_request
from upheld.store import removals
from upheld.store.accounts.options import with_defaults
from upheld.store.accounts.secrets import own_gateway
from upheld.store.errors import Unavailable
from upheld.store.jobs import intake, views
from upheld.store.jobs.intake import Receipt, Submission


def build_router(kind: JobKind) -> APIRouter:
    request_model, result_model = (AnswerRequest, AnswerResult) if kind == "answer" else (VerifyRequest, Result)
    router = APIRouter(prefix=JOB_PATHS[kind], tags=[kind], generate_unique_id_function=lambda r: f"{kind}_{r.name}")
    created = openapi.creation_responses(kind, result_model | Job)
    # Either path takes the id of either kind of job.
    job_model = AnswerResult | Result | Job
    retried = openapi.creation_responses(kind, job_model)

    @router.post("", status_code=202, responses=created, openapi_extra=openapi.request_body(kind, request_model))
    async def submit(request: Request, submission: SubmissionDep, wait: WaitDep, service: ServiceDep) -> Response:
        """Stores the job and answers 202, or with `Prefer: wait` answers 200 with the result if it comes in time."""
        body = await bodies.read_json(request, service)
        receipt = await to_thread.run_sync(_accept, service, submission, kind, body)
        return await _reply(service, submission, kind, receipt, wait)

    @router.get("")
    async def list_jobs(
        caller: CallerDep,
        service: ServiceDep,
        paging: PagingDep,
        status: JobStatus | None = None,
        recommendation: Recommendation | None = None,
        channel: Channel | None = None,
    ) -> Page[JobSummary]:
        """Single jobs, newest first."""
        wanted = {"kind": kind, "status": status, "recommendation": recommendation, "channel": channel}
        return await service.transact(views.page, caller.account_id, paging, **wanted)

    @router.get("/{request_id}", response_model=job_model)
    async def get(request_id: str, caller: CallerDep, wait: WaitDep, service: ServiceDep) -> Response:
        """The result, or the state of a job that has none."""
        job = await service.wait(views.view, caller.account_id, request_id, wait)
        return json_response(job.body, headers=None if job.ended else POLL_SOON)

    @router.get("/{request_id}/request", response_model=VerifyRequest | AnswerRequest)
    async def get_request(request_id: str, caller: CallerDep, service: ServiceDep) -> Response:
        """The request as it is stored, with defaults filled in."""
        stored = await service.transact(views.stored_request, caller.account_id, request_id)
        if stored is None:
            raise RequestError("content_expired", "This job's request is not stored any more.", status=410)
        return json_response(stored)

    @router.get("/{request_id}/events", response_class=Response, responses=openapi.stream("text/event-stream"))
    async def events(request_id: str, caller: CallerDep, service: ServiceDep) -> Response:
        """Server-sent events, each named after the job's status. Only the last is authoritative."""
        await service.transact(views.view, caller.account_id, request_id)
        stream = _events(service, caller.account_id, request_id)
        return StreamingResponse(stream, headers={"X-Accel-Buffering": "no"}, media_type="text/event-stream")

    @router.post("/{request_id}/retry", status_code=202, responses=retried)
    async def retry(request_id: str, submission: SubmissionDep, wait: WaitDep, service: ServiceDep) -> Response:
        """Makes a new job from a partial or failed one, keeping the claims already decided."""
        receipt = await to_thread.run_sync(intake.retry, service.store, submission, request_id)
        return await _reply(service, submission, kind, receipt, wait)

    @router.delete("/{request_id}", response_model=job_model)
    async def erase(request_id: str, caller: CallerDep, service: ServiceDep) -> Response:
        """Cancels the job if it has not ended, erases its content, and returns what is left."""
        await to_thread.run_sync(removals.erase_job, service.store, caller.account_id, request_id)
        return json_response((await service.transact(views.view, caller.account_id, request_id)).body)

    return router


def _accept(service: Service, submission: Submission, kind: JobKind, body: bytes) -> Receipt:
    bodies.refuse_too_many_values(body, service.settings)
    sent = (parse_answer_request if kind == "answer" else parse_verify_request)(body, service.limits)
    request = with_defaults(sent, submission.caller)
    check_limits(request, service.limits)
    bodies.refuse_large_metadata(request.metadata, service.settings)
    if request.webhook_url:
        service.webhook_guard.check(request.webhook_url)
    if needs_gateway(request):
        with service.store.transaction() as tx:
            require_gateway(request, service.llm.endpoint or own_gateway(tx, submission.caller.account_id))
    return intake.submit(service.store, submission, sent, request)


async def _reply(service: Service, submission: Submission, kind: JobKind, receipt: Receipt, wait: int) -> Response:
    url = job_url(kind, receipt.id)
    headers = {"Location": url, **(REPLAYED if receipt.replayed else {})}
    job = None
    if wait or receipt.replayed:
        # The job is stored, and a 503 now would make the caller send it twice.
        with suppress(Unavailable):
            job = await service.wait(views.view, submission.caller.account_id, receipt.id, wait)
    if job and job.error and wait:
        return problem_response(job.error, headers)
    if job and job.ended:
        return json_response(job.body, headers=headers | ({"Preference-Applied": f"wait={wait}"} if wait else {}))
    if receipt.replayed:
        return still_running(url, request_id=receipt.id)
    status: Literal["queued", "running"] = "running" if job and job.status == "running" else "queued"
    return json_response(Accepted(request_id=receipt.id, status=status, poll_url=url), 202, headers | POLL_SOON)


async def _events(service: Service, account_id: int, request_id: str) -> AsyncIterator[bytes]:
    sent = b""
    async for job in service.follow(views.view, account_id, request_id, math.inf):
        # An unchanged job becomes a comment, which keeps proxies from closing a quiet connection.
        yield b":\n\n" if job.body == sent else b"event: %s\ndata: %s\n\n" % (job.status.encode(), job.body)
        sent = job.body
