"""The figures that a claim's arithmetic may rest on, in groups, from its own sentence outwards."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.analysis.figures.steps import Step, Working
from upheld.core.analysis.figures.table_operands import named_groups, neighbouring_groups
from upheld.core.quantities import Derivation, Group, Quantity, compare
from upheld.core.sources.passage import Figure

_STATEMENTS_WITH_DATES = 4


class Surroundings:
    def __init__(
        self, step: Step, claimed: Quantity, nearby: list[Step], sources: SourceFigures, stated: list[Quantity]
    ) -> None:
        """`nearby` is nearest first, and `stated` are the figures of the question and the evidence."""
        self._step, self._claimed, self._nearby, self._sources, self._stated = step, claimed, nearby, sources, stated
        self._own = [one for one in _established(step) if one.claimed is not claimed]
        self._neighbours = [workings for workings in map(_established, nearby) if workings]

    def restated(self) -> Derivation | None:
        """How the same figure was worked out elsewhere in the answer."""
        worked_out = (one for one in self._within(len(self._neighbours)) if one.derivation and not one.best)
        return next((one.derivation for one in worked_out if compare(self._claimed, one.claimed).supports), None)

    def groups(self) -> list[Group]:
        distinct: dict[object, Group] = {}
        for group in self._groups():
            if group.figures:
                distinct.setdefault((group.is_series, *((one.value, one.kind) for one in group.figures)), group)
        return list(distinct.values())

    def moments(self, *, is_direct: bool) -> list[Quantity]:
        """Dates, times and durations, of which "a year earlier" is one."""
        own = [one.exact for one in self._own] + [one for one in self._step.claim.figures if one.weak]
        around = [one.exact for workings in self._neighbours[:_STATEMENTS_WITH_DATES] for one in workings]
        return own if is_direct else [*own, *self._stated, *around]

    def _groups(self) -> Iterator[Group]:
        own, step = self._own, self._step
        yield from (Group(figures, is_direct=True) for figures in _both_ways(own))
        yield Group([one.claimed for one in own], is_series=True, is_direct=True)
        yield from named_groups(self._sources, step.claim, self._claimed, _cells(own))
        yield from self._lists()
        is_result = step.claim.is_result(self._claimed)
        for reach in (1, 2):
            yield from (Group(figures, is_direct=is_result) for figures in _both_ways(self._within(reach)))
        yield Group([*(one.exact for one in own), *self._stated], is_direct=is_result)
        yield from neighbouring_groups(self._sources, [one.exact for one in own], _cells(self._within(2)))
        yield from map(Group, _both_ways(self._within(len(self._neighbours))))

    def _within(self, reach: int) -> list[Working]:
        return [*self._own, *(one for workings in self._neighbours[:reach] for one in workings)]

    def _lists(self) -> Iterator[Group]:
        """For the items of each list or table nearby, their first figures, and their last."""
        steps = sorted(self._nearby, key=lambda other: other.claim.statement.range)
        for _, items in groupby(steps, lambda other: other.claim.statement.context):
            rows = [[one for one in _established(item) if one.claimed.kind is self._claimed.kind] for item in items]
            for end in (0, -1):
                yield Group([row[end].claimed for row in rows if row], is_series=True, is_direct=True)


def _established(step: Step) -> list[Working]:
    return [working for working in step.workings if working.is_established]


def _cells(workings: Sequence[Working]) -> list[Figure]:
    return [one.best for one in workings if one.best and one.best.cell and not one.claimed.is_temporal]


def _both_ways(workings: Sequence[Working]) -> Iterator[list[Quantity]]:
    """A writer may work from the sources' figures, or from their own rounded ones."""
    yield [one.exact for one in workings]
    yield [one.claimed for one in workings]
