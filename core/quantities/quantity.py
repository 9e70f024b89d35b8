"""What a figure in a text says."""

from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

ONE = Fraction(1)
MINUTES_A_DAY = 24 * 60


class Kind(StrEnum):
    NUMBER = "number"
    PERCENT = "percent"
    MONEY = "money"
    MEASURE = "measure"
    DURATION = "duration"
    ORDINAL = "ordinal"
    YEAR = "year"
    DATE = "date"
    QUARTER = "quarter"
    TIME = "time"
    WEEKDAY = "weekday"
    IDENTIFIER = "identifier"


AMOUNT_KINDS = frozenset({Kind.NUMBER, Kind.PERCENT, Kind.MONEY, Kind.MEASURE, Kind.DURATION})
_TEMPORAL_KINDS = frozenset({Kind.YEAR, Kind.DATE, Kind.QUARTER, Kind.TIME, Kind.WEEKDAY})


class Bound(StrEnum):
    EXACT = "exact"
    ABOUT = "about"
    AT_MOST = "at_most"
    UNDER = "under"
    AT_LEAST = "at_least"
    OVER = "over"

    @property
    def direction(self) -> int:
        """1 for a floor, -1 for a ceiling, else 0."""
        return (self in (Bound.AT_LEAST, Bound.OVER)) - (self in (Bound.AT_MOST, Bound.UNDER))

    @property
    def is_strict(self) -> bool:
        return self in (Bound.UNDER, Bound.OVER)

    @property
    def negated(self) -> "Bound":
        return _NEGATED.get(self, self)


_NEGATED = {
    Bound.OVER: Bound.AT_MOST,
    Bound.AT_MOST: Bound.OVER,
    Bound.UNDER: Bound.AT_LEAST,
    Bound.AT_LEAST: Bound.UNDER,
}


class DateParts(NamedTuple):
    """The parts of a date that the text gives."""

    year: int | None = None
    month: int | None = None
    day: int | None = None


class Quantity(NamedTuple):
    """One figure. A named tuple, because reading copies each figure several times and a frozen dataclass is slow."""

    kind: Kind
    start: int
    end: int
    value: Fraction = Fraction(0)
    """Minutes after midnight for a time, 0 for Monday; unused by dates and identifiers."""
    step: Fraction = ONE
    """The precision shown: 100,000 for "48.2 million"."""
    high: Fraction | None = None
    text: str = ""
    unit: str | None = None
    dimension: str | None = None
    currency: str | None = None
    """An ISO code, or a sign such as "$" that several currencies share."""
    rates: tuple[str, ...] = ()
    period_hint: str | None = None
    """A period named earlier in the clause: "day" for "the daily allowance is $60"."""
    effect: int = 0
    """-1 for a percentage that is taken off, 1 for one that is added, 0 where the text does not say."""
    noun: str | None = None
    bound: Bound = Bound.EXACT
    soft_bound: bool = False
    """The bound goes without saying: "within 30 days" and "30 days" state the same term."""
    weak: bool = False
    """The words may be an idiom or a name rather than a figure."""
    date: DateParts | None = None
    last_date: DateParts | None = None
    zone: tuple[int, int] | None = None
    """A time's minutes ahead of UTC, in winter and in summer."""
    code: str | None = None
    """An identifier's digits, with dots kept in a version."""
    alternative: "Quantity | None" = None
    """A second reading that the text leaves open, such as pounds of weight or of money."""

    @property
    def per(self) -> str | None:
        return self.rates[-1] if self.rates else None

    @property
    def readings(self) -> "tuple[Quantity, ...]":
        return (self, self.alternative) if self.alternative else (self,)

    @property
    def is_temporal(self) -> bool:
        return self.kind in _TEMPORAL_KINDS

    @property
    def is_range(self) -> bool:
        return self.high is not None or self.last_date is not None

    def ends(self) -> "tuple[Quantity, ...]":
        """The two ends of a range as plain figures. Anything else, a decade too, gives itself."""
        if not self.is_range or (self.kind is Kind.YEAR and self.unit):
            return (self,)
        first = self._replace(high=None, last_date=None, alternative=None)
        last = first._replace(value=self.value if self.high is None else self.high, date=self.last_date)
        if self.alternative and self.alternative.is_range:
            other_first, other_last = self.alternative.ends()
            return first._replace(alternative=other_first), last._replace(alternative=other_last)
        return first, last

    def pieces(self) -> "tuple[Quantity, ...]":
        """A full date as its day and its year, which a source may give apart. Anything else gives itself."""
        if not (self.date and self.date.year) or self.is_range:
            return (self,)
        year = Quantity(Kind.YEAR, self.start, self.end, Fraction(self.date.year), text=self.text)
        return self._replace(date=self.date._replace(year=None), alternative=None), year

    def updated(self, **changes: object) -> "Quantity":
        """A copy with the changes made to both readings."""
        if self.alternative:
            changes = {**changes, "alternative": self.alternative.updated(**changes)}
        return self._replace(**changes)  # type: ignore[arg-type]
