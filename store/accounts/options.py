"""An account's default options. They are applied when a job is stored, so a later change does not reach it."""

from typing import TypeVar

from sqlalchemy import update

from upheld.core.schema.options import laid_over, stated
from upheld.core.schema.request import Options, SourcedRequest
from upheld.core.schema.service import DefaultOptions
from upheld.core.schema.validation import parse
from upheld.store.accounts.keys import Caller
from upheld.store.handle import Transaction
from upheld.store.tables import AccountRow

RequestT = TypeVar("RequestT", bound=SourcedRequest)


def set_defaults(tx: Transaction, account_id: int, options: Options) -> DefaultOptions:
    tx.execute(update(AccountRow).filter_by(id=account_id).values(default_options=stated(options)))
    return DefaultOptions(options=stated(options))


def with_defaults(request: RequestT, caller: Caller) -> RequestT:
    if not caller.default_options:
        return request
    options = parse(Options, laid_over(caller.default_options, stated(request.options)))
    return request.model_copy(update={"options": options})
