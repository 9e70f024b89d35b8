"""The unit of evidence: a sentence, a heading, a line of code, a table row or some fields of a record."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal

import regex

from upheld.core.memo import Memo
from upheld.core.quantities import Quantity, read_quantities, with_header
from upheld.core.sources.excerpt import Excerpt
from upheld.core.sources.scales import stated_scale, with_scale
from upheld.core.text.ranges import Range
from upheld.core.text.words import Word, estimate_tokens, read_terms, read_words

LONGEST_PASSAGE_CHARS = 420
ROW_TOKENS = 30
RECORD_TOKENS = 42
"""What a premise spends on a table's row and on a JSON object, unless the claim names more of their cells."""
LINK_TARGET = regex.compile(r" \((?:https?://|\.{0,2}/|#\p{L}|[\w./-]{1,200}\.(?:md|html)\b)[^()\s]*+\)")
# "Years" in "Fiscal years ended" is not the unit of the figures below it.
_NAMES_PERIOD = regex.compile(r"(?i)\b(?:ended|ending|fiscal|as (?:of|at))\b")
_LONGEST_UNIT_CAPTION_CHARS = 80

PassageKind = Literal["sentence", "heading", "row", "code"]


@dataclass(frozen=True)
class Cell:
    """A value in a table or record, with the name of its column or field. "(600)" in accounts is "-600"."""

    range: Range
    name: str
    value: str
    flag: Literal["true", "false", "null"] | None = None
    column: int = 0
    """The same for every cell under one header, and for one field in every record of a table."""
    headers: tuple[str, ...] = ()
    """The parts of `name`, where it comes from a header of several rows or from a nested field."""

    @cached_property
    def name_terms(self) -> dict[str, str]:
        """ "TakeOut" is split into words for reading, but is also written "takeout"."""
        words = self.name.split()
        joined = [first + second for first, second in pairwise(words) if len(second) <= 4]
        return read_terms(" ".join(words + joined if self.flag else words))


@dataclass(frozen=True, eq=False)
class Figure:
    """A quantity in a passage. In a table or record it also has its cell."""

    quantity: Quantity
    passage: "Passage"
    cell: Cell | None = None

    def __hash__(self) -> int:
        return hash((self.passage, self.quantity.start, self.cell.range if self.cell else 0))


@dataclass(eq=False)
class Table:
    """The rows of one table, or the sibling objects of one JSON array or JSON Lines source."""

    caption: str = ""
    """The text that introduces it, or the array's path."""
    rows: list["Passage"] = field(default_factory=list, repr=False)
    """Whole rows, in order. Header rows and section rows are not among them."""
    is_json: bool = False
    columns: dict[str, int] = field(default_factory=dict, repr=False)
    """The column of each JSON field."""
    scale: str = ""
    """Such as "$ in thousands"."""
    is_scale_certain: bool = False
    """The table's own header or caption states it, rather than some other text in the sources."""

    def state_scale(self, scale: str) -> None:
        self.scale, self.is_scale_certain = scale, bool(scale)


@dataclass(frozen=True)
class ToolCall:
    name: str
    error: str = ""
    """The error or failure status that the tool gave."""
    is_answered: bool = True
    waiting: str = ""
    """A status which says that it has not taken effect yet."""

    @property
    def failed(self) -> bool:
        return bool(self.error)

    @property
    def succeeded(self) -> bool:
        return self.is_answered and not self.failed

    @property
    def wording(self) -> str:
        outcome = f"failed ({self.error})" if self.failed else "succeeded" if self.is_answered else "gave no result"
        return f"Tool {self.name} {outcome}".replace("_", " ")


