"""The client's methods. `Client` runs these same coroutines."""

import os
import tempfile
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Any, Self, cast

from upheld.client import following
from upheld.client.calls import (
    OptionsLike,
    Rows,
    as_json,
    build_request,
    creating,
    options_json,
    pack_rows,
    path_to,
    submission,
)
from upheld.client.following import JobState
from upheld.client.session import Call, Session
from upheld.client.wires import AsyncWire, Wire
from upheld.core.schema.answers import AnswerRequest, AnswerResult, OutputSchema
from upheld.core.schema.request import QuotedClaim, VerifyRequest
from upheld.core.schema.result import Recommendation, Result
from upheld.core.schema.reviews import ClaimReview, MissedFault, Review, ReviewQueue, ReviewRequest
from upheld.core.schema.service import (
    Batch,
    BatchLine,
    Channel,
    Decision,
    DefaultOptions,
    JobKind,
    JobSummary,
    LedgerEntry,
    LedgerHead,
    Page,
    Usage,
    WebhookSecret,
)
from upheld.core.schema.validation import parse

TIMEOUT_SECONDS = 900
RETRIES = 5
LEDGER_PAGE_ENTRIES = 200


class AsyncClient:
    """A client for asyncio. `url` and `key` default to UPHELD_SERVER and UPHELD_API_KEY.

    A call waits up to `timeout` seconds, and tries again after up to `retries` failures in a row.
    """

    _wire: type[Wire] = AsyncWire

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        channel: Channel = "api",
    ) -> None:
        self._session = Session(self._wire, url, key, channel, timeout, retries)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._session.wire.close()

    async def verify(
        self,
        answer: str | None = None,
        sources: object = None,
        *,
        question: str | None = None,
        claims: Sequence[QuotedClaim | Mapping[str, Any]] | None = None,
        messages: Sequence[object] | None = None,
        options: OptionsLike = None,
        metadata: Mapping[str, Any] | None = None,
        webhook_url: str | None = None,
        idempotency_key: str | None = None,
    ) -> Result:
        """Checks an answer against sources: strings, dicts, or documents of LangChain or LlamaIndex."""
        shared = {"question": question, "options": options, "metadata": metadata, "webhook_url": webhook_url}
        request = build_request(VerifyRequest, sources, answer=answer, claims=claims, messages=messages, **shared)
        return await following.result_of(self._session, submission(request, idempotency_key))

    async def answer(
        self,
        question: str,
        sources: object = None,
        *,
        output_schema: OutputSchema | Mapping[str, Any] | None = None,
        allow_ungrounded: bool = False,
        options: OptionsLike = None,
        metadata: Mapping[str, Any] | None = None,
        webhook_url: str | None = None,
        idempotency_key: str | None = None,
    ) -> AnswerResult:
        """Has the service's LLM answer from the sources. `output_schema` may be a bare JSON Schema."""
        if isinstance(output_schema, Mapping) and "json_schema" not in output_schema:
            output_schema = {"json_schema": output_schema}
        request = build_request(
            AnswerRequest,
            sources,
            question=question,
            output_schema=output_schema,
            allow_ungrounded=allow_ungrounded,
            options=options,
            metadata=metadata,
            webhook_url=webhook_url,
        )
        return cast(AnswerResult, await following.result_of(self._session, submission(request, idempotency_key)))

    async def submit(self, request: VerifyRequest | AnswerRequest, *, idempotency_key: str | None = None) -> str:
        """Stores a job, and returns its `request_id` without waiting."""
        return await following.id_of(self._session, submission(request, idempotency_key))

    async def wait(self, request_id: str) -> Result:
        """The result of a job, once it has one."""
        return await following.await_result(self._session, request_id, self._session.patience())

    async def job(self, request_id: str) -> JobState:
        """The result, or the state of a job that has none."""
        return await self._session.fetch(Call(path_to("verify", request_id)), JobState)

    def events(self, request_id: str) -> AsyncGenerator[JobState]:
        """The job each time it changes, until it ends. Only the last state is final."""
        return following.job_events(self._session, request_id)

    async def retry(self, request_id: str, *, idempotency_key: str | None = None) -> Result:
        """Runs a partial or failed job again, keeping the claims already decided, and waits for it."""
        call = creating(path_to("verify", request_id, "/retry"), idempotency_key)
        return await following.result_of(self._session, call)

    async def erase(self, request_id: str) -> JobState:
        """Cancels the job if it has not ended, and erases its content."""
        return await self._session.fetch(Call(path_to("verify", request_id), "DELETE"), JobState)

    async def verify_many(
        self, rows: Rows, *, options: OptionsLike = None, mapping: Mapping[str, str] | None = None
    ) -> AsyncGenerator[BatchLine]:
        """Sends the rows as a batch, and yields a line for each, in order, as they finish."""
        batch = await self.create_batch(rows, options=options, mapping=mapping)
        async with aclosing(self.batch_results(batch.batch_id)) as lines:
            async for line in lines:
                yield line

    async def create_batch(
        self,
        rows: Rows,
        *,
        name: str | None = None,
        mapping: Mapping[str, str] | None = None,
        encoding: str | None = None,
        kind: JobKind = "verify",
        options: OptionsLike = None,
        metadata: Mapping[str, Any] | None = None,
        webhook_url: str | None = None,
        row_events: bool = False,
        idempotency_key: str | None = None,
    ) -> Batch:
        """Uploads a file in any format, or mappings, requests or lines of JSON. `rows` is never held in memory."""
        # From a file, the upload can be sent again, and a slow generator cannot stall it.
        with tempfile.TemporaryFile() as file:
            call = creating("/v1/batches", idempotency_key, file, "application/x-ndjson")
            call.headers["Content-Encoding"] = "gzip"
            call.query = {
                "name": name or (Path(rows).name if isinstance(rows, os.PathLike) else None),
                "map": [f"{field}={column}" for field, column in (mapping or {}).items()],
                "encoding": encoding,
                "kind": kind,
                "options": options_json(options).decode(),
                "metadata": as_json(metadata or {}, "metadata").decode(),
                "webhook_url": webhook_url,
                "row_events": row_events,
            }
            await self._session.wire.run_slow(lambda: pack_rows(rows, file, mapped=bool(mapping)))
            return await following.batch_of(self._session, call)

    async def batch(self, batch_id: str, *, wait: float = 0) -> Batch:
        """The batch's counts and status: now, or when it ends if that is within `wait` seconds."""
        return await following.await_batch(self._session, batch_id, wait)

    def batch_results(
        self,
        batch_id: str,
        *,
        after: str | None = None,
        offset: int = 0,
        recommendation: Recommendation | None = None,
        follow: bool = True,
    ) -> AsyncGenerator[BatchLine]:
        """Lines in the order of the upload, until the batch ends; without `follow`, until an unfinished row.

        `after` skips through the row with that `custom_id`, and `offset` skips a number of rows.
        """
        return following.batch_lines(self._session, batch_id, after, offset, recommendation, follow)

    async def cancel_batch(self, batch_id: str) -> Batch:
        """Cancels the rows that have not finished."""
        return await self._session.fetch(Call(path_to("batches", batch_id, "/cancel"), "POST"), Batch)

    async def retry_batch(self, batch_id: str, *, idempotency_key: str | None = None) -> Batch:
        """Starts the failed and partial rows of an ended batch again."""
        call = creating(path_to("batches", batch_id, "/retry"), idempotency_key)
        return await following.batch_of(self._session, call)

    async def resume_batch(self, batch_id: str, *, idempotency_key: str | None = None) -> Batch:
        """Starts the cancelled rows of an ended batch."""
        call = creating(path_to("batches", batch_id, "/resume"), idempotency_key)
        return await following.batch_of(self._session, call)

    async def erase_batch(self, batch_id: str) -> Batch:
        """Cancels the batch, and erases the content of its rows."""
        return await self._session.fetch(Call(path_to("batches", batch_id), "DELETE"), Batch)

    async def review(
        self,
        request_id: str,
        decision: Decision,
        *,
        claims: Sequence[ClaimReview | Mapping[str, Any]] = (),
        missed: Sequence[MissedFault | Mapping[str, Any]] = (),
        note: str | None = None,
        reviewer: str | None = None,
        replaces: str | None = None,
    ) -> Review:
        """Records a person's decision. To overrule a review, name its `review_id` in `replaces`."""
        said = {"decision": decision, "claims": claims, "missed": missed, "note": note, "reviewer": reviewer}
        body = as_json(parse(ReviewRequest, said | {"replaces": replaces}), "The review")
        call = creating(path_to("verify", request_id, "/review"), None, body, "application/json")
        return await self._session.fetch(call, Review)

    async def reviews(self, request_id: str) -> list[Review]:
        """A check's reviews, newest first."""
        return (await self._session.fetch(Call(path_to("verify", request_id, "/reviews")), Page[Review])).items

    async def review_queue(
        self, *, recommendation: Recommendation | None = None, batch_id: str | None = None
    ) -> AsyncGenerator[JobSummary]:
        """Unreviewed checks and rows of batches, the closest calls first."""
        call = Call("/v1/reviews/queue", query={"recommendation": recommendation, "batch_id": batch_id})
        while True:
            page = await self._session.fetch(call, ReviewQueue)
            for waiting in page.items:
                yield waiting
            if page.next_after is None:
                return
            call.query["after"] = page.next_after

    async def ledger(self, *, after: int = 0) -> AsyncGenerator[LedgerEntry]:
        """The account's entries whose `seq` is greater than `after`, oldest first."""
        call = Call("/v1/ledger", query={"after": after, "limit": LEDGER_PAGE_ENTRIES})
        while call.query["after"] is not None:
            page = await self._session.fetch(call, Page[LedgerEntry])
            for entry in page.items:
                yield entry
            call.query["after"] = page.next_after

    async def ledger_entry(self, ledger_id: str) -> LedgerEntry:
        """By a result's `evidence_ledger_id` or `request_id`."""
        return await self._session.fetch(Call(path_to("ledger", ledger_id)), LedgerEntry)

    async def ledger_head(self) -> LedgerHead:
        """The tip of the account's chain."""
        return await self._session.fetch(Call("/v1/ledger/head"), LedgerHead)

    async def usage(self, month: str | None = None) -> Usage:
        """The plan, and the checks of this month or of `YYYY-MM`."""
        return await self._session.fetch(Call("/v1/usage", query={"month": month}), Usage)

    async def default_options(self) -> dict[str, Any]:
        """The options that apply wherever a request of this account states none."""
        return (await self._session.fetch(Call("/v1/options"), DefaultOptions)).options

    async def set_default_options(self, options: OptionsLike) -> None:
        """Replaces them all. None clears them."""
        call = Call("/v1/options", "PUT", options_json(options), headers={"Content-Type": "application/json"})
        await self._session.fetch(call, DefaultOptions)

    async def webhook_secret(self) -> str:
        """The secret that `verify_webhook` needs."""
        return (await self._session.fetch(Call("/v1/webhooks/secret"), WebhookSecret)).secret
