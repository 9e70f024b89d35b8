"""Runs the API under uvicorn."""

import signal

import uvicorn

from upheld.api.protocol import BoundedProtocol
from upheld.api.settings import ApiSettings
from upheld.core.llm.settings import LlmSettings
from upheld.core.settings import CoreSettings
from upheld.store.health import start_up

SHUTDOWN_SECONDS = 20


def serve(host: str = "127.0.0.1", port: int = 8000, processes: int = 1) -> None:
    """Blocks until SIGTERM or SIGINT."""
    start_up(ApiSettings, CoreSettings, LlmSettings)
    # uvicorn raises the signal again after a clean shutdown, which would turn that into a failure.
    signal.signal(signal.SIGTERM, lambda *_: None)
    uvicorn.run(
        "upheld.api.app:create_app",
        factory=True,
        host=host,
        port=port,
        workers=processes,
        http=BoundedProtocol,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        # Longer than clients keep idle connections, or a request could meet one that is just closing.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=60,
    )
