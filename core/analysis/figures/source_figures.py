"""Every figure of a request's sources, to look up by value, with its label and its neighbours in a table."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import regex

from upheld.core.analysis.figures.labels import Label, Wording, is_period, merged, period_keys
from upheld.core.analysis.figures.relative_dates import relative_dates
from upheld.core.language import LEXICON
from upheld.core.quantities import Kind, Quantity, read_quantities
from upheld.core.quantities.quantity import AMOUNT_KINDS
from upheld.core.quantities.scales import SCALES, magnitude, scale_of
from upheld.core.sources.conventions import Conventions, read_conventions
from upheld.core.sources.index import SourceIndex
from upheld.core.sources.passage import Cell, Figure, Passage, Table
from upheld.core.sources.scales import stated_scale
from upheld.core.text.words import read_terms

MONEY_FIELDS = frozenset(read_terms(LEXICON.entries["money_fields"]))

_CONTEXT, _PREVIOUS, _OTHER_FIELD = 0.5, 0.3, 0.8
_PERIOD_WEIGHT = 2.5
_SCALE_WORD = regex.compile(r"(?i)\b(?:thousand|million|billion)s?\b|\d(?:m|bn)\b|['’]000")
_NAME = regex.compile(r"\p{L}\w{0,60}?[- ]?\d{3,}")
_WORD = regex.compile(r"\w{5,}")
_CODE = regex.compile(r"\d+(?:\.\d+)*")


class SourceFigures:
    def __init__(self, index: SourceIndex) -> None:
        self.index = index
        self._implied: dict[Passage, list[Figure]] = defaultdict(list)
        for figure in relative_dates(index):
            self._implied[figure.passage].append(figure)
        self._by_key: dict[str, list[Figure]] = defaultdict(list)
        sized: list[tuple[float, Figure]] = []
        for passage in index.passages:
            for figure in self.of(passage):
                sized += [(size, figure) for size in _sizes(figure.quantity)]
                for key in _keys(figure.quantity):
                    self._by_key[key].append(figure)
        sized.sort(key=lambda entry: entry[0])
        self._sizes = [size for size, _ in sized]
        self._by_size = [figure for _, figure in sized]
        self.size = len(set(self._by_size))
        self._conventions: dict[int, Conventions] = {}
        self._labels: dict[Figure, Label] = {}
        self._wordings: dict[Passage, Wording] = {}
        self._text_keys: dict[str, set[str]] = {}
        self._columns: dict[Table, dict[int, list[Figure]]] = {}
        self._rows: dict[Passage, list[Figure]] = defaultdict(list)
        for passage in index.passages:
            self._rows[passage.row] += filter(is_value, passage.figures)

    def of(self, passage: Passage) -> list[Figure]:
        return [*passage.figures, *self._implied[passage]] if passage in self._implied else passage.figures

    def as_meant(self, figure: Figure) -> Figure:
        source = figure.passage.source
        if figure.quantity.currency != "$" and not (figure.quantity.date and figure.quantity.alternative):
            return figure
        if source not in self._conventions:
            self._conventions[source] = read_conventions(self.index.sources[source].text)
        return replace(figure, quantity=self._conventions[source].settled(figure.quantity))

    def between(self, low: float, high: float) -> list[Figure]:
        return self._by_size[bisect_left(self._sizes, low) : bisect_right(self._sizes, high)]

    def cell_of(self, quantity: Quantity) -> Figure | None:
        """Where an operand came from."""
        alike = self.between(magnitude(quantity), magnitude(quantity))
        return next((one for one in alike if one.quantity.text == quantity.text and is_value(one)), None)

    def sharing_a_key(self, quantity: Quantity) -> list[Figure]:
        """Dates with a part in common, times, identifiers, and measures that may convert."""
        keys = [key for key in _keys(quantity) if key.startswith("#day")] or _keys(quantity)
        return [figure for key in keys for figure in self._by_key.get(key, ())]

    @cached_property
    def unstated_scales(self) -> tuple[int, ...]:
        """Where the sources count in thousands or millions at all, a table that names no scale may do so too."""
        texts = (source.text for source in self.index.sources)
        return SCALES[:2] if any(_SCALE_WORD.search(text) or stated_scale(text) for text in texts) else ()

    @cached_property
    def codes(self) -> dict[str, list[tuple[Passage, regex.Match[str]]]]:
        """Every run of digits, by its last four: those in names, addresses and section numbers too."""
        codes = defaultdict(list)
        for passage in self.index.passages:
            for code in _CODE.finditer(passage.text):
                codes[code[0][-4:]].append((passage, code))
        return codes

    @cached_property
    def names(self) -> dict[str, list[Passage]]:
        """Every longer word in lower case, and names such as "HAT-214" without their hyphen or space."""
        names = defaultdict(list)
        for passage in self.index.passages:
            text = f"{passage.label} {passage.text}".lower()
            for name in {*_NAME.findall(text), *_WORD.findall(text)}:
                names[name.replace("-", "").replace(" ", "")].append(passage)
        return names

    def weight(self, key: str) -> float:
        return _PERIOD_WEIGHT if is_period(key) or key[0] == "@" else self.index.weight(key)

    def row(self, figure: Figure) -> list[Figure]:
        return self.values(figure.passage) if is_value(figure) else []

    def values(self, row: Passage) -> list[Figure]:
        return self._rows.get(row.row, [])

    def column(self, figure: Figure) -> list[Figure]:
        table = figure.passage.table
        return self.columns(table).get(figure.cell.column, []) if table and figure.cell and is_value(figure) else []

    def columns(self, table: Table) -> dict[int, list[Figure]]:
        if table not in self._columns:
            columns = self._columns[table] = {}
            for figure in (figure for row in table.rows for figure in self.values(row)):
                columns.setdefault(figure.cell.column if figure.cell else 0, []).append(figure)
        return self._columns[table]

    def label(self, figure: Figure) -> Label:
        if figure not in self._labels:
            passage = figure.passage
            own = self._cell_label(figure, figure.cell) if figure.cell else self._prose_label(figure)
            around = set(self.index.title_terms[passage.source]).union(*(self.keys(one.text) for one in passage.above))
            self._labels[figure] = merged(own, around | self.keys(passage.label), _CONTEXT)
        return self._labels[figure]

    def keys(self, text: str) -> set[str]:
        """The terms and periods of a header or another short text."""
        if text not in self._text_keys:
            self._text_keys[text] = Wording(text, read_quantities(text)).keys
        return self._text_keys[text]

    def row_keys(self, row: Passage, apart_from: Cell | None = None) -> set[str]:
        """What says which row this is: its first cell, and any that is not a plain amount."""
        amounts = {figure.cell for figure in self.values(row) if figure.quantity.kind in AMOUNT_KINDS}
        cells = [cell for at, cell in enumerate(row.row.cells) if cell not in amounts or (at == 0 and not row.label)]
        return set[str]().union(*(self.keys(cell.value) for cell in cells if cell != apart_from and not cell.flag))

    def _cell_label(self, figure: Figure, cell: Cell) -> Label:
        passage = figure.passage
        label: Label = {}
        if is_value(figure) and figure.quantity.text != cell.value:
            quantities = [other.quantity for other in self.row(figure) if other.cell == cell]
            label = Wording(cell.value, quantities).label(figure.quantity)
        own = set(period_keys(figure.quantity)) if figure.quantity.is_temporal else set()
        label = merged(label, self.keys(cell.name) - own, 1)
        return merged(label, self.row_keys(passage, cell), _OTHER_FIELD if passage.label else 1)

    def _prose_label(self, figure: Figure) -> Label:
        passage = figure.passage
        if passage.cells:
            return dict.fromkeys(passage.terms, _CONTEXT)
        if passage not in self._wordings:
            self._wordings[passage] = Wording(passage.text, [other.quantity for other in passage.figures])
        label = self._wordings[passage].label(figure.quantity)
        previous = passage.previous.terms.keys() - passage.terms.keys() if passage.previous else set()
        return merged(label, previous, _PREVIOUS)


def is_value(figure: Figure) -> bool:
    """Whether it stands in a cell, rather than in the name of the cell's column."""
    quantity, cell = figure.quantity, figure.cell
    return cell is not None and cell.value[quantity.start : quantity.end] == quantity.text


def _sizes(quantity: Quantity) -> set[float]:
    if quantity.kind not in (*AMOUNT_KINDS, Kind.YEAR, Kind.ORDINAL):
        return set()
    sizes = {magnitude(end) for reading in quantity.readings for end in reading.ends()}
    return sizes | {magnitude(quantity) / scale_of(quantity)} if quantity.step != 1 else sizes


def _keys(quantity: Quantity) -> Iterator[str]:
    for reading in quantity.readings:
        if reading.kind in (Kind.TIME, Kind.WEEKDAY, Kind.QUARTER, Kind.IDENTIFIER):
            yield reading.kind
        elif reading.is_temporal:
            yield from period_keys(reading)
        elif reading.dimension and reading.kind is not Kind.PERCENT:
            yield reading.dimension
