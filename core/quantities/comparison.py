"""How a source's figure bears on a claim's."""

from enum import StrEnum
from fractions import Fraction
from itertools import product

from upheld.core.quantities.quantity import AMOUNT_KINDS, MINUTES_A_DAY, Bound, DateParts, Kind, Quantity
from upheld.core.quantities.units import PERIODS, in_unit_of, same_currency

_ESTIMATE_WIDENING = 5
_LEAST_SCALED_STEP = 100
_ROUND_BOUND_REACH = Fraction(1, 4)
_SHORTEST_PHONE_SUFFIX = 7


class Agreement(StrEnum):
    """From worst to best."""

    UNRELATED = "unrelated"
    DIFFERENT = "different"
    BOUND_DROPPED = "bound_dropped"
    UNSETTLED = "unsettled"
    """The figures fit, but only the wording can tell whether the claim's bound holds: "at least 16" against 18."""
    ENDPOINT = "endpoint"
    IMPLIED = "implied"
    EQUAL = "equal"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    @property
    def supports(self) -> bool:
        return self in (Agreement.EQUAL, Agreement.IMPLIED)


_RANKS = {agreement: rank for rank, agreement in enumerate(Agreement)}


def compare(claimed: Quantity, found: Quantity, tolerance: float = 0.01) -> Agreement:
    """How the figure found in a source bears on the claimed one, supposing that both have the same label."""
    agreement = _best([_compare_readings(*pair, tolerance) for pair in _readings(claimed, found)])
    if agreement is Agreement.DIFFERENT and (claimed.weak or found.weak) and not _count_alike(claimed, found):
        return Agreement.UNRELATED
    return agreement


def rounds_to(claimed: Quantity, value: Fraction, tolerance: float) -> bool:
    """Whether the value rounds to the claimed one at the precision shown, and lies within the tolerance."""
    if value == claimed.value:
        return True
    # Most pairs are plainly far apart, and whole numbers show that much faster than fractions do.
    ours, theirs = claimed.value.numerator * value.denominator, value.numerator * claimed.value.denominator
    if abs(ours - theirs) * 1000 > abs(theirs) * (int(tolerance * _ESTIMATE_WIDENING * 1000) + 1):
        return False
    is_estimate = claimed.bound is Bound.ABOUT
    gap = abs(value - claimed.value)
    # "1.2 million" is plainly rounded, though by more than a hundredth.
    is_rounded = is_estimate or (claimed.step >= _LEAST_SCALED_STEP and abs(claimed.value) >= 10 * claimed.step)
    if gap > abs(value) * Fraction(str(tolerance)) * (_ESTIMATE_WIDENING if is_rounded else 1):
        return False
    return gap * 2 <= (coarse_step(claimed) if is_estimate else claimed.step)


def coarse_step(quantity: Quantity) -> Fraction:
    """The precision shown if trailing zeros are not counted."""
    step = quantity.step
    while quantity.value and quantity.value % (step * 10) == 0:
        step *= 10
    return step


def _best(agreements: list[Agreement]) -> Agreement:
    return max(agreements, key=_RANKS.__getitem__)


def _equal_if(condition: bool, otherwise: Agreement = Agreement.DIFFERENT) -> Agreement:
    return Agreement.EQUAL if condition else otherwise


def _readings(claimed: Quantity, found: Quantity) -> list[tuple[Quantity, Quantity]]:
    if claimed.date and found.date and claimed.alternative and found.alternative:
        return [(claimed, found)]  # two texts about one matter put day and month in the same order
    if claimed.bound.direction and found.bound.direction:  # beside another bound, "over" does not mean "during"
        claimed, found = (q._replace(alternative=None) if _may_be_unbounded(q) else q for q in (claimed, found))
    return list(product(claimed.readings, found.readings))


def _may_be_unbounded(quantity: Quantity) -> bool:
    return quantity.alternative is not None and quantity.alternative.bound is not quantity.bound


def _count_alike(claimed: Quantity, found: Quantity) -> bool:
    """Whether a figure that may be an idiom is plainly about the same thing as the other: one guest, two guests."""
    if claimed.noun and found.noun:
        return claimed.noun.startswith(found.noun) or found.noun.startswith(claimed.noun)
    return claimed.kind is found.kind and claimed.kind in (Kind.QUARTER, Kind.WEEKDAY)


