"""From what a format's reader yields to numbered rows with ids, and the check that a file has the columns it needs."""

import hashlib
import itertools
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from upheld.core.errors import RequestError
from upheld.core.rowfiles.cells import open_mapped_cells, read_cells
from upheld.core.rowfiles.mapping import apply_mapping, fields_named
from upheld.core.rowfiles.passages import join_passages
from upheld.core.rowfiles.reading import Parsed, Reading
from upheld.core.schema.rows import has_conversation, row_id
from upheld.core.schema.validation import LONGEST_FIELD_NAME

MOST_NAMED_COLUMNS = 30
CONVERSATION_GIVES = frozenset({"answer", "sources"})


@dataclass(frozen=True, slots=True)
class Record:
    """A row as the file has it. `number` counts rows from 1, over all the files."""

    path: Path
    line: int
    number: int
    custom_id: str
    columns: dict[str, Any]
    error: RequestError | None


class Survey:
    """The columns that a file's rows have had so far."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._columns: dict[str, None] = {}
        self._fields: set[str] = set()

    def note(self, given: dict[str, Any], mapped: dict[str, Any]) -> None:
        for column in itertools.islice(given, MOST_NAMED_COLUMNS):
            if len(self._columns) < MOST_NAMED_COLUMNS:
                self._columns[column[:LONGEST_FIELD_NAME]] = None
        self._fields |= fields_named(mapped, {})
        self._fields |= self._reading.mapping.keys() & mapped.keys()
        if not self._fields >= CONVERSATION_GIVES and has_conversation(mapped):
            self._fields |= CONVERSATION_GIVES

    @property
    def has_unknown_columns(self) -> bool:
        return any(not fields_named([column], {}) for column in self._columns)

    def require_fields(self) -> None:
        """Says once what would otherwise fail every row."""
        if self._columns and (missing := self._missing()):
            path = self._reading.mapping.get(missing)
            fault = f"No row has {path}, which was mapped to" if path else "No column gives the"
            detail = (
                f"{fault} {missing}. The columns are: {', '.join(self._columns)}. "
                f"Name the right one `{missing}`, or map it."
            )
            raise RequestError("missing_columns", detail, field=missing)

    def _missing(self) -> str | None:
        asks = self._reading.kind == "answer" or "endpoint" in self._fields
        # For each field that is needed, the fields that would do.
        needs = {field: {field} for field in self._reading.mapping}
        if asks:
            needs.setdefault("question", {"question", "answer", "claims"})
        else:
            needs.setdefault("answer", {"answer", "claims"})
        needs.setdefault("sources", {"sources", "passage", "allow_no_sources", "allow_ungrounded"})
        return next((field for field, ways in needs.items() if not ways & self._fields), None)


class Records:
    """Numbers the rows of one or more files, and fails a row whose id an earlier one gave."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        # An unnamed database spills to disk, so a huge file takes no more memory than a small one. Ids are content,
        # so only keyed digests go in.
        self._ids = sqlite3.connect("", check_same_thread=False)
        self._ids.execute("CREATE TABLE ids (id BLOB PRIMARY KEY) WITHOUT ROWID")
        self._key = secrets.token_bytes()

    def close(self) -> None:
        self._ids.close()

    def read(self, parsed: Iterable[Parsed | None], reading: Reading, survey: Survey) -> Iterator[Record]:
        path = Path(reading.name)
        rows = join_passages((_mapped(row, reading, survey) for row in parsed if row), reading)
        if (first := next(rows, None)) is None:
            raise RequestError("empty_batch", "The file has no rows.")
        for line, columns, error, _ in itertools.chain([first], rows):
            number, custom_id = next(self._numbers), None
            try:
                custom_id = row_id(columns)
            except RequestError as invalid:
                error = error or invalid
            # A number that stands in for a missing id claims nothing: a later row may have it as its own.
            if custom_id and not error and not self._claim(custom_id):
                error = RequestError("duplicate_custom_id", "An earlier row has this id.", field="custom_id")
            yield Record(path, line, number, custom_id or str(number), columns, error)

    def _claim(self, custom_id: str) -> bool:
        digest = hashlib.blake2b(custom_id.encode(), digest_size=16, key=self._key).digest()
        return bool(self._ids.execute("INSERT OR IGNORE INTO ids VALUES (?)", [digest]).rowcount)


def _mapped(row: Parsed, reading: Reading, survey: Survey) -> Parsed:
    columns, error = row.columns, row.error
    in_cells = row.in_cells and not error
    try:
        if reading.mapping:
            columns = apply_mapping(open_mapped_cells(columns, reading) if in_cells else columns, reading.mapping)
        if in_cells:
            columns = read_cells(columns, reading)
    except RequestError as invalid:
        error = invalid
    # A row that was cut short says nothing of the file's columns.
    if not row.error:
        survey.note(row.columns, columns)
    return Parsed(row.line, columns, error)
