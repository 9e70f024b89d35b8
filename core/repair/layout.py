"""An answer as an outline: which sentences share a block, and which blocks stand under which."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import regex

from upheld.core.text.blocks import BOLD_HEADING_LEVEL, Block, read_blocks
from upheld.core.text.ranges import Range
from upheld.core.text.sentences import split_sentences

_LINE_START = regex.compile(r"(?r)[^\r\n]*")
_LINE_END = regex.compile(r"[^\r\n]*")
_TABLE_RULE = regex.compile(r"[^\r\n]*\R[ \t>|:-]+")
_ENDS_IN_COLON = regex.compile(r"(?r)[:：][*_]*")
_ALL_BOLD = regex.compile(r"(\*\*|__)[^*_]+\1[.:]?")
_BOLD_QUESTION = regex.compile(r"(\*\*|__)[^*_\r\n]+\?\1(?=[ \t]*(?:\R|$))")


@dataclass(eq=False)
class Part:
    block: Block
    lines: Range
    """With its bullet or a table's rule, and without the last line break."""
    parent: "Part | None" = None
    children: "list[Part]" = field(default_factory=list)
    sentences: "list[Sentence]" = field(default_factory=list)

    @property
    def kind(self) -> str:
        return self.block.kind

    @property
    def introduction(self) -> "Sentence | None":
        """The sentence or heading that its list or table stands under."""
        above = self.parent.parent if self.parent and self.parent.kind == "header_row" else self.parent
        return above.sentences[-1] if above else None


@dataclass(eq=False)
class Sentence:
    """A heading, a row or a block of code counts as one."""

    range: Range
    text: str
    part: Part
    before: "Sentence | None" = None
    after: "Sentence | None" = None

    @property
    def leads_in(self) -> bool:
        return bool(_ENDS_IN_COLON.match(self.text))

    @property
    def is_label(self) -> bool:
        return self.leads_in or bool(_ALL_BOLD.fullmatch(self.text))

    def opens_with(self, pattern: regex.Pattern[str]) -> bool:
        return bool(pattern.match(self.text.lstrip("*_(")))


class Layout:
    def __init__(self, answer: str) -> None:
        self.answer = answer
        self.parts: list[Part] = []
        self.top: list[Part] = []
        for block in _blocks(answer):
            self._add(Part(block, self._lines(block)))
        self.sentences = [sentence for part in self.parts for sentence in part.sentences]
        for before, after in pairwise(self.sentences):
            before.after, after.before = after, before

    def overlapping(self, place: Range) -> list[Sentence]:
        first = bisect_right(self.sentences, place.start, key=lambda sentence: sentence.range.end)
        last = bisect_right(self.sentences, place.end - 1, key=lambda sentence: sentence.range.start)
        return self.sentences[first:last]

    def _add(self, part: Part) -> None:
        parent = self.parts[-1] if self.parts else None
        while parent and not self._holds(parent, part):
            parent = parent.parent
        part.parent = parent
        (parent.children if parent else self.top).append(part)
        self.parts.append(part)
        whole = part.block.range
        found = split_sentences(self.answer, whole) if part.kind in ("paragraph", "item") else []
        for start, end in pairwise([whole.start, *(sentence.start for sentence in found[1:]), whole.end]):
            place = Range(start, end).trimmed(self.answer)
            part.sentences.append(Sentence(place, place.of(self.answer), part))

    def _holds(self, parent: Part, part: Part) -> bool:
        level, leads_in = part.block.level, parent.sentences[-1].leads_in
        match parent.kind, part.kind:
            case "heading", kind:
                return kind != "heading" or level > parent.block.level
            case "item", "item":
                has_bullet = self.answer[part.lines.start : part.block.range.start].strip(" \t>")
                return level > parent.block.level or (level == parent.block.level and not has_bullet)
            case ("header_row", "row") | ("paragraph", "item" | "header_row"):
                return True
            case "paragraph" | "item", "code" | "header_row":
                return leads_in
            case "paragraph", "paragraph":
                return leads_in and not parent.children
        return False

    def _lines(self, block: Block) -> Range:
        opening = _LINE_START.match(self.answer, 0, block.range.start)
        rule = _TABLE_RULE.match(self.answer, block.range.end) if block.kind == "header_row" else None
        ending = rule or _LINE_END.match(self.answer, block.range.end)
        assert opening and ending, "both patterns match nothing too"
        return Range(opening.start(), ending.end())


def _blocks(answer: str) -> Iterator[Block]:
    """A bold question on a line of its own heads a section too."""
    for block in read_blocks(answer):
        if block.kind == "paragraph" and (question := _BOLD_QUESTION.match(answer, *block.range)):
            yield Block("heading", Range(*question.span()), BOLD_HEADING_LEVEL)
            if question.end() < block.range.end:
                yield Block("paragraph", Range(question.end(), block.range.end).trimmed(answer))
        else:
            yield block
