"""Counts that code can recompute: "three colours" from a list of three, "seven days a week" from a week's hours."""

import regex

from upheld.core.analysis.grounding import Grounding
from upheld.core.quantities import Agreement, Bound, Kind, Quantity, compare
from upheld.core.sources.passage import Passage
from upheld.core.text.words import stem

_LARGEST_COUNT = 20
_LIST_SEPARATOR = regex.compile(r",? (?:and|or) |[,;] ")
_ITEM = r"(?:(?!and |or )[^\s,;:.]+ ){0,4}?[^\s,;:]+?"
_ENUMERATION = regex.compile(rf"(?:, {_ITEM}){{0,20}},? (?:and|or) ")


def is_a_count(grounding: Grounding, claimed: Quantity) -> bool:
    if claimed.value > _LARGEST_COUNT or claimed.is_range:
        return False
    if claimed.kind is Kind.DURATION and claimed.unit == "day" and claimed.per == "week":
        sizes = {_weekdays_in(passage) for passage in (*grounding.evidence.picks, *grounding.evidence.ranked)}
    elif claimed.kind is Kind.NUMBER and claimed.noun:
        sizes = _sizes(grounding, claimed)
    else:
        return False
    counts = (claimed._replace(value=claimed.value * 0 + size, bound=Bound.EXACT) for size in sizes if size > 1)
    return any(compare(claimed, count).rank >= Agreement.UNSETTLED.rank for count in counts)


def _weekdays_in(passage: Passage) -> int:
    days = [figure.quantity for figure in passage.figures if figure.quantity.kind is Kind.WEEKDAY]
    return len(set[int]().union(*map(weekdays, days)))


def weekdays(figure: Quantity) -> set[int]:
    first, last = int(figure.value), int(figure.value if figure.high is None else figure.high)
    return {(first + step) % 7 for step in range((last - first) % 7 + 1)}


def _sizes(grounding: Grounding, claimed: Quantity) -> set[int]:
    """The lengths of the lists at hand: in the claim itself, in its evidence, and of records named by the noun."""
    sizes = _enumerations(grounding.statement.text[claimed.end :])
    for passage in grounding.evidence.needed:
        sizes |= {len(_LIST_SEPARATOR.split(cell.value)) for cell in passage.cells} or _enumerations(passage.text)
        sizes.add(_siblings(passage))
    named = grounding.request.index.holding(stem(claimed.noun or ""))[: 50 * _LARGEST_COUNT]
    return sizes | {sum(bool(passage.cells and passage.label) for passage in named)}


def _enumerations(text: str) -> set[int]:
    # A comma before the first item may belong to the list or to the sentence.
    commas = {match[0].removesuffix(", and ").removesuffix(", or ").count(",") for match in _ENUMERATION.finditer(text)}
    return {count + 2 for count in commas} | {count + 1 for count in commas}


def _siblings(passage: Passage) -> int:
    """How many rows its table has, or how many items stand under its lead-in."""
    lead_in = passage if passage.text.endswith(":") else next(reversed(passage.above), None)

    def belongs(other: Passage | None) -> bool:
        if other is None or passage.cells:
            return bool(other and other.cells and other.cells[0].name == passage.cells[0].name)
        return lead_in is not None and lead_in.kind == "sentence" and lead_in in other.above

    count = int(belongs(passage))
    for direction in ("previous", "following"):
        other = getattr(passage, direction)
        while belongs(other) and count <= _LARGEST_COUNT:
            count, other = count + 1, getattr(other, direction)
    return count
