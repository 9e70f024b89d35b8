"""The cells that a claim's arithmetic is likely to rest on: those of the rows and columns that it names or quotes."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import islice, pairwise

from upheld.core.analysis.figures.labels import Label
from upheld.core.analysis.figures.rivals import fit
from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.quantities import Group, Kind, Quantity
from upheld.core.sources.passage import Figure, Passage

_MOST_NAMED_ROWS = 3
_MOST_ROWS_READ = 60
_MOST_CELLS = 4
_MOST_PARALLELS = 2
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
        yield from row_groups(sources, claimed, row, is_direct=True)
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


def parallel_groups(sources: SourceFigures, label: Label, cells: Sequence[Figure]) -> Iterator[Group]:
    """The cells that another sum used, moved to another year or another row: the best-named first."""
    cells = list(dict.fromkeys(one for one in cells if one.passage.table is cells[0].passage.table))[:_MOST_CELLS]
    if len(cells) < 2 or not (first := cells[0].cell):
        return
    columns = [one.cell.column - first.column for one in sources.row(cells[0]) if one.cell and one is not cells[0]]
    moved = [[_beside(sources.row(cell), cell, offset) for cell in cells] for offset in columns]
    if len({cell.passage.row for cell in cells}) == 1:
        rows = (one for one in sources.column(cells[0])[:_MOST_ROWS_READ] if one is not cells[0])
        moved += [[_beside(sources.row(row), cell, 0) for cell in cells] for row in rows]
    groups = [group for found in moved if len(group := list(filter(None, found))) > 1]
    for group in nlargest(_MOST_PARALLELS, groups, key=lambda group: max(fit(label, one, sources) for one in group)):
        yield Group(_quantities(group), is_direct=True)


def change_groups(sources: SourceFigures, label: Label) -> Iterator[Group]:
    for row in named_rows(sources, label)[:2]:
        yield Group(_quantities(_best_named(sources, _amounts(sources.values(row)), label)[:2]), is_direct=True)


def share_groups(sources: SourceFigures, label: Label, others: list[Quantity]) -> Iterator[Group]:
    """ "A third of the $90 rise": a named row's change, as a part of the claim's figure or of the total's change."""
    for row in named_rows(sources, label)[:2]:
        cells = _best_named(sources, _amounts(sources.values(row)), label)[:2]
        wholes = zip(*(_totals(sources, cell) for cell in cells), strict=False)
        if len(cells) == 2:
            yield Group([_change(*cells)], [*others, *(_change(*pair) for pair in wholes)], is_direct=True)


def _change(first: Figure, second: Figure) -> Quantity:
    large, small = sorted((first.quantity, second.quantity), key=lambda one: one.value, reverse=True)
    return large._replace(value=large.value - small.value, text=f"({large.text} − {small.text})", alternative=None)


def row_groups(sources: SourceFigures, claimed: Quantity, row: Passage, *, is_direct: bool) -> Iterator[Group]:
    """What is commonly worked out from one row: its changes, its shares, and its total."""
    cells = _amounts(sources.values(row))
    yield from (Group(_quantities(pair), is_direct=is_direct) for pair in islice(pairwise(cells), _MOST_CELLS))
    if claimed.kind is Kind.PERCENT:
        for cell in cells[:2]:
            yield Group([cell.quantity], _quantities(_totals(sources, cell)), is_direct=is_direct)
    yield Group(_quantities(cells), is_series=True, is_direct=is_direct)


def table_groups(sources: SourceFigures, claimed: Quantity, rows: Sequence[Passage]) -> Iterator[Group]:
    """The rest of these rows' tables. Only a figure with many digits can be told from chance among so many sums."""
    for table in dict.fromkeys(row.table for row in rows if row.table and len(row.table.rows) <= _MOST_ROWS_READ):
        for column in sources.columns(table).values():
            amounts = _quantities([one for one in _amounts(column) if not is_total(one)])
            yield Group(amounts, is_series=True)
            if len(amounts) <= _MOST_CELLS:
                yield Group(amounts)
        for row in table.rows:
            yield from row_groups(sources, claimed, row, is_direct=False)


def _beside(row: Sequence[Figure], cell: Figure, offset: int) -> Figure | None:
    return next((one for one in row if one.cell and cell.cell and one.cell.column == cell.cell.column + offset), None)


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
