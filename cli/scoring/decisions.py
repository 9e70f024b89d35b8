"""What a result decided about a row, and what it would have decided under another strictness."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from upheld.cli.errors import InputError
from upheld.cli.scoring.labels import Label
from upheld.core.schema.result import DOUBT_LIMITS

Json = Mapping[str, Any]

# Labels say nothing of citation markers.
LET_THROUGH = ("allow", "cite_required")


@dataclass(frozen=True, slots=True)
class Decision:
    """`let_through` is None for a row that was not completed, which is wrong whatever its label."""

    let_through: bool | None = None
    contradicted: bool = False
    qualifier_lost: bool = False
    located: bool = False
    rules: frozenset[str] = frozenset()
    """Those of the failed claims."""
    doubt: float = math.inf
    """The row is let through under any limit above this. Infinite, of either sign, where no limit matters."""


class ScoredRow(NamedTuple):
    id: str
    label: Label
    decision: Decision

    def is_right(self, limit: float | None = None) -> bool:
        """As it was run, or as it would be under that limit of doubt."""
        if limit is None or self.decision.let_through is None:
            return self.decision.let_through == self.label.good
        return (self.decision.doubt < limit) == self.label.good


def score_rows(labels: Mapping[str, Label], lines: Iterable[Json]) -> list[ScoredRow]:
    decisions = {
        custom_id: _decision(line.get("result") or {}, labels[custom_id])
        for line in lines
        if "custom_id" in line and (custom_id := str(line["custom_id"])) in labels
    }
    if not decisions:
        raise InputError("No result has the custom_id of a labelled row.")
    return [ScoredRow(custom_id, label, decisions.get(custom_id, Decision())) for custom_id, label in labels.items()]


def failed_claims(result: Json) -> list[Json]:
    return [claim for claim in result.get("claims", []) if claim.get("verdict") not in (None, "supported", "pending")]


def _decision(result: Json, label: Label) -> Decision:
    claims, failed = result.get("claims", []), failed_claims(result)
    let_through = result.get("release_recommendation") in LET_THROUGH if result.get("status") == "completed" else None
    places = [(claim.get("answer_start", 0), claim.get("answer_end", 0)) for claim in failed]
    return Decision(
        let_through,
        contradicted=any(claim.get("verdict") == "contradicted" for claim in claims),
        qualifier_lost=any(claim.get("failure_reason") == "qualifier_loss" for claim in claims),
        located=let_through is False
        and any(a < span.end and span.start < b for a, b in places for span in label.spans),
        rules=frozenset(claim.get("provenance", {}).get("rule_id", "unknown") for claim in failed),
        doubt=_deciding_doubt(result, bool(let_through)),
    )


def _deciding_doubt(result: Json, let_through: bool) -> float:
    options = result.get("options") or {}
    limit = DOUBT_LIMITS[options.get("strictness", "balanced")]
    doubts: dict[str | None, list[float]] = {}
    for part in (*result.get("claims", []), *result.get("non_claims", [])):
        doubt, passed = part.get("doubt"), part.get("verdict") in ("supported", "not_a_claim")
        if doubt is None or (doubt < limit) != passed:
            # Code or an LLM had the last word.
            doubt = -math.inf if passed else math.inf
        doubts.setdefault(_threshold_for(part), []).append(doubt)
    deciding = -math.inf
    for threshold, counted in doubts.items():
        tolerated = options.get("thresholds", {}).get(threshold, 0)
        deciding = max([deciding, *sorted(counted, reverse=True)[tolerated : tolerated + 1]])
    if (deciding < limit) != let_through:
        # Something other than its claims decided the row.
        return -math.inf if let_through else math.inf
    return deciding


def _threshold_for(part: Json) -> str | None:
    """The option that may tolerate its failure. One that passed narrowly would fail narrowly, as unverifiable."""
    if part.get("verdict") == "contradicted" or part.get("failure_reason") == "qualifier_loss":
        return None
    return "max_unsupported" if part.get("verdict") in ("unsupported", "partially_supported") else "max_unverifiable"