@dataclass(eq=False)
class Passage(Memo):
    source: int
    range: Range
    text: str
    kind: PassageKind = "sentence"
    label: str = ""
    """The path of the JSON field or object that it comes from."""
    cells: tuple[Cell, ...] = ()
    above: tuple["Passage", ...] = field(default=(), repr=False)
    """Its heading, lead-in, speaker or record name, which travel with it."""
    previous: "Passage | None" = field(default=None, repr=False)
    following: "Passage | None" = field(default=None, repr=False)
    language: str = "en"
    position: int = 0
    table: Table | None = field(default=None, repr=False)
    part_of: "Passage | None" = field(default=None, repr=False)
    """The whole row, where this is one part of a wide one. Only the parts are indexed."""
    speaker: str = ""
    """Who says it, in a transcript. The label of the turn is a heading in `above`."""
    tool_call: ToolCall | None = None
    """The call whose arguments or result it comes from."""

    def __hash__(self) -> int:
        # Not by address, or a set of passages would come out in another order on each run.
        return hash((self.source, self.range))

    @property
    def row(self) -> "Passage":
        """The member of `table.rows` that this passage is, or is a part of."""
        return self.part_of or self

    @cached_property
    def terms(self) -> dict[str, str]:
        terms = read_terms(f"{self.label} {self.speaker} {self.text}")
        for cell in self.cells:
            terms |= cell.name_terms
        return terms

    @cached_property
    def words(self) -> list[Word]:
        return read_words(self.text)

    @cached_property
    def tokens(self) -> int:
        """About how many a premise spends on it."""
        tokens = estimate_tokens(LINK_TARGET.sub("", self.text))
        longest_cell = max((estimate_tokens(cell.value) for cell in self.cells), default=tokens)
        return min(tokens, max(self.cell_budget, longest_cell))

    @property
    def cell_budget(self) -> int:
        return ROW_TOKENS if self.table and (len(self.table.rows) > 1 or not self.table.is_json) else RECORD_TOKENS

    @cached_property
    def figures(self) -> list[Figure]:
        if not self.cells:
            return [Figure(quantity, self) for quantity in read_quantities(self.text, self.language)]
        figures = [Figure(quantity, self) for quantity in read_quantities(self.label, self.language)]
        for cell in self.cells:
            figures += [Figure(quantity, self, cell) for quantity in read_quantities(cell.name, self.language)]
            quantities = read_quantities(cell.value, self.language)
            figures += [Figure(self._with_units(quantity, cell), self, cell) for quantity in quantities]
        return figures

    def _with_units(self, quantity: Quantity, cell: Cell) -> Quantity:
        """A unit may stand over the column, at the start of the row, or in the section's name or the caption."""
        table, row_name = self.table, self.cells[0].value
        if table is None or table.is_json:
            return with_header(quantity, cell.name, self.language)
        over = self.above[-1].text if self.above else ""
        is_row_name = cell is self.cells[0] and not cell.column
        names_unit = len(over) <= _LONGEST_UNIT_CAPTION_CHARS and not stated_scale(over) and not is_row_name
        for header in (*cell.headers, *[row_name] * (not is_row_name), *[over] * names_unit):
            if scale := stated_scale(header):
                quantity = with_scale(quantity, scale, True, row_name if header != row_name else "")
            elif not _NAMES_PERIOD.search(header):
                quantity = with_header(quantity, header, self.language)
        if is_row_name or stated_scale(f"{cell.name} ; {row_name}"):
            return quantity
        # A section such as "Earnings per share:" exempts its rows, and one such as "(in millions)" rescales them.
        section_scale = stated_scale(over)
        section = over if self.above and self.above[-1].kind == "heading" and not section_scale else ""
        label = f"{section} ; {row_name} ; {cell.name}"
        return with_scale(quantity, section_scale or table.scale, bool(section_scale) or table.is_scale_certain, label)


@dataclass(frozen=True)
class Context:
    """What the passages of one part of a source have in common."""

    above: tuple[Passage, ...] = ()
    label: str = ""
    speaker: str = ""
    tool_call: ToolCall | None = None

    def passage(self, excerpt: Excerpt, place: Range, text: str, kind: PassageKind = "sentence") -> Passage:
        return Passage(
            excerpt.source,
            excerpt.locate(place),
            text,
            kind,
            self.label,
            above=self.above,
            speaker=self.speaker,
            tool_call=self.tool_call,
        )


def reading_order(passage: Passage) -> tuple[int, Range]:
    return passage.source, passage.range
