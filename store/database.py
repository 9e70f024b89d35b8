"""The locks and queries that several tables share."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Any, TypeVar

from sqlalchemy import ScalarSelect, Select, func, select, true, tuple_
from sqlalchemy.orm import Session

from upheld.store.errors import not_found
from upheld.store.tables import AccountRow, BatchRow, DeliveryRow, JobRow

OwnedT = TypeVar("OwnedT", JobRow, BatchRow, DeliveryRow)

NOUNS = {JobRow: "job", BatchRow: "batch", DeliveryRow: "delivery"}


class Lock(IntEnum):
    """Advisory locks that last until the commit."""

    MIGRATION = 1
    ADMISSION = 2
    LEDGER = 3


def take_lock(session: Session, lock: Lock, account_id: int = 0) -> None:
    session.execute(select(func.pg_advisory_xact_lock(lock << 48 | account_id)))


def owned(session: Session, table: type[OwnedT], account_id: int, row_id: str, **options: Any) -> OwnedT:
    """The account's row with this id. Another account's is as absent as one that never was."""
    row = session.get(table, row_id, **options)
    if row is None or row.account_id != account_id or row.status == "uploading":
        raise not_found(NOUNS[table])
    return row


@dataclass(frozen=True, slots=True)
class Paging:
    limit: int
    after: str | None = None
    since: datetime | None = None
    until: datetime | None = None


def newest_first(
    session: Session, table: type[OwnedT], account_id: int, paging: Paging, *conditions: Any, **wanted: str | None
) -> tuple[Sequence[OwnedT], str | None]:
    """A page of the account's rows, and the `after` of the next page. A `wanted` value of None matches any."""
    given = {column: value for column, value in wanted.items() if value is not None}
    query = select(table).where(*conditions).filter_by(account_id=account_id, **given)
    if paging.after:
        last = owned(session, table, account_id, paging.after)
        query = query.where(tuple_(table.created_at, table.id) < (last.created_at, last.id))
    if paging.since:
        query = query.where(table.created_at >= paging.since)
    if paging.until:
        query = query.where(table.created_at < paging.until)
    rows = session.scalars(query.order_by(table.created_at.desc(), table.id.desc()).limit(paging.limit + 1)).all()
    return rows[: paging.limit], rows[-2].id if len(rows) > paging.limit else None


def next_in_turn(table: type[JobRow | DeliveryRow], waiting: Select[str]) -> ScalarSelect[str]:
    """Locks the first of the `waiting` ids of an account drawn at random, so that no backlog holds up another."""
    accounts = select(AccountRow.id).order_by(func.random()).subquery()
    first = (
        waiting.where(table.account_id == accounts.c.id)
        .limit(1)
        .with_for_update(skip_locked=True, key_share=True)
        .correlate(accounts)
        .lateral()
    )
    return select(first.c.id).select_from(accounts.join(first, true())).limit(1).scalar_subquery()
