"""Puts the API together."""

import asyncio
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from types import FrameType

from anyio import to_thread
from fastapi import FastAPI

from upheld.api import openapi, problems
from upheld.api.export import routes as export
from upheld.api.middleware import Envelope
from upheld.api.pacing import Pacing
from upheld.api.page import routes as page
from upheld.api.routes import batches, jobs, ledger, monitoring, options, reviews, usage, webhooks
from upheld.api.service import Service
from upheld.api.viewer import routes as viewer
from upheld.store.handle import Store
from upheld.store.health import start_up
from upheld.store.live.presence import BEAT_SECONDS


def create_app() -> FastAPI:
    store = Store(start_up())
    app = FastAPI(
        title="Upheld",
        version=version("upheld"),
        summary="Checks, claim by claim, whether an AI answer is supported by its sources.",
        responses=openapi.PROBLEMS,
        generate_unique_id_function=lambda route: route.name,
        # Both load scripts from a CDN; `viewer` takes their place.
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
    )
    app.state.service = Service(store)
    app.add_middleware(Pacing, transfers=app.state.service.transfers)
    app.add_middleware(Envelope, meter=store.meter)
    for router in (
        jobs.build_router("verify"),
        jobs.build_router("answer"),
        batches.router,
        reviews.router,
        ledger.router,
        webhooks.router,
        usage.router,
        options.router,
        monitoring.router,
        export.router,
        page.router,
        viewer.router,
    ):
        app.include_router(router)
    problems.install(app)
    openapi.install(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    for number in (signal.SIGTERM, signal.SIGINT):
        _also_close_on(number, service)
    tasks = [asyncio.create_task(service.wakeups.listen()), asyncio.create_task(_flush_metrics(service.store))]
    with service.store:
        yield
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


def _also_close_on(number: signal.Signals, service: Service) -> None:
    """uvicorn tells an application of a shutdown only after its requests have ended, which is too late for waiters."""
    loop, uvicorns = asyncio.get_running_loop(), signal.getsignal(number)

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(service.begin_closing)
        if callable(uvicorns):
            uvicorns(number, frame)

    signal.signal(number, handle)


async def _flush_metrics(store: Store) -> None:
    while True:
        await asyncio.sleep(BEAT_SECONDS)
        await to_thread.run_sync(store.meter.flush)
