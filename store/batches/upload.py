"""Storing an upload. Rows are written as they arrive, under a batch that nobody sees until the last has."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import BaseModel
from sqlalchemy import delete, insert, select, update

from upheld.core.hashing import new_salt
from upheld.core.llm.settings import needs_gateway
from upheld.core.schema.rows import Row
from upheld.store import idempotency
from upheld.store.accounts.usage import admit
from upheld.store.batches import lifecycle
from upheld.store.batches.views import custom_id_digest
from upheld.store.errors import RetryLater, Unavailable, problem_of
from upheld.store.handle import Store, Transaction
from upheld.store.jobs.intake import Receipt, Submission
from upheld.store.sealed import BatchLabels, JobLabels
from upheld.store.tables import BatchRow, JobRow, new_id, now
from upheld.store.webhooks.deliveries import record_job_event

WRITE_ROWS = 500
WRITE_BYTES = 4 * 1024 * 1024
MOST_IGNORED_COLUMNS = 100


class RowSource(Protocol):
    def read(self) -> Generator[tuple[int, Row]]:
        """Each row with its line number; at least one."""

    def fingerprint(self) -> bytes:
        """Of the whole upload, whose unread rest it consumes."""


def store_upload(store: Store, submission: Submission, labels: BatchLabels, rows: RowSource) -> Receipt:
    with idempotency.locked(store, submission.key) as lock:
        if lock.busy:
            detail = "Another upload with this Idempotency-Key is still arriving."
            raise RetryLater("upload_in_progress", detail, 5, status=409)
        with store.transaction() as tx:
            repeated = idempotency.is_used(tx, submission.key)
        upload = _Upload(store, submission, labels.model_copy(update={"salt": new_salt()}))
        if repeated:
            return upload.find_original(rows.fingerprint())
        try:
            upload.begin()
            # Closed here, so that a failed write does not leave the reader's process to the garbage collector.
            with closing(rows.read()) as arriving:
                for page in upload.pages(arriving):
                    upload.write(page)
                    lock.extend()
            return upload.accept(rows.fingerprint())
        finally:
            upload.discard_unless_accepted()


@dataclass
class _Upload:
    store: Store
    submission: Submission
    labels: BatchLabels
    id: str = field(default_factory=lambda: new_id("batch"))
    total: int = 0
    valid: int = 0

    def find_original(self, fingerprint: bytes) -> Receipt:
        with self.store.transaction() as tx:
            if earlier := idempotency.earlier_work(tx, self.submission.key, fingerprint, self.id):
                return Receipt(earlier, replayed=True)
            raise RetryLater(
                "upload_not_stored", "The earlier batch was erased meanwhile; send it again.", 1, status=409
            )

    def begin(self) -> None:
        with self.store.transaction() as tx:
            admit(tx, self.submission.caller, 1)
            tx.add(BatchRow(id=self.id, status="uploading", labels=self._seal(self.labels), **self._owner()))

    def pages(self, rows: Iterable[tuple[int, Row]]) -> Iterator[list[dict[str, Any]]]:
        page, size = [], 0
        for line, row in rows:
            page.append(self._job(line, row))
            size += page[-1]["size"]
            if len(page) == WRITE_ROWS or size > WRITE_BYTES:
                yield page
                page, size = [], 0
        if page:
            yield page

    def write(self, page: list[dict[str, Any]]) -> None:
        with self.store.transaction() as tx:
            tx.execute(update(BatchRow).filter_by(id=self.id).values(started_at=now()))
            tx.execute(insert(JobRow).execution_options(render_nulls=True), page)

    def accept(self, fingerprint: bytes) -> Receipt:
        with self.store.transaction() as tx:
            if earlier := idempotency.earlier_work(tx, self.submission.key, fingerprint, self.id):
                return Receipt(earlier, replayed=True)
            batch = tx.get_one(BatchRow, self.id, with_for_update={"key_share": True})
            admit(tx, self.submission.caller, self.valid)
            batch.total, batch.labels = self.total, self._seal(self.labels)
            if self.labels.row_events:
                self._report_refused_rows(tx)
            lifecycle.start(tx, batch)
        return Receipt(self.id)

    def discard_unless_accepted(self) -> None:
        # What cannot be dropped now, the purge drops later.
        with suppress(Unavailable), self.store.transaction() as tx:
            tx.execute(delete(BatchRow).filter_by(id=self.id, status="uploading"))

    def _report_refused_rows(self, tx: Transaction) -> None:
        refused = select(JobRow).filter_by(batch_id=self.id, status="failed").execution_options(yield_per=WRITE_ROWS)
        for jobs in tx.scalars(refused).partitions():
            for job in jobs:
                record_job_event(tx, job, None, self.labels)
            tx.flush()

    def _job(self, line: int, row: Row) -> dict[str, Any]:
        error = row.error
        ignored = dict.fromkeys([*self.labels.ignored_columns, *row.ignored])
        self.labels.ignored_columns = list(ignored)[:MOST_IGNORED_COLUMNS]
        content = row.request.model_dump_json().encode() if row.request else b""
        self.total += 1
        self.valid += error is None
        return {
            "id": new_id("req"),
            "batch_id": self.id,
            "row": self.total,
            "kind": row.kind,
            "needs_gateway": row.request is not None and needs_gateway(row.request),
            "custom_id_digest": custom_id_digest(self.labels, row.custom_id),
            "labels": self._seal(
                JobLabels(custom_id=row.custom_id, metadata=row.request.metadata if row.request else {})
            ),
            "size": len(content),
            "request": None if error else self._seal(content),
            "status": "failed" if error else "queued",
            "error": self._seal(problem_of(error, line)) if error else None,
            "error_code": error.code if error else None,
            "finished_at": now() if error else None,
            **self._owner(),
        }

    def _owner(self) -> dict[str, Any]:
        caller = self.submission.caller
        return {"account_id": caller.account_id, "key_id": caller.key_id, "channel": self.submission.channel}

    def _seal(self, content: bytes | BaseModel) -> bytes:
        return self.store.vault.seal(self.submission.caller.account_id, content)
