"""Dates, years, quarters, weekdays and times of day."""

import re
from fractions import Fraction

from upheld.core.quantities.quantity import MINUTES_A_DAY, DateParts, Kind, Quantity
from upheld.core.quantities.reading.lexicon import Lexicon
from upheld.core.quantities.reading.numerals import small_integer
from upheld.core.quantities.reading.tokens import Tokens

HALF_A_DAY = MINUTES_A_DAY // 2
TWELVE_HOUR_CLOCK = "12_hour_clock"
_DAYS_IN_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_CENTURY_PIVOT = 50
_QUARTER = re.compile(r"(?<!\w)Q([1-4])(?!\d)", re.IGNORECASE)


def read_calendar(tokens: Tokens, index: int, lexicon: Lexicon) -> Quantity | None:
    if tokens.is_digits(index):
        named = _quarter(tokens, index) or _decade(tokens, index, lexicon)
    else:
        named = _weekday(tokens, index, lexicon) or _named_time(tokens, index, lexicon)
    return named or _date(tokens, index, lexicon) or _time(tokens, index, lexicon) or _month(tokens, index, lexicon)


def as_year(number: Quantity, tokens: Tokens, lexicon: Lexicon) -> Quantity:
    """The number as a year, if it is written like one and counts nothing."""
    if number.kind is not Kind.NUMBER or number.end - number.start != 4:
        return number
    digits = tokens.text[number.start : number.end]
    if not (digits.isdecimal() and 1000 <= int(digits) < 2100):
        return number
    has_cue = tokens.words[tokens.at(number.start) - 1] in lexicon.year_cues
    noun = tokens.raw[tokens.at(number.end)] if number.noun else ""
    counts = noun in lexicon.classifiers or (noun.islower() and lexicon.is_plural(noun))
    if (has_cue and not (counts and int(digits) % 100 == 0 and digits != "2000")) or (
        int(digits) > 1500 and not counts
    ):
        return Quantity(Kind.YEAR, number.start, number.end, number.value)
    return number


def with_zone(time: Quantity, tokens: Tokens, lexicon: Lexicon) -> Quantity:
    at = tokens.at(time.end)
    is_bracketed = tokens.words[at] == "("
    zone = lexicon.time_zones.at(tokens, at + is_bracketed)
    # A sign after it starts an offset, as in "UTC+2".
    if not zone or not tokens.raw[at + is_bracketed][0].isupper() or _starts_offset(tokens, zone.edge):
        return time
    return time.updated(zone=zone.meaning, end=time.end if is_bracketed else tokens.ends[zone.edge - 1])


def _starts_offset(tokens: Tokens, index: int) -> bool:
    return tokens.words[index] in ("+", "-", "−") and tokens.is_glued(index) and tokens.is_digits(index + 1)


def _quarter(tokens: Tokens, index: int) -> Quantity | None:
    match = _QUARTER.match(tokens.text, tokens.starts[index - 1]) if tokens.words[index - 1] == "q" else None
    if match and match.end() == tokens.ends[index] and index > tokens.floor:
        return Quantity(Kind.QUARTER, match.start(), match.end(), Fraction(int(match[1])), weak=True)
    return None


def _decade(tokens: Tokens, index: int, lexicon: Lexicon) -> Quantity | None:
    suffix = lexicon.decade_suffixes.at(tokens, index + 1)
    word = tokens.words[index]
    if not (suffix and tokens.is_glued(index + 1) and word.isdecimal() and word[-1] == "0" and len(word) in (2, 4)):
        return None
    first = int(word)
    if len(word) == 2:
        before = tokens.words[index - 1]
        if before not in lexicon.year_cues and before not in "'’-" and lexicon.language == "en":
            return None  # "30s" alone is more often seconds
        first += 1900
    # "The 1800s" is a century, but "the 2000s" is a decade.
    years = 100 if first % 100 == 0 and first < 2000 else 10
    start, end = tokens.starts[index], tokens.ends[suffix.edge - 1]
    return Quantity(Kind.YEAR, start, end, Fraction(first), high=Fraction(first + years - 1), unit="decade")


def _weekday(tokens: Tokens, index: int, lexicon: Lexicon) -> Quantity | None:
    hit = lexicon.weekdays.at(tokens, index)
    word = tokens.words[index]
    is_short = len(word) <= 4 and tokens.is_word(index)
    if hit is None or (is_short and lexicon.language in ("en", "de") and tokens.raw[index].islower()):
        return None
    first, *last = map(Fraction, hit.meaning)
    weak = word in lexicon.ambiguous_names or bool(last)
    start, end = tokens.starts[index], tokens.ends[hit.edge - 1]
    return Quantity(Kind.WEEKDAY, start, end, first, high=last[0] if last else None, weak=weak)


def _named_time(tokens: Tokens, index: int, lexicon: Lexicon) -> Quantity | None:
    hour = lexicon.named_times.word(tokens.words[index])
    if hour is None or (tokens.words[index - 1] == "-" and tokens.words[index - 2] == "après"):
        return None
    in_name = tokens.raw[index].istitle() and tokens.raw[index + 1].istitle()
    return Quantity(Kind.TIME, tokens.starts[index], tokens.ends[index], Fraction(hour * 60), weak=in_name)


