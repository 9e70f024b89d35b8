"""What one API process holds."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from anyio import CapacityLimiter, to_thread

from upheld.api.allowance import Allowance
from upheld.api.settings import ApiSettings
from upheld.core.llm.settings import LlmSettings
from upheld.core.settings import CoreSettings
from upheld.store.handle import Store, Transaction
from upheld.store.live.rates import RateLimiter
from upheld.store.live.wakeups import Wakeups
from upheld.store.settings import load
from upheld.store.webhooks.addresses import AddressGuard

Params = ParamSpec("Params")
ValueT = TypeVar("ValueT")

# A wake-up is lost if a worker cannot reach Redis, so waiters also look this often.
RECHECK_SECONDS = 5
# So many accounts can have all their uploads running before any other's must wait for a thread.
UPLOADING_ACCOUNTS = 16


class Ending(Protocol):
    @property
    def ended(self) -> bool: ...


WorkT = TypeVar("WorkT", bound=Ending)
Reader = Callable[[Transaction, int, str], WorkT]


class Service:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.settings = load(ApiSettings)
        self.limits = load(CoreSettings)
        self.llm = load(LlmSettings)
        self.webhook_guard = AddressGuard(store.settings.webhook_allow_hosts)
        self.rate_limiter = RateLimiter(store.live)
        self.wakeups = Wakeups(store.live)
        # Uploads hold a thread for long, so they have threads of their own.
        self.upload_threads = CapacityLimiter(UPLOADING_ACCOUNTS * self.settings.max_account_uploads)
        self.uploads = Allowance(self.settings.max_account_uploads, "uploads")
        self.transfers = Allowance(self.settings.max_account_transfer_bytes, "bytes of bodies in transit")
        self.closing = False

    async def transact(
        self, action: Callable[Concatenate[Transaction, Params], ValueT], *args: Params.args, **kwargs: Params.kwargs
    ) -> ValueT:
        """Runs a store function in a transaction of its own, off the event loop."""

        def run() -> ValueT:
            with self.store.transaction() as tx:
                return action(tx, *args, **kwargs)

        return await to_thread.run_sync(run)

    async def follow(self, read: Reader[WorkT], account_id: int, work_id: str, seconds: float) -> AsyncIterator[WorkT]:
        """A job or batch as it is now, then whenever it may have changed, until it ends or time is up."""
        deadline = time.monotonic() + seconds
        with self.wakeups.watch(work_id) as changed:
            while True:
                changed.clear()
                work = await self.transact(read, account_id, work_id)
                yield work
                left = deadline - time.monotonic()
                if work.ended or left <= 0 or self.closing:
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), min(left, RECHECK_SECONDS))

    async def wait(self, read: Reader[WorkT], account_id: int, work_id: str, seconds: float) -> WorkT:
        async for work in self.follow(read, account_id, work_id, seconds):
            latest = work
        return latest

    def begin_closing(self) -> None:
        """Lets those who wait go with what there is, so that they do not hold up a shutdown."""
        self.closing = True
        self.wakeups.wake_all()
