"""Another source that disagrees in other words: which passage code picks, and what the readers make of it."""

import pytest
from support.analysis import analyses

QUESTION = "How long can I keep a borrowed tent?"
CLAIM = "You can keep a borrowed tent for 14 days."
LOANS = {"title": "Kit loans", "text": "Members may keep a borrowed tent for 14 days. Stoves are not lent."}
DISPUTE = "Every tent has to be back in our store within 7 days of being borrowed."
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
