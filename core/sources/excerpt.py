"""Text to read, with the way back from its offsets to those of the source."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from upheld.core.text.ranges import Range

Piece = tuple[str, Range]
"""Some text, and the stretch that it stands for."""


@dataclass(frozen=True)
class Excerpt:
    """A source's own text, or a decoded form of part of it: a JSON string, or HTML without its tags."""

    source: int
    text: str
    depth: int = 0
    """How many times the text has been decoded."""
    parent: "Excerpt | None" = None
    starts: tuple[int, ...] = ()
    origins: tuple[Range, ...] = ()

    def decoded(self, pieces: Iterable[Piece]) -> "Excerpt":
        kept = [piece for piece in pieces if piece[0]]
        texts = [text for text, _ in kept]
        starts = tuple(accumulate(map(len, texts), initial=0))
        return Excerpt(self.source, "".join(texts), self.depth + 1, self, starts, tuple(place for _, place in kept))

    def locate(self, place: Range) -> Range:
        """Where a stretch of this text, which must not be empty, stands in the source."""
        if self.parent is None:
            return place
        first, last = self._origin(place.start), self._origin(place.end - 1)
        return self.parent.locate(Range(min(first.start, last.start), max(first.end, last.end)))

    def _origin(self, offset: int) -> Range:
        piece = bisect_right(self.starts, offset) - 1
        origin = self.origins[piece]
        if origin.end - origin.start != self.starts[piece + 1] - self.starts[piece]:
            return origin
        start = origin.start + offset - self.starts[piece]
        return Range(start, start + 1)
