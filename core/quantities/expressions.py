"""Sums built from figures, one operation at a time, with units that must agree."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from upheld.core.quantities.quantity import Quantity

BARE = ""
"""The unit of a number that names none, which may stand for any."""
COUNT = "count"
FACTOR = "factor"
"""A term or a weight, as the number of units that a rate is charged by. It multiplies, and adds to no count."""
PERCENT = "%"
RATIO = "ratio"

_ADDITIONS = ("{} + {}", "{} − {}")
_CHANGE, _QUOTIENT = "change from {} to {}", "{} ÷ {}"
_LARGEST_BARE_FACTOR = 1000


class Sense(Enum):
    """What a claim's wording says that its figure is."""

    CHANGE = auto()
    SHARE = auto()


class Expression(NamedTuple):
    value: float
    unit: str
    used: int
    """One bit for each operand, so that none is used twice."""
    template: str
    parts: "tuple[Expression, ...] | Quantity"

    @property
    def operands(self) -> tuple[Quantity, ...]:
        if isinstance(self.parts, Quantity):
            return (self.parts,)
        return tuple(operand for part in self.parts for operand in part.operands)

    @property
    def formula(self) -> str:
        if isinstance(self.parts, Quantity):
            text = self.parts.text  # sizes are added and subtracted, so a sign would mislead
            return self.template.format(text.lstrip("-−–") if self.value > 0 else text)
        return self.template.format(*(self._bracketed(at, part) for at, part in enumerate(self.parts)))

    def makes_sense(self, sense: Sense | None) -> bool:
        """A share is no rate of change, and two gains do not add up to the change between them."""
        if isinstance(self.parts, Quantity):
            return True
        if sense is Sense.CHANGE and self.template == _QUOTIENT and self.unit == PERCENT:
            return self.parts[0].template == _ADDITIONS[1]
        if sense is Sense.CHANGE and self.template == _ADDITIONS[0]:
            return len(self.operands) > 2 or any(operand.value < 0 for operand in self.operands)
        return self.template != _CHANGE or sense in (None, Sense.CHANGE)

    def _bracketed(self, place: int, part: "Expression") -> str:
        is_plain = part.template == "{}" or (place == 0 and self.template in _ADDITIONS and part.template in _ADDITIONS)
        return part.formula if is_plain else f"({part.formula})"


def combined(first: Expression, second: Expression, goal: str, effect: int) -> Iterator[Expression]:
    """What one operation makes of the two. `effect` is the direction that a claimed change has, if it has one."""
    used = first.used | second.used
    large, small = (first, second) if first.value >= second.value else (second, first)
    if not small.value:
        return
    if (unit := shared_unit(first.unit, second.unit)) is not None:
        yield Expression(first.value + second.value, unit, used, "{} + {}", (first, second))
        yield Expression(large.value - small.value, unit, used, "{} − {}", (large, small))
        if goal == PERCENT and unit != PERCENT:
            yield from _percentages(large, small, effect)
        elif goal == RATIO:
            yield Expression(large.value / small.value, RATIO, used, "{} ÷ {}", (large, small))
        elif goal in (COUNT, BARE) and unit not in (COUNT, BARE, PERCENT):
            yield Expression(large.value / small.value, COUNT, used, "{} ÷ {}", (large, small))
            yield Expression(small.value / large.value, COUNT, used, "{} ÷ {}", (small, large))
    if goal not in (PERCENT, RATIO):
        yield from _scaled(first, second)
        yield from _scaled(second, first)


def totals(parts: Sequence[Expression], unit: str) -> Iterator[Expression]:
    """The sum and the mean."""
    used = sum(part.used for part in parts)
    total = Expression(sum(part.value for part in parts), unit, used, " + ".join(["{}"] * len(parts)), tuple(parts))
    yield total
    yield Expression(total.value / len(parts), unit, used, f"{{}} ÷ {len(parts)}", (total,))


def shared_unit(first: str, second: str) -> str | None:
    if first == second or second == BARE:
        return first
    return second if first == BARE else None


def _percentages(large: Expression, small: Expression, effect: int) -> Iterator[Expression]:
    used, gap = large.used | small.used, 100 * (large.value - small.value)
    yield Expression(100 * small.value / large.value, PERCENT, used, _QUOTIENT, (small, large))
    if effect >= 0:
        yield Expression(gap / small.value, PERCENT, used, _CHANGE, (small, large))
    if effect <= 0:
        yield Expression(gap / large.value, PERCENT, used, _CHANGE, (large, small))


def _is_a_factor(factor: Expression, base: Expression) -> bool:
    """A count as it is given. A bare number may be any amount, so it multiplies only a figure that is given too."""
    if factor.value == 1 or not isinstance(factor.parts, Quantity):
        return False
    may_be_a_count = factor.unit == BARE and factor.value.is_integer() and factor.value <= _LARGEST_BARE_FACTOR
    return factor.unit in (COUNT, FACTOR) or (may_be_a_count and isinstance(base.parts, Quantity))


def _scaled(base: Expression, factor: Expression) -> Iterator[Expression]:
    used = base.used | factor.used
    if base.unit == PERCENT:
        return
    if factor.unit == PERCENT and isinstance(factor.parts, Quantity):
        part = base.value * factor.value / 100
        effect = factor.parts.effect
        yield Expression(part, base.unit, used, "{} of {}", (factor, base))
        if effect <= 0 and part < base.value:
            yield Expression(base.value - part, base.unit, used, "{} less {}", (base, factor))
        if effect >= 0:
            yield Expression(base.value + part, base.unit, used, "{} plus {}", (base, factor))
        if not effect:
            yield Expression(100 * base.value / factor.value, base.unit, used, "{} ÷ {}", (base, factor))
    elif _is_a_factor(factor, base):
        yield Expression(base.value * factor.value, base.unit, used, "{} × {}", (base, factor))
        yield Expression(base.value / factor.value, base.unit, used, "{} ÷ {}", (base, factor))
