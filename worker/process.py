"""What one worker process holds, and what it does on a message or, without Redis, by itself."""

import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from upheld.core.errors import ModelError
from upheld.core.settings import CoreSettings
from upheld.store.handle import Store
from upheld.store.live import presence
from upheld.store.live.queues import BATCH_QUEUES, GATEWAY_TWIN, Queue
from upheld.store.logs import fields
from upheld.worker.reporting import report_alive
from upheld.worker.settings import WorkerSettings
from upheld.worker.webhooks import deliver_next

# Tasks are kept short, so that the time limit applies to one job and not to a whole backlog.
TURN_SECONDS = 0.5
MODEL_RETRY_SECONDS = 10
POLL_SECONDS = 0.5
# Past a job's own budget, a slot counts as stuck: it is killed, and its lease lapses.
STUCK_MARGIN_SECONDS = 120

log = logging.getLogger(__name__)


class WorkerProcess:
    def __init__(self, queue: Queue, settings: WorkerSettings, stopping: Callable[[], bool]) -> None:
        self._store = Store()
        self._queue = queue
        self._closed = threading.Event()
        self._stopping: Callable[[], bool] = lambda: stopping() or self._closed.is_set()
        self._roles: list[str] = [queue]
        self._without_redis = False
        self._slot = None
        self._slot_in_use = threading.Lock()
        self._stuck_seconds = math.ceil(CoreSettings().max_seconds + STUCK_MARGIN_SECONDS)
        self._step: Callable[[], list[str]] = partial(deliver_next, self._store)
        if queue != "webhooks":
            # Only here, so that a worker which sends webhooks loads no numeric library.
            from upheld.worker.slot import Slot

            gateway, bulk = queue in GATEWAY_TWIN.values(), queue in BATCH_QUEUES
            self._slot = Slot(self._store, settings, self._stopping, gateway, bulk)
            self._step = self._slot.run_chunk if bulk else self._slot.run_single
        if self._slot and queue == "interactive":
            threading.Thread(target=self._load_model, args=[self._slot.verifier.warm_up], daemon=True).start()
        threading.Thread(target=self._beat, args=[settings.heartbeat_file], daemon=True).start()
        self._poller = threading.Thread(target=self._poll, daemon=True)
        self._poller.start()

    def serve(self) -> list[str]:
        """Works until the queue is empty or the turn is over, and returns the ids that it worked on."""
        ids: list[str] = []
        turn_ends = time.monotonic() + TURN_SECONDS
        try:
            while not self._stopping() and time.monotonic() < turn_ends:
                with self._one_step():
                    taken = self._step()
                if not taken:
                    return ids
                ids += taken
        except Exception:
            # Raised on, its message would reach Flower. The sweeper announces the work again.
            log.exception("A task failed", extra=fields(queue=self._queue))
            return ids
        # One message to go on with, and one for any worker that is idle.
        self._store.publisher.announce(self._queue, 2)
        return ids

    def close(self) -> None:
        self._closed.set()
        self._poller.join()
        with self._store:
            presence.report_gone(self._store.live)
        if self._slot:
            self._slot.verifier.close()

    @contextmanager
    def _one_step(self) -> Iterator[None]:
        """A slot runs one job at a time, whether a message or polling found it. Webhooks go side by side."""
        if self._slot is None:
            yield
            return
        with self._slot_in_use:
            # Unhandled, this signal ends the process even inside native code.
            signal.alarm(self._stuck_seconds)
            try:
                yield
            finally:
                signal.alarm(0)

    def _poll(self) -> None:
        while not self._closed.wait(POLL_SECONDS):
            while self._without_redis and self.serve():
                pass

    def _load_model(self, warm_up: Callable[[], None]) -> None:
        while not self._closed.is_set():
            try:
                warm_up()
            except ModelError as error:
                log.error("The model did not load", extra=fields(detail=str(error)))
                self._closed.wait(MODEL_RETRY_SECONDS)
            else:
                self._roles.append("model")
                presence.report_present(self._store.live, self._roles)
                return

    def _beat(self, heartbeat_file: Path | None) -> None:
        while not self._closed.is_set():
            self._without_redis = not report_alive(self._store, self._roles, heartbeat_file)
            self._closed.wait(presence.BEAT_SECONDS)
