"""A total that leaves out an item which nothing in the answer or the question sets aside."""

from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.quantities import Derivation, Quantity
from upheld.core.sources.passage import Figure, Passage

_OWN_CLAUSE = 1


def left_out(derivation: Derivation, passage: Passage, said: set[str], sources: SourceFigures) -> list[Quantity]:
    """The passage's other amounts, where the sum is of its amounts and the words that were `said` pick out none."""
    texts = {operand.text for operand in derivation.operands}
    if derivation.formula != " + ".join(operand.text for operand in derivation.operands):
        return []
    alike = [one for one in passage.figures if _is_alike(one.quantity, derivation.operands[0])]
    used = [one for one in alike if one.quantity.text in texts]
    unused = [one for one in alike if one not in used]
    if len(used) < len(derivation.operands):
        return []
    ours, theirs = (set[str]().union(*(_own_words(one, sources) for one in group)) for group in (used, unused))
    return [] if said & (ours ^ theirs) else [one.quantity for one in unused]


def _is_alike(figure: Quantity, operand: Quantity) -> bool:
    is_plain = not (figure.weak or figure.bound.direction or figure.is_range)
    return is_plain and (figure.kind, figure.unit, figure.rates) == (operand.kind, operand.unit, operand.rates)


def _own_words(figure: Figure, sources: SourceFigures) -> set[str]:
    return {key for key, weight in sources.label(figure).items() if weight >= _OWN_CLAUSE}
