"""What an operator does from the command line. Each function connects with the settings in the environment."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from upheld.core.errors import RequestError
from upheld.core.llm.settings import Endpoint
from upheld.core.schema.service import Plan
from upheld.core.schema.validation import parse
from upheld.store import removals
from upheld.store.accounts.keys import ID_LENGTH, issue_key
from upheld.store.accounts.secrets import rotate_signing_secret, signing_secrets
from upheld.store.errors import not_found
from upheld.store.handle import Store, Transaction
from upheld.store.health import require_right_key
from upheld.store.rotation import reseal_all
from upheld.store.tables import AccountRow, KeyRow

LONGEST_NAME = 100


@dataclass(frozen=True, slots=True)
class KeyInfo:
    id: str
    account: str
    name: str | None
    created_at: datetime
    revoked_at: datetime | None


@dataclass(frozen=True, slots=True)
class AccountInfo:
    name: str
    plan: Plan
    created_at: datetime


def create_key(account: str, name: str | None = None) -> str:
    """Creates the account too, if it is new."""
    for field, text in {"account": account, "name": name or "-"}.items():
        if not (text.strip() and text.isprintable() and len(text) <= LONGEST_NAME):
            raise RequestError("invalid_request", f"{field} must be 1 to {LONGEST_NAME} printable characters.")
    with _transaction() as tx:
        new = insert(AccountRow).values(name=account, plan=Plan().model_dump()).on_conflict_do_nothing()
        if account_id := tx.scalar(new.returning(AccountRow.id)):
            rotate_signing_secret(tx, account_id)
        return issue_key(tx, _account(tx, account).id, name)


def list_keys(account: str | None = None) -> list[KeyInfo]:
    with _transaction() as tx:
        query = select(KeyRow.id, AccountRow.name, KeyRow.name, KeyRow.created_at, KeyRow.revoked_at).join(AccountRow)
        if account is not None:
            query = query.where(KeyRow.account_id == _account(tx, account).id)
        return [KeyInfo(*row) for row in tx.execute(query.order_by(AccountRow.name, KeyRow.created_at))]


def revoke_key(key_or_id: str) -> None:
    with Store() as store:
        require_right_key(store)
        removals.revoke_key(store, key_or_id.strip()[:ID_LENGTH])


def apply_removal_log() -> int | None:
    with Store() as store:
        return removals.apply_log(store)


def list_accounts() -> list[AccountInfo]:
    with _transaction() as tx:
        accounts = tx.scalars(select(AccountRow).order_by(AccountRow.name))
        return [AccountInfo(row.name, Plan.model_validate(row.plan), row.created_at) for row in accounts]


def set_plan(account: str, **changes: object) -> Plan:
    if unknown := sorted(changes.keys() - Plan.model_fields.keys()):
        raise RequestError("invalid_request", f"A plan has no {unknown[0]}.", field=unknown[0])
    with _transaction() as tx:
        row = _account(tx, account)
        plan = parse(Plan, row.plan | changes)
        row.plan = plan.model_dump()
        return plan


def set_gateway(account: str, gateway: Mapping[str, Any] | None) -> None:
    """None puts the account back on the operator's gateway."""
    with _transaction() as tx:
        row = _account(tx, account)
        row.gateway = None if gateway is None else tx.vault.seal(row.id, parse(Endpoint, gateway).to_json().encode())


def webhook_secret(account: str, rotate: bool = False) -> str:
    with _transaction() as tx:
        account_id = _account(tx, account).id
        return rotate_signing_secret(tx, account_id) if rotate else signing_secrets(tx, account_id)[0]


def rotate_encryption() -> int:
    with Store() as store:
        return reseal_all(store)


@contextmanager
def _transaction() -> Iterator[Transaction]:
    with Store() as store:
        require_right_key(store)
        with store.transaction() as tx:
            yield tx


def _account(tx: Transaction, name: str) -> AccountRow:
    account = tx.scalar(select(AccountRow).filter_by(name=name).with_for_update(key_share=True))
    if account is None:
        raise not_found("account")
    return account
