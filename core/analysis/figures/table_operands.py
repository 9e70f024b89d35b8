"""The cells that a claim's arithmetic is likely to rest on: those of the rows and columns that it names or quotes."""

from collections.abc import Iterator, Sequence
from heapq import nlargest

from upheld.core.analysis.figures.claimed import ClaimedFigures
from upheld.core.analysis.figures.labels import Label
from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.quantities import Group, Quantity
from upheld.core.sources.passage import Figure, Passage

_MOST_NAMED_ROWS = 3
_MOST_ROWS_READ = 60
_MOST_CELLS = 4
_MOST_COLUMNS = 6
_LEAST_SHARE_NAMED = 0.3


def named_groups(
    sources: SourceFigures, claim: ClaimedFigures, claimed: Quantity, quoted: Sequence[Figure]
) -> Iterator[Group]:
    """The best-named row; then the named rows side by side, and each against its column's total."""
    label = claim.label(claimed)
    rows = named_rows(sources, label)
    rows += [row for row in dict.fromkeys(figure.passage.row for figure in quoted[:_MOST_CELLS]) if row not in rows]
    for row in rows[:1]:
        yield Group(_quantities(sources.values(row)), is_direct=True)
        for cell in _named_first(sources, sources.values(row), label):
            column = sources.column(cell)
            beside = [figure for figure in column if figure.passage.row in rows]
            yield Group(_quantities([*beside, *_totals(column)]), is_direct=True)
            yield Group(_quantities(beside), is_series=True, is_direct=True)
    for row in rows[1:]:
        yield Group(_quantities(sources.values(row)))
    for row in rows[:1]:
        yield Group(_quantities(sources.values(row)), is_series=True)
    if len(rows) > 1:
        yield Group(_quantities([figure for row in rows[:2] for figure in sources.values(row)]))


def neighbouring_groups(sources: SourceFigures, own: list[Quantity], quoted: Sequence[Figure]) -> Iterator[Group]:
    """The rows and columns of the cells that the answer quotes."""
    for figure in quoted[:_MOST_CELLS]:
        column = sources.column(figure)
        yield Group([*own, *_quantities(sources.row(figure))])
        yield Group([*own, figure.quantity, *_quantities(_totals(column))])
        yield Group(_quantities([one for one in column if not is_total(one)]), is_series=True)
    for figure in quoted[:2]:
        yield Group([*own, *_quantities(sources.column(figure))])


def named_rows(sources: SourceFigures, label: Label) -> list[Passage]:
    terms = sorted(label, key=sources.weight, reverse=True)
    holding = (passage.row for term in terms for passage in sources.index.holding(term)[:_MOST_ROWS_READ])
    rows = [row for row in dict.fromkeys(holding) if sources.values(row)][:_MOST_ROWS_READ]
    shares = {row: _share_named(sources, row, label) for row in rows}
    return [
        row for row in nlargest(_MOST_NAMED_ROWS, rows, key=shares.__getitem__) if shares[row] >= _LEAST_SHARE_NAMED
    ]


def _share_named(sources: SourceFigures, row: Passage, label: Label) -> float:
    weights = {key: sources.weight(key) for key in sorted(sources.row_keys(row))}
    return sum(weight * min(label.get(key, 0), 1) for key, weight in weights.items()) / (1 + sum(weights.values()))


def _named_first(sources: SourceFigures, cells: list[Figure], label: Label) -> list[Figure]:
    """The cells of the columns that the label names, or the first few if it names none."""
    named = [one for one in cells if one.cell and not sources.keys(one.cell.name).isdisjoint(label)]
    return (named or cells)[:_MOST_COLUMNS]


def _totals(column: list[Figure]) -> list[Figure]:
    return [*filter(is_total, column), *column[-1:]][-_MOST_CELLS:]


def is_total(figure: Figure) -> bool:
    return "total" in figure.passage.row.cells[0].value.lower()


def _quantities(figures: Sequence[Figure]) -> list[Quantity]:
    return [figure.quantity for figure in figures]
