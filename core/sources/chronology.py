"""Which of two passages is the later word: by what it says, by its date, or by its document's edition."""

from upheld.core.language import LEXICON
from upheld.core.quantities import read_quantities
from upheld.core.sources.index import SourceIndex
from upheld.core.sources.passage import Passage
from upheld.core.sources.supersession import is_newer_edition

Date = tuple[int, ...]

TAKES_EFFECT = LEXICON.pattern("takes_effect")
_HAS_CHANGED = LEXICON.pattern("has_changed")
_CHANGE_NOTICE = LEXICON.pattern("change_notices")
_DATED = LEXICON.pattern("dated_source")
_OPENING_PASSAGES = 3


def is_later(index: SourceIndex, passage: Passage, than: Passage) -> bool:
    """Whether it changes the other, should the two be about the same thing."""
    if passage.tool_call or than.tool_call:
        return False
    ours, theirs = announces(index, passage), announces(index, than)
    if ours != theirs:
        return ours
    if passage.source == than.source and not ours:
        return False
    dates = [effective_date(one) or _source_date(index, one.source) for one in (passage, than)]
    if _are_in_order(*dates) or _are_in_order(*dates[::-1]):
        # Two reports of two days are no change; two editions of a page are.
        is_same_page = index.title_terms[passage.source].keys() == index.title_terms[than.source].keys()
        return dates[0] > dates[1] and (ours or is_same_page)
    if passage.source == than.source:
        return bool(passage.speaker) and passage.position > than.position
    return is_newer_edition(index.sources[passage.source], index.sources[than.source])


def is_of_a_later_date(index: SourceIndex, source: int, than: int) -> bool:
    """By the dates that the two go by, in their titles or openings."""
    dates = (date_in(index.sources[one].title or "") or _source_date(index, one) for one in (than, source))
    return _are_in_order(*dates)


def _are_in_order(earlier: Date, later: Date) -> bool:
    """A date with no year cannot be set beside one that has it."""
    return bool(earlier and later) and earlier < later and bool(earlier[0]) == bool(later[0])


def announces(index: SourceIndex, passage: Passage) -> bool:
    if passage.tool_call or passage.kind in ("heading", "code") or passage.text.endswith("?"):
        return False
    over = [index.sources[passage.source].title or "", *(above.text for above in passage.above[-1:])]
    return says_it_changes(passage) or any(map(_CHANGE_NOTICE.search, over))


def says_it_changes(passage: Passage) -> bool:
    # The patterns are slow, and every claim asks about the same passages.
    return passage.derived(_has_words_of_change)


def _has_words_of_change(passage: Passage) -> bool:
    return not passage.cells and bool(_HAS_CHANGED.search(passage.text) or TAKES_EFFECT.search(passage.text))


def effective_date(passage: Passage) -> Date:
    phrase = TAKES_EFFECT.search(passage.text)
    return date_in(phrase[0]) if phrase else ()


def _source_date(index: SourceIndex, source: int) -> Date:
    opening = (index.passages[at] for at in index.within([source])[:_OPENING_PASSAGES])
    return next((date_in(phrase[0]) for one in opening if not one.cells and (phrase := _DATED.search(one.text))), ())


def date_in(text: str) -> Date:
    return next((tuple(part or 0 for part in one.date) for one in read_quantities(text) if one.date), ())
