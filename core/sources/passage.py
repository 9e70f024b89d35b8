"""The unit of evidence: a sentence, a heading, a table row or some fields of a record."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal

from upheld.core.quantities import Quantity, read_quantities, with_header
from upheld.core.text.ranges import Range
from upheld.core.text.words import Word, estimate_tokens, read_terms, read_words

LONGEST_PASSAGE_CHARS = 420


@dataclass(frozen=True)
class Cell:
    """A value in a table or record, with the name of its column or field."""

    range: Range
    name: str
    value: str
    flag: Literal["true", "false", "null"] | None = None
    column: int = 0
    """The same for every cell under one header, and for one field in every record of a table."""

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


@dataclass(eq=False)
class Table:
    """The rows of one table, or the sibling objects of one JSON array or JSON Lines source."""

    caption: str = ""
    """The text that introduces it, or the array's path."""
    rows: list["Passage"] = field(default_factory=list, repr=False)
    """Whole rows, in order. Header rows and section rows are not among them."""


@dataclass(eq=False)
class Passage:
    source: int
    range: Range
    text: str
    kind: Literal["sentence", "heading", "row"] = "sentence"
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

    @property
    def row(self) -> "Passage":
        """The member of `table.rows` that this passage is, or is a part of."""
        return self.part_of or self

    @cached_property
    def terms(self) -> dict[str, str]:
        terms = read_terms(f"{self.label} {self.text}")
        for cell in self.cells:
            terms |= cell.name_terms
        return terms

    @cached_property
    def words(self) -> list[Word]:
        return read_words(self.text)

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(self.text)

    @cached_property
    def figures(self) -> list[Figure]:
        if not self.cells:
            return [Figure(quantity, self) for quantity in read_quantities(self.text, self.language)]
        figures = [Figure(quantity, self) for quantity in read_quantities(self.label, self.language)]
        for cell in self.cells:
            figures += [Figure(quantity, self, cell) for quantity in read_quantities(cell.name, self.language)]
            for quantity in read_quantities(cell.value, self.language):
                # A unit may stand over the column, at the start of the row, or in the caption.
                for header in (
                    cell.name,
                    self.cells[0].value,
                    *(above.text for above in self.above[-1:] if not above.cells),
                ):
                    quantity = with_header(quantity, header, self.language) if header != cell.value else quantity
                figures.append(Figure(quantity, self, cell))
        return figures


def reading_order(passage: Passage) -> tuple[int, Range]:
    return passage.source, passage.range
