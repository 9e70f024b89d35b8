"""Units and scales that a table's header or a field's name gives to its bare figures."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from upheld.core.quantities.quantity import AMOUNT_KINDS, Kind, Quantity
from upheld.core.quantities.reading.amounts import LETTER_SCALES, unit_at
from upheld.core.quantities.reading.lexicon import Lexicon, Unit, lexicon_for
from upheld.core.quantities.reading.rates import rate_at
from upheld.core.quantities.reading.tokens import Tokens

_CAMEL_CASE = re.compile(r"(?<=[a-z]{3})(?=[A-Z])")
_LONGEST_HEADER = 300


class _Header(NamedTuple):
    unit: Unit | None
    scale: int
    rates: tuple[str, ...]


def with_header(quantity: Quantity, header_text: str, language: str = "en") -> Quantity:
    """The figure with the unit, scale and rate that its header names. What the figure says itself is kept."""
    unit, scale, rates = _read_header(header_text[:_LONGEST_HEADER], language)
    if quantity.kind is Kind.YEAR and not quantity.unit and (scale > 1 or (unit and unit.name != "year")):
        quantity = quantity._replace(kind=Kind.NUMBER)
    if quantity.kind not in AMOUNT_KINDS:
        return quantity
    if quantity.alternative:
        quantity = quantity._replace(alternative=with_header(quantity.alternative, header_text, language))
    size = Fraction(scale if quantity.step <= 1 and quantity.kind in (Kind.NUMBER, Kind.MONEY) else 1)
    if unit and quantity.kind is Kind.NUMBER:
        quantity = quantity._replace(kind=unit.kind, unit=unit.name, dimension=unit.dimension, currency=unit.currency)
        size *= unit.factor
    high = None if quantity.high is None else quantity.high * size
    return quantity._replace(
        value=quantity.value * size, high=high, step=quantity.step * size, rates=quantity.rates or rates
    )


@lru_cache(maxsize=1024)
def _read_header(header: str, language: str) -> _Header:
    lexicon = lexicon_for(language)
    tokens = Tokens(_CAMEL_CASE.sub(" ", header))
    unit, scale, rates = None, 1, []
    index = 0
    while index < tokens.count:
        after = index + 1
        names_period = lexicon.rate_words.at(tokens, index)
        # A slash between words lists them ("Price/Fee") unless a unit follows it.
        is_rate = (
            tokens.words[index] != "/" or unit_at(tokens, after, lexicon) or lexicon.denominators.at(tokens, after)
        )
        named_scale = lexicon.scales.at(tokens, index) or lexicon.header_scales.at(tokens, index)
        if tokens.is_digits(index) and not named_scale:  # "30-day returns" names no unit of the cells
            after += tokens.words[after] == "-"
            after = lexicon.units.skip(tokens, lexicon.scales.skip(tokens, lexicon.currencies.skip(tokens, after)))
        elif names_period and index + 1 == tokens.count and index == 0:
            pass  # a column named "Annual" may be a plan that is priced by the month
        elif is_rate and (rate := rate_at(tokens, index, lexicon)):
            rates.append(rate.meaning)
            after = rate.edge
        elif named_scale:
            scale, after = named_scale
        elif tokens.words[index] in LETTER_SCALES and _is_beside_currency(tokens, index, lexicon):
            scale = LETTER_SCALES[tokens.words[index]]
        elif (named := unit_at(tokens, index, lexicon)) and _is_unit_here(tokens, index, named.edge, lexicon):
            unit, after = named
        index = after
    return _Header(unit, scale, tuple(rates))


def _is_beside_currency(tokens: Tokens, index: int, lexicon: Lexicon) -> bool:
    return bool(lexicon.currencies.before(tokens, index) or lexicon.currencies.at(tokens, index + 1))


def _is_unit_here(tokens: Tokens, index: int, after: int, lexicon: Lexicon) -> bool:
    """Whether the words name the cells' unit, unlike those in "Day", "min_order" and "Tax on prior years"."""
    word = tokens.words[after - 1]
    if tokens.is_digits(after):
        return False
    if tokens.words[index - 1] in ("(", "[", "（") and tokens.words[after] in (")", "]", "）", "/", ","):
        return True
    if word in lexicon.function_words or word == "min" or tokens.words[index - 1] in lexicon.pointing_words:
        return False
    if not tokens.is_word(index) or lexicon.currencies.at(tokens, index) or word.startswith("percent"):
        return True
    is_last = index > 0 and not tokens.is_word(after)
    is_symbol = len(word) <= 3 and word != "day"
    return (len(word) > 3 and lexicon.is_plural(word)) or (is_last and is_symbol)
