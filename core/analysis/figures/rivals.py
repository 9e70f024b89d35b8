"""The source figure of another value that fits a claim's label best, and how it compares with a figure that agrees."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from upheld.core.analysis.figures.labels import Label, family
from upheld.core.analysis.figures.source_figures import MONEY_FIELDS, SourceFigures, is_value
from upheld.core.quantities import Agreement, Bound, Kind, Quantity, compare
from upheld.core.sources.passage import Figure
from upheld.core.text.words import stem

_OWN_CLAUSE = 1
_NAMED = 0.5
_FAR = 40
_HEADER_WORD = 2.0
_RARE_WORDS, _MOST_OF_A_LABEL = 6, 0.65


class Contest(NamedTuple):
    """Each number is a weight of the claim's words and periods, in which a rare word counts for about 3."""

    rival: Figure
    for_rival: float
    """What the rival's label holds, and the best match's does not."""
    for_match: float
    shared: float
    label: float
    """All of the claim's label that the sources use."""
    named: float
    """Of what tells the rival from the match, the share that the claim names."""
    is_by_time: bool
    """The claim's year, or its side of a change, is the rival's, and the match has another."""

    @property
    def lead(self) -> float:
        return self.for_rival - self.for_match

    @property
    def cover(self) -> float:
        """The share of the claim's label that the rival's holds."""
        return (self.for_rival + self.shared) / self.label

    @property
    def is_retold(self) -> bool:
        """The claim has several rare words of the rival's sentence, and few others."""
        return not self.rival.cell and self.lead >= _RARE_WORDS and self.cover >= _MOST_OF_A_LABEL


def fit(label: Label, figure: Figure, sources: SourceFigures) -> float:
    theirs = sources.label(figure)
    return sum(weight * theirs[key] * sources.weight(key) for key, weight in label.items() if key in theirs)


def contest(
    label: Label,
    match: Figure | None,
    others: Iterable[Figure],
    differs: Callable[[Figure], bool],
    sources: SourceFigures,
) -> Contest | None:
    # In a table, one common word is all that tells two rows apart.
    least = _HEADER_WORD if match and match.cell else 0
    weights = {key: weight * max(sources.weight(key), least) for key, weight in label.items()}

    def score(figure: Figure) -> float:
        theirs = sources.label(figure)
        return sum(weight * theirs[key] for key, weight in weights.items() if key in theirs)

    to_beat = score(match) if match else 0
    better = {figure: found for figure in others if (found := score(figure)) > to_beat}
    # Of two that fit alike, the one with the shorter label is named more fully.
    ranked = sorted(better, key=lambda figure: (-round(better[figure], 6), len(sources.label(figure))))
    rival = next(filter(differs, ranked), None)
    if rival is None:
        return None
    ours, theirs = sources.label(match) if match else {}, sources.label(rival)
    leads = [weight * (theirs.get(key, 0) - ours.get(key, 0)) for key, weight in weights.items()]
    for_rival, for_match = sum(lead for lead in leads if lead > 0), -sum(lead for lead in leads if lead < 0)
    known = sum(weight for key, weight in weights.items() if key in sources.index or key in theirs or key in ours)
    telling = [key for key, weight in theirs.items() if weight > max(ours.get(key, 0), _NAMED)]
    named = sum(label.get(key, 0) > _NAMED for key in telling) / max(len(telling), 1)
    times = ([_times(one, prefix) for one in (label, ours, theirs)] for prefix in ("#year", "@"))
    is_by_time = any(len(said) == len(stated) == 1 and stated != said == other for said, stated, other in times)
    return Contest(rival, for_rival, for_match, better[rival] - for_rival, known, named, is_by_time)


def plainer_field(label: Label, match: Figure, sources: SourceFigures) -> Figure | None:
    """Beside a match under "basic economy", the field "economy", where the claim does not say "basic"."""
    ours = sources.keys(match.cell.name) if match.cell else set()
    for other in sources.row(match):
        theirs = sources.keys(other.cell.name) if other.cell else set()
        is_plainer = theirs < ours and label.keys().isdisjoint(ours - theirs)
        if is_plainer and any(label.get(key, 0) >= _OWN_CLAUSE for key in theirs) and _are_alike_cells(match, other):
            return other
    return None


def _times(label: Label, prefix: str) -> set[str]:
    return {key for key, weight in label.items() if key.startswith(prefix) and weight > _NAMED}


