"""Turns the cells of a table row, or the fields of a JSON object, into passages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from upheld.core.sources.passage import LONGEST_PASSAGE_CHARS, Cell, Context, Passage, Table
from upheld.core.text.ranges import Range
from upheld.core.text.tables import row_text

_LONGEST_GAP_CHARS = 120


def cells_text(cells: Sequence[Cell]) -> str:
    return row_text([cell.name for cell in cells], [cell.value for cell in cells])


def row_passage(source: int, cells: Sequence[Cell], context: Context, table: Table | None = None) -> Passage:
    return Passage(
        source,
        _span(cells),
        cells_text(cells),
        "row",
        context.label,
        tuple(cells),
        context.above,
        table=table,
        tool_call=context.tool_call,
    )


def row_passages(source: int, cells: Sequence[Cell], context: Context, table: Table) -> Iterator[Passage]:
    """Adds a row to its table. A wide one comes in several parts, each repeating the first cell, which names it."""
    if not cells:
        return
    row = row_passage(source, cells, context, table)
    table.rows.append(row)
    parts = _parts(cells, table.is_json)
    if len(parts) == 1:
        yield row
        return
    for part in parts:
        named = part if part[0] is cells[0] else [cells[0], *part]
        yield replace(row, range=_span(part), text=cells_text(named), cells=tuple(named), part_of=row)


def _parts(cells: Sequence[Cell], is_json: bool) -> list[list[Cell]]:
    parts: list[list[Cell]] = [[]]
    size = 0
    for at, cell in enumerate(cells):
        length = len(cell.name) + len(cell.value) + 4
        # Fields on both sides of a nested list would be quoted with all of that list.
        is_apart = is_json and cell.range.start - cells[at - 1].range.end > _LONGEST_GAP_CHARS
        if at > 1 and (is_apart or size + length > LONGEST_PASSAGE_CHARS):
            parts.append([])
            size = 0
        parts[-1].append(cell)
        size += length
    return parts


def _span(cells: Sequence[Cell]) -> Range:
    return Range(min(cell.range.start for cell in cells), max(cell.range.end for cell in cells))
