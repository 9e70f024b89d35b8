"""Units of time that stand without a number: "billed monthly", "returned in seconds", "every week"."""

from fractions import Fraction

import regex

from upheld.core.analysis.grounding import Grounding
from upheld.core.quantities import Kind, Quantity
from upheld.core.sources.passage import Figure
from upheld.core.text.words import read_terms

_PERIOD = regex.compile(
    r"(?i)\b(?:(?P<unit>(?:nano|micro|milli)second|minute|hour|day|week|month|year|decade)s?|(?P<unit>second)s"
    r"|(?P<unit>hour|dai|week|month|quarter|year|annual)ly|(?P<unit>annual))\b"
)
_UNITS = {"dai": "day", "annual": "year"}
_WORDS_AROUND = 3
_FEWEST_IN_COMMON = 2


def swapped_period(grounding: Grounding) -> tuple[Quantity, Figure] | None:
    """A unit that the evidence never uses, where the best passage has another one among the same words."""
    statement, anchor = grounding.statement, grounding.anchor
    ours = _periods(statement.text)
    if not ours or anchor.cells:
        return None
    passages = (*grounding.evidence.passages, *grounding.evidence.ranked[:3])
    used = {period.unit for passage in passages for period in _periods(passage.text)}
    used |= {figure.quantity.unit for passage in passages for figure in passage.figures}
    counted = [figure.quantity for figure in anchor.figures]
    said = {period.unit for period in ours}
    theirs = [one for one in _periods(anchor.text) if one.unit not in said and not _is_counted(one, counted)]
    for claimed in (one for one in ours if one.unit not in used and not _is_counted(one, statement.figures)):
        around = _terms_around(statement.text, claimed)
        for found in theirs:
            if len(around & _terms_around(anchor.text, found)) >= _FEWEST_IN_COMMON:
                return claimed, Figure(found, anchor)
    return None


def _periods(text: str) -> list[Quantity]:
    return [
        Quantity(Kind.DURATION, *word.span(), Fraction(1), text=word[0], unit=_UNITS.get(unit, unit), weak=True)
        for word in _PERIOD.finditer(text)
        for unit in [word["unit"].lower()]
    ]


def _is_counted(period: Quantity, figures: list[Quantity]) -> bool:
    """With a number, "12 months" may well be "a year"."""
    return any(not one.weak and one.start <= period.start < one.end for one in figures)


def _terms_around(text: str, period: Quantity) -> set[str]:
    before, after = list(read_terms(text[: period.start])), list(read_terms(text[period.end :]))
    return {*before[-_WORDS_AROUND:], *after[:_WORDS_AROUND]}
