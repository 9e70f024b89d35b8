"""Connections to Postgres that never wait without end, and that keep no state which a pooler would lose."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from sqlalchemy import Engine, create_engine, event, exc, make_url, text
from sqlalchemy.orm import Session

from upheld.store.errors import SetupError, Unavailable
from upheld.store.settings import StoreSettings

ValueT = TypeVar("ValueT")

# For connecting, and for the first statement of a transaction: a healthy server answers both at once.
GREETING_SECONDS = 3
REST_SECONDS = 2
CONNECTION_DEFAULTS = {"connect_timeout": str(GREETING_SECONDS), "tcp_user_timeout": "15000", "keepalives_idle": "15"}
# A frozen process must not hold an account's ledger for ever.
IDLE_TRANSACTION_SECONDS = 60


class _TimedConnection(psycopg.Connection[Any]):
    """A frozen server's kernel still acknowledges packets, so no time-out of TCP's or of Postgres's would fire."""

    patience: float | None = GREETING_SECONDS
    has_answered = False

    def wait(self, gen: PQGen[ValueT], interval: float = 0.1, timeout: float | None = None) -> ValueT:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.OperationalError as error:
            if error.sqlstate is None and self.pgconn.transaction_status == TransactionStatus.ACTIVE:
                self.pgconn.finish()
                raise psycopg.errors.ConnectionTimeout("it went silent") from None
            raise


class _Connector:
    """After a time-out it refuses for a while, so that requests do not pile up behind each other's waits."""

    def __init__(self, statement_seconds: float) -> None:
        self._statement_seconds = statement_seconds
        self._resting_until = 0.0

    def open(self, _dialect: object, _record: object, arguments: Any, options: Any) -> _TimedConnection:
        if time.monotonic() < self._resting_until:
            raise _no_answer("it timed out a moment ago")
        with self._resting_after_timeout():
            return _TimedConnection.connect(*arguments, **options)

    def begin(self, connection: _TimedConnection, *_: object) -> None:
        """Sets the limits for one transaction, since poolers refuse them at start-up. It is also the pool's ping."""
        connection.patience = GREETING_SECONDS
        try:
            with self._resting_after_timeout(not connection.has_answered):
                connection.execute(
                    f"SET LOCAL idle_in_transaction_session_timeout = '{IDLE_TRANSACTION_SECONDS}s';"
                    f"SET LOCAL statement_timeout = '{self._statement_seconds:f}s'"
                )
        except psycopg.Error as error:
            if connection.has_answered:
                raise exc.InvalidatePoolError from error
            raise _no_answer(error) from error
        connection.has_answered, connection.patience = True, self._statement_seconds + GREETING_SECONDS

    @contextmanager
    def _resting_after_timeout(self, counts: bool = True) -> Iterator[None]:
        try:
            yield
        except psycopg.errors.ConnectionTimeout:
            if counts:
                self._resting_until = time.monotonic() + REST_SECONDS
            raise


def connect(settings: StoreSettings) -> Engine:
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise SetupError("UPHELD_DATABASE_URL must look like postgresql://user:password@host/database.")
    engine = create_engine(
        url.set(drivername="postgresql+psycopg", query={**CONNECTION_DEFAULTS, **url.query}),
        # A plan prepared while a queue was empty is a bad plan once it is long.
        connect_args={"prepare_threshold": None},
        pool_size=settings.database_connections,
        max_overflow=0,
        pool_timeout=10,
        pool_use_lifo=True,
        hide_parameters=True,
    )
    connector = _Connector(settings.database_timeout_seconds)
    event.listen(engine, "do_connect", connector.open)
    event.listen(engine, "checkout", connector.begin)
    return engine


def lift_time_limit(session: Session) -> None:
    """For a transaction that no caller waits for, and whose statements grow with the data."""
    session.execute(text("SET LOCAL statement_timeout = 0"))
    connection = session.connection().connection.driver_connection
    assert connection, "the statement has just run on it"
    connection.patience = None


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except exc.TimeoutError as error:
        raise _no_answer("no connection is free") from error
    except exc.DBAPIError as error:
        if isinstance(error.orig, psycopg.errors.UndefinedTable):
            raise Unavailable("The database has no tables yet: run `upheld migrate`.") from error
        if isinstance(error.orig, psycopg.errors.DiskFull | psycopg.errors.ReadOnlySqlTransaction):
            raise Unavailable("Postgres takes no writes: its disk is full, or it is read-only.") from error
        if isinstance(error.orig, psycopg.errors.InsufficientPrivilege):
            raise Unavailable(f"Postgres refuses the user of UPHELD_DATABASE_URL: {error.orig}") from error
        if error.connection_invalidated or isinstance(error, exc.OperationalError | exc.InterfaceError):
            raise _no_answer(error.orig) from error
        raise


def _no_answer(reason: object) -> Unavailable:
    first_line = str(reason).partition("\n")[0]
    return Unavailable(f"Postgres at UPHELD_DATABASE_URL does not answer: {first_line}")
