"""`FIELD=COLUMN`: the user's word on which column is which, with dots to reach inside one."""

from collections.abc import Iterable, Mapping
from typing import Any

from upheld.core.errors import RequestError
from upheld.core.schema.columns import KNOWN_NAMES, column_name, is_blank, spells

MAPPABLE = KNOWN_NAMES | {"dataset"}
MOST_STEPS = 12


def parse_mapping(pairs: Iterable[str]) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs:
        name, _, path = pair.partition("=")
        field = "custom_id" if column_name(name) == "id" else column_name(name)
        if field not in MAPPABLE or not path.strip() or path.count(".") >= MOST_STEPS or field in mapping:
            detail = "map takes FIELD=COLUMN, once for each field: answer, sources, question, messages, id and so on."
            raise RequestError("invalid_request", detail, field="map")
        mapping[field] = path.strip()
    return mapping


def locate(path: str, columns: Iterable[str]) -> tuple[str, list[str]] | None:
    """The column that a path starts with, and the steps after it. A column's own name may have dots."""
    names, steps = list(columns), path.split(".")
    for length in range(len(steps), 0, -1):
        start = ".".join(steps[:length])
        if column := start if start in names else next((name for name in names if spells(name, start)), None):
            return column, steps[length:]
    return None


def fields_named(columns: Iterable[str], mapping: Mapping[str, str]) -> set[str]:
    """What a header or a row's keys would give."""
    names = list(columns)
    mapped = {field for field, path in mapping.items() if locate(path, names)}
    return mapped | (KNOWN_NAMES - mapping.keys()) & set(map(column_name, names))


def apply_mapping(columns: Mapping[str, Any], mapping: Mapping[str, str]) -> dict[str, Any]:
    """A mapped column is read as its field alone, and no other column is read as that field."""
    places = {field: place for field, path in mapping.items() if (place := locate(path, columns))}
    used = {column for column, _ in places.values()}
    kept = {name: value for name, value in columns.items() if name not in used and column_name(name) not in mapping}
    found = {field: _follow(columns[column], steps) for field, (column, steps) in places.items()}
    return kept | {field: value for field, value in found.items() if value is not None or not places[field][1]}


def _follow(value: Any, steps: list[str]) -> Any:
    """In a list, a number picks one item, and a name is taken from every item."""
    if not steps:
        return value
    if isinstance(value, dict):
        return _follow(value.get(steps[0]), steps[1:])
    if not isinstance(value, list):
        return None
    try:
        return _follow(value[int(steps[0])], steps[1:])
    except IndexError:
        return None
    except ValueError:
        return [found for item in value if not is_blank(found := _follow(item, steps))] or None
