"""The dates that "yesterday" and "next Friday" stand for, in a source that says when it was written."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby

import regex

from upheld.core.quantities import DateParts, Kind, Quantity, read_quantities
from upheld.core.quantities.calendar_sums import as_date
from upheld.core.sources.index import SourceIndex
from upheld.core.sources.passage import Figure, Passage

_DAYS = {"yesterday": -1, "last night": -1, "today": 0, "tonight": 0, "this morning": 0, "tomorrow": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_RELATIVE = regex.compile(
    rf"(?i)\b(?:(?P<day>{'|'.join(_DAYS)})|(?P<way>last|next|this)"
    rf" (?P<period>year|month|{'|'.join(_WEEKDAYS)}))\b"
)
_WAYS = {"last": -1, "this": 0, "next": 1}
_DATELINE_PASSAGES = 6


def relative_dates(index: SourceIndex) -> Iterator[Figure]:
    for position, of_source in groupby(index.passages, lambda passage: passage.source):
        source, passages = index.sources[position], list(of_source)
        if _RELATIVE.search(source.text) and (written := _dateline(source.title or "", passages)):
            for passage in passages:
                yield from (Figure(_resolved(words, written), passage) for words in _RELATIVE.finditer(passage.text))


def _dateline(title: str, passages: list[Passage]) -> date | None:
    """The first full date of the title or the opening lines."""
    opening = [figure.quantity for passage in passages[:_DATELINE_PASSAGES] for figure in passage.figures]
    dates = (one.date for one in (*read_quantities(title), *opening) if one.date and one.date.year and not one.is_range)
    return next((day for day in map(as_date, dates) if day and date.min.year < day.year < date.max.year), None)


def _resolved(words: regex.Match[str], written: date) -> Quantity:
    period, way = (words["period"] or "").lower(), _WAYS.get((words["way"] or "").lower(), 0)
    if period == "year":
        parts = DateParts(written.year + way)
    elif period == "month":
        year, month = divmod(written.year * 12 + written.month - 1 + way, 12)
        parts = DateParts(year, month + 1)
    else:
        day = written + timedelta(_days_to(period, way, written) if period else _DAYS[words["day"].lower()])
        parts = DateParts(day.year, day.month, day.day)
    return Quantity(Kind.DATE, *words.span(), text=words[0], date=parts)


def _days_to(weekday: str, way: int, written: date) -> int:
    ahead = (_WEEKDAYS.index(weekday) - written.weekday()) % 7
    return ahead - 7 if way < 0 else ahead or 7 * way
