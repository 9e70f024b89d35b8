"""One language's words for figures, from its file in words/ and from CLDR."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple, TypeVar

from babel.dates import get_day_names, get_month_names
from babel.numbers import get_currency_name
from babel.units import UnknownUnitError, format_unit
from text_to_num import alpha2digit  # type: ignore[import-untyped]

from upheld.core.quantities.quantity import ONE, Bound, Kind
from upheld.core.quantities.reading.tokens import HAN_NUMERALS, VULGAR_FRACTIONS, Phrases, Tokens
from upheld.core.quantities.units import word_file

T = TypeVar("T")

_LANGUAGES = ("en", "de", "fr", "es", "zh")
_SPELLED_LANGUAGES = ("en", "de", "fr", "es")
_LONGEST_NUMBER_WORD = 80
_FORM_PARTS = {
    "{day}": r"(?P<day>\d\d?)(?![.,:]\d(?!\d{3})|\d| ?%)",
    "{last_day}": r"(?P<last_day>\d\d?)(?![.:]?\d)",
    "{month}": r"(?P<month>[^\W\d_]{3,10})\b(?:(?<=\b\w{3})\.|(?<=\b\w{4})\.(?= \d{4}| \d\d?\b))?",
    "{year}": r"(?P<year>[12]\d{3})(?![.,]?\d)",
    "{th}": r"(?:st|nd|rd|th)?\b",
    "{han}": r"(?:\d\d?|[一二两三四五六七八九十零]{1,3})",
    " ?": r"\s{0,2}",
    " ": r"\s{1,4}",
}


class Unit(NamedTuple):
    kind: Kind
    name: str | None = None
    dimension: str | None = None
    currency: str | None = None
    factor: Fraction = ONE


def _split(entries: str) -> list[str]:
    return [entry.strip() for entry in entries.split("|") if entry.strip()]


def _zone(hours: str) -> tuple[int, int]:
    winter, summer = (int(float(offset) * 60) for offset in hours.split())
    return winter, summer


def lexicon_for(language: str) -> "Lexicon":
    code = language[:2].lower()
    return _lexicon(code if code in _LANGUAGES else None)


@cache
def _lexicon(language: str | None) -> "Lexicon":
    return Lexicon(language)


class Lexicon:
    """A language without a file gets the signs and symbols that all languages share."""

    def __init__(self, language: str | None) -> None:
        self.language = language
        self._common = word_file("common")
        self._own = word_file(language) if language else {}
        self._load_numbers()
        self._load_units()
        self._load_bounds()
        self._load_calendar()
        self._load_grammar()
        tables = (self.fractions, self.multiples, self.scales, self.weekdays, self.named_times, self.rate_words)
        self._openers = {word for table in tables for word in table.by_first} | set(self.months)
        self._openers |= {word for word in self.units.by_first if self._names_period(word)}
        self._openers -= self.function_words - set(self.months)
        self.spelled = lru_cache(maxsize=4096)(self._spelled)
        self.may_open_figure = lru_cache(maxsize=65_536)(self._may_open_figure)

    def _names_period(self, word: str) -> bool:
        return any(unit.kind is Kind.DURATION for _, unit in self.units.by_first[word]) and word not in self.symbols

    def _spelled(self, words: str) -> str:
        """Number words as digits, with any ordinal ending; other words come back as they are."""
        if self.language not in _SPELLED_LANGUAGES or words in self._not_numbers or len(words) > _LONGEST_NUMBER_WORD:
            return words
        return str(alpha2digit(words, self.language, 0))

    def _may_open_figure(self, word: str) -> bool:
        return word in self._openers or word[0] in HAN_NUMERALS + VULGAR_FRACTIONS or self.is_number_word(word)

    def is_number_word(self, word: str) -> bool:
        return word.isalpha() and self.spelled(word)[0].isdecimal()

    def is_content_word(self, tokens: Tokens, index: int) -> bool:
        return tokens.is_word(index) and tokens.words[index] not in self.function_words

    def is_plural(self, word: str) -> bool:
        return word in self._plural_nouns or (word.endswith("s") and not word.endswith(("ss", "us")))

    def _load_numbers(self) -> None:
        self.decimal_mark: str | None = self._own.get("decimal_mark")
        self._not_numbers = self._set("not_numbers")
        self.number_joiners = self._set("number_joiners")
        self.weak_numbers = self._set("weak_numbers")
        self.ordinal_suffixes = self._phrases("ordinal_suffixes")
        self.ordinal_prefixes = self._phrases("ordinal_prefixes")
        self.percent_prefixes = self._phrases("percent_prefixes")
        self.and_a_half = self._phrases("and_a_half")
        self.minus = self._phrases("minus")
        self.below_zero = self._phrases("below_zero")
        self.out_of = self._phrases("out_of")
        self.scales = self._table("scales", int)
        self.header_scales = self._table("header_scales", int)
        self.scale_links = self._table("scale_links", str)
        self.fractions = self._table("fractions", int)
        self.weak_multiples = self._set("weak_multiples")
        self.multiples = self._table("multiples", int)

    def _load_units(self) -> None:
        groups = [(Kind.PERCENT, "percent", self._common["percents"])]
        groups += [(Kind.DURATION, "duration", self._common["durations"])]
        groups += [(Kind.MEASURE, dimension, units) for dimension, units in self._common["measures"].items()]
        symbols, names, by_name = [], [], {}
        for kind, dimension, units in groups:
            for name, signs in units.items():
                unit = by_name[name] = Unit(kind, name, dimension)
                symbols += [(sign, unit) for sign in _split(signs)]
                names += [(spelling, unit) for spelling in self._unit_names(dimension, name)]
        names += self._entries("unit_names", by_name.__getitem__)
        names += self._entries("cents", lambda code: Unit(Kind.MONEY, currency=code, factor=Fraction(1, 100)))
        self.symbols = dict(symbols)
        self.units = Phrases(symbols + names)
        self.unit_currencies = self._table("unit_currencies", str)
        codes = _split(self._common["currency_codes"])
        signs = [(code, code) for code in codes] + list(self._entries("currencies", str))
        self.currency_signs = Phrases(
            (sign, code) for sign, code in signs if not (sign.isalpha() and sign.islower() and len(sign) > 2)
        )
        spelled = [(get_currency_name(code, n, self.language or "en"), code) for code in codes for n in (1, 2)]
        self.currencies = Phrases(spelled + signs)
        self.rate_marks = self._table("rate_marks", str)
        self.rate_words = self._table("rate_words", str)
        self.effects = self._table("effects", int)
        self.denominators = self._table("denominators", str)

    def _unit_names(self, dimension: str, name: str) -> Iterator[str]:
        if self.language:
            cldr_name = f"{dimension}-{re.sub('[ _]', '-', name)}"
            with suppress(UnknownUnitError):  # CLDR lacks a few, such as working days
                for count in (1, 2):
                    spelled = format_unit(count, cldr_name, "long", locale=self.language).replace(str(count), "")
                    yield spelled
                    yield "-".join(spelled.split())

    def _load_bounds(self) -> None:
        self.bounds_before = self._table("bounds_before", Bound)
        self.bounds_inside = self._table("bounds_inside", Bound)
        self.bounds_after = self._table("bounds_after", Bound)
        self.soft_bounds_before = self._table("soft_bounds_before", Bound)
        self.soft_bounds_after = self._table("soft_bounds_after", Bound)
        self.time_bounds = self._table("time_bounds", Bound)
        self.limit_words = self._table("limit_words", Bound)
        self.bound_fillers = self._table("bound_fillers", str)
        self.not_bounds = self._phrases("not_bounds")
        self.spans = self._set("spans")
        self.age_words = self._table("age_words", str)
        self.dashes = self._set("dashes")
        self.range_words = Phrases((word, True) for word in self._set("range_words") | self.dashes)
        self.range_openers = self._phrases("range_openers")
        self.choice_words = self._phrases("choice_words")
        self.range_and = self._phrases("range_and")
        self.change_openers = self._set("change_openers")
        self.change_words = self._set("change_words")

    def _load_calendar(self) -> None:
        self.months: dict[str, int] = dict(self._own.get("month_names", {}))
        self.full_month_names: set[str] = set()
        days: dict[str, int] = dict(self._own.get("weekday_names", {}))
        if self.language:
            for width in ("abbreviated", "wide"):
                months = get_month_names(width, locale=self.language)
                self.full_month_names = {name.lower() for name in months.values()}
                self.months |= {name.lower().rstrip("."): n for n, name in months.items() if not name[0].isdigit()}
                days |= {name.rstrip("."): n for n, name in get_day_names(width, locale=self.language).items()}
            plural = self._own.get("weekday_plural", "")
            days |= {name + plural: n for n, name in get_day_names("wide", locale=self.language).items()}
        ranges = self._entries("weekday_ranges", lambda key: tuple(map(int, key.split("-"))))
        self.weekdays: Phrases[tuple[int, ...]] = Phrases([*((name, (n,)) for name, n in days.items()), *ranges])
        self.month_first: bool = self._own.get("month_first", False)
        self.ambiguous_names = self._set("ambiguous_names")
        self.verb_months = self._set("verb_months")
        self.named_times = self._table("named_times", int)
        self.time_zones = self._table("time_zones", _zone)
        self.day_parts = self._table("day_parts", str)
        self.day_part_names = dict(self._entries("day_parts", str))
        self.decade_suffixes = self._phrases("decade_suffixes")
        self.quarter_words = self._phrases("quarter_words")
        self.century_words = self._phrases("century_words")
        self.year_cues = self._set("year_cues")
        self.single_periods = self._set("single_periods")
        self.pointing_words = self._set("pointing_words")
        self.term_cues = self._set("term_cues")
        self.date_forms = self._forms("date_forms")
        self.time_forms = self._forms("time_forms")

    def _load_grammar(self) -> None:
        self.articles = self._set("articles")
        self.negations = self._set("negations")
        self.prepositions = self._set("prepositions")
        self.function_words = self._set("function_words") | self.prepositions
        self.noun_fillers = self._set("noun_fillers")
        self._plural_nouns = self._set("plural_nouns")
        self.ordinal_idioms = self._set("ordinal_idioms")
        self.figure_prefixes = self._set("figure_prefixes") | self.year_cues | self.function_words
        self.classifiers = self._set("classifiers")
        self.labels = self._phrases("labels")
        self.version_words = self._phrases("version_words")

    def _set(self, key: str) -> frozenset[str]:
        return frozenset(_split(self._common.get(key, "")) + _split(self._own.get(key, "")))

    def _phrases(self, key: str) -> Phrases[bool]:
        return Phrases((phrase, True) for phrase in self._set(key))

    def _entries(self, key: str, meaning: Callable[[str], T]) -> Iterator[tuple[str, T]]:
        for file in (self._common, self._own):
            for name, phrases in file.get(key, {}).items():
                yield from ((phrase, meaning(name)) for phrase in _split(phrases))

    def _table(self, key: str, meaning: Callable[[str], T]) -> Phrases[T]:
        return Phrases(self._entries(key, meaning))

    def _forms(self, key: str) -> list[re.Pattern[str]]:
        patterns = []
        for form in self._own.get(key, []) + self._common[key]:
            for part, expression in _FORM_PARTS.items():
                form = form.replace(part, expression)
            patterns.append(re.compile(form, re.IGNORECASE))
        return patterns
