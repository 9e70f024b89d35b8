"""Recomputing a claim's figure from other figures, in up to three steps."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from upheld.core.quantities.expressions import BARE, PERCENT, RATIO, Expression, Sense, combined, totals
from upheld.core.quantities.operands import Operands, goal_of
from upheld.core.quantities.quantity import AMOUNT_KINDS, Kind, Quantity
from upheld.core.quantities.scales import scale_of
from upheld.core.quantities.targets import Target

_MOST_OPERANDS = {1: 16, 2: 6, 3: 4}
"""For each number of steps, the largest group that is searched."""
_STEP_COST = 3
_LONGEST_FORMULA = 6
_FEWEST_DIGITS_TO_SCALE = 10_000


@dataclass(frozen=True, slots=True)
class Derivation:
    formula: str
    operands: tuple[Quantity, ...]
    result: str = ""
    """The formula's own result, where the claim rounds it."""
    is_direct: bool = True
    """It uses only figures that the claim gives or names."""
    luck: float = 0
    """The share of wrong figures that the search would have fitted as well."""


class Group(NamedTuple):
    """Figures that belong together."""

    figures: Sequence[Quantity]
    partners: Sequence[Quantity] = ()
    """Figures to combine with those, but not first with each other."""
    is_series: bool = False
    """A row, column or list, of which only the total and the mean are tried."""
    is_direct: bool = False
    """The claim gives or names these figures, so a result from them is believed more readily."""
    is_asked: bool = False
    """Each result uses a figure of the asker's, who expects a sum however the claim words it."""


class Luck(NamedTuple):
    """Enough sums will land on any figure. A result counts only while those tried would fit at most this share."""

    own: float
    """For one step within the first group."""
    direct: float
    other: float
    free_tries: int = 0
    """A small figure has so few neighbours that even the likeliest sums would be over the limit."""


EXPECTED = Luck(0.8, 0.2, 0.03, free_tries=2)
"""For a figure that is worded as a result."""
UNEXPECTED = Luck(0.15, 0.03, 0.008)
"""For a figure that reads as if it were copied."""


class _Batch(NamedTuple):
    results: list[Expression]
    group: Group
    steps: int
    is_own: bool

    def allows(self, target: Target, found: Expression, luck: Luck) -> bool:
        luck = EXPECTED if self.group.is_asked else luck
        if (self.steps == 1 or self.group.is_asked) and self.group.is_direct and target.tries <= luck.free_tries:
            return True
        limit = luck.direct if self.group.is_direct else luck.other
        limit = luck.own if self.is_own and self.steps == 1 else limit / _STEP_COST ** (self.steps - 1)
        return target.luck(found.value) <= limit


def derive(
    claimed: Quantity,
    groups: Iterable[Group],
    tolerance: float = 0.01,
    *,
    luck: Luck = EXPECTED,
    most_steps: int = 3,
    scales: Sequence[int] = (),
    sense: Sense | None = None,
) -> Derivation | None:
    """The simplest arithmetic within one group that gives the claimed figure. The likeliest groups come first.

    `scales` are those that the operands may be counted in without saying so.
    """
    if claimed.kind not in AMOUNT_KINDS or claimed.is_range or not 0 < abs(claimed.value) < 10**30:
        return None
    # A bound stands for so many results that one of them would always fit.
    if claimed.bound.direction and luck is UNEXPECTED:
        groups = (group for group in groups if group.is_asked or not group.figures)
    goal = goal_of(claimed)
    targets = {1.0: Target(claimed, tolerance)}
    for batch in _batches(claimed, groups, most_steps):
        fitting = [one for one in batch.results if _has_unit(one, goal) and (batch.is_own or one.makes_sense(sense))]
        for scale in _scales(claimed, batch.group, scales):
            target = targets[scale] = targets.get(scale) or Target(claimed, tolerance, scale)
            found = target.closest(fitting)
            if found and batch.allows(target, found, luck):
                return _derivation(found, target, claimed, batch.group.is_direct)
        if targets[1].luck() > EXPECTED.direct and targets[1].tries > EXPECTED.free_tries:
            break
    return None