def _compare_readings(claimed: Quantity, found: Quantity, tolerance: float) -> Agreement:
    if claimed.kind in AMOUNT_KINDS and found.kind in AMOUNT_KINDS:
        return _amounts(claimed, found, tolerance)
    if Kind.IDENTIFIER in (claimed.kind, found.kind):
        return _identifiers(claimed, found)
    kinds = {claimed.kind, found.kind}
    if claimed.zone and found.zone:
        shifts = {ours - theirs for ours, theirs in zip(claimed.zone, found.zone, strict=True)}
        return _best([_points(claimed, _shifted(found, shift)) for shift in shifts])
    if len(kinds) == 1 or kinds == {Kind.YEAR, Kind.DATE}:
        return _points(claimed, found)
    if claimed.kind is Kind.ORDINAL and found.date and not claimed.noun:  # "on the 3rd"
        return Agreement.IMPLIED if claimed.value == found.date.day else Agreement.UNRELATED
    # Four digits can be misread as a year or as a count, and a rank can be written as a plain number.
    is_year_or_count = Kind.YEAR in kinds and (Kind.NUMBER in kinds or claimed.kind in AMOUNT_KINDS)
    is_rank = kinds == {Kind.ORDINAL, Kind.NUMBER} and not (claimed if claimed.kind is Kind.NUMBER else found).noun
    is_same = (claimed.value, claimed.high) == (found.value, found.high)
    return _equal_if((is_year_or_count or is_rank) and is_same, Agreement.UNRELATED)


def _shifted(time: Quantity, minutes: int) -> Quantity:
    high = None if time.high is None else (time.high + minutes) % MINUTES_A_DAY
    return time._replace(value=(time.value + minutes) % MINUTES_A_DAY, high=high)


def _identifiers(claimed: Quantity, found: Quantity) -> Agreement:
    short, long = sorted((claimed.code or claimed.text, found.code or found.text), key=len)
    dimensions = {claimed.dimension, found.dimension}
    if "phone" in dimensions:  # with or without the country's code
        national = short.lstrip("0")
        if len(national) >= _SHORTEST_PHONE_SUFFIX and long.endswith(national):
            return Agreement.EQUAL
    return _equal_if(short == long, Agreement.DIFFERENT if len(dimensions) == 1 else Agreement.UNRELATED)


def _amounts(claimed: Quantity, found: Quantity, tolerance: float) -> Agreement:
    if claimed.kind is not found.kind:
        return _bare_amounts(claimed, found, tolerance)
    if claimed.dimension != found.dimension:
        return Agreement.UNRELATED
    converted = in_unit_of(found, claimed)
    if converted is None or not same_currency(claimed.currency, found.currency) or _rates_conflict(claimed, found):
        return Agreement.DIFFERENT
    return _values(claimed, converted, tolerance)


def _bare_amounts(claimed: Quantity, found: Quantity, tolerance: float) -> Agreement:
    """A number that counts no noun may be in any unit."""
    bare, other = (claimed, found) if claimed.kind is Kind.NUMBER else (found, claimed)
    # An age is often followed by a verb that reads like a noun: "children under 16 travel free".
    may_be_age = other.unit == "year" and not (bare.noun or "").endswith("s")
    if bare.kind is not Kind.NUMBER or bare.weak or (bare.noun and not may_be_age):
        return Agreement.UNRELATED
    agreement = Agreement.DIFFERENT if _rates_conflict(claimed, found) else _values(claimed, found, tolerance)
    is_share = claimed.unit == "percent" and 0 < found.value < 1
    if is_share and not found.is_range and rounds_to(claimed, found.value * 100, tolerance):
        return Agreement.EQUAL
    if (bare is claimed or bare.noun) and agreement in (Agreement.DIFFERENT, Agreement.UNSETTLED, Agreement.IMPLIED):
        return Agreement.UNRELATED
    return agreement


def _rates_conflict(claimed: Quantity, found: Quantity) -> bool:
    first, second = set(claimed.rates), set(found.rates)
    if not (first <= second or second <= first):
        return True
    first, second = ((set(q.rates) & PERIODS or {q.period_hint or ""}) - {""} for q in (claimed, found))
    return bool(first and second and first != second and (claimed.rates or found.rates))


def _values(claimed: Quantity, found: Quantity, tolerance: float) -> Agreement:
    if claimed.high is not None:
        return _claimed_range(claimed, claimed.high, found, tolerance)
    direction = claimed.bound.direction
    if found.high is not None:
        low, high = (rounds_to(claimed, value, tolerance) for value in (found.value, found.high))
        if not direction:
            return Agreement.ENDPOINT if low or high else Agreement.DIFFERENT
        if low if direction > 0 else high:
            return Agreement.IMPLIED
        holds = ((found.value if direction > 0 else found.high) - claimed.value) * direction > 0
        return Agreement.UNSETTLED if holds else Agreement.DIFFERENT
    if found.value != claimed.value and direction and not found.bound.direction:
        return _against_bound(claimed, found.value, tolerance)
    return _bounds(claimed, found) if rounds_to(claimed, found.value, tolerance) else Agreement.DIFFERENT


def _claimed_range(claimed: Quantity, top: Fraction, found: Quantity, tolerance: float) -> Agreement:
    low, high = claimed.ends()
    if found.high is not None:
        return _equal_if(rounds_to(low, found.value, tolerance) and rounds_to(high, found.high, tolerance))
    if rounds_to(low, found.value, tolerance) or rounds_to(high, found.value, tolerance):
        return Agreement.UNRELATED
    is_inside = claimed.value < found.value < top and not found.bound.direction
    return Agreement.IMPLIED if is_inside else Agreement.DIFFERENT


