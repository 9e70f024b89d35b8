"""Which tier of a scale the asker's figure falls in: "below 99.9% but at least 99.0%, 5%; if below 99.0%, 10%"."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from upheld.core.analysis.figures.labels import family
from upheld.core.quantities import Quantity
from upheld.core.quantities.quantity import AMOUNT_KINDS
from upheld.core.quantities.units import in_unit_of
from upheld.core.sources.index import SourceIndex
from upheld.core.sources.passage import Figure, Passage

_REACH = 6


class Placing(NamedTuple):
    wording: str
    outcome: Figure
    """What the tier that holds gives in the place of the claim's figure."""


def placing(index: SourceIndex, match: Figure, cases: Sequence[Quantity]) -> Placing | None:
    """Where the match is the outcome of one of several tiers, the only tier that one of the cases falls in."""
    for case in cases:
        tiers = [(tier, limits) for tier in _tiers(index, match.passage) if (limits := _limits(tier, case))]
        own = next((tier for tier, limits in tiers if match in tier and match.quantity not in limits), None)
        holding = [(tier, limits) for tier, limits in tiers if all(_holds(limit, case) for limit in limits)]
        if own is None or len(tiers) < 2 or len(holding) != 1:
            continue
        ((tier, limits),) = holding
        alike = [one for one in tier if one.quantity not in limits and _is_alike(one, match)]
        if tier is own or len(alike) == 1:
            wording = f"{case.text} is {'in ' * limits[0].is_range}{' and '.join(limit.text for limit in limits)}"
            return Placing(wording, match if tier is own else alike[0])
    return None


def _tiers(index: SourceIndex, passage: Passage) -> list[list[Figure]]:
    """The figures of each neighbouring row, item or sentence, and of each part between semicolons."""
    around = index.passages[max(passage.position - _REACH, 0) : passage.position + _REACH + 1]
    siblings = [
        one for one in around if (one.source, one.table, one.above) == (passage.source, passage.table, passage.above)
    ]
    return [
        list(figures)
        for one in siblings
        for _, figures in groupby(one.figures, lambda figure: figure.cell is None and _part(figure))
    ]


def _part(figure: Figure) -> int:
    return figure.passage.text.count(";", 0, figure.quantity.start)


def _limits(tier: list[Figure], case: Quantity) -> list[Quantity]:
    alike = (
        one.quantity for one in tier if one.quantity.kind is case.kind and one.quantity.dimension == case.dimension
    )
    return [one for one in alike if one.kind in AMOUNT_KINDS and (one.is_range or one.bound.direction)]


def _holds(limit: Quantity, case: Quantity) -> bool:
    converted = in_unit_of(case, limit)
    if converted is None:
        return False
    if limit.high is not None:
        return limit.value <= converted.value <= limit.high
    margin = (converted.value - limit.value) * limit.bound.direction
    return margin > 0 or (margin == 0 and not limit.bound.is_strict)


def _is_alike(figure: Figure, match: Figure) -> bool:
    if figure.cell and match.cell:
        return figure.cell.column == match.cell.column
    return family(figure.quantity) == family(match.quantity)
