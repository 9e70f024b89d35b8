"""An index over every passage of a request's sources."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np
import regex
from numpy.typing import NDArray

from upheld.core.language import LEXICON
from upheld.core.language.detect import detect_language
from upheld.core.memo import Memo
from upheld.core.quantities import Quantity
from upheld.core.schema.request import Source
from upheld.core.sources.passage import Figure, Passage, ToolCall
from upheld.core.sources.reader import read_source
from upheld.core.sources.supersession import find_superseded
from upheld.core.sources.tables import share_scales
from upheld.core.text.quotes import QuoteFinder
from upheld.core.text.ranges import Range
from upheld.core.text.words import read_terms

Strengths = NDArray[np.float32]
Scope = NDArray[np.intp]
"""The positions of the passages that a search may use."""

_ADDRESSES_CHECKER = LEXICON.pattern("addresses_checker")
_CHECKER_CUES = frozenset(read_terms(LEXICON.entries["checker_cues"]))
_NAME = regex.compile(r"\p{Lu}\w+")
_CONTEXT_STRENGTH = 0.6
_LEAST_SIMILARITY = 0.32
_MOST_NEIGHBOURS = 4
_MOST_COPIES = 20
_LARGEST_FLOAT = Fraction(10**300)


class Vectors(Protocol):
    def lookup(self, words: Sequence[str]) -> NDArray[np.float32]: ...


class SourceIndex(Memo):
    def __init__(self, sources: Sequence[Source], vectors: Vectors | None = None) -> None:
        self.sources = sources
        read = [_read(position, source) for position, source in enumerate(sources)]
        self.passages = [passage for passages, _ in read for passage in passages]
        self.ignored = [places for _, places in read]
        """For each source, where its text addresses the checker."""
        share_scales(self.passages)
        self.finders = [QuoteFinder(source.text) for source in sources]
        self.title_terms = [read_terms(source.title or "") for source in sources]
        self._vectors = vectors
        self._words: dict[str, str] = {}
        self._own: dict[str, list[int]] = defaultdict(list)
        self._inherited: dict[str, list[int]] = defaultdict(list)
        self._holder_arrays: dict[str, Scope] = {}
        self._neighbours: dict[str, list[tuple[str, float]]] = {}
        for position, passage in enumerate(self.passages):
            passage.position = passage.row.position = position
            self._words |= passage.terms
            for term in (*passage.terms, *pairs_of(passage.terms)):
                self._own[term].append(position)
            for term in self.context_terms(passage):
                self._inherited[term].append(position)
        self._source_of = np.array([passage.source for passage in self.passages], np.int32)
        self._ranges = np.array([passage.range for passage in self.passages], np.int32).reshape(-1, 2)
        self.superseded, outdated = find_superseded(sources, self.passages)
        self._is_outdated = np.array([passage in outdated for passage in self.passages], bool)
        self.current: Scope = np.flatnonzero(~self._is_outdated)
        self.outdated: Scope = np.flatnonzero(self._is_outdated)

    def __contains__(self, term: str) -> bool:
        return term in self._own or term in self._inherited

    def within(self, sources: Collection[int]) -> Scope:
        allowed = np.zeros(len(self.sources), bool)
        allowed[list(sources)] = True
        return np.flatnonzero(allowed[self._source_of])

    def overlapping(self, source: int, place: Range) -> Scope:
        scope = self.within([source])
        starts, ends = self._ranges[scope].T
        return np.extract((starts < place.end) & (ends > place.start), scope)

    @cached_property
    def tool_results(self) -> dict[ToolCall, Passage]:
        """Each distinct call and outcome, with the last passage that comes from it."""
        return {passage.tool_call: passage for passage in self.passages if passage.tool_call}

    @cached_property
    def cut_copies(self) -> set[Passage]:
        """Chunks overlap: the passages at a chunk's edge that another source has whole."""
        edges = {self.passages[at] for source in range(len(self.sources)) for at in self._edges_of(source)}
        return {edge for edge in edges if not edge.cells and self._is_inside_another(edge)}

    def _edges_of(self, source: int) -> list[int]:
        positions = self.within([source])
        return [*positions[:1], *positions[-1:]]

    def _is_inside_another(self, edge: Passage) -> bool:
        rarest = min(list(edge.terms)[1:-1], key=lambda term: len(self._own[term]), default="")
        others = (other for other in self.holding(rarest)[:_MOST_COPIES] if other.source != edge.source)
        return any(len(other.text) > len(edge.text) + 1 and edge.text in other.text for other in others)

    def is_outdated(self, source: int, place: Range) -> bool:
        return source in self.superseded or bool(self._is_outdated[self.overlapping(source, place)].any())

    def opening_names(self, source: int) -> set[str]:
        """The terms of the names in a source's title and first passage, which tell what it is about."""
        opening = [self.sources[source].title or "", *(self.passages[at].text for at in self.within([source])[:1])]
        return set(read_terms(" ".join(name for text in opening for name in _NAME.findall(text))))

    def context_terms(self, passage: Passage) -> set[str]:
        return set(self.title_terms[passage.source]).union(*(above.terms for above in passage.above))

    def weight(self, term: str) -> float:
        """Higher for a term that fewer passages hold."""
        return math.log(1 + (len(self.passages) + 4) / (1 + len(self._own.get(term, ()))))

    def holding(self, term: str) -> list[Passage]:
        return [self.passages[position] for position in self._own.get(term, ())]

    def strengths(self, term: str, word: str = "") -> Strengths:
        """How well each passage holds the term: 1 for itself, less for a heading's or a word close in meaning."""
        strengths = np.zeros(len(self.passages), np.float32)
        for neighbour, similarity in reversed(self.neighbours(word)):
            strengths[self._holders(neighbour)] = similarity
        if inherited := self._inherited.get(term):
            strengths[inherited] = np.maximum(strengths[inherited], _CONTEXT_STRENGTH)
        if term in self._own:
            strengths[self._holders(term)] = 1
        return strengths

    def _holders(self, term: str) -> Scope:
        """Kept, since a common term is in most passages, and most claims ask for it."""
        if term not in self._holder_arrays:
            self._holder_arrays[term] = np.array(self._own[term], np.intp)
        return self._holder_arrays[term]

    def figure_strengths(self, quantity: Quantity) -> Strengths:
        strengths = np.zeros(len(self.passages), np.float32)
        strengths[[figure.passage.position for figure in self.figures_like(quantity)]] = 1
        return strengths

    def figures_like(self, quantity: Quantity) -> list[Figure]:
        """Figures of the same value, however they are written."""
        return [figure for key in value_keys(quantity) for figure in self._figures.get(key, ())]

    def neighbours(self, word: str) -> list[tuple[str, float]]:
        """The sources' terms that are closest in meaning, closest first."""
        self.look_up([word])
        return self._neighbours.get(word, [])

    def look_up(self, words: Iterable[str]) -> None:
        """Finds the neighbours of many words at once, which is quicker than one by one."""
        new = [word for word in words if word not in self._neighbours and word.isalpha() and len(word) > 1]
        if not new or self._vectors is None or not self._words:
            return
        terms, table = self._word_table
        # einsum, because a BLAS call would wake a thread pool for this small product.
        for word, similarity in zip(new, np.einsum("wd,nd->nw", table, self._vectors.lookup(new)), strict=True):
            close = np.flatnonzero(similarity >= _LEAST_SIMILARITY)
            closest = close[np.argsort(-similarity[close], kind="stable")[:_MOST_NEIGHBOURS]]
            self._neighbours[word] = [(terms[at], min(1.0, round(float(similarity[at]), 3))) for at in closest]

    @cached_property
    def _word_table(self) -> tuple[list[str], NDArray[np.float32]]:
        assert self._vectors is not None
        words = {term: word for term, word in self._words.items() if word.isalpha() and len(word) > 1}
        return list(words), self._vectors.lookup(list(words.values()) or [""])

    @cached_property
    def _figures(self) -> dict[object, list[Figure]]:
        figures = defaultdict(list)
        for passage in self.passages:
            for figure in passage.figures:
                for key in value_keys(figure.quantity):
                    figures[key].append(figure)
        return figures


