"""What every request passes through: common headers, the access log, and the last stop of an exception."""

import logging
import re
import time

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from upheld.api.problems import problem_response
from upheld.core.errors import RequestError
from upheld.core.schema.result import SCHEMA_VERSION
from upheld.store.live.meter import Meter
from upheld.store.logs import fields

WORK_ID = re.compile(r"(?:req|batch)_[0-9a-f]{32}")
PROBES = ("/healthz", "/readyz", "/metrics")

log = logging.getLogger("upheld.api")


class Envelope:
    def __init__(self, app: ASGIApp, meter: Meter) -> None:
        self._app = app
        self._meter = meter

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status, location = time.monotonic(), 0, ""

        async def send_with_headers(message: Message) -> None:
            nonlocal status, location
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Upheld-Schema-Version"] = SCHEMA_VERSION
                headers.setdefault("X-Content-Type-Options", "nosniff")
                headers.setdefault("Cache-Control", "no-store")
                status, location = message["status"], headers.get("location", "")
            await send(message)

        try:
            # Postgres refuses NUL in text, and no id holds one.
            if "\0" in scope["path"] or b"%00" in scope["query_string"]:
                raise RequestError("invalid_url", "A URL must not hold a NUL character.", status=400)
            await self._app(scope, receive, send_with_headers)
        except RequestError as refusal:
            if not status:
                await problem_response(refusal)(scope, receive, send_with_headers)
        except Exception:
            log.exception("A request failed")
            # Once a response has begun, leaving it unfinished is what tells the client that it was cut short.
            if not status:
                failure = RequestError("internal_error", "The request failed. The API's log has the cause.", status=500)
                await problem_response(failure)(scope, receive, send_with_headers)
        self._report(scope, status, location, time.monotonic() - started)

    def _report(self, scope: Scope, status: int, location: str, seconds: float) -> None:
        # The route's pattern and not the URL, in which a caller can put anything.
        route = getattr(scope.get("route"), "path", None)
        if route in PROBES:
            return
        method = scope["method"] if route and status != 405 else "other"
        self._meter.count("http_requests", method, route or "other", str(status))
        work_id = WORK_ID.search(location or scope["path"])
        facts = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000)}
        log.info("Request", extra=fields(request_id=work_id and work_id[0], **facts))
