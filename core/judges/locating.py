"""Finds a judge's quote in what it was shown. A span is always the source's own text, however loose the quote."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from upheld.core.judges.briefing import Extract
from upheld.core.judges.remote import Quote
from upheld.core.rules.finding import SourceSpan
from upheld.core.schema.request import MatchMode
from upheld.core.sources.passage import Passage
from upheld.core.text.quotes import normalise
from upheld.core.text.ranges import Range

_BREAK = regex.compile(r"\[?(?:\.{3,}|…)\]?|\n|\\n|(?<=\w[.!?]) (?=\p{Lu})")
_TOKEN = regex.compile(r"\d+(?:[.,]\d+)*|\p{L}+")
_MOST_PARTS = 20
_FEWEST_LOOSE_TOKENS = 3


class Place(NamedTuple):
    span: SourceSpan
    passages: Sequence[Passage]
    """The passages in scope that it touches."""
    is_in_scope: bool = True


def locate(quote: Quote, extracts: Sequence[Extract], mode: MatchMode) -> list[Place]:
    """One place, or several for a quote that joins them. None unless most of the quote is found."""
    extracts = sorted(extracts, key=lambda extract: extract.shown.source != quote.source)
    if place := _find(quote.text, extracts, mode):
        return [place]
    parts = [part.strip() for part in _BREAK.split(quote.text, _MOST_PARTS) if _TOKEN.search(part)]
    found = [(part, place) for part in parts if (place := _find(part, extracts, mode))]
    is_mostly_found = 2 * sum(len(part) for part, _ in found) > sum(map(len, parts))
    return [place for _, place in found] if is_mostly_found else []


def _find(text: str, extracts: Sequence[Extract], mode: MatchMode) -> Place | None:
    copies = (_copied(text, extract, mode) for extract in extracts)
    return next(filter(None, copies), None) or _abridged(_tokens(text), extracts)


def _copied(text: str, extract: Extract, mode: MatchMode) -> Place | None:
    for piece in sorted(extract.pieces, key=lambda piece: not piece.is_in_scope):
        if found := piece.finder.find(text, mode):
            span = SourceSpan(extract.shown.source, piece.range, "supports")
            if piece.is_verbatim:
                place = Range(piece.range.start + found.start, piece.range.start + found.end)
                span = SourceSpan(span.source, place, "supports", found.match_type)
            start, end = span.range
            touched = [one for one in extract.passages if one.range.start < end and start < one.range.end]
            return Place(span, touched, piece.is_in_scope)
    return None


def _abridged(tokens: list[str], extracts: Sequence[Extract]) -> Place | None:
    """Models drop mark-up and fillers, put a speaker before a later sentence, and pick some cells of a row."""
    for passage in (passage for extract in extracts for passage in extract.passages):
        if _holds_cells(passage, tokens) if passage.cells else _holds_in_order(passage, tokens):
            return Place(SourceSpan(passage.source, passage.row.range, "supports"), [passage])
    return None


def _holds_cells(part: Passage, tokens: list[str]) -> bool:
    """In any order, with or without the names of their columns."""
    values = {token for cell in part.cells for token in _tokens(cell.value)}
    if len(tokens) < 2 or values.isdisjoint(tokens):
        return False
    row = part.row
    words = " ".join([row.label, row.text, *(above.text for above in row.above)])
    return set(tokens) <= set(_tokens(words))


def _holds_in_order(passage: Passage, tokens: list[str]) -> bool:
    remaining = iter(_tokens(f"{passage.label} {passage.speaker} {passage.text}"))
    return len(tokens) >= _FEWEST_LOOSE_TOKENS and all(token in remaining for token in tokens)


def _tokens(text: str) -> list[str]:
    """Words and numbers. A field's name is read as the words that it joins."""
    return _TOKEN.findall(normalise(regex.sub(r"(?<=\p{Ll})(?=\p{Lu})", " ", text)))
