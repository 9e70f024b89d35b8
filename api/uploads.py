"""Turns a batch upload into rows as it arrives. It runs in a thread, and fetches each chunk from the event loop."""

import hashlib
import io
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import IO, Any

from anyio import from_thread

from upheld.api import bodies
from upheld.api.service import Service
from upheld.api.tables import read_in_child
from upheld.core.errors import RequestError
from upheld.core.llm.settings import Endpoint, require_gateway
from upheld.core.rowfiles.formats import parse_file, unpacked
from upheld.core.rowfiles.reading import BLOCK_BYTES, Parsed, Reading
from upheld.core.rowfiles.records import Record, Records, Survey
from upheld.core.schema.rows import Row, read_row

# gzip reaches about 1,000 to 1 on one repeated byte; JSON rows stay well under this even when all are the same.
BOMB_RATIO = 600
BOMB_FLOOR_BYTES = 32 * 1024 * 1024
# Blank lines, and rows that each hold one passage of an answer, are bounded too.
LINES_PER_ROW = 12


class _Chunks(io.RawIOBase):
    """A file made of what `take` returns, until that is empty."""

    def __init__(self, take: Callable[[], bytes]) -> None:
        self._take = take
        self._rest = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._rest.readinto(buffer)):
            self._rest = io.BytesIO(self._take())
            count = self._rest.readinto(buffer)
        return count


class UploadedRows:
    """`named` means that the upload is someone's file, not rows that a program wrote to this API's format."""

    def __init__(
        self,
        service: Service,
        chunks: AsyncIterator[bytes],
        reading: Reading,
        options: Mapping[str, Any],
        endpoint: Endpoint | None,
        parameters: str,
        *,
        named: bool,
    ) -> None:
        self._service = service
        self._chunks = chunks
        self._reading = reading
        self._options = options
        self._endpoint = endpoint
        self._named = named
        self._hash = hashlib.sha256(parameters.encode())
        self._unpacked: IO[bytes] | None = None
        self._arrived_bytes = self._unpacked_bytes = 0

    def read(self) -> Generator[tuple[int, Row]]:
        most_rows, survey = self._service.settings.max_batch_rows, Survey(self._reading)
        parsed = parse_file(io.BufferedReader(_Chunks(self._take_unpacked)), self._reading, self._read_table)
        with closing(parsed), closing(Records()) as records:
            for record in records.read(self._bounded(parsed), self._reading, survey):
                if record.number > most_rows:
                    raise self._too_many_rows()
                yield record.line, self._row(record)
        if self._named or self._reading.mapping or survey.has_unknown_columns:
            survey.require_fields()

    def fingerprint(self) -> bytes:
        while self._take_unpacked():
            pass
        return self._hash.digest()

    def _row(self, record: Record) -> Row:
        service, kind = self._service, self._reading.kind
        if record.error:
            return Row(record.custom_id, kind, error=record.error)
        row = read_row(record.columns, record.number, service.limits, options=self._options, kind=kind)
        try:
            if row.request:
                bodies.refuse_large_metadata(row.request.metadata, service.settings)
                require_gateway(row.request, self._endpoint)
        except RequestError as error:
            return replace(row, request=None, error=error)
        return row

    def _bounded(self, parsed: Iterable[Parsed | None]) -> Iterator[Parsed | None]:
        for lines, row in enumerate(parsed, 1):
            if lines > LINES_PER_ROW * self._service.settings.max_batch_rows:
                raise self._too_many_rows()
            yield row

    def _too_many_rows(self) -> RequestError:
        most = self._service.settings.max_batch_rows
        return RequestError("too_many_rows", f"A batch may have at most {most:,} rows.", status=413, limit=most)

    def _read_table(self, file: IO[bytes], reading: Reading) -> Iterator[Parsed | None]:
        # In memory, since content is never written unencrypted.
        limit = self._service.settings.max_table_bytes
        if len(content := file.read(limit + 1)) > limit:
            detail = f"A workbook or Parquet file may have at most {limit:,} bytes. Send its rows as JSON Lines."
            raise RequestError("body_too_large", detail, status=413, field="body", limit=limit)
        return read_in_child(content, reading, self._count_unpacked)

    def _open(self) -> IO[bytes]:
        # Not a cached_property: in Python 3.11 all instances share its lock, and this waits for the caller's bytes.
        if self._unpacked is None:
            self._unpacked = unpacked(io.BufferedReader(_Chunks(lambda: from_thread.run(self._take_arrived))))
        return self._unpacked

    async def _take_arrived(self) -> bytes:
        chunk = await anext(self._chunks, b"")
        self._arrived_bytes += len(chunk)
        return chunk

    def _take_unpacked(self) -> bytes:
        with bodies.unpacking():
            block = self._open().read(BLOCK_BYTES)
        self._hash.update(block)
        self._count_unpacked(len(block))
        return block

    def _count_unpacked(self, size: int) -> None:
        self._unpacked_bytes += size
        if self._unpacked_bytes > (most := self._service.settings.max_batch_bytes):
            raise bodies.too_large(most)
        if self._unpacked_bytes > max(BOMB_FLOOR_BYTES, BOMB_RATIO * self._arrived_bytes):
            detail = f"The upload unpacks to over {BOMB_RATIO} times its size; send it as plain JSON Lines."
            raise RequestError("body_too_large", detail, status=413, field="body", limit=BOMB_RATIO)
