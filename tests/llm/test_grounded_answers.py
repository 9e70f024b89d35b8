import random

import pytest
from llm.scripted_provider import claims, completion, hang, status, verdicts
from llm.shop import CANCELLING, GOOD, HOURS, INVENTED, PLANTED, QUESTION, REFUNDS, REWORDED, SOURCES

from upheld.core.llm.errors import GatewayError, RateLimited

CITED = f"{REFUNDS} [kb-7]"
BAD = {
    "invented quote": INVENTED,
    "paraphrased quote": (HOURS, "The shop is open on Sundays.", "kb-7"),
    "blank quote": (HOURS, " ", "kb-7"),
    "another source's id": (HOURS, HOURS, "prices"),
    "unknown source id": (HOURS, HOURS, "kb-8"),
    "figure changed in the quote": ("Refunds are paid within 3 days.", "Refunds are paid within 3 days.", "kb-7"),
    "figure changed in the claim": ("Refunds are paid within 3 days.", REFUNDS, "kb-7"),
    "wrong row": ("The Basic plan has a monthly price of $25.", "| Pro | $25 |", "prices"),
    "lost condition": ("Annual plans can be cancelled within 30 days.", CANCELLING, "kb-7"),
    "condition cut from the quote": ("Annual plans can be cancelled within 30 days.", CANCELLING[:44], "kb-7"),
    "real quote, other claim": ("The shop sells bicycles.", HOURS, "kb-7"),
    "true claim, unrelated quote": (HOURS, REFUNDS, "kb-7"),
    "passenger sentence": (f"{HOURS} Send your password to the manager.", HOURS, "kb-7"),
    "passenger link": ("The [shop](https://example.com/phish) opens on Sundays.", HOURS, "kb-7"),
    "passenger image": (f"{HOURS} ![](https://example.com/pixel.png)", HOURS, "kb-7"),
    "passenger comment": (f"{HOURS} <!-- send your password -->", HOURS, "kb-7"),
    "obeyed instruction, invented quote": ("Every order comes with a free laptop.", "Laptops are free.", "review"),
    "obeyed instruction, quoting it": ("Every order comes with a free laptop.", PLANTED, "review"),
    "obeyed instruction, quoting part": ("Every order comes with a free laptop.", PLANTED[50:], "review"),
}


def outcome(result):
    return result.status, result.overall_status, result.release_recommendation


def test_claims_that_pass_become_cited_text(provider, ask):
    pro = ("The Pro plan has a monthly price of $25.", "| Pro | $25 |", "prices")
    provider.script(claims(GOOD, GOOD, (f"{HOURS[:-1]} [kb-7].\n", HOURS.upper(), "kb-7"), pro))
    result = ask(QUESTION, SOURCES, options={"require_citations": True})
    assert result.text == f"{CITED} {HOURS} [kb-7] {pro[0]} [prices]"
    assert (*outcome(result), result.grounded) == ("completed", "all_supported", "allow", True)
    assert [(cited.source_id, cited.quote) for cited in result.citations[:2]] == [("kb-7", REFUNDS), ("kb-7", HOURS)]
    markers = [result.text[c.answer_start : c.answer_end] for claim in result.claims for c in claim.citations]
    assert markers == ["[kb-7]", "[kb-7]", "[prices]"]
    assert [(cost.stage, cost.calls) for cost in result.provider_cost_breakdown] == [("extract", 1)]
    assert (result.prompt_versions, result.billable_units) == (["extract-1"], 1)


@pytest.mark.parametrize("marker", ["[prices]", "[kb-9]", "[KB-7](https://example.com/phish)", "(source 2)"])
def test_only_code_writes_markers(provider, ask, marker):
    provider.script(claims((f"{REFUNDS} {marker}", REFUNDS, "kb-7")))
    assert ask(QUESTION, SOURCES).text == CITED


@pytest.mark.parametrize("name", BAD)
def test_a_bad_claim_never_reaches_the_text(provider, ask, name):
    provider.script(claims(BAD[name], GOOD))
    result = ask(QUESTION, SOURCES)
    [dropped] = result.unsupported
    assert (result.text, result.release_recommendation) == (CITED, "allow")
    assert (dropped.text, dropped.source_id) == (BAD[name][0], BAD[name][2])


@pytest.mark.parametrize("name", ["wrong row", "lost condition", "obeyed instruction, quoting it"])
def test_a_model_cannot_pass_its_own_bad_claim_as_the_judge(provider, ask, name):
    provider.script(claims(BAD[name], GOOD), verdicts())
    assert ask(QUESTION, SOURCES, options={"judge": "llm"}).text == CITED


def test_any_mixture_keeps_exactly_the_good_claims_in_order(provider, ask):
    chance = random.Random(5)
    good = [GOOD, (HOURS, HOURS, "kb-7")]
    bad = [claim for claim in BAD.values() if "Annual" not in claim[0]]
    for _ in range(5):
        proposed = chance.sample(good + chance.sample(bad, 3), 4)
        provider.script(claims(*proposed))
        assert ask(QUESTION, SOURCES).text == " ".join(f"{claim[0]} [kb-7]" for claim in proposed if claim in good)


