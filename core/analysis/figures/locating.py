"""Finds where the sources state a claim's figure, however they write it."""

from collections.abc import Iterator
from fractions import Fraction
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

import regex

from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.quantities import Agreement, Bound, Kind, Quantity, compare, with_header
from upheld.core.quantities.comparison import coarse_step
from upheld.core.quantities.quantity import AMOUNT_KINDS
from upheld.core.quantities.scales import SCALES, as_size, magnitude, rescaled, scale_of
from upheld.core.sources.passage import Figure

_MOST_CANDIDATES, _MOST_FOR_A_LABEL = 48, 200
_REACH_OF_A_BOUND = 0.25
_SHORTEST_ENDING = 4
_MANY_DIGITS = 1000
_PIECE = regex.compile(r"\d+(?:\.\d+)*|\p{L}+|%")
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
    # A "Q1" that may be a mere label stands in every row of a table, and none of them is worth the search.
    candidates = list(dict.fromkeys(islice(_candidates(claimed, sources), _MOST_FOR_A_LABEL if claimed.weak else None)))
    if len(candidates) > _MOST_CANDIDATES:
        size = magnitude(claimed)

        def promise(figure: Figure) -> tuple[bool, int]:
            is_same = (magnitude(figure.quantity), figure.quantity.date) == (size, claimed.date)
            return is_same, len(terms & figure.passage.terms.keys())

        candidates = nlargest(_MOST_CANDIDATES, candidates, key=promise)
    agreements = [(figure, agreement(claimed, figure, sources, tolerance)) for figure in candidates]
    matches = [figure for figure, found in agreements if found.rank >= Agreement.UNSETTLED.rank]
    if claimed.is_range and not claimed.is_temporal:
        # A range holds for a passage only if none of its like figures falls outside.
        matches = [one for one in matches if one.quantity.is_range or _holds_throughout(claimed, one, tolerance)]
    bounded = [figure for figure, found in agreements if found is Agreement.BOUND_DROPPED]
    return Located(tuple(matches or _in_the_text(claimed, sources)), tuple(bounded))


def _holds_throughout(claimed: Quantity, match: Figure, tolerance: float) -> bool:
    alike = [figure.quantity for figure in match.passage.figures if figure.quantity.kind is match.quantity.kind]
    return all(compare(claimed, found, tolerance) is not Agreement.DIFFERENT for found in alike)


def agreement(claimed: Quantity, figure: Figure, sources: SourceFigures, tolerance: float) -> Agreement:
    """The best that any reading of the source's figure does for the claim's."""
    if _is_coincidence(claimed, figure):
        return Agreement.UNRELATED
    figure = sources.as_meant(figure)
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
    if figure.cell and claimed.kind is Kind.NUMBER and claimed.text.isalpha():
        return found.kind is not Kind.NUMBER or found.value < 0 or bool(found.alternative)
    if figure.cell or claimed.is_temporal or claimed.value > _LARGEST_SMALL_NUMBER or claimed.value.denominator != 1:
        return False
    if claimed.kind is found.kind is Kind.NUMBER and (claimed.noun == "times") != (found.noun == "times"):
        return not (found.rates or found.is_range)
    if found.weak and found.kind is Kind.ORDINAL and claimed.kind is not Kind.ORDINAL:
        return claimed.noun != found.noun
    return found.kind is Kind.NUMBER and figure.passage.text == f"{found.text}."  # a list's number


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
    if claimed.noun == "times" and claimed.value == 1 and found.weak and claimed.rates == (found.unit,):
        yield claimed, claimed  # "once a year" and "annually"
    if found.kind is Kind.YEAR and found.value == claimed.value:
        found = found._replace(kind=Kind.NUMBER)
    # Words say which way a loss or a fall goes, and a table's brackets mark costs as well as losses.
    if claimed.dimension != "temperature" and not (claimed.is_range or found.is_range):
        claimed, found = (one._replace(value=abs(one.value)) for one in (claimed, found))
    if claimed.noun == "times" or found.kind is Kind.YEAR:
        return
    if Kind.NUMBER in (claimed.kind, found.kind) and (
        figure.cell or claimed.value > _LARGEST_SMALL_NUMBER or claimed.step < 1
    ):
        claimed, found = (one._replace(noun=None) for one in (claimed, found))
    if figure.cell:  # its rate is a guess from the header
        found = found._replace(rates=())
    if figure.cell and found.currency and _is_named_by_its_row(figure):
        found = found._replace(currency=claimed.currency)
    if claimed.kind is found.kind is Kind.PERCENT and "basis_point" not in (claimed.unit, found.unit) and figure.cell:
        found = found._replace(unit=claimed.unit)
    yield claimed, found
    if (theirs := scale_of(found)) > 1:
        if claimed.step <= 1 and (figure.cell or claimed.kind is Kind.NUMBER):  # the digits, without their scale
            yield claimed, rescaled(found, over=theirs)._replace(kind=Kind.NUMBER, currency=None, noun=None)
    elif figure.cell or claimed.value / claimed.step >= _MANY_DIGITS:
        is_in_table = bool(figure.passage.table and not figure.passage.table.is_json)
        yield from ((claimed, rescaled(found, times=one)) for one in _scales_supplied(claimed, sources, is_in_table))
    if claimed.alternative and claimed.alternative.step > 1 and figure.cell and theirs == 1:
        yield from ((claimed, rescaled(found, times=scale)) for scale in sources.unstated_scales)


