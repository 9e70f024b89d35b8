"""Reads an answer's Markdown as blocks, with insertions at given offsets."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from upheld.api.export import document as doc
from upheld.core.text.blocks import tables_fit

# The parser keeps no offsets, so an insertion passes through it as a token. `printable` leaves no U+FDD0 in the text,
# and the punctuation around it lets an adjacent "**" open or close.
_TOKEN = re.compile("⁅\ufdd0([0-9]+)⁆")
# Emphasis would turn 5*3*2 into 532.
_STARS_IN_FIGURE = re.compile(r"(?<=\d)\*+(?=\d)")
# CommonMark leaves the stars of "**Note:**text" and "**Note: **text" as they are; a token beside them makes them work.
_BOLD = re.compile(r"(?<![*\\])\*\*[^\s*][^*\r\n]*(?<!\\)\*\*(?!\*)")
_UNPAIRED = re.compile(r"(?<![\w*~])(?:\*{2,3}|~~)(?=\S)|(?<=\S)(?:\*{2,3}|~~)(?![\w*~])")
_TASK = re.compile(r"\[([ xX])\](?= )")
_NEWLINE = re.compile(r"\r\n?|\n")
_DEEPEST_EMPHASIS = 8
_STYLES: dict[str, doc.Style] = {"strong": "strong", "em": "em", "s": "del"}


@dataclass(frozen=True, slots=True)
class Insertion:
    """Takes the place of `text[start:end]`. In code the text stays as it is, and the content follows the code."""

    start: int
    end: int
    content: doc.Inlines


class _Parser(MarkdownIt):
    """Addresses are only ever printed, so they are kept as typed."""

    def normalizeLink(self, url: str) -> str:
        return url


def _parser_for(text: str) -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False}).disable(["code", "reference", "autolink", "entity"])
    parser.enable("strikethrough")
    return parser.enable("table") if tables_fit(text) else parser


def read_answer(answer: str, insertions: Sequence[Insertion] = ()) -> list[doc.Block]:
    return _Reader(doc.printable(answer), insertions).read()


def read_excerpt(text: str) -> list[doc.Inline]:
    """Some words of an answer, on one line. Emphasis that opens or closes outside them is dropped."""
    return _Reader(doc.one_line(text), ()).read_line()


class _Reader:
    def __init__(self, text: str, insertions: Sequence[Insertion]) -> None:
        stars = [Insertion(*match.span(), [match[0]]) for match in _STARS_IN_FIGURE.finditer(text)]
        in_figure = {place for star in stars for place in range(star.start, star.end)}
        bold = [
            match.span() for match in _BOLD.finditer(text) if in_figure.isdisjoint((match.start(), match.end() - 1))
        ]
        props = [Insertion(place, place, []) for start, end in bold for place in (start, end - 2, end)]
        self._text = text
        self._insertions = sorted([*insertions, *stars, *props], key=lambda insertion: (insertion.start, insertion.end))

    def read_line(self) -> list[doc.Inline]:
        marked = self._with_tokens()
        (line,) = _parser_for(marked).parseInline(marked)
        if _depth([line]) > _DEEPEST_EMPHASIS:
            return list(self._prose(marked))
        for token in line.children or ():
            if token.type == "text":
                token.content = _UNPAIRED.sub("", token.content)
        return self._inlines(SyntaxTreeNode([line]))

    def read(self) -> list[doc.Block]:
        marked = self._with_tokens().removeprefix("\ufeff")
        lines = _NEWLINE.split(marked)
        tokens = _parser_for(marked).parse(marked)
        starts = [position for position, token in enumerate(tokens) if token.level == 0 and token.nesting >= 0]
        blocks: list[doc.Block] = []
        for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False):
            own = tokens[start:end]
            typed = "\n".join(lines[slice(*own[0].map or (0, 0))])
            kept = "".join(token.content + token.info for token in own)
            # The parser silently drops a row's extra cells and what is nested too deep. No word may go missing.
            if _letters(typed) - _letters(kept) or _depth(own) > _DEEPEST_EMPHASIS:
                blocks.append(doc.Paragraph(list(self._prose(typed.strip()))))
            else:
                blocks += self._blocks(SyntaxTreeNode(own))
        return blocks

    def _with_tokens(self) -> str:
        parts, done = [], 0
        for number, insertion in enumerate(self._insertions):
            if insertion.start >= done or insertion.start == insertion.end:
                parts += [self._text[done : insertion.start], f"⁅\ufdd0{number}⁆"]
                done = max(done, insertion.end)
        return "".join([*parts, self._text[done:]])

    def _blocks(self, parent: SyntaxTreeNode) -> list[doc.Block]:
        return [block for node in parent.children for block in self._block(node)]

    def _block(self, node: SyntaxTreeNode) -> Iterator[doc.Block]:
        match node.type:
            case "heading":
                yield doc.Heading(int(node.tag[1]), self._inlines(node))
            case "paragraph":
                yield doc.Paragraph(self._inlines(node))
            case "blockquote":
                yield doc.Quote(self._blocks(node))
            case "bullet_list" | "ordered_list":
                yield doc.ItemList(
                    [doc.Item(item.info or None, _with_checkbox(self._blocks(item))) for item in node.children]
                )
            case "table":
                lines = (row for part in node.children for row in part.children)
                header, *rows = ([self._inlines(cell) for cell in row.children] for row in lines)
                yield doc.Table(header, rows)
            case "fence":
                info = node.info.strip()
                language = info if re.fullmatch(r"[\w+#.-]*", info) else ""
                code, after = self._code(node.content if language == info else f"{info}\n{node.content}")
                yield doc.CodeBlock(code.removesuffix("\n"), language)
                if after:
                    yield doc.Paragraph(after)
            case "hr":
                yield doc.Divider()

    def _inlines(self, parent: SyntaxTreeNode) -> list[doc.Inline]:
        return [inline for node in parent.children for inline in self._inline(node)]

    def _inline(self, node: SyntaxTreeNode) -> Iterator[doc.Inline]:
        match node.type:
            case "inline":
                yield from self._inlines(node)
            case style if style in _STYLES:
                yield doc.Styled(_STYLES[style], self._inlines(node))
            case "softbreak" | "hardbreak":
                yield "\n"
            case "code_inline":
                code, after = self._code(node.content)
                yield from [doc.CodeSpan(code), *after] if code else after
            case "link" | "image":
                # A reader sees where a link leads, and opening the file fetches nothing.
                address = " ".join(str(node.attrs[name]) for name in ("href", "src", "title") if node.attrs.get(name))
                yield from self._inlines(node)
                yield from self._prose(f" ({address})" if address else "")
            case _:
                yield from self._prose(node.content)

    def _prose(self, marked: str) -> Iterator[doc.Inline]:
        for position, part in enumerate(_TOKEN.split(marked)):
            if position % 2:
                yield from self._insertions[int(part)].content
            elif part:
                yield part

    def _code(self, marked: str) -> tuple[str, list[doc.Inline]]:
        """The code as typed, and the marks that belong after it."""
        after: list[doc.Inline] = []

        def as_typed(token: re.Match[str]) -> str:
            insertion = self._insertions[int(token[1])]
            after.extend(inline for inline in insertion.content if not isinstance(inline, str))
            return self._text[insertion.start : insertion.end]

        return _TOKEN.sub(as_typed, marked), after


def _with_checkbox(item: list[doc.Block]) -> list[doc.Block]:
    match item:
        case [doc.Paragraph([str(opening), *rest]), *others] if task := _TASK.match(opening):
            box = "☐" if task[1] == " " else "☑"
            return [doc.Paragraph([box + opening[task.end() :], *rest]), *others]
    return item


def _depth(tokens: Sequence[Token]) -> int:
    return max((child.level for token in tokens for child in token.children or ()), default=0)


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, text))
