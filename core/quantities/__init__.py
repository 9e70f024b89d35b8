"""Figures in text: reading them, comparing two of them, and recomputing one from others."""

from upheld.core.quantities.arithmetic import Derivation, Group, derive
from upheld.core.quantities.comparison import Agreement, compare
from upheld.core.quantities.quantity import Bound, DateParts, Kind, Quantity
from upheld.core.quantities.reading.headers import with_header
from upheld.core.quantities.reading.reader import read_quantities

__all__ = [
    "Agreement",
    "Bound",
    "DateParts",
    "Derivation",
    "Group",
    "Kind",
    "Quantity",
    "compare",
    "derive",
    "read_quantities",
    "with_header",
]
