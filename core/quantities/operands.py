"""Figures as operands: in the unit, and for the period, of the figure to be recomputed."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from upheld.core.quantities.expressions import BARE, COUNT, FACTOR, PERCENT, RATIO, Expression
from upheld.core.quantities.quantity import AMOUNT_KINDS, ONE, Bound, Kind, Quantity
from upheld.core.quantities.scales import magnitude
from upheld.core.quantities.units import PERIODS, convert, same_currency

_WEEKS_A_YEAR = 52
_LARGEST_OPERAND = 1e30
_LARGEST_TALLY = 12
_MOST_FIGURES = 40
_LONGEST_SERIES = 500


def goal_of(claimed: Quantity) -> str:
    """The unit that a result must have. "Points" may be of anything."""
    if claimed.noun in ("point", "points"):
        return BARE
    return RATIO if claimed.noun == "times" and not claimed.rates else _unit_of(claimed)


class Operands:
    """Reads figures as operands for one claimed figure. Each has the bit of its place among them."""

    def __init__(self, claimed: Quantity) -> None:
        self.claimed = claimed
        self.goal = goal_of(claimed)

    def distinct(self, figures: Sequence[Quantity]) -> list[Expression]:
        """Each figure once: the same value in the same unit is most likely one figure, quoted twice."""
        amounts = self._amounts(figures[:_MOST_FIGURES])
        amounts = self._of_one_kind(amounts)
        rates = {rate for _, amount in amounts for rate in (*amount.rates, amount.period_hint) if rate}
        operands: dict[tuple[float, str], Expression] = {}
        for place, amount in amounts:
            for value, unit, template in _readings(self.claimed, amount, rates):
                operands.setdefault((value, unit), Expression(value, unit, 1 << place, template, amount))
        return list(operands.values())

    def series(self, figures: Sequence[Quantity]) -> list[Expression]:
        """Every figure, repeats and signs included, as for the total of a column."""
        return [
            Expression(value if amount.value.numerator > 0 else -value, unit, 0, template, amount)
            for _, amount in self._amounts(figures if len(figures) <= _LONGEST_SERIES else ())
            for value, unit, template in [next(_readings(self.claimed, amount, set()))]
        ]

    def _of_one_kind(self, amounts: list[tuple[int, Quantity]]) -> list[tuple[int, Quantity]]:
        """12 boys and 14 girls are 26 pupils, but 12 seats and 2 rooms are not 14 rooms. Small counts fit by chance."""
        noun = self.claimed.noun or ""
        is_taken = any(amount.noun == noun for _, amount in amounts)
        if self.goal != COUNT or not noun.endswith("s") or not (is_taken or self.claimed.value <= _LARGEST_TALLY):
            return amounts
        has_rate = any(amount.rates for _, amount in amounts)
        return [(place, one) for place, one in amounts if has_rate or one.noun in (None, noun)]

    def _amounts(self, figures: Sequence[Quantity]) -> list[tuple[int, Quantity]]:
        return [(place, amount) for place, one in enumerate(figures) if (amount := _usable(self.claimed, one))]


def _usable(claimed: Quantity, figure: Quantity) -> Quantity | None:
    """The reading of the figure that arithmetic can use. Nothing exact follows from "up to $5"."""
    if figure.weak and (figure.kind is not Kind.DURATION or " " not in figure.text):  # "a year" may be a term
        return None
    if goal_of(figure) == RATIO or (figure.kind is Kind.PERCENT is not claimed.kind and figure.bound is Bound.ABOUT):
        return None
    for reading in figure.readings:
        keeps_bound = reading.bound is Bound.EXACT or reading.bound.direction in (0, claimed.bound.direction)
        keeps_bound = keeps_bound or reading.soft_bound
        is_amount = reading.kind in AMOUNT_KINDS and 0 < magnitude(reading) < _LARGEST_OPERAND
        if keeps_bound and is_amount and not reading.is_range:
            return reading
    return None


def _unit_of(amount: Quantity) -> str:
    if amount.kind is Kind.PERCENT:
        return PERCENT
    if amount.kind is Kind.NUMBER:
        return COUNT if amount.noun or amount.text.isalpha() else BARE
    return amount.currency or amount.unit or BARE


def _readings(claimed: Quantity, amount: Quantity, rates: set[str]) -> Iterator[tuple[float, str, str]]:
    """Value, unit and wording. A term or a weight is also a count, of the units that a rate is charged by."""
    value, periods = magnitude(amount), rates & PERIODS
    if amount.kind is Kind.PERCENT:
        yield value / 100 if amount.unit == "basis_point" else value, PERCENT, "{}"
    elif (converted := _in_claimed_unit(claimed, amount)) is not None:
        yield _for_claimed_period(claimed, amount, abs(converted))
    elif amount.kind is Kind.NUMBER or amount.kind is Kind.MONEY or goal_of(claimed) in (PERCENT, RATIO, BARE):
        yield value, _unit_of(amount), "{}"
    elif amount.kind is Kind.MEASURE or not periods:
        yield value, FACTOR, "{}"
    if amount.kind is Kind.MEASURE and amount.unit in rates:
        yield value, FACTOR, "{}"
    if amount.kind is Kind.DURATION:
        for period in sorted(periods | ({_period(claimed) or ""} & PERIODS)):
            yield float(_periods_in(abs(amount.value), amount.unit, period) or value), FACTOR, "{}"


def _in_claimed_unit(claimed: Quantity, amount: Quantity) -> Fraction | None:
    if amount.kind is not claimed.kind or amount.dimension != claimed.dimension:
        return None
    if amount.kind is Kind.NUMBER and not (amount.rates and claimed.rates):
        return None
    if amount.dimension == "temperature" and amount.unit != claimed.unit:  # scales differ in their zero
        return None
    return (
        convert(amount.value, amount.unit, claimed.unit) if same_currency(claimed.currency, amount.currency) else None
    )


def _for_claimed_period(claimed: Quantity, amount: Quantity, value: Fraction) -> tuple[float, str, str]:
    ours, theirs, unit = _period(claimed), _period(amount), _unit_of(claimed)
    if ours and theirs and ours != theirs:
        if (count := _periods_in(ONE, ours, theirs)) and count > 1:
            return float(value * count), unit, f"{{}} × {float(count):g}"
        if count := _periods_in(ONE, theirs, ours):
            return float(value / count), unit, f"{{}} ÷ {float(count):g}"
    return float(value), unit, "{}"


def _period(amount: Quantity) -> str | None:
    return next((rate for rate in amount.rates if rate in PERIODS), amount.period_hint)


def _periods_in(length: Fraction, unit: str | None, period: str) -> Fraction | None:
    if (unit, period) == ("year", "week"):
        return length * _WEEKS_A_YEAR
    return length if (unit, period) == ("working_day", "day") else convert(length, unit, period)
