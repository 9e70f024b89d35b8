"""What an answer establishes as it goes: figures found in the sources, and figures worked out from those."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from upheld.core.analysis.figures.changes import miscalculation
from upheld.core.analysis.figures.claimed import LARGEST_TALLY, ClaimedFigures
from upheld.core.analysis.figures.equations import written_sum
from upheld.core.analysis.figures.labels import years_of
from upheld.core.analysis.figures.locating import locate
from upheld.core.analysis.figures.rivals import fit
from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.analysis.figures.steps import Step, Working
from upheld.core.analysis.figures.surroundings import Surroundings
from upheld.core.analysis.grounding import RequestContext
from upheld.core.claims.statement import Statement
from upheld.core.quantities import Derivation, Group, Kind, Quantity, compare, derive
from upheld.core.quantities.arithmetic import EXPECTED, Luck
from upheld.core.quantities.calendar_sums import derive_from_calendar
from upheld.core.sources.passage import Passage

_NEARBY_STATEMENTS = 12
# An answer with this many figures that follow from nothing has failed, and the rest get a cheaper search.
_MOST_DEEP_FAILURES = 40


class Workings:
    """Depends on no claim's evidence, so a verdict is the same in whatever order claims are checked."""

    def __init__(self, request: RequestContext) -> None:
        self.sources = request.index.derived(SourceFigures)
        self._statements = request.statements
        self._places = {statement.range: place for place, statement in enumerate(request.statements)}
        self._asked = [end for figure in request.question.figures for end in dict.fromkeys((figure, *figure.ends()))]
        self._question = request.question.text.lower()
        self._tolerance = request.options.numeric_tolerance
        self._outdated = {request.index.passages[position] for position in request.index.outdated}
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

    def recompute_from(self, step: Step, claimed: Quantity, passages: Sequence[Passage]) -> Derivation | None:
        """With the figures of the claim's evidence, and with what the answer works out after it."""
        if not step.is_searched:
            return None
        around = Surroundings(step, claimed, self.nearby(step), self.sources)
        evidence = [figure.quantity for passage in passages for figure in self.sources.of(passage)]
        # With only two figures in the sources, little can come of luck.
        luck = EXPECTED if self.sources.size <= 2 else around.luck
        return (
            around.restated()
            or self._derive(step, claimed, luck, around.evidence_groups(self._asked, passages), 2)
            or self._derive(step, claimed, around.luck, around.groups(self._asked), 1)
            or _indirect(derive_from_calendar(claimed, around.moments([*self._asked, *evidence]), self._tolerance))
        )

    def recompute_directly(self, step: Step, claimed: Quantity) -> Derivation | None:
        """In one step, from the claim's own figures; or from those near it too, if it is worded as a result."""
        around = Surroundings(step, claimed, self.nearby(step) if step.is_searched else [], self.sources)
        groups = (group for group in around.groups(self._asked) if group.is_direct)
        likely = groups if step.is_searched and step.claim.is_result(claimed) else islice(groups, 1)
        return self._derive(step, claimed, around.luck, likely, 1)

    def _recompute(self, step: Step, claimed: Quantity) -> Derivation | None:
        if not step.is_searched:
            return self.recompute_directly(step, claimed)
        around = Surroundings(step, claimed, self.nearby(step), self.sources)
        return (
            around.restated()
            or derive_from_calendar(claimed, around.moments(), self._tolerance)
            or self._derive(step, claimed, around.luck, around.groups(self._asked), 3)
        )

    def _derive(
        self, step: Step, claimed: Quantity, luck: Luck, groups: Iterable[Group], most_steps: int
    ) -> Derivation | None:
        scales, sense = self.sources.unstated_scales, step.claim.sense(claimed)
        return derive(claimed, groups, self._tolerance, luck=luck, most_steps=most_steps, scales=scales, sense=sense)

    def _step_at(self, place: int) -> Step:
        if place not in self._steps:
            self._steps[place] = self._located(self._statements[place])
        return self._steps[place]

    def _located(self, statement: Statement) -> Step:
        claim = ClaimedFigures(statement, self._year_in_focus(statement))
        return Step(claim, [working for figure in claim.figures for working in self._workings(claim, figure)])

    def _year_in_focus(self, statement: Statement) -> int | None:
        place = self._places.get(statement.range, 0)
        before = self._statements[max(place - _NEARBY_STATEMENTS, 0) : place]
        years = years_of([*self._asked, *(figure for one in before for figure in one.figures)])
        return years.pop() if len(years) == 1 else None

    def _workings(self, claim: ClaimedFigures, figure: Quantity) -> list[Working]:
        located = locate(figure, claim.keys, self.sources, self._tolerance)
        ranked = list(located.matches)
        if len(ranked) > 1:
            ranked.sort(key=lambda match: fit(claim.label(figure), match, self.sources), reverse=True)
        current = (one for one in (*ranked, *located.bounded) if one.passage not in self._outdated)
        is_asked = self._is_asked(figure)
        is_count = claim.is_tally(figure) or (bool(figure.noun) and figure.value <= LARGEST_TALLY and figure.step == 1)
        whole = Working(figure, located._replace(matches=tuple(ranked)), next(current, None), is_asked, is_count)
        parts = claim.parts(figure)
        if ranked or is_asked or len(parts) < 2:
            return [whole]
        # A source may state the ends of a range, or a day and its year, apart.
        apart = [working for part in parts for working in self._workings(claim, part)]
        return apart if not figure.is_temporal or _is_pieced_together(figure, apart) else [whole]

    def _is_asked(self, figure: Quantity) -> bool:
        """The asker may leave out a unit: "I'm 34" is "34 years old"."""
        if figure.kind is Kind.IDENTIFIER and figure.text.lower() in self._question:
            return True
        return any(compare(figure, asked).supports or _is_same_number(figure, asked) for asked in self._asked)

    def _work_out(self, step: Step) -> None:
        step.is_searched = self._failures < _MOST_DEEP_FAILURES
        for _ in range(2):  # a sentence may give its result before the figures that lead to it
            open_figures = [one for one in step.workings if not (one.is_established or one.claimed.weak)]
            for working in open_figures:
                if not miscalculation(step, working):
                    working.derivation = written_sum(step, working) or self._recompute(step, working.claimed)
            if len(open_figures) < 2 or not any(working.derivation for working in open_figures):
                break
        self._failures += sum(not (one.is_established or one.claimed.weak) for one in step.workings)


def workings_of(request: RequestContext) -> Workings:
    return request.derived(Workings)


def _indirect(derivation: Derivation | None) -> Derivation | None:
    return derivation and replace(derivation, is_direct=False)


def _is_same_number(figure: Quantity, asked: Quantity) -> bool:
    is_comparable = Kind.NUMBER in (figure.kind, asked.kind) or figure.kind is asked.kind
    is_same = (figure.value, figure.high, figure.date, figure.code) == (asked.value, asked.high, asked.date, asked.code)
    return is_comparable and is_same and (figure.unit == asked.unit or not (figure.unit and asked.unit))


def _is_pieced_together(figure: Quantity, parts: list[Working]) -> bool:
    """A day cannot borrow a year where the sources give it with another."""
    if not all(part.is_established for part in parts):
        return False
    days = (match.quantity.date for match in parts[0].located.matches)
    return figure.is_range or parts[0].is_asked or any(not (day and day.year) for day in days)
