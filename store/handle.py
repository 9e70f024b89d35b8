"""A process's handle on Postgres and Redis, and the one place where a commit is followed by its messages."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from sqlalchemy.orm import Session

from upheld.store.crypto import Vault
from upheld.store.live.connection import Live
from upheld.store.live.meter import Meter
from upheld.store.live.queues import Publisher, Queue
from upheld.store.live.wakeups import wake
from upheld.store.postgres import connect, translated_errors
from upheld.store.settings import StoreSettings, load


class Transaction(Session):
    """A session that also collects what is to be said in Redis once it has committed."""

    def __init__(self, store: "Store") -> None:
        super().__init__(store.engine, expire_on_commit=False)
        self.vault = store.vault
        self.settings = store.settings
        self.new_work: Counter[Queue] = Counter()
        self.changed_ids: list[str] = []


class Store:
    """Connects on first use. Make one in each process, after any fork."""

    def __init__(self, settings: StoreSettings | None = None) -> None:
        self.settings = settings or load(StoreSettings)
        self.vault = Vault([key.get_secret_value() for key in self.settings.encryption_key])
        self.engine = connect(self.settings)
        self.live = Live(self.settings)
        self.publisher = Publisher(self.settings, self.live)
        self.meter = Meter(self.live)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with translated_errors(), Transaction(self) as tx, tx.begin():
            yield tx
        # Only after the commit, or a worker could look before the row is there. Messages may be lost: the rows
        # say what is waiting, and the sweeper announces them again.
        wake(self.live, tx.changed_ids)
        for queue, count in tx.new_work.items():
            self.publisher.announce(queue, count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.meter.flush()
        self.publisher.close()
        self.live.close()
        self.engine.dispose()
