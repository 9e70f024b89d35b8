"""All that is asked about one claim: of the current sources, of superseded ones, and of each that it cites."""

from dataclasses import dataclass

from upheld.core.analysis.analysis import Analysis, analyse
from upheld.core.analysis.conflicts import possible_dissenter
from upheld.core.analysis.grounding import RequestContext
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, SourceSpan
from upheld.core.rules.order import veto
from upheld.core.schema.request import QuotedClaim
from upheld.core.schema.result import Check
from upheld.core.sources.index import Scope
from upheld.core.text.ranges import Range

# A true quote from the wrong row, or from one of two sources that disagree, does not rescue a claim.
_WHATEVER_THE_QUOTE = (Rule.SOURCES_CONFLICT, Rule.SUPERSEDED, Rule.NUMBER_DIFFERS, Rule.DATE_DIFFERS)


@dataclass(eq=False)
class ScopedCheck:
    """A claim checked against some of the sources."""

    analysis: Analysis
    finding: Finding | None
    """None until a judge has read it."""

    @property
    def needed_sources(self) -> set[int]:
        return {passage.source for passage in self.analysis.grounding.evidence.needed}


class ClaimCheck:
    def __init__(self, position: int, request: RequestContext, quoted: QuotedClaim | None = None) -> None:
        self.statement = statement = request.statements[position]
        self.request = request
        self.quote: SourceSpan | None = None
        self.superseded: ScopedCheck | None = None
        self.dissenting: ScopedCheck | None = None
        self.cited: dict[int, ScopedCheck] = {}
        index = request.index
        analysis = analyse(request, position)
        self.current = ScopedCheck(analysis, veto(analysis))
        found, grounding = self.current.finding, self.current.analysis.grounding
        is_open = found is None or found.wants_second_opinion
        if is_open and grounding.evidence.picks and (other := possible_dissenter(grounding)):
            self.dissenting = self._check_within(index.overlapping(other.source, other.range))
        if quoted:
            self._narrow_to_quote(quoted)
        elif len(index.outdated):
            self.superseded = self._check_within(index.outdated)
        for source in dict.fromkeys(marker.source for marker in statement.markers if marker.source is not None):
            # Where the evidence comes from this source alone, its verdict is the claim's. An LLM reads more than picks.
            evidence = self.current.analysis.grounding.evidence
            read = [index.passages[at] for at in evidence.scope] if request.asks_llm else evidence.picks
            is_sole = {passage.source for passage in read} == {source}
            self.cited[source] = self.current if is_sole else self._check_within(index.within([source]))

    @property
    def scopes(self) -> list[ScopedCheck]:
        return list(dict.fromkeys(filter(None, [self.current, self.superseded, self.dissenting, *self.cited.values()])))

    def _check_within(self, scope: Scope) -> ScopedCheck:
        analysis = self.current.analysis.within(scope)
        return ScopedCheck(analysis, veto(analysis))

    def _narrow_to_quote(self, claim: QuotedClaim) -> None:
        """The claim must be carried by the passages that its quote touches, not merely by some source."""
        index = self.request.index
        source = next((at for at, source in enumerate(index.sources) if source.id == claim.source), None)
        if source is None:
            self.current.finding = Finding(
                Rule.UNKNOWN_SOURCE, "The quote names a source that the request does not have.", discarded_quotes=1
            )
            return
        finder, mode = index.finders[source], self.request.options.match
        located = finder.find(claim.quote, mode)
        if located is None:
            explanation = f"The quote is not in source {claim.source}."
            check = Check(kind="quote", result="fail", detail=explanation)
            self.current.finding = Finding(Rule.QUOTE_NOT_FOUND, explanation, checks=(check,), discarded_quotes=1)
            return
        self.quote = SourceSpan(source, Range(located.start, located.end), "supports", located.match_type)
        scoped = self._check_within(index.overlapping(source, self.quote.range))
        if index.is_outdated(source, self.quote.range):
            self.superseded = scoped
        elif not (self.current.finding and self.current.finding.rule in _WHATEVER_THE_QUOTE):
            self.current = scoped
