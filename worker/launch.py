"""Starts Celery workers, or Flower."""

import gc
import importlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import wait

from upheld.core.errors import UpheldError
from upheld.core.llm.settings import LlmSettings
from upheld.core.model.readers import share_tokenizer
from upheld.core.model.settings import ModelSettings
from upheld.core.settings import CoreSettings
from upheld.store import logs
from upheld.store.errors import SetupError
from upheld.store.health import start_up
from upheld.store.live.queues import GATEWAY_TWIN, QUEUES, Queue, celery_app
from upheld.store.settings import QueueSettings, load
from upheld.worker.consumer import consume
from upheld.worker.settings import WorkerSettings

# A gateway twin is served with its queue, so that no set-up can leave it out.
CHOOSABLE_QUEUES = tuple(queue for queue in QUEUES if queue not in GATEWAY_TWIN.values())
WEBHOOK_THREADS = 16
# On macOS, system libraries crash in a forked child that looks up a proxy or a host name.
FORK_IS_SAFE = sys.platform == "linux"


def run_worker(queues: Sequence[str] = CHOOSABLE_QUEUES, concurrency: int = 1, fork: bool = FORK_IS_SAFE) -> None:
    """Blocks until SIGTERM or SIGINT. A running job is then finished, or handed back at its next round.

    Each queue gets a Celery worker of its own, so that a live check waits for no batch, provider or receiver.
    """
    served = [queue for queue in CHOOSABLE_QUEUES if queue in queues]
    if not served or set(queues) - set(served):
        raise SetupError(f"A worker's queues must be among {', '.join(CHOOSABLE_QUEUES)}.")
    start_up(WorkerSettings, CoreSettings, LlmSettings, ModelSettings)
    if served == ["webhooks"]:
        consume("webhooks", concurrency)
        return
    slots = {queue: WEBHOOK_THREADS if queue == "webhooks" else concurrency for queue in served}
    slots |= {twin: WorkerSettings().gateway_slots for queue, twin in GATEWAY_TWIN.items() if queue in served}
    if not fork:
        checking = [(queue, 1) for queue, count in slots.items() if queue != "webhooks" for _ in range(count)]
        _supervise([*checking, *(share for share in slots.items() if share[0] == "webhooks")], fork)
        return
    # Imported before the forks, so that all share its memory, and frozen, or their collectors would each copy it.
    importlib.import_module("upheld.worker.slot")
    share_tokenizer(ModelSettings())
    gc.freeze()
    _supervise(list(slots.items()), fork)


def run_flower(host: str = "127.0.0.1", port: int = 5555) -> None:
    """Blocks until SIGTERM or SIGINT. It is read-only, and needs neither Postgres nor the encryption key."""
    from flower.app import Flower
    from flower.options import options
    from flower.urls import settings as web_settings

    secret = load(WorkerSettings).flower_login
    login = secret.get_secret_value() if secret else ""
    if not all(login.partition(":")):
        raise SetupError("Flower needs a login: set UPHELD_FLOWER_LOGIN to user:password.")
    options.address, options.port, options.basic_auth, options.read_only = host, port, [login], True
    options.max_tasks, options.purge_offline_workers = 10_000, 3_600
    settings = load(QueueSettings)
    logs.configure(settings.log_level)
    flower = Flower(capp=celery_app(settings), options=options, **web_settings)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        flower.start_http_server()
    except OSError as error:
        raise SetupError(f"Flower cannot listen on {host}:{port}: {error.strerror}.") from None
    with suppress(KeyboardInterrupt):
        flower.start()
    flower.stop()


def _supervise(shares: Sequence[tuple[Queue, int]], fork: bool) -> None:
    """If one worker ends, all do, so that whatever restarts this process notices."""
    context = multiprocessing.get_context("fork") if fork else multiprocessing.get_context("spawn")
    workers = [context.Process(target=_consume_while_parent_lives, args=(*share, fork)) for share in shares]
    for worker in workers:
        worker.start()
    asked_to_stop = False

    def stop_all(*_: object) -> None:
        nonlocal asked_to_stop
        asked_to_stop = True
        for worker in workers:
            worker.terminate()

    # Passed on and never raised, so that a repeated signal cannot cut short the wait for jobs to be handed back.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop_all)
    wait([worker.sentinel for worker in workers])
    ended_by_itself = not asked_to_stop
    if ended_by_itself:
        stop_all()
    for worker in workers:
        worker.join()
    if ended_by_itself:
        raise UpheldError("One of the queues' workers ended; its log says why.")


def _consume_while_parent_lives(queue: Queue, concurrency: int, fork: bool) -> None:
    def stop_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_with_parent, daemon=True).start()
    logs.configure(QueueSettings().log_level)
    consume(queue, concurrency, fork)
