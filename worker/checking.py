"""Runs one job through the core, and says how it ended."""

import logging
from collections.abc import Callable

from upheld.core.answers.run import run_answer
from upheld.core.errors import RequestError
from upheld.core.hashing import new_salt
from upheld.core.ledger import build_payload, ledger_id
from upheld.core.llm.errors import GatewayError, RateLimited
from upheld.core.llm.gateway import Gateway
from upheld.core.llm.judge import LlmJudge
from upheld.core.llm.settings import LlmSettings, needs_gateway
from upheld.core.llm.watch import Watch
from upheld.core.model.score_cache import ScoreCache
from upheld.core.schema.answers import AnswerRequest
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import Result
from upheld.core.verifier import Verifier
from upheld.store.accounts.secrets import own_gateway
from upheld.store.errors import SetupError, Unavailable
from upheld.store.handle import Store
from upheld.store.jobs.finish import Checked, HandedBack, Lost, Outcome
from upheld.store.jobs.intake import progress_of
from upheld.store.jobs.views import request_of
from upheld.store.live.rates import ProviderThrottle
from upheld.store.sealed import SavedProgress
from upheld.store.settings import load
from upheld.store.tables import JobRow, now
from upheld.worker.keeper import Attempt, Keeper

log = logging.getLogger(__name__)


class Interrupted(Exception):
    """Raised when the job is cancelled, or the worker is stopping."""


class Checker:
    def __init__(self, store: Store, verifier: Verifier, stopping: Callable[[], bool]) -> None:
        self._store = store
        self._verifier = verifier
        self._stopping = stopping
        self._llm = load(LlmSettings)
        self._throttle = ProviderThrottle(store.live)

    def check(self, job: JobRow, keeper: Keeper, patient: bool, scores: ScoreCache) -> Outcome:
        attempt = Attempt(job.id, SavedProgress())
        try:
            if job.progress:
                attempt.progress = self._store.vault.load(SavedProgress, job.account_id, job.progress)
            keeper.attempt = attempt
            return self._run(job, attempt, keeper, patient, scores)
        except (Interrupted, Unavailable):
            return HandedBack(attempt.progress)
        except RateLimited as limited:
            return HandedBack(attempt.progress, pause=limited.retry_after)
        except RequestError as refusal:
            return refusal
        except GatewayError as failure:
            return RequestError(failure.code, failure.detail, status=failure.status)
        except SetupError:
            log.exception("This worker cannot read a job; another may")
            return Lost()
        except Exception:
            log.exception("A job failed")
            return RequestError("internal_error", "The check failed. The worker's log has the cause.", status=500)
        finally:
            keeper.attempt = None

    def _run(self, job: JobRow, attempt: Attempt, keeper: Keeper, patient: bool, scores: ScoreCache) -> Checked:
        request = request_of(self._store.vault, job)
        assert request, "a leased job has its request"
        gateway = self._gateway(job, request, attempt.progress, keeper, patient)

        def on_round(snapshot: Result) -> None:
            attempt.advance(progress_of(snapshot, gateway.costs() if gateway else []))
            if keeper.withdrawn or self._stopping():
                raise Interrupted

        salt, account = new_salt(), str(job.account_id)
        result: Result
        try:
            if isinstance(request, AnswerRequest):
                assert gateway, "an answer always needs a gateway"
                result = run_answer(
                    request, self._verifier, gateway, request_id=job.id, salt=salt, on_round=on_round, account=account
                )
            else:
                result = self._verifier.run(
                    request,
                    request_id=job.id,
                    salt=salt,
                    decided=[claim for claim in attempt.progress.claims if claim.verdict != "pending"],
                    decided_under=attempt.progress.versions,
                    discarded_quotes=attempt.progress.discarded_quotes,
                    on_round=on_round,
                    remote=LlmJudge(gateway) if gateway else None,
                    account=account,
                    scores=scores,
                )
        finally:
            attempt.progress.spent = gateway.costs() if gateway else []
        result.evidence_ledger_id, result.ledger_salt = ledger_id(job.id), salt
        if result.status != "completed":
            result.billable_units = 0
        sealed = self._store.vault.seal(job.account_id, result)
        return Checked(result, sealed, build_payload(request, result, salt, now()))

    def _gateway(
        self,
        job: JobRow,
        request: VerifyRequest | AnswerRequest,
        progress: SavedProgress,
        keeper: Keeper,
        patient: bool,
    ) -> Gateway | None:
        if not needs_gateway(request):
            return None
        with self._store.transaction() as tx:
            endpoint = own_gateway(tx, job.account_id)
        return Gateway.for_request(
            request,
            self._verifier.settings,
            settings=self._llm,
            endpoint=endpoint,
            throttle=self._throttle,
            defer=patient,
            spent=progress.spent,
            watch=_watch(keeper),
        )


def _watch(keeper: Keeper) -> Watch:
    def stop_if_withdrawn() -> None:
        if keeper.withdrawn:
            raise Interrupted

    def confirm() -> None:
        # The keeper's last look may be older than an erasure. If Postgres cannot say, the job goes back unsent.
        keeper.renew({})
        stop_if_withdrawn()

    return Watch(before_call=confirm, while_waiting=stop_if_withdrawn)
