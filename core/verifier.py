"""Takes a request through the whole check: split, find evidence, rules, judge, decide, release."""

import atexit
import threading
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, Self

from upheld.core.deciding.inquiry import Inquiry
from upheld.core.deciding.reading import read_request
from upheld.core.deciding.release import assemble
from upheld.core.deciding.report import Reporter
from upheld.core.deciding.rounds import Rounds
from upheld.core.deciding.verdict import decide
from upheld.core.errors import ModelError
from upheld.core.evidence.cache import IndexCache
from upheld.core.hashing import new_salt
from upheld.core.judges.base import PENDING, Judge
from upheld.core.judges.local import LocalJudge
from upheld.core.judges.quoting import QuotingJudge
from upheld.core.judges.remote import RemoteJudge
from upheld.core.model.process import ModelProcess
from upheld.core.model.provision import pull
from upheld.core.model.settings import ModelSettings
from upheld.core.model.vectors import WordVectors
from upheld.core.repair.run import Repairer
from upheld.core.rules.catalogue import RULES_VERSION, Rule
from upheld.core.rules.finding import Finding
from upheld.core.schema.request import Options, QuotedClaim, Source, VerifyRequest
from upheld.core.schema.result import AppliedOptions, Claim, Result, Versions
from upheld.core.schema.validation import parse_verify_request
from upheld.core.settings import CoreSettings

__all__ = ["RULES_VERSION", "Verifier", "verify"]

_WAITING = Finding(Rule.WAITING, "The claim has not been checked yet.")
_USES_LOCAL_MODEL = ("local", "cascade")
_USES_GATEWAY = ("llm", "cascade")


