"""What the labelled rows say should happen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from upheld.cli.errors import InputError
from upheld.core.rowfiles.records import Record
from upheld.core.schema.columns import column_name
from upheld.core.text.ranges import Range

GOOD = "supported"
BAD = ("not_supported", "unsupported", "partially_supported", "contradicted", "unverifiable")


@dataclass(frozen=True, slots=True)
class Label:
    """`groups` are the lines of the table that the row counts in: its data set, then any pools."""

    groups: tuple[str, ...]
    good: bool
    contradicted: bool
    qualifier_lost: bool
    spans: tuple[Range, ...]


def read_labels(records: Iterable[Record], pools: Sequence[str]) -> dict[str, Label]:
    """By row id. Refuses a row that it cannot read, since guessing would bend the figures."""
    labels = {}
    for record in records:
        place = f"{record.path}, line {record.line}"
        if record.error:
            raise InputError(f"{place}: {record.error.detail}")
        if record.custom_id in labels:
            raise InputError(f"{place}: an earlier row has this id, or this number in place of one.")
        columns = {column_name(name): value for name, value in record.columns.items() if value is not None}
        label, fine_label, reason = (_word(columns.get(name, "")) for name in ("label", "fine_label", "reason"))
        if label != GOOD and label not in BAD:
            raise InputError(f"{place}: the label column must say {GOOD} or {BAD[0]}.")
        dataset = str(columns.get("dataset", "")).strip() or record.path.name
        pooled = (f"{prefix.rstrip('_-')} (pooled)" for prefix in pools if dataset.startswith(prefix))
        groups = (dataset, *dict.fromkeys(pooled))
        contradicted = "contradicted" in (label, fine_label)
        spans = _spans(columns.get("spans") or [], place)
        labels[record.custom_id] = Label(groups, label == GOOD, contradicted, reason == "qualifier_loss", spans)
    return labels


def _spans(given: Any, place: str) -> tuple[Range, ...]:
    try:
        return tuple(Range(int(span["start"]), int(span["end"])) for span in given)
    except (TypeError, KeyError, ValueError, OverflowError):
        detail = 'spans must be a list such as [{"start": 0, "end": 9}]. Rename the column if it means something else.'
        raise InputError(f"{place}: {detail}") from None


def _word(value: object) -> str:
    return "_".join(str(value).lower().replace("-", " ").split())
