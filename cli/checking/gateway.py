"""Rows that need the LLM gateway. Nobody is waiting on one, so it sits out a rate limit rather than fail."""

import time

from upheld.core.answers.run import run_answer
from upheld.core.llm.errors import RateLimited
from upheld.core.llm.gateway import Gateway
from upheld.core.llm.judge import LlmJudge
from upheld.core.llm.settings import LlmSettings
from upheld.core.model.score_cache import ScoreCache
from upheld.core.schema.answers import AnswerRequest
from upheld.core.schema.request import SourcedRequest, VerifyRequest
from upheld.core.schema.result import Claim, ProviderCost, Result
from upheld.core.verifier import Verifier

MOST_WAITS = 10


def run_with_gateway(request: SourcedRequest, verifier: Verifier, settings: LlmSettings, scores: ScoreCache) -> Result:
    spent: list[ProviderCost] = []
    decided: list[Claim] = []
    discarded = 0

    def keep(snapshot: Result) -> None:
        nonlocal discarded
        discarded = snapshot.discarded_quotes
        decided[:] = [claim for claim in snapshot.claims if claim.verdict != "pending"]

    def attempt(*, defer: bool) -> Result:
        gateway = Gateway.for_request(request, verifier.settings, settings, defer=defer, spent=tuple(spent))
        assert gateway
        try:
            if isinstance(request, AnswerRequest):
                return run_answer(request, verifier, gateway)
            assert isinstance(request, VerifyRequest)
            return verifier.run(
                request,
                remote=LlmJudge(gateway),
                decided=tuple(decided),
                discarded_quotes=discarded,
                on_round=keep,
                scores=scores,
            )
        finally:
            spent[:] = gateway.costs()

    for _ in range(MOST_WAITS):
        try:
            return attempt(defer=True)
        except RateLimited as limited:
            time.sleep(limited.retry_after)
    return attempt(defer=False)
