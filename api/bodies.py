"""Reads request bodies within limits of size, time and complexity."""

import asyncio
import codecs
import gzip
import io
import re
import time
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager

from fastapi import Request
from pydantic import JsonValue
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from upheld.api.service import Service
from upheld.api.settings import ApiSettings
from upheld.core.errors import RequestError
from upheld.core.rowfiles.formats import GZIP_OPENING

# The last is what curl sends unless told otherwise.
READABLE_TYPES = re.compile(r"|text/plain|application/([\w.+-]*json\w*|(x-)?gzip|octet-stream|x-www-form-urlencoded)")
JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


async def read_json(request: Request, service: Service) -> bytes:
    if not READABLE_TYPES.fullmatch(media_type_of(request)):
        raise _unsupported("The body must be JSON. Send a document's text, not its file.")
    limit = service.limits.max_body_bytes
    chunks, size = [], 0
    with ExitStack() as holding:
        async for chunk in arriving(request, service.settings, limit):
            size += len(chunk)
            # Held anew as a whole, so that a body which is the account's only one is never refused.
            holding.close()
            holding.enter_context(service.transfers.hold(request.state.account_id, size))
            chunks.append(chunk)
    body = b"".join(chunks)
    if body.startswith(GZIP_OPENING):
        with unpacking():
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
    if len(body) > limit:
        raise too_large(limit)
    refuse_other_formats(body)
    return body.removeprefix(codecs.BOM_UTF8)


def media_type_of(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def arriving(request: Request, settings: ApiSettings, limit: int) -> AsyncIterator[bytes]:
    """The body's chunks. Only time spent waiting for the client counts against it."""
    if media_type_of(request).startswith("multipart/"):
        raise _unsupported("Send the content itself as the body, not a form.")
    if request.headers.get("content-encoding", "identity").lower() not in ("identity", "gzip", "x-gzip"):
        raise _unsupported("The only Content-Encoding that is understood is gzip.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large(limit)
    chunks, size, waited = request.stream(), 0, 0.0
    while True:
        behind = max(0.0, waited - size / settings.min_body_bytes_per_second)
        began = time.monotonic()
        try:
            async with asyncio.timeout(settings.body_timeout_seconds - behind):
                chunk = await anext(chunks, b"")
        except TimeoutError:
            raise RequestError("body_too_slow", "The body stalled, or arrived too slowly.", status=408) from None
        except ClientDisconnect:
            raise RequestError("incomplete_body", "The connection closed before the body ended.", status=400) from None
        if not chunk:
            return
        size, waited = size + len(chunk), waited + time.monotonic() - began
        if size > limit:
            raise too_large(limit)
        yield chunk


@contextmanager
def unpacking() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise RequestError("invalid_gzip", "The gzip data is damaged or cut short.", status=400) from None


def too_large(limit: int) -> RequestError:
    detail = f"The body is larger than {limit:,} bytes."
    return RequestError("body_too_large", detail, status=413, field="body", limit=limit)


def refuse_other_formats(opening: bytes) -> None:
    if opening.startswith(b"%PDF-"):
        raise _unsupported("The body is a PDF; extract its text and send that as a source.")
    if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise _unsupported("The body is in UTF-16; save it as UTF-8.")


def refuse_too_many_values(document: bytes, settings: ApiSettings) -> None:
    """Before parsing: as objects, four megabytes of tiny values would fill a gigabyte."""
    limit = settings.max_json_values
    if _count_values(document) > limit and _count_values(JSON_STRING.sub(b"", document)) > limit:
        raise RequestError("limit_exceeded", f"A request may hold at most {limit:,} JSON values.", limit=limit)


def refuse_large_metadata(metadata: dict[str, JsonValue], settings: ApiSettings) -> None:
    limit = settings.max_metadata_bytes
    if len(to_json(metadata)) > limit:
        raise RequestError(
            "limit_exceeded", f"metadata may have at most {limit:,} bytes.", field="metadata", limit=limit
        )


def _count_values(document: bytes) -> int:
    return sum(map(document.count, (b",", b"[", b"{")))


def _unsupported(detail: str) -> RequestError:
    return RequestError("unsupported_media_type", detail, status=415)
