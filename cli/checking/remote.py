"""Checks rows on a server, as one batch for each file."""

import itertools
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from upheld.cli.checking.journal import Journal
from upheld.cli.checking.lines import error_line, result_line
from upheld.cli.files.row_files import RowFiles
from upheld.client import Client
from upheld.core.errors import UpheldError
from upheld.core.rowfiles.records import Record
from upheld.core.schema.service import BatchLine


class RemoteChecker:
    """Files are sent as they are, so that the batch has the bad rows too, under their own line numbers."""

    def __init__(self, options: Mapping[str, Any], server: str, channel: Literal["api", "gate"]) -> None:
        self._options = options
        self._server = server
        self._client = Client(server, channel=channel)
        self._client.usage()  # Tries the address and the key.

    def identity(self) -> str:
        return repr((self._options, self._server))

    def lines(self, rows: RowFiles, journal: Journal) -> Generator[bytes]:
        with self._client:
            replies = self._replies(self._upload(rows, journal.run_id), rows.counts, journal.count)
            for record in itertools.islice(rows, journal.count, None):
                yield _line(record, next(replies, None))

    def _upload(self, rows: RowFiles, run_id: str) -> list[str]:
        batch_ids = []
        for position, ((data, reading), count) in enumerate(zip(rows.files, rows.counts, strict=True)):
            data.seek(0)
            batch = self._client.create_batch(
                data,
                name=Path(reading.name).name,
                mapping=reading.mapping,
                encoding=reading.encoding,
                options=self._options,
                # A resumed run has the same id, and so gets the batches that it started before.
                idempotency_key=f"{run_id}-{position}",
            )
            if batch.counts.total != count:
                raise UpheldError(f"The server found {batch.counts.total:,} rows in {reading.name}, not {count:,}.")
            batch_ids.append(batch.batch_id)
        return batch_ids

    def _replies(self, batch_ids: list[str], counts: list[int], received: int) -> Iterator[BatchLine]:
        for batch_id, count in zip(batch_ids, counts, strict=True):
            if received < count:
                yield from self._client.batch_results(batch_id, offset=received)
            received = max(0, received - count)


def _line(record: Record, reply: BatchLine | None) -> bytes:
    if reply and reply.error:
        return error_line(record, reply.error)
    if reply and reply.result and reply.custom_id is not None:
        return result_line(record, reply.result)
    raise UpheldError(f"The batch has no result for line {record.line}. Was it erased?")
