"""Files with a row for each passage, as Open RAG Eval writes them, to a row for each answer."""

from collections.abc import Iterable, Iterator
from typing import Any

from upheld.core.rowfiles.reading import Parsed, Reading
from upheld.core.schema.columns import column_name, is_blank

# A row belongs to the one before it if each of these is the same, or blank.
SHARED = ("custom_id", "id", "query_id", "query_run", "question", "answer")
GROUPING = ("passage", "passage_id", "query_id", "query_run")


def join_passages(rows: Iterable[Parsed], reading: Reading) -> Iterator[Parsed]:
    group: _Group | None = None
    for row in rows:
        named = {column_name(column): value for column, value in row.columns.items()}
        is_passage = "passage" in named and "sources" not in named
        if group and not (is_passage and group.continues_in(named)):
            yield group.row()
            group = None
        if is_passage:
            group = group or _Group(row, reading)
            group.add(row, named)
        else:
            yield row
    if group:
        yield group.row()


class _Group:
    def __init__(self, first: Parsed, reading: Reading) -> None:
        self._reading = reading
        self._line = first.line
        self._error = first.error
        self._columns: dict[str, Any] = {}
        self._shared: dict[str, Any] = {}
        self._sources: list[dict[str, Any]] = []
        self._size = 0

    def continues_in(self, named: dict[str, Any]) -> bool:
        return all(is_blank(named.get(name)) or named[name] == value for name, value in self._shared.items())

    def add(self, row: Parsed, named: dict[str, Any]) -> None:
        new = {column: value for column, value in row.columns.items() if is_blank(self._columns.get(column))}
        self._size += len(str(new)) + (len(str(named["passage"])) if self._columns else 0)
        self._error = self._error or row.error
        if self._size > self._reading.row_bytes:
            self._error = self._error or self._reading.too_large()
            if self._columns:
                return
        self._shared |= {name: named[name] for name in SHARED if not is_blank(named.get(name))}
        self._columns |= new
        if not is_blank(named["passage"]):
            # The id is written as the answer cites it: [1].
            label = "" if is_blank(named.get("passage_id")) else str(named["passage_id"]).strip("[] ")
            self._sources.append({"id": label, "text": named["passage"]})

    def row(self) -> Parsed:
        columns = {column: value for column, value in self._columns.items() if column_name(column) not in GROUPING}
        if "query_id" in self._shared and not self._shared.keys() & {"id", "custom_id"}:
            query, run = self._shared["query_id"], str(self._shared.get("query_run", 1)).removesuffix(".0")
            columns["custom_id"] = query if run == "1" else f"{query}/{run}"
        return Parsed(self._line, columns | {"sources": self._sources}, self._error)
