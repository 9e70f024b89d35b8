"""Reads a formula that a model proposes: numbers, the four operations and brackets, and nothing else."""

import ast
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

_LONGEST_FORMULA = 200
_SIGNS = str.maketrans({"−": "-", "–": "-", "×": "*", "x": "*", "÷": "/"} | dict.fromkeys("$€£¥"))
_THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3})")
_ARITHMETIC = re.compile(r"[\d.+\-*/() ]+", re.ASCII)
_OPERATIONS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


class Formula(NamedTuple):
    text: str
    value: Fraction
    terms: list[Fraction]
    """The numbers that are added, subtracted or divided."""
    factors: list[Fraction]
    """The numbers that another is multiplied or divided by, which may be constants."""


def read_formula(written: str) -> Formula | None:
    """None for anything but arithmetic. What follows an equals sign is ignored."""
    text = _THOUSANDS_MARK.sub("", written.partition("=")[0].strip()).translate(_SIGNS).replace("%", "/100")
    if len(text) > _LONGEST_FORMULA or not _ARITHMETIC.fullmatch(text):
        return None
    formula = Formula(written.partition("=")[0].strip(), Fraction(0), [], [])
    try:
        return formula._replace(value=_value(ast.parse(text, mode="eval").body, formula, formula.terms))
    except (SyntaxError, ValueError, ZeroDivisionError):
        return None


def _value(node: ast.expr, formula: Formula, numbers: list[Fraction]) -> Fraction:
    match node:
        case ast.Constant(value=int() | float() as number):
            numbers.append(Fraction(str(number)))
            return numbers[-1]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand, formula, numbers)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATIONS:
            first = _value(left, formula, formula.factors if isinstance(op, ast.Mult) else formula.terms)
            second = _value(right, formula, formula.factors if isinstance(op, ast.Mult | ast.Div) else formula.terms)
            return _OPERATIONS[type(op)](first, second)
    raise ValueError("not arithmetic")
