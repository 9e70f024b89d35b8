"""Figures as operands: in the unit, and for the period, of the figure to be recomputed."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from upheld.core.quantities.expressions import BARE, COUNT, PERCENT, RATIO, Expression
from upheld.core.quantities.quantity import AMOUNT_KINDS, ONE, Kind, Quantity
from upheld.core.quantities.units import PERIODS, convert, same_currency

_WEEKS_A_YEAR = 52
_LARGEST_OPERAND = 10**30


def goal_of(claimed: Quantity) -> str:
    """The unit that a result must have."""
    return RATIO if claimed.noun == "times" and not claimed.rates else _unit_of(claimed)


def as_operands(claimed: Quantity, figures: Sequence[Quantity]) -> list[Expression]:
    """Each usable figure once: the same value in the same unit is most likely one figure, quoted twice."""
    amounts = [amount for figure in figures if (amount := _usable(claimed, figure))]
    periods = {period for amount in amounts if (period := _period(amount))}
    operands: dict[tuple[float, str], Expression] = {}
    for place, amount in enumerate(amounts):
        for value, unit, template in _readings(claimed, amount, periods):
            operands.setdefault((value, unit), Expression(value, unit, 1 << place, template, amount))
    return list(operands.values())


def as_series(claimed: Quantity, figures: Sequence[Quantity]) -> list[Expression]:
    """Every figure, repeats and signs included, as for the total of a column."""
    amounts = [amount for figure in figures if (amount := _usable(claimed, figure))]
    return [
        Expression(value if amount.value > 0 else -value, unit, 1 << place, template, amount)
        for place, amount in enumerate(amounts)
        for value, unit, template in [next(_readings(claimed, amount, set()))]
    ]


def _usable(claimed: Quantity, figure: Quantity) -> Quantity | None:
    """The reading of the figure that arithmetic can use. Nothing exact follows from "up to $5"."""
    if figure.weak and figure.kind is not Kind.DURATION:
        return None
    for reading in figure.readings:
        keeps_bound = reading.soft_bound or reading.bound.direction in (0, claimed.bound.direction)
        is_amount = reading.kind in AMOUNT_KINDS and 0 < abs(reading.value) < _LARGEST_OPERAND
        if keeps_bound and is_amount and not reading.is_range:
            return reading
    return None


def _unit_of(amount: Quantity) -> str:
    if amount.kind is Kind.PERCENT:
        return PERCENT
    if amount.kind is Kind.NUMBER:
        return COUNT if amount.noun else BARE
    return amount.currency or amount.unit or BARE


def _readings(claimed: Quantity, amount: Quantity, periods: set[str]) -> Iterator[tuple[float, str, str]]:
    """Value, unit and wording. A term or a weight is also a count, of the units that a rate is charged by."""
    value = abs(amount.value)
    if amount.kind is Kind.PERCENT:
        yield float(value / 100 if amount.unit == "basis_point" else value), PERCENT, "{}"
    elif (converted := _in_claimed_unit(claimed, amount)) is not None:
        yield _for_claimed_period(claimed, amount, abs(converted))
    elif amount.kind is Kind.NUMBER or amount.kind is Kind.MONEY or goal_of(claimed) in (PERCENT, RATIO, BARE):
        yield float(value), _unit_of(amount), "{}"
    elif amount.kind is Kind.MEASURE or not periods:
        yield float(value), COUNT, "{}"
    if amount.kind is Kind.DURATION:
        for period in sorted(periods | ({_period(claimed) or ""} & PERIODS)):
            yield float(_periods_in(value, amount.unit, period) or value), COUNT, "{}"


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