class Verifier:
    """Long-lived, since it owns the model's process. Runs one request at a time."""

    def __init__(self, settings: CoreSettings | None = None, model: ModelSettings | None = None) -> None:
        self.settings = settings or CoreSettings()
        self.model_settings = model or ModelSettings()
        self._english_settings = self.model_settings.model_copy(update={"multilingual": False})
        self._english = ModelProcess(self._english_settings)
        self._multilingual = ModelProcess(self.model_settings) if self.model_settings.multilingual else None
        self._vectors: WordVectors | None = None
        self._indexes = IndexCache()

    def warm_up(self) -> None:
        """Loads the model now, not at the first claim that needs it. Never downloads."""
        self._english.start()

    def close(self) -> None:
        for process in filter(None, (self._english, self._multilingual)):
            process.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(
        self,
        request: VerifyRequest,
        *,
        request_id: str | None = None,
        salt: str | None = None,
        decided: Sequence[Claim] = (),
        decided_under: Versions | None = None,
        discarded_quotes: int = 0,
        on_round: Callable[[Result], None] | None = None,
        remote: RemoteJudge | None = None,
        account: str = "",
    ) -> Result:
        """`on_round` sees progress, and may raise to stop the run.

        An earlier attempt's `decided` claims and `discarded_quotes` are kept, unless `decided_under` other versions.
        """
        options, settings = request.options, self.settings
        ends_at = time.monotonic() + (options.budget.max_seconds or settings.max_seconds)
        rounds = Rounds(self._judges(request, remote), settings, ends_at)
        uses_model = options.judge in _USES_LOCAL_MODEL
        index = self._indexes.get(account, request.sources, self._word_vectors() if uses_model else None)
        statements, setting = read_request(request, index)
        request_id, salt = request_id or str(uuid.uuid4()), salt or new_salt()
        reporter = Reporter(request, salt)
        non_claims = list(reporter.non_claims(statements))
        llm = remote.model if remote and options.judge == "llm" else None
        versions = Versions(rules=RULES_VERSION, model=self._english.name if uses_model else llm)
        if decided_under not in (None, versions):
            decided, discarded_quotes = (), 0
        kept = {(claim.answer_start, claim.answer_end): claim for claim in decided if claim.verdict != "pending"}
        claims = [
            reporter.carried_over(kept[one.range]).model_copy(update={"index": at})
            if one.range in kept
            else reporter.claim(at, one, _WAITING)
            for at, one in enumerate(statements)
        ]
        discarded = discarded_quotes

        def result() -> Result:
            costs = remote.costs() if remote else []
            return assemble(
                claims,
                non_claims,
                options.thresholds,
                request_id=request_id,
                salt=salt,
                versions=versions,
                discarded_quotes=discarded,
                costs=costs,
            )

        undecided = [at for at, statement in enumerate(statements) if statement.range not in kept]
        affordable = undecided[: options.budget.max_claims or settings.max_claims]
        while affordable and rounds.seconds_left > 0:
            if on_round:
                on_round(result())
            turn, affordable = affordable[: settings.round_claims], affordable[settings.round_claims :]
            inquiries = {
                at: Inquiry(statements[at], setting, request.claims[at] if request.claims else None) for at in turn
            }
            rounds.settle(inquiries.values())
            for at, inquiry in inquiries.items():
                finding, citations = decide(inquiry, request.answer_text)
                claims[at] = reporter.claim(at, inquiry.statement, finding, citations)
                discarded += finding.discarded_quotes
        for at in undecided:
            if claims[at].provenance.rule_id == Rule.WAITING.id:
                claims[at] = reporter.claim(at, statements[at], PENDING["budget"])
        checked = result().model_copy(update={"options": AppliedOptions(**dict(options))})
        again = partial(self.run, remote=remote, account=account)
        return Repairer(again, settings, ends_at, remote, on_round).add_to(request, checked)

    def _judges(self, request: VerifyRequest, remote: RemoteJudge | None) -> list[Judge]:
        name, threshold = request.options.judge, self.settings.judge_threshold
        judges: list[Judge] = (
            [LocalJudge(self._english, self._multilingual, threshold)] if name in _USES_LOCAL_MODEL else []
        )
        if name in _USES_GATEWAY:
            if remote is None:
                raise ValueError(f"judge {name!r} needs `remote`")
            judges.append(QuotingJudge(remote, request.question, threshold))
        return judges

    def _word_vectors(self) -> WordVectors | None:
        # A missing model is reported by the claims that need it, which stay pending.
        with suppress(ModelError):
            self._vectors = self._vectors or WordVectors(self._english_settings)
        return self._vectors


_one_at_a_time = threading.Lock()


def verify(
    answer: str | None = None,
    sources: Sequence[str | Source | Mapping[str, Any]] = (),
    *,
    question: str | None = None,
    options: Options | Mapping[str, Any] | None = None,
    claims: Sequence[QuotedClaim | Mapping[str, Any]] | None = None,
    messages: Sequence[object] | None = None,
) -> Result:
    """Checks an answer in this process. The first call that needs the model downloads it, and later calls reuse it."""
    with _one_at_a_time:
        verifier = _shared_verifier()
        fields = {"answer": answer, "sources": sources, "question": question, "options": options, "claims": claims}
        request = parse_verify_request(fields | {"messages": messages}, verifier.settings)
        if request.options.judge in _USES_LOCAL_MODEL:
            pull(verifier.model_settings)
        return verifier.run(request, remote=_remote_judge(request, verifier.settings))


def _remote_judge(request: VerifyRequest, settings: CoreSettings) -> RemoteJudge | None:
    if request.options.judge not in _USES_GATEWAY and request.options.repair != "llm":
        return None
    # Imported here, so that checks without a gateway do not pay for loading an HTTP client.
    from upheld.core.llm.gateway import Gateway
    from upheld.core.llm.judge import LlmJudge

    gateway = Gateway.for_request(request, settings)
    return LlmJudge(gateway) if gateway else None


@cache
def _shared_verifier() -> Verifier:
    verifier = Verifier()
    atexit.register(verifier.close)
    return verifier
