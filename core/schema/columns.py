"""The names that people and evaluation tools give to a request's fields."""

from collections.abc import Mapping
from typing import Any, Literal

from upheld.core.schema.answers import AnswerRequest
from upheld.core.schema.request import VerifyRequest

RowKind = Literal["verify", "answer"]

FIELDS: dict[RowKind, frozenset[str]] = {
    "verify": frozenset(VerifyRequest.model_fields) - {"webhook_url"},
    "answer": frozenset(AnswerRequest.model_fields) - {"webhook_url"},
}
KNOWN_NAMES = FIELDS["verify"] | FIELDS["answer"] | {"id", "custom_id", "endpoint", "label", "passage"}
# For each field, ranks of names. A column gives way to a filled one of an earlier rank: beside DeepEval's
# `retrieval_context`, `context` is what should have been retrieved.
NAMES = {
    "question": (("question", "user_input", "input"), ("query",)),
    "answer": (("answer", "response", "actual_output", "output", "generated_answer"),),
    "sources": (
        ("sources", "retrieved_contexts", "contexts", "retrieval_context"),
        ("retrieved_context",),
        ("context",),
    ),
    "messages": (("messages",), ("conversation", "turns", "request")),
}
# Azure's results put these before the columns that went in, and those that came out of the application.
PREFIXES = ("inputs.", "outputs.")


def _letters(name: str) -> str:
    return "".join(name.casefold().replace("-", " ").replace("_", " ").split())


_MEANINGS = {_letters(name): (name, 0) for name in KNOWN_NAMES} | {
    _letters(name): (field, rank)
    for field, ranks in NAMES.items()
    for rank, names in enumerate(ranks)
    for name in names
}


def column_name(column: str) -> str:
    """The request field that a column stands for, or else its name in plain form."""
    return _meaning(column)[0]


def spells(column: str, name: str) -> bool:
    return _letters(column) == _letters(name)


def outranked(columns: Mapping[str, Any]) -> set[str]:
    """The columns that give way to another."""
    meanings = {column: _meaning(column) for column, value in columns.items() if not is_blank(value)}
    best = dict(sorted(meanings.values(), reverse=True))
    return {column for column, (field, rank) in meanings.items() if rank > best[field]}


def is_blank(value: Any) -> bool:
    # NaN, which differs from itself, is how pandas writes an empty cell.
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def _meaning(column: str) -> tuple[str, int]:
    letters = _letters(column)
    if letters.startswith(PREFIXES):
        letters = letters.partition(".")[2]
    return _MEANINGS.get(letters) or ("_".join(column.casefold().replace("-", " ").split()), 0)
