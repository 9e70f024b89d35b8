"""The thousands or millions that a figure is counted in, whether its own words say so or its table does."""

import re
from fractions import Fraction

from upheld.core.quantities.quantity import Quantity

SCALES = (10**3, 10**6, 10**9)
_DIGITS = re.compile(r"\d[\d,]{0,40}(?:\.\d{1,40})?|\.\d{1,40}")


def scale_of(amount: Quantity) -> int:
    """1,000,000 for "$2.5 million", and for "2.5" in a table of millions."""
    digits = _DIGITS.search(amount.text)
    written = float(digits[0].replace(",", "")) if digits else 0
    ratio = abs(magnitude(amount)) / written if written else 1
    return next((scale for scale in SCALES if abs(ratio / scale - 1) < 1e-9), 1)


def rescaled(amount: Quantity, times: int = 1, over: int = 1) -> Quantity:
    high = None if amount.high is None else amount.high * times / over
    return amount._replace(value=amount.value * times / over, step=amount.step * times / over, high=high)


def magnitude(amount: Quantity) -> float:
    """The value without its sign, as a float to search by."""
    return as_size(amount.value)


def as_size(value: Fraction) -> float:
    numerator, denominator = value.as_integer_ratio()
    return min(abs(numerator), 10**300) / denominator
