"""Arithmetic on dates and times: the time between two, one moved by a duration, and a date's weekday."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from fractions import Fraction
from itertools import permutations, product

from upheld.core.quantities.arithmetic import Derivation
from upheld.core.quantities.comparison import compare
from upheld.core.quantities.quantity import MINUTES_A_DAY, Bound, DateParts, Kind, Quantity
from upheld.core.quantities.targets import Target
from upheld.core.quantities.units import convert

_MOST_MOMENTS = 8
_MOST_DURATIONS = 4
_COMMON_YEAR = 2001
_MONTHS = {"month": 1, "quarter": 3, "year": 12, "decade": 120}


def derive_from_calendar(claimed: Quantity, figures: Sequence[Quantity], tolerance: float = 0.01) -> Derivation | None:
    moments = list({_identity(one): one for one in figures if one.is_temporal and not one.weak}.values())
    moments = moments[:_MOST_MOMENTS]
    if claimed.is_range or not (claimed.is_temporal or 0 < claimed.value < 10**9):
        return None
    if claimed.kind is Kind.WEEKDAY:
        return _weekday(claimed, moments)
    if claimed.is_temporal:
        durations = [one for one in figures if one.kind is Kind.DURATION and not one.is_range and not one.rates]
        return _moved(claimed, moments, durations[:_MOST_DURATIONS])
    is_age = claimed.kind is Kind.NUMBER and claimed.noun is None
    return _elapsed(claimed, moments, tolerance) if claimed.kind is Kind.DURATION or is_age else None


def as_date(parts: DateParts | None) -> date | None:
    """The day, in a year that is no leap year if the text gives none."""
    with suppress(ValueError):
        if parts and parts.month and parts.day:
            return date(parts.year or _COMMON_YEAR, parts.month, parts.day)
    return None


def _identity(moment: Quantity) -> tuple[object, ...]:
    return moment.kind, moment.value, moment.high, moment.date, moment.last_date


def _weekday(claimed: Quantity, moments: list[Quantity]) -> Derivation | None:
    """Only the nearest date is tried, since one in seven would fit by chance."""
    for moment in moments:
        if moment.date and moment.date.year and not moment.is_range and (day := as_date(moment.date)):
            return Derivation(moment.text, (moment,)) if day.weekday() == claimed.value else None
    return None


def _moved(claimed: Quantity, moments: list[Quantity], durations: list[Quantity]) -> Derivation | None:
    for moment, duration, (sign, direction) in product(moments, durations, (("+", 1), ("−", -1))):
        if not moment.is_range and any(compare(claimed, one).supports for one in _shifts(moment, duration, direction)):
            return Derivation(f"{moment.text} {sign} {duration.text}", (moment, duration))
    return None


def _shifts(moment: Quantity, duration: Quantity, direction: int) -> Iterator[Quantity]:
    start, length = moment._replace(alternative=None), duration.value * direction
    months = length * _MONTHS.get(duration.unit or "", 0)
    if moment.kind is Kind.TIME and duration.unit in ("hour", "minute"):
        yield start._replace(value=(moment.value + length * (60 if duration.unit == "hour" else 1)) % MINUTES_A_DAY)
    elif moment.kind is Kind.YEAR and months:
        yield start._replace(value=moment.value + months / 12)
    elif moment.date and moment.date.month and months and months.denominator == 1:
        years, month = divmod(moment.date.month - 1 + int(months), 12)
        yield start._replace(date=DateParts(moment.date.year and moment.date.year + years, month + 1, moment.date.day))
    elif moment.date and (day := as_date(moment.date)) and (days := _days(day, length, duration.unit)):
        with suppress(ValueError, OverflowError):
            end = date.fromordinal(day.toordinal() + days)
            yield start._replace(date=DateParts(moment.date.year and end.year, end.month, end.day))


def _days(start: date, length: Fraction, unit: str | None) -> int | None:
    if unit != "working_day":
        days = convert(length, unit, "day")
        return int(days) if days and days.denominator == 1 else None
    weeks, weekday = divmod(min(start.weekday(), 4) + int(length), 5)
    return 7 * weeks + weekday - start.weekday()


def _elapsed(claimed: Quantity, moments: list[Quantity], tolerance: float) -> Derivation | None:
    target = Target(claimed, tolerance)
    spans: list[tuple[Quantity, ...]] = [(moment,) for moment in moments if len(moment.ends()) == 2]
    spans += permutations([moment for moment in moments if not moment.is_range], 2)
    for used in spans:
        first, last = used if len(used) == 2 else used[0].ends()
        for length, unit in _lengths(first, last, is_range=len(used) == 1):
            value = convert(Fraction(length), unit, claimed.unit) if claimed.unit else unit == "year" and length
            is_beyond = bool(value) and claimed.bound is Bound.OVER and claimed.value < (value or 0) < 2 * claimed.value
            if value and value > 0 and (target.fits(float(value)) or is_beyond):
                return Derivation(" to ".join(moment.text for moment in used), used)
    return None


def _lengths(first: Quantity, last: Quantity, *, is_range: bool) -> Iterator[tuple[Fraction | int, str]]:
    if first.kind is last.kind is Kind.TIME:
        minutes = last.value - first.value
        yield (minutes % MINUTES_A_DAY if is_range else minutes), "minute"
    elif first.kind is last.kind is Kind.WEEKDAY and is_range:
        yield (last.value - first.value) % 7 + 1, "day"
    elif {first.kind, last.kind} <= {Kind.YEAR, Kind.DATE}:
        start, end = (moment.date or DateParts(int(moment.value)) for moment in (first, last))
        if start.month and end.month:
            yield from _between_dates(start, end, is_range=is_range)
        elif start.year and end.year:
            yield end.year - start.year, "year"
            if is_range:  # 2017-2019 is three years' accounts
                yield end.year - start.year + 1, "year"


def _between_dates(start: DateParts, end: DateParts, *, is_range: bool) -> Iterator[tuple[int, str]]:
    start, end = start._replace(year=start.year or end.year), end._replace(year=end.year or start.year)
    months = ((end.year or 0) - (start.year or 0)) * 12 + (end.month or 0) - (start.month or 0)
    months -= (end.day or 31) < (start.day or 1)
    yield months // 12, "year"
    if start.day == end.day or not (start.day and end.day):
        yield months, "month"
    if (first := as_date(start)) and (last := as_date(end)):
        yield (last - first).days, "day"
        if is_range:  # 3-5 May is a three-day event
            yield (last - first).days + 1, "day"