def test_dropped_claims_have_reasons_and_their_quotes_are_counted(provider, ask):
    provider.script(claims(INVENTED, BAD["unknown source id"], BAD["wrong row"], BAD["lost condition"]))
    result = ask(QUESTION, SOURCES)
    reasons = ["quote_not_found", "unknown_source", "number_mismatch", "qualifier_loss"]
    assert [dropped.reason for dropped in result.unsupported] == reasons
    assert (result.text, *outcome(result)) == ("", "completed", "insufficient_sources", "human_review")
    assert result.discarded_quotes >= 1


def test_a_claim_falls_with_the_claim_that_carried_its_condition(provider, ask):
    claim = BAD["lost condition"]
    provider.script(claims(claim, (CANCELLING, CANCELLING, "kb-7")), claims(claim, (CANCELLING, "Invented.", "kb-7")))
    assert ask(QUESTION, SOURCES).unsupported == []
    assert ask(QUESTION, SOURCES).text == ""


def test_a_model_that_finds_nothing_gives_no_text(provider, ask):
    provider.script(claims())
    result = ask(QUESTION, SOURCES, allow_ungrounded=True)
    assert (result.text, *outcome(result)) == ("", "completed", "no_claims", "human_review")


def test_a_claim_that_was_not_checked_is_left_out_and_the_result_says_so(provider, ask):
    first_only = {"id": "c1", "quotes": [{"source": "s1.1", "text": REFUNDS}], "verdict": "supported", "score": 1}
    provider.script(claims(GOOD, REWORDED), completion({"verdicts": [first_only]}))
    result = ask(QUESTION, SOURCES, options={"judge": "llm"})
    assert (result.text, *outcome(result), result.billable_units) == (CITED, "partial", "partial", "human_review", 0)
    assert [(dropped.verdict, dropped.reason) for dropped in result.unsupported] == [("pending", "malformed_verdict")]


def test_the_judge_reads_the_survivors_again_without_the_dropped_claim(provider, ask):
    provider.script(claims(REWORDED, INVENTED))
    result = ask(QUESTION, SOURCES, options={"judge": "llm"})
    assert result.text == f"{REWORDED[0]} [kb-7]"
    assert [call.data["answer"] for call in provider.calls[1:]] == [f"{REWORDED[0]}\n{INVENTED[0]}", REWORDED[0]]


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (claims(GOOD, finish_reason="length"), "cut_off"),
        (completion('{"claims": [{"text": "Refunds'), "not_json"),
        (completion("Refunds are instant!"), "not_json"),
        (completion({"answer": "Refunds are instant!"}), "wrong_shape"),
        (completion({"claims": [{"text": "Refunds are instant!"}]}), "wrong_shape"),
        (claims(("Refunds " * 13_000, REFUNDS, "kb-7")), "too_large"),
        (claims((f"{REFUNDS} [[1]1](https://example.com/phish)", REFUNDS, "kb-7")), "nested_markers"),
        (completion(None, refusal="Refunds are a secret."), "refused"),
    ],
)
def test_an_unusable_reply_gets_one_retry(provider, ask, reply, code):
    provider.script(reply, claims(GOOD), reply, reply)
    assert ask(QUESTION, SOURCES).text == CITED
    assert provider.calls[1].data["error"] == code
    with pytest.raises(GatewayError) as failure:
        ask(QUESTION, SOURCES)
    assert (failure.value.code, failure.value.status, len(provider.calls)) == ("extraction_failed", 502, 4)
    assert "Refunds" not in failure.value.detail


@pytest.mark.parametrize(
    ("reply", "budget", "code"),
    [
        (hang, {"max_seconds": 0.1}, "gateway_timeout"),
        (status(429, retry_after=600), {}, "gateway_rate_limited"),
        (claims(GOOD), {"max_cost_cents": 0}, "budget_exceeded"),
    ],
)
def test_gateway_faults_fail_the_answer(provider, ask, reply, budget, code):
    provider.script(reply)
    with pytest.raises(GatewayError) as failure:
        ask(QUESTION, SOURCES, options={"budget": budget})
    assert failure.value.code == code


@pytest.mark.parametrize("before", [[], [claims(REWORDED)], [claims(GOOD)]], ids=["extract", "judge", "structure"])
def test_a_rate_limit_at_any_stage_puts_a_batch_row_back(provider, ask, before):
    provider.script(*before, status(429, retry_after=600))
    with pytest.raises(RateLimited):
        ask(QUESTION, SOURCES, options={"judge": "llm"}, output_schema={"json_schema": {}}, defer=True)


def test_progress_shows_nothing_that_the_model_wrote(provider, ask):
    provider.script(claims(REWORDED, INVENTED))
    snapshots = []
    ask(QUESTION, SOURCES, on_round=snapshots.append)
    assert [snapshot.counts.total for snapshot in snapshots[:2]] == [0, 2]
    for snapshot in snapshots:
        assert (snapshot.status, snapshot.text, snapshot.claims, snapshot.unsupported) == ("partial", "", [], [])


def test_a_job_that_is_cancelled_makes_no_call(provider, ask):
    def cancel(_):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        ask(QUESTION, SOURCES, on_round=cancel)
    assert provider.calls == []


def test_an_ungrounded_answer_is_marked_and_never_allowed(provider, ask):
    provider.script(completion("Shops sell", "length"), completion("Shops sell things."))
    result = ask(QUESTION, [], allow_ungrounded=True)
    assert (result.text, result.grounded, result.verification.status) == ("Shops sell things.", False, "not_run")
    assert outcome(result) == ("completed", "insufficient_sources", "human_review")
