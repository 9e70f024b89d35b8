"""What a source settles once for all its figures: the order of day and month, and which dollar it means."""

from typing import NamedTuple

import regex

from upheld.core.quantities import Kind, Quantity, with_header
from upheld.core.quantities.units import same_currency

_NUMERIC_DATE = regex.compile(r"(?<![\d/.-])(\d\d?)([/.-])(\d\d?)\2\d{4}\b")
_CURRENCY_NOTE = regex.compile(
    r"\b(?i:prices|amounts|fees|figures|rates)(?: \w+){0,3} in (?P<name>(?:[\p{Lu}.]\S* ){1,2}[Dd]ollars|[A-Z]{3})\b"
)
_MONTHS = 12


class Conventions(NamedTuple):
    month_first: bool | None
    currency: str | None

    def settled(self, figure: Quantity) -> Quantity:
        if figure.date and figure.alternative and self.month_first is not None and _NUMERIC_DATE.match(figure.text):
            first = int(regex.split(r"\D", figure.text)[0])
            readings = (one for one in figure.readings if one.date and (one.date.month == first) == self.month_first)
            return next(readings, figure)._replace(alternative=None)
        is_shared_sign = self.currency and figure.currency == "$" and same_currency("$", self.currency)
        return figure.updated(currency=self.currency) if is_shared_sign else figure


def read_conventions(text: str) -> Conventions:
    dates = [(int(first), int(second)) for first, _, second in _NUMERIC_DATE.findall(text)]
    orders = {second > _MONTHS for first, second in dates if (first > _MONTHS) != (second > _MONTHS)}
    bare = Quantity(Kind.NUMBER, 0, 0)
    currencies = {with_header(bare, note["name"]).currency for note in _CURRENCY_NOTE.finditer(text)}
    return Conventions(orders.pop() if len(orders) == 1 else None, currencies.pop() if len(currencies) == 1 else None)
