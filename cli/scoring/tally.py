"""Counts right and wrong decisions, and turns the counts into percentages with 95% intervals."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from upheld.cli.scoring.decisions import ScoredRow

Z_95 = 1.959964


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass
class Share:
    hits: int = 0
    rows: int = 0

    def add(self, hit: bool) -> None:
        self.hits += hit
        self.rows += 1

    def estimate(self) -> Estimate | None:
        """With Wilson's interval, which stays sound near 0 and 100."""
        if not self.rows:
            return None
        centre = self.hits + Z_95**2 / 2
        spread = Z_95 * math.sqrt(self.hits * (self.rows - self.hits) / self.rows + Z_95**2 / 4)
        scale = 100 / (self.rows + Z_95**2)
        return Estimate(
            100 * self.hits / self.rows, max(0, (centre - spread) * scale), min(100, (centre + spread) * scale)
        )


@dataclass
class Score:
    caught: Share = field(default_factory=Share)
    passed: Share = field(default_factory=Share)
    verdict: Share = field(default_factory=Share)
    qualifier: Share = field(default_factory=Share)
    located: Share = field(default_factory=Share)
    unfinished: int = 0

    @classmethod
    def of(cls, rows: Iterable[ScoredRow]) -> Self:
        score = cls()
        for row in rows:
            score.add(row)
        return score

    def add(self, row: ScoredRow) -> None:
        label, decision = row.label, row.decision
        (self.passed if label.good else self.caught).add(row.is_right())
        if label.spans and not label.good:
            self.located.add(decision.located)
        if label.contradicted:
            self.verdict.add(decision.contradicted)
        if label.qualifier_lost:
            self.qualifier.add(decision.qualifier_lost)
        self.unfinished += decision.let_through is None

    def figures(self) -> dict[str, int | Estimate | None]:
        return {
            "n": self.caught.rows + self.passed.rows,
            "caught": self.caught.estimate(),
            "passed": self.passed.estimate(),
            "balanced": self._balanced(),
            "f1": self._f1(),
            "verdict": self.verdict.estimate(),
            "qualifier": self.qualifier.estimate(),
            "unfinished": self.unfinished,
            "located": self.located.estimate(),
        }

    def _balanced(self) -> Estimate | None:
        """The two rates rest on different rows, so their margins add in quadrature."""
        caught, passed = self.caught.estimate(), self.passed.estimate()
        if caught is None or passed is None:
            return None
        mean = (caught.value + passed.value) / 2
        below = math.hypot(caught.value - caught.low, passed.value - passed.low) / 2
        above = math.hypot(caught.high - caught.value, passed.high - passed.value) / 2
        return Estimate(mean, mean - below, mean + above)

    def _f1(self) -> Estimate | None:
        """F1 is 2J / (1 + J), where J is a plain share: bad rows stopped, of all that are bad or stopped."""
        overlap = Share(self.caught.hits, self.caught.rows + self.passed.rows - self.passed.hits).estimate()
        return Estimate(*(200 * j / (100 + j) for j in overlap)) if overlap and self.caught.rows else None


class RuleCount(NamedTuple):
    false_alarms: int
    alone: int
    caught: int


def by_group(rows: Sequence[ScoredRow]) -> dict[str, list[ScoredRow]]:
    """Data sets in the order that they appear, then pools."""
    groups: dict[str, list[ScoredRow]] = {row.label.groups[0]: [] for row in rows}
    for row in rows:
        for group in row.label.groups:
            groups.setdefault(group, []).append(row)
    return groups


def rule_counts(rows: Sequence[ScoredRow]) -> dict[str, RuleCount]:
    """In stopped rows, most false alarms first."""
    stopped = [(row.label.good, row.decision.rules) for row in rows if row.decision.let_through is False]
    alarms = Counter(rule for good, rules in stopped if good for rule in rules)
    alone = Counter(rule for good, rules in stopped if good and len(rules) == 1 for rule in rules)
    caught = Counter(rule for good, rules in stopped if not good for rule in rules)
    names = sorted(alarms | caught, key=lambda rule: (-alarms[rule], rule))
    return {rule: RuleCount(alarms[rule], alone[rule], caught[rule]) for rule in names}
