"""The one place where a claim's findings become its verdict."""

from dataclasses import replace

from upheld.core.claims.markers import Marker
from upheld.core.deciding.claim_check import ClaimCheck, ScopedCheck
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, SourceSpan
from upheld.core.rules.text import NO_EVIDENCE
from upheld.core.schema.result import Check, Citation, Verdict

CITATION_MISMATCH = "citation_mismatch"
_CARRIES_A_PART = 0.5


def decide(claim: ClaimCheck, answer: str) -> tuple[Finding, list[Citation]]:
    findings = [_found(scoped) for scoped in claim.scopes]
    if pending := next((finding for finding in findings if finding.rule.verdict == "pending"), None):
        # A contradiction by the current sources stands whatever the other checks would have said.
        current = _found(claim.current)
        return (current if current.contradicts else pending), []
    if _found(claim.current).rule is Rule.JUDGE_NO_CLAIM:
        # What a superseded source carries is a claim, whatever a judge makes of it with no evidence in sight.
        if not (claim.superseded and _found(claim.superseded).rule is Rule.JUDGE_SUPPORTS):
            return _found(claim.current), []
        claim.current.finding = NO_EVIDENCE
    finding = _with_cited_support(claim, _over_time(claim))
    citations = [_citation(claim, finding, marker, answer) for marker in claim.statement.markers]
    markers = zip(claim.statement.markers, citations, strict=True)
    opposed = [
        claim.cited[marker.source]
        for marker, citation in markers
        if marker.source is not None and citation.verdict == "contradicted"
    ]
    for scoped in filter(None, [*opposed, claim.dissenting]):
        finding = _despite(claim, finding, _found(scoped))
    if claim.quote:
        finding = _with_quote(finding, claim.quote)
    return replace(finding, discarded_quotes=sum(found.discarded_quotes for found in findings)), citations


def _found(scoped: ScopedCheck) -> Finding:
    assert scoped.finding is not None
    return scoped.finding


def _over_time(claim: ClaimCheck) -> Finding:
    """A superseded source counts only where no current one carries the claim."""
    current = _found(claim.current)
    old = _found(claim.superseded) if claim.superseded else None
    if old is None or (current.supports and not claim.quote):
        return current
    if not old.supports:
        return old if claim.quote or current.rule is Rule.NO_EVIDENCE else current
    old_spans = tuple(replace(span, role="related") for span in old.spans)
    if current.contradicts:
        explanation = f"Only a superseded source says this. {current.explanation}"
        return replace(current, rule=Rule.SUPERSEDED, explanation=explanation, spans=current.spans + old_spans)
    if current.rule is Rule.NEEDS_MODEL:
        return current
    explanation = (
        "The quoted source is superseded." if current.supports else "Only a superseded source carries the claim."
    )
    return replace(old, rule=Rule.ONLY_SUPERSEDED, explanation=explanation)


def _with_cited_support(claim: ClaimCheck, finding: Finding) -> Finding:
    """A judge that was unsure among several sources' passages may be sure of the cited source's alone."""
    if finding.resolved_by == "code" or finding.rule not in (Rule.JUDGE_ABSTAINS, Rule.JUDGE_NO_SUPPORT) or claim.quote:
        return finding
    current = (scoped for source, scoped in claim.cited.items() if source not in claim.request.index.superseded)
    return next((_found(scoped) for scoped in current if _found(scoped).supports), finding)


def _citation(claim: ClaimCheck, finding: Finding, marker: Marker, answer: str) -> Citation:
    verdict, reason = _cited_verdict(claim, finding, marker.source)
    return Citation(
        marker=marker.range.of(answer),
        answer_start=marker.range.start,
        answer_end=marker.range.end,
        source_id=None if marker.source is None else claim.request.index.sources[marker.source].id,
        verdict=verdict,
        failure_reason=reason,
    )


def _cited_verdict(claim: ClaimCheck, finding: Finding, source: int | None) -> tuple[Verdict, str | None]:
    if source is None:
        return "unsupported", "unknown_source"
    scoped = claim.cited[source]
    own = _found(scoped)
    if own.supports and source in claim.request.index.superseded:
        return "partially_supported", "superseded_source"
    if own.supports or not finding.supports or scoped is claim.current:
        return own.rule.verdict, own.rule.reason
    # The claim is supported, but not by this source alone: does it carry a part, or nothing?
    is_needed = source in claim.current.needed_sources
    if own.contradicts and not is_needed:
        return "contradicted", own.rule.reason
    shares_the_load = len(claim.cited) > 1 and scoped.analysis.grounding.evidence.coverage >= _CARRIES_A_PART
    if is_needed or (shares_the_load and own.rule is not Rule.JUDGE_NO_SUPPORT):
        return "partially_supported", "partial_support"
    return "unsupported", CITATION_MISMATCH


def _despite(claim: ClaimCheck, finding: Finding, dissent: Finding) -> Finding:
    """Support does not stand against a current source that says otherwise."""
    index = claim.request.index
    against = tuple(
        span for span in dissent.spans if span.role == "contradicts" and span.source not in index.superseded
    )
    if finding.supports and dissent.rule is Rule.NEEDS_MODEL:
        return dissent
    if not (finding.supports and against):
        return finding
    explanation = f"One source carries the claim, but source {index.sources[against[0].source].id} conflicts with it."
    judged = dissent if dissent.models else finding
    return replace(judged, rule=Rule.SOURCES_CONFLICT, explanation=explanation, spans=finding.spans + against)


def _with_quote(finding: Finding, quote: SourceSpan) -> Finding:
    """The caller's own quote comes first among the spans."""
    own = replace(quote, role="supports" if finding.supports else "related")
    check = Check(kind="quote", result="pass", detail=f"The quote was found ({quote.match_type} match).")
    others = tuple(
        span for span in finding.spans if (span.source, span.range, span.role) != (own.source, own.range, own.role)
    )
    return replace(finding, spans=(own, *others), checks=(check, *finding.checks))
