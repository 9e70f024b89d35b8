"""Every error as a problem document. FastAPI's own handlers would echo the input."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from upheld.core.errors import RequestError
from upheld.core.schema.service import Problem
from upheld.core.schema.validation import LONGEST_FIELD_NAME
from upheld.store.errors import RetryLater, Unavailable, problem_of

MEDIA_TYPE = "application/problem+json"

log = logging.getLogger(__name__)


def problem_response(
    error: RequestError | Problem, headers: Mapping[str, str] | None = None, **extra: object
) -> Response:
    problem = problem_of(error) if isinstance(error, RequestError) else error
    response = JSONResponse(problem.model_dump() | extra, problem.status, headers, MEDIA_TYPE)
    if isinstance(error, RetryLater):
        response.headers["Retry-After"] = str(error.seconds)
    elif problem.status in (429, 503):
        response.headers.setdefault("Retry-After", "60")
    elif problem.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    elif problem.status == 408:
        response.headers["Connection"] = "close"
    return response


def install(app: FastAPI) -> None:
    @app.exception_handler(RequestError)
    async def refused(_: Request, error: RequestError) -> Response:
        return problem_response(error)

    @app.exception_handler(Unavailable)
    async def unavailable(_: Request, error: Unavailable) -> Response:
        log.warning("Postgres is unavailable", exc_info=error)
        return problem_response(RetryLater("unavailable", "The service's database is unavailable.", 5, status=503))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        field = ".".join(str(part)[:LONGEST_FIELD_NAME] for part in first["loc"][1:]) or None
        detail = f"{field}: {first['msg'].removeprefix('Value error, ')}"
        return problem_response(RequestError("invalid_request", detail, field=field))

    @app.exception_handler(HTTPException)
    async def unrouted(_: Request, error: HTTPException) -> Response:
        status = HTTPStatus(error.status_code)
        return problem_response(
            RequestError(status.name.lower(), f"{status.description}.", status=status), error.headers
        )
