"""Reviews of checks, the queue of checks that have none, and what reviews add up to."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from upheld.api import bodies, openapi
from upheld.api.dependencies import CallerDep, PagingDep, ServiceDep
from upheld.api.replies import NDJSON
from upheld.api.service import Service
from upheld.core.schema.result import Recommendation
from upheld.core.schema.reviews import Review, ReviewQueue, ReviewRequest, ReviewTrend
from upheld.core.schema.service import Page
from upheld.core.schema.validation import parse
from upheld.store.reviews import export, queue, trend, views
from upheld.store.reviews.record import record

router = APIRouter(tags=["reviews"])
EXAMPLE = {"decision": "reject", "claims": [{"index": 0, "verdict": "unsupported"}], "note": "Annual plans only."}


@router.post("/v1/verify/{request_id}/review", openapi_extra=openapi.json_body(ReviewRequest, EXAMPLE))
async def create_review(request_id: str, request: Request, caller: CallerDep, service: ServiceDep) -> Review:
    """Records a person's decision on a check, a batch's row or a grounded answer. Harmless to repeat."""
    sent = await to_thread.run_sync(_parse, service, await bodies.read_json(request, service))
    return await service.transact(record, caller, request_id, sent)


@router.get("/v1/verify/{request_id}/reviews")
async def list_reviews(request_id: str, caller: CallerDep, service: ServiceDep) -> Page[Review]:
    """All reviews of a check, on one page, newest first. The first is the one that stands."""
    return await service.transact(views.history, caller.account_id, request_id)


@router.get("/v1/reviews/queue")
async def get_review_queue(
    caller: CallerDep,
    service: ServiceDep,
    paging: PagingDep,
    recommendation: Recommendation | None = None,
    batch_id: str | None = None,
) -> ReviewQueue:
    """Unreviewed checks and rows of batches: `human_review` first, then the closest calls, then the oldest."""
    return await service.transact(queue.page, caller.account_id, paging, recommendation, batch_id)


@router.get("/v1/reviews/trend")
async def get_review_trend(
    caller: CallerDep,
    service: ServiceDep,
    days: Annotated[int, Query(ge=1, le=366, description="How many days, up to today.")] = 30,
) -> ReviewTrend:
    """Recommendations and reviewers' agreement, day by day."""
    return await service.transact(trend.recent, caller.account_id, days)


@router.get("/v1/reviews/export", response_class=Response, responses=openapi.stream(NDJSON))
async def export_reviews(caller: CallerDep, service: ServiceDep) -> Response:
    """Reviewed checks whose content is still stored, as labelled rows for `upheld eval`."""
    return StreamingResponse(export.labelled_rows(service.store, caller.account_id), media_type=NDJSON)


def _parse(service: Service, body: bytes) -> ReviewRequest:
    bodies.refuse_too_many_values(body, service.settings)
    return parse(ReviewRequest, body)