def _is_named_by_its_row(figure: Figure) -> bool:
    """A row called "Euro" may hold euros that are counted in pounds."""
    name = figure.passage.row.cells[0].value
    bare = figure.quantity._replace(kind=Kind.NUMBER, currency=None)
    return name.count(" ") < 2 and name.replace(" ", "").isalpha() and with_header(bare, name).kind is Kind.MONEY


def _scales_supplied(claimed: Quantity, sources: SourceFigures, is_in_table: bool) -> tuple[int, ...]:
    """The scales that the claim may have taken from elsewhere. A table is often cut off from its own."""
    is_round = claimed.value >= 10 * _MANY_DIGITS and claimed.value % 100 == 0
    if claimed.step <= 1 and not is_round:
        return ()
    is_precise = claimed.value / coarse_step(claimed) >= 100 or "." in claimed.text
    # Where nothing states a scale, a claim may keep a table's digits or take them for thousands, but no more.
    guesses = SCALES[:1] if scale_of(claimed) == SCALES[2] else SCALES[:2]
    return sources.unstated_scales or (guesses if is_in_table and is_precise else ())


def _candidates(claimed: Quantity, sources: SourceFigures) -> Iterator[Figure]:
    yield from sources.sharing_a_key(claimed)
    if claimed.kind not in (*AMOUNT_KINDS, Kind.YEAR, Kind.ORDINAL):
        return
    if claimed.kind is Kind.YEAR and claimed.high:
        for year in range(int(claimed.value), int(claimed.high) + 1)[:100]:
            yield from sources.sharing_a_key(claimed._replace(value=Fraction(year), high=None, alternative=None))
    for reading in claimed.readings:
        size, reach = magnitude(reading), as_size(reading.step) / 2
        if reading.bound is not Bound.EXACT:
            reach = max(reach, min(as_size(coarse_step(reading)), size * _REACH_OF_A_BOUND))
        for scale in (1, 100) if reading.kind is Kind.PERCENT else (1, *_scales_supplied(reading, sources, True)):
            yield from sources.between((size - reach) / scale, (size + reach) / scale)


def _in_the_text(claimed: Quantity, sources: SourceFigures) -> Iterator[Figure]:
    """Its very characters, where they were not read as a figure: in an id, a section number, or damaged text."""
    pieces = _PIECE.findall(claimed.text.lower())
    digits = next((piece for piece in pieces if piece[0].isdigit()), None)
    is_bare = claimed.kind in (Kind.NUMBER, Kind.YEAR, Kind.IDENTIFIER) and (len(claimed.text) > 2 or not claimed.noun)
    if digits is None or not (is_bare if len(pieces) == 1 else claimed.is_temporal or claimed.code or claimed.unit):
        return
    for passage, code in sources.codes.get(digits[-4:], ())[:_MOST_CANDIDATES]:
        is_ending = len(claimed.text) == _SHORTEST_ENDING and code[0].endswith(claimed.text)  # "card ending in 9233"
        if code[0] == digits and _reads_on(pieces, pieces.index(digits), passage.text, code):
            read = (one.quantity for one in passage.figures if digits in one.quantity.text)
            if not any(_was_compared(claimed, found, pieces) for found in read):
                yield Figure(claimed._replace(code=claimed.text), passage)
        elif is_ending:
            yield Figure(Quantity(Kind.IDENTIFIER, *code.span(), text=code[0], code=code[0]), passage)


def _reads_on(pieces: list[str], place: int, text: str, code: regex.Match[str]) -> bool:
    before, after = "".join(pieces[:place]), "".join(pieces[place + 1 :])
    ahead = "".join(_PIECE.findall(text[code.end() : code.end() + 60].lower()))
    behind = "".join(_PIECE.findall(text[max(code.start() - 60, 0) : code.start()].lower()))
    return behind.endswith(before) and ahead.startswith(after)


def _was_compared(claimed: Quantity, found: Quantity, pieces: list[str]) -> bool:
    """Digits that were read as a figure have been compared as one, with their sign, unit and rate."""
    if len(pieces) == 1:
        return claimed.kind is not Kind.YEAR or found.is_temporal  # "2018 €m" heads a column
    if claimed.is_temporal or claimed.code:
        return found.text.lower().startswith(claimed.text.lower())
    return found.kind is not Kind.NUMBER or found.value < 0 or bool(found.rates) or found.bound is not Bound.EXACT
