"""Recomputing a claim's figure from other figures, in up to three steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

from upheld.core.quantities.comparison import coarse_step
from upheld.core.quantities.expressions import BARE, PERCENT, RATIO, Expression, combined, shared_unit, totals
from upheld.core.quantities.operands import as_operands, as_series, goal_of
from upheld.core.quantities.quantity import AMOUNT_KINDS, Bound, Kind, Quantity
from upheld.core.quantities.scales import magnitude, scale_of

MOST_OPERANDS = {1: 16, 2: 7, 3: 4}
"""For each number of steps, the largest group that is searched."""
# Enough sums will land on any figure. The search ends when those tried would fit this share of figures like the claim's.
_GREATEST_LUCK = 0.06
_GREATEST_DIRECT_LUCK = 0.3
_FREE_RESULTS = 2
_ROUGH = 0.1
_REACH_OF_A_BOUND = 0.25
_LONGEST_FORMULA = 6


@dataclass(frozen=True, slots=True)
class Derivation:
    formula: str
    operands: tuple[Quantity, ...]
    result: str = ""
    """The formula's own result, where the claim rounds it."""
    is_direct: bool = True
    """It uses only figures that the claim gives or names."""


class Group(NamedTuple):
    """Figures that belong together."""

    figures: Sequence[Quantity]
    is_series: bool = False
    """A row, column or list, of which only the total and the mean are tried."""
    is_direct: bool = False
    """The claim gives or names these figures, so a result from them is believed more readily."""


class Target:
    """The results that a claimed figure can stand for."""

    def __init__(self, claimed: Quantity, tolerance: float, scale: float = 1) -> None:
        scale /= 100 if claimed.unit == "basis_point" else 1
        self.value = value = magnitude(claimed) * scale
        self.scale = scale
        step, coarse = float(claimed.step) * scale, float(coarse_step(claimed)) * scale
        in_words = claimed.text.replace(" ", "").replace("-", "").isalpha()
        is_rough = claimed.bound is Bound.ABOUT or (in_words and goal_of(claimed) in (PERCENT, RATIO))
        # A whole figure stands for a result with a remainder only if it has enough digits not to fit by chance.
        self.is_whole = claimed.step == 1 and claimed.kind is not Kind.PERCENT and value < 100 and not is_rough
        reach = 0 if self.is_whole or not tolerance else step / 2
        if is_rough and tolerance:
            reach = max(reach, value * _ROUGH if in_words else min(coarse / 2, value * _ROUGH))
        self.low, self.high = value - reach - value * 1e-9, value + reach + value * 1e-9
        if not claimed.soft_bound and (claimed.bound.is_strict or claimed.bound is Bound.AT_LEAST):
            beyond = max(step, min(coarse, value * _REACH_OF_A_BOUND))
            self.is_whole = False
            self.low, self.high = (self.low, value + beyond) if claimed.bound.direction > 0 else (value - beyond, value)
        self._width = max(self.high - self.low, step if self.is_whole else 0)
        self._covered: set[int] = set()

    def first_fit(self, results: Sequence[Expression], is_direct: bool) -> Expression | None:
        low, high = self.value / 2, self.value * 2
        near = [abs(result.value) for result in results if low <= abs(result.value) <= high]
        near = [value for value in near if round(value, 9).is_integer()] if self.is_whole else near
        self._covered.update(round(value / self._width) for value in near)
        is_first = is_direct and len(self._covered) <= _FREE_RESULTS
        if not is_first and self.luck > (_GREATEST_DIRECT_LUCK if is_direct else _GREATEST_LUCK):
            return None
        return next((result for result in results if self.low <= abs(result.value) <= self.high), None)

    @property
    def luck(self) -> float:
        """Of the figures from half the claimed one to twice it, the share that the results so far would fit."""
        return len(self._covered) * self._width / (1.5 * self.value)


def derive(
    claimed: Quantity, groups: Sequence[Group], tolerance: float = 0.01, most_steps: int = 3, scales: Sequence[int] = ()
) -> Derivation | None:
    """The simplest arithmetic within one group that gives the claimed figure. The likeliest groups come first.

    `scales` are those that the operands may be counted in without saying so.
    """
    if claimed.kind not in AMOUNT_KINDS or claimed.is_range or not claimed.value:
        return None
    goal = goal_of(claimed)
    targets = [Target(one, tolerance, scale) for one in claimed.readings for scale in _scales(one, groups, scales)]
    for results, is_direct in _batches(claimed, groups, most_steps):
        fitting = [result for result in results if _has_unit(result, goal)]
        for target in targets:
            if found := target.first_fit(fitting, is_direct):
                return replace(_derivation(found, target, claimed), is_direct=is_direct)
        if targets[0].luck > _GREATEST_DIRECT_LUCK:
            break
    return None


