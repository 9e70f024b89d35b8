"""Counts that code can make: the records of a table, the items of a list, the days of a week's hours."""

from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.analysis.grounding import Grounding
from upheld.core.quantities import Quantity


def count_for(grounding: Grounding, sources: SourceFigures, claimed: Quantity) -> str | None:
    return None


def weekdays(figure: Quantity) -> set[int]:
    first, last = int(figure.value), int(figure.value if figure.high is None else figure.high)
    return {(first + step) % 7 for step in range((last - first) % 7 + 1)}
