"""The parts of the service one by one, on `UPHELD_DATABASE_URL` and `UPHELD_REDIS_URL`."""

from enum import StrEnum
from typing import Annotated

import typer

app = typer.Typer()

Host = Annotated[str, typer.Option(help="Address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="Port to listen on.")]


class Queue(StrEnum):
    interactive = "interactive"
    bulk = "bulk"
    webhooks = "webhooks"


@app.command()
def api(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    processes: Annotated[int, typer.Option(min=1, help="Server processes.")] = 1,
) -> None:
    """Run the HTTP API."""
    from upheld.api.server import serve

    serve(host, port, processes)


@app.command()
def worker(
    queue: Annotated[list[Queue] | None, typer.Option(help="A queue to serve; may be repeated. Default: all.")] = None,
    concurrency: Annotated[int, typer.Option(min=1, help="Slots for local checks; each has its own model.")] = 1,
) -> None:
    """Run a worker."""
    from upheld.worker.launch import run_worker

    run_worker([name.value for name in queue or Queue], concurrency)


@app.command()
def scheduler() -> None:
    """Recover lost work, retry webhooks and erase expired content."""
    from upheld.worker.scheduler import run_scheduler

    run_scheduler()


@app.command()
def migrate() -> None:
    """Bring the database up to this version, and apply UPHELD_REMOVAL_LOG to it."""
    from upheld.store import admin
    from upheld.store import migrate as migrations

    migrations.migrate()
    revived = admin.apply_removal_log()
    print("There is no removal log to apply." if revived is None else f"Applied the removal log: {revived:,} removed.")


@app.command()
def flower(host: Host = "127.0.0.1", port: Port = 5555) -> None:
    """Run Flower, the queue monitor, behind UPHELD_FLOWER_LOGIN."""
    from upheld.worker.launch import run_flower

    run_flower(host, port)
