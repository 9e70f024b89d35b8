"""Finds where the sources state a claim's figure, however they write it."""

from collections.abc import Iterator
from heapq import nlargest
from typing import NamedTuple

from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.quantities import Agreement, Bound, Kind, Quantity, compare
from upheld.core.quantities.comparison import coarse_step
from upheld.core.quantities.quantity import AMOUNT_KINDS
from upheld.core.quantities.scales import magnitude, rescaled, scale_of
from upheld.core.sources.passage import Figure

_MOST_CANDIDATES = 48
_REACH_OF_A_BOUND = 0.25
_SHORTEST_ENDING = 4
_LARGEST_SMALL_NUMBER = 12


class Located(NamedTuple):
    matches: tuple[Figure, ...] = ()
    """Figures that state it, or allow it."""
    bounded: tuple[Figure, ...] = ()
    """Figures of the same value, with a bound that the claim's figure does not show."""


def locate(claimed: Quantity, terms: set[str], sources: SourceFigures, tolerance: float) -> Located:
    """`terms` are the claim's, and choose among a great many figures of one value."""
    if claimed.dimension == "name":
        passages = sources.names.get(claimed.code or "", [])[:_MOST_CANDIDATES]
        return Located(tuple(Figure(claimed, passage) for passage in passages))
    candidates = list(dict.fromkeys(_candidates(claimed, sources)))
    if len(candidates) > _MOST_CANDIDATES:
        size = magnitude(claimed)

        def promise(figure: Figure) -> tuple[bool, int]:
            is_same = (magnitude(figure.quantity), figure.quantity.date) == (size, claimed.date)
            return is_same, len(terms & figure.passage.terms.keys())

        candidates = nlargest(_MOST_CANDIDATES, candidates, key=promise)
    agreements = [(figure, agreement(claimed, figure, sources, tolerance)) for figure in candidates]
    matches = [figure for figure, found in agreements if found.rank >= Agreement.UNSETTLED.rank]
    bounded = [figure for figure, found in agreements if found is Agreement.BOUND_DROPPED]
    return Located(tuple(matches or _in_names(claimed, sources)), tuple(bounded))


def agreement(claimed: Quantity, figure: Figure, sources: SourceFigures, tolerance: float) -> Agreement:
    """The best that any reading of the source's figure does for the claim's."""
    if _is_coincidence(claimed, figure):
        return Agreement.UNRELATED
    best = _settled(claimed, figure.quantity, tolerance)
    if best.rank >= Agreement.BOUND_DROPPED.rank:
        return best
    for ours, theirs in _other_readings(claimed, figure, sources):
        if (other := _settled(ours, theirs, tolerance)).rank >= Agreement.BOUND_DROPPED.rank:
            return other
    return best


def _is_coincidence(claimed: Quantity, figure: Figure) -> bool:
    """Small numbers are everywhere: "first-line" does not state "once a day", nor "Windows 10" "10 minutes"."""
    found = figure.quantity
    if figure.cell or claimed.is_temporal or claimed.value > _LARGEST_SMALL_NUMBER or claimed.value.denominator != 1:
        return False
    if found.weak and Kind.NUMBER in (claimed.kind, found.kind) and claimed.noun != found.noun:
        return not claimed.weak and "times" in (claimed.noun, found.noun)
    is_lone_number = len(figure.passage.text) <= len(found.text) + 1
    return is_lone_number and found.kind is Kind.NUMBER and figure.passage.text.endswith(".")


def _settled(claimed: Quantity, found: Quantity, tolerance: float) -> Agreement:
    result = compare(claimed, found, tolerance)
    if claimed.is_temporal:
        return result
    # "At least 14 days" does not conflict with 30 days, but neither is it stated by them.
    if result is Agreement.UNSETTLED and claimed.value != found.value:
        return Agreement.DIFFERENT
    return result


