"""Options come in layers: the service's defaults, an account's, a batch's, and a request's own."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel


def stated(part: BaseModel) -> dict[str, Any]:
    """Without the defaults that nobody chose, which would override the layers below."""
    fields = type(part).model_fields
    return {
        name: stated(value) if isinstance(value, BaseModel) else value
        for name, value in part
        if name in part.model_fields_set or value != fields[name].get_default(call_default_factory=True)
    }


def laid_over(defaults: Any, own: Any) -> Any:
    if isinstance(defaults, Mapping) and isinstance(own, Mapping):
        return {**defaults, **{name: laid_over(defaults.get(name), value) for name, value in own.items()}}
    return defaults if own is None else own
