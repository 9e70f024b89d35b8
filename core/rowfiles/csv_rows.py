"""CSV as spreadsheets and pandas write it. The header gives the separator."""

import csv
import itertools
from collections.abc import Iterator
from typing import TextIO

from upheld.core.rowfiles.header import MOST_TITLE_LINES, column_names, find_header
from upheld.core.rowfiles.mapping import fields_named
from upheld.core.rowfiles.reading import OVERSIZE_FACTOR, Parsed, Reading, unreadable

SEPARATORS = ",;\t|"
LONGEST_HEADER = 100_000
MOST_COLUMNS = 16_384
NEEDED_FIELDS = frozenset({"answer", "sources", "passage"})


def read_csv(text: TextIO, reading: Reading) -> Iterator[Parsed | None]:
    longest = reading.row_bytes * OVERSIZE_FACTOR
    csv.field_size_limit(max(longest, LONGEST_HEADER, csv.field_size_limit()))
    lines, line = _Lines(text, longest), 1
    try:
        top = list(itertools.islice(lines, MOST_TITLE_LINES))
        above, separator = find_header(_possible_headers(top), reading.mapping) or (0, ",")
        spaced = any(f"{separator} " in header for header in top[above : above + 1])
        rest = itertools.chain(top[above:], lines)
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=spaced, strict=True)
        line = above + 1
        header = next(reader, [])
        if len(header) > MOST_COLUMNS:
            raise csv.Error(f"it has over {MOST_COLUMNS:,} columns")
        names = column_names(header, reading.mapping)
        fewest = _cells_needed(names, reading)
        while True:
            line, lines.taken = above + reader.line_num + 1, 0
            if (cells := next(reader, None)) is None:
                return
            # Files joined end to end repeat their header.
            is_row = any(map(str.strip, cells)) and cells != header
            yield _parse(line, names, cells, fewest, reading) if is_row else None
    except csv.Error as invalid:
        detail = f"The row on line {line} is not valid CSV ({invalid}). Check its quotation marks."
        raise unreadable("invalid_csv", detail) from None


class _Lines:
    """Refuses more than `most` characters since `taken` was last reset, which bounds a row of many lines."""

    def __init__(self, text: TextIO, most: int) -> None:
        self._text = text
        self._most = most
        self.taken = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._text.readline(self._most + 1):
            self.taken += len(line)
            if self.taken > self._most:
                raise csv.Error(f"it is longer than {self._most:,} characters")
            yield line


def _possible_headers(lines: list[str]) -> Iterator[tuple[tuple[int, str], list[str]]]:
    for above, line in enumerate(lines):
        for separator in SEPARATORS:
            cells = csv.reader([line[:LONGEST_HEADER]], delimiter=separator, skipinitialspace=True)
            yield (above, separator), next(cells)


def _cells_needed(names: list[str], reading: Reading) -> int:
    """A row may end early, but not before its answer and sources."""
    needed = (at for at, name in enumerate(names, 1) if fields_named([name], reading.mapping) & NEEDED_FIELDS)
    return max(needed, default=0)


def _parse(line: int, names: list[str], cells: list[str], fewest: int, reading: Reading) -> Parsed:
    columns = dict(zip(names, cells, strict=False))
    if len(cells) < fewest or any(map(str.strip, cells[len(names) :])):
        detail = (
            f"The header has {len(names)} cells and this row {len(cells)}. "
            "Quote cells that hold the separator or a line break."
        )
        return Parsed(line, columns, unreadable("invalid_csv", detail))
    too_large = len("".join(cells).encode()) > reading.row_bytes
    return Parsed(line, columns, reading.too_large() if too_large else None, in_cells=True)
