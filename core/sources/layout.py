"""Cuts a text into its parts: fenced code, JSON, HTML, tables, speakers' turns and blocks of prose."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import regex

from upheld.core.sources.excerpt import Excerpt
from upheld.core.sources.grids import Grid, find_grids
from upheld.core.sources.html import as_markdown, holds_html
from upheld.core.sources.json_tree import Json, find_json
from upheld.core.sources.transcripts import Turn, find_turns
from upheld.core.text.blocks import Block, read_blocks
from upheld.core.text.ranges import Range

_FENCE = regex.compile(r"(?m)^[ \t>\ufeff]*+(?P<mark>`{3,}+|~{3,}+)[ \t]*+(?P<info>[^`\r\n]*+)(?:\r?\n|\r|\Z)")
_LANGUAGE_NAME = regex.compile(r"[\w+#.-]{0,16}")
_OPENS_INLINE_LIST = regex.compile(r"(?<=:) ++([-•*]) (?=\S)")
_DEEPEST_DECODING = 4


@dataclass(frozen=True)
class Code:
    range: Range
    body: Range


@dataclass(frozen=True)
class Html:
    range: Range


Part = Code | Json | Html | Grid | Turn | Block
Finder = Callable[[str, Range], Iterable[Part]]


def read_layout(excerpt: Excerpt) -> Iterator[tuple[Excerpt, Part]]:
    """Each part, with the text that its offsets are into."""
    text = excerpt.text
    # Each finder gets what those before it have left: a JSON string may hold HTML, and code may hold anything.
    decoders: list[Finder] = [find_json, _find_html] if excerpt.depth < _DEEPEST_DECODING else []
    for part in _cut(text, Range(0, len(text)), [_find_code, *decoders, find_grids, find_turns, _find_blocks]):
        if isinstance(part, Html):
            markdown = excerpt.decoded(as_markdown(text, part.range))
            finders: list[Finder] = [_find_code, find_grids, find_turns, _find_blocks]
            yield from ((markdown, inner) for inner in _cut(markdown.text, Range(0, len(markdown.text)), finders))
        else:
            yield excerpt, part


def _cut(text: str, place: Range, finders: list[Finder]) -> Iterator[Part]:
    if not finders or not place.of(text).strip():
        return
    done = place.start
    for part in finders[0](text, place):
        yield from _cut(text, Range(done, part.range.start), finders[1:])
        yield part
        done = part.range.end
    yield from _cut(text, Range(done, place.end), finders[1:])


def _find_code(text: str, place: Range) -> Iterator[Code | Json]:
    fences = list(_FENCE.finditer(text, *place))
    if fences and _closes_cut_code(text, fences):
        first = fences.pop(0)
        yield Code(Range(place.start, first.end()), Range(place.start, first.start()))
    opening = None
    for fence in [*fences, None]:
        if opening is None:
            opening = fence
        elif fence is None or (not fence["info"] and fence["mark"].startswith(opening["mark"])):
            whole = Range(opening.start(), fence.end() if fence else place.end)
            # Only a language's name may follow the fence unread.
            start = opening.start("info") if not _LANGUAGE_NAME.fullmatch(opening["info"].strip()) else opening.end()
            body = Range(start, fence.start() if fence else place.end)
            yield _fenced_data(text, whole, body) or Code(whole, body)
            opening = None


def _fenced_data(text: str, whole: Range, body: Range) -> Json | None:
    """JSON in a fence is an example where text goes with it, and data where it is all there is."""
    if len(whole.of(text).strip()) < 0.9 * len(text) - 40:
        return None
    found = next(find_json(text, body), None)
    is_all = found and found.range.trimmed(text) == body.trimmed(text)
    return replace(found, range=whole) if found and is_all else None


def _closes_cut_code(text: str, fences: list[regex.Match[str]]) -> bool:
    """Whether chunking cut a block of code, so that the first fence ends it."""
    first = fences[0]
    before = text[: first.start()]
    if first["info"] or not before.strip() or before.rstrip().endswith(":"):
        return False
    if len(fences) > 1 and fences[1]["info"]:
        return True
    return not before.endswith("\n\n") and not text[first.end() : first.end() + 1].strip("\r\n")


def _find_html(text: str, place: Range) -> list[Html]:
    return [Html(place)] if holds_html(text, place) else []


def _find_blocks(text: str, place: Range) -> Iterator[Block]:
    for block in read_blocks(place.of(text)):
        moved = Range(place.start + block.range.start, place.start + block.range.end)
        yield from _with_inline_items(text, Block(block.kind, moved, block.level))


def _with_inline_items(text: str, block: Block) -> Iterator[Block]:
    """A list that was flattened into one line, "include: - A. - B.", as a lead-in and items again."""
    opening = _OPENS_INLINE_LIST.search(text, *block.range) if block.kind != "heading" else None
    bullet = regex.compile(rf" (?:(?<!\d )|(?!. \d)){regex.escape(opening[1])} ") if opening else None
    start = block.range.start
    for cut in [*(bullet.finditer(text, opening.start(), block.range.end) if bullet and opening else ()), None]:
        place = Range(start, cut.start() if cut else block.range.end).trimmed(text)
        if place.start < place.end:
            yield replace(block, range=place) if start == block.range.start else Block("item", place, block.level + 1)
        start = cut.end() if cut else start
