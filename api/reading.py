"""A job's request and result as objects, for routes that render them."""

from dataclasses import dataclass

from upheld.api.service import Service
from upheld.core.schema.answers import AnswerRequest, AnswerResult
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import Result
from upheld.core.schema.reviews import Review
from upheld.core.schema.service import JobKind, JobStatus
from upheld.store.accounts.keys import Caller
from upheld.store.handle import Transaction
from upheld.store.jobs import views
from upheld.store.reviews.views import latest


@dataclass(frozen=True, slots=True)
class LoadedJob:
    """`request` is None once the content is erased, and `result` until the job is completed or partial."""

    kind: JobKind
    status: JobStatus
    request: VerifyRequest | AnswerRequest | None
    result: Result | None
    review: Review | None = None


async def load_job(service: Service, caller: Caller, request_id: str) -> LoadedJob:
    def load(tx: Transaction) -> LoadedJob:
        job = views.view(tx, caller.account_id, request_id)
        model = AnswerResult if job.kind == "answer" else Result
        result = model.model_validate_json(job.body) if job.status in ("completed", "partial") else None
        request = views.stored_request(tx, caller.account_id, request_id)
        return LoadedJob(job.kind, job.status, request, result, latest(tx, caller.account_id, request_id))

    return await service.transact(load)