def _month(tokens: Tokens, index: int, lexicon: Lexicon) -> Quantity | None:
    word = tokens.words[index]
    if word not in lexicon.full_month_names or word not in lexicon.months:
        return None
    weak = word in lexicon.ambiguous_names and tokens.words[index - 1] not in lexicon.prepositions
    if tokens.raw[index].islower() and word in lexicon.ambiguous_names and (weak or word in lexicon.verb_months):
        return None
    date = DateParts(month=lexicon.months[word])
    return Quantity(Kind.DATE, tokens.starts[index], tokens.ends[index], date=date, weak=weak)


def _date(tokens: Tokens, index: int, lexicon: Lexicon) -> Quantity | None:
    for form in lexicon.date_forms:
        match = form.match(tokens.text, tokens.starts[index])
        if match and (date := _matched_date(match, lexicon)):
            return date
    return None


def _matched_date(match: re.Match[str], lexicon: Lexicon) -> Quantity | None:
    written = {name: part for name, part in match.groupdict().items() if part and name != "mark"}
    name = written.get("month", "")
    if name.isalpha() and name < "\u3000":
        is_verb = name in lexicon.verb_months and "year" not in written
        if name.lower() not in lexicon.months or is_verb:
            return None
        written["month"] = str(lexicon.months[name.lower()])
    parts = {name: small_integer(part, lexicon) for name, part in written.items()}
    year = parts.get("year")
    if year is not None and len(written["year"]) == 2:
        year += 2000 if year < _CENTURY_PIVOT else 1900
    if year and len(parts) == 1:
        return Quantity(Kind.YEAR, match.start(), match.end(), Fraction(year))
    if "either" in parts:
        orders = [DateParts(year, parts["other"], parts["either"]), DateParts(year, parts["either"], parts["other"])]
        readings = orders[::-1] if lexicon.month_first else orders
    else:
        readings = [DateParts(year, parts.get("month"), parts.get("day"))]
    end = match.end() - (match[0].endswith(".") and len(name) < 5 and name.lower() in lexicon.full_month_names)
    dates = [Quantity(Kind.DATE, match.start(), end, date=date) for date in readings if _exists(date)]
    if not dates:
        return None
    if "last_day" in parts:
        return dates[0]._replace(last_date=readings[0]._replace(day=parts["last_day"]))
    if len(dates) == 2 and (lexicon.month_first or lexicon.language is None):
        return dates[0]._replace(alternative=dates[1])
    if year and match[0][4:5] == "-" and parts.get("month") == (year + 1) % 100 and "day" not in parts:
        season = Quantity(Kind.YEAR, match.start(), end, Fraction(year), high=Fraction(year + 1))  # 2011-12
        return season._replace(alternative=dates[0])
    return dates[0]


def _exists(date: DateParts) -> bool:
    if date.month is None or not 1 <= date.month <= 12:
        return False
    return date.day is None or 1 <= date.day <= _DAYS_IN_MONTH[date.month - 1]


def _time(tokens: Tokens, index: int, lexicon: Lexicon) -> Quantity | None:
    for form in lexicon.time_forms:
        match = form.match(tokens.text, tokens.starts[index])
        if match and (time := _matched_time(match, tokens, index, lexicon)):
            return time
    return None


def _matched_time(match: re.Match[str], tokens: Tokens, index: int, lexicon: Lexicon) -> Quantity | None:
    parts = match.groupdict()
    hour = small_integer(parts["hour"], lexicon)
    minute = 30 if parts.get("half") else small_integer(parts.get("minute") or "0", lexicon)
    if hour is None or minute is None or hour > 24 or minute > 59:
        return None
    start = match.start()
    part = lexicon.day_part_names.get(re.sub(r"[.\s]", "", parts.get("part") or "").lower())
    if lexicon.language == "zh" and (before := lexicon.day_parts.before(tokens, index)):
        part, start = before.meaning, tokens.starts[before.edge]
    minutes = (_hour_of_day(hour, part) * 60 + minute) % MINUTES_A_DAY + Fraction(int(parts.get("second") or 0), 60)
    # 一点 also means "a little", and 三点 "three points".
    weak = part is None and match[0][-1] == "点" and not tokens.is_digits(index)
    time = Quantity(Kind.TIME, start, match.end(), minutes, unit=TWELVE_HOUR_CLOCK if part else None, weak=weak)
    if parts.get("hours"):  # in French, "2 h" is a time or a duration
        length = Fraction(hour * 60 + minute, 60)
        return time._replace(
            alternative=time._replace(kind=Kind.DURATION, value=length, unit="hour", dimension="duration")
        )
    on_24_hour_clock = parts["hour"][0] == "0" or parts.get("minute") == "0" or lexicon.decimal_mark == ","
    if part is None and hour < 12 and not on_24_hour_clock:
        return time._replace(alternative=time._replace(value=minutes + HALF_A_DAY))
    return time


def _hour_of_day(hour: int, part: str | None) -> int:
    if part is None or hour > 12:
        return hour
    if part == "noon":
        return hour if hour > 10 else hour + 12
    is_after_noon = part == "pm" or (part == "night" and 5 <= hour < 12)
    return hour % 12 + 12 * is_after_noon