def _scales(claimed: Quantity, groups: Sequence[Group], unstated: Sequence[int]) -> list[float]:
    """A claim may copy a table's digits without its scale, or supply the scale that a table leaves out."""
    if claimed.kind not in (Kind.NUMBER, Kind.MONEY):
        return [1]
    if (own := scale_of(claimed)) > 1:
        return [1, *(1 / scale for scale in unstated if scale <= own)]
    return sorted({1, *(scale_of(figure) for group in groups[:8] for figure in group.figures[:2])})


def _has_unit(result: Expression, goal: str) -> bool:
    if goal == BARE:
        return True
    return result.unit == goal or (result.unit == BARE and goal != RATIO)


def _batches(claimed: Quantity, groups: Sequence[Group], most_steps: int) -> Iterator[tuple[list[Expression], bool]]:
    """Every group in one step, then every group in two, and so on. The first group stays a step ahead."""
    searches = [_series(claimed, group) if group.is_series else _steps(claimed, group, most_steps) for group in groups]
    order = list(zip(searches, groups, strict=True))
    for search, group in [*order[:1], *order * most_steps]:
        if results := next(search, None):
            yield results, group.is_direct


def _series(claimed: Quantity, group: Group) -> Iterator[list[Expression]]:
    goal = goal_of(claimed)
    parts = [part for part in as_series(claimed, group.figures) if _has_unit(part, goal)]
    if len(parts) > 1 and claimed.dimension != "temperature":
        yield list(totals(parts, goal))


def _steps(claimed: Quantity, group: Group, most_steps: int) -> Iterator[list[Expression]]:
    goal, effect = goal_of(claimed), claimed.effect
    operands = as_operands(claimed, group.figures)[: MOST_OPERANDS[1]]
    pairs = [pair for pair in combinations(operands, 2) if not pair[0].used & pair[1].used]
    results = [result for pair in pairs for result in combined(*pair, goal, effect)]
    yield [*_single(operands, goal), *results, *_total(operands, goal)]
    for steps in range(2, most_steps + 1):
        if len(operands) > MOST_OPERANDS[steps]:
            return
        earlier = results
        results = [
            result
            for partial in earlier
            for operand in operands
            if not partial.used & operand.used
            for result in combined(partial, operand, goal, effect)
        ]
        if steps == 3:
            halves = [result for pair in pairs for result in combined(*pair, goal, effect)]
            apart = (pair for pair in combinations(halves, 2) if not pair[0].used & pair[1].used)
            results += [result for pair in apart for result in combined(*pair, goal, effect)]
        yield results


def _single(operands: list[Expression], goal: str) -> Iterator[Expression]:
    """A rate for another period, and the rest of a whole."""
    for operand in operands:
        if operand.template != "{}":
            yield operand
        elif operand.unit == goal == PERCENT and operand.value < 100:
            yield Expression(100 - operand.value, PERCENT, operand.used, "100% − {}", (operand,))


def _total(operands: list[Expression], goal: str) -> Iterator[Expression]:
    alike = [operand for operand in operands if operand.unit == goal or (operand.unit == BARE and goal != PERCENT)]
    if goal == BARE and operands:
        alike = [operand for operand in operands if shared_unit(operand.unit, operands[0].unit) is not None]
    if len(alike) > 2:
        yield from totals(alike, goal)


def _derivation(found: Expression, target: Target, claimed: Quantity) -> Derivation:
    operands = found.operands
    formula = found.formula
    if len(operands) > _LONGEST_FORMULA:
        formula = f"{'mean' if '÷' in found.template else 'sum'} of {len(operands)} figures"
    value = abs(found.value)
    if abs(value - target.value) <= target.value * 1e-9:
        return Derivation(formula, operands)
    # In the scale that the operands are written in, so that a reader can follow the sum.
    shown = value if found.unit in (PERCENT, RATIO) else value / max(map(scale_of, operands))
    digits = f"{shown:,.{2 if shown >= 1 else 4}f}".rstrip("0").removesuffix(".")
    return Derivation(formula, operands, digits + "%" * (claimed.kind is Kind.PERCENT))
