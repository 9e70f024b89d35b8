import random
from fractions import Fraction

import pytest
from babel.numbers import format_decimal

from upheld.core.quantities import Agreement, Group, compare, derive, read_quantities, with_header

LANGUAGES = ["en", "de", "fr", "es", "zh", "ru"]
PIECES = """
0 1 2 5 12 29 30 00 000 100 1999 2020 0000 1,000 1.5 1.234 ٣ ２ ² ½ - − – + / : . , ( ) [ ] % $ € £ °
~ < > * ' \0 \u00ad \ud800 İ ß 📚 a an one two twenty hundred million half third first and or to
between from rose of per month year day hours minutes dozen k m p s h T Q v x th am pm noon May
February Monday Fri weekdays section version about over under not minus within century pounds kg C
degrees o'clock Uhr Mai bis ein mille et à las de mil 一 二 十 百 万 亿 零 点 半 年 月 日 元 第 至 分之 百分之 晚上 多 @
www.
"""


def noise(rng):
    pieces = PIECES.split()
    return "".join(rng.choice(pieces) + rng.choice(["", " ", " ", " ", "\n"]) for _ in range(rng.randint(1, 14)))


@pytest.mark.parametrize("language", LANGUAGES)
def test_any_text_gives_ordered_spans_that_slice_back(language):
    rng = random.Random(language)
    for _ in range(1200):
        text = noise(rng)
        quantities = read_quantities(text, language)
        position = 0
        for quantity in quantities:
            assert position <= quantity.start < quantity.end <= len(text), text
            assert text[quantity.start : quantity.end] == quantity.text
            assert compare(quantity, quantity) is Agreement.EQUAL, text
            assert compare(quantity, with_header(quantities[0], text, language)) in Agreement
            derivation = derive(quantity, [Group(quantities, is_direct=True)])
            assert derivation is None or derivation.operands
            position = quantity.end


@pytest.mark.parametrize("locale", ["en", "en_IN", "de", "fr", "zh"])
def test_numbers_formatted_for_a_locale_read_back(locale):
    rng = random.Random(locale)
    for _ in range(150):
        cents = rng.randint(-(10 ** rng.randint(1, 12)), 10 ** rng.randint(1, 12))
        text = format_decimal(cents / 100, locale=locale) + " kg"
        assert [quantity.value for quantity in read_quantities(text, locale)] == [Fraction(cents, 100)], text


def test_two_different_whole_figures_never_match():
    rng = random.Random(3)
    for _ in range(300):
        value = rng.randint(1, 10 ** rng.randint(1, 9))
        claimed, found = read_quantities(f"${value:,}; ${value + rng.randint(1, 9):,}")
        assert compare(claimed, found, tolerance=0.5) is Agreement.DIFFERENT


@pytest.mark.parametrize("piece", ["9", "1.", ",000", ".000", "1,22,", "一", "十", "a@", " ", "1" * 39 + "万 "])
def test_long_runs_are_read_whole(piece):
    text = piece * (20_000 // len(piece)) + " ; 5 kg"
    assert read_quantities(text)[-1].text == "5 kg"
