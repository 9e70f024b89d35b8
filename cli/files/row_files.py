"""Files of rows on this machine, which can be read again and again without being held in memory."""

import hashlib
import itertools
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import IO, NamedTuple

from upheld.cli.errors import InputError
from upheld.core.errors import RequestError
from upheld.core.rowfiles.formats import check_encoding, parse_file, unpacked
from upheld.core.rowfiles.reading import BLOCK_BYTES, Reading
from upheld.core.rowfiles.records import Record, Records, Survey
from upheld.core.rowfiles.tables import read_table
from upheld.core.schema.rows import ignored_columns
from upheld.core.settings import CoreSettings
from upheld.store.settings import load

STANDARD_STREAM = Path("-")
MOST_IGNORED_NAMES = 30


class RowFile(NamedTuple):
    data: IO[bytes]
    reading: Reading


class RowFiles:
    """Reads everything once when it is made, so that a broken file is refused before any work is done."""

    def __init__(self, files: Sequence[RowFile], *, of_requests: bool) -> None:
        self.files = files
        self.counts: list[int] = []
        self.ignored: dict[str, None] = {}
        with closing(Records()) as records:
            for file in files:
                with _naming(file):
                    survey = Survey(file.reading)
                    self.counts.append(self._take_stock(_read(file, records, survey)))
                    if of_requests:
                        survey.require_fields()
        self.count = sum(self.counts)

    def __iter__(self) -> Iterator[Record]:
        """One pass at a time. Rows appended since the first pass are left out."""
        with closing(Records()) as records:
            for file, count in zip(self.files, self.counts, strict=True):
                with _naming(file):
                    yield from itertools.islice(_read(file, records, Survey(file.reading)), count)

    def come_from(self, path: Path) -> bool:
        return path.exists() and any(os.path.samestat(path.stat(), os.fstat(data.fileno())) for data, _ in self.files)

    def digest(self) -> str:
        digest = hashlib.sha256()
        for data, reading in self.files:
            digest.update(repr((reading.encoding, reading.mapping)).encode())
            data.seek(0)
            while block := data.read(BLOCK_BYTES):
                digest.update(block)
        return digest.hexdigest()

    def _take_stock(self, records: Iterator[Record]) -> int:
        first, count, readable = next(records), 0, False
        for record in itertools.chain([first], records):
            count += 1
            readable = readable or bool(record.columns)
            for name in ignored_columns(record.columns):
                if len(self.ignored) < MOST_IGNORED_NAMES:
                    self.ignored[name] = None
        if not readable and first.error:
            raise InputError(f"{first.path}: No row can be read. Line {first.line}: {first.error}")
        return count


@contextmanager
def open_rows(
    paths: Sequence[Path],
    encoding: str,
    limit: int | None = None,
    mapping: Mapping[str, str] | None = None,
    *,
    of_requests: bool = True,
) -> Iterator[RowFiles]:
    """`limit` is the most bytes in a row; by default, the most in a request. Requests need an answer and sources."""
    limit, encoding = limit or load(CoreSettings).max_body_bytes, check_encoding(encoding)
    with ExitStack() as opened:
        files = [
            RowFile(opened.enter_context(_seekable(path)), Reading(str(path), limit, encoding, mapping or {}))
            for path in paths
        ]
        yield RowFiles(files, of_requests=of_requests)


@contextmanager
def _seekable(path: Path) -> Iterator[IO[bytes]]:
    with nullcontext(sys.stdin.buffer) if path == STANDARD_STREAM else path.open("rb") as file:
        if file.seekable():
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            yield copy


def _read(file: RowFile, records: Records, survey: Survey) -> Iterator[Record]:
    file.data.seek(0)
    return records.read(parse_file(unpacked(file.data), file.reading, read_table), file.reading, survey)


@contextmanager
def _naming(file: RowFile) -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        option = " Use --encoding NAME." if error.field == "encoding" else ""
        if error.code == "missing_columns":
            option = f" Use --map {error.field}=COLUMN."
        raise InputError(f"{file.reading.name}: {error.detail}{option}") from None
