"""Celery queues. A message carries nothing: it tells one worker to look in Postgres for that queue's next work."""

from typing import Literal, get_args

from celery import Celery
from redis import Redis

from upheld.store.live.connection import TIMEOUT_SECONDS, Live
from upheld.store.live.url import read_url
from upheld.store.settings import QueueSettings

Queue = Literal["interactive", "interactive-gateway", "bulk", "bulk-gateway", "webhooks"]
QUEUES: tuple[Queue, ...] = get_args(Queue)
# A provider can take minutes, so the jobs that call one wait in a twin of their queue, which has slots of its own.
GATEWAY_TWIN: dict[Queue, Queue] = {"interactive": "interactive-gateway", "bulk": "bulk-gateway"}
BATCH_QUEUES: tuple[Queue, ...] = ("bulk", "bulk-gateway")

# Most messages waiting in a queue, however long its backlog. A worker that finds work sends more.
WINDOW = 32


def task_name(queue: Queue) -> str:
    return f"upheld.{queue}"


def celery_app(settings: QueueSettings, **transport_options: object) -> Celery:
    url = read_url(settings.redis_url.get_secret_value())
    app = Celery("upheld", broker=url.without_options, set_as_current=False)
    app.conf.update(
        task_ignore_result=True, broker_transport_options=transport_options | url.socket, broker_use_ssl=url.tls
    )
    return app


class Publisher:
    def __init__(self, settings: QueueSettings, live: Live) -> None:
        self._live = live
        self._app = celery_app(
            settings, socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=TIMEOUT_SECONDS, max_retries=0
        )

    def announce(self, queue: Queue, count: int) -> None:
        """Says that `count` more pieces of work are waiting."""
        self._live.attempt(lambda redis: self._send(queue, min(count, WINDOW - _length(redis, queue))))

    def top_up(self, queue: Queue, waiting: int) -> None:
        """Replaces lost messages, given all the work that is waiting."""
        self._live.attempt(lambda redis: self._send(queue, min(waiting, WINDOW) - _length(redis, queue)))

    def _send(self, queue: Queue, count: int) -> None:
        for _ in range(count):
            self._app.send_task(task_name(queue), queue=queue, retry=False, ignore_result=True)

    def close(self) -> None:
        self._app.close()


def _length(redis: Redis, queue: Queue) -> int:
    return int(redis.llen(queue))
