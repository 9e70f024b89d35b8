"""A table's header: it is found by its names, below any title."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from upheld.core.errors import RequestError
from upheld.core.rowfiles.mapping import fields_named

PlaceT = TypeVar("PlaceT")

MOST_TITLE_LINES = 20


def find_header(candidates: Iterable[tuple[PlaceT, Sequence[str]]], mapping: Mapping[str, str]) -> PlaceT | None:
    """The first that names an answer and its sources, or else the most fields. With none, the widest."""

    def merit(candidate: tuple[PlaceT, Sequence[str]]) -> tuple[int, int]:
        cells = [cell for cell in candidate[1] if cell.strip()]
        fields = fields_named(cells, mapping)
        return (3, 0) if fields >= {"answer", "sources"} else (min(len(fields), 2), len(cells))

    best = max(candidates, key=merit, default=None)
    return best and best[0]


def column_names(header: Sequence[str], mapping: Mapping[str, str]) -> list[str]:
    names = [name.strip() or f"column {position}" for position, name in enumerate(header, 1)]
    for name, times in Counter(names).items():
        if times > 1 and fields_named([name], mapping):
            raise RequestError("ambiguous_columns", f"The header names the column {name!r} {times} times. Keep one.")
    return names
