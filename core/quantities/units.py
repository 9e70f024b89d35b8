"""Conversion between units, and which currencies can be the same."""

import tomllib
from fractions import Fraction
from functools import cache
from importlib.resources import files
from typing import Any

from upheld.core.quantities.quantity import Quantity

# Terms are counted by custom, not by astronomy: a month is 30 days and a year is 365, yet 12 months make a year.
_MONTHS = {"month": 1, "quarter": 3, "year": 12, "decade": 120, "century": 1200}
_DAY = 86_400
_SECONDS = {
    "nanosecond": Fraction(1, 10**9),
    "microsecond": Fraction(1, 10**6),
    "millisecond": Fraction(1, 1000),
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": _DAY,
    "week": 7 * _DAY,
    "fortnight": 14 * _DAY,
    "month": 30 * _DAY,
    "quarter": 90 * _DAY,
    "year": 365 * _DAY,
    "decade": 3650 * _DAY,
    "century": 36_500 * _DAY,
}
_BASIS_POINTS = {"percentage_point": 100, "basis_point": 1}
PERIODS = frozenset(_SECONDS)


@cache
def word_file(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "words" / f"{name}.toml").read_text(encoding="utf-8"))


def convert(value: Fraction, unit: str | None, target: str | None) -> Fraction | None:
    """The value in the target unit, or None where there is no fixed rate, as from working days to days."""
    if unit == target:
        return value
    line = _conversion(unit, target) if unit and target else None
    return value * line[0] + line[1] if line else None


def in_unit_of(quantity: Quantity, other: Quantity) -> Quantity | None:
    """The quantity, expressed in the other's unit."""
    if quantity.unit == other.unit:
        return quantity
    value = convert(quantity.value, quantity.unit, other.unit)
    if value is None:
        return None
    high = None if quantity.high is None else convert(quantity.high, quantity.unit, other.unit)
    return quantity._replace(value=value, high=high, unit=other.unit)


def same_currency(first: str | None, second: str | None) -> bool:
    shared_signs = word_file("common")["shared_currency_signs"]
    return first == second or first in shared_signs.get(second, ()) or second in shared_signs.get(first, ())


@cache
def _conversion(unit: str, target: str) -> tuple[Fraction, Fraction] | None:
    """Factor and offset."""
    tables: tuple[dict[str, Any], ...] = (_MONTHS, _SECONDS, _BASIS_POINTS)
    for sizes in tables:
        if unit in sizes and target in sizes:
            return Fraction(sizes[unit]) / sizes[target], Fraction(0)
    if "degree" in (unit, target):  # "40 degrees" names no scale, so it takes the other side's
        return Fraction(1), Fraction(0)
    common = word_file("common")
    if not any(unit in units and target in units for units in common["measures"].values()):
        return None
    zero, one = (Fraction(_registry().Quantity(Fraction(value), unit).m_as(target)) for value in (0, 1))
    return one - zero, zero


@cache
def _registry() -> Any:
    import pint  # slow to load, and most answers convert nothing

    return pint.UnitRegistry(non_int_type=Fraction)
