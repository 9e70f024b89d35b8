"""Two current sources that say different things of one subject, where the claim follows one of them."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from upheld.core.analysis.figures.tracing import Trace
from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.finding import attached_to
from upheld.core.analysis.subjects import is_part_of_a_name, names_the_same
from upheld.core.analysis.wording import are_opposites, opposition
from upheld.core.quantities import Agreement, compare
from upheld.core.sources.chronology import is_later
from upheld.core.sources.passage import Figure, Passage
from upheld.core.text.words import is_negation, read_terms

_SAME_WORDING = 0.75


class Conflict(NamedTuple):
    carrier: Passage
    """The passage that the claim follows."""
    other: Passage
    claimed: str
    found: str


def find_conflict(grounding: Grounding, traces: Sequence[Trace]) -> Conflict | None:
    return next(_over_figures(grounding, traces), None) or next(_over_words(grounding), None)


def possible_dissenter(grounding: Grounding) -> Passage | None:
    """Another source's passage on the same subject with a sign of the opposite view, for a judge to read."""
    statement = grounding.statement
    for other in _from_other_sources(grounding) if len(statement.terms) > 2 and not statement.is_code else ():
        if other.cells or other in grounding.evidence.needed:
            continue
        opposed = statement.all_terms.keys() - grounding.terms_around(other)
        words = {word.term: word for word in statement.words}
        is_same_subject = all(
            term in words and any(are_opposites(words[term], theirs) for theirs in other.words) for term in opposed
        )
        is_negated = any(map(is_negation, statement.words)) != any(map(is_negation, other.words))
        # A passage with a qualifier of its own speaks of a narrower case.
        if is_same_subject and bool(opposed) != is_negated and not any(attached_to(grounding, other)):
            is_outdated = is_later(grounding.request.index, grounding.anchor, other)
            return other if _share_a_subject(grounding, grounding.anchor, other, opposed) and not is_outdated else None
    return None


def _from_other_sources(grounding: Grounding) -> list[Passage]:
    """Two results of tools do not conflict: what they report on changes between calls."""
    anchor = grounding.anchor
    others = (other for other in grounding.evidence.ranked if other.source != anchor.source)
    return [other for other in others if not (other.tool_call and anchor.tool_call)]


def _are_in_sequence(grounding: Grounding, one: Passage, other: Passage) -> bool:
    """One changes the other, which is for `updates` to weigh."""
    index = grounding.request.index
    return is_later(index, one, other) or is_later(index, other, one)


def _over_figures(grounding: Grounding, traces: Sequence[Trace]) -> Iterator[Conflict]:
    for trace in traces:
        agreeing = {match.passage.source for match in trace.matches}
        others = [other for other in grounding.evidence.ranked if other.source not in agreeing]
        for match in trace.matches[:1]:
            for rival in (
                figure for other in others for figure in other.figures if _disputes(grounding, match, figure)
            ):
                # An answer that reports both figures has not taken a side.
                if not read_terms(rival.quantity.text).keys() <= grounding.request.statements_holding.keys():
                    yield Conflict(match.passage, rival.passage, trace.claimed.text, rival.quantity.text)


def _disputes(grounding: Grounding, match: Figure, rival: Figure) -> bool:
    ours, theirs = match.passage, rival.passage
    if (ours.tool_call and theirs.tool_call) or is_part_of_a_name(rival) or not _differ_only_here(match, rival):
        return False
    is_reworded = not (match.cell and rival.cell) and names_the_same(grounding, match, rival)
    is_same = (is_reworded and share_names(grounding, ours, theirs)) or (
        bool(match.cell) == bool(rival.cell) and _are_twins(grounding, ours, theirs)
    )
    return is_same and not _are_in_sequence(grounding, ours, theirs)


def _differ_only_here(match: Figure, rival: Figure) -> bool:
    """Two forecasts for two days do not conflict: their other figures differ too."""
    if compare(match.quantity, rival.quantity) is not Agreement.DIFFERENT:
        return False
    if bool(match.cell) != bool(rival.cell):
        return len((rival if match.cell else match).passage.figures) == 1
    if match.cell:
        ours, theirs = match.passage.cells, rival.passage.cells
        is_named = len(ours) > 1 and match.cell is not ours[0] and bool(theirs) and ours[0].value == theirs[0].value
        # Two models of one brand share their first field, and little else.
        others = {cell.name: cell.value for cell in rival.passage.row.cells if cell is not rival.cell}
        differing = sum(others.get(cell.name, cell.value) != cell.value for cell in match.passage.row.cells)
        return is_named and differing <= 1 and bool(rival.cell and match.cell.name == rival.cell.name)
    own = [figure.quantity for figure in match.passage.figures if figure is not match]
    their = [figure.quantity for figure in rival.passage.figures if figure is not rival]
    fewer, more = sorted((own, their), key=len)
    return all(any(compare(one, other).supports for other in more) for one in fewer)


def _over_words(grounding: Grounding) -> Iterator[Conflict]:
    statement, anchor = grounding.statement, grounding.anchor
    if grounding.share_held(grounding.anchor_terms) < 1 or opposition(statement, anchor, grounding.anchor_terms):
        return
    for other in _from_other_sources(grounding):
        difference = opposition(statement, other, grounding.terms_around(other))
        if difference and _are_twins(
            grounding, anchor, other, set(read_terms(f"{difference.claimed} {difference.found}"))
        ):
            # A name in the subject marks another subject, not another opinion.
            is_predicate = difference.kind != "name" or statement.text.rstrip(". ").endswith(difference.claimed)
            if is_predicate and not is_later(grounding.request.index, anchor, other):
                yield Conflict(anchor, other, difference.claimed, difference.found)


def _are_twins(grounding: Grounding, carrier: Passage, other: Passage, disputed: Set[str] = frozenset()) -> bool:
    """Whether the other passage is worded like the carrier, and is about the same thing."""
    ours, theirs = _without_figures(carrier), _without_figures(other)
    shared = len(ours & theirs) + len(disputed & ours - theirs)
    is_alike = shared >= max(1, _SAME_WORDING * max(len(ours), len(theirs)))
    return is_alike and _share_a_subject(grounding, carrier, other, disputed)


def _share_a_subject(grounding: Grounding, carrier: Passage, other: Passage, disputed: Set[str] = frozenset()) -> bool:
    """Two hotels may have two ratings: what the claim or the question names at the carrier must be at the other."""
    named = _named(grounding) - disputed
    is_there = named & grounding.terms_around(carrier) <= grounding.terms_around(other)
    return is_there and share_names(grounding, carrier, other, disputed)


def _named(grounding: Grounding) -> set[str]:
    statement = grounding.statement
    named = read_terms(f"{statement.background} {statement.reading}").keys() | grounding.request.question.terms.keys()
    return {term for term in named if not term[0].isdigit()}


def share_names(grounding: Grounding, carrier: Passage, other: Passage, disputed: Set[str] = frozenset()) -> bool:
    index, named = grounding.request.index, _named(grounding) - disputed
    ours, theirs = index.opening_names(carrier.source), index.opening_names(other.source)
    return not (named & ours - theirs - other.terms.keys() and theirs - ours)


def _without_figures(passage: Passage) -> set[str]:
    if passage.cells:
        return {term for term in passage.terms if not term[0].isdigit()}
    places = [range(figure.quantity.start, figure.quantity.end) for figure in passage.figures]
    return {word.term for word in passage.words if word.term and not any(word.start in place for place in places)}
