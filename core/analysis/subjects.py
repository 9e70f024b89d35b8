"""Whether two passages speak of the same thing. Two hotels may have two prices, and neither is wrong."""

from collections.abc import Iterable
from enum import IntEnum
from itertools import pairwise

import regex

from upheld.core.analysis.evidence import leans_on_previous
from upheld.core.analysis.grounding import Grounding
from upheld.core.language import LEXICON
from upheld.core.quantities import Agreement, Kind, compare
from upheld.core.sources.passage import Figure, Passage
from upheld.core.text.words import read_terms, read_words, stem

_IDLE = frozenset(read_terms(" ".join(LEXICON.entries[name] for name in ("no_subject", "changed", "changes"))))
_PROPERTY = {stem(word): stem(group[0]) for group in LEXICON.groups("same_property") for word in group}
PROPERTIES = frozenset(_PROPERTY.values())
_AFTER_THE_CHANGE = LEXICON.pattern("after_the_change")
_BEFORE_OLD_VALUE = LEXICON.pattern("before_old_value")
_PREAMBLE = LEXICON.pattern("preamble")
_CLAUSE_BREAK = regex.compile(r"[;,] (?:and |but |while )?| (?:and|but|while|whereas|or) ")
_NUMBERED = regex.compile(r"v?\d")
_NUMBERED_NAME = regex.compile(r"(\p{Lu}\p{L}+) (\d+)\b")
_NAME = regex.compile(r"(?<=\p{L},? )\p{Lu}\w+")
_BEFORE_A_NAMES_NUMBER = regex.compile(r"(?<!\b(?:to|in|at|now) )\b\p{Lu}\p{L}+ $")
_MOST_UNSHARED = 2
_REACH_CHARS = 60


class Likeness(IntEnum):
    OTHER = 0
    ALIKE = 1
    """It may be the same thing, or a narrower case of it."""
    SAME = 2


def topic(terms: Iterable[str]) -> set[str]:
    """The terms that name a thing or its property, with one term for all the words of a property."""
    return {_PROPERTY.get(term, term) for term in terms if term not in _IDLE and not _NUMBERED.match(term)}


def is_old_value(figure: Figure) -> bool:
    """As in "up from $10"."""
    return not figure.cell and bool(
        _BEFORE_OLD_VALUE.search(figure.passage.text[: figure.quantity.start][-_REACH_CHARS:])
    )


def is_part_of_a_name(figure: Figure) -> bool:
    """As in "Fibre 500". In "has moved to Room 7", the name is the value."""
    is_bare = not figure.cell and figure.quantity.kind in (Kind.NUMBER, Kind.IDENTIFIER)
    before = figure.passage.text[: figure.quantity.start][-_REACH_CHARS:]
    return is_bare and bool(_BEFORE_A_NAMES_NUMBER.search(before))


def wording_of(passage: Passage, figure: Figure | None = None) -> str:
    """What the passage, or that figure's part of it, says apart from its figures and reasons."""
    if figure and figure.cell:
        first = passage.row.cells[0]
        return f"{passage.label} {'' if figure.cell is first else f'{first.name} {first.value}'}, {figure.cell.name}"
    text = passage.text
    start, end = _clause(figure) if figure else (0, len(text))
    for one in () if passage.cells else passage.figures:
        quantity = one.quantity
        is_name = one is not figure and quantity.kind in (Kind.NUMBER, Kind.IDENTIFIER)
        if not (quantity.weak or is_name):
            width = quantity.end - quantity.start
            text = text[: quantity.start] + (quantity.noun or "").rjust(width)[:width] + text[quantity.end :]
    reason = _AFTER_THE_CHANGE.search(text, figure.quantity.end if figure and not passage.cells else start, end)
    return _PREAMBLE.sub("", text[start : reason.start() if reason else end])


