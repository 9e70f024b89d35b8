"""What is wrong with a set-up."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from redis import RedisError
from sqlalchemy import func, select, text

from upheld.core.errors import UpheldError
from upheld.core.schema.service import Readiness
from upheld.core.settings import EnvironmentSettings
from upheld.store import backlog, logs
from upheld.store.errors import SetupError, Unavailable
from upheld.store.handle import Store, Transaction
from upheld.store.live.presence import count_present
from upheld.store.migrate import is_migrated
from upheld.store.settings import StoreSettings, load
from upheld.store.tables import AccountRow

# Age of the oldest waiting work at which a queue counts as stuck. Batches are meant to take long.
STUCK_SECONDS = {"interactive": 60, "interactive-gateway": 600, "webhooks": 600}
REMEDIES = {
    "interactive": "No worker serves the interactive queue: start `upheld worker`.",
    "bulk": "No worker serves the bulk queue, so batches wait: start `upheld worker`.",
    "webhooks": "No worker serves the webhooks queue, so none are sent: start `upheld worker`.",
    "model": "No interactive worker has loaded the model: run `upheld models pull` on its host, and read its log.",
    "scheduler": "Lost work is not recovered and nothing is purged: start `upheld scheduler`.",
}
WRITE_PROBE_SECONDS = 2

_writable_until: WeakKeyDictionary[object, float] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Finding:
    name: str
    ok: bool
    detail: str


def readiness(store: Store) -> Readiness:
    postgres = False
    with suppress(Unavailable), store.transaction() as tx:
        require_writable(tx)
        postgres = is_migrated(tx)
    present = count_present(store.live)
    checks = {"postgres": postgres, "redis": present is not None, "worker": bool(present and present["model"])}
    return Readiness(ready=all(checks.values()), checks=checks)


def require_writable(tx: Transaction) -> None:
    """Raises `Unavailable` unless Postgres can grow a file. A row in an existing table might fit on a full disk."""
    # Each new table leaves dead rows in the catalogue, and anyone may ask for readiness.
    if time.monotonic() > _writable_until.get(tx.bind, 0):
        tx.execute(text("CREATE TEMPORARY TABLE write_probe ON COMMIT DROP AS SELECT generate_series(1, 2000)"))
        _writable_until[tx.bind] = time.monotonic() + WRITE_PROBE_SECONDS


def start_up(*needed: type[EnvironmentSettings]) -> StoreSettings:
    """The first step of every long-running process. It leaves no connection open, so a fork may follow.

    The `needed` settings are read now, so that a bad one gives one message and not a traceback from each child.
    """
    for settings in needed:
        load(settings)
    with Store() as store:
        logs.configure(store.settings.log_level)
        require_right_key(store)
        with suppress(RedisError):
            store.live.require_usable()
        return store.settings


def require_right_key(store: Store) -> None:
    """Stops a process from starting with the wrong key, which would fail every job that it took."""
    with suppress(Unavailable):
        _open_a_secret(store)


def diagnose() -> list[Finding]:
    try:
        store = Store()
    except UpheldError as error:
        return [Finding("settings", False, str(error))]
    with store:
        settings = Finding("settings", True, "All required settings are set.")
        return [settings, *_postgres(store), *_redis(store), _removal_log(store)]


def _open_a_secret(store: Store) -> None:
    with store.transaction() as tx:
        for account in tx.scalars(select(AccountRow).order_by(func.random()).limit(1)):
            store.vault.open(account.id, account.webhook_secrets or b"")


def _postgres(store: Store) -> Iterator[Finding]:
    step = "postgres"
    try:
        with store.transaction() as tx:
            require_writable(tx)
            yield Finding(step, True, f"Version {tx.scalar(select(func.current_setting('server_version')))}.")
            step = "migrations"
            if not is_migrated(tx):
                raise SetupError("The schema is out of date: run `upheld migrate`.")
            yield Finding(step, True, "The schema is up to date.")
            for queue, waiting in backlog.measure(tx).items():
                moving = waiting.oldest_seconds < STUCK_SECONDS.get(queue, float("inf"))
                oldest = f", the oldest for {waiting.oldest_seconds:,.0f} s" if waiting.depth else ""
                yield Finding(f"{queue} backlog", moving, f"{waiting.depth:,} waiting{oldest}.")
        step = "encryption key"
        _open_a_secret(store)
        yield Finding(step, True, "It opens the stored content.")
    except UpheldError as error:
        yield Finding(step, False, str(error))


def _redis(store: Store) -> Iterator[Finding]:
    try:
        store.live.require_usable()
    except SetupError as error:
        yield Finding("redis", False, str(error))
        return
    except RedisError as error:
        yield Finding("redis", False, f"Redis at UPHELD_REDIS_URL does not answer: {error}")
        return
    present = count_present(store.live)
    if present is None:
        yield Finding("redis", False, "Redis at UPHELD_REDIS_URL takes no writes: it is full, or a replica.")
        return
    yield Finding("redis", True, "It answers.")
    for role, remedy in REMEDIES.items():
        name = role if role in ("model", "scheduler") else f"{role} workers"
        yield Finding(name, present[role] > 0, f"{present[role]} running." if present[role] else remedy)


def _removal_log(store: Store) -> Finding:
    path = store.settings.removal_log
    if path is None:
        return Finding("removal log", True, "UPHELD_REMOVAL_LOG is not set, so a restore would undo removals.")
    writable = os.access(path if path.exists() else path.parent, os.W_OK)
    return Finding("removal log", writable, f"{path} {'can' if writable else 'cannot'} be written.")
