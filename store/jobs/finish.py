"""Ending a lease. Results, ledger entries, charges and webhooks are written in one transaction, or not at all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import select

from upheld.core.errors import RequestError
from upheld.core.schema.result import Result
from upheld.store import ledger
from upheld.store.accounts import usage
from upheld.store.accounts.keys import Caller, holder_of
from upheld.store.batches import lifecycle
from upheld.store.database import Lock, take_lock
from upheld.store.errors import problem_of
from upheld.store.handle import Transaction
from upheld.store.jobs.leases import Lease, lock_batch
from upheld.store.reviews.queue import margin_of
from upheld.store.sealed import SavedProgress
from upheld.store.tables import JobRow, now
from upheld.store.webhooks.deliveries import record_job_event


@dataclass(frozen=True, slots=True)
class Checked:
    """A result, with the forms in which it is stored. They are made before any lock is taken."""

    result: Result
    sealed: bytes
    payload: bytes


@dataclass(frozen=True, slots=True)
class HandedBack:
    """Back to the queue. `pause` rests all the batch's gateway rows, since they would meet the same rate limit."""

    progress: SavedProgress | None = None
    pause: float = 0


@dataclass(frozen=True, slots=True)
class Lost:
    """The worker went silent, which costs the job an attempt."""


Outcome = Checked | RequestError | HandedBack | Lost


def end_lease(
    tx: Transaction, lease: Lease, outcomes: Mapping[str, Outcome], otherwise: HandedBack | Lost
) -> Sequence[JobRow]:
    """Applies each outcome, and `otherwise` to the jobs without one. Returns the jobs that the lease still held."""
    batch = lock_batch(tx, lease.batch_id)
    held = select(JobRow).filter_by(lease=lease.token).order_by(JobRow.row).with_for_update(key_share=True)
    jobs = tx.scalars(held).all()
    if not jobs:
        return jobs
    caller = holder_of(tx, jobs[0].key_id)
    ended = {job: outcomes.get(job.id, otherwise) for job in jobs}
    if caller is None or (batch and batch.labels is None):
        # The key was revoked, or the batch is being erased: nothing is published.
        for job in jobs:
            job.status, job.progress, job.finished_at = "cancelled", None, now()
    else:
        _append_and_charge(tx, caller, ended)
        event_labels = lifecycle.row_event_labels(tx, batch) if batch else None
        for job, outcome in ended.items():
            _apply(tx, job, outcome)
            if job.finished_at and (batch is None or event_labels):
                record_job_event(tx, job, outcome.result if isinstance(outcome, Checked) else None, event_labels)
    for job in jobs:
        job.lease = job.lease_expires_at = None
        tx.changed_ids.append(job.id)
    if batch:
        lifecycle.count_finished(batch, [job for job in jobs if job.finished_at])
        for outcome in ended.values():
            if isinstance(outcome, HandedBack) and outcome.pause:
                lifecycle.pause(batch, outcome.pause)
        (lifecycle.settle if caller else lifecycle.cancel)(tx, batch)
    elif not jobs[0].finished_at:
        tx.new_work[jobs[0].queue] += 1
    return jobs


def _append_and_charge(tx: Transaction, caller: Caller, ended: dict[JobRow, Outcome]) -> None:
    """Also turns a result that the hard quota has no room for into a refusal."""
    checked = {job: outcome for job, outcome in ended.items() if isinstance(outcome, Checked)}
    if not checked:
        return
    take_lock(tx, Lock.LEDGER, caller.account_id)
    left = usage.checks_left(tx, caller)
    payloads, billed = [], []
    for job, outcome in checked.items():
        if outcome.result.status == "completed":
            units = outcome.result.billable_units
            if left is not None and units > left:
                ended[job] = usage.over_quota(caller.plan.checks_per_month, units, left)
                continue
            left = None if left is None else left - units
            billed.append(outcome.result)
        payloads.append((job.id, outcome.payload))
    ledger.append(tx, caller.account_id, payloads)
    if billed:
        usage.charge(tx, caller.account_id, next(iter(checked)).channel, billed)


def _apply(tx: Transaction, job: JobRow, outcome: Outcome) -> None:
    match outcome:
        case Checked(result, sealed):
            job.status, job.recommendation = result.status, result.release_recommendation
            job.margin = margin_of(result)
            job.billed_units = result.billable_units if result.status == "completed" else 0
            job.result, job.progress, job.finished_at = sealed, None, now()
        case RequestError():
            job.status, job.error_code, job.finished_at = "failed", outcome.code, now()
            job.error = tx.vault.seal(job.account_id, problem_of(outcome))
        case HandedBack(progress):
            job.status = "queued"
            if progress:
                job.progress = tx.vault.seal(job.account_id, progress)
        case Lost():
            job.status = "queued"
            job.attempts += 1
            if job.attempts >= tx.settings.max_attempts:
                detail = f"The worker was lost during each of {job.attempts} attempts at this job."
                _apply(tx, job, RequestError("worker_lost", detail, status=502))
