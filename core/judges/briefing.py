"""What an LLM judge is shown: the conversation, each claim, and the sources in that claim's scope."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.conflicts import possible_dissenter
from upheld.core.analysis.grounding import RequestContext
from upheld.core.claims.wrappers import wrappers_of
from upheld.core.judges.remote import Conversation, Hints, Query, SourceText
from upheld.core.sources.passage import Passage, reading_order
from upheld.core.text.quotes import QuoteFinder
from upheld.core.text.ranges import Range, gaps

# Shares of a round's characters. What whole sources leave is for the claims.
_ANSWER_SHARE = 0.5
_EARLIER_REPLIES_SHARE = 0.125
_WITH_SOURCES_SHARE = 0.8
_RUNNERS_UP = 6
_MOST_HINTS = 8
_OMISSION = "\n[…]\n"


@dataclass(frozen=True, eq=False)
class Piece:
    """Some text that is shown, and the stretch of the source that it stands for."""

    text: str
    range: Range
    is_verbatim: bool = True
    is_in_scope: bool = True
    """False for a heading or neighbour that is shown only to be read with the rest."""

    @cached_property
    def finder(self) -> QuoteFinder:
        return QuoteFinder(self.text)


@dataclass(frozen=True, eq=False)
class Extract:
    shown: SourceText
    pieces: Sequence[Piece]
    passages: Sequence[Passage]
    """Those shown that are in scope."""


@dataclass(frozen=True)
class Brief:
    query: Query
    extracts: Sequence[Extract]


class Briefing:
    """Serves one request."""

    def __init__(self, request: RequestContext, round_chars: int) -> None:
        self._index = request.index
        self._passage_counts = Counter(passage.source for passage in request.index.passages)
        self._whole: dict[int, Extract] = {}
        self.conversation = _conversation(request, round_chars)
        self._room = _WITH_SOURCES_SHARE * round_chars - self.conversation.size

    def brief(self, analysis: Analysis) -> Brief:
        statement = analysis.grounding.statement
        extracts = self._extracts(analysis)
        if self.conversation.answer is None:
            claim, context = statement.reading, statement.background
        else:
            # As written: with the answer in view, a model resolves a pronoun or a "Yes" better than code does.
            claim = statement.range.of(analysis.grounding.request.answer)
            context = "" if statement.form == "reply" else statement.context
        texts = tuple(extract.shown for extract in extracts)
        return Brief(Query(claim, texts, context, analysis.may_assert_nothing, _hints(analysis)), extracts)

    def _extracts(self, analysis: Analysis) -> list[Extract]:
        evidence, index = analysis.grounding.evidence, self._index
        in_scope = _by_source(index.passages[position] for position in evidence.scope)
        whole = {source for source, passages in in_scope.items() if len(passages) == self._passage_counts[source]}
        size = sum(
            len(index.sources[source].text) if source in whole else sum(len(one.text) for one in passages)
            for source, passages in in_scope.items()
        )
        if size > self._room:
            in_scope, whole = _by_source(sorted(_selected(analysis), key=reading_order)), set()
        return [
            self._whole_source(source, passages) if source in whole else self._excerpt(analysis, source, passages)
            for source, passages in in_scope.items()
        ]

    def _whole_source(self, source: int, passages: list[Passage]) -> Extract:
        if source not in self._whole:
            text = self._index.sources[source].text
            places = gaps(_merged(self._index.ignored[source]), len(text))
            pieces = [Piece(place.of(text), place) for place in places]
            shown = SourceText(source, self._name(source), _OMISSION.join(piece.text for piece in pieces))
            self._whole[source] = Extract(shown, pieces, passages)
        return self._whole[source]

    def _excerpt(self, analysis: Analysis, source: int, passages: list[Passage]) -> Extract:
        evidence, text = analysis.grounding.evidence, self._index.sources[source].text
        companions = [one for one in evidence.passages if one.source == source]
        read = dict.fromkeys([*passages, *companions, *(above for one in passages for above in one.above)])
        pieces = [
            Piece(_row_text(one) if one.cells else one.range.of(text), one.range, not one.cells, one in passages)
            for one in sorted(read, key=reading_order)
        ]
        shown = SourceText(source, self._name(source), "\n".join(piece.text for piece in pieces), is_whole=False)
        return Extract(shown, pieces, passages)

    def _name(self, source: int) -> str:
        given = self._index.sources[source]
        return ", ".join(filter(None, [given.id, given.title, given.version and f"version {given.version}", given.url]))


def _conversation(request: RequestContext, round_chars: int) -> Conversation:
    """A text is sent whole or not at all."""
    places = gaps(wrappers_of(request.answer), len(request.answer))
    answer = "".join(place.of(request.answer) for place in places).strip()
    latest_first = request.earlier_replies[::-1]
    fitting = sum(size <= _EARLIER_REPLIES_SHARE * round_chars for size in accumulate(map(len, latest_first)))
    return Conversation(
        request.question.written,
        answer if len(answer) <= _ANSWER_SHARE * round_chars else None,
        tuple(reversed(latest_first[:fitting])),
    )


def _selected(analysis: Analysis) -> set[Passage]:
    """An LLM can read more than the local model, so it also gets the runners-up and each figure's place."""
    if not analysis.has_evidence:
        return set()
    evidence = analysis.grounding.evidence
    figures = [figure for trace in analysis.traces for figure in (*trace.matches[:1], trace.rival) if figure]
    found = [*evidence.widened().passages, *evidence.ranked[:_RUNNERS_UP], *(figure.passage for figure in figures)]
    return {one for one in (*found, analysis.challenger) if one and evidence.allows(one)}


def _hints(analysis: Analysis) -> Hints:
    traces = analysis.traces
    dissenter = possible_dissenter(analysis.grounding) if analysis.has_evidence else None
    opposing = [analysis.conflict and analysis.conflict.other, dissenter]
    return Hints(
        # Each of these needs a formula, so none is left out.
        figures_not_found=tuple(trace.claimed.text for trace in traces if not trace.is_accounted_for),
        arithmetic_found=_few(trace.note for trace in traces if trace.derivation or trace.remark),
        code_not_found=_few(analysis.code.unknown if analysis.code else ()),
        maybe_dropped=_few(qualifier.text for qualifier in analysis.dropped_qualifiers),
        kept_elsewhere=_few(qualifier.text for qualifier in analysis.qualifiers if qualifier.kept_by == "answer"),
        maybe_conflicting=_few(passage.text for passage in opposing if passage),
    )


def _few(hints: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, hints)))[:_MOST_HINTS]


def _by_source(passages: Iterable[Passage]) -> dict[int, list[Passage]]:
    return {source: list(own) for source, own in groupby(passages, lambda passage: passage.source)}


def _row_text(row: Passage) -> str:
    """With the names of its columns, and the table's scale."""
    scale = f"({row.table.scale})" if row.table and row.table.scale else ""
    return f"{row.label} {row.text} {scale}".strip()


def _merged(places: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for place in sorted(places):
        if merged and place.start <= merged[-1].end:
            merged[-1] = Range(merged[-1].start, max(merged[-1].end, place.end))
        else:
            merged.append(place)
    return merged
