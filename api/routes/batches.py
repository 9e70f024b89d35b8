"""Batches."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json

from upheld.api import bodies, openapi
from upheld.api.dependencies import CallerDep, PagingDep, ServiceDep, SubmissionDep, WaitDep
from upheld.api.replies import NDJSON, POLL_SOON, REPLAYED, json_response, still_running
from upheld.api.service import Service
from upheld.api.uploads import UploadedRows
from upheld.core.errors import RequestError
from upheld.core.llm.settings import Endpoint, require_gateway
from upheld.core.rowfiles.formats import check_encoding
from upheld.core.rowfiles.mapping import parse_mapping
from upheld.core.rowfiles.reading import Reading
from upheld.core.schema.answers import AnswerRequest
from upheld.core.schema.options import laid_over, stated
from upheld.core.schema.request import SourcedRequest
from upheld.core.schema.result import Recommendation
from upheld.core.schema.service import Batch, BatchLine, BatchStatus, JobKind, Page
from upheld.core.schema.validation import check_limits, parse
from upheld.store import removals
from upheld.store.accounts.secrets import own_gateway
from upheld.store.batches import lifecycle, views
from upheld.store.batches.retry import resume_batch, retry_batch
from upheld.store.batches.upload import store_upload
from upheld.store.database import owned
from upheld.store.handle import Transaction
from upheld.store.jobs.intake import Receipt, Submission
from upheld.store.sealed import BatchLabels
from upheld.store.tables import BatchRow

router = APIRouter(prefix="/v1/batches", tags=["batches"])
STARTED = openapi.batch_responses()


class UploadParameters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(None, max_length=255, description="The file's name, shown in lists of batches.")
    map: list[str] = Field([], description="`FIELD=COLUMN`, such as `answer=result.text`; may be repeated.")
    encoding: str = Field("utf-8", description="Of JSON Lines, JSON or CSV.")
    webhook_url: str | None = Field(None, description="Gets one `batch.ended` event.")
    row_events: bool = Field(False, description="Also sends an event for each row.")
    metadata: str = Field("{}", description="A JSON object, returned with the batch and in its events.")
    options: str = Field("{}", description="A JSON object of default options. A row's own are laid over them.")
    kind: JobKind = Field("verify", description="What a row is, unless its `endpoint` column says otherwise.")


@router.post("", status_code=202, responses=STARTED, openapi_extra=openapi.batch_body())
async def create_batch(
    request: Request,
    submission: SubmissionDep,
    parameters: Annotated[UploadParameters, Query()],
    wait: WaitDep,
    service: ServiceDep,
) -> Response:
    """Takes JSON Lines, JSON, CSV, xlsx or Parquet, gzipped or not, whole or not at all. A bad row fails alone."""
    endpoint = service.llm.endpoint or await service.transact(own_gateway, submission.caller.account_id)
    defaults = _checked_defaults(service, parameters, endpoint)
    labels = BatchLabels(
        name=parameters.name or None,
        webhook_url=defaults.webhook_url,
        metadata=defaults.metadata,
        row_events=parameters.row_events,
    )
    settings = parameters.kind + defaults.options.model_dump_json() + labels.model_dump_json(exclude={"name"})
    rows = UploadedRows(
        service,
        bodies.arriving(request, service.settings, service.settings.max_batch_bytes),
        _reading(request, service, parameters),
        laid_over(submission.caller.default_options, stated(defaults.options)),
        endpoint,
        settings + "".join(parameters.map),
        named=bool(parameters.name),
    )
    if submission.channel == "api":
        submission = replace(submission, channel="batch")
    with service.uploads.hold(submission.caller.account_id, 1):
        receipt = await to_thread.run_sync(
            store_upload, service.store, submission, labels, rows, limiter=service.upload_threads
        )
    return await _reply(service, submission, receipt, wait)


@router.get("")
async def list_batches(
    caller: CallerDep, service: ServiceDep, paging: PagingDep, status: BatchStatus | None = None
) -> Page[Batch]:
    """Newest first."""
    return await service.transact(views.page, caller.account_id, paging, status=status)


@router.get("/{batch_id}", response_model=Batch)
async def get_batch(batch_id: str, caller: CallerDep, wait: WaitDep, service: ServiceDep) -> Response:
    batch = await service.wait(views.view, caller.account_id, batch_id, wait)
    return json_response(batch, headers=None if batch.ended else POLL_SOON)


@router.get("/{batch_id}/results", response_class=Response, responses=openapi.stream(NDJSON, BatchLine))
async def get_batch_results(
    batch_id: str,
    caller: CallerDep,
    service: ServiceDep,
    after: Annotated[str | None, Query(description="The `custom_id` of the last row that you have.")] = None,
    offset: Annotated[int, Query(ge=0, le=2**31, description="Rows of the upload to skip.")] = 0,
    recommendation: Recommendation | None = None,
) -> Response:
    """JSON Lines in the order of the upload, up to the first row that is unfinished."""
    skipped = offset + await service.transact(views.rows_through, caller.account_id, batch_id, after)
    return StreamingResponse(views.result_lines(service.store, batch_id, skipped, recommendation), media_type=NDJSON)


@router.post("/{batch_id}/cancel")
async def cancel_batch(batch_id: str, caller: CallerDep, service: ServiceDep) -> Batch:
    """Cancels the rows that have not finished. Finished ones keep their results."""

    def cancel(tx: Transaction) -> Batch:
        batch = owned(tx, BatchRow, caller.account_id, batch_id, with_for_update={"key_share": True})
        lifecycle.cancel(tx, batch)
        return views.describe(tx.vault, batch)

    return await service.transact(cancel)


@router.post("/{batch_id}/retry", status_code=202, responses=STARTED)
async def retry_batch_rows(batch_id: str, submission: SubmissionDep, wait: WaitDep, service: ServiceDep) -> Response:
    """Runs the failed and partial rows of an ended batch again."""
    receipt = await to_thread.run_sync(retry_batch, service.store, submission, batch_id)
    return await _reply(service, submission, receipt, wait)


@router.post("/{batch_id}/resume", status_code=202, responses=STARTED)
async def resume_batch_rows(batch_id: str, submission: SubmissionDep, wait: WaitDep, service: ServiceDep) -> Response:
    """Runs the cancelled rows of an ended batch."""
    receipt = await to_thread.run_sync(resume_batch, service.store, submission, batch_id)
    return await _reply(service, submission, receipt, wait)


@router.delete("/{batch_id}")
async def erase_batch(batch_id: str, caller: CallerDep, service: ServiceDep) -> Batch:
    """Cancels the batch, and erases the content of all its rows."""
    await to_thread.run_sync(removals.erase_batch, service.store, caller.account_id, batch_id)
    return await service.transact(views.view, caller.account_id, batch_id)


def _reading(request: Request, service: Service, parameters: UploadParameters) -> Reading:
    return Reading(
        parameters.name or ("rows.jsonl" if bodies.media_type_of(request) == NDJSON else ""),
        service.limits.max_body_bytes,
        check_encoding(parameters.encoding),
        parse_mapping(parameters.map),
        parameters.kind,
        partial(bodies.refuse_too_many_values, settings=service.settings),
    )


def _checked_defaults(service: Service, parameters: UploadParameters, endpoint: Endpoint | None) -> SourcedRequest:
    """Refuses, before the body is read, what would fail every row."""
    given: dict[str, Any] = {"webhook_url": parameters.webhook_url or None, "question": "?"}
    for name in ("metadata", "options"):
        try:
            given[name] = from_json(getattr(parameters, name), allow_inf_nan=False)
        except ValueError:
            raise RequestError("invalid_request", f"{name} must be a JSON object.", field=name) from None
    defaults = parse(AnswerRequest if parameters.kind == "answer" else SourcedRequest, given)
    check_limits(defaults, service.limits)
    bodies.refuse_large_metadata(defaults.metadata, service.settings)
    require_gateway(defaults, endpoint)
    if defaults.webhook_url:
        service.webhook_guard.check(defaults.webhook_url)
    elif parameters.row_events:
        raise RequestError("invalid_request", "row_events needs a webhook_url.", field="row_events")
    return defaults


async def _reply(service: Service, submission: Submission, receipt: Receipt, wait: int) -> Response:
    batch = await service.wait(views.view, submission.caller.account_id, receipt.id, wait)
    headers = {"Location": batch.poll_url}
    if receipt.replayed and not batch.ended:
        return still_running(batch.poll_url, batch_id=batch.batch_id)
    if receipt.replayed or (wait and batch.ended):
        return json_response(batch, headers=headers | (REPLAYED if receipt.replayed else {}))
    return json_response(batch, 202, headers | POLL_SOON)
