"""Reading batches and their results."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import func, select

from upheld.core.errors import RequestError
from upheld.core.schema.result import Recommendation
from upheld.core.schema.service import Batch, BatchCounts, Page, RecommendationCounts, batch_url
from upheld.store.crypto import Vault
from upheld.store.database import Paging, newest_first, owned
from upheld.store.handle import Store, Transaction
from upheld.store.jobs import views as jobs
from upheld.store.sealed import BatchLabels
from upheld.store.tables import OPEN, BatchRow, JobRow, LedgerRow, now

PAGE_ROWS = 500
# Of results as they are stored. Those can unpack to fifty times as much, so a page is opened a piece at a time.
PAGE_BYTES = 1024 * 1024
PIECE_BYTES = 256 * 1024

_LEDGER_BYTES = select(func.length(LedgerRow.payload)).where(LedgerRow.request_id == JobRow.id).scalar_subquery()


def labels_of(vault: Vault, batch: BatchRow) -> BatchLabels:
    return vault.load(BatchLabels, batch.account_id, batch.labels) if batch.labels else BatchLabels()


def custom_id_digest(labels: BatchLabels, custom_id: str) -> bytes:
    return hashlib.blake2b(custom_id.encode(), key=labels.salt.encode(), digest_size=16).digest()


def describe(vault: Vault, batch: BatchRow) -> Batch:
    labels = labels_of(vault, batch)
    return Batch(
        batch_id=batch.id,
        name=labels.name,
        status="in_progress" if batch.status == "uploading" else batch.status,
        counts=BatchCounts.model_validate(batch.tally | {"total": batch.total, "unfinished": batch.unfinished}),
        recommendations=RecommendationCounts.model_validate(batch.tally),
        estimated_seconds_left=_seconds_left(batch),
        paused_until=_paused_until(batch),
        ignored_columns=labels.ignored_columns,
        metadata=labels.metadata,
        content_expired=batch.labels is None,
        poll_url=batch_url(batch.id),
        results_url=f"{batch_url(batch.id)}/results",
        created_at=batch.created_at,
        ended_at=batch.ended_at,
    )


def view(tx: Transaction, account_id: int, batch_id: str) -> Batch:
    return describe(tx.vault, owned(tx, BatchRow, account_id, batch_id))


def page(tx: Transaction, /, account_id: int, paging: Paging, **wanted: str | None) -> Page[Batch]:
    batches, next_after = newest_first(tx, BatchRow, account_id, paging, BatchRow.status != "uploading", **wanted)
    return Page(items=[describe(tx.vault, batch) for batch in batches], next_after=next_after)


def rows_through(tx: Transaction, account_id: int, batch_id: str, custom_id: str | None) -> int:
    """How many rows there are up to and including the first with this `custom_id`."""
    batch = owned(tx, BatchRow, account_id, batch_id)
    if custom_id is None:
        return 0
    digest = custom_id_digest(labels_of(tx.vault, batch), custom_id)
    row = tx.scalar(select(func.min(JobRow.row)).filter_by(batch_id=batch_id, custom_id_digest=digest))
    if row is None:
        detail = "after must be the custom_id of a row of this batch; to skip a number of rows, use offset."
        raise RequestError("invalid_request", detail, field="after")
    return row


def result_lines(store: Store, batch_id: str, after_row: int, wanted: Recommendation | None) -> Iterator[bytes]:
    """Pages of JSON Lines in input order, up to the first unfinished row. No connection is held between pages."""
    while True:
        with store.transaction() as tx:
            ahead = select(JobRow.row, JobRow.status, func.coalesce(func.length(JobRow.result), _LEDGER_BYTES, 0))
            in_page = (JobRow.batch_id == batch_id, JobRow.row > after_row)
            window = ahead.where(*in_page, JobRow.row <= after_row + PAGE_ROWS).order_by(JobRow.row)
            last, size = after_row, 0
            for row, status, length in tx.execute(window):
                if status in OPEN or size > PAGE_BYTES:
                    break
                last, size = row or last, size + length
            if last == after_row:
                return
            query = select(JobRow).where(*in_page, JobRow.row <= last).order_by(JobRow.row).options(jobs.WITH_OUTCOME)
            # A retry may have reopened a row since the look ahead.
            rows = list(itertools.takewhile(lambda job: job.status not in OPEN, tx.scalars(query)))
            chosen = [job for job in rows if wanted in (None, job.recommendation)]
            erased = jobs.results_of(tx, [job for job in chosen if not job.result])
        yield from _in_pieces(_line(store.vault, job, erased.get(job.id)) for job in chosen)
        after_row += len(rows)


def _in_pieces(lines: Iterator[bytes]) -> Iterator[bytes]:
    piece = bytearray()
    for line in lines:
        piece += line
        if len(piece) > PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


def _line(vault: Vault, job: JobRow, erased_result: bytes | None) -> bytes:
    result = vault.open(job.account_id, job.result) if job.result else erased_result
    custom_id = json.dumps(jobs.labels_of(vault, job).custom_id).encode()
    if result:
        return b'{"custom_id":%s,"result":%s}\n' % (custom_id, result)
    return b'{"custom_id":%s,"error":%s}\n' % (custom_id, jobs.error_of(vault, job).model_dump_json().encode())


def _paused_until(batch: BatchRow) -> datetime | None:
    until = batch.paused_until
    return until if batch.status == "in_progress" and until and until > now() else None


def _seconds_left(batch: BatchRow) -> int | None:
    if batch.status != "in_progress":
        return 0
    done = batch.unfinished_at_start - batch.unfinished
    return math.ceil((now() - batch.started_at).total_seconds() / done * batch.unfinished) if done else None
