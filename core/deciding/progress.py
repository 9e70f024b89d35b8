"""What has been decided of an answer so far."""

from collections.abc import Sequence

from upheld.core.claims.statement import Statement
from upheld.core.deciding.release import assemble
from upheld.core.deciding.report import Reporter
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import Citation, Claim, NonClaim, ProviderCost, Result, Versions

_WAITING = Finding(Rule.WAITING, "The claim has not been checked yet.")


class Progress:
    """Every statement is a pending claim until it is decided, or found to assert nothing."""

    def __init__(
        self, request: VerifyRequest, statements: Sequence[Statement], request_id: str, salt: str, versions: Versions
    ) -> None:
        self._request, self._statements = request, statements
        self._request_id, self._salt, self._versions = request_id, salt, versions
        self._reporter = Reporter(request, salt)
        self._between = list(self._reporter.between(statements))
        self._decided: dict[int, Claim | NonClaim] = {}
        self._waiting: dict[int, Claim] = {}
        self._discarded_quotes = 0

    def resume(self, decided: Sequence[Claim], discarded_quotes: int) -> None:
        kept = {(claim.answer_start, claim.answer_end): claim for claim in decided if claim.verdict != "pending"}
        for at, statement in enumerate(self._statements):
            if statement.range in kept:
                self._decided[at] = self._reporter.carried_over(kept[statement.range])
        self._discarded_quotes = discarded_quotes

    def undecided(self) -> list[int]:
        return [at for at in range(len(self._statements)) if at not in self._decided]

    def record(self, at: int, finding: Finding, citations: Sequence[Citation] = ()) -> None:
        statement = self._statements[at]
        if finding.rule is Rule.JUDGE_NO_CLAIM:
            self._decided[at] = self._reporter.non_claim(statement.range, doubt=finding.doubt)
        else:
            self._decided[at] = self._reporter.claim(at, statement, finding, citations)
        self._discarded_quotes += finding.discarded_quotes

    def result(self, costs: Sequence[ProviderCost]) -> Result:
        parts = [self._decided.get(at) or self._pending(at) for at in range(len(self._statements))]
        claims = [part for part in parts if isinstance(part, Claim)]
        non_claims = [*self._between, *(part for part in parts if isinstance(part, NonClaim))]
        return assemble(
            [claim if claim.index == at else claim.model_copy(update={"index": at}) for at, claim in enumerate(claims)],
            sorted(non_claims, key=lambda part: part.answer_start),
            self._request.options.thresholds,
            request_id=self._request_id,
            salt=self._salt,
            versions=self._versions,
            discarded_quotes=self._discarded_quotes,
            costs=costs,
        )

    def _pending(self, at: int) -> Claim:
        if at not in self._waiting:
            self._waiting[at] = self._reporter.claim(at, self._statements[at], _WAITING)
        return self._waiting[at]
