"""The LLM judge inside the verifier: it proposes, and code decides."""

from dataclasses import replace

import pytest
from llm.scripted_provider import completion, hang, status, verdicts
from llm.shop import HOURS, PLANTED, REFUNDS, REWORDED, SOURCES

from upheld.core import Verifier
from upheld.core.llm.errors import RateLimited
from upheld.core.llm.judge import LlmJudge
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding
from upheld.core.schema.request import VerifyRequest
from upheld.core.settings import CoreSettings

OPEN = REWORDED[0]
ALSO_OPEN = "The parcel came in blue packaging."


@pytest.fixture
def check(open_gateway):
    def run(answer, judge="llm", verifier=None, **gateway):
        request = VerifyRequest(answer=answer, sources=SOURCES, options={"judge": judge})
        return (verifier or Verifier()).run(request, remote=LlmJudge(open_gateway(**gateway)))

    return run


def test_vetoes_go_first_and_one_call_covers_the_rest(provider, check):
    wrong = "The Basic plan has a monthly price of $25."
    result = check(f"{wrong} {OPEN} {ALSO_OPEN}", input_cents_per_million=100, output_cents_per_million=500)
    [call] = provider.calls
    assert len(call.data["claims"]) == 2
    assert [(claim.resolved_by, claim.passed) for claim in result.claims] == [("code", False), *[("llm", True)] * 2]
    provenance = result.claims[1].provenance
    assert (provenance.models, provenance.prompt_versions) == (["scripted-model"], ["judge-2"])
    assert any(HOURS in span.quote for span in provenance.spans)
    [cost] = result.provider_cost_breakdown
    assert (cost.stage, cost.cost_cents) == ("judge", 0.02)


@pytest.mark.parametrize("quote", ["Customers may visit on any day.", "The shop is open on Sundays."])
def test_support_with_a_quote_that_is_not_there_is_no_support(provider, check, quote):
    provider.script(verdicts(quote=quote))
    result = check(OPEN)
    assert (result.claims[0].passed, result.discarded_quotes > 0) == (False, True)
    assert quote not in result.model_dump_json()


@pytest.mark.parametrize(
    "reply",
    [
        completion({"verdicts": [{"id": "c1", "quotes": [], "verdict": "supported", "score": 1}]}),
        verdicts(quote=" "),
        verdicts(quote="."),
        verdicts(score=0.79),
        verdicts("contradicted", 1),
        verdicts("partially_supported"),
    ],
    ids=["no quote", "blank quote", "a full stop", "unsure", "sure of a contradiction", "partial"],
)
def test_only_sure_and_quoted_support_passes(provider, check, reply):
    provider.script(reply)
    assert check(OPEN).release_recommendation != "allow"


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("The Basic plan has a monthly price of $25.", "number_mismatch"),
        ("You get your money back within 3 days.", None),
        ("Annual plans can be cancelled within 30 days.", "qualifier_loss"),
        ("Every order comes with a free laptop.", None),
    ],
)
def test_rules_overrule_a_judge_that_supports_everything(provider, check, answer, reason):
    [claim] = check(answer).claims
    assert not claim.passed
    assert reason in (None, claim.failure_reason)
    assert all(PLANTED not in str(call.body) for call in provider.calls)


@pytest.mark.parametrize(
    ("reply", "budget", "reason", "truncated"),
    [
        (completion("Supported!"), 50, "malformed_verdict", False),
        (status(500), 50, "judge_unavailable", False),
        (verdicts(), 0, "budget", True),
    ],
)
def test_a_check_that_did_not_run_is_never_a_pass(provider, check, reply, budget, reason, truncated):
    provider.fallback = reply
    result = check(f"{REFUNDS} {OPEN}", budget_cents=budget)
    assert [(claim.verdict, claim.failure_reason) for claim in result.claims] == [("pending", reason)] * 2
    assert (result.status, result.release_recommendation) == ("partial", "human_review")
    assert result.verification.truncated == truncated


def test_a_round_that_hangs_is_tried_again_in_halves(provider, check):
    provider.script(hang)
    with Verifier(CoreSettings(round_deadline_seconds=1.5)) as verifier:
        assert check(f"{OPEN} {ALSO_OPEN}", verifier=verifier).release_recommendation == "allow"
    assert [len(call.data["claims"]) for call in provider.calls] == [2, 1, 1]


def test_a_rate_limit_reaches_a_caller_that_can_wait(provider, check):
    provider.script(status(429, retry_after=600))
    with pytest.raises(RateLimited):
        check(OPEN, defer=True)


class LocalStandIn:
    """Sure of the refunds, and unsure of all else."""

    def size(self, analyses):
        return 0

    def judge(self, analyses, seconds):
        sure = Finding(Rule.JUDGE_SUPPORTS, "", resolved_by="model")
        unsure = replace(sure, wants_second_opinion=True)
        return [sure if "Refunds" in analysis.grounding.statement.text else unsure for analysis in analyses]


def test_a_cascade_sends_what_the_local_judge_is_unsure_of_and_every_missing_figure(provider, check):
    invented = "Refunds carry a fee of $7.13."
    result = check(f"{REFUNDS} {OPEN} {invented}", "cascade", Verifier(judge=LocalStandIn()))
    assert [claim["text"] for call in provider.calls for claim in call.data["claims"]] == [OPEN, invented]
    assert [claim.resolved_by for claim in result.claims] == ["model", "llm", "code"]
    assert result.claims[2].failure_reason == "figure_not_found"
