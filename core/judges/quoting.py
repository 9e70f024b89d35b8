"""Holds an LLM judge to its quotes: code locates them, and the qualifier rule may overrule it."""

from collections.abc import Sequence
from dataclasses import replace

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.grounding import Grounding
from upheld.core.judges import reasons, remote
from upheld.core.judges.base import PENDING, score_check
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, SourceSpan
from upheld.core.rules.opinions import unbacked_opinion
from upheld.core.rules.order import with_passed_checks
from upheld.core.sources.passage import Passage, reading_order
from upheld.core.text.quotes import QuoteFinder
from upheld.core.text.ranges import Range

_CONTEXT_PASSAGES = 4
# A judge that obeys a planted instruction can still quote something real, but not something relevant.
_LEAST_SHARED = 0.2


class QuotingJudge:
    def __init__(self, judge: remote.RemoteJudge, question: str | None, threshold: float) -> None:
        self._remote = judge
        self._question = question
        self._threshold = threshold

    def size(self, analysis: Analysis) -> int:
        query = _query(analysis.grounding)
        return len(query.claim) + sum(len(passage.text) for passage in query.passages)

    def judge(self, analyses: Sequence[Analysis], seconds: float) -> list[Finding]:
        opinions = self._remote.judge(self._question, [_query(analysis.grounding) for analysis in analyses], seconds)
        return [
            PENDING[opinion] if isinstance(opinion, str) else self._weigh(analysis, opinion)
            for analysis, opinion in zip(analyses, opinions, strict=True)
        ]

    def _weigh(self, analysis: Analysis, opinion: remote.Opinion) -> Finding:
        grounding = analysis.grounding
        located = [span for quote in opinion.quotes if (span := _locate(grounding, quote))]
        finding = self._finding(grounding, opinion, located)
        overruled = finding.rule is Rule.QUALIFIER_DROPPED
        return with_passed_checks(
            analysis,
            replace(
                finding,
                checks=finding.checks if overruled else (*finding.checks, score_check(finding, opinion.score)),
                resolved_by="code" if overruled else "llm",
                models=(self._remote.model,),
                prompt_versions=(self._remote.prompt_version,),
                discarded_quotes=len(opinion.quotes) - len(located),
            ),
        )

    def _finding(self, grounding: Grounding, opinion: remote.Opinion, located: list[SourceSpan]) -> Finding:
        related = tuple(replace(span, role="related") for span in located)
        if opinion.score < self._threshold or opinion.verdict == "unverifiable":
            return reasons.abstention(grounding, related)
        if opinion.verdict == "unsupported":
            return unbacked_opinion(grounding) or reasons.no_support(related)
        quoted = [passage for passage in _shown(grounding) if any(_overlaps(passage, span) for span in located)]
        if not quoted:
            return Finding(Rule.QUOTE_NOT_FOUND, "The judge gave no quote that could be found in the evidence.")
        if opinion.verdict == "contradicted":
            finding = reasons.contradiction(grounding, reasons.faulty_words(grounding, ()), quoted[0])
            return replace(finding, spans=tuple(replace(span, role="contradicts") for span in located))
        if opinion.verdict == "partially_supported":
            return Finding(Rule.JUDGE_PARTIAL, "The sources carry only part of the claim.", tuple(located))
        if grounding.share_held(set[str]().union(*map(grounding.terms_around, quoted))) < _LEAST_SHARED:
            return Finding(Rule.JUDGE_ABSTAINS, "The judge's quote has too little in common with the claim.", related)
        return reasons.support(tuple(located))


def _shown(grounding: Grounding) -> list[Passage]:
    """An LLM can read more than the local model, so it also gets the runners-up."""
    shown = {*grounding.evidence.passages, *grounding.evidence.ranked[:_CONTEXT_PASSAGES]}
    return sorted(shown, key=reading_order)


def _as_shown(grounding: Grounding, passage: Passage) -> str:
    """Prose in the source's own characters, so that a copy of it can be located; a row with its column names."""
    if passage.cells:
        return f"{passage.label} {passage.text}".strip()
    return passage.range.of(grounding.request.index.sources[passage.source].text)


def _query(grounding: Grounding) -> remote.Query:
    statement, sources = grounding.statement, grounding.request.index.sources
    passages = [
        remote.Passage(sources[passage.source].id, _as_shown(grounding, passage)) for passage in _shown(grounding)
    ]
    claim = statement.reading
    return remote.Query(claim, tuple(passages))


def _locate(grounding: Grounding, quote: remote.Passage) -> SourceSpan | None:
    """Looks first in what the model was shown, so that a repeated phrase is found in the right place."""
    index = grounding.request.index
    mode = grounding.request.options.match
    for passage in (one for one in _shown(grounding) if index.sources[one.source].id == quote.source_id):
        if found := QuoteFinder(_as_shown(grounding, passage)).find(quote.text, mode):
            if passage.cells:
                return SourceSpan(passage.source, passage.range, "supports")
            place = Range(passage.range.start + found.start, passage.range.start + found.end)
            return SourceSpan(passage.source, place, "supports", found.match_type)
    for position, source in enumerate(index.sources):
        if source.id == quote.source_id and (found := index.finders[position].find(quote.text, mode)):
            return SourceSpan(position, Range(found.start, found.end), "supports", found.match_type)
    return None


def _overlaps(passage: Passage, span: SourceSpan) -> bool:
    return (
        passage.source == span.source and passage.range.start < span.range.end and span.range.start < passage.range.end
    )
