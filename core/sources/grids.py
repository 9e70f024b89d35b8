"""Finds tables in text, as rows of cells: Markdown, CSV, TSV, aligned columns and LaTeX."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import regex

from upheld.core.sources.excerpt import Piece
from upheld.core.text.markup import plain
from upheld.core.text.ranges import Range

_LINE = regex.compile(r"[^\r\n]*+(?:\r\n|\r|\n|\Z)")
_RULE = regex.compile(r"[\s|+:]*+[-=─━_]{1,}+[-=─━_\s|+:┼]*+")
_BAR_CELL = regex.compile(r"((?:\\\||[^|│])*+)(?:[|│]|$)")
# The csv module gives no offsets.
_FIELDS = {
    mark: regex.compile(rf' *+"(?P<quoted>(?:[^"]|""){{0,4000}}+)" *+(?=[{mark}\r\n]|\Z)|[^{mark}\r\n]*+')
    for mark in "\t,;"
}
# In prose, a space follows a comma, unless it groups a number's digits.
_SEPARATES = {
    "\t": regex.compile(r"^(?![ \t]*+(?:[-*•]|\(?\w{1,3}[.)]|\d+(?:\.\d+)+)\t)[^\t]*+\t(?:.*\t|(?<=\S.*)|.*\S\t)"),
    ",": regex.compile(r'(?<!\d),(?=[\w"$(,])|,(?!\d{3}\b)(?=[\w"$(,])'),
    ";": regex.compile(r';(?=[\w"$(;])'),
}
_ALIGNED_CELL = regex.compile(
    r"(?:(?:[-*•$€£]|\(?\w{1,2}[.)]|\d++(?:\.\d++)++\.?(?= ++\p{L}{2}.{30})) ++)?\S++(?: \S++)*+"
)
_TABULAR = regex.compile(
    r"(?s)\s*+\\begin\{(?P<name>tabular[x*]?|longtable)\}(?:\[\w\])?(?P<braces>\{(?:[^{}]|\{[^{}]*+\})*+\})*+"
    r"(?P<body>.*?)(?:\\end\{(?P=name)\}|\Z|(?=\n\n[^&\\\n]++(?:\n|\Z)))"
)
_LATEX_CELL = regex.compile(r"(?s)((?:\\[^\\]|[^&\\])*+)(&|\\\\(?:\[\w{1,8}\])?|\\?\Z)")
_LATEX_COLUMNS = regex.compile(r"\\multicolumn\{(\d)\d?\}")
_LATEX_MARKUP = regex.compile(
    r"\\(?:multicolumn|multirow)\{\d+\}\{[^{}]*+\}|\\c(?:midrule|line)(?:\(\w+\))?\{[^{}]*+\}"
    r"|\\(?:hline|\w{3,6}rule|text\w\w|emph|bf|it|math\w\w)\b|\\(?P<escaped>[%$&#_])|[{}$]"
)
_LINES_TO_CONFIRM = 8
_LONGEST_SECTION_CHARS = 100


@dataclass(frozen=True)
class Grid:
    range: Range
    rows: list[list[Piece]]
    header: Literal["marked", "usual", "unknown"]
    """Whether the first row is marked as a header, is usually one in this format, or could as well be data."""


def find_grids(text: str, place: Range) -> Iterator[Grid]:
    lines = [Range(*line.span()) for line in _LINE.finditer(text, *place) if line[0]]
    done = place.start
    for at, line in enumerate(lines):
        if line.start < done or not line.of(text).strip():
            continue
        rest = Range(line.start, place.end)
        grid = (
            _latex(text, rest) or _barred(text, lines, at) or _delimited(text, line, rest) or _aligned(text, lines, at)
        )
        if grid:
            done = grid.range.end
            yield grid


def _cell(text: str, place: Range) -> Piece:
    return plain(place.of(text).replace("\\|", "|")), place.trimmed(text)


def _is_rule(text: str, line: Range) -> bool:
    content = line.trimmed(text, ">").of(text)
    return bool(_RULE.fullmatch(content)) and (
        "--" in content or "==" in content or "─" in content or " " not in content
    )


def _barred(text: str, lines: list[Range], first: int) -> Grid | None:
    opening = [line.trimmed(text, ">").of(text) for line in lines[first : first + 2]]
    bars = [line.count("|") + line.count("│") for line in opening]
    if not bars[0]:
        return None
    is_marked = len(opening) > 1 and _is_rule(text, lines[first + 1]) and (bars[1] > 0 or "+" in opening[1])
    is_framed = opening[0].startswith(("|", "│")) and bars[0] > 1
    if not (is_marked or is_framed or (len(bars) > 1 and bars[0] == bars[1] > 1 and "`" not in opening[0])):
        return None
    rows, end = [], first
    while end < len(lines):
        line = lines[end].trimmed(text, ">")
        if not _is_rule(text, line):
            if not regex.search(r"[|│]", line.of(text)):
                break
            cells = _BAR_CELL.finditer(text, line.start + text.startswith(("|", "│"), line.start), line.end)
            rows.append([_cell(text, Range(*cell.span(1))) for cell in cells if cell.start() < line.end])
        end += 1
    return Grid(Range(lines[first].start, lines[end - 1].end), rows, "marked" if is_marked else "unknown")


def _delimited(text: str, line: Range, rest: Range) -> Grid | None:
    for mark in (mark for mark, separates in _SEPARATES.items() if separates.search(line.of(text))):
        rows: list[list[Piece]] = []
        end = rest.start
        while end < rest.end:
            row, after = _fields(text, Range(end, rest.end), mark)
            is_ragged = bool(rows) and len(row) != len(rows[0])
            # Rows may lack their last cells, but only in a table that is known to be one.
            if is_ragged and not (len(rows) > 1 and len(row) > 1 and _SEPARATES[mark].search(text[end:after])):
                break
            if not rows and (len(row) < 2 or regex.search(r"\w{4}[.!?;{]\s*+$", text[end:after])):
                break
            rows.append(row)
            end = after
        if len(rows) > 1:
            return Grid(Range(rest.start, end), rows, "usual")
    return None


def _fields(text: str, rest: Range, mark: str) -> tuple[list[Piece], int]:
    """One record of delimited text, and where the next starts."""
    cells, start = [], rest.start
    while field := _FIELDS[mark].match(text, start, rest.end):
        value, place = _cell(text, Range(*field.span(0 if field["quoted"] is None else "quoted")))
        cells.append((value.replace('""', '"'), place))
        start = field.end() + 1
        if not text.startswith(mark, field.end(), rest.end):
            break
    return cells, min(rest.end, start + text.startswith("\r\n", start - 1))


def _aligned(text: str, lines: list[Range], first: int) -> Grid | None:
    if "  " not in lines[first].of(text).rstrip():
        return None
    opening = _aligned_lines(text, lines, first, min(first + _LINES_TO_CONFIRM, len(lines)))
    if not _lines_up(opening):
        return None
    found = _aligned_lines(text, lines, first, len(lines))
    full = max((cells for _, cells in reversed(found)), key=len)
    if len(full) * len(found) > lines[first + len(found) - 1].end - lines[first].start:
        found, full = opening, max((cells for _, cells in opening), key=len)  # too sparse to pad
    rows = [_in_columns(text, line, cells, full) for line, cells in found if cells]
    is_marked = not found[1][1]
    header: Literal["usual", "unknown"] = "usual" if len(full) > 2 else "unknown"
    return Grid(Range(lines[first].start, found[-1][0].end), rows, "marked" if is_marked else header)


def _aligned_lines(text: str, lines: list[Range], first: int, last: int) -> list[tuple[Range, list[Range]]]:
    """Lines up to the last with several cells. Cells are placed from the start of their line; a rule has none."""
    found: list[tuple[Range, list[Range]]] = []
    kept = 0
    for at in range(first, last):
        content = lines[at].of(text)
        cells = [] if _is_rule(text, lines[at]) else [Range(*cell.span()) for cell in _ALIGNED_CELL.finditer(content)]
        is_prose = len(cells) == 1 and cells[0].end - cells[0].start > _LONGEST_SECTION_CHARS
        if not content.strip() or is_prose or len(found) - kept > 3:
            break
        found.append((lines[at], cells))
        kept = len(found) if len(cells) > 1 else kept
    return found[:kept]


def _lines_up(found: list[tuple[Range, list[Range]]]) -> bool:
    """Whether the gaps make columns, unlike double spaces in prose."""
    rows = [cells for _, cells in found if len(cells) > 1]
    if len(rows) < 2 or not found[0][1] or (len(found[0][1]) == 1 and found[0][1][0].start < rows[-1][0].end):
        return False
    edges = [{edge for cell in cells[1:] for edge in (cell.start, -cell.end)} for cells in rows]
    lined_up = sum(any(own & other for other in edges if other is not own) for own in edges)
    return lined_up > len(rows) / 2


def _in_columns(text: str, line: Range, cells: list[Range], full: list[Range]) -> list[Piece]:
    """A row with gaps: each cell goes to the column of a full row that it starts or ends nearest to."""
    row: list[Piece] = []
    for at, cell in enumerate(cells):
        left = max(0, bisect_right(full, cell) - 1)
        nearest = min(
            range(left, min(left + 2, len(full))),
            key=lambda column: min(abs(full[column].start - cell.start), abs(full[column].end - cell.end)),
        )
        column = min(nearest, len(full) - len(cells) + at)
        row += [("", line)] * (column - len(row))
        row.append(_cell(text, Range(line.start + cell.start, line.start + cell.end)))
    return row


def _latex(text: str, rest: Range) -> Grid | None:
    table = _TABULAR.match(text, *rest)
    if not table:
        return None
    rows: list[list[Piece]] = [[]]
    for cell in _LATEX_CELL.finditer(text, *table.span("body")):
        value = _LATEX_MARKUP.sub(lambda markup: markup["escaped"] or "", cell[1]).replace("~", " ")
        place = Range(*cell.span(1)).trimmed(text)
        columns = _LATEX_COLUMNS.search(cell[1])
        rows[-1] += [(plain(value), place), *[("", place)] * (int(columns[1]) - 1 if columns else 0)]
        if cell[2] != "&":
            rows.append([])
    # The rest of the closing line is read with what follows the table.
    return Grid(Range(*table.span()), rows, "usual")
