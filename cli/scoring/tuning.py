"""What each strictness would do on the labelled rows, and which one meets a goal."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from upheld.cli.scoring.decisions import ScoredRow
from upheld.cli.scoring.tally import Z_95, Estimate, Share
from upheld.core.schema.result import DOUBT_LIMITS

FOLDS = 10
FEWEST_ROWS = 30
# With enough rows, the interval of `passed` reaches no further than this either way.
USEFUL_MARGIN = 0.05
STRICTEST_FIRST = sorted(DOUBT_LIMITS, key=DOUBT_LIMITS.__getitem__)


class Rates(NamedTuple):
    caught: Estimate | None
    passed: Estimate | None


@dataclass(frozen=True, slots=True)
class Advice:
    """`held_out` scores each row under the strictness that the other folds chose, or the nearest to the goal."""

    pass_at_least: float
    strictness: str | None
    held_out: Rates
    warnings: list[str]


def rates_at(rows: Sequence[ScoredRow], limit: float) -> Rates:
    return _rates([(row, limit) for row in rows])


def by_strictness(rows: Sequence[ScoredRow]) -> dict[str, Rates]:
    return {name: rates_at(rows, limit) for name, limit in DOUBT_LIMITS.items()}


def is_tunable(rows: Sequence[ScoredRow]) -> bool:
    return any(math.isfinite(row.decision.doubt) for row in rows)


def advise(rows: Sequence[ScoredRow], goal: float) -> Advice:
    # Folds go by a hash, so that the order of a file does not matter, and share out good and bad rows evenly.
    shuffled = sorted(rows, key=lambda row: (row.label.good, hashlib.sha256(row.id.encode()).digest()))
    tried: list[tuple[ScoredRow, float]] = []
    for fold in range(FOLDS):
        others = [row for position, row in enumerate(shuffled) if position % FOLDS != fold]
        limit = DOUBT_LIMITS[_strictest_for(others, goal) or STRICTEST_FIRST[-1]]
        tried += [(row, limit) for row in shuffled[fold::FOLDS]]
    chosen, held_out = _strictest_for(rows, goal), _rates(tried)
    warnings = _too_few(rows, goal)
    if chosen and held_out.passed and held_out.passed.low < goal:
        warnings.append(f"The goal is not assured: on new rows, as few as {held_out.passed.low:.0f}% may pass.")
    return Advice(goal, chosen, held_out, warnings)


def _strictest_for(rows: Sequence[ScoredRow], goal: float) -> str | None:
    # Where strictness changes nothing on these rows, they give no reason to leave the default.
    for name in STRICTEST_FIRST if is_tunable(rows) else ["balanced"]:
        if (passed := rates_at(rows, DOUBT_LIMITS[name]).passed) and passed.value >= goal:
            return name
    return None


def _too_few(rows: Sequence[ScoredRow], goal: float) -> list[str]:
    good = sum(row.label.good for row in rows)
    share = goal / 100
    needed = max(FEWEST_ROWS, math.ceil(Z_95**2 * share * (1 - share) / USEFUL_MARGIN**2))
    if good >= needed and len(rows) - good >= FEWEST_ROWS:
        return []
    have = f"{good:,} good and {len(rows) - good:,} bad"
    return [f"Too few rows to rely on: {have}. Label at least {needed} good and {FEWEST_ROWS} bad ones."]


def _rates(tried: Sequence[tuple[ScoredRow, float]]) -> Rates:
    caught, passed = Share(), Share()
    for row, limit in tried:
        (passed if row.label.good else caught).add(row.is_right(limit))
    return Rates(caught.estimate(), passed.estimate())
