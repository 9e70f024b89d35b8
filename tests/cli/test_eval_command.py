import json

import pytest
from support.files import FAITHFUL, WRONG_NUMBER, write_lines
from support.processes import upheld

from upheld.cli.scoring.tally import Share

FIGURES = ["n", "caught", "passed", "balanced", "f1", "verdict", "qualifier", "unfinished"]


def line(custom_id, recommendation, status="completed", **claim):
    result = {"status": status, "release_recommendation": recommendation, "claims": [claim]}
    return {"custom_id": custom_id, "result": result}


def test_existing_results_are_scored_by_data_set_and_pool(tmp_path):
    labelled = [
        {"id": "good", "dataset": "faq_en", "label": "supported"},
        {"id": "uncited", "dataset": "faq_en", "label": "Supported"},
        {"id": "blocked", "dataset": "faq_en", "label": "supported"},
        {"id": "wrong", "dataset": "faq_en", "label": "not_supported", "fine_label": "contradicted"},
        {"id": "missed", "dataset": "faq_en", "label": "not_supported", "reason": "qualifier_loss"},
        {"id": "partial", "dataset": "faq_de", "label": "not_supported"},
        {"id": "absent", "label": "supported"},
    ]
    results = [
        line("good", "allow"),
        line("uncited", "cite_required"),
        line("blocked", "human_review"),
        line("wrong", "revise", verdict="contradicted"),
        line("missed", "allow"),
        line("partial", "revise", status="partial"),
    ]
    files = write_lines(tmp_path / "mine.jsonl", labelled), write_lines(tmp_path / "results.jsonl", results)
    table = json.loads(upheld("eval", files[0], "--results", files[1], "--pool", "faq_", "--json", check=True).stdout)

    values = {
        name: [
            round(figure["value"], 1) if isinstance(figure, dict) else figure for figure in map(figures.get, FIGURES)
        ]
        for name, figures in table.items()
    }
    assert values == {
        "faq_en": [5, 50, 66.7, 58.3, 50, 100, 0, 0],
        "faq_de": [1, 0, None, None, 0, None, None, 1],
        "mine.jsonl": [1, None, 0, None, None, None, None, 1],
        "faq (pooled)": [6, 33.3, 66.7, 50, 40, 100, 0, 1],
    }
    assert all(f["low"] <= f["value"] <= f["high"] for f in map(table["faq_en"].get, FIGURES[1:-1]))


@pytest.mark.parametrize(
    ("hits", "rows", "low", "high"), [(50, 100, 40.38, 59.62), (0, 20, 0, 16.11), (9, 10, 59.58, 98.21)]
)
def test_intervals_are_wilsons(hits, rows, low, high):
    assert Share(hits, rows).estimate()[1:] == pytest.approx((low, high), abs=0.01)


def test_several_files_are_checked_and_scored(tmp_path):
    good = write_lines(tmp_path / "good.jsonl", [FAITHFUL | {"label": "supported", "dataset": "refunds"}])
    bad = write_lines(tmp_path / "bad.jsonl", [WRONG_NUMBER | {"label": "contradicted", "dataset": "refunds"}])
    ran = upheld("eval", good, bad, "--judge", "rules", "-o", tmp_path / "results.jsonl", check=True)
    assert ran.stdout.splitlines()[1].split()[:6] == ["refunds", "2", "100.0", "(21-100)", "100.0", "(21-100)"]
    assert len((tmp_path / "results.jsonl").read_text().splitlines()) == 2


def test_a_label_that_could_mean_either_is_refused(tmp_path):
    ran = upheld("eval", write_lines(tmp_path / "rows.jsonl", [FAITHFUL | {"label": 1}]))
    assert ran.returncode == 2
    assert "line 1: the label column must say supported or not_supported" in ran.stderr
