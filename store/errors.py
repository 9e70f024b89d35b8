"""The service's own errors, and the problem document of a refusal.

UpheldError
├── SetupError        a setting is missing or wrong
├── Unavailable       Postgres does not answer
└── RequestError
    └── RetryLater    a refusal that time will lift
"""

import math
from http import HTTPStatus

from upheld.core.errors import RequestError, UpheldError
from upheld.core.schema.service import Problem


class SetupError(UpheldError):
    """The operator has something to mend; the message says what."""


class Unavailable(UpheldError):
    """Postgres is down, silent, full or out of connections."""


class RetryLater(RequestError):
    def __init__(self, code: str, detail: str, seconds: float, *, status: int = 429, limit: int | None = None) -> None:
        super().__init__(code, detail, status=status, limit=limit)
        self.seconds = max(1, math.ceil(seconds))


def not_found(noun: str) -> RequestError:
    return RequestError("not_found", f"There is no such {noun}.", status=404)


def conflict(code: str, detail: str) -> RequestError:
    return RequestError(code, detail, status=409)


def problem_of(error: RequestError, line: int | None = None) -> Problem:
    return Problem(
        title=HTTPStatus(error.status).phrase,
        status=error.status,
        code=error.code,
        detail=error.detail,
        field=error.field,
        limit=error.limit,
        line=line,
    )
