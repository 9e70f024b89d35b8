"""CommonMark, with GitHub's tables and footnotes."""

import re
from collections.abc import Iterable, Sequence

from upheld.api.export import document as doc

# An underscore inside a word, or a "#" after one, is no markup.
_MARKUP = re.compile(r"[\\`*\[\]|~]|(?<![^\W_])[_#]|_(?![^\W_])")
_OPENS_BLOCK = re.compile(r"^([ \t]*(?:\d+(?=[.)](?:\s|$))|(?=[-+=:])))", re.MULTILINE)
# After a footnote's mark, these would make a link or a definition of it.
_AFTER_MARK = re.compile(r"(?<!\\)(\[\^\d+\])([(:])")
_DELIMITERS = {"strong": "**", "em": "*", "del": "~~"}
_GAP = "&ZeroWidthSpace;"


def write(document: doc.Document) -> bytes:
    # Renderers count footnotes afresh, so those with a label are plain text.
    notes = [
        _line([f"[{note.label}] {note.text}"]) if note.label else f"[^{number}]: {_line([note.text])}"
        for number, note in enumerate(document.footnotes, 1)
    ]
    return "\n\n".join([*map(_block, document.blocks), *notes]).encode() + b"\n"


def _blocks(blocks: Iterable[doc.Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: doc.Block) -> str:
    match block:
        case doc.Heading(level, content):
            return f"{'#' * level} {_line(content)}"
        case doc.Paragraph(content):
            return _OPENS_BLOCK.sub(r"\1\\", _text(content).strip()).replace("\n", "  \n")
        case doc.CodeBlock(text, language):
            fence = _fence(text, 3)
            return "\n".join([fence + language, *text.splitlines(), fence])
        case doc.Quote(blocks):
            return _prefixed(_blocks(blocks), "> ", "> ")
        case doc.ItemList(items):
            return "\n".join(map(_item, items))
        case doc.Table(header, rows):
            return "\n".join([_row(header), "|" + " --- |" * len(header), *map(_row, rows)])
        case doc.Divider():
            return "___"


def _item(item: doc.Item) -> str:
    marker = f"{item.number}. " if item.number else "- "
    return _prefixed(_blocks(item.blocks), marker, " " * len(marker))


def _prefixed(text: str, first: str, rest: str) -> str:
    return first + text.replace("\n", f"\n{rest}")


def _row(cells: Sequence[doc.Inlines]) -> str:
    return f"| {' | '.join(_line(cell, in_table=True) for cell in cells)} |"


def _line(content: doc.Inlines, in_table: bool = False) -> str:
    return _text(content, in_table).replace("\n", " ")


def _text(content: doc.Inlines, in_table: bool = False) -> str:
    parts = [_inline(inline, in_table) for inline in content]
    for position, inline in enumerate(content):
        if isinstance(inline, doc.Styled):
            before = parts[position - 1] if position else ""
            after = parts[position + 1] if position + 1 < len(parts) else ""
            parts[position] = _delimited(parts[position], _DELIMITERS[inline.style], before[-1:], after[:1])
    return _AFTER_MARK.sub(r"\1\\\2", "".join(parts))


def _delimited(text: str, delimiter: str, before: str, after: str) -> str:
    """A delimiter prints as it is with a space inside it, or between punctuation inside and a letter outside."""
    if not (words := text.strip()):
        return text
    lead, _, trail = text.partition(words)
    lead = lead or (_GAP if before.isalnum() and not words[0].isalnum() else "")
    trail = trail or (_GAP if after.isalnum() and not words[-1].isalnum() else "")
    return lead + delimiter + words + delimiter + trail


def _inline(inline: doc.Inline, in_table: bool) -> str:
    match inline:
        case str(text) | doc.Flag(text):
            # Entities, since not every renderer honours a backslash before "<".
            text = _MARKUP.sub(r"\\\g<0>", text)
            return re.sub(r"&(?=[\w\\]|$)", "&amp;", text).replace("<", "&lt;").replace(">", "&gt;")
        case doc.Styled(_, content):
            return _text(content, in_table)
        case doc.CodeSpan(text):
            fence, space = _fence(text, 1), " " if "`" in text else ""
            return fence + space + (text.replace("|", r"\|") if in_table else text) + space + fence
        case doc.NoteMark(number, label):
            return _inline(f"[{label}]", in_table) if label else f"[^{number}]"


def _fence(code: str, shortest: int) -> str:
    return "`" * max(shortest, max(map(len, re.findall("`+", code)), default=0) + 1)
