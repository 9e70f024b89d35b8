"""Signs of life, and the log line and counters of each job that ends."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from upheld.store.handle import Store
from upheld.store.jobs.finish import Checked, Outcome
from upheld.store.live.meter import Meter
from upheld.store.live.presence import report_present
from upheld.store.logs import fields
from upheld.store.tables import JobRow

log = logging.getLogger(__name__)


def report_alive(store: Store, roles: Sequence[str], heartbeat_file: Path | None) -> bool:
    """Says whether Redis heard."""
    heard = report_present(store.live, roles)
    store.meter.flush()
    if heartbeat_file:
        try:
            heartbeat_file.touch()
        except OSError:
            log.exception("Cannot touch UPHELD_HEARTBEAT_FILE")
    return heard


def report_ended(meter: Meter, jobs: Sequence[JobRow], outcomes: Mapping[str, Outcome]) -> None:
    for job in jobs:
        if job.finished_at is None:
            continue
        meter.count("jobs", job.kind, job.status)
        if job.recommendation and isinstance(outcome := outcomes[job.id], Checked):
            claims = outcome.result.claims
            meter.count("recommendations", job.recommendation)
            for verdict, count in Counter(claim.verdict for claim in claims).items():
                meter.count("claims", verdict, amount=count)
            for reason in {claim.failure_reason for claim in claims if claim.verdict == "pending"}:
                meter.count("jobs_cut_short", str(reason))
        # A line for every row of a batch would bury the rest.
        level = logging.DEBUG if job.batch_id and job.status == "completed" else logging.INFO
        facts = fields(
            request_id=job.id,
            batch_id=job.batch_id,
            status=job.status,
            recommendation=job.recommendation,
            error_code=job.error_code,
        )
        log.log(level, "Job ended", extra=facts)
