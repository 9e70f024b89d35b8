"""The one door for untrusted requests: shape first, then the operator's limits."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, PydanticSerializationError

from upheld.core.errors import RequestError
from upheld.core.schema.json_text import load_json
from upheld.core.schema.request import NOT_BLANK, SourcedRequest, VerifyRequest
from upheld.core.settings import CoreSettings

ModelT = TypeVar("ModelT", bound=BaseModel)

# A PDF's first bytes, as text and as base64.
PDF_OPENINGS = ("%PDF-", "JVBERi0", "data:application/pdf")
LONGEST_FIELD_NAME = 40


def parse(model: type[ModelT], data: bytes | Mapping[str, Any]) -> ModelT:
    """Validates a JSON body or a mapping, and raises a `RequestError` that holds none of its content."""
    try:
        if isinstance(data, bytes):
            parsed = model.model_validate_json(data)
            load_json(data)  # Refuses a repeated key.
            return parsed
        parsed = model.model_validate(data)
        # Python strings can hold lone surrogates, which nothing downstream can hash or store.
        parsed.model_dump_json()
    except ValidationError as invalid:
        raise _refusal(invalid.errors(include_input=False, include_url=False)[0]) from None
    except PydanticSerializationError:
        raise RequestError("invalid_request", "The request holds text that is not valid Unicode.") from None
    return parsed


def _refusal(fault: ErrorDetails) -> RequestError:
    if fault["type"] == "json_invalid":
        return RequestError("invalid_json", fault["msg"], status=400)
    field = ".".join(str(part)[:LONGEST_FIELD_NAME] for part in fault["loc"])
    message, context = fault["msg"].removeprefix("Value error, "), fault.get("ctx", {})
    if context.get("pattern") == NOT_BLANK:
        message = f"{field} must not be blank"
    elif field:
        message = f"{field}: {message}"
    # A rule that spans several fields has no location, and names the one at fault itself.
    return RequestError("invalid_request", message, field=field or context.get("field"))


def parse_verify_request(data: bytes | Mapping[str, Any], settings: CoreSettings) -> VerifyRequest:
    request = parse(VerifyRequest, data)
    check_verify_request(request, settings)
    return request


def check_verify_request(request: VerifyRequest, settings: CoreSettings) -> None:
    if not request.allow_no_sources:
        require_sources(request)
    check_limits(request, settings)
    _refuse_past("earlier_replies", sum(map(len, request.earlier_replies)), settings.max_total_source_chars)
    _refuse_past("answer" if request.answer else "claims", len(request.answer_text), settings.max_answer_chars)
    quoted = sum(len(claim.quote) for claim in request.claims or ())
    _refuse_past("claims.quote", quoted, settings.max_total_source_chars)


def require_sources(request: SourcedRequest) -> None:
    if not any(source.text.strip() for source in request.sources):
        raise RequestError("no_sources", "Send at least one source with text in it.", status=400, field="sources")


def check_limits(request: SourcedRequest, settings: CoreSettings) -> None:
    _refuse_past("question", len(request.question or ""), settings.max_question_chars)
    _refuse_past("sources", len(request.sources), settings.max_sources, "sources")
    for position, source in enumerate(request.sources):
        field = f"sources.{position}.text"
        if source.text.lstrip("\ufeff \r\n").startswith(PDF_OPENINGS):
            detail = f"{field} is a PDF; extract its text and send that."
            raise RequestError("unsupported_media_type", detail, status=415, field=field)
        _refuse_past(field, len(source.text), settings.max_source_chars)
    _refuse_past("sources", sum(len(source.text) for source in request.sources), settings.max_total_source_chars)
    for name, asked in request.options.budget:
        if asked is not None and asked > (allowed := getattr(settings, name)):
            field = f"options.budget.{name}"
            raise RequestError("limit_exceeded", f"{field} may be at most {allowed:g}.", field=field, limit=allowed)


def _refuse_past(field: str, size: int, limit: int, unit: str = "characters") -> None:
    if size > limit:
        detail = f"{field} has {size:,} {unit}; the limit is {limit:,}."
        raise RequestError("limit_exceeded", detail, field=field, limit=limit)