def likeness(
    grounding: Grounding, ours: Passage, our_words: str, theirs: Passage, their_words: str, *, is_claimed: bool = True
) -> Likeness:
    """Where the claim follows `ours`, its words name that subject too."""
    own, their = _named(grounding, ours, our_words), _named(grounding, theirs, their_words)
    claimed = topic(grounding.statement.all_terms if is_claimed else ())
    extra = their - own - claimed - topic(grounding.request.index.context_terms(ours))
    missing = (own & claimed or own) - their - topic(grounding.request.index.context_terms(theirs))
    shared = their - extra
    shares_only_a_property = shared <= PROPERTIES and extra and missing
    if not shared or shares_only_a_property or max(len(extra), len(missing)) > len(shared) + _MOST_UNSHARED:
        return Likeness.OTHER
    names = _set_apart_by(grounding, ours, theirs)
    is_named_apart = names & (claimed | topic(grounding.request.question.terms))
    if (
        is_named_apart
        or _are_numbered_apart(our_words, their_words)
        or _are_contrasted(our_words, missing, their_words, extra)
    ):
        return Likeness.OTHER
    return Likeness.SAME if not (extra or names) and len(missing) <= len(shared) else Likeness.ALIKE


def names_the_same(grounding: Grounding, ours: Figure, theirs: Figure) -> bool:
    """Neither says anything of its figure that the other does not."""
    index = grounding.request.index
    our_words, their_words = (wording_of(one.passage, one) for one in (ours, theirs))
    own, their = _named(grounding, ours.passage, our_words), _named(grounding, theirs.passage, their_words)
    our_context, their_context = (topic(index.context_terms(one.passage)) for one in (ours, theirs))
    is_named = bool(own & their - PROPERTIES)
    is_mutual = own <= their | their_context and their <= own | our_context
    if not (is_named and is_mutual) or _are_numbered_apart(our_words, their_words):
        return False
    return not _set_apart_by(grounding, ours.passage, theirs.passage)


def _named(grounding: Grounding, passage: Passage, words: str) -> set[str]:
    terms = topic(read_terms(words))
    if passage.previous and (leans_on_previous(passage) or not terms) and not passage.cells:
        terms |= topic(read_terms(wording_of(passage.previous)))
    return terms or topic(grounding.request.index.context_terms(passage))


def _clause(figure: Figure) -> tuple[int, int]:
    """ "Adults pay $10 and children $5" is cut between its two prices."""
    text, quantity = figure.passage.text, figure.quantity
    start, end = 0, len(text)
    for other in figure.passage.figures:
        if other is figure or is_old_value(other) or compare(quantity, other.quantity) is Agreement.UNRELATED:
            continue
        if other.quantity.end <= quantity.start:
            start = max(
                [start, *(cut.end() for cut in _CLAUSE_BREAK.finditer(text, other.quantity.end, quantity.start))]
            )
        elif cut := _CLAUSE_BREAK.search(text, quantity.end, other.quantity.start):
            end = min(end, cut.start())
    return start, end


def _set_apart_by(grounding: Grounding, ours: Passage, theirs: Passage) -> set[str]:
    """The names in our title, headings and opening that the other passage lacks, if it has such names too."""
    index = grounding.request.index

    def setting(passage: Passage) -> set[str]:
        over = (term for above in passage.above if not above.speaker for term in above.terms)
        is_opening = index.within([passage.source])[0] == passage.position
        opening = () if is_opening or passage.cells or passage.speaker else index.opening_names(passage.source)
        return topic([*index.title_terms[passage.source], *over, *opening])

    own, their = setting(ours), setting(theirs)
    return own - their - topic(theirs.terms) if their - own - topic(ours.terms) else set()


def _are_numbered_apart(our_words: str, their_words: str) -> bool:
    """ "Fibre 100" is not "Fibre 500"."""
    ours, theirs = (dict(_NUMBERED_NAME.findall(words)) for words in (our_words, their_words))
    return any(theirs.get(name, number) != number for name, number in ours.items())


def _are_contrasted(our_words: str, missing: set[str], their_words: str, extra: set[str]) -> bool:
    """ "Standard delivery" beside "express delivery": each has its own word before the same one."""

    def narrowed(words: str, by: set[str]) -> set[str]:
        return topic(second.term for first, second in pairwise(read_words(words)) if first.term in by and second.term)

    def has_name(words: str, among: set[str]) -> bool:
        return not among.isdisjoint(read_terms(" ".join(_NAME.findall(words))))

    both_named = has_name(our_words, missing) and has_name(their_words, extra)
    return both_named or bool(narrowed(our_words, missing) & narrowed(their_words, extra))
