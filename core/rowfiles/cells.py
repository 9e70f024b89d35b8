"""Lists and objects inside a cell of a table: JSON, or Python's notation, which is what pandas writes."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from upheld.core.rowfiles.mapping import locate
from upheld.core.rowfiles.reading import Reading, unreadable
from upheld.core.schema.columns import column_name, outranked
from upheld.core.schema.json_text import load_json
from upheld.core.schema.logs import as_messages
from upheld.core.schema.sources import SOURCE_FIELDS

STRUCTURED = ("claims", "messages", "earlier_replies", "options", "metadata", "output_schema", "spans")
# "[1] Smith, 2020" is a text; these open a list.
LIST_OPENING = re.compile(r"""\s*\[\s*["'{\]]""")
# The closing quote is optional only to keep the search linear on a cut-off cell.
PYTHON_TOKEN = re.compile(
    r"""(?P<item>'(?:[^'\\]++|\\.)*+'?|"(?:[^"\\]++|\\.)*+"?|\})(?P<another>(?=\s*+["'{]))?"""
    r"""|True|False|None|nan|[()]|,(?=\s*+[\]})])|\xa0""",
    re.DOTALL,
)
IN_JSON = {"True": "true", "False": "false", "None": "null", "nan": "null", "(": "[", ")": "]", ",": "", "\xa0": " "}


def open_mapped_cells(columns: dict[str, Any], reading: Reading) -> dict[str, Any]:
    """Parses the cells that the mapping reaches into."""
    places = filter(None, (locate(path, columns) for path in reading.mapping.values()))
    entered = {column for column, steps in places if steps and isinstance(columns[column], str)}
    return columns | {column: _literal(columns[column], reading) for column in entered}


def read_cells(columns: dict[str, Any], reading: Reading) -> dict[str, Any]:
    passed_over = outranked(columns)
    return {
        name: read_cell(column_name(name), cell, reading) if isinstance(cell, str) and name not in passed_over else cell
        for name, cell in columns.items()
    }


def read_cell(field: str, cell: str, reading: Reading) -> Any:
    if field == "sources":
        return _read_sources(cell, reading)
    if field in STRUCTURED and (value := _literal(cell, reading)) is not None:
        return value
    if field in ("question", "answer") and as_messages(value := _literal(cell, reading)):
        return value
    return cell


def _read_sources(cell: str, reading: Reading) -> Any:
    if LIST_OPENING.match(cell):
        if (sources := _literal(cell, reading)) is None:
            detail = "sources opens like a list but is not a valid one. Spreadsheets cut cells at 32,767 characters."
            error = unreadable("invalid_csv", detail)
            error.field = "sources"
            raise error
        return sources
    # Any other object is a record, and so the text of a source.
    if isinstance(one := _literal(cell, reading), dict) and "text" in one and one.keys() <= SOURCE_FIELDS:
        return one
    return cell


def _literal(cell: str, reading: Reading) -> Any:
    """The list or object that the cell spells, else None."""
    if not cell.lstrip().startswith(("[", "{")):
        return None
    with suppress(ValueError):
        return _load(cell, reading)
    # Token by token, since Python's own parser takes hundreds of bytes of memory for each byte of a crafted cell.
    with suppress(ValueError, SyntaxError):
        return _load(PYTHON_TOKEN.sub(_as_json, cell), reading)
    return None


def _load(text: str, reading: Reading) -> Any:
    data = text.encode()
    if reading.screen:
        reading.screen(data)
    return load_json(data)


def _as_json(token: re.Match[str]) -> str:
    if (item := token["item"]) is None:
        return IN_JSON[token[0]]
    # People type line breaks into cells, which Python's notation does not allow.
    text = item if item == "}" else json.dumps(ast.literal_eval(item.replace("\r", "\\r").replace("\n", "\\n")))
    # NumPy arrays are written without commas.
    return text if token["another"] is None else f"{text},"
