"""What an answer establishes as it goes: figures found in the sources, and figures worked out from those."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import groupby

from upheld.core.analysis.figures.claimed import ClaimedFigures, is_tally
from upheld.core.analysis.figures.locating import Located, locate
from upheld.core.analysis.figures.rivals import fit
from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.analysis.figures.table_operands import named_groups, neighbouring_groups
from upheld.core.analysis.grounding import RequestContext
from upheld.core.claims.statement import Statement
from upheld.core.quantities import Derivation, Group, Quantity, compare, derive
from upheld.core.quantities.calendar_sums import derive_from_calendar
from upheld.core.sources.passage import Figure

_NEARBY_STATEMENTS = 8
# An answer with this many figures that follow from nothing has failed, and the rest get a cheaper search.
_MOST_DEEP_FAILURES = 40


@dataclass(eq=False)
class Working:
    """One figure of the answer."""

    claimed: Quantity
    located: Located
    best: Figure | None
    """The match that fits its label best."""
    is_asked: bool
    derivation: Derivation | None = None

    @property
    def is_established(self) -> bool:
        return bool(self.best or self.is_asked or self.derivation or is_tally(self.claimed))

    @property
    def exact(self) -> Quantity:
        """The source's figure where the claim only rounds it, else the claim's."""
        found = self.best.quantity if self.best else self.claimed
        if found.is_range or found.is_temporal != self.claimed.is_temporal or found.code:
            return self.claimed
        return found


@dataclass(eq=False)
class Step:
    """One statement of the answer."""

    claim: ClaimedFigures
    workings: list[Working] = field(default_factory=list)


class Workings:
    """Depends on no claim's evidence, so a verdict is the same in whatever order claims are checked."""

    def __init__(self, request: RequestContext) -> None:
        self.sources = _source_figures(request)
        self._statements = request.statements
        self._places = {statement.range: place for place, statement in enumerate(request.statements)}
        self._asked = [end for figure in request.question.figures for end in dict.fromkeys((figure, *figure.ends()))]
        self._tolerance = request.options.numeric_tolerance
        self._steps: dict[int, Step] = {}
        self._worked_through = 0
        self._failures = 0

    def step(self, statement: Statement) -> Step:
        place = self._places.get(statement.range)
        if place is None or self._statements[place].text != statement.text:
            return self._located(statement)
        while self._worked_through < min(place + _NEARBY_STATEMENTS + 1, len(self._statements)):
            self._work_out(self._step_at(self._worked_through))
            self._worked_through += 1
        return self._step_at(place)

    def nearby(self, step: Step) -> list[Step]:
        """The statements around this one, nearest first."""
        place = self._places.get(step.claim.statement.range, 0)
        others = (place + way * distance for distance in range(1, _NEARBY_STATEMENTS + 1) for way in (-1, 1))
        return [self._step_at(other) for other in others if 0 <= other < len(self._statements)]

    def recompute(self, step: Step, claimed: Quantity, evidence: Sequence[Quantity] = ()) -> Derivation | None:
        others = [one for one in step.workings if one.claimed is not claimed and one.is_established]
        nearby = [[one for one in other.workings if one.is_established] for other in self.nearby(step)]
        if restated := _restated(claimed, [*others, *(one for workings in nearby for one in workings)]):
            return restated
        groups = _distinct(self._groups(step, claimed, others, nearby, evidence))
        steps = 3 if self._failures < _MOST_DEEP_FAILURES else 1
        found = derive(claimed, groups, self._tolerance, steps, self.sources.unstated_scales)
        return found or self._from_calendar(step, claimed, others, nearby, evidence)

    def from_own_figures(self, step: Step, claimed: Quantity) -> Derivation | None:
        others = [one for one in step.workings if one.claimed is not claimed and one.is_established]
        return derive(claimed, list(_both_ways(others)), self._tolerance, 1, self.sources.unstated_scales)

    def _groups(
        self,
        step: Step,
        claimed: Quantity,
        own: list[Working],
        nearby: list[list[Working]],
        evidence: Sequence[Quantity],
    ) -> Iterator[Group]:
        """The likeliest operands first."""
        yield from _both_ways(own)
        yield Group([one.claimed for one in own], is_series=True)
        cells = [one.best for one in own if one.best and one.best.cell]
        yield from named_groups(self.sources, step.claim, claimed, cells)
        neighbours = [workings for workings in nearby if workings]
        for reach in (1, 2):
            yield from _both_ways([*own, *(one for workings in neighbours[:reach] for one in workings)])
        yield from self._lists(step, claimed)
        yield Group([*(one.exact for one in own), *self._asked, *evidence])
        cells += [one.best for workings in neighbours[:2] for one in workings if one.best and one.best.cell]
        yield from neighbouring_groups(self.sources, [one.exact for one in own], cells)
        yield from _both_ways([*own, *(one for workings in neighbours for one in workings)])

    def _lists(self, step: Step, claimed: Quantity) -> Iterator[Group]:
        """For the items of each list or table nearby, their first figures, and their last."""
        steps = sorted((other for other in self.nearby(step)), key=lambda other: other.claim.statement.range)
        for _, items in groupby(steps, lambda other: other.claim.statement.context):
            alike = [
                [one.claimed for one in item.workings if one.is_established and one.claimed.kind is claimed.kind]
                for item in items
            ]
            yield from (Group([row[end] for row in alike if row], is_series=True) for end in (0, -1))

    def _from_calendar(
        self,
        step: Step,
        claimed: Quantity,
        own: list[Working],
        nearby: list[list[Working]],
        evidence: Sequence[Quantity],
    ) -> Derivation | None:
        stated = [one.exact for one in own] + [one for one in step.claim.statement.figures if one.weak]
        around = [one.exact for workings in nearby[:4] for one in workings]
        return derive_from_calendar(claimed, stated, self._tolerance) or derive_from_calendar(
            claimed, [*stated, *self._asked, *evidence, *around], self._tolerance
        )

    def _step_at(self, place: int) -> Step:
        if place not in self._steps:
            self._steps[place] = self._located(self._statements[place])
        return self._steps[place]

    def _located(self, statement: Statement) -> Step:
        claim = ClaimedFigures(statement)
        return Step(claim, [working for figure in claim.figures for working in self._workings(claim, figure)])

    def _workings(self, claim: ClaimedFigures, figure: Quantity) -> list[Working]:
        located = locate(figure, claim.keys, self.sources, self._tolerance)
        label = claim.label(figure)
        ranked = nlargest(len(located.matches), located.matches, key=lambda one: fit(label, one, self.sources))
        current = (match for match in ranked if match.passage.source not in self.sources.index.superseded)
        is_asked = any(compare(figure, asked).supports or figure.text == asked.text for asked in self._asked)
        whole = Working(figure, located._replace(matches=tuple(ranked)), next(current, None), is_asked)
        parts = figure.ends() if figure.is_range else figure.pieces()
        if ranked or is_asked or len(parts) < 2:
            return [whole]
        # A source may state the ends of a range, or a day and its year, apart.
        apart = [working for part in parts for working in self._workings(claim, part)]
        return apart if not figure.is_temporal or all(one.is_established for one in apart) else [whole]

    def _work_out(self, step: Step) -> None:
        for _ in range(2):  # a sentence may give its result before the figures that lead to it
            open_figures = [one for one in step.workings if not one.is_established]
            for working in open_figures:
                working.derivation = self.recompute(step, working.claimed)
            if len(open_figures) < 2 or not any(working.derivation for working in open_figures):
                break
        self._failures += sum(not one.is_established for one in step.workings)


def workings_of(request: RequestContext) -> Workings:
    """Kept on the request, as a cached property would be, so that it is freed with it."""
    kept = vars(request)
    if "workings" not in kept:
        kept["workings"] = Workings(request)
    workings: Workings = kept["workings"]
    return workings


def _source_figures(request: RequestContext) -> SourceFigures:
    kept = vars(request.index)
    if "source_figures" not in kept:
        kept["source_figures"] = SourceFigures(request.index)
    figures: SourceFigures = kept["source_figures"]
    return figures


def _restated(claimed: Quantity, others: list[Working]) -> Derivation | None:
    worked_out = (one for one in others if one.derivation and not one.best)
    return next((one.derivation for one in worked_out if compare(claimed, one.claimed).supports), None)


def _both_ways(workings: Sequence[Working]) -> Iterator[Group]:
    """A writer may work from the sources' figures, or from their own rounded ones."""
    yield Group([one.exact for one in workings])
    yield Group([one.claimed for one in workings])


def _distinct(groups: Iterable[Group]) -> list[Group]:
    distinct = {(group.is_series, *((one.value, one.kind) for one in group.figures)): group for group in groups}
    return [group for group in distinct.values() if group.figures]
