"""Two figures that make one range."""

from fractions import Fraction

from upheld.core.quantities.quantity import AMOUNT_KINDS, MINUTES_A_DAY, Kind, Quantity
from upheld.core.quantities.reading.calendar import HALF_A_DAY, TWELVE_HOUR_CLOCK
from upheld.core.quantities.reading.lexicon import Lexicon
from upheld.core.quantities.reading.tokens import Hit, Tokens
from upheld.core.quantities.units import in_unit_of, same_currency

_REACH_OF_A_CHANGE = 20


def after_range_word(first: Quantity, tokens: Tokens, lexicon: Lexicon) -> int | None:
    """The token where a range's second figure would start."""
    if first.is_range or lexicon.multiples.word(tokens.text[first.start : first.end].lower()):  # "doubled to $17"
        return None
    at = tokens.at(first.end)
    link = _range_word(first, tokens, lexicon)
    if link is None and first.kind in (Kind.NUMBER, Kind.DATE):  # "5 or 6 million"
        link = lexicon.choice_words.at(tokens, at)
    if link is None and first.kind is Kind.DATE:  # "August 18 and 19"
        link = lexicon.range_and.at(tokens, at)
    return link.edge if link else None


def _range_word(first: Quantity, tokens: Tokens, lexicon: Lexicon) -> Hit[bool] | None:
    at = tokens.at(first.end)
    at += tokens.words[at] == "." and first.kind is Kind.WEEKDAY  # "Mon.-Fri."
    if lexicon.range_openers.before(tokens, tokens.at(first.start)):
        return lexicon.range_and.at(tokens, at) or lexicon.range_words.at(tokens, at)
    return lexicon.range_words.at(tokens, at)


def joined(first: Quantity, last: Quantity, tokens: Tokens, lexicon: Lexicon) -> list[Quantity] | None:
    """One range; or two figures that share a unit, as in "fell from 8 to 5%"; or None if they are unconnected."""
    if last.is_range:
        return None
    pair = _completed(first, last, tokens)
    if pair is None:
        return None
    first, last = pair
    if not _range_word(first, tokens, lexicon) or _is_change(first, tokens, lexicon):
        return [first, last]
    span = _span(first, last)
    if span is None:
        return [first, last]
    if first.kind is not Kind.TIME and (first.alternative or last.alternative):
        span = span._replace(alternative=_span(first.alternative or first, last.alternative or last))
    elif first.alternative and last.alternative and first.kind is last.kind is first.alternative.kind:
        # With no am or pm, "9:00-5:00" may well end in the afternoon.
        afternoon = first if last.value <= first.value else first.alternative
        span = span._replace(alternative=_span(afternoon, last.alternative))
    return [span]


def _is_change(first: Quantity, tokens: Tokens, lexicon: Lexicon) -> bool:
    before = tokens.clause_before(tokens.at(first.start), 7)
    if not before or before[0] not in lexicon.change_openers:
        return False
    if first.is_temporal:  # "moved from May to June", but not "prices rose sharply from 2010 to 2015"
        return first.kind is not Kind.YEAR and not lexicon.change_words.isdisjoint(before[:2])
    # Other figures may stand between: "rose 9.5%, from 52.8 to 57.8 million".
    start = tokens.at(first.start)
    return not lexicon.change_words.isdisjoint(tokens.words[max(start - _REACH_OF_A_CHANGE, 0) : start])


def _span(first: Quantity, last: Quantity) -> Quantity | None:
    span = last._replace(start=first.start, value=first.value, alternative=None, weak=False)
    if first.kind is not last.kind:
        return None
    if first.kind is Kind.DATE:
        return span._replace(date=first.date, last_date=last.date)
    if first.kind in (Kind.TIME, Kind.WEEKDAY):
        return span._replace(high=last.value)
    low = in_unit_of(first, last)
    if low is None or (low.value >= last.value and not last.value < low.value < 0):
        return None
    value, high = sorted((low.value, last.value))
    return span._replace(value=value, high=high, step=min(first.step, last.step))


