"""What a table says of a claim's "cheapest", "highest" or "more than": a fact for the judge, never a verdict."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

from upheld.core.analysis.figures.claimed import ClaimedFigures
from upheld.core.analysis.figures.labels import is_period
from upheld.core.analysis.figures.source_figures import MONEY_FIELDS, SourceFigures
from upheld.core.analysis.figures.table_operands import is_total, named_rows
from upheld.core.analysis.grounding import Grounding
from upheld.core.language import LEXICON
from upheld.core.quantities import Kind, Quantity
from upheld.core.sources.passage import Figure, Table
from upheld.core.text.words import read_terms

_HIGHEST, _LOWEST, _COMPARES = (LEXICON.pattern(name) for name in ("highest", "lowest", "compares"))
_BY_PRICE, _BY_TIME = LEXICON.pattern("by_price"), LEXICON.pattern("by_time")
_LONGEST_NAME_CHARS = 40
_MOST_TIED = 3
_MOST_ROWS = 200

_Naming = Callable[[Figure], str]


def ranking(grounding: Grounding, sources: SourceFigures, claim: ClaimedFigures) -> tuple[Quantity, str] | None:
    """The word that ranks, and what code finds."""
    text = claim.statement.text
    table = next((pick.table for pick in grounding.evidence.picks if pick.table and len(pick.table.rows) > 1), None)
    words = (found for pattern in (_LOWEST, _HIGHEST, _COMPARES) for found in pattern.finditer(text))
    ranks = [found for found in words if not text.endswith("at ", 0, found.start())] if table else []
    word = min(ranks, key=lambda found: found.start(), default=None)
    if not table or not word:
        return None
    place = Quantity(Kind.ORDINAL, *word.span(), Fraction(1), text=word[0], weak=True)
    column = _column(sources, table, claim, place)
    row_name = partial(_row_name, _naming_column(sources, table, claim))
    if word.re is _COMPARES:
        remark = _comparison(sources, column, claim, row_name)
    elif column:
        remark = _extreme([one for one in column if not is_total(one)], word.re is _HIGHEST, row_name, _column_name)
    else:
        rows = named_rows(sources, claim.label(place))
        periods = [one for row in rows[:1] for one in sources.values(row) if _is_under_a_period(sources, one)]
        remark = _extreme(periods, word.re is _HIGHEST, _column_name, row_name)
    return (place, remark) if remark else None


def _column(sources: SourceFigures, table: Table, claim: ClaimedFigures, place: Quantity) -> list[Figure]:
    """The column of figures that the claim names best."""
    label, text = claim.label(place), claim.statement.text
    following = list(read_terms(text[place.end :]))[:1]

    def score(column: list[Figure]) -> float:
        first = column[0]
        keys = sources.keys(first.cell.name) if first.cell else set()
        if first.quantity.is_temporal != bool(_BY_TIME.search(place.text)) or len(column) < 2:
            return 0
        is_price = bool(_BY_PRICE.search(text)) and (first.quantity.kind is Kind.MONEY or bool(keys & MONEY_FIELDS))
        named = sum(label.get(key, 0) + (key in following) for key in sorted(keys)) / (1 + len(keys))
        return named + is_price + first.quantity.is_temporal / 10

    best = max(sources.columns(table).values(), key=score, default=[])
    cells = {figure.passage.row: figure for figure in reversed(best)} if best and score(best) else {}
    return list(reversed(cells.values()))


def _extreme(figures: list[Figure], is_highest: bool, name: _Naming, what: _Naming) -> str | None:
    figures = [figure for figure in figures if figure.quantity.kind is figures[0].quantity.kind]
    if len(figures) < 2:
        return None
    best = (max if is_highest else min)(figures, key=_size)
    holders = [name(figure) for figure in figures if _size(figure) == _size(best)][:_MOST_TIED]
    return f"{'highest' if is_highest else 'lowest'} {what(best)}: {' and '.join(holders)} ({best.quantity.text})"


def _comparison(sources: SourceFigures, column: list[Figure], claim: ClaimedFigures, name: _Naming) -> str | None:
    """The two rows that the claim names best, in order."""
    rows = named_rows(sources, dict.fromkeys(sorted(claim.keys), 1))[:2]
    pair = sorted((figure for figure in column if figure.passage.row in rows), key=_size, reverse=True)
    if len(pair) != 2:
        return None
    sign = " = " if _size(pair[0]) == _size(pair[1]) else " > "
    return f"{_column_name(pair[0])}: " + sign.join(f"{name(one)} ({one.quantity.text})" for one in pair)


def _is_under_a_period(sources: SourceFigures, figure: Figure) -> bool:
    return figure.cell is not None and any(map(is_period, sources.keys(figure.cell.name)))


def _size(figure: Figure) -> tuple[Fraction | int, ...]:
    quantity = figure.quantity
    return tuple(part or 0 for part in quantity.date) if quantity.date else (quantity.value,)


def _naming_column(sources: SourceFigures, table: Table, claim: ClaimedFigures) -> int | None:
    """The column by which the claim picks out a row."""
    cells = (cell for row in table.rows[:_MOST_ROWS] for cell in row.cells if any(map(str.isalpha, cell.value)))
    named = (cell for cell in cells if (keys := sources.keys(cell.value)) and keys <= claim.keys)
    return next((cell.column for cell in named), None)


def _row_name(column: int | None, figure: Figure) -> str:
    """Its cell in that column, or else its first with letters, since a rank or an index names nothing."""
    cells = [cell for cell in figure.passage.row.cells if cell != figure.cell] or list(figure.passage.row.cells)
    named = min(cells, key=lambda cell: (cell.column != column, not any(map(str.isalpha, cell.value))))
    return named.value[:_LONGEST_NAME_CHARS]


def _column_name(figure: Figure) -> str:
    return figure.cell.name[-_LONGEST_NAME_CHARS:] if figure.cell else ""
