"""Hit rates measured on labelled rows that nothing was fitted on: for each rule, and for each band of doubt."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from upheld.core.rules.catalogue import RULES_VERSION
from upheld.core.rules.finding import Finding
from upheld.core.schema.result import CalibratedConfidence

_BAND_EDGES = (0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)


def measured_as(rule_id: str, doubt: float | None, models: Sequence[str]) -> str:
    """The kind of decision whose hit rate a claim shows."""
    if doubt is None:
        return rule_id
    return f"{len(models)} readers, doubt from {_BAND_EDGES[bisect_right(_BAND_EDGES, doubt) - 1]}"


def measured_confidence(finding: Finding) -> CalibratedConfidence | None:
    """None unless this kind of decision was measured with these rules and these models."""
    table = _table()
    measured = table["kinds"].get(measured_as(finding.rule.id, finding.doubt, finding.models))
    if not measured or table["rules_version"] != RULES_VERSION or set(finding.models) - set(table["models"]):
        return None
    if finding.rule.verdict in ("unverifiable", "pending") or not finding.is_calibrated:
        return None
    hit_rate = measured["faithful"] if finding.supports else 1 - measured["faithful"]
    return CalibratedConfidence(hit_rate=round(hit_rate, 2), rows=measured["rows"], benchmark=table["benchmark"])


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads((files(__package__) / "hit_rates.json").read_text("utf-8"))
    return table
