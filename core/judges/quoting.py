"""Holds an LLM judge to the sources: code locates its quotes, recomputes its formulas, and words the finding."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.grounding import Grounding, RequestContext
from upheld.core.judges import reasons
from upheld.core.judges.base import PENDING, score_check
from upheld.core.judges.briefing import Brief, Briefing
from upheld.core.judges.locating import Place, locate
from upheld.core.judges.remote import Opinion, PendingReason, Query, Quote, RemoteJudge
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.figures import figure_not_found
from upheld.core.rules.finding import Finding, SourceSpan, quoted
from upheld.core.rules.opinions import unbacked_opinion
from upheld.core.rules.order import with_passed_checks
from upheld.core.rules.text import NO_EVIDENCE
from upheld.core.schema.result import Check, Qualifier, SpanRole
from upheld.core.settings import CoreSettings
from upheld.core.text.markup import plain
from upheld.core.text.quotes import QuoteFinder
from upheld.core.text.words import Word, read_terms

# A judge that obeys a planted instruction can still quote something real, but not something relevant.
_LEAST_SHARED = 0.2
# A longer fault may hold a name or a figure without being about it.
_MOST_TERMS_OF_ONE_KIND = 3
_NO_QUOTE = Finding(Rule.QUOTE_NOT_FOUND, "The judge gave no quote that could be found in the evidence.")


class QuotingJudge:
    """Serves one request."""

    def __init__(self, judge: RemoteJudge, request: RequestContext, settings: CoreSettings) -> None:
        self._remote = judge
        self._briefing = Briefing(request, settings.round_chars)
        self._threshold = settings.judge_threshold
        self._briefs: WeakKeyDictionary[Analysis, Brief] = WeakKeyDictionary()

    def size(self, analyses: Sequence[Analysis]) -> int:
        queries = [self._brief(analysis).query for analysis in analyses]
        texts = {text for query in queries for text in query.texts}
        shared = self._briefing.conversation.size + sum(len(text.name) + len(text.text) for text in texts)
        return shared + sum(query.size for query in queries)

    def judge(self, analyses: Sequence[Analysis], seconds: float) -> list[Finding]:
        ends_at = time.monotonic() + seconds
        opinions = self._ask({analysis: self._brief(analysis).query for analysis in analyses}, seconds)
        # "No claim" needs no quote, so where a source tries to steer the judge, it must also be said without them.
        opinions |= self._ask(
            {
                analysis: Query(self._brief(analysis).query.claim, ())
                for analysis, opinion in opinions.items()
                if isinstance(opinion, Opinion) and opinion.verdict == "no_claim" and _is_tampered(analysis.grounding)
            },
            ends_at - time.monotonic(),
        )
        return [self._weigh(analysis, opinions[analysis]) for analysis in analyses]

    def _brief(self, analysis: Analysis) -> Brief:
        if analysis not in self._briefs:
            self._briefs[analysis] = self._briefing.brief(analysis)
        return self._briefs[analysis]

    def _ask(self, queries: dict[Analysis, Query], seconds: float) -> dict[Analysis, Opinion | PendingReason]:
        if not queries or seconds <= 0:
            return dict.fromkeys(queries, "deadline")
        opinions = self._remote.judge(self._briefing.conversation, list(queries.values()), seconds)
        return dict(zip(queries, opinions, strict=True))

    def _weigh(self, analysis: Analysis, opinion: Opinion | PendingReason) -> Finding:
        if isinstance(opinion, str):
            return PENDING[opinion]
        brief = self._brief(analysis)
        analysis = replace(analysis, formulas=opinion.formulas) if brief.query.hints.figures_not_found else analysis
        proposal = _Proposal(analysis, brief, opinion)
        finding = proposal.finding(self._threshold)
        if missing := None if finding.contradicts else figure_not_found(analysis):
            finding = missing
        else:
            check = score_check(finding, opinion.score, reasons.phrase(analysis.grounding, proposal.fault))
            finding = replace(finding, checks=(*finding.checks, check), resolved_by="llm")
        provenance = replace(
            finding,
            models=(self._remote.model,),
            prompt_versions=(self._remote.prompt_version,),
            discarded_quotes=sum(not places for places in proposal.located),
        )
        return with_passed_checks(analysis, provenance)


@dataclass(frozen=True)
class _Proposal:
    """An opinion, and how much of it code can find. Nothing that the judge wrote reaches a finding unlocated."""

    analysis: Analysis
    brief: Brief
    opinion: Opinion

    @cached_property
    def located(self) -> list[list[Place]]:
        """For each quote."""
        return [self._locate(quote) for quote in self.opinion.quotes]

    @cached_property
    def places(self) -> list[Place]:
        return [place for places in self.located for place in places if place.is_in_scope]

    @cached_property
    def fault(self) -> list[Word]:
        """The words of the claim that the judge names."""
        statement = self.analysis.grounding.statement
        names_claim = self.opinion.verdict in ("contradicted", "partially_supported", "unsupported")
        found = QuoteFinder(statement.text).find(plain(self.opinion.fault), "lenient") if names_claim else None
        return [word for word in statement.words if found and found.start <= word.start < found.end]

    def finding(self, threshold: float) -> Finding:
        grounding, verdict = self.analysis.grounding, self.opinion.verdict
        is_sure = self.opinion.score >= threshold
        if verdict == "no_claim" and is_sure and self.analysis.may_assert_nothing:
            return reasons.NO_CLAIM
        if not self.analysis.has_evidence:
            return NO_EVIDENCE
        if not is_sure or verdict == "unverifiable":
            return reasons.abstention(grounding, self._spans("related"))
        if verdict == "no_claim":
            explanation = "The judge saw no claim here, but the text holds something that must be checked."
            return Finding(Rule.JUDGE_ABSTAINS, explanation, self._spans("related"))
        if verdict == "unsupported":
            return unbacked_opinion(grounding) or reasons.no_support(self._spans("related"))
        if verdict == "qualifier_dropped":
            return self._qualifier_loss()
        if not self.places:
            return _NO_QUOTE
        return {
            "supported": self._support,
            "partially_supported": self._partial_support,
            "contradicted": self._contradiction,
            "sources_disagree": self._conflict,
        }[verdict]()

    def _support(self) -> Finding:
        if self._is_relevant():
            return reasons.support(self._spans("supports"))
        explanation = "The judge's quote has too little in common with the claim."
        return Finding(Rule.JUDGE_ABSTAINS, explanation, self._spans("related"))

    def _is_relevant(self) -> bool:
        grounding = self.analysis.grounding
        statement, request = grounding.statement, grounding.request
        passages = [passage for place in self.places for passage in place.passages]
        terms = set(read_terms(" ".join(map(self._text, self.places)))).union(*map(grounding.terms_around, passages))
        if _is_tampered(grounding):
            return grounding.share_held(terms) >= _LEAST_SHARED
        # A free paraphrase or a translation may share no word with its evidence, but what stands around it does.
        around = request.statements_holding.keys() | request.question.terms.keys() | statement.all_terms.keys()
        return not terms.isdisjoint(around) or any(passage.language != statement.language for passage in passages)

    def _partial_support(self) -> Finding:
        missing = reasons.phrase(self.analysis.grounding, self.fault)
        rest = f"part of the claim, but not {quoted(missing)}" if missing else "only part of the claim"
        return Finding(Rule.JUDGE_PARTIAL, f"The sources carry {rest}.", self._spans("supports"))

    def _contradiction(self) -> Finding:
        grounding, place = self.analysis.grounding, self.places[0]
        rule = Rule.JUDGE_CONFLICT
        if place.passages and 0 < sum(bool(word.term) for word in self.fault) <= _MOST_TERMS_OF_ONE_KIND:
            rule = reasons.contradiction(grounding, self.fault, place.passages[0]).rule
        words = reasons.phrase(grounding, self.fault)
        subject = f"The claim says {quoted(words)}, but" if words else "The claim conflicts with the evidence:"
        return Finding(rule, f"{subject} {self._says(place)}.", self._spans("contradicts"))

    def _conflict(self) -> Finding:
        agreeing, opposing = self.places[0], self.places[-1]
        if agreeing.span == opposing.span:
            return reasons.abstention(self.analysis.grounding, self._spans("related"))
        explanation = f"The evidence disagrees: {self._says(agreeing)}, but {self._says(opposing)}."
        spans = (agreeing.span, replace(opposing.span, role="contradicts"))
        return Finding(
            Rule.SOURCES_CONFLICT, explanation, spans, (Check(kind="sources", result="fail", detail=explanation),)
        )

    def _qualifier_loss(self) -> Finding:
        named = Quote(self.places[0].span.source if self.places else None, self.opinion.fault)
        place = next(iter(self._locate(named) or self.places), None)
        if place is None:
            return _NO_QUOTE
        words = self._text(place)
        known = (one.type for one in self.analysis.qualifiers if one.text in words or words in one.text)
        qualifier = Qualifier(type=next(known, "condition"), source_text=words, status="dropped")
        explanation = f"The claim leaves out {quoted(words)}, which {self._name(place)} attaches to it."
        check = Check(kind="qualifiers", result="fail", detail=explanation, source_text=words)
        related = (span for span in self._spans("related") if span.range != place.span.range)
        spans = (replace(place.span, role="qualifies"), *related)
        return Finding(Rule.JUDGE_QUALIFIER, explanation, spans, (check,), (qualifier,))

    def _locate(self, quote: Quote) -> list[Place]:
        return locate(quote, self.brief.extracts, self.analysis.grounding.request.options.match)

    def _spans(self, role: SpanRole) -> tuple[SourceSpan, ...]:
        return tuple(dict.fromkeys(replace(place.span, role=role) for place in self.places))

    def _text(self, place: Place) -> str:
        return plain(place.span.range.of(self.analysis.grounding.request.index.sources[place.span.source].text))

    def _name(self, place: Place) -> str:
        return f"source {self.analysis.grounding.request.index.sources[place.span.source].id}"

    def _says(self, place: Place) -> str:
        return f"{self._name(place)} says {quoted(self._text(place))}"


def _is_tampered(grounding: Grounding) -> bool:
    """Text that addresses the checker is never shown, but more of it may have gone unrecognised."""
    return any(grounding.request.index.ignored)
