"""Words a judge's outcome as a finding. For a rejection, code works out which words are at fault."""

from collections.abc import Sequence

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.attached import Attached
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, SourceSpan, quoted, spans_of
from upheld.core.rules.opinions import unbacked_opinion
from upheld.core.rules.qualifiers import dropped_finding
from upheld.core.rules.wording import are_opposites, negated_terms
from upheld.core.sources.passage import Passage
from upheld.core.text.ranges import Range
from upheld.core.text.words import Word

_PARTLY_COVERED = 0.45
_LIKELY_FAULT = -0.5


def faulty_words(grounding: Grounding, token_logits: Sequence[tuple[int, int, float]]) -> list[Word]:
    """The run of words that the model marks, or failing that the longest run that the evidence lacks."""
    words = grounding.statement.words
    worst = max((logit for _, _, logit in token_logits), default=0.0)
    marked = [(start, end) for start, end, logit in token_logits if logit >= min(_LIKELY_FAULT, worst - 0.7)]
    runs: list[list[Word]] = [[]]
    for word in words:
        if not word.term:
            continue
        if (
            any(start < word.end and word.start < end for start, end in marked)
            if token_logits
            else word.term not in grounding.evidence.terms
        ):
            runs[-1].append(word)
        else:
            runs.append([])
    return max(runs, key=lambda run: (sum(word.term not in grounding.evidence.terms for word in run), len(run)))


def phrase(grounding: Grounding, words: Sequence[Word]) -> str | None:
    return Range(words[0].start, words[-1].end).of(grounding.statement.text) if words else None


def support(spans: tuple[SourceSpan, ...]) -> Finding:
    return Finding(Rule.JUDGE_SUPPORTS, "The located evidence carries the claim.", spans)


def abstention(grounding: Grounding, related: tuple[SourceSpan, ...]) -> Finding:
    explanation = "The judge could not tell whether the evidence carries the claim."
    return unbacked_opinion(grounding) or Finding(Rule.JUDGE_ABSTAINS, explanation, related)


def no_support(related: tuple[SourceSpan, ...]) -> Finding:
    return Finding(Rule.JUDGE_NO_SUPPORT, "No source says this.", related)


def contradiction(grounding: Grounding, fault: Sequence[Word], passage: Passage) -> Finding:
    statement = grounding.statement
    figures = [figure for figure in statement.figures if any(figure.start <= word.start < figure.end for word in fault)]
    flipped = bool(negated_terms(statement.words)) != bool(negated_terms(passage.words))
    if statement.denied or any(are_opposites(word, other) for word in fault for other in passage.words):
        rule = Rule.JUDGE_NEGATION
    elif figures:
        rule = Rule.JUDGE_DATE if figures[0].is_temporal else Rule.JUDGE_NUMBER
    elif any(word.start and statement.text[word.start].isupper() for word in fault) or (fault and not flipped):
        rule = Rule.JUDGE_ENTITY
    else:
        rule = Rule.JUDGE_NEGATION
    subject = quoted(phrase(grounding, fault) or "") if fault and not statement.denied else "The claim"
    explanation = f"{subject} conflicts with {grounding.source_name(passage)}, which says {quoted(passage.text)}."
    others = [needed for needed in grounding.evidence.needed if needed is not passage]
    return Finding(rule, explanation, spans_of("contradicts", [passage]) + spans_of("related", others))


def lack_of_support(grounding: Grounding, fault: Sequence[Word]) -> Finding:
    if opinion := unbacked_opinion(grounding):
        return opinion
    evidence, missing = grounding.evidence, phrase(grounding, fault)
    if missing and evidence.coverage >= _PARTLY_COVERED and len(fault) <= len(grounding.statement.terms) * 0.6:
        explanation = f"The sources carry part of the claim, but not {quoted(missing)}."
        return Finding(Rule.JUDGE_PARTIAL, explanation, spans_of("supports", evidence.needed))
    related = evidence.needed if evidence.coverage >= _PARTLY_COVERED / 2 else ()
    return no_support(spans_of("related", related))


def qualifier_loss(analysis: Analysis) -> Finding:
    grounding = analysis.grounding
    lost = next((qualifier for qualifier in analysis.qualifiers if not qualifier.kept_by), None)
    return dropped_finding(grounding, Rule.JUDGE_QUALIFIER, lost or _left_out(grounding))


def _left_out(grounding: Grounding) -> Attached:
    """With no known form of qualifier to point at, the longest stretch of the evidence that the claim omits."""
    anchor = grounding.anchor
    runs: list[list[Word]] = [[]]
    for word in anchor.words:
        if word.term in grounding.statement.all_terms:
            runs.append([])
        else:
            runs[-1].append(word)
    run = max(runs, key=lambda words: sum(bool(word.term) for word in words))
    return Attached(
        "condition", Range(run[0].start, run[-1].end).of(anchor.text) if run else anchor.text, anchor, anchor, "clause"
    )
