"""An answer's statements as steps of a calculation."""

from dataclasses import dataclass, field

from upheld.core.analysis.figures.claimed import ClaimedFigures
from upheld.core.analysis.figures.locating import Located
from upheld.core.quantities import Derivation, Kind, Quantity
from upheld.core.sources.passage import Figure


@dataclass(eq=False)
class Working:
    """One figure of the answer."""

    claimed: Quantity
    located: Located
    best: Figure | None
    """The match that fits its label best."""
    is_asked: bool
    is_count: bool
    """A small count, which is checked where it stands and may be multiplied by."""
    derivation: Derivation | None = None

    @property
    def is_established(self) -> bool:
        return bool(self.best or self.is_asked or self.derivation or self.is_count) and not self.claimed.weak

    @property
    def exact(self) -> Quantity:
        """The source's figure where the claim only rounds it, else the claim's."""
        found = self.best.quantity if self.best else self.claimed
        if self.is_count or found.is_range or found.is_temporal != self.claimed.is_temporal or found.code:
            return self.claimed
        # A bare number in a record is in the unit that the claim gives it.
        is_bare = found.kind is Kind.NUMBER and self.claimed.kind is Kind.MONEY
        return found._replace(kind=Kind.MONEY, currency=self.claimed.currency, noun=None) if is_bare else found


@dataclass(eq=False)
class Step:
    """One statement of the answer."""

    claim: ClaimedFigures
    workings: list[Working] = field(default_factory=list)
    is_searched: bool = True
    """False once the answer has so many figures that follow from nothing that only its own sums are tried."""
