"""Two current sources that say different things, where the claim follows one of them."""

from collections.abc import Iterator, Sequence

from upheld.core.analysis.figures.tracing import Trace
from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.attached import attached_to
from upheld.core.quantities import compare
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.figures import measures_the_same
from upheld.core.rules.finding import Finding, quoted, spans_of
from upheld.core.rules.wording import are_opposites, opposition
from upheld.core.schema.result import Check
from upheld.core.sources.passage import Figure, Passage
from upheld.core.text.words import is_negation, read_terms

Disagreement = tuple[Passage, Passage, str, str]
"""The passage that the claim follows, the one against it, and the words on each side."""

_SAME_WORDING = 0.6


def conflicting_sources(grounding: Grounding, traces: Sequence[Trace]) -> Finding | None:
    disagreement = next(_over_figures(grounding, traces), None) or next(_over_words(grounding), None)
    if disagreement is None:
        return None
    carrier, other, claimed, found = disagreement
    sides = grounding.source_name(carrier), grounding.source_name(other)
    explanation = f"{quoted(claimed)} agrees with {sides[0]}, but {sides[1]} says {quoted(found)}."
    check = Check(kind="sources", result="fail", detail=explanation, claim_text=claimed, source_text=found)
    return Finding(
        Rule.SOURCES_CONFLICT, explanation, spans_of("supports", [carrier]) + spans_of("contradicts", [other]), (check,)
    )


def possible_dissenter(grounding: Grounding) -> Passage | None:
    """Another source's passage on the same subject with a sign of the opposite view, for a judge to read."""
    statement, anchor = grounding.statement, grounding.anchor
    for other in grounding.evidence.ranked if len(statement.terms) > 2 else ():
        if other.source == anchor.source or other.cells or other in grounding.evidence.needed:
            continue
        opposed = {word.term for word in statement.words if any(are_opposites(word, theirs) for theirs in other.words)}
        opposed -= other.terms.keys()
        is_same_subject = statement.terms.keys() - opposed <= grounding.terms_around(other)
        is_negated = any(map(is_negation, statement.words)) != any(map(is_negation, other.words))
        # A passage with a qualifier of its own speaks of a narrower case.
        if is_same_subject and bool(opposed) != is_negated and not any(attached_to(grounding, other)):
            return other
    return None


def _over_figures(grounding: Grounding, traces: Sequence[Trace]) -> Iterator[Disagreement]:
    for trace in traces:
        agreeing = {match.passage.source for match in trace.matches}
        for rival in trace.differing:
            if rival.passage.source in agreeing or not measures_the_same(grounding, trace.claimed, rival):
                continue
            # An answer that reports both figures has not taken a side.
            if all(term in grounding.request.statements_holding for term in read_terms(rival.quantity.text)):
                continue
            for match in trace.matches:
                if _are_twins(grounding, match.passage, rival.passage) and _differ_only_here(match, rival):
                    yield match.passage, rival.passage, trace.claimed.text, rival.quantity.text


def _differ_only_here(match: Figure, rival: Figure) -> bool:
    """Two forecasts for two days do not conflict: their other figures differ too."""
    if match.cell and rival.cell:
        return (
            match.cell.name == rival.cell.name
            and match.passage.cells[0].name_terms == rival.passage.cells[0].name_terms
        )
    ours = [figure.quantity for figure in match.passage.figures if figure is not match]
    theirs = [figure.quantity for figure in rival.passage.figures if figure is not rival]
    fewer, more = sorted((ours, theirs), key=len)
    return all(any(compare(one, other).supports for other in more) for one in fewer)


def _over_words(grounding: Grounding) -> Iterator[Disagreement]:
    statement, anchor = grounding.statement, grounding.anchor
    if grounding.share_held(grounding.anchor_terms) < 1 or opposition(statement, anchor, grounding.anchor_terms):
        return
    for other in grounding.evidence.ranked:
        difference = other.source != anchor.source and opposition(statement, other, grounding.terms_around(other))
        if difference and _are_twins(grounding, anchor, other, disputed=set(read_terms(difference[1]))):
            # A name in the subject marks another subject, not another opinion.
            is_predicate = difference[0] is not Rule.NAME_SWAPPED or statement.text.rstrip(". ").endswith(difference[1])
            if is_predicate:
                yield anchor, other, *difference[1:]


def _are_twins(grounding: Grounding, carrier: Passage, other: Passage, disputed: set[str] | None = None) -> bool:
    """Whether the other passage is worded like the carrier, and is about all that the claim or question names there."""
    ours, theirs = _without_figures(carrier), _without_figures(other)
    named = (grounding.statement.all_terms.keys() | grounding.request.question.terms.keys()) - (disputed or set())
    return len(ours & theirs) >= max(1, _SAME_WORDING * max(len(ours), len(theirs))) and named & (
        ours | grounding.request.index.context_terms(carrier)
    ) & (grounding.statement.all_terms.keys() | ours) <= grounding.terms_around(other)


def _without_figures(passage: Passage) -> set[str]:
    if passage.cells:
        return {term for term in passage.terms if not term[0].isdigit()}
    places = [range(figure.quantity.start, figure.quantity.end) for figure in passage.figures]
    return {word.term for word in passage.words if word.term and not any(word.start in place for place in places)}
