"""A caller's arguments as HTTP calls."""

import gzip
import io
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json

from upheld.client.session import Call
from upheld.client.settings import HEADER_VALUE
from upheld.client.wires import Body
from upheld.core.errors import RequestError
from upheld.core.schema.answers import AnswerRequest
from upheld.core.schema.columns import column_name
from upheld.core.schema.options import stated
from upheld.core.schema.request import Options, SourcedRequest, VerifyRequest
from upheld.core.schema.rows import ENDPOINTS
from upheld.core.schema.service import JOB_PATHS, JobKind
from upheld.core.schema.sources import as_list, plain_sources
from upheld.core.schema.validation import parse

RequestT = TypeVar("RequestT", bound=SourcedRequest)
OptionsLike = Options | Mapping[str, Any] | None
RowLike = bytes | str | Mapping[str, Any] | VerifyRequest | AnswerRequest
Rows = Iterable[RowLike] | os.PathLike[str]

GZIP_OPENING = b"\x1f\x8b"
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
    return parse(model, {"sources": None if sources is None else as_list(sources), **fields})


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


def pack_rows(rows: Rows, file: IO[bytes], *, mapped: bool) -> None:
    """Gzips a file as it is, and other rows as JSON Lines. The service validates them, so a bad one fails alone."""
    if isinstance(rows, os.PathLike):
        with Path(rows).open("rb") as opened:
            _pack_file(opened, file)
    elif isinstance(rows, io.BufferedIOBase):
        _pack_file(rows, file)
    elif isinstance(rows, Iterable) and not isinstance(rows, str | bytes | Mapping | BaseModel):
        with _packing(file) as packed:
            for number, row in enumerate(rows, 1):
                packed.write(_line(row, number, mapped) + b"\n")
    else:
        raise RequestError("invalid_request", "rows must be an iterable of rows, a pathlib.Path or an open file.")


def _pack_file(rows: io.BufferedIOBase, file: IO[bytes]) -> None:
    opening = rows.read(len(GZIP_OPENING))
    with nullcontext(file) if opening == GZIP_OPENING else _packing(file) as packed:
        packed.write(opening)
        shutil.copyfileobj(rows, packed)


def _packing(file: IO[bytes]) -> gzip.GzipFile:
    return gzip.GzipFile(fileobj=file, mode="wb", compresslevel=1)


def _line(row: RowLike, number: int, mapped: bool) -> bytes:
    if isinstance(row, str):
        row = row.encode(errors="surrogatepass")
    if isinstance(row, bytes):
        # Between the tokens of JSON, which is the only place where it may stand, a line break is a space.
        return row.rstrip(b"\r\n").replace(b"\n", b" ")
    if isinstance(row, SourcedRequest):
        row = stated(row) | {"endpoint": ENDPOINTS[_kind(row)]}
    # A mapping reaches into columns as the caller has them.
    if isinstance(row, Mapping) and not mapped:
        row = {column: _cell(str(column), value) for column, value in row.items()}
    return as_json(row, f"Row {number}")


def _cell(column: str, value: object) -> object:
    if value is not None and not isinstance(value, str) and column_name(column) == "sources":
        sources = as_list(value)
        # What is refused here goes as it is, and fails only its row.
        with suppress(ValueError):
            return plain_sources(sources)
        return sources
    return stated(value) if isinstance(value, Options) else value


def _kind(request: SourcedRequest) -> JobKind:
    return "answer" if isinstance(request, AnswerRequest) else "verify"