def _against_bound(claimed: Quantity, value: Fraction, tolerance: float) -> Agreement:
    """A claimed bound against a plain figure that is not the bound itself."""
    margin = (value - claimed.value) * claimed.bound.direction
    if not claimed.bound.is_strict and rounds_to(claimed, value, tolerance):
        return Agreement.EQUAL
    # "Up to" and "within" state a limit, and a limit of 60 days does not follow from one of 30.
    if margin < 0 or claimed.bound is Bound.AT_MOST or claimed.soft_bound:
        return Agreement.DIFFERENT
    is_round_figure = margin < coarse_step(claimed) and margin <= abs(claimed.value) * _ROUND_BOUND_REACH
    is_report = claimed.bound.is_strict or claimed.kind is Kind.NUMBER
    return Agreement.IMPLIED if is_round_figure and is_report else Agreement.UNSETTLED


def _bounds(claimed: Quantity, found: Quantity) -> Agreement:
    """The bounds of two figures with the same value."""
    if claimed.bound.direction == found.bound.direction:
        return Agreement.EQUAL
    if not claimed.bound.direction:
        return _equal_if(found.soft_bound, Agreement.BOUND_DROPPED)
    if not found.bound.direction:
        return _equal_if(not claimed.bound.is_strict, Agreement.UNSETTLED)
    # "Must be at least 18" and "under 18 may not" draw the same line.
    return Agreement.UNSETTLED if claimed.bound.negated is found.bound else Agreement.DIFFERENT


def _points(claimed: Quantity, found: Quantity) -> Agreement:
    """Dates, times, weekdays and ranks, which are never rounded."""
    if claimed.kind is Kind.YEAR and (by_year := _years(claimed, found)):
        return by_year
    if claimed.is_range:
        if not found.is_range:
            return Agreement.UNRELATED
        agreements = [_point(*pair) for pair in zip(claimed.ends(), found.ends(), strict=False)]
        return Agreement.DIFFERENT if Agreement.DIFFERENT in agreements else min(agreements, key=_RANKS.__getitem__)
    if found.is_range:
        return _point_in_range(claimed, found)
    agreement = _point(claimed, found)
    if agreement.supports and claimed.bound.direction * found.bound.direction < 0:
        return Agreement.UNSETTLED if claimed.bound.negated is found.bound else Agreement.DIFFERENT
    return agreement


def _years(claimed: Quantity, found: Quantity) -> Agreement | None:
    """A claimed decade, or "before" or "after" a year, against a source's plain year."""
    year = _date_parts(found).year
    if claimed.unit and claimed.high and found.is_range and not found.unit:  # "the 1990s" and "1995-2014"
        return _best([_years(claimed, end) or Agreement.UNRELATED for end in found.ends()])
    if year is None or found.is_range or found.bound.direction:
        return None
    if claimed.unit and claimed.high:
        return Agreement.IMPLIED if claimed.value <= year <= claimed.high else Agreement.DIFFERENT
    return Agreement.UNSETTLED if (year - claimed.value) * claimed.bound.direction > 0 else None


def _point_in_range(claimed: Quantity, found: Quantity) -> Agreement:
    if found.high is not None and found.kind is Kind.WEEKDAY:
        is_inside = (claimed.value - found.value) % 7 <= (found.high - found.value) % 7
        return Agreement.IMPLIED if is_inside else Agreement.DIFFERENT
    if found.high is not None and found.kind is Kind.YEAR:
        year = _date_parts(claimed).year
        if year is None or (found.unit and found.value <= year <= found.high):
            return Agreement.UNRELATED
    agreements = [_point(claimed, end) for end in found.ends()]
    if len(agreements) == 2 and all(agreement.supports for agreement in agreements):
        return Agreement.IMPLIED
    if any(agreement.supports for agreement in agreements):
        return Agreement.ENDPOINT
    return Agreement.UNRELATED if Agreement.UNRELATED in agreements else Agreement.DIFFERENT


def _point(claimed: Quantity, found: Quantity) -> Agreement:
    if claimed.kind is Kind.TIME and claimed.value == int(found.value) != found.value:
        return Agreement.IMPLIED  # the source also gives seconds
    if claimed.kind not in (Kind.YEAR, Kind.DATE):
        return _equal_if(claimed.value == found.value)
    pairs = list(zip(_date_parts(claimed), _date_parts(found), strict=True))
    if any(said and given and said != given for said, given in pairs):
        return Agreement.DIFFERENT
    if any(said and not given for said, given in pairs):
        return Agreement.UNRELATED
    return _equal_if(all(said == given for said, given in pairs), Agreement.IMPLIED)


def _date_parts(quantity: Quantity) -> DateParts:
    return quantity.date or DateParts(year=int(quantity.value))
