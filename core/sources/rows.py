"""Turns the cells of a table row, or the fields of a JSON object, into passages."""

from collections.abc import Iterator, Sequence

from upheld.core.sources.passage import LONGEST_PASSAGE_CHARS, Cell, Passage, Table
from upheld.core.text.ranges import Range
from upheld.core.text.tables import row_text


def cells_text(cells: Sequence[Cell]) -> str:
    return row_text([cell.name for cell in cells], [cell.value for cell in cells])


def row_passages(
    source: int, cells: Sequence[Cell], above: tuple[Passage, ...], label: str = "", table: Table | None = None
) -> Iterator[Passage]:
    """A wide row comes in several parts, each repeating the first cell, which names the row."""
    parts: list[list[Cell]] = [[]]
    size = 0
    for cell in cells:
        length = len(cell.name) + len(cell.value) + 4
        if len(parts[-1]) > 1 - (len(parts) > 1) and size + length > LONGEST_PASSAGE_CHARS:
            parts.append([])
            size = 0
        parts[-1].append(cell)
        size += length
    if not cells:
        return
    row = Passage(source, _span(cells), cells_text(cells), "row", label, tuple(cells), above, table=table)
    if table:
        table.rows.append(row)
    if len(parts) == 1:
        yield row
        return
    for part in parts:
        named = part if part[0] is cells[0] else [cells[0], *part]
        yield Passage(
            source, _span(part), cells_text(named), "row", label, tuple(named), above, table=table, part_of=row
        )


def _span(cells: Sequence[Cell]) -> Range:
    return Range(cells[0].range.start, cells[-1].range.end)
