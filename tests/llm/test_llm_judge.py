import pytest
from llm.scripted_provider import completion, hang, status

from upheld.core.judges.remote import Conversation, Hints, Opinion, Query, Quote, SourceText
from upheld.core.llm.errors import RateLimited
from upheld.core.llm.judge import LlmJudge

HOURS = SourceText(0, "kb-1", "The shop opens at nine.")
PARKING = SourceText(1, "kb-2", "Parking is free.", is_whole=False)
CONVERSATION = Conversation("When?", "It opens at nine. You can park for nothing.", ("Hello!",))
QUERIES = [
    Query("It opens at nine.", (HOURS,), may_assert_nothing=False),
    Query("You can park for nothing.", (PARKING, HOURS), hints=Hints(maybe_dropped=("on Sundays",))),
]
GOOD = {"id": "c2", "quotes": [{"source": "s2.1", "text": "is free"}], "verdict": "supported", "score": 1}
OPINION = Opinion("supported", 1.0, (Quote(1, "is free"),))
FIRST = {**GOOD, "id": "c1"}


def judge(gateway, seconds=60):
    return LlmJudge(gateway).judge(CONVERSATION, QUERIES, seconds)


def test_one_call_covers_a_round_and_sends_each_text_once(provider, open_gateway):
    provider.script(completion({"verdicts": [GOOD, {**FIRST, "verdict": "unsupported", "quotes": []}]}))
    assert judge(open_gateway()) == [Opinion("unsupported", 1.0), OPINION]
    [call] = provider.calls
    assert call.data == {
        "sources": [
            {"id": "s1", "name": "kb-1", "text": HOURS.text},
            {"id": "s2.1", "name": "kb-2", "excerpt": True, "text": PARKING.text},
        ],
        "earlier_replies": ["Hello!"],
        "question": "When?",
        "answer": CONVERSATION.answer,
        "claims": [
            {"id": "c1", "text": QUERIES[0].claim, "needs_quote": True, "only_sources": ["s1"]},
            {"id": "c2", "text": QUERIES[1].claim, "hints": {"maybe_dropped": ["on Sundays"]}},
        ],
    }


@pytest.mark.parametrize(
    "entries",
    [
        [],
        [FIRST, FIRST],
        [FIRST, {"id": "c1"}],
        ["c1"],
        *[[{**FIRST, "id": name}] for name in ("c3", 1, ["c1"], None)],
        *[[{**FIRST, "verdict": verdict}] for verdict in ("SUPPORTED", "pending", True, None)],
        *[[{**FIRST, "score": score}] for score in ("0.9", True, None, 95, -0.1)],
        *[[{**FIRST, "quotes": quotes}] for quotes in (None, ["nine"], [{"source": "s1"}])],
        [{**FIRST, "formulas": [9]}],
    ],
)
def test_a_faulty_entry_leaves_only_its_own_claim_pending(provider, open_gateway, entries):
    provider.script(completion({"verdicts": [*entries, GOOD]}))
    assert judge(open_gateway()) == ["malformed_verdict", OPINION]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion("All supported!"), "malformed_verdict"),
        (completion([FIRST, GOOD]), "malformed_verdict"),
        (completion({"verdicts": [{**FIRST, "score": float("nan")}]}), "malformed_verdict"),
        (completion(None, refusal="No."), "malformed_verdict"),
        (status(401), "judge_unavailable"),
        (status(429, retry_after=600), "judge_unavailable"),
    ],
)
def test_an_unusable_reply_leaves_the_round_pending(provider, open_gateway, reply, reason):
    provider.script(reply)
    assert judge(open_gateway()) == [reason, reason]


def test_deadline_and_budget_are_told_apart(provider, open_gateway):
    provider.script(hang)
    assert judge(open_gateway(), 0.1) == ["deadline", "deadline"]
    assert judge(open_gateway(0)) == ["budget", "budget"]


def test_a_job_that_can_wait_hears_of_the_rate_limit(provider, open_gateway):
    provider.script(status(429, retry_after=600))
    with pytest.raises(RateLimited):
        judge(open_gateway(defer=True))


def test_a_reply_that_is_cut_off_is_asked_for_once_more_in_halves(provider, open_gateway):
    cut_off = completion({"verdicts": [FIRST, GOOD]}, "length")
    provider.script(cut_off, cut_off, completion({"verdicts": [FIRST]}))
    assert judge(open_gateway()) == ["malformed_verdict", OPINION]
    assert [len(call.data["claims"]) for call in provider.calls] == [2, 1, 1]
