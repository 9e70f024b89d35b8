"""A later passage that changes what the claim says: a notice, an amendment, a newer version or a correction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from upheld.core.analysis.figures.tracing import Trace
from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.attached import Attached
from upheld.core.analysis.subjects import (
    PROPERTIES,
    Likeness,
    is_old_value,
    is_part_of_a_name,
    likeness,
    topic,
    wording_of,
)
from upheld.core.analysis.tool_results import newer_result
from upheld.core.language import LEXICON
from upheld.core.quantities import Agreement, Kind, Quantity, compare
from upheld.core.sources.chronology import TAKES_EFFECT, announces, date_in, effective_date, is_later, says_it_changes
from upheld.core.sources.index import SourceIndex
from upheld.core.sources.passage import Figure, Passage
from upheld.core.text.words import is_negation, read_terms

_HAS_CHANGED = LEXICON.pattern("has_changed")
_HAS_ENDED = LEXICON.pattern("has_ended")
_CORRECTS = LEXICON.pattern("corrects")
_UNSETTLED = LEXICON.pattern("unsettled")
_LOOKS_BACK = LEXICON.pattern("looks_back")
_PAST_TENSE = LEXICON.pattern("past_tense")
_DATE_KINDS = (Kind.DATE, Kind.YEAR, Kind.QUARTER)
_CORRECTION_REACH = 12
_MOST_FIGURES = 8
_MOST_STATEMENTS = 200


class Update(NamedTuple):
    carrier: Passage
    """The passage that the claim follows."""
    later: Passage
    is_sure: bool

    @property
    def may_lie_ahead(self) -> bool:
        return bool(TAKES_EFFECT.search(self.later.text))

    def as_qualifier(self) -> Attached:
        return Attached("date", self.later.text, self.later, self.carrier, "nearby")


def find_update(grounding: Grounding, traces: Sequence[Trace]) -> Update | None:
    """None, too, where the answer tells of the change or the claim is about how things stood before it."""
    statement = grounding.statement
    if statement.is_code or statement.form == "heading" or statement.text.endswith("?"):
        return None
    passages = _on_the_subject(grounding)
    found = [*_of_figures(grounding, traces, passages), *_of_words(grounding, passages)]
    found += [Update(*pair, True) for pair in filter(None, [newer_result(grounding)])]
    update = max(found, key=lambda one: one.is_sure, default=None)
    if not update or is_about_before(grounding, update.carrier, update.later):
        return None
    return update._replace(is_sure=update.is_sure and not _PAST_TENSE.search(statement.text))


def without_old_rival(grounding: Grounding, trace: Trace) -> Trace:
    """An old value may fit the claim's words better than the notice that changes it."""
    if not (trace.matches and trace.rival):
        return trace
    new, old = trace.matches[0], trace.rival
    is_changed = is_later(grounding.request.index, new.passage, old.passage) and not is_old_value(new)
    # The claim's own words are no witness here: it may have given one thing's new value to another.
    alike = is_changed and likeness(
        grounding,
        old.passage,
        wording_of(old.passage, old),
        new.passage,
        wording_of(new.passage, new),
        is_claimed=False,
    )
    return replace(trace, contest=None) if alike else trace


def is_in_a_change(grounding: Grounding, words: str) -> bool:
    """Whether these words, which oppose the best passage, come from one that changes it."""
    terms, index = read_terms(words).keys(), grounding.request.index
    return any(
        terms <= one.terms.keys() and is_later(index, one, grounding.anchor) for one in grounding.evidence.ranked
    )


def _on_the_subject(grounding: Grounding) -> list[Passage]:
    """The best matches, and the sentence after each, which may call the subject "it"."""
    ranked = grounding.evidence.ranked
    following = (one.following for one in ranked if one.following and grounding.evidence.allows(one.following))
    return list(dict.fromkeys([*ranked, *following]))


