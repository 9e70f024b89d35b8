"""Reviewed checks as the labelled rows that `upheld eval` reads."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json
from sqlalchemy import select
from sqlalchemy.orm import undefer

from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.reviews import Review
from upheld.store.crypto import Vault
from upheld.store.handle import Store
from upheld.store.jobs.views import answer_of, request_of, result_of
from upheld.store.reviews.views import latest_of
from upheld.store.tables import JobRow, ReviewRow

PAGE_ROWS = 25


def labelled_rows(store: Store, account_id: int) -> Iterator[bytes]:
    """Pages of JSON Lines, in the order of ids. No connection is held between pages."""
    reviewed = select(JobRow).join(ReviewRow).where(ReviewRow.account_id == account_id, ReviewRow.revision == 1)
    readable = reviewed.where(JobRow.erased_at.is_(None)).options(undefer("*")).order_by(ReviewRow.job_id)
    after = ""
    while True:
        with store.transaction() as tx:
            jobs = tx.scalars(readable.where(ReviewRow.job_id > after).limit(PAGE_ROWS)).all()
            reviews = latest_of(tx, jobs)
        if not jobs:
            return
        yield b"".join(to_json(row) + b"\n" for job in jobs if (row := _row(store.vault, job, reviews[job.id])))
        after = jobs[-1].id


def _row(vault: Vault, job: JobRow, review: Review) -> dict[str, Any] | None:
    """None for a generated answer that is empty, which leaves nothing to check."""
    request, result = request_of(vault, job), result_of(vault, job)
    if not (request and result and (answer := answer_of(request, result))):
        return None
    if not isinstance(request, VerifyRequest):
        request = VerifyRequest(
            question=request.question, answer=answer, sources=request.sources, allow_no_sources=True
        )
    faulty = [result.claims[claim.index] for claim in review.claims if claim.verdict != "supported"]
    spans = [(claim.answer_start, claim.answer_end) for claim in faulty]
    spans += [(fault.start, fault.end) for fault in review.missed]
    contradicted = review.decision == "reject" and any(claim.verdict == "contradicted" for claim in review.claims)
    return {
        "id": job.id,
        "dataset": "reviews",
        # Without the options, which are what the rows are there to tune.
        **request.model_dump(exclude={"options", "webhook_url"}, exclude_defaults=True),
        "label": "supported" if review.decision == "release" else "not_supported",
        "fine_label": "contradicted" if contradicted else None,
        "spans": [{"start": start, "end": end} for start, end in sorted(spans)],
        "review": review,
    }
