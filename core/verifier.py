"""Takes a request through the whole check: read, analyse, rules, judges, decide."""

import atexit
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, Self

from upheld.core.analysis.grounding import RequestContext
from upheld.core.deciding.claim_check import ClaimCheck
from upheld.core.deciding.progress import Progress
from upheld.core.deciding.reading import read_request
from upheld.core.deciding.rounds import Rounds
from upheld.core.deciding.verdict import decide
from upheld.core.errors import ModelError
from upheld.core.hashing import new_salt
from upheld.core.judges.base import PENDING, Judge
from upheld.core.judges.local import LocalJudge
from upheld.core.judges.quoting import QuotingJudge
from upheld.core.judges.remote import RemoteJudge
from upheld.core.model.provision import pull
from upheld.core.model.readers import Readers
from upheld.core.model.score_cache import ScoreCache
from upheld.core.model.settings import ModelSettings
from upheld.core.model.vectors import WordVectors
from upheld.core.repair.run import Repairer
from upheld.core.rules.catalogue import RULES_VERSION
from upheld.core.schema.request import Options, QuotedClaim, Source, VerifyRequest
from upheld.core.schema.result import AppliedOptions, Claim, Result, Versions
from upheld.core.schema.validation import parse_verify_request
from upheld.core.settings import CoreSettings
from upheld.core.sources.cache import IndexCache

__all__ = ["RULES_VERSION", "Verifier", "verify"]

_ANALYSIS_SECONDS = 2.0
_USES_LOCAL_MODEL = ("local", "cascade")
_USES_GATEWAY = ("llm", "cascade")


class Verifier:
    """Long-lived, since it owns the model's process. Runs one request at a time."""

    def __init__(
        self, settings: CoreSettings | None = None, model: ModelSettings | None = None, *, judge: Judge | None = None
    ) -> None:
        """A `judge` takes the place of the local one, and no model is loaded."""
        self.settings = settings or CoreSettings()
        self.model_settings = model or ModelSettings()
        self._judge = judge
        self._readers = Readers(self.model_settings)
        self._vectors: WordVectors | None = None
        self._indexes = IndexCache()

    @property
    def has_models(self) -> bool:
        """Far quicker than `pull`, which hashes the adapters to find their folders."""
        return all(model.is_prepared for model in self._readers.processes)

    def warm_up(self) -> None:
        """Loads the small reader now, not at the first claim that needs it. Never downloads."""
        self._readers.start()

    def close(self) -> None:
        self._readers.close()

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
        scores: ScoreCache | None = None,
    ) -> Result:
        """`on_round` sees progress, and may raise to stop the run.

        An earlier attempt's `decided` claims and `discarded_quotes` are kept, unless `decided_under` other versions.
        The rows of a batch share their `scores`, so that a pair which they repeat is read once.
        """
        options, settings = request.options, self.settings
        ends_at = time.monotonic() + (options.budget.max_seconds or settings.max_seconds)
        uses_model = options.judge in _USES_LOCAL_MODEL and self._judge is None
        index = self._indexes.get(account, request.sources, self._word_vectors() if uses_model else None)
        context = read_request(request, index)
        scores = scores or ScoreCache()
        rounds = Rounds(self._judges(context, remote, scores), settings, ends_at)
        llm = remote.model if remote and options.judge == "llm" else None
        model = self._readers.name(with_large=options.effort != "fast") if uses_model else llm
        versions = Versions(rules=RULES_VERSION, model=model)
        progress = Progress(request, context.statements, request_id or str(uuid.uuid4()), salt or new_salt(), versions)
        if decided_under in (None, versions):
            progress.resume(decided, discarded_quotes)

        def result() -> Result:
            return progress.result(remote.costs() if remote else [])

        affordable = deque(progress.undecided()[: options.budget.max_claims or settings.max_claims])
        while affordable and rounds.seconds_left > 0:
            if on_round:
                on_round(result())
            checks: dict[int, ClaimCheck] = {}
            # Analysis takes time too, so a slow round is cut short, for the budget and `on_round` to be heard.
            pause_at = time.monotonic() + min(_ANALYSIS_SECONDS, rounds.seconds_left)
            while affordable and len(checks) < settings.round_claims and (not checks or time.monotonic() < pause_at):
                at = affordable.popleft()
                checks[at] = ClaimCheck(at, context, request.claims[at] if request.claims else None)
            rounds.settle(checks.values())
            for at, check in checks.items():
                progress.record(at, *decide(check, request.answer_text))
        for at in progress.undecided():
            progress.record(at, PENDING["budget"])
        checked = result().model_copy(update={"options": AppliedOptions(**dict(options))})
        again = partial(self.run, remote=remote, account=account, scores=scores)
        return Repairer(again, settings, ends_at, remote, on_round).add_to(request, checked)

    def _judges(self, request: RequestContext, remote: RemoteJudge | None, scores: ScoreCache) -> list[Judge]:
        name, threshold = request.options.judge, self.settings.judge_threshold
        judges: list[Judge] = []
        if name in _USES_LOCAL_MODEL:
            judges.append(self._judge or LocalJudge(self._readers, request.options, threshold, scores))
        if name in _USES_GATEWAY:
            if remote is None:
                raise ValueError(f"judge {name!r} needs `remote`")
            judges.append(QuotingJudge(remote, request, self.settings))
        return judges

    def _word_vectors(self) -> WordVectors | None:
        # A missing model is reported by the claims that need it, which stay pending.
        with suppress(ModelError):
            self._vectors = self._vectors or WordVectors(self._readers.english_settings)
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
        if request.options.judge in _USES_LOCAL_MODEL and not verifier.has_models:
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