def _of_figures(grounding: Grounding, traces: Sequence[Trace], passages: list[Passage]) -> Iterator[Update]:
    index = grounding.request.index
    for trace in traces[:_MOST_FIGURES]:
        if not trace.matches or trace.is_wording or _is_effective_date(trace.matches[0]):
            continue
        old = trace.matches[0]
        later = (one for one in passages if is_later(index, one, old.passage) or _names_as_old(index, one, old))
        changes = [figure for one in later for figure in one.figures if _differs(old, figure)]
        for new in (*changes, *_corrections(grounding, old)):
            if not _is_a_value(new) or is_told(grounding, new.quantity):
                continue
            # The value may have been changed back.
            stands = (match for match in trace.matches if not is_old_value(match))
            if any(one.passage is new.passage or is_later(index, one.passage, new.passage) for one in stands):
                continue
            alike = _likeness(grounding, old, new, passages)
            if alike and not _is_dated_before(grounding, trace.claimed, new.passage):
                yield Update(old.passage, new.passage, alike is Likeness.SAME and _is_settled(new.passage))


def _names_as_old(index: SourceIndex, passage: Passage, old: Figure) -> bool:
    """As in "raised from $10" or "(previously 60)"."""
    alike = (one for one in passage.figures if compare(one.quantity, old.quantity).supports)
    return announces(index, passage) and any(map(is_old_value, alike))


def _is_dated_before(grounding: Grounding, claimed: Quantity, change: Passage) -> bool:
    """The claim, or else the question, is about a date on which the change may not have been made."""
    effective = effective_date(change)
    named = [one for one in grounding.statement.figures if one.kind in _DATE_KINDS and one.start != claimed.start]
    if effective and not named:
        named = [one for one in grounding.request.question.figures if one.kind in _DATE_KINDS]
    dates = [date_in(one.text) for one in named]
    return not all(date and effective and bool(date[0]) == bool(effective[0]) and date >= effective for date in dates)


def _likeness(grounding: Grounding, old: Figure, new: Figure, passages: list[Passage]) -> Likeness:
    if _CORRECTS.search(new.passage.text) and not topic(read_terms(wording_of(new.passage, new))):
        return Likeness.SAME if new in _corrections(grounding, old) else Likeness.OTHER

    def to(figure: Figure) -> Likeness:
        ours, theirs = (wording_of(one.passage, one) for one in (figure, new))
        return likeness(grounding, figure.passage, ours, new.passage, theirs, is_claimed=figure is old)

    index = grounding.request.index
    if _names_as_old(index, new.passage, old):
        return Likeness.SAME if to(old) else Likeness.OTHER
    if any(is_old_value(one) and _differs(old, one) and not _is_effective_date(one) for one in new.passage.figures):
        return min(to(old), Likeness.ALIKE)
    # "Delivery now costs $6" may change either of two kinds of delivery.
    others = (one for passage in passages if not announces(index, passage) for one in passage.figures)
    rivals = (one for one in others if _differs(old, one) and _differs(new, one))
    is_ambiguous = not announces(index, old.passage) and any(to(one) is Likeness.SAME for one in rivals)
    return min(to(old), Likeness.ALIKE if is_ambiguous else Likeness.SAME)


def _corrections(grounding: Grounding, old: Figure) -> list[Figure]:
    """ "Make that 4 pm" changes the last time that was given."""
    start = old.passage.position + 1
    for passage in grounding.request.index.passages[start : start + _CORRECTION_REACH]:
        if passage.source != old.passage.source or not grounding.evidence.allows(passage):
            break
        if figures := [one for one in passage.figures if _differs(old, one)]:
            return figures if _CORRECTS.search(passage.text) else []
    return []


def _of_words(grounding: Grounding, passages: list[Passage]) -> Iterator[Update]:
    statement, index = grounding.statement, grounding.request.index
    for later in filter(says_it_changes, passages):
        carrier = next((one for one in (grounding.anchor, *passages) if one is not later), None)
        if not (carrier and is_later(index, later, carrier) and _is_settled(later)) or later.text.endswith("?"):
            continue
        if _HAS_CHANGED.search(statement.text):
            return
        if _HAS_ENDED.search(later.text):
            if alike := _ends(grounding, carrier, later):
                yield Update(carrier, later, alike is Likeness.SAME)
        elif not (later.figures and statement.figures) and _may_replace(grounding, carrier, later):
            yield Update(carrier, later, False)


