"""A sum that the claim writes out, as in "(30 + 35) ÷ 2 = 32.5" or "$141 ($63 + $78)", is worked through as written."""

from typing import NamedTuple

import regex

from upheld.core.analysis.figures.steps import Step, Working
from upheld.core.quantities import Derivation, Kind, Quantity
from upheld.core.quantities.formulas import read_formula
from upheld.core.quantities.quantity import AMOUNT_KINDS
from upheld.core.quantities.scales import SCALES, magnitude
from upheld.core.quantities.targets import Target

# In the claim's outline, each figure is a "#" and as many "_" as keep the offsets.
_OPERAND = r"\(*#_*(?: \p{L}{3,12})?\)*"
_SUM = rf"(?P<sum>{_OPERAND}(?: ?[-+−×x*÷/] {_OPERAND}){{1,12}})"
_BEFORE = regex.compile(rf"(?r)(?<![-+−×*÷/=] ?){_SUM} ?[=≈] ?$")
_AFTER = regex.compile(rf" \({_SUM}(?<=\))(?! ?[-+−×x*÷/=])")
_GOES_ON = regex.compile(r" ?[-+−×x*÷/] ")
_LONGEST_SUM_CHARS = 200


class Equation(NamedTuple):
    formula: str
    operands: list[Working]
    value: float
    holds: bool


def written_sum(step: Step, working: Working) -> Derivation | None:
    """Where the sum is right. Its operands are checked where they stand."""
    equation = equation_for(step, working)
    if not (equation and equation.holds):
        return None
    return Derivation(equation.formula, tuple(one.claimed for one in equation.operands))


def equation_for(step: Step, working: Working) -> Equation | None:
    text, claimed = step.claim.statement.text, working.claimed
    if not ("=" in text or "≈" in text or text.startswith(" (", claimed.end)) or not _is_an_amount(claimed):
        return None
    outline = _outline(text, [one.claimed for one in step.workings if _is_an_amount(one.claimed)])
    found = _BEFORE.match(outline, max(claimed.start - _LONGEST_SUM_CHARS, 0), claimed.start)
    found = found or _AFTER.match(outline, claimed.end)
    if not found or _GOES_ON.match(outline, claimed.end):
        return None
    start, end = found.span("sum")
    end -= found.re is _AFTER
    operands = [one for one in step.workings if start <= one.claimed.start < end]
    if len({one.claimed.unit for one in (*operands, working) if one.claimed.kind is not Kind.PERCENT} - {None}) > 1:
        return None  # units are converted on the way
    digits = iter(_digits(one.claimed) for one in operands)
    read = read_formula(regex.sub(r"#_*(?: \p{L}{3,12})?", lambda _: next(digits), outline[start:end]))
    if read is None:
        return None
    value = float(read.value) * (100 if claimed.kind is Kind.PERCENT else 1)
    return Equation(text[start:end], operands, value, _may_round_to(claimed, value, operands))


def _is_an_amount(figure: Quantity) -> bool:
    return figure.kind in AMOUNT_KINDS and not figure.is_range and 0 < magnitude(figure) < 1e30


def _outline(text: str, figures: list[Quantity]) -> str:
    letters = list(text.replace("#", " "))
    for figure in figures:
        letters[figure.start : figure.end] = "#".ljust(figure.end - figure.start, "_")
    return "".join(letters)


def _digits(figure: Quantity) -> str:
    return f"{float(figure.value):f}" + "%" * (figure.kind is Kind.PERCENT)


def _may_round_to(claimed: Quantity, value: float, operands: list[Working]) -> bool:
    """The result may be written in another scale, or as a percentage already, and its operands may be rounded."""
    slack = sum(float(one.claimed.step) / 2 / magnitude(one.claimed) for one in operands if one.claimed.step != 1)
    scales = (1, 100) if claimed.kind is Kind.PERCENT else (1, *SCALES, *(1 / scale for scale in SCALES))
    targets = (Target(claimed, tolerance=1, scale=scale) for scale in scales)
    return any(one.low * (1 - slack) <= abs(value) <= one.high * (1 + slack) for one in targets)
