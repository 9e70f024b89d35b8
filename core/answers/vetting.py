"""Puts what the model wrote through the verifier, and keeps account of what did not pass."""

import time
from collections.abc import Callable
from typing import Any

from upheld.core.schema.answers import AnswerRequest, DroppedClaim
from upheld.core.schema.request import QuotedClaim, VerifyRequest
from upheld.core.schema.result import Claim, Result, Verdict

# The verifier needs a positive budget, and with this one leaves the claims pending.
NO_TIME = 1e-6


class Vetting:
    def __init__(
        self, request: AnswerRequest, verify: Callable[[VerifyRequest], Result], deadline: float, longest_answer: int
    ) -> None:
        self._request = request
        self._verify = verify
        self._deadline = deadline
        self._longest_answer = longest_answer
        self.discarded_quotes = 0
        self.dropped: list[DroppedClaim] = []
        self.results: list[Result] = []

    def survivors(self, proposed: list[QuotedClaim]) -> list[tuple[QuotedClaim, Claim]]:
        """The claims that pass together. One can lean on another, so after a loss the rest are checked again."""
        while proposed:
            result = self._check(claims=proposed)
            # A later pass meets the same quotes again.
            self.discarded_quotes = max(self.discarded_quotes, result.discarded_quotes)
            checked = list(zip(proposed, result.claims, strict=True))
            failed = [_dropped(claim, proposal.source) for proposal, claim in checked if not claim.passed]
            if not failed:
                return checked
            self.dropped += failed
            proposed = [proposal for proposal, claim in checked if claim.passed]
        return []

    def whole_answer(self, text: str) -> list[Claim]:
        """The claims of a text that can be shown only whole; none if any part of it does not pass."""
        if len(text) > self._longest_answer:
            self.dropped.append(_withheld("unverifiable", "too_long"))
            return []
        result = self._check(answer=text)
        self.discarded_quotes += result.discarded_quotes
        failed = [_withheld(claim.verdict, _reason(claim)) for claim in result.claims if not claim.passed]
        # A question or an aside states nothing, but can still be what a planted instruction wanted the reader to see.
        failed += [_withheld("unverifiable", part.verdict) for part in result.non_claims]
        self.dropped += failed
        return [] if failed else result.claims

    def _check(self, **subject: Any) -> Result:
        request = self._request
        seconds = max(self._deadline - time.monotonic(), NO_TIME)
        budget = request.options.budget.model_copy(update={"max_seconds": seconds})
        # Code adds the citations afterwards, so the model's text need not hold any.
        options = request.options.model_copy(update={"budget": budget, "require_citations": False, "repair": False})
        result = self._verify(
            VerifyRequest(question=request.question, sources=request.sources, options=options, **subject)
        )
        self.results.append(result)
        return result


def _dropped(claim: Claim, source_id: str) -> DroppedClaim:
    return DroppedClaim(
        text=claim.text,
        source_id=source_id,
        verdict=claim.verdict,
        reason=_reason(claim),
        explanation=claim.explanation,
    )


def _withheld(verdict: Verdict, reason: str) -> DroppedClaim:
    """A part of a refused value. The verifier's explanation goes with its text, since it can quote it."""
    explanation = f"A part of the structured value's answer did not pass ({reason}), so the value was discarded."
    return DroppedClaim(text="", source_id=None, verdict=verdict, reason=reason, explanation=explanation)


def _reason(claim: Claim) -> str:
    return claim.failure_reason or claim.verdict
