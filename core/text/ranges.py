"""Stretches of a text, by offset."""

from collections.abc import Sequence
from typing import NamedTuple

_BLANK = " \t\r\n\f\v\0\u00a0\u3000\ufeff\u2028\u2029"


class Range(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def trimmed(self, text: str, also: str = "") -> "Range":
        """Without the blanks, and any characters in `also`, at either end."""
        stretch = self.of(text)
        start = self.end - len(stretch.lstrip(_BLANK + also))
        return Range(start, start + len(stretch.strip(_BLANK + also)))


def gaps(places: Sequence[Range], length: int) -> list[Range]:
    """What lies before, between and after places that are in order."""
    starts, ends = [0, *(place.end for place in places)], [*(place.start for place in places), length]
    return [Range(start, end) for start, end in zip(starts, ends, strict=True) if start < end]
