"""The cells that a claim's arithmetic is likely to rest on: those of the rows and columns that it names or quotes."""

from collections.abc import Iterator, Sequence
from heapq import nlargest

from upheld.core.analysis.figures.labels import Label
from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.quantities import Group, Kind, Quantity
from upheld.core.sources.passage import Figure, Passage

_MOST_NAMED_ROWS = 3
_MOST_ROWS_READ = 60
_MOST_CELLS = 4
_LEAST_SHARE_NAMED = 0.25


def named_groups(sources: SourceFigures, label: Label, claimed: Quantity, others: list[Quantity]) -> Iterator[Group]:
    """The best-named row across its columns; the named rows down a column; and these with the claim's other figures."""
    rows = named_rows(sources, label)
    for row in rows[:1]:
        cells = _best_named(sources, _amounts(sources.values(row)), label)
        yield Group(_quantities(cells), is_direct=True)
        for cell in cells[:_MOST_CELLS]:
            beside = [figure for figure in sources.column(cell) if figure.passage.row in rows]
            if claimed.kind is Kind.PERCENT:
                yield Group([cell.quantity], _quantities(_totals(sources, cell)), is_direct=True)
            yield Group(_quantities(beside), is_direct=True)
        yield Group(others, _quantities(cells), is_direct=True)
        yield Group(_quantities(cells), _quantities(sources.values(row)), is_direct=True)
    for row in rows[1:]:
        yield Group(_quantities(_best_named(sources, _amounts(sources.values(row)), label)), is_direct=True)
    for row in rows[:1]:
        yield Group(_quantities(sources.values(row)), is_series=True)
    if len(rows) > 1:
        yield Group(_quantities([figure for row in rows[:2] for figure in sources.values(row)]))


def quoted_groups(
    sources: SourceFigures, claimed: Quantity, own: list[Quantity], quoted: Sequence[Figure], *, is_direct: bool
) -> Iterator[Group]:
    """The rows, totals and columns of the cells that the answer quotes."""
    quoted = quoted[:_MOST_CELLS]
    for cell in quoted:
        if claimed.kind is Kind.PERCENT:
            yield Group([cell.quantity], _quantities(_totals(sources, cell)), is_direct=is_direct)
        yield Group([cell.quantity], _quantities(_amounts(sources.row(cell))), is_direct=is_direct)
    for cell in quoted:
        yield Group(own, _quantities([*sources.row(cell), *_totals(sources, cell)]))
        yield Group(_quantities([one for one in sources.column(cell) if not is_total(one)]), is_series=True)
    for cell in quoted[:2]:
        yield Group([cell.quantity], _quantities(sources.column(cell)))


def named_rows(sources: SourceFigures, label: Label) -> list[Passage]:
    terms = sorted(label, key=lambda term: (-sources.weight(term), term))
    holding = (passage.row for term in terms for passage in sources.index.holding(term)[:_MOST_ROWS_READ])
    rows = [row for row in dict.fromkeys(holding) if sources.values(row)][:_MOST_ROWS_READ]
    shares = {row: _share_named(sources, row, label) for row in rows}
    best = nlargest(_MOST_NAMED_ROWS, rows, key=shares.__getitem__)
    return [row for row in best if shares[row] >= _LEAST_SHARE_NAMED]


def is_total(figure: Figure) -> bool:
    return "total" in figure.passage.row.cells[0].value.lower()


def _share_named(sources: SourceFigures, row: Passage, label: Label) -> float:
    """A record is named by its first field alone."""
    keys = sources.keys(row.cells[0].value) if row.table and row.table.is_json else sources.row_keys(row)
    weights = {key: sources.weight(key) for key in sorted(keys)}
    return sum(weight * min(label.get(key, 0), 1) for key, weight in weights.items()) / (1 + sum(weights.values()))


def _best_named(sources: SourceFigures, cells: list[Figure], label: Label) -> list[Figure]:
    """The cells of the columns that the label names best. A change needs two, so the next best come too."""
    scores = {
        one: sum(label.get(key, 0) for key in sorted(sources.keys(one.cell.name))) if one.cell else 0 for one in cells
    }
    ranked = sorted(cells, key=scores.__getitem__, reverse=True)
    return [one for one in ranked if scores[one] >= scores[ranked[:2][-1]]]


def _totals(sources: SourceFigures, cell: Figure) -> list[Figure]:
    """What the cell may be a share of: the next total in its column, the column's last cell, and its row's total."""
    column = sources.column(cell)
    below = [one for one in column if one.passage.position > cell.passage.position]
    in_row = [one for one in sources.row(cell) if one.cell and "total" in one.cell.name_terms]
    return [*[one for one in below if is_total(one)][:2], *below[-1:], *in_row[:1]]


def _amounts(figures: Sequence[Figure]) -> list[Figure]:
    return [figure for figure in figures if not figure.quantity.is_temporal]


def _quantities(figures: Sequence[Figure]) -> list[Quantity]:
    return [figure.quantity for figure in figures]
