"""The figures of a statement that need checking, with their labels."""

from dataclasses import dataclass
from functools import cached_property

import regex

from upheld.core.analysis.figures.labels import Label, Wording, is_period, merged
from upheld.core.claims.statement import Statement
from upheld.core.quantities import Kind, Quantity, read_quantities

_CONTEXT = 0.6
_LARGEST_TALLY = 12
_RISE = regex.compile(
    r"(?i)\b(?:rose|rises?|risen|gr[eo]wn?|growth|increas\w+|climb\w+|jump\w+|gain\w*|up|higher|more)\b"
)
_FALL = regex.compile(
    r"(?i)\b(?:fell|fall\w*|drop\w*|de(?:creas|clin)\w+|shr[aiu]nk|down|cut|reduc\w+|slip\w+|lower|less)\b"
)


@dataclass(frozen=True, eq=False)
class ClaimedFigures:
    statement: Statement

    @cached_property
    def figures(self) -> list[Quantity]:
        return [self._directed(figure) for figure in self.statement.figures if not _may_be_idiom(figure)]

    @cached_property
    def context_figures(self) -> list[Quantity]:
        return read_quantities(self.statement.context, self.statement.language)

    @cached_property
    def keys(self) -> set[str]:
        return self._wording.keys | self._context_keys

    def label(self, figure: Quantity) -> Label:
        own = self._wording.label(figure)
        # A period in the sentence overrides one in its heading.
        has_period = any(map(is_period, self._wording.keys))
        return merged(own, {key for key in self._context_keys if not (has_period and is_period(key))}, _CONTEXT)

    @cached_property
    def _wording(self) -> Wording:
        return Wording(self.statement.text, self.statement.figures)

    @cached_property
    def _context_keys(self) -> set[str]:
        return Wording(self.statement.context, self.context_figures).keys

    def _directed(self, figure: Quantity) -> Quantity:
        """A percentage with the direction of the change that it measures, which decides its base."""
        if figure.kind is not Kind.PERCENT:
            return figure
        text = self.statement.text
        rises, falls = bool(_RISE.search(text)), bool(_FALL.search(text))
        return figure._replace(effect=-1 if figure.value < 0 else rises - falls)


def is_tally(figure: Quantity) -> bool:
    """A small count in words, which most often counts what the text goes on to list: "two things", "of the three"."""
    is_small = figure.kind in (Kind.NUMBER, Kind.ORDINAL) and figure.value <= _LARGEST_TALLY and not figure.rates
    return is_small and not any(map(str.isdigit, figure.text))


def _may_be_idiom(figure: Quantity) -> bool:
    """ "The third reviewer" points at someone, as "the first" and "the second" do, and measures nothing."""
    return figure.weak or (figure.kind is Kind.ORDINAL and figure.text.lower() == "third")
