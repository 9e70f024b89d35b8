"""One row of a file or batch, under the column names that people use, to a request."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from upheld.core.errors import RequestError
from upheld.core.schema.answers import parse_answer_request
from upheld.core.schema.columns import FIELDS, RowKind, column_name, is_blank, outranked, spells
from upheld.core.schema.joined import split_joined
from upheld.core.schema.json_text import load_json
from upheld.core.schema.logs import as_messages, join_conversation, system_messages
from upheld.core.schema.options import laid_over
from upheld.core.schema.request import SourcedRequest
from upheld.core.schema.validation import LONGEST_FIELD_NAME, parse_verify_request
from upheld.core.settings import CoreSettings

LONGEST_CUSTOM_ID = 255
ENDPOINTS: dict[RowKind, str] = {"verify": "/v1/verify", "answer": "/v1/answers"}


@dataclass(frozen=True, slots=True)
class Row:
    """Has a `request` or an `error`, never both. A bad row keeps its id where that can be read."""

    custom_id: str
    kind: RowKind = "verify"
    request: SourcedRequest | None = None
    error: RequestError | None = None
    ignored: tuple[str, ...] = ()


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
        custom_id = row_id(columns) or custom_id
        kind = _kind(columns, kind)
        ignored = ignored_columns(columns, kind)
        fields = _fields(columns, kind)
        fields["options"] = laid_over(options or {}, fields.get("options"))
        request = (parse_answer_request if kind == "answer" else parse_verify_request)(fields, settings)
    except RequestError as error:
        return Row(custom_id, kind, error=error, ignored=ignored)
    return Row(custom_id, kind, request, ignored=ignored)


def decode_row(line: bytes) -> dict[str, Any]:
    try:
        value = load_json(line.removeprefix(codecs.BOM_UTF8))
    except ValueError as invalid:
        fault = str(invalid).replace("line 1 ", "")  # The parser sees one row, not the file.
        raise RequestError("invalid_json", f"The row is not valid JSON: {fault}.", status=400) from None
    if not isinstance(value, dict):
        raise RequestError("invalid_request", "A row must be a JSON object.")
    return value


def row_id(columns: Mapping[str, Any]) -> str | None:
    named = {column_name(column): value for column, value in columns.items() if not is_blank(value)}
    field = "custom_id" if "custom_id" in named else "id"
    if (value := named.get(field)) is None:
        return None
    if not isinstance(value, str | int | float) or len(custom_id := str(value).strip()) > LONGEST_CUSTOM_ID:
        detail = f"{field} must be a number, or text of at most {LONGEST_CUSTOM_ID} characters."
        raise RequestError("invalid_request", detail, field=field, limit=LONGEST_CUSTOM_ID)
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in custom_id):
        raise RequestError("invalid_request", f"{field} must not hold control characters.", field=field)
    return custom_id


def has_conversation(columns: Mapping[str, Any]) -> bool:
    names = ("messages", "question", "answer")
    return any(column_name(column) in names and as_messages(value) for column, value in columns.items())


def ignored_columns(columns: Mapping[str, Any], kind: RowKind = "verify") -> tuple[str, ...]:
    kind = _kind(columns, kind)
    used = set(_used_columns(columns, kind))
    if kind == "verify" and has_conversation(columns):
        used |= {"system", "instructions"}
    return tuple(
        column[:LONGEST_FIELD_NAME]
        for column, value in columns.items()
        if column not in used
        and (name := column_name(column)) not in ("id", "custom_id")
        and (name, value) != ("endpoint", ENDPOINTS[kind])
        and not is_blank(value)
    )


def _kind(columns: Mapping[str, Any], default: RowKind) -> RowKind:
    marks = [value for column, value in columns.items() if column_name(column) == "endpoint"]
    return next((kind for kind, endpoint in ENDPOINTS.items() if endpoint in marks), default)


def _used_columns(columns: Mapping[str, Any], kind: RowKind) -> list[str]:
    passed_over = outranked(columns)
    return [
        column
        for column, value in columns.items()
        if column not in passed_over and not is_blank(value) and _is_field(column_name(column), value, kind)
    ]


def _is_field(name: str, value: Any, kind: RowKind) -> bool:
    # Many data sets have columns of these names that hold something else.
    if (name == "metadata" and not isinstance(value, dict)) or (name == "messages" and not as_messages(value)):
        return False
    return name in FIELDS[kind]


def _fields(columns: Mapping[str, Any], kind: RowKind) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    taken_from: dict[str, str] = {}
    for column in _used_columns(columns, kind):
        name, value = column_name(column), columns[column]
        if fields.setdefault(name, value) != value:
            # Often one is the reference answer, and checking that instead would pass a bad row.
            both = f"{taken_from[name]!r} and {column[:LONGEST_FIELD_NAME]!r}"
            detail = f"Columns {both} both give the {name}, and differ. Rename the one that is not meant."
            raise RequestError("ambiguous_columns", detail, field=name)
        taken_from[name] = column[:LONGEST_FIELD_NAME]
    if isinstance(sources := fields.get("sources"), str | dict):
        joined = isinstance(sources, str) and _is_from_deepeval(taken_from["sources"], columns)
        fields["sources"] = split_joined(str(sources)) if joined else [sources]
    if kind == "answer":
        return fields
    answer_is_blank = "answer" not in fields and "answer" in map(column_name, columns)
    return join_conversation(fields, system_messages(dict(columns)), answer_is_blank=answer_is_blank)


def _is_from_deepeval(sources_column: str, columns: Mapping[str, Any]) -> bool:
    if spells(sources_column, "context"):
        return any(spells(column, "retrieval_context") for column in columns)
    return spells(sources_column, "retrieval_context")
