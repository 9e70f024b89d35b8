"""What a figure is a figure of: the words around it, or its row and column."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

import regex

from upheld.core.claims.grammar import subject_of, verb_position
from upheld.core.quantities import Agreement, Quantity, compare, read_quantities
from upheld.core.sources.index import SourceIndex, value_keys
from upheld.core.sources.passage import Figure
from upheld.core.text.ranges import Range
from upheld.core.text.words import read_terms, read_words

Label = frozenset[object]
"""Terms, and the values of any periods, so that "Q3" and "the third quarter" name the same column."""

_CLAUSE_BREAK = regex.compile(
    r"[;，；、]|,\s|\s(?:and|but|while|whereas|or|versus|than)\s|\s\(|\sto\s(?<=\sfrom\s[^,;]{1,60}\sto\s)"
)


def near_label(text: str, quantity: Quantity, neighbours: Sequence[Quantity]) -> Label:
    """The words of the figure's own clause."""
    (own,) = _clauses_around(text, [quantity])
    alike = _places(_alike(quantity, neighbours))
    return _label(text, neighbours, [Range(0, own.start), Range(own.end, len(text)), *alike])


def wide_label(text: str, quantity: Quantity, neighbours: Sequence[Quantity]) -> Label:
    """The words of its sentence, less the clauses that belong to other figures of its kind."""
    alike = _alike(quantity, neighbours)
    own, *clauses = _clauses_around(text, [quantity, *alike])
    others = set(clauses) - {own}
    # "Tickets are $26 for adults and $18 for children": a clause with no subject borrows the sentence's.
    subject_end = len(subject_of(text) or "") if others and not _has_subject(own.of(text)) else 0
    hidden = [Range(max(clause.start, subject_end), clause.end) for clause in others if clause.end > subject_end]
    return _label(text, neighbours, hidden + _places(alike))


def source_label(figure: Figure, index: SourceIndex) -> Label:
    passage, cell = figure.passage, figure.cell
    around = index.context_terms(passage)
    if cell is None and passage.cells:
        return frozenset(passage.terms) | around
    if cell is None:
        return wide_label(passage.text, figure.quantity, [other.quantity for other in passage.figures]) | around
    # The first cell, and any without digits, say which row this is.
    naming = [
        other.value
        for at, other in enumerate(passage.cells)
        if other is not cell and ((at == 0 and not passage.label) or not regex.search(r"\d", other.value))
    ]
    header = " ; ".join([passage.label, cell.name, *naming])
    return _label(cell.value, (), _places([figure.quantity])) | _label(header, read_quantities(header), []) | around


def _has_subject(clause: str) -> bool:
    words = read_words(clause)
    return verb_position(clause, words) is not None and bool(words[0].term or words[0].lower in ("the", "a", "an"))


def _alike(quantity: Quantity, neighbours: Sequence[Quantity]) -> list[Quantity]:
    return [other for other in neighbours if other is quantity or compare(quantity, other) is not Agreement.UNRELATED]


def _places(quantities: Iterable[Quantity]) -> list[Range]:
    return [Range(quantity.start, quantity.end) for quantity in quantities]


def _clauses_around(text: str, quantities: Sequence[Quantity]) -> list[Range]:
    cuts = [(0, 0), *(cut.span() for cut in _CLAUSE_BREAK.finditer(text)), (len(text), len(text))]
    starts, ends = zip(*cuts, strict=True)
    return [Range(ends[bisect_right(ends, one.start) - 1], starts[bisect_left(starts, one.end)]) for one in quantities]


def _label(text: str, figures: Sequence[Quantity], hidden: list[Range]) -> Label:
    periods = [one for one in figures if one.is_temporal and not any(start <= one.start < end for start, end in hidden)]
    for start, end in hidden + _places(periods):
        text = text[:start] + " " * (end - start) + text[end:]
    return frozenset([*read_terms(text), *(key for period in periods for key in value_keys(period))])
