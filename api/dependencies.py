"""What routes take from a request's headers and query."""

import re
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Depends, Header, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import AfterValidator

from upheld.api.service import Service
from upheld.core.errors import RequestError
from upheld.core.schema.service import Channel
from upheld.store.accounts.keys import Caller, authenticate
from upheld.store.database import Paging
from upheld.store.errors import RetryLater
from upheld.store.handle import Transaction
from upheld.store.idempotency import IdempotencyKey
from upheld.store.jobs.intake import Submission

LONGEST_IDEMPOTENCY_KEY = 255
WAIT_PREFERENCE = re.compile(r'(?:^|[,;])\s*wait\s*=\s*"?(\d+)', re.IGNORECASE | re.ASCII)

bearer = HTTPBearer(auto_error=False, scheme_name="key", description="A key from `upheld keys create`.")
Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]


# Dependencies are async even where they await nothing: FastAPI would run plain ones in a thread.
async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(_service)]


async def _caller(request: Request, service: ServiceDep, credentials: Credentials) -> Caller:
    def admit(tx: Transaction, key: str) -> Caller | None:
        caller = authenticate(tx, key)
        if caller:
            allowed = caller.plan.requests_per_minute
            if wait := service.rate_limiter.acquire(f"account:{caller.account_id}", allowed):
                raise RetryLater("rate_limited", f"The plan allows {allowed} requests a minute.", wait, limit=allowed)
        return caller

    caller = await service.transact(admit, credentials.credentials) if credentials else None
    if caller is None:
        raise RequestError("unauthorized", "Send a valid API key as `Authorization: Bearer KEY`.", status=401)
    request.state.account_id = caller.account_id
    return caller


CallerDep = Annotated[Caller, Depends(_caller)]


async def _submission(
    caller: CallerDep,
    key: Annotated[
        str | None, Header(alias="Idempotency-Key", description="Makes a repeat of this request harmless.")
    ] = None,
    channel: Annotated[
        Channel, Header(alias="X-Upheld-Channel", description="The heading under which usage is reported.")
    ] = "api",
) -> Submission:
    if key is None:
        return Submission(caller, channel, None)
    if len(key) >= 2 and key[0] == key[-1] == '"':
        key = re.sub(r'\\(["\\])', r"\1", key[1:-1])
    if not 1 <= len(key) <= LONGEST_IDEMPOTENCY_KEY:
        detail = f"Idempotency-Key must have 1 to {LONGEST_IDEMPOTENCY_KEY} characters."
        raise RequestError("invalid_request", detail, field="Idempotency-Key", limit=LONGEST_IDEMPOTENCY_KEY)
    return Submission(caller, channel, IdempotencyKey(caller.account_id, key))


SubmissionDep = Annotated[Submission, Depends(_submission)]


async def _wait(
    request: Request,
    service: ServiceDep,
    _: Annotated[str | None, Header(alias="Prefer", description="`wait=N` waits up to N seconds for the end.")] = None,
) -> int:
    # A preference that is not understood is ignored, as RFC 7240 asks.
    asked = WAIT_PREFERENCE.search(",".join(request.headers.getlist("prefer")))
    return int(min(float(asked[1]), service.settings.max_wait_seconds)) if asked else 0


WaitDep = Annotated[int, Depends(_wait)]


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("is out of range") from None


Moment = Annotated[datetime, AfterValidator(_in_utc)]
PageSize = Annotated[int, Query(ge=1, le=200)]


async def _paging(
    limit: PageSize = 50,
    after: Annotated[str | None, Query(description="The `next_after` of the page before.")] = None,
    since: Annotated[Moment | None, Query(description="Created at or after; UTC unless it says otherwise.")] = None,
    until: Annotated[Moment | None, Query(description="Created before.")] = None,
) -> Paging:
    return Paging(limit, after, since, until)


PagingDep = Annotated[Paging, Depends(_paging)]