def _ends(grounding: Grounding, carrier: Passage, later: Passage) -> Likeness:
    """Whether what "no longer" holds is what the claim asserts."""
    statement, words = grounding.statement, wording_of(later)
    claimed, ended = topic(statement.terms), topic(read_terms(words))
    if claimed.isdisjoint(ended) or any(map(is_negation, statement.words)) or _tells_of_an_end(grounding, ended):
        return Likeness.OTHER
    if _follows(grounding, carrier) and ended <= claimed:
        return likeness(grounding, carrier, statement.text, later, words)
    is_in_the_carrier = len(ended & (claimed | topic(carrier.terms))) > len(ended) / 2
    alike = likeness(grounding, carrier, wording_of(carrier), later, words) if is_in_the_carrier else Likeness.OTHER
    return min(alike, Likeness.ALIKE)


def _may_replace(grounding: Grounding, carrier: Passage, later: Passage) -> bool:
    """ "Tom now leads the project": most words are the claim's, and the rest are nowhere in the answer."""
    statement = grounding.statement
    claimed, theirs = topic(statement.terms), topic(read_terms(wording_of(later)))
    is_untold = later.figures or theirs - topic(grounding.request.statements_holding) - PROPERTIES
    differs = statement.terms.keys() - later.terms.keys()
    is_alike = len(claimed & theirs) >= max(len(theirs - claimed - PROPERTIES), len(claimed - theirs) / 2, 1)
    return bool(is_untold and differs) and is_alike and _follows(grounding, carrier)


def _follows(grounding: Grounding, carrier: Passage) -> bool:
    claimed = topic(grounding.statement.terms)
    return len(claimed & topic(carrier.terms)) > len(claimed) / 2


def _tells_of_an_end(grounding: Grounding, subject: set[str]) -> bool:
    return any(
        _HAS_ENDED.search(one.text) or (any(map(is_negation, one.words)) and subject & topic(one.terms))
        for one in grounding.request.statements[:_MOST_STATEMENTS]
    )


def _differs(old: Figure, other: Figure) -> bool:
    is_other_column = old.cell and other.cell and old.passage.table is other.passage.table
    is_comparable = old.quantity.kind is other.quantity.kind and not other.quantity.weak and not is_other_column
    return is_comparable and compare(old.quantity, other.quantity) in (Agreement.DIFFERENT, Agreement.UNSETTLED)


def states_another_value(old: Figure, other: Figure) -> bool:
    return _differs(old, other) and _is_a_value(other)


def _is_a_value(figure: Figure) -> bool:
    return not (is_old_value(figure) or _is_effective_date(figure) or is_part_of_a_name(figure))


def _is_effective_date(figure: Figure) -> bool:
    phrases = TAKES_EFFECT.finditer(figure.passage.text) if figure.quantity.is_temporal and not figure.cell else ()
    return any(one.start() < figure.quantity.end and figure.quantity.start < one.end() for one in phrases)


def _is_settled(passage: Passage) -> bool:
    return not _UNSETTLED.search(passage.text)


def is_told(grounding: Grounding, value: Quantity) -> bool:
    figures = (figure for one in grounding.request.statements[:_MOST_STATEMENTS] for figure in one.figures)
    return any(compare(figure, value).rank >= Agreement.BOUND_DROPPED.rank for figure in figures)


def is_about_before(grounding: Grounding, carrier: Passage, later: Passage) -> bool:
    """It says so, or it or the question names an edition that the change does not have."""
    statement, question, index = grounding.statement, grounding.request.question, grounding.request.index
    if _LOOKS_BACK.search(f"{question.asked} {statement.reading}"):
        return True
    named = statement.all_terms.keys() | question.terms.keys()
    edition = named & index.context_terms(carrier) - grounding.terms_around(later)
    return any(any(map(str.isdigit, term)) for term in edition)
