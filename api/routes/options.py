"""The caller's default options."""

from fastapi import APIRouter, Request

from upheld.api import bodies, openapi
from upheld.api.dependencies import CallerDep, ServiceDep
from upheld.core.llm.settings import require_gateway
from upheld.core.schema.request import Options, SourcedRequest
from upheld.core.schema.service import DefaultOptions
from upheld.core.schema.validation import check_limits, parse
from upheld.store.accounts.options import set_defaults
from upheld.store.accounts.secrets import own_gateway
from upheld.store.handle import Transaction

router = APIRouter(prefix="/v1/options", tags=["options"])


@router.get("")
async def get_default_options(caller: CallerDep) -> DefaultOptions:
    return DefaultOptions(options=caller.default_options)


@router.put("", openapi_extra=openapi.json_body(Options, {"strictness": "strict"}))
async def set_default_options(request: Request, caller: CallerDep, service: ServiceDep) -> DefaultOptions:
    """Replaces the options that apply wherever a request of this account states none. `{}` clears them."""
    body = await bodies.read_json(request, service)

    def store(tx: Transaction) -> DefaultOptions:
        bodies.refuse_too_many_values(body, service.settings)
        # Refuses what would fail every request.
        sample = SourcedRequest(options=parse(Options, body))
        check_limits(sample, service.limits)
        require_gateway(sample, service.llm.endpoint or own_gateway(tx, caller.account_id))
        return set_defaults(tx, caller.account_id, sample.options)

    return await service.transact(store)
