"""The source figure of another value that fits a claim's label best, and how it compares with a figure that agrees."""

from collections.abc import Iterable
from typing import NamedTuple

from upheld.core.analysis.figures.labels import Label
from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.quantities import Kind, Quantity
from upheld.core.sources.passage import Figure
from upheld.core.text.words import stem


class Contest(NamedTuple):
    """Each number is a weight of the claim's words and periods, in which a rare word counts for about 3."""

    rival: Figure
    for_rival: float
    """What the rival's label holds, and the best match's does not."""
    for_match: float
    shared: float
    label: float
    """All of the claim's label that the sources use."""


def fit(label: Label, figure: Figure, sources: SourceFigures) -> float:
    theirs = sources.label(figure)
    return sum(weight * theirs[key] * sources.weight(key) for key, weight in label.items() if key in theirs)


def contest(label: Label, match: Figure | None, others: Iterable[Figure], sources: SourceFigures) -> Contest | None:
    fits = {figure: fit(label, figure, sources) for figure in others}
    rival = max(fits, key=fits.__getitem__, default=None)
    if rival is None or fits[rival] <= (fit(label, match, sources) if match else 0):
        return None
    ours, theirs = sources.label(match) if match else {}, sources.label(rival)
    weights = {key: weight * sources.weight(key) for key, weight in label.items()}
    leads = [weight * (theirs.get(key, 0) - ours.get(key, 0)) for key, weight in weights.items()]
    for_rival, for_match = sum(lead for lead in leads if lead > 0), -sum(lead for lead in leads if lead < 0)
    known = sum(weight for key, weight in weights.items() if key in sources.index or not key[0].isalnum())
    return Contest(rival, for_rival, for_match, fits[rival] - for_rival, known)


def measures_the_same(claimed: Quantity, figure: Figure) -> bool:
    """Whether two figures are of one kind of thing, beyond being comparable as numbers."""
    found = figure.quantity
    if Kind.NUMBER not in (claimed.kind, found.kind) and claimed.kind is not Kind.ORDINAL:
        return True
    if figure.cell:
        return len(figure.cell.value) <= len(found.text) + 4 or _count_alike(claimed, found)
    return claimed.kind is found.kind and _count_alike(claimed, found)


def _count_alike(claimed: Quantity, found: Quantity) -> bool:
    return stem(claimed.noun) == stem(found.noun) if claimed.noun and found.noun else not (claimed.noun or found.noun)
