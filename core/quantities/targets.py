"""The results that a claimed figure can stand for, and how likely a search is to hit it by luck."""

from collections.abc import Sequence

from upheld.core.quantities.comparison import coarse_step
from upheld.core.quantities.expressions import PERCENT, RATIO, Expression
from upheld.core.quantities.operands import goal_of
from upheld.core.quantities.quantity import Bound, Kind, Quantity
from upheld.core.quantities.scales import as_size, magnitude

_ROUGH = 0.08
_REACH_OF_A_BOUND = 0.25
_EPSILON = 1e-9
_FEWEST_DIGITS_TO_ROUND = 100


class Target:
    def __init__(self, claimed: Quantity, tolerance: float, scale: float = 1) -> None:
        """`scale` turns the claim's figure into the terms that the results are in."""
        scale /= 100 if claimed.unit == "basis_point" else 1
        self.value = value = magnitude(claimed) * scale
        self._step, coarse = (as_size(step) * scale for step in (claimed.step, coarse_step(claimed)))
        is_in_words = not any(map(str.isdigit, claimed.text)) and goal_of(claimed) in (PERCENT, RATIO)
        is_rough = claimed.bound is Bound.ABOUT or is_in_words
        # A whole figure stands for a result with a remainder only if it has enough digits not to fit by chance.
        is_short = claimed.step == 1 and claimed.kind is not Kind.PERCENT and claimed.value < _FEWEST_DIGITS_TO_ROUND
        self._is_whole = is_short and not is_rough
        reach = 0 if self._is_whole or not tolerance else self._step / 2
        if is_rough and tolerance:
            reach = value * _ROUGH if is_in_words else max(reach, min(coarse / 2, value * _ROUGH))
        self.low, self.high = value * (1 - _EPSILON) - reach, value * (1 + _EPSILON) + reach
        if not claimed.soft_bound and (claimed.bound.is_strict or claimed.bound is Bound.AT_LEAST):
            beyond = value * _REACH_OF_A_BOUND
            beyond = beyond if is_in_words else max(self._step, min(coarse, beyond))
            self._is_whole = False
            self.low, self.high = (self.low, value + beyond) if claimed.bound.direction > 0 else (value - beyond, value)
        self._tried: set[int] = set()

    @property
    def tries(self) -> int:
        return len(self._tried)

    def fits(self, value: float) -> bool:
        return self.low <= abs(value) <= self.high

    def closest(self, results: Sequence[Expression]) -> Expression | None:
        """The result that fits best. All of them count as tried."""
        low, high = self.value / 2, self.value * 2
        near = [size for result in results if low <= (size := abs(result.value)) <= high]
        near = [size for size in near if round(size, 9).is_integer()] if self._is_whole else near
        self._tried.update([round(size / self._step) for size in near])
        fitting = [result for result in results if self.low <= abs(result.value) <= self.high]
        return min(fitting, key=lambda result: round(abs(abs(result.value) - self.value) / self._step), default=None)

    def luck(self, value: float | None = None) -> float:
        """Of the figures from half the claimed one to twice it, the share that some result so far is this near to."""
        distance = 0 if value is None else abs(abs(value) - self.value)
        return max(len(self._tried), value is not None) * max(self._step, 2 * distance) / (1.5 * self.value)
