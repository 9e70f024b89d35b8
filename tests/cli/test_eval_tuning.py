"""`upheld eval`: every strictness from one run, the advice, and the page."""

import json
import random

import pytest
from support.files import write_lines
from support.processes import upheld

from upheld.cli.scoring import findings
from upheld.cli.scoring.decisions import score_rows
from upheld.cli.scoring.labels import Label
from upheld.cli.scoring.tuning import advise
from upheld.core.schema.result import DOUBT_LIMITS


def result(doubts, strictness="balanced", tolerated=0, by_code=None, small_talk=None):
    """What the gate makes of claims with these doubts, of one that code decided, and of a sentence of small talk."""
    limit = DOUBT_LIMITS[strictness]
    is_claim = small_talk is not None and small_talk >= limit
    claims = [
        {
            "doubt": doubt,
            "verdict": "supported" if doubt < limit else "unverifiable",
            "provenance": {"rule_id": "judge"},
        }
        for doubt in [*doubts, *[small_talk] * is_claim]
    ]
    stopped = sum(claim["verdict"] != "supported" for claim in claims) > tolerated or by_code == "contradicted"
    if by_code:
        claims.append({"verdict": by_code, "answer_start": 4, "answer_end": 9, "provenance": {"rule_id": "figure"}})
    return {
        "status": "completed",
        "release_recommendation": "revise" if stopped else "allow",
        "options": {"strictness": strictness, "thresholds": {"max_unverifiable": tolerated}},
        "claims": claims,
        "non_claims": [] if is_claim else [{"verdict": "not_a_claim", "doubt": small_talk}],
    }


def scored(good, bad):
    """Rows with one claim each, from their doubts."""
    rows = dict(enumerate([*((True, doubt) for doubt in good), *((False, doubt) for doubt in bad)]))
    labels = {str(number): Label(("set",), is_good, False, False, ()) for number, (is_good, _) in rows.items()}
    return score_rows(labels, [{"custom_id": number, "result": result([row[1]])} for number, row in rows.items()])


def test_a_run_under_any_strictness_tells_what_each_other_would_decide():
    draw, label = random.Random(0), Label(("set",), True, False, False, ())
    for _ in range(300):
        doubts = [draw.randrange(11) / 10 for _ in range(draw.randrange(4))]
        rest = draw.randrange(3), draw.choice([None, "supported", "contradicted"]), draw.choice([None, 0.1, 0.4, 0.6])
        (row,) = score_rows(
            {"a": label}, [{"custom_id": "a", "result": result(doubts, draw.choice([*DOUBT_LIMITS]), *rest)}]
        )
        for name, limit in DOUBT_LIMITS.items():
            assert row.is_right(limit) == (result(doubts, name, *rest)["release_recommendation"] == "allow")


@pytest.mark.parametrize(("goal", "expected"), [(70, "strict"), (85, "balanced"), (95, "lenient"), (99.5, None)])
def test_the_strictest_level_that_meets_the_goal_is_advised(goal, expected):
    advice = advise(scored([0.1] * 800 + [0.4] * 100 + [0.6] * 90 + [0.9] * 10, [0.4, 0.6, 0.9] * 20), goal)
    assert (advice.strictness, advice.warnings) == (expected, [])
    assert advice.held_out.passed.value == {"strict": 80, "balanced": 90}.get(expected, 99)


def test_a_goal_that_is_only_just_met_on_few_rows_is_warned_of():
    rows = scored([0.1] * 17 + [0.4] * 3, [0.4, 0.9])
    advice = advise(rows, 85)
    assert advice.strictness == "strict" and advice.held_out.passed.low < 85
    few, unsure = advice.warnings
    assert few.startswith("Too few rows to rely on: 20 good and 2 bad") and "not assured" in unsure
    assert advise(rows[::-1], 85) == advice
    assert findings.as_json(rows, 85)["(all rows)"]["advice"]["held_out"]["passed"]["low"] < 85


def test_faults_are_located_rules_are_blamed_and_the_page_shows_wrong_rows_as_text(tmp_path):
    row = {"answer": "The <script>x</script> fee", "sources": ["</p><img src=x>"], "dataset": "<b>"}
    cases = {
        "found": ("not_supported", [{"start": 8, "end": 12}], result([], by_code="contradicted")),
        "lucky": ("not_supported", [{"start": 9, "end": 12}], result([], by_code="contradicted")),
        "missed": ("not_supported", [{"start": 0, "end": 3}], result([0.4])),
        "<i>alarm": ("supported", [], result([0.6])),
        "twice": ("supported", [], result([0.6], by_code="contradicted")),
    }
    rows = [row | {"id": name, "label": label, "spans": spans} for name, (label, spans, _) in cases.items()]
    lines = [{"custom_id": name, "result": case[2]} for name, case in cases.items()]
    command = "eval", write_lines(tmp_path / "rows.jsonl", rows), "--results", write_lines(tmp_path / "r.jsonl", lines)
    figures = json.loads(upheld(*command, "--json", "--html", tmp_path / "page.html", check=True).stdout)["<b>"]
    assert round(figures["located"]["value"]) == 33
    assert figures["rules"] == {
        "judge": {"false_alarms": 2, "alone": 1, "caught": 0},
        "figure": {"false_alarms": 1, "alone": 0, "caught": 2},
    }
    levels = figures["strictness"]
    assert (levels["lenient"]["passed"]["value"], levels["strict"]["caught"]["value"]) == (50, 100)

    page = (tmp_path / "page.html").read_text()
    assert "<polyline" in page and "<mark>The</mark> &lt;script&gt;" in page and "&lt;i&gt;alarm" in page
    assert not any(text in page for text in ("<script", "<img", "lucky"))
    printed = upheld(*command, "--pass-at-least", "50", check=True).stdout
    assert "use strictness lenient" in printed and "Too few rows" in printed
    assert "is the input" in upheld(*command, "--html", command[-1]).stderr
