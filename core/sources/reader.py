"""Reads a source into passages, each under the headings, lead-ins and speaker that it needs."""

from collections.abc import Iterator
from dataclasses import replace

import regex

from upheld.core.sources.excerpt import Excerpt
from upheld.core.sources.grids import Grid
from upheld.core.sources.headings import cut_at_headings, looks_like_a_heading
from upheld.core.sources.json_tree import Json
from upheld.core.sources.layout import Code, Part, read_layout
from upheld.core.sources.passage import Context, Passage
from upheld.core.sources.prose import read_code, read_sentences
from upheld.core.sources.records import RecordReader
from upheld.core.sources.tables import read_table
from upheld.core.sources.transcripts import Turn
from upheld.core.text.blocks import Block
from upheld.core.text.markup import plain

_LONGEST_HEADING_CHARS = 160


def read_source(source: int, text: str) -> list[Passage]:
    return list(_read(Excerpt(source, text), Context()))


def _read(excerpt: Excerpt, context: Context) -> Iterator[Passage]:
    outline = _Outline(context)
    parts = list(read_layout(excerpt))
    for at, (text, part) in enumerate(parts):
        yield from outline.read(text, part, parts[at + 1][1] if at + 1 < len(parts) else None)


class _Outline:
    """What stands over the next passage."""

    def __init__(self, outer: Context) -> None:
        self._outer = outer
        self._headings: dict[int, Passage] = {}
        self._lead_ins: dict[int, Passage] = {}
        self._turn: Passage | None = None

    def read(self, excerpt: Excerpt, part: Part, following: Part | None) -> Iterator[Passage]:
        if isinstance(part, Turn):
            self._start_turn(excerpt, part)
        elif isinstance(part, Block):
            blocks = [*cut_at_headings(excerpt.text, part)] if part.kind == "paragraph" and not self._turn else [part]
            for block, after in zip(blocks, [*blocks[1:], following], strict=True):
                yield from self._block(excerpt, block, after)
        elif isinstance(part, Grid):
            yield from read_table(excerpt, part, self._context())
        elif isinstance(part, Json):
            yield from RecordReader(excerpt, _read).read_all(part.root, self._context())
        elif isinstance(part, Code):
            yield from read_code(excerpt, part.body, self._context())

    def _context(self) -> Context:
        turn = [self._turn] if self._turn else []
        above = (*self._outer.above, *list(self._headings.values())[-2:], *turn, *list(self._lead_ins.values())[-2:])
        return replace(self._outer, above=above, speaker=self._turn.speaker if self._turn else "")

    def _start_turn(self, excerpt: Excerpt, turn: Turn) -> None:
        if turn.speaker:
            place = turn.range.trimmed(excerpt.text)
            label = regex.sub(r"^<v\S* |^[->] |[*>]", "", place.of(excerpt.text)).rstrip(":")
            self._turn = Context(speaker=turn.speaker).passage(excerpt, place, plain(label), "heading")
            self._lead_ins.clear()

    def _block(self, excerpt: Excerpt, block: Block, following: Part | None) -> Iterator[Passage]:
        content = block.range.of(excerpt.text)
        may_head = block.kind == "paragraph" and following is not None and not self._turn
        is_heading = block.kind == "heading" or (may_head and looks_like_a_heading(content))
        if is_heading and len(content) <= _LONGEST_HEADING_CHARS:
            yield self._heading(excerpt, block)
            return
        self._lead_ins = {level: lead_in for level, lead_in in self._lead_ins.items() if level <= block.level}
        passages = list(read_sentences(excerpt, block.range, self._context()))
        yield from passages
        introduces = block.kind == "item" or isinstance(following, Grid | Code)
        if passages and (introduces or passages[-1].text.endswith((":", "："))):
            self._lead_ins[block.level + 1] = passages[-1]

    def _heading(self, excerpt: Excerpt, block: Block) -> Passage:
        level = block.level or max(self._headings, default=0) or 1
        self._headings = {depth: heading for depth, heading in self._headings.items() if depth < level}
        context = replace(self._outer, above=(*self._outer.above, *list(self._headings.values())[-1:]))
        self._headings[level] = context.passage(excerpt, block.range, plain(block.range.of(excerpt.text)), "heading")
        self._lead_ins.clear()
        self._turn = None
        return self._headings[level]
