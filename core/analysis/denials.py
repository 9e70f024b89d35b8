"""A claim that the sources are silent on something which they state."""

import regex

from upheld.core.analysis.grounding import Grounding
from upheld.core.language import LEXICON
from upheld.core.sources.passage import Passage
from upheld.core.text.words import read_terms, read_words

_DENIAL = regex.compile(
    rf"(?i)\b(?:(?P<outright>{LEXICON.source('denies_mention')})|{LEXICON.source('denies_detail')})"
    r" (?:an?|the|any|what the|how much the)? ?(?P<subject>[\w -]{3,60}?)(?: is| are)?(?: at all| anywhere)?[.!]?$"
)
_MOST_PASSAGES = 20
_LONGEST_LINK = 3


def denied_passage(grounding: Grounding) -> Passage | None:
    """It has the denied phrase, word for word. Where only a detail is denied, it goes on to give a figure."""
    denial = _DENIAL.search(grounding.statement.text)
    wanted = list(read_terms(denial["subject"])) if denial else []
    if not denial or len(wanted) < 2:
        return None
    passages = filter(grounding.evidence.allows, grounding.request.index.holding(wanted[0])[:_MOST_PASSAGES])
    return next((one for one in passages if _states(one, wanted, needs_figure=not denial["outright"])), None)


def _states(passage: Passage, wanted: list[str], *, needs_figure: bool) -> bool:
    words = [word for word in passage.words if word.term]
    terms = [word.term for word in words]
    starts = (at for at in range(len(terms)) if terms[at : at + len(wanted)] == wanted)
    ends = [words[at + len(wanted) - 1].end for at in starts]
    if not needs_figure:
        return bool(ends)
    figures = [one.quantity.start for one in passage.figures if not (one.quantity.weak or one.cell)]
    gaps = (passage.text[end:start] for end in ends for start in figures if end <= start)
    return any(len(read_words(gap)) <= _LONGEST_LINK for gap in gaps)
