"""One row of a file or batch, under the column names that people use, to a request."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic_core import from_json

from upheld.core.errors import RequestError
from upheld.core.schema.answers import AnswerRequest, parse_answer_request
from upheld.core.schema.options import laid_over
from upheld.core.schema.request import SourcedRequest, VerifyRequest
from upheld.core.schema.validation import LONGEST_FIELD_NAME, parse_verify_request
from upheld.core.settings import CoreSettings

RowKind = Literal["verify", "answer"]

LONGEST_CUSTOM_ID = 255
ENDPOINTS: dict[RowKind, str] = {"verify": "/v1/verify", "answer": "/v1/answers"}
# The names that Ragas and DeepEval give to the same things.
ALIASES = {
    "user_input": "question",
    "input": "question",
    "response": "answer",
    "actual_output": "answer",
    "retrieved_contexts": "sources",
    "contexts": "sources",
    "retrieval_context": "sources",
}
FIELDS: dict[RowKind, frozenset[str]] = {
    "verify": frozenset(VerifyRequest.model_fields) - {"webhook_url"},
    "answer": frozenset(AnswerRequest.model_fields) - {"webhook_url"},
}


@dataclass(frozen=True, slots=True)
class Row:
    """Has a `request` or an `error`, never both. A bad row keeps its id where that can be read."""

    custom_id: str
    kind: RowKind = "verify"
    request: SourcedRequest | None = None
    error: RequestError | None = None
    ignored: tuple[str, ...] = ()


def column_name(column: str) -> str:
    """The request field that a column stands for, or else its name in plain form."""
    name = "_".join(column.casefold().replace("-", " ").split())
    return ALIASES.get(name, name)


def read_row(
    data: bytes | Mapping[str, Any],
    number: int,
    settings: CoreSettings,
    *,
    options: Mapping[str, Any] | None = None,
    kind: RowKind = "verify",
) -> Row:
    """Reads a JSON line or a mapping. `number` counts rows from 1; a row's own options and endpoint win."""
    custom_id, ignored = str(number), tuple[str, ...]()
    try:
        columns = decode_row(data) if isinstance(data, bytes) else data
        custom_id = row_id(columns, number)
        kind = _kind(columns, kind)
        ignored = ignored_columns(columns, kind)
        fields = _fields(columns, kind)
        fields["options"] = laid_over(options or {}, fields.get("options"))
        if isinstance(fields.get("sources"), str | dict):
            fields["sources"] = [fields["sources"]]
        request = (parse_answer_request if kind == "answer" else parse_verify_request)(fields, settings)
    except RequestError as error:
        return Row(custom_id, kind, error=error, ignored=ignored)
    return Row(custom_id, kind, request, ignored=ignored)


def decode_row(line: bytes) -> dict[str, Any]:
    try:
        return as_row(from_json(line.removeprefix(codecs.BOM_UTF8)))
    except ValueError as invalid:
        fault = str(invalid).replace("line 1 ", "")  # The parser sees one line, not the file.
        raise RequestError("invalid_json", f"The row is not valid JSON: {fault}.", status=400) from None


def as_row(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise RequestError("invalid_request", "A row must be a JSON object.")
    return value


def row_id(columns: Mapping[str, Any], number: int) -> str:
    named = {column_name(column): value for column, value in columns.items() if not _is_blank(value)}
    field = "custom_id" if "custom_id" in named else "id"
    value = named.get(field, number)
    if not isinstance(value, str | int | float) or len(custom_id := str(value).strip()) > LONGEST_CUSTOM_ID:
        detail = f"{field} must be a number, or text of at most {LONGEST_CUSTOM_ID} characters."
        raise RequestError("invalid_request", detail, field=field, limit=LONGEST_CUSTOM_ID)
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in custom_id):
        raise RequestError("invalid_request", f"{field} must not hold control characters.", field=field)
    return custom_id


def ignored_columns(columns: Mapping[str, Any], kind: RowKind = "verify") -> tuple[str, ...]:
    kind = _kind(columns, kind)
    return tuple(
        column[:LONGEST_FIELD_NAME]
        for column, value in columns.items()
        if not _is_field(name := column_name(column), value, kind)
        and name not in ("id", "custom_id")
        and (name, value) != ("endpoint", ENDPOINTS[kind])
        and not _is_blank(value)
    )


def _kind(columns: Mapping[str, Any], default: RowKind) -> RowKind:
    marks = [value for column, value in columns.items() if column_name(column) == "endpoint"]
    return next((kind for kind, endpoint in ENDPOINTS.items() if endpoint in marks), default)


def _is_field(name: str, value: Any, kind: RowKind) -> bool:
    # Many data sets have a `metadata` column of their own that holds plain text.
    return name in FIELDS[kind] and (name != "metadata" or isinstance(value, dict))


def _fields(columns: Mapping[str, Any], kind: RowKind) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    taken_from: dict[str, str] = {}
    for column, value in columns.items():
        name = column_name(column)
        if not _is_field(name, value, kind) or _is_blank(value):
            continue
        if fields.setdefault(name, value) != value:
            # Often one is the reference answer, and checking that instead would pass a bad row.
            both = f"{taken_from[name]!r} and {column[:LONGEST_FIELD_NAME]!r}"
            detail = f"Columns {both} both give the {name}, and differ. Rename the one that is not meant."
            raise RequestError("ambiguous_columns", detail, field=name)
        taken_from[name] = column[:LONGEST_FIELD_NAME]
    return fields


def _is_blank(value: Any) -> bool:
    # NaN, which differs from itself, is how pandas writes an empty cell.
    return value is None or value != value or (isinstance(value, str) and not value.strip())
