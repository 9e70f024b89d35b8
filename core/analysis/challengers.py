"""The passage most likely to dispute a claim in other words. Code only picks it: a reader says whether it does."""

from collections.abc import Sequence

import numpy as np

from upheld.core.analysis.conflicts import share_names
from upheld.core.analysis.figures.tracing import Trace
from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.subjects import is_old_value
from upheld.core.analysis.updates import is_about_before, is_told, states_another_value
from upheld.core.language import LEXICON
from upheld.core.sources.chronology import announces, is_later, is_of_a_later_date
from upheld.core.sources.index import Strengths
from upheld.core.sources.passage import Figure, Passage
from upheld.core.text.words import is_negation

_HINTS_AT_CHANGE = LEXICON.pattern("hints_at_change")
_FORBIDS = LEXICON.pattern("forbids")
_MOST_FIGURES = 3
_MOST_TERMS = 40
_MOST_CANDIDATES = 16
# A passage is ranked by the share of the claim's and the question's words that it holds, and by these signs.
_ANOTHER_VALUE, _CHANGE, _OPPOSITE = 0.3, 0.2, 0.1
_LEAST_RANK = 0.4
# The first statements answer the question, so a fainter sign is worth a reading there.
_LEADING_STATEMENTS, _LEAST_LEADING_RANK = 2, 0.2
_MOSTLY_TOLD = 0.6


def find_challenger(grounding: Grounding, traces: Sequence[Trace]) -> Passage | None:
    statement, request = grounding.statement, grounding.request
    figures = [trace for trace in traces if not (trace.is_wording or trace.given or trace.claimed.weak)]
    is_plain_fact = len(figures) <= _MOST_FIGURES and all(trace.matches or trace.bounded for trace in figures)
    is_asserted = statement.form in ("sentence", "reply") and not statement.text.endswith((":", "?"))
    if not (is_plain_fact and is_asserted and statement.all_terms) or grounding.anchor.tool_call:
        return None
    carrier = next((one for one in grounding.evidence.needed if not _may_change(grounding, one)), grounding.anchor)
    values = [(trace.matches or trace.bounded)[0] for trace in figures]
    carrier = values[0].passage if values else carrier
    # A source that gives the claim's value too must mean something else by its other figures.
    agreeing = (match for trace in figures for match in trace.matches if not is_old_value(match))
    carriers = {carrier.source, *(match.passage.source for match in agreeing)}
    if len(carriers) == len(request.index.sources):
        return None
    is_leading = any(one is statement for one in request.statements[:_LEADING_STATEMENTS])
    least = _LEAST_LEADING_RANK if is_leading else _LEAST_RANK
    ranks = {
        passage: relevance + signs
        for passage, relevance in _most_relevant(grounding, carriers)
        if (signs := _signs(grounding, values, passage)) and relevance + signs >= least
    }
    best_first = sorted(ranks, key=lambda passage: -ranks[passage])
    return next((passage for passage in best_first if _may_stand_against(grounding, carrier, passage)), None)


def _most_relevant(grounding: Grounding, carriers: set[int]) -> list[tuple[Passage, float]]:
    index = grounding.request.index
    scope = np.setdiff1d(grounding.evidence.scope, index.within(carriers), assume_unique=True)
    relevance = _relevance(grounding)[scope]
    best = np.argsort(-relevance, kind="stable")[:_MOST_CANDIDATES]
    passages = ((index.passages[scope[at]], float(relevance[at])) for at in best)
    return [(passage, share) for passage, share in passages if _is_a_statement(passage)]


def _relevance(grounding: Grounding) -> Strengths:
    index, terms = grounding.request.index, grounding.statement.all_terms | grounding.request.question.terms
    named = [(term, word) for term, word in terms.items() if not term[0].isdigit()][:_MOST_TERMS]
    index.look_up(word for _, word in named)
    held = np.zeros(len(index.passages), np.float32)
    for term, word in named:
        held += index.strengths(term, word) * index.weight(term)
    return held / np.float32(max(sum(index.weight(term) for term, _ in named), 1))


def _is_a_statement(passage: Passage) -> bool:
    is_prose = passage.kind == "sentence" and not (passage.cells or passage.tool_call or passage.speaker)
    return is_prose and not passage.text.endswith(("?", ":"))


def _signs(grounding: Grounding, values: list[Figure], passage: Passage) -> float:
    """Nothing where the claim has a figure, and the passage neither another value for it nor words of change."""
    figures = passage.figures if values and len(passage.figures) <= _MOST_FIGURES + 1 else []
    others = [one for one in figures if any(states_another_value(value, one) for value in values)]
    if any(is_told(grounding, one.quantity) for one in others):
        return 0
    is_opposite = not values and _denies(passage) != any(map(is_negation, grounding.statement.words))
    return _ANOTHER_VALUE * bool(others) + _CHANGE * _may_change(grounding, passage) + _OPPOSITE * is_opposite


def _may_change(grounding: Grounding, passage: Passage) -> bool:
    return announces(grounding.request.index, passage) or bool(_HINTS_AT_CHANGE.search(passage.text))


def _denies(passage: Passage) -> bool:
    return any(map(is_negation, passage.words)) or bool(_FORBIDS.search(passage.text))


def _may_stand_against(grounding: Grounding, carrier: Passage, passage: Passage) -> bool:
    """Not if it is the older word, is about something else by name, or is in the answer too."""
    index = grounding.request.index
    own = passage.terms.keys() - grounding.statement.all_terms.keys() - carrier.terms.keys()
    is_in_answer = sum(term in grounding.request.statements_holding for term in own) >= _MOSTLY_TOLD * len(own)
    is_older = is_later(index, carrier, passage) or is_of_a_later_date(index, carrier.source, passage.source)
    if is_in_answer or is_older or is_about_before(grounding, carrier, passage):
        return False
    # A notice seldom repeats the name of what it changes.
    ours, theirs = (index.title_terms[one.source].keys() for one in (carrier, passage))
    return _may_change(grounding, passage) or not ours.isdisjoint(theirs) or share_names(grounding, carrier, passage)