def _completed(first: Quantity, last: Quantity, tokens: Tokens) -> tuple[Quantity, Quantity] | None:
    """Both figures, each with what it left for the other to say."""
    if last.kind is Kind.TIME and first.kind in (Kind.NUMBER, Kind.TIME):
        opening = _opening_time(first, last)
        return (opening, last) if opening else None
    is_day = last.kind in (Kind.NUMBER, Kind.ORDINAL) and not last.noun and last.value in range(1, 32)
    if is_day and first.date and first.date.day and not first.date.year and first.date.day < last.value:
        return first, Quantity(Kind.DATE, last.start, last.end, date=first.date._replace(day=int(last.value)))
    if first.date and last.date:
        if first.date.year is None and last.date.year and first.date.month and last.date.month:
            first = first._replace(date=first.date._replace(year=last.date.year - (first.date.month > last.date.month)))
        return first, last
    is_season = last.unit == "year" and last.value == first.value % 100 + 1  # "the 2018–19 academic year"
    if first.kind is Kind.YEAR and (is_season or (last.kind is Kind.NUMBER and last.end - last.start in (2, 4))):
        year = last.value + (0 if last.value > 99 else first.value // 100 * 100)
        year += 100 * (year < first.value and first.value % 100 > 90)  # 1999-00
        is_year = first.value < year < 2100 and last.start - first.end <= 1
        if is_year:
            return first, Quantity(Kind.YEAR, last.start, last.end, year)
    if first.kind is Kind.YEAR and last.kind in AMOUNT_KINDS and first.value < last.value < first.value * 10:
        first = first._replace(kind=Kind.NUMBER)  # "1800 to 2500 calories"
    if first.kind is Kind.NUMBER and last.kind is Kind.YEAR and 100 <= first.value < last.value:
        last = last._replace(kind=Kind.NUMBER)
    if first.kind in AMOUNT_KINDS and last.kind in AMOUNT_KINDS:
        return _completed_amounts(first, last, tokens)
    return (first, last) if first.kind is last.kind is not Kind.IDENTIFIER else None


def _completed_amounts(first: Quantity, last: Quantity, tokens: Tokens) -> tuple[Quantity, Quantity] | None:
    is_unscaled = first.step <= 1 and (first.kind is Kind.NUMBER or tokens.text[first.end - 1].isdecimal())
    if is_unscaled and last.step > 1 and first.value < 1000:  # "3 to 5 million"
        scale = max(1000**power for power in range(5) if 1000**power <= max(abs(last.value), 1))
        if "万" in tokens.text[last.start : last.end] or "亿" in tokens.text[last.start : last.end]:
            scale = 10**8 if last.value >= 10**8 else 10**4
        # In "500 to 2 million" the first figure is complete; in "from 8 to 5 million" it is not.
        if first.value * scale < last.value * 3:
            first = first._replace(value=first.value * scale, step=first.step * scale, alternative=None)
    if first.kind is Kind.NUMBER:
        return _with_unit_of(first, last), last
    if first.kind is Kind.MONEY and last.kind is Kind.NUMBER:  # "$5-10", but not "$5 to 10 people"
        is_close = last.start - first.end <= 1 or last.noun is None or last.step > 1
        return (first, _with_unit_of(last, first)) if is_close else None
    is_alike = first.kind is last.kind and first.dimension == last.dimension
    return (first, last) if is_alike and same_currency(first.currency, last.currency) else None


def _with_unit_of(number: Quantity, other: Quantity) -> Quantity:
    amount = number.updated(
        kind=other.kind,
        unit=other.unit,
        dimension=other.dimension,
        currency=other.currency,
        noun=other.noun,
        weak=False,
    )
    if other.alternative and other.alternative.currency and not number.alternative:  # "5 to 10 pounds"
        return amount._replace(alternative=_with_unit_of(number, other.alternative))
    return amount


def _opening_time(first: Quantity, last: Quantity) -> Quantity | None:
    """The start of "9-5pm" or "1:30-3pm": of its two readings, the one closer before the end."""
    if first.kind is Kind.NUMBER:
        hour, minute = divmod(first.value * 100, 100)
        if not 0 <= hour <= 24 or minute > 59 or minute.denominator != 1:
            return None
        first = Quantity(Kind.TIME, first.start, first.end, Fraction(hour * 60 + minute) % MINUTES_A_DAY)
        is_open = hour < 12
    else:
        is_open = first.alternative is not None and first.alternative.kind is Kind.TIME
    if not is_open or last.alternative:
        return first
    later = first.value + HALF_A_DAY
    on_12_hour_clock = last.unit == TWELVE_HOUR_CLOCK
    return first._replace(value=later if on_12_hour_clock and later < last.value else first.value, alternative=None)
