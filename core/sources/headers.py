"""Tells a table's header rows from its data, and names each column."""

from collections.abc import Sequence

import regex

from upheld.core.sources.scales import stated_scale

Row = Sequence[str]

_AMOUNT = regex.compile(r"(?:[-+−–(~<>$€£¥₹ ]|\p{Lu}{1,3}\$)*+(?!(?:19|20)\d\d\b|000\b)\d[\d,.]*+[ )%]*+\p{L}{0,3}")
_YEAR = regex.compile(r"(?<!\d)(?:19|20)\d\d\b|\bFY ?\d\d\b")
_MOST_HEADER_ROWS = 5
_ROWS_TO_COMPARE = 12
_LONGEST_HEADER_CHARS = 120


def is_amount(value: str) -> bool:
    return bool(_AMOUNT.fullmatch(value))


def header_height(rows: Sequence[Row], header: str) -> int:
    """How many rows at the top are headers. `header` is what the format says of the first: see `Grid.header`."""
    first_figures = next((at for at, row in enumerate(rows[:_ROWS_TO_COMPARE]) if _has_amounts(row)), None)
    if len(rows) < 2 or (header != "marked" and first_figures == 0 and rows[0][0]):
        return 0
    if not first_figures:
        return int(header != "unknown" or not rows[0][0])
    height = 1
    while height < min(first_figures, _MOST_HEADER_ROWS) and _continues(rows[:height], rows[height]):
        height += 1
    return height


def starts_new_header(row: Row) -> bool:
    """Whether a row in the body names the columns afresh, as for the year before."""
    values = [value for value in row[1:] if value]
    return not row[0] and not _has_amounts(row) and bool(values) and all(map(_YEAR.search, values))


def is_note(row: Row) -> bool:
    """Whether the row only states a scale for the whole table."""
    values = [value for value in row if value]
    is_for_one_column = len(values) == 1 and not row[0] and not regex.search(r"(?i)\bin ", values[0])
    return len(values) == 1 and bool(stated_scale(values[0])) and not is_for_one_column


def name_columns(rows: Sequence[Row]) -> list[tuple[str, ...]]:
    """For each column, the headers over it from the top down."""
    width = max(map(len, rows), default=0)
    padded = [[*(value[:_LONGEST_HEADER_CHARS] for value in row), *[""] * (width - len(row))] for row in rows]
    for at in reversed(range(len(padded) - 1)):
        padded[at][1:] = _spread(padded[at][1:], padded[at + 1][1:])
    return [tuple(dict.fromkeys(filter(None, column))) for column in zip(*padded, strict=True)]


def _has_amounts(row: Row) -> bool:
    return any(map(is_amount, row[1:]))


def _continues(headers: Sequence[Row], row: Row) -> bool:
    if not any(row[1:]):
        return is_note(row)
    if not row[0] or stated_scale(row[0]) or row[0] == headers[-1][0]:
        return True
    last = headers[-1]
    return any(value and not (at < len(last) and last[at]) for at, value in enumerate(row) if at)


def _spread(row: list[str], below: list[str]) -> list[str]:
    """A spanning header is written over one of its columns, the first or the middle one. This gives it to all."""
    places = [at for at, value in enumerate(row) if value]
    if not places:
        return row
    first, span = places[0], len(row) // len(places)
    if len(places) > 1 and span * len(places) == len(row) and places == list(range(first, len(row), span)):
        return [row[places[at // span]] for at in range(len(row))]
    spread = list(row)
    for at in range(first + 1, len(row)):
        if not row[at] and below[at] and below[at].lower() != "total":
            spread[at] = spread[at - 1]
    for at in range(first) if len(places) == 1 else ():
        if below[at] and bool(_YEAR.search(below[at])) == bool(_YEAR.search(below[first])):
            spread[at] = row[first]
    return spread
