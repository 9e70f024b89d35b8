"""The number itself: digits, fractions, number words and Chinese numerals, with any scale word."""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from upheld.core.quantities.quantity import ONE
from upheld.core.quantities.reading.lexicon import Lexicon
from upheld.core.quantities.reading.tokens import HAN_NUMERALS, VULGAR_FRACTIONS, Tokens

LONGEST_NUMBER = 40
_LONGEST_SPELLING = 14
_HALF = Fraction(1, 2)
_FRACTION_STEP = Fraction(1, 100)
_USUAL_DENOMINATORS = ("2", "3", "4", "8", "16", "32")
_MARKS = str.maketrans({"٫": ".", "．": ".", "٬": ","} | dict.fromkeys("'’\u00a0\u202f\u2009 "))
_DOTTED_GROUPS = re.compile(r"\d{1,3}(?:\.\d{3})+")
_EXPONENT = re.compile(r"(?<=\d)[eE]([+-]?\d\d?)(?![.,]?\w)")
_SPELLED = re.compile(r"(\d+(?:[.,]\d+)?)([^\d\s]*)")
_HAN_DIGITS = dict(zip("零〇一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}


class Numeral(NamedTuple):
    value: Fraction
    step: Fraction
    first: int
    after: int
    other: Fraction | None = None
    """The value with the separator read the other way, where the language allows both."""
    ordinal: bool = False
    share: bool = False
    weak: bool = False

    def times(self, scale: int, after: int) -> "Numeral":
        other = self.other and self.other * scale
        step = self.step * scale if scale >= 1000 else self.step
        return Numeral(self.value * scale, step, self.first, after, other)


def read_numeral(tokens: Tokens, index: int, lexicon: Lexicon) -> Numeral | None:
    word = tokens.words[index]
    if tokens.is_digits(index):
        numeral = _digits(tokens, index, lexicon)
    elif word and word in VULGAR_FRACTIONS:
        numeral = _written_fraction(tokens, index)
    elif word and word[0] in HAN_NUMERALS:
        numeral = _han(tokens, index, lexicon)
    else:
        numeral = _words(tokens, index, lexicon)
    return numeral if numeral is None or numeral.ordinal else _scaled(numeral, tokens, lexicon)


def small_integer(word: str, lexicon: Lexicon) -> int | None:
    """A day, hour or year, in digits or as one word."""
    if not word.strip(HAN_NUMERALS):
        return _han_integer(word)
    digits = word if word.isdecimal() else lexicon.spelled(word.lower())
    return int(digits) if digits.isdecimal() else None


def _digits(tokens: Tokens, index: int, lexicon: Lexicon) -> Numeral | None:
    after = _after_spaced_groups(tokens, index, lexicon)
    written = "".join(tokens.words[index:after])
    if len(written) > LONGEST_NUMBER:
        return None
    if not written.isdecimal():
        return _separated(written.translate(_MARKS), index, after, lexicon)
    if fraction := _written_fraction(tokens, index):
        return fraction
    value = Fraction(int(written))
    if len(written) <= 3 and (part := _written_fraction(tokens, after + (tokens.words[after] == "-"))):
        # "1-1/2" is one and a half, as no range runs from 1 down to 1/2.
        return Numeral(value + part.value, part.step, index, part.after)
    if tokens.is_glued(after) and (suffix := lexicon.ordinal_suffixes.at(tokens, after)):
        return Numeral(value, ONE, index, suffix.edge, ordinal=True)
    return Numeral(value, ONE, index, after)


def _after_spaced_groups(tokens: Tokens, index: int, lexicon: Lexicon) -> int:
    """Past "1 080,50". Where the decimal mark is a point, "120 340" is two numbers but "120 000" is one."""
    after = index + 1
    if len(tokens.words[index]) > 3 or not tokens.words[index].isdecimal():
        return after
    while after < index + 5 and tokens.words[after - 1].isdecimal():
        group = tokens.words[after]
        whole, comma, decimals = group.partition(",")
        if not (len(whole) == 3 and whole.isdecimal() and len(decimals) < 3):
            break
        if tokens.text[tokens.ends[after - 1] : tokens.starts[after]] != " ":
            break
        if lexicon.decimal_mark == "." and not (comma or group[0] == "0" or tokens.words[after + 1] == "000"):
            break
        after += 1
    return after


def _separated(written: str, first: int, after: int, lexicon: Lexicon) -> Numeral | None:
    marks = [character for character in written if character in ".,"]
    digits = written.replace(".", "").replace(",", "")
    whole = Numeral(Fraction(int(digits)), ONE, first, after)
    if not marks:
        return whole
    if marks.count(marks[-1]) > 1:
        return whole if marks[-1] == "," or _DOTTED_GROUPS.fullmatch(written) else None
    head, _, decimals = written.rpartition(marks[-1])
    power = 10 ** len(decimals)
    decimal = Numeral(Fraction(int(digits), power), Fraction(1, power), first, after)
    if len(marks) > 1 or len(decimals) != 3 or not 0 < len(head) <= 3 or int(head) == 0:
        return decimal
    if lexicon.decimal_mark is None:
        return whole._replace(other=decimal.value, step=decimal.step)
    return decimal if marks[0] == lexicon.decimal_mark else whole


def _written_fraction(tokens: Tokens, index: int) -> Numeral | None:
    top, slash, bottom = tokens.words[index : index + 3]
    if top and top in VULGAR_FRACTIONS:
        value = Fraction(unicodedata.numeric(top)).limit_denominator(10)
        return Numeral(value, _FRACTION_STEP, index, index + 1)
    usual = slash in ("/", "⁄") and bottom in _USUAL_DENOMINATORS and top.isdecimal() and len(top) <= 2
    if usual and 0 < int(top) < int(bottom):
        return Numeral(Fraction(int(top), int(bottom)), _FRACTION_STEP, index, index + 3)
    return None


def _han(tokens: Tokens, index: int, lexicon: Lexicon) -> Numeral | None:
    word, following, decimals = tokens.words[index : index + 3]
    if len(word) > LONGEST_NUMBER:
        return None
    value = Fraction(_han_integer(word))
    if following == "点" and 0 < len(decimals) < 9 and all(digit in _HAN_DIGITS for digit in decimals):
        step = Fraction(1, 10 ** len(decimals))
        return Numeral(value + _han_integer(decimals) * step, step, index, index + 3)
    if [following, decimals] == ["分", "之"] and value and (top := tokens.words[index + 3])[:1] in _HAN_DIGITS:
        return Numeral(_han_integer(top[:LONGEST_NUMBER]) / value, _FRACTION_STEP, index, index + 4, share=True)
    # Numerals are common inside ordinary words, so only a unit or classifier shows that one counts something.
    weak = word in lexicon.weak_numbers or (len(word) < 3 and following not in lexicon.classifiers)
    return Numeral(value, Fraction(_HAN_POWERS[word[-1]]) if word[-1] in "万亿" else ONE, index, index + 1, weak=weak)


def _han_integer(word: str) -> int:
    powers = [character for character in word if character in _HAN_POWERS]
    if not powers:
        return int("".join(str(_HAN_DIGITS[character]) for character in word) or 0)
    head, largest, tail = word.rpartition(max(powers, key=_HAN_POWERS.__getitem__))
    power = _HAN_POWERS[largest]
    rest = _han_integer(tail)
    if tail in _HAN_DIGITS:  # 三万五 is 35,000
        rest *= power // 10
    return (_han_integer(head) or 1) * power + rest


def _words(tokens: Tokens, index: int, lexicon: Lexicon) -> Numeral | None:
    word = tokens.words[index]
    has_article = index > tokens.floor and tokens.words[index - 1] in lexicon.articles
    if (denominator := lexicon.fractions.word(word)) and (has_article or denominator == 2):
        weak = denominator == 2 or tokens.words[index + 1] not in lexicon.prepositions
        return Numeral(Fraction(1, denominator), _FRACTION_STEP, index - has_article, index + 1, share=True, weak=weak)
    if has_article and lexicon.scales.word(word) and not lexicon.is_number_word(word):
        return Numeral(ONE, ONE, index - 1, index)
    numeral = _spelled(tokens, index, lexicon)
    if numeral is None or numeral.ordinal:
        return numeral
    if lexicon.scales.word(word):  # "a hundred" is a figure, "several hundred" is not
        return numeral._replace(first=index - has_article, weak=not has_article and lexicon.language == "en")
    at = numeral.after + (tokens.words[numeral.after] == "-")
    denominator = lexicon.fractions.word(tokens.words[at])
    is_share = at > numeral.after or not tokens.is_word(at + 1) or tokens.words[at + 1] in lexicon.function_words
    # "Two quarters" would be "half" if it were a share.
    if denominator and numeral.value < denominator and is_share and not (numeral.value == 2 and denominator == 4):
        return Numeral(numeral.value / denominator, _FRACTION_STEP, index, at + 1, share=True)
    return numeral


def _spelled(tokens: Tokens, index: int, lexicon: Lexicon) -> Numeral | None:
    """The longest run of words from here that spells one number."""
    stops = []
    for at in range(index, index + _LONGEST_SPELLING):
        word = tokens.words[at]
        if lexicon.is_number_word(word):
            stops.append(at + 1)
        elif not stops or not (word in lexicon.number_joiners or word == "-"):
            break
    for after in reversed(stops):
        words = [word for word in tokens.words[index:after] if word != "-"]
        match = _SPELLED.fullmatch(lexicon.spelled(" ".join(words)))
        # In "two hundred and three hundred", the "three" starts a second number.
        cut_short = lexicon.scales.word(tokens.words[after]) == 100 and not lexicon.number_joiners.isdisjoint(words)
        if match and not cut_short:
            whole, _, decimals = match[1].replace(",", ".").partition(".")
            scale = lexicon.scales.word(words[-1]) or 1
            step = Fraction(scale if scale > 1000 else 1, 10 ** len(decimals))
            value = Fraction(int(whole + decimals), 10 ** len(decimals))
            weak = len(words) == 1 and words[0] in lexicon.weak_numbers
            return Numeral(value, step, index, after, ordinal=bool(match[2]), weak=weak)
    return None


def _scaled(numeral: Numeral, tokens: Tokens, lexicon: Lexicon) -> Numeral:
    if exponent := _EXPONENT.match(tokens.text, tokens.ends[numeral.after - 1]):
        power = Fraction(10) ** int(exponent[1])
        return Numeral(numeral.value * power, numeral.step * power, numeral.first, tokens.at(exponent.end()))
    if half := lexicon.and_a_half.at(tokens, numeral.after):
        numeral = Numeral(numeral.value + _HALF, Fraction(1, 10), numeral.first, half.edge)
    for _ in range(2):  # "3 hundred thousand"
        at = numeral.after
        at += (numeral.share and tokens.words[at] in lexicon.articles) or tokens.words[at] == "-"
        scale = lexicon.scales.at(tokens, at)
        if scale is None:
            break
        numeral = numeral.times(scale.meaning, scale.edge)
        rest, lesser = tokens.words[scale.edge], lexicon.scales.word(tokens.words[scale.edge + 1])
        if rest.isdecimal() and len(rest) <= 4 and tokens.is_glued(scale.edge) and lesser and lesser < scale.meaning:
            # 1亿2000万
            return Numeral(numeral.value + int(rest) * lesser, Fraction(lesser), numeral.first, scale.edge + 2)
    return numeral