def pairs_of(terms: Iterable[str]) -> list[str]:
    """Neighbouring terms, which find a phrase where single words are common."""
    return [f"{first} {second}" for first, second in pairwise(terms)]


def value_keys(quantity: Quantity) -> set[object]:
    parts = [piece for end in quantity.ends() for piece in end.pieces()]
    return {(part.kind, part.value, part.date) if part.is_temporal else part.code or _roughly(part) for part in parts}


def _roughly(amount: Quantity) -> str:
    """To three digits, so that "21.4 million" finds 21,380,000."""
    return f"{float(min(abs(amount.value), _LARGEST_FLOAT)):.2e}"


def _read(position: int, source: Source) -> tuple[list[Passage], list[Range]]:
    language = detect_language(source.text)
    passages = read_source(position, source.text)
    ignored = {passage for passage in passages if _addresses_checker(passage)}
    # What such text introduces is part of the instruction, not of the source's account of things.
    ignored |= {passage for passage in passages if not ignored.isdisjoint(passage.above)}
    passages = [passage for passage in passages if passage not in ignored]
    for passage, following in zip(passages, [*passages[1:], None], strict=False):
        passage.language = passage.row.language = language
        if following and following.label == passage.label and "heading" not in (passage.kind, following.kind):
            passage.following, following.previous = following, passage
    return passages, sorted(passage.range for passage in ignored)


def _addresses_checker(passage: Passage) -> bool:
    return not _CHECKER_CUES.isdisjoint(passage.terms) and bool(_ADDRESSES_CHECKER.search(passage.text))
