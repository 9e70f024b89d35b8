"""Reads Markdown, or plain text, as headings, paragraphs, list items, table rows and code."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import regex
from markdown_it import MarkdownIt

from upheld.core.text.ranges import Range

# Indented code, HTML and link definitions stay ordinary text: read as markup they would hide words from the check.
_DISABLED = ["code", "html_block", "reference", "inline", "text_join"]
_WITH_TABLES = MarkdownIt("commonmark").enable("table").disable(_DISABLED)
_WITHOUT_TABLES = MarkdownIt("commonmark").disable(_DISABLED)
_LINE = regex.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
_BULLET = r"(?:[-*+]\s|\d{1,3}[.)]\s|[•◦▪‣●·–]|\(?[a-z]\)\s)"
_LINE_PREFIX = regex.compile(rf"[ \t\ufeff]*(?:>[ \t]*)*(?:(?P<bullet>{_BULLET})[ \t]*(?:\[[ xX]\] )?){{0,3}}(?:#+ )?")
_CELL = regex.compile(r"((?:\\\||[^|])*+)(?:\||$)")
_MAY_HOLD_MARKUP = regex.compile(r"(?m)^[ \t\ufeff]*(?:[-*+>#=`~_]|\d+[.)]\s)|\||\r")
_BOLD_LINE = regex.compile(r"(\*\*|__)[^*_.!?\n]{1,80}\1:?")
_LANGUAGE_NAME = regex.compile(r"[\w+#.-]{0,16}")
_LEAVES = ("paragraph_open", "heading_open", "tr_open", "fence")
_CELLS_ALWAYS_READ = 10_000
_SHORTEST_WRAPPED_LINE = 60
BOLD_HEADING_LEVEL = 7


@dataclass(frozen=True, slots=True)
class Block:
    kind: Literal["heading", "paragraph", "item", "header_row", "row", "code"]
    range: Range
    level: int = 0
    """Of a heading, or how deep a list item is nested."""
    cells: tuple[Range, ...] = ()


def tables_fit(text: str) -> bool:
    """The parser pads short rows to the header's width, so a few kilobytes could otherwise make millions of cells."""
    cells = 0
    for paragraph in regex.split(r"\n[ \t\r]*\n", text) if "|" in text else ():
        rows = paragraph.splitlines()
        cells += len(rows) * max((row.count("|") for row in rows), default=0)
    return cells <= max(len(text), _CELLS_ALWAYS_READ)


def read_blocks(text: str) -> list[Block]:
    """Every line with a word in it ends up in a block, whatever the parser makes of it."""
    lines = [Range(*match.span()) for match in _LINE.finditer(text)]
    blocks: list[Block] = []
    done = depth = 0
    in_header = False
    parser = _WITH_TABLES if tables_fit(text) else _WITHOUT_TABLES
    for token in parser.parse(text.replace("\ufeff", " ")) if _MAY_HOLD_MARKUP.search(text) else ():
        if token.type.startswith("list_item"):
            depth += token.nesting
        elif token.type.startswith("thead"):
            in_header = token.nesting > 0
        elif token.type in _LEAVES and token.map:
            first, last = token.map
            blocks += _prose(text, lines[done:first], 0)
            done = last
            # Markdown reads a line of prose right under a table as one more row; people do not.
            if token.type == "paragraph_open" or (token.type == "tr_open" and "|" not in lines[first].of(text)):
                blocks += _prose(text, lines[first:last], depth)
            elif token.type == "heading_open":
                whole = Range(_content(text, lines[first]).start, lines[last - 1].end).trimmed(text, "#=-")
                blocks.append(Block("heading", whole, int(token.tag[1])))
            elif token.type == "tr_open":
                row = lines[first].trimmed(text, ">")
                blocks.append(Block("header_row" if in_header else "row", row, cells=_cells(text, row)))
            else:
                # Only a language name may follow the fence unchecked.
                start = lines[first].start if not _LANGUAGE_NAME.fullmatch(token.info.strip()) else lines[first].end
                blocks.append(Block("code", Range(start, lines[last - 1].end).trimmed(text, token.markup[0])))
    blocks += _prose(text, lines[done:], 0)
    return [block for block in blocks if any(character.isalnum() for character in block.range.of(text))]


def _content(text: str, line: Range) -> Range:
    prefix = _LINE_PREFIX.match(text, line.start, line.end)
    return Range(prefix.end() if prefix else line.start, line.end).trimmed(text)


def _prose(text: str, lines: list[Range], depth: int) -> Iterator[Block]:
    """Paragraphs, cut again at bullets that Markdown does not know, such as "•"."""
    current: Block | None = None
    for line in lines:
        prefix = _LINE_PREFIX.match(text, line.start, line.end)
        bulleted = bool(prefix and prefix["bullet"])
        content = _content(text, line)
        blank = content.start == content.end
        bold = not bulleted and _BOLD_LINE.fullmatch(text, *content)
        # Markdown reads an unindented line after a list as part of its last item; people do not.
        ends_list = current and current.kind == "item" and not bulleted and _starts_afresh(text, current, line)
        depth = 0 if ends_list else depth
        if current and (blank or bulleted or bold or ends_list):
            yield current
            current = None
        if bold:
            yield Block("heading", content, BOLD_HEADING_LEVEL)
        elif current:
            current = Block(current.kind, Range(current.range.start, content.end), current.level)
        elif not blank:
            current = Block("item" if bulleted or depth else "paragraph", content, max(depth, int(bulleted)))
    if current:
        yield current


def _starts_afresh(text: str, item: Block, line: Range) -> bool:
    may_be_wrapped = (
        item.range.end - item.range.start > _SHORTEST_WRAPPED_LINE and text[item.range.end - 1] not in ".!?"
    )
    return text[line.start : line.start + 1].isupper() and not may_be_wrapped


def _cells(text: str, row: Range) -> tuple[Range, ...]:
    start = row.start + text.startswith("|", row.start)
    matches = _CELL.finditer(text, start, row.end)
    return tuple(Range(*match.span(1)).trimmed(text) for match in matches if match.start() < row.end)
