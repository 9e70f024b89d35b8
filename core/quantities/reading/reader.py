"""One pass over a text that finds every figure in it."""

import re

from upheld.core.quantities.quantity import AMOUNT_KINDS, Kind, Quantity
from upheld.core.quantities.reading.amounts import read_amount
from upheld.core.quantities.reading.bounds import with_bound
from upheld.core.quantities.reading.calendar import as_year, read_calendar, with_zone
from upheld.core.quantities.reading.lexicon import Lexicon, lexicon_for
from upheld.core.quantities.reading.names import address_spans, after_marker, is_in_name, read_identifier
from upheld.core.quantities.reading.ranges import after_range_word, joined
from upheld.core.quantities.reading.rates import with_effect, with_rates
from upheld.core.quantities.reading.tokens import VULGAR_FRACTIONS, WORD, Tokens

_MAY_BE_FIGURE = re.compile(rf"[\d{VULGAR_FRACTIONS}\u3000-\u9fff]")
_WORD = re.compile(WORD)
_LONGEST_PREFIX = 4


def read_quantities(text: str, language: str = "en") -> list[Quantity]:
    """Every figure in the text, in order and without overlap."""
    lexicon = lexicon_for(language)
    if not _MAY_BE_FIGURE.search(text) and not any(map(lexicon.may_open_figure, _WORD.findall(text.lower()))):
        return []
    tokens = Tokens(_without_addresses(text))
    found: list[Quantity] = []
    for index in range(tokens.count):
        if index < tokens.floor or not _may_open_figure(tokens, index, lexicon):
            continue
        if tokens.is_digits(index) and not _is_day_of_month(tokens, index, lexicon):
            after = after_marker(tokens, index, lexicon)
            if after is not None:
                tokens.floor = after
                continue
        for figure in _figures_at(tokens, index, lexicon):
            figure = _finished(figure, tokens, lexicon)
            found.append(figure.updated(text=text[figure.start : figure.end]))
            # A word such as "daily" stays in sight of the next figure, whose period it may name.
            if not lexicon.rate_words.word(text[figure.start : figure.end].lower()):
                tokens.floor = tokens.at(figure.end)
    return found


def _without_addresses(text: str) -> str:
    pieces, position = [], 0
    for start, end in address_spans(text):
        pieces += [text[position:start], "|".ljust(end - start)]
        position = end
    return "".join(pieces) + text[position:]


def _may_open_figure(tokens: Tokens, index: int, lexicon: Lexicon) -> bool:
    word = tokens.words[index]
    return word[-1:].isdecimal() or (word != "" and lexicon.may_open_figure(word))


def _is_day_of_month(tokens: Tokens, index: int, lexicon: Lexicon) -> bool:
    """Whether this is the German "3. Mai", which looks like a list number."""
    return lexicon.decimal_mark == "," and tokens.words[index + 2] in lexicon.months


def _figures_at(tokens: Tokens, index: int, lexicon: Lexicon) -> list[Quantity]:
    first = _figure_at(tokens, index, lexicon)
    if first is None:
        return []
    at = after_range_word(first, tokens, lexicon)
    last = _figure_from(tokens, at, lexicon) if at else None
    return (last and joined(first, last, tokens, lexicon)) or [first]


def _figure_from(tokens: Tokens, first: int, lexicon: Lexicon) -> Quantity | None:
    """The figure that begins exactly at this token, be it with a sign, a currency or an article."""
    floor, tokens.floor = tokens.floor, first
    candidates = (at for at in range(first, first + _LONGEST_PREFIX) if _may_open_figure(tokens, at, lexicon))
    figure = next(filter(None, (_figure_at(tokens, at, lexicon) for at in candidates)), None)
    tokens.floor = floor
    return figure if figure and figure.start == tokens.starts[first] else None


def _figure_at(tokens: Tokens, index: int, lexicon: Lexicon) -> Quantity | None:
    moment = read_calendar(tokens, index, lexicon)
    if tokens.is_digits(index):
        if moment and (moment.kind is not Kind.YEAR or not is_in_name(tokens, index, lexicon)):
            return moment
        if is_in_name(tokens, index, lexicon):
            return None
        moment = read_identifier(tokens, index, lexicon)
    figure = moment or read_amount(tokens, index, lexicon)
    return figure and as_year(figure, tokens, lexicon)


def _finished(figure: Quantity, tokens: Tokens, lexicon: Lexicon) -> Quantity:
    if figure.kind in AMOUNT_KINDS:
        figure = with_rates(figure, tokens, lexicon)
    elif figure.kind is Kind.TIME:
        figure = with_zone(figure, tokens, lexicon)
    figure = with_bound(figure, tokens, lexicon)
    return with_effect(figure, tokens, lexicon) if figure.kind is Kind.PERCENT else figure
