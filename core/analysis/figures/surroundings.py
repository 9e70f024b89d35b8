"""The figures that a claim's arithmetic may rest on, in groups, from its own sentence outwards."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from upheld.core.analysis.figures.claimed import LARGEST_TALLY
from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.analysis.figures.steps import Step, Working
from upheld.core.analysis.figures.table_operands import named_groups, quoted_groups
from upheld.core.quantities import Bound, Derivation, Group, Kind, Quantity, compare
from upheld.core.quantities.arithmetic import EXPECTED, EXPECTED_PERCENTAGE, UNEXPECTED, Luck
from upheld.core.sources.passage import Figure

_STATEMENTS_WITH_DATES = 4
_FEW_FIGURES = 4
_AS_A_RATE = UNEXPECTED._replace(direct=0.012)


class Surroundings:
    def __init__(self, step: Step, claimed: Quantity, nearby: list[Step], sources: SourceFigures) -> None:
        """`nearby` is nearest first."""
        self._step, self._claimed, self._nearby, self._sources = step, claimed, nearby, sources
        self._is_result = step.claim.is_result(claimed) or claimed.bound is Bound.ABOUT
        self._own = [one for one in _established(step) if one.claimed is not claimed]
        self._neighbours = [workings for workings in map(_established, nearby) if _amounts(workings)]

    @property
    def luck(self) -> Luck:
        """A figure beside a count or the asker's figure is likely to be worked out from it."""
        if self._claimed.kind is Kind.PERCENT:
            return EXPECTED_PERCENTAGE
        is_small = self._claimed.kind is Kind.NUMBER and self._claimed.value <= LARGEST_TALLY
        has_factor = not is_small and any(one.is_asked or one.is_count for one in _amounts(self._own))
        is_expected = (
            self._is_result or has_factor or self._step.claim.speaks_of_a_total or self._claimed.noun == "times"
        )
        return EXPECTED if is_expected else _AS_A_RATE if self._claimed.rates else UNEXPECTED

    def restated(self) -> Derivation | None:
        """How the same figure was worked out elsewhere in the answer."""
        worked_out = (one for one in self._within(len(self._neighbours)) if one.derivation and not one.best)
        return next((one.derivation for one in worked_out if compare(self._claimed, one.claimed).supports), None)

    def groups(self, asked: Sequence[Quantity]) -> Iterator[Group]:
        return self._distinct(self._groups(asked))

    def evidence_groups(self, asked: Sequence[Quantity], evidence: Sequence[Quantity]) -> Iterator[Group]:
        known = [*(one.exact for one in _amounts(self._own)), *asked]
        is_direct = self._is_result or len(evidence) <= _FEW_FIGURES
        groups = [
            Group([]),
            Group(known, evidence, is_direct=is_direct),
            Group([*known, *evidence], is_direct=is_direct),
        ]
        return self._distinct(groups)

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

    def _groups(self, asked: Sequence[Quantity]) -> Iterator[Group]:
        own, sources, is_result = _amounts(self._own), self._sources, self._is_result
        exact = [one.exact for one in own]
        yield from (Group(figures, is_direct=True) for figures in _both_ways(own))
        yield Group([one.claimed for one in own], is_series=True, is_direct=True)
        near = [*self._context(), *asked]
        yield Group(exact, near, is_direct=True)
        yield from quoted_groups(sources, self._claimed, exact, _cells(own), is_direct=True)
        # "For two: $130" multiplies a price by a count that the answer or the question gave earlier.
        counts = [one.claimed for one in self._within(len(self._neighbours)) if one.is_count and one.claimed.noun]
        near += counts[:1]
        yield from named_groups(sources, self._step.claim.label(self._claimed), self._claimed, [*exact, *near])
        if self._step.claim.speaks_of_a_total:
            yield from self._lists()
        for reach in (1, 2):
            around = _amounts(self._within(reach))[len(own) :]
            for ours, theirs in zip(_both_ways(own), _both_ways(around), strict=True):
                yield Group(ours, theirs, is_direct=is_result)
                yield Group([*theirs, *ours], asked, is_direct=is_result or any(one.is_count for one in own))
        yield from quoted_groups(sources, self._claimed, exact, _cells(self._within(2)), is_direct=is_result)
        everything = _amounts(self._within(len(self._neighbours)))
        yield Group(exact, [one.exact for one in everything], is_direct=is_result)
        yield from map(Group, _both_ways(everything))
        yield from self._lists()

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
        kinds = {other.claimed.kind, self._claimed.kind}
        return not other.is_count and (len(kinds) == 1 or kinds == {Kind.MONEY, Kind.NUMBER})


def _established(step: Step) -> list[Working]:
    return [working for working in step.workings if working.is_established]


def _amounts(workings: Sequence[Working]) -> list[Working]:
    return [one for one in workings if not one.claimed.is_temporal and one.claimed.kind is not Kind.IDENTIFIER]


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
