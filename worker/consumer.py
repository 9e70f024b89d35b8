"""A Celery worker for one queue."""

import ctypes
import multiprocessing
import os
import signal
import socket

import billiard.pool  # type: ignore[import-untyped]
from celery import Celery, signals
from kombu.transport.redis import Channel

from upheld.store.live.queues import BATCH_QUEUES, Queue, celery_app, task_name
from upheld.store.settings import QueueSettings
from upheld.worker.process import WorkerProcess
from upheld.worker.settings import WorkerSettings

BULK_NICENESS = 10


def consume(queue: Queue, concurrency: int, fork: bool = True) -> None:
    """Checks run in forked slots or, without `fork`, in this process as the one slot. Webhooks go from threads."""
    settings = WorkerSettings()
    if queue in BATCH_QUEUES:
        os.nice(BULK_NICENESS)
    # Shared memory, so that the forked slots see the signal that only their parent gets.
    stopping = multiprocessing.RawValue(ctypes.c_bool, False)
    here: list[WorkerProcess] = []

    def open_process(**_: object) -> None:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        here.append(WorkerProcess(queue, settings, lambda: bool(stopping.value)))

    def close_process(**_: object) -> None:
        while here:
            here.pop().close()

    def serve() -> list[str]:
        return here[0].serve()

    app = _consuming_app()
    app.task(serve, name=task_name(queue), shared=False)
    signals.worker_shutting_down.connect(lambda **_: setattr(stopping, "value", True), weak=False)
    signals.worker_process_init.connect(open_process, weak=False)
    signals.worker_process_shutdown.connect(close_process, weak=False)
    if queue == "webhooks":
        open_process()
    worker = app.Worker(
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        queues=[queue],
        concurrency=concurrency,
        pool="threads" if queue == "webhooks" else "prefork" if fork else "solo",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
    )
    try:
        worker.start()
    finally:
        close_process()


def _consuming_app() -> Celery:
    # The sweeper replaces lost messages, so none is acknowledged in Redis or put back there. kombu would do both on
    # a connection that it has already discarded, and so end a worker that is busy when Redis restarts.
    app = celery_app(QueueSettings(), socket_connect_timeout=5, socket_keepalive=True, ack_emulation=False)
    Channel.do_restore = False
    app.conf.update(
        # Together, these keep a busy slot from reserving a message that an idle worker could take.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_redirect_stdouts=False,
        # A loaded machine can take longer than Celery's four seconds to start a slot.
        worker_proc_alive_timeout=60,
    )
    # At shutdown Celery can forget a task that it has just handed to a slot, which then waits 30 s for its return
    # value to be read. Everything is in Postgres by then, so a second will do.
    billiard.pool.GUARANTEE_MESSAGE_CONSUMPTION_RETRY_LIMIT = 10
    # Having a receiver is what stops Celery from replacing our log handler.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    return app
