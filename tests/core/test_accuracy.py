"""The shipped weights fit the readers' input, and keep their accuracy on cases that they were not trained on."""

import json

import pytest
from support.docs import ROOT

from upheld.core import Verifier
from upheld.core.judges.score import shipped_fit
from upheld.core.model.choice import SMALL_ADAPTER
from upheld.core.model.readers import Readers
from upheld.core.model.settings import ModelSettings
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import DOUBT_LIMITS

REFIT = "refit the score, and retrain if the readers' input changed much: see training/README.md"
SHOP, HONEY = "The shop sells cheese and honey.", "You can buy honey at the shop."


def test_the_weights_were_fitted_on_this_input(pulled_model, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from training.fingerprint import input_fingerprint

    assert Readers(ModelSettings()).adapters == shipped_fit().adapters, REFIT
    assert input_fingerprint() == shipped_fit().input_fingerprint, REFIT


def test_the_weights_stay_small_enough_to_ship():
    assert sum(file.stat().st_size for file in SMALL_ADAPTER.parent.iterdir()) <= 30_000_000


def is_right(row, result):
    failed = [claim for claim in result.claims if claim.verdict != "supported"]
    if row["label"] == "supported":
        return not failed
    spans = row.get("spans") or [{"start": 0, "end": len(row["answer"])}]
    return any(one.answer_start < span["end"] and span["start"] < one.answer_end for one in failed for span in spans)


@pytest.mark.parametrize(
    ("name", "rows", "least_passed", "least_located"), [("faults", 111, 0.9, 0.91), ("long_chat", 48, 0.33, 0.62)]
)
def test_accuracy_keeps_its_floor(check, name, rows, least_passed, least_located):
    outcomes = {"supported": [], "not_supported": []}
    for row in map(json.loads, (ROOT / f"bench/cases/{name}.jsonl").read_text("utf-8").splitlines()[:rows]):
        outcomes[row["label"]].append(
            is_right(row, check(row["answer"], *row["sources"], question=row.get("question")))
        )
    passed, located = (sum(right) / len(right) for right in outcomes.values())
    assert passed >= least_passed
    assert located >= least_located


@pytest.mark.parametrize(("effort", "readers"), [("fast", 1), ("standard", 1), ("thorough", 2)])
def test_effort_says_who_reads_a_plain_claim(check, effort, readers):
    (claim,) = check(SHOP, SHOP, effort=effort).claims
    assert (claim.verdict, len(claim.provenance.models)) == ("supported", readers)


def test_strictness_moves_the_limit_and_not_the_doubt(check):
    rows = map(json.loads, (ROOT / "bench/cases/long_chat.jsonl").read_text("utf-8").splitlines()[:4])
    for row in rows:
        doubts = set()
        for strictness, limit in DOUBT_LIMITS.items():
            result = check(row["answer"], *row["sources"], effort="fast", strictness=strictness)
            judged = [one for one in (*result.claims, *result.non_claims) if one.doubt is not None]
            doubts.add(frozenset((one.answer_start, one.doubt) for one in judged if not getattr(one, "citations", ())))
            assert all(one.doubt < limit for one in judged if one.verdict in ("supported", "not_a_claim"))
        assert len(doubts) == 1


def test_an_adapter_of_ones_own_gets_neither_the_fitted_score_nor_its_hit_rates(pulled_model, check):
    # The same tensors, so nothing new is prepared; named by the operator, it still counts as their own.
    with Verifier(model=ModelSettings(model_adapter=SMALL_ADAPTER)) as own:
        (claim,) = own.run(VerifyRequest(answer=HONEY, sources=[SHOP], options={"effort": "thorough"})).claims
    assert (claim.verdict, len(claim.provenance.models), claim.calibrated_confidence) == ("supported", 1, None)
    assert claim.doubt != check(HONEY, SHOP, effort="fast").claims[0].doubt
