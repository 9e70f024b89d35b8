"""Another source that disagrees in other words: which passage code picks, and what the readers make of it."""

from contextlib import closing
from statistics import mean

import pytest
from support.analysis import analyses
from support.docs import ROOT

from upheld.core.judges.disputes import dispute_doubt
from upheld.core.model.readers import Readers
from upheld.core.model.settings import ModelSettings

QUESTION = "How long can I keep a borrowed tent?"
CLAIM = "You can keep a borrowed tent for 14 days."
LOANS = {"title": "Kit loans", "text": "A borrowed tent may be kept for 14 days. Stoves are not lent."}
DISPUTE = "Nobody may hold on to a borrowed tent for longer than 7 days."
STORE = {"title": "Store rules", "text": f"The store is behind the boathouse. {DISPUTE}"}


def challenger(answer, *sources):
    found = analyses(answer, *sources, question=QUESTION)[0].challenger
    return found and found.text


def test_the_passage_with_another_value_is_picked():
    assert challenger(CLAIM, LOANS, STORE) == DISPUTE


@pytest.mark.parametrize(
    ("answer", "sources"),
    [
        (CLAIM, [LOANS]),
        (CLAIM, [LOANS, "The store is behind the boathouse."]),
        (CLAIM, [LOANS, "A borrowed tent is due back after 14 days. A torn tent must be reported within 2 days."]),
        (f"{CLAIM} The store rules, though, say 7 days.", [LOANS, STORE]),
        (CLAIM, [LOANS | {"title": "Kit loans, May 2024"}, STORE | {"title": "Store rules, May 2019"}]),
    ],
    ids=["one source", "no other value", "it agrees elsewhere", "the answer tells both", "it is the older"],
)
def test_no_reader_is_asked_without_cause(answer, sources):
    assert challenger(answer, *sources) is None


@pytest.mark.parametrize("effort", ["fast", "standard"])
def test_a_disputed_claim_goes_to_a_person_with_both_spans(check, effort):
    result = check(CLAIM, LOANS, STORE, question=QUESTION, effort=effort)
    (claim,) = result.claims
    assert (result.release_recommendation, claim.failure_reason) == ("human_review", "conflicting_sources")
    assert claim.doubt > 0.5
    assert [(span.role, span.source_id) for span in claim.provenance.spans] == [("supports", "1"), ("contradicts", "2")]


def test_another_figure_for_another_matter_is_no_dispute(check):
    other = "Damage to a borrowed tent must be reported within 2 days."
    assert challenger(CLAIM, LOANS, other) == other
    assert check(CLAIM, LOANS, other, question=QUESTION).release_recommendation == "allow"


def test_the_large_reader_keeps_its_floor_on_disputes_that_it_never_saw(pulled_model, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from training.dispute_pairs import written

    pairs = [pair for bundle in list(written(calibrates=True))[::2] for pair in bundle]
    with closing(Readers(ModelSettings())) as readers:
        outputs = readers.large.score([(pair["premise"], pair["hypothesis"]) for pair in pairs], 300)
    found = {True: [], False: []}
    for pair, output in zip(pairs, outputs, strict=True):
        found[pair["disputes"]].append(dispute_doubt(output) > 0.5)
    assert mean(found[True]) >= 0.68
    assert mean(found[False]) <= 0.2
