"""Rewrites HTML as Markdown, piece by piece, so that offsets lead back to the original.

The standard library's parser is not used, because before Python 3.13.4 it takes quadratic time on broken tags.
"""

from html import unescape

import regex

from upheld.core.sources.excerpt import Piece
from upheld.core.text.ranges import Range

_BLOCKS = (
    "p|div|section|article|main|header|footer|nav|aside|blockquote|figure|figcaption|details|summary|dl|dt|dd|hr|form"
    "|html|head|body|title|address|table|caption|h[1-6]|ul|ol|li|pre|tr|td|th"
)
_INLINE = (
    "a|b|i|u|em|strong|span|small|big|font|mark|code|kbd|samp|tt|abbr|cite|q|time|label|button|center|sub|sup|br|wbr"
    "|img|meta|link|input|thead|tbody|tfoot|colgroup|col|ins|!doctype"
)
_HOLDS_HTML = regex.compile(rf"(?i)`[^`\n]{{1,200}}`(*SKIP)(*FAIL)|</(?:{_BLOCKS}|{_INLINE})>|<(?:tr|td|li)>")
# Other tags stay as text: "<container>" is a placeholder, and "<price>" or "<del>" says something.
_MARKUP = regex.compile(
    r"(?is)`[^`\n<]{0,100}<[^`\n]{1,100}`(*SKIP)(*FAIL)"
    r"|<!--.*?(?:-->|\Z)|<(?P<hidden>script|style)\b[^<>]*+>.*?(?:</(?P=hidden)>|\Z)"
    rf"|<(?P<closes>/)?(?P<tag>{_BLOCKS}|{_INLINE})(?P<attributes>[\s/][^<>]*+)?>"
    r"|(?P<entity>&#?\w{1,10};)|(?P<blank>[ \t]*+[\r\n]\s*+|[ \t]{2,}+|\t)|(?P<bar>\|)"
)
_IS_BLOCK = regex.compile(_BLOCKS)
_LINK_TARGET = regex.compile(r"""(?i)\bhref=["']?(https?://[^\s"'()]+)""")
_SPAN = regex.compile(r"""(?i)\b(col|row)span=["']?(\d{1,2})""")
_MOST_REPEATED_PIECES = 8
_LONGEST_REPEATED_CHARS = 80
_DEEPEST_LIST = 6


def holds_html(text: str, place: Range) -> bool:
    return bool(_HOLDS_HTML.search(text, *place))


def as_markdown(text: str, place: Range) -> list[Piece]:
    writer = _Writer(spare_cells=place.end - place.start)
    done = place.start
    for markup in _MARKUP.finditer(text, *place):
        writer.write(text[done : markup.start()], Range(done, markup.start()))
        writer.read(markup)
        done = markup.end()
    writer.write(text[done : place.end], Range(done, place.end))
    writer.end_row(Range(place.end - 1, place.end))
    return writer.pieces


class _Writer:
    def __init__(self, spare_cells: int) -> None:
        self.pieces: list[Piece] = []
        self._spare_cells = spare_cells
        """Bounds the cells that spans may add."""
        self._open_blocks = 0
        self._open_lists = 0
        self._in_code = False
        self._in_table = False
        self._after_marker = False
        self._link = ""
        self._row: list[list[Piece]] = []
        self._cell: list[Piece] | None = None
        self._is_header_row = True
        self._spanning: dict[int, tuple[int, list[Piece]]] = {}
        """By column: how many more rows a cell covers, and its text."""

    def write(self, text: str, place: Range) -> None:
        (self.pieces if self._cell is None else self._cell).append((text, place))
        self._after_marker = self._after_marker and not text.strip()

    def read(self, markup: regex.Match[str]) -> None:
        place = Range(*markup.span())
        if markup["tag"]:
            self._tag(markup["tag"].lower(), not markup["closes"], markup["attributes"] or "", place)
        elif markup["blank"]:
            # Outside any element, the text may be Markdown, whose line breaks matter.
            is_kept = self._in_code or not (self._open_blocks or self._in_table)
            self.write(markup[0] if is_kept and self._cell is None else " ", place)
        elif markup["entity"] or markup["bar"]:
            character = unescape(markup[0]).replace("\u00a0", " ")
            self.write(character if self._cell is None else character.replace("|", "\\|").replace("\n", " "), place)

    def _tag(self, tag: str, opens: bool, attributes: str, place: Range) -> None:
        if tag in ("td", "th"):
            self._cell = None
            if opens:
                self._start_cell(tag, attributes)
        elif tag in ("tr", "table"):
            self.end_row(place)
            self._in_table = opens or tag == "tr"
            if tag == "table":
                self._spanning.clear()
                self.write("\n\n", place)
        elif tag == "a":
            self.write(f" ({self._link})" if self._link and not opens else "", place)
            target = _LINK_TARGET.search(attributes)
            self._link = unescape(target[1]) if target else ""
        elif tag == "br":
            self.write("\n" if self._cell is None else " ", place)
        elif tag == "sup" and opens:
            self.write("^", place)  # or a footnote's number would join the figure before it
        elif _IS_BLOCK.fullmatch(tag):
            self.write(self._block_edge(tag, opens) if self._cell is None else " ", place)
            self._after_marker = self._after_marker or (tag == "li" and opens)

    def _block_edge(self, tag: str, opens: bool) -> str:
        step = 1 if opens else -1
        self._open_blocks = max(0, self._open_blocks + step * (tag != "hr"))
        if tag == "pre":
            self._in_code = opens
            return "\n```text\n" if opens else "\n```\n"
        if tag in ("ul", "ol"):
            self._open_lists = max(0, self._open_lists + step)
        elif tag == "li" and opens:
            return "\n" + "  " * min(self._open_lists - 1, _DEEPEST_LIST) + "- "
        elif opens and (tag == "title" or tag[1:].isdigit()):
            return "\n\n" + "#" * (1 if tag == "title" else int(tag[1])) + " "
        return "" if self._after_marker else "\n\n"

    def _start_cell(self, tag: str, attributes: str) -> None:
        self._repeat_spanning()
        spans = {axis.lower(): int(count) for axis, count in _SPAN.findall(attributes)}
        columns, rows = max(1, spans.get("col", 1)), max(1, spans.get("row", 1))
        if columns * rows > self._spare_cells:
            columns = rows = 1
        self._spare_cells -= columns * rows - 1
        self._is_header_row &= tag == "th"
        self._cell = []
        for cell in [self._cell, *([] for _ in range(columns - 1))]:
            self._spanning[len(self._row)] = (rows - 1, cell)
            self._row.append(cell)

    def _repeat_spanning(self) -> None:
        while (spanning := self._spanning.get(len(self._row))) and spanning[0]:
            rows, cell = spanning
            self._spanning[len(self._row)] = (rows - 1, cell)
            is_short = (
                len(cell) <= _MOST_REPEATED_PIECES and sum(len(text) for text, _ in cell) <= _LONGEST_REPEATED_CHARS
            )
            self._row.append(cell if is_short else [])

    def end_row(self, place: Range) -> None:
        self._cell = None
        if not self._row:
            return
        self._repeat_spanning()
        self.write("\n", place)
        for cell in self._row:
            self.pieces += [("|", place), *cell]
        self.write("|\n|---|" if self._is_header_row else "|", place)
        self._row, self._is_header_row = [], True
