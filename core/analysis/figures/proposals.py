"""Checks a formula that a judge proposes for a figure which code found no arithmetic for."""

from fractions import Fraction

from upheld.core.analysis.figures.workings import workings_of
from upheld.core.analysis.grounding import Grounding
from upheld.core.quantities import Derivation, Kind, Quantity
from upheld.core.quantities.formulas import read_formula
from upheld.core.quantities.quantity import AMOUNT_KINDS
from upheld.core.quantities.scales import SCALES, magnitude, scale_of
from upheld.core.quantities.targets import Target

# Days in a week and a year, weeks and months in a year, hours, minutes, per cent, and scales.
_UNIT_CONSTANTS = frozenset({4, 7, 12, 24, 30, 52, 60, 100, 365, 3600, 1024, *SCALES})
_WHOLES = frozenset({1, 100})


def check_formula(grounding: Grounding, claimed: Quantity, formula: str) -> Derivation | None:
    """The derivation, if every number of the formula is located or a constant, and it gives the claimed figure."""
    read = read_formula(formula)
    if read is None or claimed.is_range or claimed.kind not in (*AMOUNT_KINDS, Kind.YEAR):
        return None
    numbers = [*read.terms, *read.factors]
    located = {number: _located(grounding, claimed, number) for number in numbers}
    operands = tuple(operand for number in numbers if (operand := located[number]))
    # A mean is divided by the number of its terms.
    constants = _UNIT_CONSTANTS | {len(read.terms)}
    is_grounded = all(located[number] or number in _WHOLES for number in read.terms) and all(
        located[number] or number in constants for number in read.factors
    )
    if not is_grounded or not operands or len(numbers) < 2:
        return None
    tolerance = grounding.request.options.numeric_tolerance
    targets = (Target(claimed, tolerance, scale) for scale in _scales(grounding, claimed, operands))
    is_met = any(target.fits(float(read.value)) for target in targets)
    return Derivation(read.text, operands) if is_met else None


def _scales(grounding: Grounding, claimed: Quantity, operands: tuple[Quantity, ...]) -> set[float]:
    """A formula may be written in its table's digits, and may give a share for a percentage."""
    if claimed.kind is Kind.PERCENT:
        return {1, 0.01}
    unstated = workings_of(grounding.request).sources.unstated_scales if scale_of(claimed) > 1 else ()
    return {1, *(1 / scale for scale in (*map(scale_of, operands), *unstated))}


def _located(grounding: Grounding, claimed: Quantity, number: Fraction) -> Quantity | None:
    """A figure of the sources or the question with this value, or one that the answer has established nearby."""
    workings = workings_of(grounding.request)
    size = float(number)
    stated = workings.sources.between(size * (1 - 1e-9), size * (1 + 1e-9))
    if found := next((figure for figure in stated if grounding.evidence.allows(figure.passage)), None):
        return found.quantity
    step = workings.step(grounding.statement)
    established = [
        working.claimed
        for other in (step, *workings.nearby(step))
        for working in other.workings
        if working.best or working.derivation
    ]
    others = [one for one in (*grounding.request.question.figures, *established) if one.value != claimed.value]
    return next((one for one in others if size in (magnitude(one), magnitude(one) / scale_of(one))), None)
