"""Sends what the rules leave open to the judges, in rounds of bounded size and time."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from upheld.core.deciding.claim_check import ClaimCheck, ScopedCheck
from upheld.core.judges.base import PENDING, Judge
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.order import without_a_judge
from upheld.core.settings import CoreSettings


@dataclass(frozen=True)
class Rounds:
    judges: Sequence[Judge]
    settings: CoreSettings
    ends_at: float
    """When the request's time budget runs out, on the monotonic clock."""

    @property
    def seconds_left(self) -> float:
        return self.ends_at - time.monotonic()

    def settle(self, checks: Iterable[ClaimCheck]) -> None:
        """Leaves every scope with a finding. A later judge gets only what the one before is unsure of."""
        scopes = [scoped for check in checks for scoped in check.scopes if scoped.finding is None]
        for scoped in scopes if not self.judges else ():
            scoped.finding = without_a_judge(scoped.analysis)
        for judge in self.judges:
            for group in self._within_caps(judge, scopes):
                late = self._ask(judge, group)
                half = (len(late) + 1) // 2
                for part in filter(None, (late[:half], late[half:])):
                    self._ask(judge, part)
            scopes = [scoped for scoped in scopes if scoped.finding and scoped.finding.wants_second_opinion]

    def _ask(self, judge: Judge, scopes: list[ScopedCheck]) -> list[ScopedCheck]:
        """Returns the views that missed the deadline."""
        seconds = min(self.settings.round_deadline_seconds, self.seconds_left)
        findings = (
            judge.judge([scoped.analysis for scoped in scopes], seconds)
            if seconds > 0
            else [PENDING["budget"]] * len(scopes)
        )
        for scoped, finding in zip(scopes, findings, strict=True):
            scoped.finding = PENDING["budget"] if finding.rule is Rule.DEADLINE and self.seconds_left <= 0 else finding
        return [scoped for scoped in scopes if scoped.finding is PENDING["deadline"]]

    def _within_caps(self, judge: Judge, scopes: list[ScopedCheck]) -> Iterator[list[ScopedCheck]]:
        group: list[ScopedCheck] = []
        characters = 0
        for scoped in scopes:
            size = judge.size(scoped.analysis)
            if group and (len(group) == self.settings.round_pairs or characters + size > self.settings.round_chars):
                yield group
                group, characters = [], 0
            group.append(scoped)
            characters += size
        if group:
            yield group
