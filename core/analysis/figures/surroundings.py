"""The figures that a claim's arithmetic may rest on, in groups, from its own sentence outwards."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from upheld.core.analysis.figures.claimed import LARGEST_TALLY
from upheld.core.analysis.figures.labels import Label, is_period, merged
from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.analysis.figures.steps import Step, Working
from upheld.core.analysis.figures.table_operands import (
    change_groups,
    named_groups,
    named_rows,
    parallel_groups,
    quoted_groups,
    row_groups,
    share_groups,
    table_groups,
)
from upheld.core.quantities import Bound, Derivation, Group, Kind, Quantity, compare
from upheld.core.quantities.arithmetic import EXPECTED, UNEXPECTED, Luck
from upheld.core.quantities.expressions import Sense
from upheld.core.sources.passage import Figure, Passage

_STATEMENTS_WITH_DATES = 4
_FEW_FIGURES = 4
_TOPIC = 0.6


class Surroundings:
    def __init__(self, step: Step, claimed: Quantity, nearby: list[Step], sources: SourceFigures) -> None:
        """`nearby` is nearest first."""
        self._step, self._claimed, self._nearby, self._sources = step, claimed, nearby, sources
        self._is_result = step.claim.is_result(claimed) or claimed.bound is Bound.ABOUT
        self._own = [one for one in _established(step) if one.claimed is not claimed]
        self._label = step.claim.label(claimed)
        self._neighbours = [workings for workings in map(_established, nearby) if _amounts(workings)]

    @property
    def luck(self) -> Luck:
        """A figure beside a count or the asker's figure is likely to be worked out from it."""
        if self._claimed.kind is Kind.PERCENT:
            return EXPECTED
        is_small = self._claimed.kind is Kind.NUMBER and self._claimed.value <= LARGEST_TALLY
        has_factor = not is_small and any(one.is_asked or _is_a_factor(one) for one in _amounts(self._own))
        is_expected = (
            self._is_result or has_factor or self._step.claim.speaks_of_a_total or self._claimed.noun == "times"
        )
        return EXPECTED if is_expected else UNEXPECTED

    def restated(self) -> Derivation | None:
        """How the same figure was worked out elsewhere in the answer."""
        worked_out = (one for one in self._within(len(self._neighbours)) if one.derivation and not one.best)
        return next((one.derivation for one in worked_out if compare(self._claimed, one.claimed).supports), None)

    def groups(self, asked: Sequence[Quantity]) -> Iterator[Group]:
        return self._distinct(chain(self._named_groups(asked), self._groups_around(asked)))

    def evidence_groups(self, asked: Sequence[Quantity], passages: Sequence[Passage]) -> Iterator[Group]:
        """`passages` are the claim's evidence, best first."""
        return self._distinct(self._evidence_groups(asked, passages))

    def _evidence_groups(self, asked: Sequence[Quantity], passages: Sequence[Passage]) -> Iterator[Group]:
        own = [one.exact for one in _amounts(self._own)]
        each = [[one.quantity for one in self._sources.of(passage)] for passage in passages]
        evidence = [figure for figures in each for figure in figures]
        yield Group([])
        for figures in [figures for figures in each if figures][:2]:
            yield Group(asked, [end for one in figures for end in one.ends()], is_direct=True, is_asked=True)
            if len(figures) <= _FEW_FIGURES:
                yield Group(figures, own, is_direct=True)
        for row in (passage.row for passage in passages[:2] if passage.table):
            yield from row_groups(self._sources, self._claimed, row, is_direct=self._is_result)
        is_direct = self._is_result or self._step.claim.speaks_of_a_total or len(evidence) <= _FEW_FIGURES
        yield Group([*own, *asked], evidence, is_direct=is_direct, is_asked=is_direct and not own)
        yield Group([*own, *asked, *evidence], is_direct=is_direct)
        yield from table_groups(self._sources, self._claimed, passages)

    def _distinct(self, groups: Iterable[Group]) -> Iterator[Group]:
        seen: set[object] = set()
        # "$40 over the limit" is measured from "up to $150", and "at most $84" from "no more than three fees".
        frees_bounds = self._is_result or self._step.claim.speaks_of_a_limit
        for group in groups:
            key = (group.is_series, *(one.text for one in group.figures), None, *(one.text for one in group.partners))
            if key not in seen and (group.figures or not seen):
                seen.add(key)
                yield _unbounded(group) if frees_bounds else group

    def moments(self, stated: Sequence[Quantity] | None = None) -> list[Quantity]:
        """Dates, times and durations, of which "a year earlier" is one: the claim's own, or with these, all at hand."""
        own = [one.exact for one in self._own] + [one for one in self._step.claim.figures if one.weak]
        around = [one.exact for other in self._nearby[:_STATEMENTS_WITH_DATES] for one in _established(other)]
        return own if stated is None else [*own, *stated, *around]

    def _named_groups(self, asked: Sequence[Quantity]) -> Iterator[Group]:
        """What the claim itself gives, or points to."""
        own, sources = _amounts(self._own), self._sources
        exact = [one.exact for one in own]
        yield from (Group(figures, is_direct=True) for figures in _both_ways(own))
        yield Group([one.claimed for one in own], is_series=True, is_direct=True)
        near = [*self._context(), *asked]
        yield Group(asked, exact, is_direct=True, is_asked=True)
        yield Group(exact, near, is_direct=True)
        yield Group(exact, _operands(self._own), is_direct=True)
        # A change is most often that of the row which the claim names.
        if self._step.claim.is_change(self._claimed):
            yield from change_groups(sources, self._label)
        yield from quoted_groups(sources, self._claimed, exact, _cells(own), is_direct=True)
        # "For two: $130" multiplies a price by a count that the answer or the question gave earlier.
        counts = [one.claimed for one in self._within(len(self._neighbours)) if one.is_count and one.claimed.noun]
        near += counts[:1]
        yield from named_groups(sources, self._label, self._claimed, [*exact, *near])
        yield from self._named_statement()
        yield from self._parallels()
        if self._claimed.kind is Kind.PERCENT and self._step.claim.sense(self._claimed) is Sense.SHARE:
            yield from share_groups(sources, self._topic(), exact)
        if self._step.claim.speaks_of_a_total:
            yield from self._lists()

    def _groups_around(self, asked: Sequence[Quantity]) -> Iterator[Group]:
        own, sources, is_result = _amounts(self._own), self._sources, self._is_result
        exact = [one.exact for one in own]
        for reach in (1, 2):
            around = _amounts(self._within(reach))[len(own) :]
            for ours, theirs in zip(_both_ways(own), _both_ways(around), strict=True):
                yield Group(ours, theirs, is_direct=is_result)
                yield Group([*theirs, *ours], asked, is_direct=is_result or any(one.is_count for one in own))
        yield from quoted_groups(sources, self._claimed, exact, _cells(self._within(2)), is_direct=is_result)
        yield Group(exact, _operands(self._within(2)), is_direct=is_result)
        for row in named_rows(sources, self._topic())[:2]:
            yield from row_groups(sources, self._claimed, row, is_direct=is_result)
        everything = _amounts(self._within(len(self._neighbours)))
        yield Group(exact, [one.exact for one in everything], is_direct=is_result)
        yield from map(Group, _both_ways(everything))
        yield from self._lists()
        yield from table_groups(sources, self._claimed, [cell.passage for cell in _cells(everything)])

    def _topic(self) -> Label:
        """ "It fell by 4%" is about whatever the sentence before named."""
        return merged(self._label, self._nearby[0].claim.keys if self._nearby else (), _TOPIC)

    def _named_statement(self) -> Iterator[Group]:
        """ "Sales fell 4%" rests on the line of the answer that gives the sales."""

        def shared(other: Step) -> float:
            keys = sorted(other.claim.keys & self._label.keys())
            return sum(self._label[key] * self._sources.weight(key) for key in keys if not is_period(key))

        best = max((other for other in self._nearby if _amounts(_established(other))), key=shared, default=None)
        if best and shared(best):
            theirs, ours = _amounts(_established(best)), [one.exact for one in _amounts(self._own)]
            yield Group([one.exact for one in theirs], ours, is_direct=True)

    def _parallels(self) -> Iterator[Group]:
        """ "Up from 65% a year earlier" repeats a sum of this sentence, or of the one before."""
        sums = [one.derivation for one in self._within(1) if one.derivation and _is_like(one.claimed, self._claimed)]
        for derivation in sums[:1]:
            cells = [cell for operand in derivation.operands if (cell := self._sources.cell_of(operand))]
            yield from parallel_groups(self._sources, self._label, cells)

    def _within(self, reach: int) -> list[Working]:
        return [*self._own, *(one for workings in self._neighbours[:reach] for one in workings)]

    def _context(self) -> list[Quantity]:
        """The figures of its heading or lead-in, which are checked where they stand."""
        return [figure for figure in self._step.claim.context_figures if not figure.is_temporal]

    def _lists(self) -> Iterator[Group]:
        """For the items of each list or table nearby, their first figures, and their last."""
        steps = sorted(self._nearby, key=lambda other: other.claim.statement.range)
        for _, items in groupby(steps, lambda other: other.claim.statement.context):
            rows = [[one for one in _amounts(_established(item)) if self._is_alike(one)] for item in items]
            for end in (0, -1):
                for figures in _both_ways([row[end] for row in rows if row]):
                    yield Group(figures, is_series=True, is_direct=self._step.claim.speaks_of_a_total)

    def _is_alike(self, other: Working) -> bool:
        return not other.is_count and _is_like(other.claimed, self._claimed)


