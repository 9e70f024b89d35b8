"""Applying edits, and finding the way back from the edited text."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Literal

from upheld.core.schema.result import Edit
from upheld.core.text.ranges import Range

EditReason = Literal[
    "figure_replaced",
    "qualifier_restored",
    "citation_mended",
    "clause_removed",
    "source_quoted",
    "rewritten",
    "claim_removed",
    "left_hanging",
    "left_empty",
    "renumbered",
    "count_updated",
]


class NoRepair(Exception):
    """Its text tells the caller why."""


def edit(place: Range, replacement: str, claim_index: int, reason: EditReason) -> Edit:
    return Edit(start=place.start, end=place.end, replacement=replacement, claim_index=claim_index, reason=reason)


class Edited:
    """Of edits that overlap, the one that starts first, or else reaches furthest, is made."""

    def __init__(self, original: str, edits: Iterable[Edit]) -> None:
        self.edits: list[Edit] = []
        self._new_starts: list[int] = []
        pieces, done, length = [], 0, 0
        for one in sorted(edits, key=lambda one: (one.start, one.end > one.start, -one.end)):
            if one.start >= done:
                pieces += [original[done : one.start], one.replacement]
                self.edits.append(one)
                self._new_starts.append(length + one.start - done)
                length, done = self._new_starts[-1] + len(one.replacement), one.end
        self.text = "".join(pieces) + original[done:]

    def origin(self, place: Range) -> Range:
        """Where a stretch of the new text comes from."""
        return Range(self._origin(place.start), self._origin(place.end - 1) + 1)

    def _origin(self, position: int) -> int:
        at = bisect_right(self._new_starts, position) - 1
        if at < 0:
            return position
        one = self.edits[at]
        beyond = position - self._new_starts[at] - len(one.replacement)
        # New text belongs to the last character that it replaces, or else follows.
        return one.end + beyond if beyond >= 0 else max(one.end - 1, 0)
