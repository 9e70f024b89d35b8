"""Passages of a prose or Markdown source."""

from collections.abc import Iterator

import regex

from upheld.core.claims.grammar import opens_with_pronoun, resolve_pronoun, subject_of
from upheld.core.sources.passage import LONGEST_PASSAGE_CHARS, Cell, Passage, Table
from upheld.core.sources.rows import row_passages
from upheld.core.text.blocks import Block, read_blocks
from upheld.core.text.ranges import Range
from upheld.core.text.sentences import split_long, split_sentences
from upheld.core.text.words import plain

_SPEAKER = regex.compile(r"(?:\p{Lu}[\w.'-]{0,20} ?){1,4}:(?= )")
_LONGEST_HEADING_CHARS = 160
_LONGEST_PLAIN_HEADING_WORDS = 6


def read_prose(source: int, text: str) -> Iterator[Passage]:
    headings: dict[int, Passage] = {}
    lead_ins: dict[int, Passage] = {}
    header: list[str] = []
    table = Table()
    blocks = read_blocks(text)
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        is_short = block.range.end - block.range.start <= _LONGEST_HEADING_CHARS
        if is_short and (block.kind == "heading" or _is_plain_heading(text, block, following)):
            level = block.level or max(headings, default=0) or 1
            headings = {depth: heading for depth, heading in headings.items() if depth < level}
            above = tuple(headings.values())[-1:]
            headings[level] = Passage(source, block.range, plain(block.range.of(text)), "heading", above=above)
            lead_ins.clear()
            yield headings[level]
            continue
        if block.kind == "header_row":
            header = [plain(cell.of(text)) for cell in block.cells]
            table = Table(" ".join(lead_in.text for lead_in in lead_ins.values()))
            if following and following.kind == "row":
                continue
        depth = 1 if block.kind == "row" else block.level
        lead_ins = {level: lead_in for level, lead_in in lead_ins.items() if level <= depth}
        above = (*tuple(headings.values())[-2:], *tuple(lead_ins.values())[-2:])
        passages = list(
            _rows(source, text, block, header, above, table)
            if block.kind == "row"
            else _sentences(source, text, block, above)
        )
        yield from passages
        is_caption = following is not None and following.kind == "header_row" and block.kind == "paragraph"
        if passages and (passages[-1].text.endswith((":", "：")) or block.kind == "item" or is_caption):
            lead_ins[depth + 1] = passages[-1]


def _is_plain_heading(text: str, block: Block, following: Block | None) -> bool:
    """A few words alone in a paragraph, with no closing punctuation, before more text."""
    content = block.range.of(text)
    return (
        block.kind == "paragraph"
        and following is not None
        and content[-1].isalpha()
        and content[0].isupper()
        and not regex.search(r"[\n:]", content)
        and len(content.split()) <= _LONGEST_PLAIN_HEADING_WORDS
    )


def _sentences(source: int, text: str, block: Block, above: tuple[Passage, ...]) -> Iterator[Passage]:
    opener: tuple[Passage, ...] = ()
    reading = ""
    for sentence in split_sentences(text, block.range):
        starts_line = sentence.start == block.range.start or "\n" in text[sentence.start - 3 : sentence.start]
        for piece in split_long(text, sentence, LONGEST_PASSAGE_CHARS):
            speaker = _SPEAKER.match(text, *piece) if starts_line and piece.start == sentence.start else None
            if speaker or (starts_line and piece.start == sentence.start and opener and opener[0].kind == "heading"):
                opener = ()
            reading = _resolved(plain(piece.of(text)), reading)
            passage = Passage(source, piece, reading, above=above + opener)
            yield passage
            if speaker:
                opener = (Passage(source, Range(speaker.start(), speaker.end() - 1), speaker[0][:-1], "heading"),)
            elif passage.text.endswith(":") and passage.tokens > 2:
                opener = (passage,)


def _resolved(sentence: str, previous: str) -> str:
    """With a leading pronoun replaced, where the sentence before names one thing or person only."""
    subject = subject_of(previous) if opens_with_pronoun(sentence) else None
    if not subject or regex.search(r" \p{Lu}\p{Ll}|[\"“]", previous.removeprefix(subject)):
        return sentence
    return resolve_pronoun(sentence, subject) if " " not in subject or regex.search(r".\p{Lu}", subject) else sentence


def _rows(
    source: int, text: str, block: Block, header: list[str], above: tuple[Passage, ...], table: Table
) -> Iterator[Passage]:
    names = header + [""] * len(block.cells)
    cells = [
        Cell(piece, name[:_LONGEST_HEADING_CHARS], plain(piece.of(text)), column=column)
        for column, (place, name) in enumerate(zip(block.cells, names, strict=False))
        for piece in split_long(text, place, LONGEST_PASSAGE_CHARS)
    ]
    return row_passages(source, cells, above, table=table)
