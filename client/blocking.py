"""The synchronous client: `AsyncClient`'s coroutines on a wire that blocks."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from upheld.client.asynchronous import RETRIES, TIMEOUT_SECONDS, AsyncClient
from upheld.client.wires import BlockingWire
from upheld.core.schema.service import Channel

Params = ParamSpec("Params")
ValueT = TypeVar("ValueT")


class _NeverSuspending(AsyncClient):
    _wire = BlockingWire


def _finish(work: Awaitable[ValueT]) -> ValueT:
    try:
        next(work.__await__())
    except StopIteration as finished:
        value: ValueT = finished.value
        return value
    raise RuntimeError("A coroutine of the client awaited something other than its wire.")


def _call(
    method: Callable[Concatenate[AsyncClient, Params], Awaitable[ValueT]],
) -> Callable[Concatenate["Client", Params], ValueT]:
    @wraps(method)
    def call(self: "Client", /, *args: Any, **kwargs: Any) -> ValueT:
        return _finish(method(self._inner, *args, **kwargs))

    return call


def _iterate(
    method: Callable[Concatenate[AsyncClient, Params], AsyncGenerator[ValueT]],
) -> Callable[Concatenate["Client", Params], Generator[ValueT]]:
    @wraps(method)
    def iterate(self: "Client", /, *args: Any, **kwargs: Any) -> Generator[ValueT]:
        items = method(self._inner, *args, **kwargs)
        try:
            while True:
                yield _finish(anext(items))
        except StopAsyncIteration:
            return
        finally:
            _finish(items.aclose())

    return iterate


class Client:
    """A client that threads can share. `url` and `key` default to UPHELD_SERVER and UPHELD_API_KEY.

    A call waits up to `timeout` seconds, and tries again after up to `retries` failures in a row.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        channel: Channel = "api",
    ) -> None:
        self._inner = _NeverSuspending(url, key, timeout=timeout, retries=retries, channel=channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    close = _call(AsyncClient.close)

    verify = _call(AsyncClient.verify)
    answer = _call(AsyncClient.answer)
    submit = _call(AsyncClient.submit)
    wait = _call(AsyncClient.wait)
    job = _call(AsyncClient.job)
    events = _iterate(AsyncClient.events)
    retry = _call(AsyncClient.retry)
    erase = _call(AsyncClient.erase)

    verify_many = _iterate(AsyncClient.verify_many)
    create_batch = _call(AsyncClient.create_batch)
    batch = _call(AsyncClient.batch)
    batch_results = _iterate(AsyncClient.batch_results)
    cancel_batch = _call(AsyncClient.cancel_batch)
    retry_batch = _call(AsyncClient.retry_batch)
    resume_batch = _call(AsyncClient.resume_batch)
    erase_batch = _call(AsyncClient.erase_batch)

    review = _call(AsyncClient.review)
    reviews = _call(AsyncClient.reviews)
    review_queue = _iterate(AsyncClient.review_queue)

    ledger = _iterate(AsyncClient.ledger)
    ledger_entry = _call(AsyncClient.ledger_entry)
    ledger_head = _call(AsyncClient.ledger_head)
    usage = _call(AsyncClient.usage)
    default_options = _call(AsyncClient.default_options)
    set_default_options = _call(AsyncClient.set_default_options)
    webhook_secret = _call(AsyncClient.webhook_secret)
