"""Passages of a table: a row for each line of data, under its column names and its section."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from upheld.core.sources.excerpt import Excerpt, Piece
from upheld.core.sources.grids import Grid
from upheld.core.sources.headers import header_height, is_amount, is_note, name_columns, starts_new_header
from upheld.core.sources.passage import LONGEST_PASSAGE_CHARS, Cell, Context, Passage, Table
from upheld.core.sources.rows import row_passages
from upheld.core.sources.scales import stated_scale
from upheld.core.text.markup import plain
from upheld.core.text.ranges import Range
from upheld.core.text.sentences import split_long

_IN_BRACKETS = regex.compile(
    r"(?P<sign>\p{Lu}{0,3}[$€£¥₹])? ?\( ?(?P<sign>[$€£¥₹])? ?(?P<size>\d[\d,.]*+ ?%?) ?\) ?(?P<unit>%|\p{L}{1,3})?"
)
_SPACED_SIGN = regex.compile(r"^([$€£¥₹]) (?=\d)")
_LONGEST_SECTION_CHARS = 160


def read_table(excerpt: Excerpt, grid: Grid, context: Context) -> Iterator[Passage]:
    rows = [row for row in grid.rows if any(value for value, _ in row)]
    values = [[value for value, _ in row] for row in rows]
    # A header that is marked but blank leaves the first row as data.
    header = grid.header if rows and rows[0] is grid.rows[0] else "unknown"
    height = header_height(values, header)
    if any(len(value) > LONGEST_PASSAGE_CHARS for row in values[:height] for value in row):
        height = 0
    caption = context.above[-1].text if context.above else ""
    table = Table(caption)
    table.state_scale(next(filter(None, (stated_scale(above.text) for above in reversed(context.above))), ""))
    notes: tuple[Passage, ...] = ()
    for row, texts in zip(rows[:height], values, strict=False):
        if is_note(texts) or stated_scale(texts[0]):
            notes = (_heading(excerpt, row, context),)
            table.state_scale(stated_scale(notes[0].text))
            texts[texts.index(next(filter(None, texts)))] = ""
            yield from notes
    headers = [texts for texts in values[:height] if any(texts)]
    columns = name_columns(headers)
    filled = {column for texts in values[height:] for column, value in enumerate(texts) if value}
    for row in rows[:height]:
        # No row will carry the name of an empty column.
        unused = [cell for column, cell in enumerate(row) if cell[0] and column not in filled]
        yield from (_heading(excerpt, [cell], context) for cell in unused if not stated_scale(cell[0]))
    section: tuple[Passage, ...] = ()
    has_figures = any(is_amount(value) for texts in values[height:] for value in texts[1:])
    for at in range(height, len(rows)):
        row, texts = rows[at], values[at]
        is_followed = at + 1 < len(rows)
        if is_followed and has_figures and _is_section(texts):
            section = (_heading(excerpt, row, context),)
            yield from section
        elif is_followed and has_figures and starts_new_header(texts):
            columns = _renamed(columns, texts)
            yield _heading(excerpt, [(" ".join(filter(None, texts)), Range(row[1][1].start, row[-1][1].end))], context)
        else:
            above = (*context.above, *notes, *section)
            yield from row_passages(
                excerpt.source, list(_cells(excerpt, row, columns)), replace(context, above=above), table
            )
            if section and _closes(texts[0], section[0].text):
                section = ()


def _heading(excerpt: Excerpt, row: list[Piece], context: Context) -> Passage:
    text, place = next(cell for cell in row if cell[0])
    return context.passage(excerpt, place, text, "heading")


def _is_section(row: list[str]) -> bool:
    return is_note(row) or (not any(row[1:]) and len(row[0]) <= _LONGEST_SECTION_CHARS)


def _closes(name: str, section: str) -> bool:
    """ "Total current assets" is the last row under "Current assets:"."""
    return name.lower().startswith("total") and section.lower().rstrip(": ") in name.lower()


def _renamed(columns: list[tuple[str, ...]], row: list[str]) -> list[tuple[str, ...]]:
    """The columns, with the periods that a later header row gives in place of their own."""
    if len(row) * 8 < len(columns):
        return columns
    renamed = name_columns([row, ["-"] * max(len(row), len(columns))])
    old = [*columns, *[()] * (len(renamed) - len(columns))]
    return [
        (*new[:-1], *(part for part in parts if not starts_new_header(["", part]))) if new[:-1] else parts
        for new, parts in zip(renamed, old, strict=True)
    ]


def _cells(excerpt: Excerpt, row: list[Piece], columns: list[tuple[str, ...]]) -> Iterator[Cell]:
    for column, (value, place) in enumerate(row):
        headers = columns[column] if column < len(columns) else ()
        pieces = [(_signed(value) if column else value, place)]
        if len(value) > LONGEST_PASSAGE_CHARS:
            places = split_long(excerpt.text, place, LONGEST_PASSAGE_CHARS)
            pieces = [(plain(piece.of(excerpt.text)), piece) for piece in places]
        for text, piece in pieces:
            if text:
                yield Cell(excerpt.locate(piece), " ".join(headers), text, column=column, headers=headers)


def _signed(value: str) -> str:
    """Accounts put a negative amount in brackets: "$(26,811)" becomes "-$26,811"."""
    amount = _IN_BRACKETS.fullmatch(value)
    if amount and is_amount(amount["size"]):
        return f"-{amount['sign'] or ''}{amount['size']}{amount['unit'] or ''}"
    return _SPACED_SIGN.sub(r"\1", value)


def share_scales(passages: Sequence[Passage]) -> None:
    """Gives a table without a scale, as a possible reading, the last one stated before it or else the first after."""
    if not any(passage.table and not passage.table.is_json for passage in passages):
        return
    stated = [passage.table.scale if passage.table else stated_scale(passage.text) for passage in passages]
    scale = next(filter(None, stated), "")
    for passage, own in zip(passages, stated, strict=True):
        scale = own or scale
        if passage.table and not passage.table.scale:
            passage.table.scale = scale
