"""The whole service on this machine."""

from typing import Annotated

import typer

from upheld.cli.commands.parts import Port

app = typer.Typer()


@app.command()
def up(
    port: Port = 8000,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Worker slots for batches. Default: one a core, if they fit.")
    ] = None,
    flower: Annotated[bool, typer.Option("--flower", help="Also run Flower, the queue monitor.")] = False,
    flower_port: Annotated[int, typer.Option(min=0, max=65535, help="Port for Flower.")] = 5555,
) -> None:
    """Run the whole service on loopback, until Ctrl-C."""
    from upheld.cli.stack.up import run_up

    run_up(port, workers, flower_port if flower else None)


@app.command()
def demo() -> None:
    """Start the service, check some examples, and stop."""
    from upheld.cli.demo import run_demo

    run_demo()
