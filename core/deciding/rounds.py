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
        """Leaves every scope with a finding. The last judge also gets what a rule or a judge is unsure of."""
        scopes = [scoped for check in checks for scoped in check.scopes]
        for scoped in scopes if not self.judges else ():
            scoped.finding = scoped.finding or without_a_judge(scoped.analysis)
        for judge in self.judges:
            is_last = judge is self.judges[-1]
            unsettled = [one for one in scopes if not one.finding or (is_last and one.finding.wants_second_opinion)]
            for group in self._within_caps(judge, unsettled):
                late = self._ask(judge, group)
                half = (len(late) + 1) // 2
                for part in filter(None, (late[:half], late[half:])):
                    self._ask(judge, part)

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
        for scoped in scopes:
            size = judge.size([one.analysis for one in (*group, scoped)])
            if group and (len(group) == self.settings.round_pairs or size > self.settings.round_chars):
                yield group
                group = []
            group.append(scoped)
        if group:
            yield group
