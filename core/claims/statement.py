"""A stretch of the answer as it is checked. It is a claim unless a judge finds that it asserts nothing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from upheld.core.claims.markers import Marker
from upheld.core.language.detect import ENGLISH
from upheld.core.quantities import Quantity, read_quantities
from upheld.core.text.ranges import Range
from upheld.core.text.words import Word, read_terms, read_words

Form = Literal["sentence", "heading", "row", "code", "reply"]


@dataclass(frozen=True)
class Statement:
    range: Range
    """Its place in the answer."""
    text: str
    """Without mark-up and markers, and with a leading pronoun resolved."""
    context: str = ""
    """What it is asserted with: its heading or lead-in, or what its "Yes" or "No" means."""
    background: str = ""
    """What it leans on but does not assert: the sentence before it, or the question."""
    markers: tuple[Marker, ...] = ()
    language: str = ENGLISH
    form: Form = "sentence"

    @property
    def is_code(self) -> bool:
        return self.form == "code"

    @cached_property
    def reading(self) -> str:
        """The claim, worded to stand alone."""
        return f"{self.context} {self.text}".strip()

    @cached_property
    def words(self) -> list[Word]:
        return read_words(self.text)

    @cached_property
    def terms(self) -> dict[str, str]:
        return read_terms(f"{self.background} {self.reading}" if self.form == "reply" else self.text)

    @cached_property
    def all_terms(self) -> dict[str, str]:
        return read_terms(self.context) | self.terms

    @cached_property
    def figures(self) -> list[Quantity]:
        """Values in code are among its parts, and are not read as figures."""
        return [] if self.is_code else read_quantities(self.text, self.language)
