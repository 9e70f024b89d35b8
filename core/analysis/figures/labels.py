"""What a figure is a figure of: the words and periods around it, each weighted by how surely it is the figure's own."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import regex

from upheld.core.quantities import Kind, Quantity
from upheld.core.text.words import read_words

Label = dict[str, float]
"""Terms, and keys for periods, so that "Q3" and "the third quarter" name the same column."""

OLD, NEW = "@old", "@new"
"""The two sides of a change: "raised from 30 to 90" and "is now 90"."""

_NOUN, _OWN, _OPENING, _ASIDE, _SHARED, _OTHERS = 1.5, 1.0, 0.75, 0.5, 0.5, 0.15
_CLAUSE_BREAK = regex.compile(
    r"[;，；、()—→]|,\s|\s[-–]\s|\s(?=(?:and|but|while|whereas|or|versus|vs\.?|than|against|compared|from|because|due)\s)"
    r"|\s(?=to\s)(?<=\bfrom\s[^;]{1,60})"
)
_COMPARED = regex.compile(r"(?ir)\b(?:from|than|versus|vs\.?|against|compared (?:to|with)) (?:\w+ ){0,2}$")
_CHANGE = regex.compile(r"(?i)\bfrom (?:about )?$")
_NOW = regex.compile(r"(?i)\b(?:now|currently)\b")
_FORMERLY = regex.compile(r"(?i)\b(?:previously|formerly|used to|originally)\b")
_SHORT_YEAR = regex.compile(r"(?:fy|f|cy)(?:20)?(\d\d)")
_LIST_GAP = regex.compile(r"(?: \w+)?(?:, |,? and |,? or )")
_RESPECTIVELY = regex.compile(r"(?i)\brespective")


class _Token(NamedTuple):
    start: int
    keys: tuple[str, ...]
    clause: int
    figure: Quantity | None = None


def is_period(key: str) -> bool:
    return key[0] == "#"


def period_keys(moment: Quantity) -> Iterator[str]:
    for end in moment.ends():
        if end.date:
            year, month, day = end.date
            yield from (key for key in (year and f"#year {year}", month and f"#month {month}") if key)
            if day:
                yield f"#day {month}-{day}"
        else:
            yield f"#{end.kind} {end.value}"


def years_of(figures: Iterable[Quantity]) -> set[int]:
    keys = (key for figure in figures if figure.is_temporal for key in period_keys(figure))
    return {int(key.removeprefix("#year ")) for key in keys if key.startswith("#year")}


def family(figure: Quantity) -> str:
    """Figures of one family can be mistaken for each other."""
    if figure.kind in (Kind.NUMBER, Kind.MONEY):
        return "amount"
    return "date" if figure.kind in (Kind.YEAR, Kind.DATE) else figure.dimension or figure.kind


def merged(label: Label, keys: Iterable[str], weight: float) -> Label:
    return dict.fromkeys(keys, weight) | {key: max(own, weight) if key in keys else own for key, own in label.items()}


class Wording:
    """One sentence or cell, cut into clauses."""

    def __init__(self, text: str, figures: Sequence[Quantity]) -> None:
        self.text = text
        self.figures = [figure for figure in figures if not figure.weak or figure.kind is Kind.QUARTER]

    @cached_property
    def keys(self) -> set[str]:
        return {key for token in self._tokens for key in token.keys}

    def label(self, own: Quantity) -> Label:
        """The figure's own clause counts in full, and those of figures like it hardly at all."""
        peers = [other for other in self.figures if family(other) == family(own) and other.start != own.start]
        clause = self._clause(own.start)
        taken = {self._clause(peer.start) for peer in peers} - {clause}
        first = min(figure.start for figure in (own, *peers))
        is_compared = bool(peers and _COMPARED.match(self.text, 0, own.start)) or self._side(own) == OLD
        paired = self._respective(own, peers)
        label: Label = {}
        for token in self._tokens:
            if token.figure and family(token.figure) == family(own):
                continue
            if token.start in paired:
                weight = paired[token.start]
            elif token.clause == clause:
                weight = _NOUN if own.noun and 0 <= token.start - own.end <= 1 else _OWN
            elif token.figure and token.figure.is_temporal and (is_compared or token.clause in taken):
                continue
            elif token.clause in taken:
                weight = _SHARED if token.start < first else _OTHERS
            else:
                weight = _OPENING if token.start < first else self._aside(token, clause, taken)
            for key in token.keys:
                label[key] = max(label.get(key, 0), weight)
        return label | ({side: _OWN} if (side := self._side(own)) else {})

    @cached_property
    def _cuts(self) -> list[int]:
        inside = {place for figure in self.figures for place in range(figure.start, figure.end)}
        return [cut.end() for cut in _CLAUSE_BREAK.finditer(self.text) if cut.start() not in inside]

    def _clause(self, place: int) -> int:
        return bisect_right(self._cuts, place)

    @cached_property
    def _tokens(self) -> list[_Token]:
        owners = {place: figure for figure in self.figures for place in range(figure.start, figure.end)}
        tokens = [
            _Token(figure.start, tuple(period_keys(figure)), self._clause(figure.start), figure)
            for figure in self.figures
            if figure.is_temporal
        ]
        for word in read_words(self.text):
            figure = owners.get(word.start)
            if word.term and not (figure and figure.is_temporal):
                year = _SHORT_YEAR.fullmatch(word.lower)
                key = f"#year 20{year[1]}" if year else word.term
                tokens.append(_Token(word.start, (key,), self._clause(word.start), figure))
        return sorted(tokens, key=lambda token: token.start)

    @staticmethod
    def _aside(token: _Token, clause: int, taken: set[int]) -> float:
        """A clause with no such figure goes with the figures on either side of it."""
        low, high = sorted((token.clause, clause))
        return _OTHERS * 2 if any(low < other < high for other in taken) else _ASIDE

    def _side(self, own: Quantity) -> str | None:
        if own.is_temporal or own.is_range:
            return None
        starts = [one for one in self.figures if _CHANGE.search(self.text, max(one.start - 12, 0), one.start)]
        starts = [one for one in starts if not one.is_range and not one.is_temporal]
        if any(one.start == own.start for one in starts):
            return OLD
        if starts and self.text.endswith(" to ", 0, own.start):
            return NEW
        clause_start = ([0, *self._cuts])[self._clause(own.start)]
        if _NOW.search(self.text, clause_start, own.start):
            return NEW
        return OLD if _FORMERLY.search(self.text, clause_start, own.start) else None

    def _respective(self, own: Quantity, peers: list[Quantity]) -> dict[int, float]:
        """In "A and B had 1 and 2", the weight of each item's tokens: in full for the figure's own, else none."""
        run = self._run(own, peers)
        if len(run) < 2:
            return {}
        place = next(at for at, figure in enumerate(run) if figure is own)
        periods = [figure for figure in self.figures if figure.is_temporal and family(figure) != family(own)]
        runs = [found for period in periods if len(found := self._run(period, periods)) == len(run)]
        if runs:
            nearest = min(runs, key=lambda found: abs(found[0].start - own.start))
            return {period.start: _OWN * (at == place) for at, period in enumerate(nearest)}
        items = self._items(run) if _RESPECTIVELY.search(self.text) else []
        return {token.start: _OWN * (at == place) for at, item in enumerate(items) for token in item}

    def _run(self, own: Quantity, others: list[Quantity]) -> list[Quantity]:
        """The figures listed together with this one."""
        run: list[Quantity] = []
        for figure in sorted([own, *(other for other in others if other is not own)], key=lambda one: one.start):
            if run and not _LIST_GAP.fullmatch(self.text, run[-1].end, figure.start):
                if figure.start > own.start:
                    break
                run = []
            run.append(figure)
        return run

    def _items(self, run: list[Quantity]) -> list[list[_Token]]:
        """The words of the nearest other list, an item for each figure."""
        outside = [token for token in self._tokens if not run[0].start <= token.start < run[-1].end]
        joints = [joint.start() for joint in regex.finditer(r" and ", self.text)]
        joints = [joint for joint in joints if not run[0].start <= joint < run[-1].end]
        if not joints:
            return []
        last = self._clause(min(joints, key=lambda joint: abs(joint - run[0].start)) + 1)
        clauses = list(dict.fromkeys(token.clause for token in outside if token.clause <= last))[-len(run) :]
        items = [[token for token in outside if token.clause == clause] for clause in clauses]
        if len(items) < len(run):
            return []
        # The first and last items run on into the sentence, so each is taken to be as long as the other.
        size = min(len(items[0]), len(items[-1]), 2)
        return [items[0][-size:], *items[1:-1], items[-1][:size]]
