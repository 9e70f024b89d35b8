"""What else must go once some sentences do: whatever leans on them, and whatever they leave empty."""

from itertools import takewhile
from typing import NamedTuple

import regex

from upheld.core.language import LEXICON
from upheld.core.quantities import Kind, Quantity, read_quantities
from upheld.core.repair.edits import EditReason
from upheld.core.repair.layout import Layout, Part, Sentence
from upheld.core.text.words import read_words

CONNECTIVE = regex.compile(rf"(?i){LEXICON.source('connective')} +")
_LEANS = LEXICON.pattern("leans_on_previous")
_POINTS_BACK = LEXICON.words("points_back")
_COUNTS_BACK = LEXICON.pattern("counts_back")


class Cause(NamedTuple):
    claim_index: int
    reason: EditReason


Removed = dict[Sentence, Cause]


def spread(layout: Layout, failed: Removed) -> Removed:
    removed = dict(failed)
    swept: set[Part] = set()
    first_heading = next((part for part in layout.parts if part.kind == "heading"), None)
    for part in layout.parts:
        above = part.parent
        if above and (cause := removed.get(above.sentences[-1])):
            # Without its heading, a section would read as a part of the one before.
            is_section = above.kind == "heading" and above is not first_heading
            is_whole_item = above.kind == "item" and is_gone(above, removed)
            if above in swept or is_section or is_whole_item or above.kind == "header_row" or _leads_in(above):
                swept.add(part)
                for sentence in part.sentences:
                    removed.setdefault(sentence, Cause(cause.claim_index, "left_hanging"))
        for sentence in part.sentences:
            if sentence not in removed and (cause := _lost_support(sentence, removed)):
                removed[sentence] = Cause(cause.claim_index, "left_hanging")
    for part in reversed(layout.parts):
        _drop_if_empty(part, removed)
    return removed


def is_gone(part: Part, removed: Removed) -> bool:
    return all(sentence in removed for sentence in part.sentences)


def entries_of(part: Part) -> list[Part]:
    """The items or rows that stand under it."""
    rows = [row for child in part.children if child.kind == "header_row" for row in child.children]
    return rows or [child for child in part.children if child.kind == "item"]


def stated_count(part: Part) -> Quantity | None:
    """The figure in its last sentence that counts its entries."""
    figures = read_quantities(part.sentences[-1].text) if (entries := len(entries_of(part))) else []
    return next((figure for figure in figures if figure.kind is Kind.NUMBER and figure.value == entries), None)


def _leads_in(part: Part) -> bool:
    return part.sentences[-1].leads_in


def _lost_support(sentence: Sentence, removed: Removed) -> Cause | None:
    before = sentence.before
    if before is None:
        return None
    if before.part is sentence.part or before.part.kind == sentence.part.kind == "paragraph":
        return removed[before] if before in removed and _leans_back(sentence.text) else None
    if sentence.part.kind != "paragraph":
        return None
    if before.part.kind in ("item", "row") and _COUNTS_BACK.search(sentence.text):
        while before and before.part.kind in ("item", "row"):
            if is_gone(before.part, removed):
                return removed[before]
            before = before.before
    return None


def _leans_back(text: str) -> bool:
    text = text[connective.end() :] if (connective := CONNECTIVE.match(text)) else text.lstrip("*_(")
    unnamed = takewhile(lambda word: not word.term or word.lower in _POINTS_BACK, read_words(text))
    return bool(_LEANS.match(text)) or any(word.lower in _POINTS_BACK for word in unnamed)


def _drop_if_empty(part: Part, removed: Removed) -> None:
    last = part.sentences[-1]
    if not all(is_gone(child, removed) for child in part.children):
        return
    if part.children and (part.kind in ("heading", "header_row") or last.is_label or stated_count(part)):
        removed.setdefault(last, Cause(removed[part.children[0].sentences[0]].claim_index, "left_empty"))
    kept = [sentence for sentence in part.sentences if sentence not in removed]
    # A bold sentence that opens a paragraph is its gist. One that opens an item is only the item's name.
    if kept and kept[-1] is not last and kept[-1].is_label and (kept[-1].leads_in or part.kind == "item"):
        removed[kept[-1]] = Cause(removed[last].claim_index, "left_empty")
