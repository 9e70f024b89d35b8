"""What rounds ask of a judge."""

from collections.abc import Sequence
from typing import Protocol

from upheld.core.analysis.analysis import Analysis
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding
from upheld.core.schema.result import Check

PENDING = {
    "deadline": Finding(Rule.DEADLINE, "The judge did not answer in time, so the claim was not checked."),
    "budget": Finding(Rule.BUDGET, "The request's budget ran out before this claim was checked."),
    "judge_unavailable": Finding(
        Rule.JUDGE_UNAVAILABLE, "The judge could not be reached, so the claim was not checked."
    ),
    "malformed_verdict": Finding(
        Rule.MALFORMED_VERDICT, "The judge's reply could not be read, so the claim was not checked."
    ),
}


class Judge(Protocol):
    def size(self, analyses: Sequence[Analysis]) -> int:
        """The characters that judging them together would send."""

    def judge(self, analyses: Sequence[Analysis], seconds: float) -> list[Finding]:
        """A finding for each, in order; a pending one where the check did not run."""


def score_check(finding: Finding, score: float, claim_text: str | None = None) -> Check:
    verdict = finding.rule.verdict
    return Check(
        kind="judge",
        result="pass" if verdict == "supported" else "abstain" if verdict == "unverifiable" else "fail",
        detail="The judge's score for support."
        if verdict in ("supported", "unverifiable")
        else "The judge's score against the claim.",
        claim_text=claim_text,
        score=round(score, 3),
        score_kind="verifier_score_not_probability",
    )
