"""Lists and objects inside a CSV cell: JSON, or Python's notation, which is what pandas writes."""

import ast
import re
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from upheld.core.errors import RequestError
from upheld.core.schema.request import Source

STRUCTURED = ("claims", "messages", "earlier_replies", "options", "metadata", "output_schema", "spans")
# "[1] Smith, 2020" is a text; these open a list.
LIST_OPENING = re.compile(r"""\s*\[\s*["'{\]]""")
# The closing quote is optional only to keep the search linear on a cut-off cell.
ITEM_END = re.compile(r"""(?:'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|\})(?P<another>(?=\s*["'{]))?""", re.DOTALL)


def read_cell(field: str, cell: str) -> Any:
    if field == "sources":
        return _read_sources(cell)
    if field in STRUCTURED and (value := _literal(cell)) is not None:
        return value
    return cell


def _read_sources(cell: str) -> Any:
    if LIST_OPENING.match(cell):
        if (sources := _literal(cell)) is None:
            detail = "sources opens like a list but is not a valid one. Spreadsheets cut cells at 32,767 characters."
            raise RequestError("invalid_csv", detail, status=400, field="sources")
        return sources
    # Any other object is a record, and so the text of a source.
    if isinstance(one := _literal(cell), dict) and "text" in one and one.keys() <= Source.model_fields.keys():
        return one
    return cell


def _literal(cell: str) -> Any:
    """The list or object that the cell spells, else None."""
    cell = cell.strip()
    if not cell.startswith(("[", "{")):
        return None
    with suppress(ValueError):
        return from_json(cell)
    # NumPy arrays are written without commas, and Python would join their strings into one.
    separated = ITEM_END.sub(lambda item: item[0] if item["another"] is None else f"{item[0]},", cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(separated)
    return None
