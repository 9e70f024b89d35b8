"""API keys, and who a key stands for."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, bindparam, select

from upheld.core.schema.service import Plan
from upheld.store.handle import Transaction
from upheld.store.tables import AccountRow, KeyRow

# A key's first characters are its id, which is no secret.
ID_LENGTH = 15

# Statements on the path of every check are built once: building one takes as long as running it.
_CALLER = select(KeyRow.account_id, KeyRow.id, AccountRow.plan, AccountRow.default_options)
_VALID = _CALLER.join(AccountRow).where(KeyRow.revoked_at.is_(None))
_BY_DIGEST = _VALID.where(KeyRow.digest == bindparam("digest"))
_BY_ID = _VALID.where(KeyRow.id == bindparam("id"))


@dataclass(frozen=True, slots=True)
class Caller:
    account_id: int
    key_id: str
    plan: Plan
    default_options: dict[str, Any]


def issue_key(tx: Transaction, account_id: int, name: str | None) -> str:
    key = "uk_" + secrets.token_hex(30)
    tx.add(KeyRow(id=key[:ID_LENGTH], account_id=account_id, name=name, digest=_digest(key)))
    return key


def authenticate(tx: Transaction, key: str) -> Caller | None:
    return _caller(tx.execute(_BY_DIGEST, {"digest": _digest(key)}).first())


def holder_of(tx: Transaction, key_id: str) -> Caller | None:
    """None once the key is revoked."""
    return _caller(tx.execute(_BY_ID, {"id": key_id}).first())


def _caller(found: Row[int, str, dict[str, Any], dict[str, Any] | None] | None) -> Caller | None:
    if found is None:
        return None
    return Caller(found.account_id, found.id, Plan.model_validate(found.plan), found.default_options or {})


def _digest(key: str) -> bytes:
    # Keys are long and random, so a slow hash would add nothing.
    return hashlib.sha256(key.encode()).digest()
