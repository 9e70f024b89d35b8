"""Writes findings out as the claims of a result."""

from collections.abc import Iterator, Sequence
from functools import cache

import regex

from upheld.core.claims.statement import Statement
from upheld.core.deciding.confidence import measured_confidence
from upheld.core.deciding.reading import set_aside
from upheld.core.deciding.verdict import CITATION_MISMATCH
from upheld.core.hashing import content_hash
from upheld.core.rules.finding import Finding, SourceSpan
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import Check, Citation, Claim, NonClaim, Provenance, Span
from upheld.core.text.ranges import Range, gaps

CITATION_MISSING = "citation_missing"
_LINE_WITH_WORDS = regex.compile(r"[^\r\n]+")


class Reporter:
    def __init__(self, request: VerifyRequest, salt: str) -> None:
        self._request = request
        self._answer = request.answer_text
        self._ids = {source.id: position for position, source in enumerate(request.sources)}
        self._hash = cache(lambda position: content_hash(salt, request.sources[position].text))

    def claim(self, index: int, statement: Statement, finding: Finding, citations: Sequence[Citation] = ()) -> Claim:
        reason, explanation, checks = finding.rule.reason, finding.explanation, list(finding.checks)
        if finding.supports and (fault := self._citation_fault(citations)):
            reason, explanation = fault
            checks.append(Check(kind="citations", result="fail", detail=explanation))
        return Claim(
            index=index,
            text=statement.range.of(self._answer),
            answer_start=statement.range.start,
            answer_end=statement.range.end,
            verdict=finding.rule.verdict,
            failure_reason=reason,
            passed=finding.supports and reason is None,
            explanation=explanation,
            resolved_by=None if finding.rule.verdict == "pending" else finding.resolved_by,
            doubt=finding.doubt,
            calibrated_confidence=measured_confidence(finding),
            citations=list(citations),
            provenance=Provenance(
                spans=[self._span(span) for span in finding.spans],
                qualifiers=list(finding.qualifiers),
                checks=checks,
                rule_id=finding.rule.id,
                model_used=bool(finding.models),
                models=list(finding.models),
                prompt_versions=list(finding.prompt_versions),
            ),
        )

    def carried_over(self, claim: Claim) -> Claim:
        """A claim decided by an earlier attempt, whose salt may have been another."""
        claim = claim.model_copy(deep=True)
        for span in claim.provenance.spans:
            span.source_hash = self._hash(self._ids[span.source_id])
        return claim

    def non_claim(self, place: Range, *, checked: bool = True, doubt: float | None = None) -> NonClaim:
        text = place.of(self._answer)
        return NonClaim(text=text, answer_start=place.start, answer_end=place.end, checked=checked, doubt=doubt)

    def between(self, statements: Sequence[Statement]) -> Iterator[NonClaim]:
        """What was set aside, and mark-up with words in it, so that no word of the answer goes unreported."""
        unread = set_aside(self._request)
        yield from (self.non_claim(place, checked=False) for place in unread)
        for gap in gaps(sorted([*unread, *(statement.range for statement in statements)]), len(self._answer)):
            for line in _LINE_WITH_WORDS.finditer(self._answer, *gap):
                if regex.search(r"\w", line[0]):
                    yield self.non_claim(Range(*line.span()).trimmed(self._answer))

    def _citation_fault(self, citations: Sequence[Citation]) -> tuple[str, str] | None:
        for citation in citations:
            if citation.source_id is None:
                return CITATION_MISMATCH, f"The claim is supported, but {citation.marker} names no source."
            if citation.verdict not in ("supported", "partially_supported"):
                return CITATION_MISMATCH, f"The claim is supported, but not by the cited source {citation.source_id}."
        if self._request.options.require_citations and not citations and self._request.claims is None:
            return CITATION_MISSING, "The claim is supported, but has no citation marker."
        return None

    def _span(self, span: SourceSpan) -> Span:
        source = self._request.sources[span.source]
        return Span(
            source_id=source.id,
            start=span.range.start,
            end=span.range.end,
            quote=span.range.of(source.text),
            match_type=span.match_type,
            role=span.role,
            source_hash=self._hash(span.source),
        )
