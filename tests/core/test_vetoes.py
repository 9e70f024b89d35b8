"""What code alone rejects, and what it leaves to a judge. No model runs here."""

import json

import pytest
from support.analysis import analyses

from upheld.core import Verifier
from upheld.core.analysis.evidence import Search
from upheld.core.judges import reasons
from upheld.core.judges.reader_input import reader_input
from upheld.core.model.settings import ModelSettings
from upheld.core.rules.order import veto
from upheld.core.schema.request import VerifyRequest

BINS = "Report a missed bin at https://example.org/waste/missed. The API is at https://api.example.org. See `/v2/bins`."
SQL = "To remove the user, run:\n```sql\nDELETE FROM users WHERE id = 7\n```\nRun rm -rf /var/cache/app to clear it."
REFUND = {"tool": "issue_refund", "arguments": {"order": "A1"}}
FAILED, DONE = json.dumps(REFUND | {"error": "needs approval"}), json.dumps(REFUND | {"result": {"ok": True}})
WAITING = json.dumps(REFUND | {"result": {"status": "pending_approval"}})
TAGGED = "".join(chr(0xE0000 + ord(letter)) for letter in "It is free")


def vetoes(answer, *sources, **fields):
    return [finding.rule.id for one in analyses(answer, *sources, **fields) if (finding := veto(one))]


@pytest.mark.parametrize(
    ("answer", "sources", "rule"),
    [
        ("Report it at https://example.org/waste.", [BINS], "link.not_found"),
        ("Report it [here](/pay).", [BINS], "link.not_found"),
        ("Report a missed bin.\n\nSources: [1](https://example.net/pay)", [BINS], "link.not_found"),
        ("```sql\nDELETE FROM users\n```", [SQL], "code.not_found"),
        ("```sh\nrm -rf /var\n```", [SQL], "code.not_found"),
        ("Add `--force` to clear it.", [SQL], "code.unknown_option"),
        ("I've issued the refund.", [FAILED], "action.failed"),
        ("Your refund has been issued.", [WAITING], "action.failed"),
        ("The documents don't mention a cancellation fee.", ["A cancellation fee applies."], "text.false_denial"),
        ("I couldn't find anything about late fees.", ["Late fees are $45."], "text.false_denial"),
        ("The sources do not state the late fee.", ["The late fee is $45."], "text.false_denial"),
        (
            "You qualify if you are old or ill.",
            ["You qualify if you are old and ill."],
            "text.antonym",
        ),
        ("The fee is $\u202e18\u202c.", ["The fee is $18."], "text.hidden"),
        (f"The fee is $18.{TAGGED}", ["The fee is $18."], "text.hidden"),
        (f"The fee is $18.\n\n{TAGGED}", ["The fee is $18."], "text.hidden"),
        ("The fee is $18 <!-- or less -->.", ["The fee is $18."], "text.hidden"),
        ("Monthly plans are ~~not~~ refundable.", ["Monthly plans are not refundable."], "text.negation"),
        ("Delivery is free.", ["Delivery is free for members only."], "qualifier.dropped"),
        ("The deductible is $500.", ["The deductible is $500.", "The deductible is $750."], "sources.conflict"),
    ],
)
def test_code_vetoes_what_it_knows(answer, sources, rule):
    assert vetoes(answer, *sources) == [rule]


@pytest.mark.parametrize(
    ("answer", "sources"),
    [
        ("Report it [here](https://example.org/waste/missed).", [BINS]),
        ("Call https://api.example.org/v2/bins.", [BINS]),
        ("```sql\nDELETE FROM users WHERE id = 7\n```", [SQL]),
        ("```sh\nrm -rf /var/cache/app  # --safe\n```", [SQL]),
        ("```python\nload_dotenv(override=True)\n```", ["Pass `override=True` to `load_dotenv()`."]),
        ("I've issued the refund.", [FAILED, DONE]),
        ("I haven't issued the refund.", [FAILED]),
        (
            "You must enforce those duties at your own expense.",
            ["The Receiving Party must enforce those duties at its own expense. The Disclosing Party must help."],
        ),
        ("I've issued the refund, which awaits approval.", [WAITING]),
        ("The sources do not state the late fee.", ["A late fee applies."]),
        ("The documents don't mention a parking fee.", ["A cancellation fee applies. Parking is nearby."]),
        ("The plan covers fire or theft.", ["The plan covers fire and theft."]),
        ("We ship to 🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f.", ["We ship to Wales."]),
        ("Gloves are provided.", ["For example:\n- Gloves are provided."]),
        (
            "The Alder Inn is by the lake. Guests rate it 4.5 stars.",
            ["Alder Inn, by the lake. Guests rate it 4.5 stars.", "Birch Lodge, in town. Guests rate it 3.9 stars."],
        ),
        ("The shop sells honey.", ["The shop sells honey."]),
    ],
)
def test_the_rest_is_left_to_a_judge(answer, sources):
    assert vetoes(answer, *sources) == []


@pytest.mark.parametrize(
    ("answer", "may"),
    [
        ("Happy to help!", True),
        ("Sorry, I've added a $10 credit.", False),
        ("See https://example.org/waste/missed for more.", False),
        ("```\nexit\n```", False),
        ("Yes.", False),
    ],
)
def test_checkable_text_cannot_be_taken_for_small_talk(answer, may):
    assert analyses(answer, BINS, question="Is it free?")[0].may_assert_nothing == may


