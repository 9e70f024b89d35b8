"""Sends large responses at the reader's pace, and counts what is unread against the reader's account."""

from contextlib import ExitStack

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from upheld.api.allowance import Allowance
from upheld.api.replies import NDJSON
from upheld.store.errors import RetryLater

SLICE_BYTES = 64 * 1024
# About what a stream of JSON Lines keeps in memory for its current page.
STREAM_BYTES = 8 * 1024 * 1024


class _NoRoom(Exception):
    """Carries a refusal out past the routes' error handlers, for which the response has already begun."""

    def __init__(self, refusal: RetryLater) -> None:
        self.refusal = refusal


class Pacing:
    def __init__(self, app: ASGIApp, transfers: Allowance) -> None:
        self._app = app
        self._transfers = transfers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        counted_whole = False

        def hold(until: ExitStack, size: int, refusable: bool = True) -> None:
            account_id = scope["state"].get("account_id")
            if account_id and size > SLICE_BYTES:
                try:
                    until.enter_context(self._transfers.hold(account_id, size, refusable=refusable))
                except RetryLater as refusal:
                    raise _NoRoom(refusal) from None

        async def send_paced(message: Message) -> None:
            nonlocal counted_whole
            if message["type"] == "http.response.start":
                headers = Headers(raw=message["headers"])
                size = STREAM_BYTES if headers.get("content-type") == NDJSON else int(headers.get("content-length", 0))
                # A caller who is refused after new work was stored would send that work again.
                hold(response, size, scope["method"] == "GET" or "idempotent-replayed" in headers)
                counted_whole = size > 0
            with ExitStack() as chunk:
                body = message.get("body", b"")
                if not counted_whole:
                    hold(chunk, len(body))
                await _send_in_slices(send, message, body)

        try:
            with ExitStack() as response:
                await self._app(scope, receive, send_paced if scope["type"] == "http" else send)
        except _NoRoom as no_room:
            raise no_room.refusal from None


async def _send_in_slices(send: Send, message: Message, body: bytes) -> None:
    """uvicorn buffers whatever it is given, and waits for the reader only before it takes more."""
    if len(body) <= SLICE_BYTES:
        await send(message)
        return
    for start in range(0, len(body), SLICE_BYTES):
        more = start + SLICE_BYTES < len(body) or message.get("more_body", False)
        await send({**message, "body": body[start : start + SLICE_BYTES], "more_body": more})