def _scales(claimed: Quantity, group: Group, unstated: Sequence[int]) -> list[float]:
    """A claim may copy a table's digits without its scale, or supply the scale that a table leaves out."""
    if claimed.kind not in (Kind.NUMBER, Kind.MONEY):
        return [1]
    other = claimed.alternative
    stated = [float(other.value / claimed.value)] if other and other.value else []
    if claimed.step > 1 or (claimed.value >= _FEWEST_DIGITS_TO_SCALE and claimed.value % 100 == 0):
        return [1, *(1 / scale for scale in unstated if scale <= claimed.value)]
    stated += [size / scale for size in stated for scale in unstated]
    return sorted({1, *stated, *(scale_of(figure) for figure in group.figures[:3] if figure.step > 1)})


def _has_unit(result: Expression, goal: str) -> bool:
    if goal == PERCENT and result.unit == BARE:  # a column of percentages may have no sign
        return result.template == "{} − {}" and all(abs(operand.value) <= 100 for operand in result.operands)
    return goal in (BARE, result.unit) or (result.unit == BARE and goal != RATIO)


def _batches(claimed: Quantity, groups: Iterable[Group], most_steps: int) -> Iterator[_Batch]:
    """Every group in one step, then every group in two, and so on. The first group stays a step ahead."""
    operands = Operands(claimed)
    searches: list[tuple[Iterator[list[Expression]], Group]] = []
    for group in groups:
        search = _series(operands, group) if group.is_series else _steps(operands, group, most_steps)
        searches.append((search, group))
        yield _Batch(next(search, []), group, 1, is_own=len(searches) == 1)
        if len(searches) == 1:
            yield _Batch(next(search, []), group, 2, is_own=True)
    for steps in range(2, most_steps + 1):
        for place, (search, group) in enumerate(searches):
            if results := next(search, None):
                yield _Batch(results, group, steps, is_own=place == 0)


def _series(operands: Operands, group: Group) -> Iterator[list[Expression]]:
    parts = [part for part in operands.series(group.figures) if _has_unit(part, operands.goal)]
    if len(parts) > 1 and operands.claimed.dimension != "temperature":
        yield list(totals(parts, operands.goal))


def _steps(operands: Operands, group: Group, most_steps: int) -> Iterator[list[Expression]]:
    goal, effect = operands.goal, operands.claimed.effect
    leaves = operands.distinct([*group.figures, *group.partners])[: _MOST_OPERANDS[1]]
    own = (1 << len(group.figures)) - 1
    pairs = [(one, other) for one, other in combinations(leaves, 2) if one.used & own and not one.used & other.used]
    singles = results = [result for pair in pairs for result in combined(*pair, goal, effect)]
    alike = [leaf for leaf in leaves if leaf.used & own and leaf.unit in (goal, BARE if goal != PERCENT else goal)]
    yield [*_alone(leaves, goal), *results, *(totals(alike, goal) if len(alike) > 2 else ())]
    for steps in range(2, most_steps + 1):
        if len(leaves) > _MOST_OPERANDS[steps] or not group.is_direct:
            return
        further = [(part, leaf) for part in results for leaf in leaves]
        further += combinations(singles, 2) if steps == 3 and goal in (PERCENT, BARE) else ()
        results = [
            result for pair in further if not pair[0].used & pair[1].used for result in combined(*pair, goal, effect)
        ]
        yield results


def _alone(leaves: list[Expression], goal: str) -> Iterator[Expression]:
    """A rate for another period, and the rest of a whole."""
    for leaf in leaves:
        if leaf.template != "{}":
            yield leaf
        elif leaf.unit == goal == PERCENT and leaf.value < 100:
            yield Expression(100 - leaf.value, PERCENT, leaf.used, "100% − {}", (leaf,))


def _derivation(found: Expression, target: Target, claimed: Quantity, is_direct: bool) -> Derivation:
    operands, formula, value = found.operands, found.formula, abs(found.value)
    if len(operands) > _LONGEST_FORMULA:
        formula = f"{'mean' if '÷' in found.template else 'sum'} of {len(operands)} figures"
    luck = target.luck(found.value)
    if abs(value - target.value) <= target.value * 1e-9:
        return Derivation(formula, operands, "", is_direct, luck)
    # In the scale that the operands are written in, so that a reader can follow the sum.
    scale = max(map(scale_of, operands))
    shown = value / scale if found.unit not in (PERCENT, RATIO) and value * 100 >= scale else value
    digits = f"{shown:,.{2 if shown >= 1 else 4}f}".rstrip("0").removesuffix(".")
    return Derivation(formula, operands, digits + "%" * (claimed.kind is Kind.PERCENT), is_direct, luck)
