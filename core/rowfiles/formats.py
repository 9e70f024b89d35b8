"""Tells a file's format from its first bytes and its name. Text is read in one pass, so it may be an upload."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TextIO, cast

from upheld.core.errors import RequestError
from upheld.core.rowfiles.binary import is_binary, other_format
from upheld.core.rowfiles.csv_rows import SEPARATORS, read_csv
from upheld.core.rowfiles.json_rows import read_json, read_json_lines
from upheld.core.rowfiles.mapping import fields_named
from upheld.core.rowfiles.reading import BLOCK_BYTES, Parsed, Reading, unreadable, unsupported
from upheld.core.rowfiles.tables import is_table

TextReader = Callable[[TextIO, Reading], Iterator[Parsed | None]]
TableReader = Callable[[IO[bytes], Reading], Iterator[Parsed | None]]

GZIP_OPENING = b"\x1f\x8b"
ARRAY_OF_ROWS = re.compile(r"\[\s*+(\{|\]\s*+$)")
OBJECT_ON_LINES = re.compile(r'\{[ \t\r]*+\n\s*+"')
LINE_OF_JSON = re.compile(r'^[ \t]*+\{ *+"[^"]', re.MULTILINE)
# Without a byte-order mark, plain letters in UTF-16 have a zero between them.
WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|\0?([\t-~]\0){4}")


def check_encoding(name: str) -> str:
    try:
        "a".encode(name)  # Unlike a lookup, this refuses codecs that are not for text.
        io.TextIOWrapper(io.BytesIO(), name).read()
    except (LookupError, ValueError):
        raise RequestError("invalid_request", "There is no text encoding of that name.", field="encoding") from None
    return codecs.lookup(name).name


def format_suffix(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def unpacked(file: IO[bytes]) -> IO[bytes]:
    opening = file.read(len(GZIP_OPENING))
    file = _rewound(file, opening)
    return cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb")) if opening == GZIP_OPENING else file


def parse_file(file: IO[bytes], reading: Reading, read_table: TableReader) -> Generator[Parsed | None]:
    """`file` has been through `unpacked`."""
    try:
        if not (opening := file.read(BLOCK_BYTES)):
            raise RequestError("empty_batch", "The file is empty.")
        if is_table(opening):
            yield from read_table(_rewound(file, opening), reading)
            return
        if opening.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{") and b"\n" not in opening.strip():
            opening += file.read(reading.row_bytes)  # To see whether a second row follows a long first one.
        yield from _parse_text(_Replayed(opening, file), opening, reading)
    except UnicodeError:
        raise _not_text(reading) from None
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise unreadable("invalid_gzip", "The gzip data is damaged or cut off.") from None


def _parse_text(file: io.RawIOBase, opening: bytes, reading: Reading) -> Iterator[Parsed | None]:
    if not reading.encoding.startswith(("utf-16", "utf-32")):
        if WIDE_TEXT.match(opening):
            raise _not_text(reading)
        if is_binary(opening):
            raise other_format(opening, reading.name)
    encoding = "utf-8-sig" if reading.encoding == "utf-8" else reading.encoding
    read = _choose_reader(format_suffix(reading.name), opening.decode(encoding, "replace").strip())
    # Line ends inside a CSV cell are the user's text. In JSON they are layout, and a bad byte spoils only its row.
    newline, errors = ("", "strict") if read is read_csv else (None, "surrogateescape")
    return read(io.TextIOWrapper(io.BufferedReader(file, BLOCK_BYTES), encoding, errors, newline), reading)


def _not_text(reading: Reading) -> RequestError:
    error = unsupported(reading.not_text("file"))
    error.field = "encoding"
    return error


def _choose_reader(suffix: str, start: str) -> TextReader:
    if not start:
        return read_json_lines
    if ARRAY_OF_ROWS.match(start) or OBJECT_ON_LINES.match(start):
        return read_json
    first_line, *rest = re.split("[\r\n]", start, maxsplit=1)
    named_lines = suffix in (".jsonl", ".ndjson")
    if not first_line.startswith("{"):
        names = fields_named(re.split(f'["{SEPARATORS}]', first_line), {})
        if suffix in (".csv", ".tsv") or (len(names) > 1 and not LINE_OF_JSON.search(start)):
            return read_csv
        if named_lines or LINE_OF_JSON.search(start):
            return read_json_lines
        return read_json if suffix == ".json" else read_csv
    if not rest:
        return read_json if not named_lines or _is_json(start) else read_json_lines
    # Either one object spread over several lines, or JSON Lines whose first row is broken.
    return read_json if suffix == ".json" and not _is_json(first_line) else read_json_lines


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        # Dropping each object as it is read keeps this light.
        json.loads(text, object_pairs_hook=len)
        return True
    return False


def _rewound(file: IO[bytes], opening: bytes) -> IO[bytes]:
    # Seeking backwards in gzip unpacks it again from the start.
    if isinstance(file, gzip.GzipFile) or not file.seekable():
        return io.BufferedReader(_Replayed(opening, file), BLOCK_BYTES)
    file.seek(0)
    return file


class _Replayed(io.RawIOBase):
    """The opening that was already read, then the rest. Closing it leaves the file open."""

    def __init__(self, opening: bytes, rest: IO[bytes]) -> None:
        self._opening = io.BytesIO(opening)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._opening.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