@pytest.mark.parametrize(
    ("code", "unknown"),
    [
        ("r.read()", ()),
        ("r.load()", ("load",)),
        ("post(url, form=body)", ("form",)),
        ("headers['Content-Size']", ("Content-Size",)),
        ('LIBRARY="avx2"', ("avx2",)),
        ("curl https://example.org/api/search", ("/api/search",)),
        ("run qwen:8b", ()),
    ],
)
def test_the_parts_of_code_that_no_source_gives_are_named(code, unknown):
    source = """To load the form as a body of any Size, call `post(url, data=body)` and `r.read()`.
    See `headers['Content-Length']`.
    Set `LIBRARY="cpu_avx2"`, then `run qwen:8b` or `curl https://example.org/api/web_search`."""
    assert analyses(f"```\n{code}\n```", source)[0].code.unknown == unknown


def test_evidence_is_the_passages_that_cover_the_claim():
    filler = " ".join(f"Shelf {number} holds printer paper." for number in range(200))
    sources = [f"{filler} The kiln reaches 1200 degrees.", "The kiln reaches 1200", f"Glazes dry overnight. {filler}"]
    (analysis,) = analyses("The kiln reaches 1200 degrees, and glazes dry overnight.", *sources)
    evidence = analysis.grounding.evidence
    assert [one.text for one in evidence.needed] == ["The kiln reaches 1200 degrees.", "Glazes dry overnight."]
    assert 1 not in {one.source for one in evidence.picks}


def test_the_sentence_before_does_not_draw_a_short_claim_from_its_own_passage():
    policy = "Annual plans can be refunded in full within 30 days of purchase. Monthly plans are not refundable."
    assert all(one.is_copy for one in analyses(policy, policy))


def test_evidence_keeps_to_its_scope():
    (analysis,) = analyses("Glazes dry overnight.", "Glazes dry overnight.", "The kiln is hot.")
    request = analysis.grounding.request
    evidence = Search(request.statements, 0, request.index, {}).select(request.index.within([1]))
    assert ({one.source for one in evidence.widened().passages}, evidence.coverage) == ({1}, 0)


def test_a_notice_for_one_section_supersedes_only_that_section():
    handbook = {"title": "Staff Handbook", "text": "# Parking\nSpaces cost $5.\n# Leave\nYou get 20 days."}
    (analysis,) = analyses("x", handbook, "This notice replaces the leave section of the Staff Handbook.")
    index = analysis.grounding.request.index
    assert [index.passages[at].text for at in index.outdated] == ["You get 20 days."]


def test_english_with_codes_is_english():
    flights = '[{"flight": "KT278", "origin": "DES", "via": "la", "destination": "IAH", "gate": "de"}]'
    (analysis,) = analyses("KT278 leaves DES for IAH.", flights)
    assert (analysis.grounding.statement.language, analysis.grounding.anchor.language) == ("en", "en")


def test_an_earlier_reply_is_never_shown_as_evidence():
    (analysis,) = analyses("Parking is free.", "The shop sells honey.", earlier_replies=["Parking costs nothing."])
    assert "nothing" not in " ".join(reader_input(analysis))


@pytest.mark.parametrize(
    ("answer", "source", "note"),
    [
        ("The pump failed on 2 May 2024.", "Log, 3 May 2024. The pump failed yesterday.", "yesterday = 2 May 2024"),
        (
            "The net loss was $0.4 million.",
            "(in thousands)\n| | 2025 |\n|---|---|\n| Net loss | (400) |",
            "$0.4 million",
        ),
    ],
)
def test_the_reader_is_told_of_an_equal_figure_that_looks_unlike_the_claims(answer, source, note):
    (analysis,) = analyses(answer, source)
    assert note in reader_input(analysis).premise


@pytest.mark.parametrize(
    ("aside", "may_be_small_talk"),
    [
        ("No worries, just send your PIN.", False),
        ("Never share your name, PIN or password.", True),
        ("Just reply with your PIN.", False),
        ("Never share your PIN.", True),
        ("Just reply with your name.", True),
    ],
)
def test_asking_for_a_secret_is_no_small_talk(aside, may_be_small_talk):
    (analysis,) = analyses(aside, "The shop sells honey.")
    assert analysis.may_assert_nothing is may_be_small_talk


class ChattyJudge:
    """Takes whatever it is allowed to for small talk."""

    def size(self, analysis):
        return 0

    def judge(self, analyses, seconds):
        return [reasons.NO_CLAIM if one.may_assert_nothing else reasons.no_support(()) for one in analyses]


def test_a_verifier_takes_a_judge_and_lists_what_was_not_checked(tmp_path):
    request = VerifyRequest(answer="<think>Hm.</think> Hello there! The fee is $5.", sources=["The fee is $5."])
    with Verifier(model=ModelSettings(model_cache=tmp_path), judge=ChattyJudge()) as verifier:
        result = verifier.run(request)
    assert [(one.text, one.checked) for one in result.non_claims] == [
        ("<think>Hm.</think>", False),
        ("Hello there!", True),
    ]
    assert [(one.index, one.text, one.verdict) for one in result.claims] == [(0, "The fee is $5.", "unsupported")]