def may_be_mistaken(
    claimed: Quantity, label: Label, match: Figure | None, figure: Figure, sources: SourceFigures
) -> bool:
    """Whether the figure is of the same kind of thing as the claim's, beyond being comparable as a number."""
    found = figure.quantity
    if claimed.kind is Kind.PERCENT and found.kind is not Kind.PERCENT and not (match and match.cell):
        return False
    if claimed.noun == "times" and not claimed.rates and (figure.cell or found.noun != "times"):
        return False
    if found.weak and claimed.text.isalpha() and claimed.kind is Kind.NUMBER and found.noun in (None, "times"):
        return False
    if match and found.bound is Bound.OVER and compare(found, claimed).rank >= Agreement.UNSETTLED.rank:
        return False  # "over five years" and "64 months" tell of one term
    if figure.cell and not is_value(figure):  # a column's name is a label
        return False
    if (claimed.kind, found.kind) == (Kind.DATE, Kind.YEAR) or found.text.startswith("00"):
        return False
    if claimed.kind in (Kind.NUMBER, Kind.MONEY) and not claimed.value and not claimed.noun:  # a scale, as in "$000"
        return False
    if match and claimed.kind is Kind.MONEY and not figure.cell and not _is_near_in_size(claimed, found):
        return False
    if match and match.cell and claimed.text.isalpha() and not claimed.noun:  # "seven of the eight" is no cell
        return False
    if match and match.cell and is_value(match) and any(map(str.isdigit, claimed.text)):
        if _times(sources.label(figure), "#year") and not _times(sources.label(match), "#year"):
            return False  # a movement between two dated balances belongs to a year that it does not name
        is_prose_of_its_kind = not figure.cell and found.kind is claimed.kind is not Kind.NUMBER
        return _are_alike_cells(match, figure) or is_prose_of_its_kind
    if claimed.is_temporal or (claimed.kind is found.kind and claimed.kind not in (Kind.NUMBER, Kind.ORDINAL)):
        return True
    if figure.cell:
        return _is_named_cell(claimed, label, match, figure, sources)
    if Kind.NUMBER not in (claimed.kind, found.kind) or claimed.kind is found.kind:
        return _count_alike(claimed, label, figure, sources)
    return False


def _are_alike_cells(match: Figure, figure: Figure) -> bool:
    """In one row, or under one name. A record's fields are alike only if their names have a word in common."""
    if not (match.cell and figure.cell) or family(match.quantity) != family(figure.quantity):
        return False
    table = match.passage.table
    if table and table.is_json:
        return not match.cell.name_terms.keys().isdisjoint(figure.cell.name_terms)
    if not _is_near_in_size(match.quantity, figure.quantity):
        return False
    return match.passage.row is figure.passage.row or match.cell.name == figure.cell.name


def _is_named_cell(
    claimed: Quantity, label: Label, match: Figure | None, figure: Figure, sources: SourceFigures
) -> bool:
    """A bare number in a cell measures what its column or row is called."""
    cell, table = figure.cell, figure.passage.table
    if not cell or claimed.is_temporal or len(cell.value) > len(figure.quantity.text) + 4:
        return False
    if claimed.kind is Kind.MONEY and not (match and match.cell):
        return not (table and table.is_json) or not MONEY_FIELDS.isdisjoint(cell.name_terms)
    if claimed.kind is not Kind.NUMBER or figure.quantity.kind is not Kind.NUMBER:
        return False
    names = sources.keys(cell.name) | (set() if table and table.is_json else sources.row_keys(figure.passage, cell))
    if claimed.noun:
        return stem(claimed.noun) in names
    return any(label.get(name, 0) >= _OWN_CLAUSE for name in names) and any(map(str.isdigit, claimed.text))


def _is_near_in_size(claimed: Quantity, found: Quantity) -> bool:
    """A port number is no rival of a page size, nor a price per share of a total."""
    if claimed.kind is found.kind and claimed.kind in (Kind.MEASURE, Kind.DURATION):
        return True  # their units show that they are alike: 2 TB may well be mistaken for 20 GB
    return abs(claimed.value) <= _FAR * abs(found.value) + 1 and abs(found.value) <= _FAR * abs(claimed.value) + 1


def _count_alike(claimed: Quantity, label: Label, figure: Figure, sources: SourceFigures) -> bool:
    """Either's noun may stand a word or two from the other's figure: "five treatments", "five types of treatment"."""
    ours, theirs = claimed.noun, figure.quantity.noun
    if not (ours and theirs):
        return ours == theirs and _is_near_in_size(claimed, figure.quantity)
    return sources.label(figure).get(stem(ours), 0) >= _OWN_CLAUSE or label.get(stem(theirs), 0) >= _OWN_CLAUSE