def _is_like(first: Quantity, second: Quantity) -> bool:
    return first.kind is second.kind or {first.kind, second.kind} == {Kind.MONEY, Kind.NUMBER}


def _is_a_factor(working: Working) -> bool:
    return working.is_count and working.claimed.kind is Kind.NUMBER


def _established(step: Step) -> list[Working]:
    return [working for working in step.workings if working.is_established]


def _amounts(workings: Sequence[Working]) -> list[Working]:
    return [one for one in workings if not one.claimed.is_temporal and one.claimed.kind is not Kind.IDENTIFIER]


def _operands(workings: Sequence[Working]) -> list[Quantity]:
    return [operand for one in workings if one.derivation for operand in one.derivation.operands]


def _cells(workings: Sequence[Working]) -> list[Figure]:
    return [one.best for one in _amounts(workings) if one.best and one.best.cell and not one.is_count]


def _both_ways(workings: Sequence[Working]) -> Iterator[list[Quantity]]:
    """A writer may work from the sources' figures, or from their own rounded ones."""
    yield [one.exact for one in workings]
    yield [one.claimed for one in workings]


def _unbounded(group: Group) -> Group:
    figures, partners = (
        [one._replace(bound=Bound.EXACT) if one.bound.direction else one for one in part]
        for part in (group.figures, group.partners)
    )
    return group._replace(figures=figures, partners=partners)