def _other_readings(claimed: Quantity, figure: Figure, sources: SourceFigures) -> Iterator[tuple[Quantity, Quantity]]:
    found = figure.quantity
    counts = (Kind.NUMBER, Kind.ORDINAL)
    if claimed.kind in counts and found.kind in counts and claimed.kind is not found.kind:
        yield claimed._replace(kind=found.kind), found  # "the fifth shift" and "five shifts"
    if claimed.kind not in AMOUNT_KINDS or found.kind not in (*AMOUNT_KINDS, Kind.YEAR):
        return
    if found.kind is Kind.YEAR:
        found = found._replace(kind=Kind.NUMBER)
    # Words say which way a loss or a fall goes, and a table's brackets mark costs as well as losses.
    if claimed.dimension != "temperature" and not (claimed.is_range or found.is_range):
        claimed, found = (one._replace(value=abs(one.value)) for one in (claimed, found))
    if Kind.NUMBER in (claimed.kind, found.kind) and (
        figure.cell or claimed.value > _LARGEST_SMALL_NUMBER or claimed.step < 1
    ):
        claimed, found = (one._replace(noun=None) for one in (claimed, found))
    if figure.cell:  # its rate is a guess from the header
        found = found._replace(rates=())
    if claimed.kind is found.kind is Kind.PERCENT and "basis_point" not in (claimed.unit, found.unit) and figure.cell:
        found = found._replace(unit=claimed.unit)
    yield claimed, found
    ours, theirs = scale_of(claimed), scale_of(found)
    if ours == 1 and theirs > 1 and (figure.cell or claimed.kind is Kind.NUMBER):
        yield claimed, rescaled(found, over=theirs)._replace(kind=Kind.NUMBER, currency=None, noun=None)
    elif claimed.step > 1 and theirs == 1:
        # The same digits without their scale, or a table that leaves its scale to be understood.
        scales = {*(sources.unstated_scales if figure.cell else ()), *([ours] if _has_many_digits(claimed) else ())}
        yield from ((claimed, rescaled(found, times=scale)) for scale in sorted(scales))


def _has_many_digits(claimed: Quantity) -> bool:
    return claimed.value / claimed.step >= 100


def _candidates(claimed: Quantity, sources: SourceFigures) -> Iterator[Figure]:
    yield from sources.sharing_a_key(claimed)
    if claimed.kind not in (*AMOUNT_KINDS, Kind.YEAR, Kind.ORDINAL):
        return
    if claimed.kind is Kind.YEAR and claimed.high:
        yield from sources.between(float(claimed.value), float(claimed.high))
    for reading in claimed.readings:
        size, reach = magnitude(reading), float(min(reading.step, 10**300)) / 2
        if reading.bound is not Bound.EXACT:
            reach = max(reach, min(float(min(coarse_step(reading), 10**300)), size * _REACH_OF_A_BOUND))
        scales = [1, *((*sources.unstated_scales, scale_of(reading)) if reading.step > 1 else ())] + [100] * (
            reading.kind is Kind.PERCENT
        )
        for scale in scales:
            yield from sources.between((size - reach) / scale, (size + reach) / scale)


def _in_names(claimed: Quantity, sources: SourceFigures) -> Iterator[Figure]:
    """Digits that the sources have inside a name, a section number or an id: "card ending in 9233"."""
    digits = claimed.text
    if claimed.kind not in (Kind.NUMBER, Kind.YEAR, Kind.IDENTIFIER):
        return
    for passage, code in sources.codes.get(digits[-4:], ())[:_MOST_CANDIDATES]:
        is_whole = code[0] == digits and (len(digits) > 2 or not claimed.noun)
        is_read = any(figure.quantity.is_temporal and digits in figure.quantity.text for figure in passage.figures)
        if (is_whole and not is_read) or (len(digits) == _SHORTEST_ENDING and code[0].endswith(digits)):
            yield Figure(Quantity(Kind.IDENTIFIER, *code.span(), text=code[0], code=code[0]), passage)
