"""Excel workbooks and Parquet. Both keep their index at the end, so a stream is read into memory."""

import datetime
import io
import itertools
import json
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import IO, Any

from upheld.core.errors import RequestError
from upheld.core.rowfiles.binary import ZIP_OPENING, other_format
from upheld.core.rowfiles.header import MOST_TITLE_LINES, column_names, find_header
from upheld.core.rowfiles.mapping import fields_named
from upheld.core.rowfiles.reading import BLOCK_BYTES, Parsed, Reading, unreadable

PARQUET_OPENING = b"PAR1"
PARQUET_BATCH_ROWS = 64
LONGEST_EXCEL_CELL = 32_767


def is_table(opening: bytes) -> bool:
    return opening.startswith((ZIP_OPENING, PARQUET_OPENING))


def read_table(file: IO[bytes], reading: Reading) -> Iterator[Parsed | None]:
    file = file if file.seekable() else io.BytesIO(file.read())
    opening = file.read(BLOCK_BYTES)
    file.seek(0)
    is_parquet = opening.startswith(PARQUET_OPENING)
    try:
        if is_parquet:
            yield from _read_parquet(file, reading)
        elif "xl/workbook.xml" in zipfile.ZipFile(file).namelist():
            yield from _read_workbook(file, reading)
        else:
            raise other_format(opening, reading.name)
    except (RequestError, MemoryError):
        raise
    except Exception:  # Neither library lists what damaged data makes it raise, and its message could quote a cell.
        kind = "Parquet file" if is_parquet else "workbook or zip file"
        raise unreadable("invalid_file", f"The {kind} is damaged or cut off.") from None


def _read_parquet(file: IO[bytes], reading: Reading) -> Iterator[Parsed]:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(file, buffer_size=BLOCK_BYTES, pre_buffer=False)
    column_names(table.schema_arrow.names, reading.mapping)
    batches = table.iter_batches(PARQUET_BATCH_ROWS, use_threads=False)
    rows = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="strict"))
    for number, row in enumerate(rows, 1):
        yield reading.decode(number, json.dumps(row, ensure_ascii=False, default=_as_text))._replace(in_cells=True)


def _as_text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _read_workbook(file: IO[bytes], reading: Reading) -> Iterator[Parsed | None]:
    """Every visible sheet that has rows to check. With none, the first, so that its columns are reported."""
    from openpyxl import load_workbook

    # They are about styles and extensions that saving would lose.
    warnings.filterwarnings("ignore", module="openpyxl")
    with closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as workbook:
        sheets = [_Sheet(sheet, reading) for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        with_answers = [sheet for sheet in sheets if sheet.fields & {"answer", "claims", "messages"}]
        complete = [sheet for sheet in with_answers if sheet.fields & {"sources", "passage", "messages"}]
        for sheet in complete or with_answers or [sheet for sheet in sheets if any(sheet.header)][:1]:
            yield from sheet.rows()


class _Sheet:
    def __init__(self, sheet: Any, reading: Reading) -> None:
        sheet.reset_dimensions()  # Some programs state a size that leaves rows out.
        self._sheet = sheet
        self._reading = reading
        top = dict(itertools.islice(self._lines(), MOST_TITLE_LINES))
        self._header_line = find_header(top.items(), reading.mapping) or 0
        self.header = top.get(self._header_line, [])
        self.fields = fields_named(self.header, reading.mapping)

    def rows(self) -> Iterator[Parsed | None]:
        names = column_names(self.header, self._reading.mapping)
        for line, cells in itertools.islice(self._lines(), self._header_line, None):
            if not any(map(str.strip, cells)) or cells == self.header:
                yield None
                continue
            columns = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
            yield Parsed(line, columns, self._fault(columns), in_cells=True)

    def _lines(self) -> Iterator[tuple[int, list[str]]]:
        return enumerate(([_shown(cell) for cell in row] for row in self._sheet.iter_rows()), 1)

    def _fault(self, columns: dict[str, str]) -> RequestError | None:
        full = [name for name, cell in columns.items() if len(cell) == LONGEST_EXCEL_CELL]
        if cut := fields_named(full, self._reading.mapping):
            detail = f"{min(cut)} has {LONGEST_EXCEL_CELL:,} characters, where Excel cuts a cell. Save as JSON Lines."
            return unreadable("invalid_file", detail)
        return self._reading.too_large() if len("".join(columns.values()).encode()) > self._reading.row_bytes else None


def _shown(cell: Any) -> str:
    """Excel stores a typed "15%" as 0.15, and a date as a moment."""
    from openpyxl.utils.escape import unescape

    match cell.value:
        case None:
            return ""
        case str(text):
            return unescape(text)
        case int() | float() if "%" in cell.number_format:
            return f"{cell.value * 100:.15g}%"
        case datetime.datetime() as moment if moment.time() == datetime.time():
            return moment.date().isoformat()
    return str(cell.value)
