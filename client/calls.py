"""A caller's arguments as HTTP calls."""

import gzip
import re
import uuid
from collections.abc import Iterable, Mapping
from typing import IO, Any, TypeVar

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from upheld.client.session import Call
from upheld.client.settings import HEADER_VALUE
from upheld.client.sources import plain_sources
from upheld.client.wires import Body
from upheld.core.errors import RequestError
from upheld.core.schema.answers import AnswerRequest
from upheld.core.schema.options import stated
from upheld.core.schema.request import Options, SourcedRequest, VerifyRequest
from upheld.core.schema.rows import ENDPOINTS, column_name
from upheld.core.schema.service import JOB_PATHS, JobKind
from upheld.core.schema.validation import parse

RequestT = TypeVar("RequestT", bound=SourcedRequest)
OptionsLike = Options | Mapping[str, Any] | None
RowLike = bytes | str | Mapping[str, Any] | VerifyRequest | AnswerRequest

IDENTIFIER = re.compile(r"[\w-]+", re.ASCII)


def path_to(collection: str, identifier: str, action: str = "") -> str:
    if not IDENTIFIER.fullmatch(identifier):
        raise RequestError("invalid_request", "An id has only letters, digits, _ and -.")
    return f"/v1/{collection}/{identifier}{action}"


def creating(path: str, idempotency_key: str | None, body: Body = None, media_type: str | None = None) -> Call:
    """A POST that makes work. Every try of it has the same key, so the work is made once."""
    key = uuid.uuid4().hex if idempotency_key is None else idempotency_key
    if not HEADER_VALUE.fullmatch(key):
        detail = "idempotency_key must be printable ASCII, with no space at either end."
        raise RequestError("invalid_request", detail, field="idempotency_key")
    headers = {"Idempotency-Key": key} | ({"Content-Type": media_type} if media_type else {})
    return Call(path, "POST", body, headers=headers)


def build_request(model: type[RequestT], sources: object, **fields: object) -> RequestT:
    return parse(model, {"sources": None if sources is None else plain_sources(sources), **fields})


def submission(request: VerifyRequest | AnswerRequest, idempotency_key: str | None) -> Call:
    body = as_json(request.model_dump() | {"options": stated(request.options)}, "The request")
    return creating(JOB_PATHS[_kind(request)], idempotency_key, body, "application/json")


def options_json(options: OptionsLike) -> bytes:
    return as_json(stated(options) if isinstance(options, Options) else options or {}, "options")


def as_json(value: object, name: str) -> bytes:
    try:
        return to_json(value, inf_nan_mode="null")
    except PydanticSerializationError:
        detail = f"{name} holds a value that JSON cannot, or text that is not valid Unicode."
        raise RequestError("invalid_request", detail) from None


def pack_rows(rows: Iterable[RowLike], file: IO[bytes]) -> None:
    """Writes gzipped JSON Lines. Rows are left for the service to validate, so that a bad one fails alone."""
    if isinstance(rows, str | bytes | Mapping | BaseModel) or not isinstance(rows, Iterable):
        raise RequestError("invalid_request", "rows must be an iterable of rows, such as a list or an open file.")
    with gzip.GzipFile(fileobj=file, mode="wb", compresslevel=1) as packed:
        for number, row in enumerate(rows, 1):
            packed.write(_line(row, number) + b"\n")


def _line(row: RowLike, number: int) -> bytes:
    if isinstance(row, str):
        row = row.encode(errors="surrogatepass")
    if isinstance(row, bytes):
        # Between the tokens of JSON, which is the only place where it may stand, a line break is a space.
        return row.rstrip(b"\r\n").replace(b"\n", b" ")
    if isinstance(row, SourcedRequest):
        row = stated(row) | {"endpoint": ENDPOINTS[_kind(row)]}
    if isinstance(row, Mapping):
        row = {column: _cell(str(column), value) for column, value in row.items()}
    return as_json(row, f"Row {number}")


def _cell(column: str, value: object) -> object:
    if value is not None and column_name(column) == "sources":
        return plain_sources(value)
    return stated(value) if isinstance(value, Options) else value


def _kind(request: SourcedRequest) -> JobKind:
    return "answer" if isinstance(request, AnswerRequest) else "verify"
