"""Words a judge's outcome as a finding. For a rejection, code works out which words are at fault."""

from collections.abc import Mapping, Sequence

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.attached import Attached
from upheld.core.analysis.wording import are_opposites, negated_terms
from upheld.core.claims.grammar import subject_of
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, SourceSpan, quoted, spans_of
from upheld.core.rules.opinions import unbacked_opinion
from upheld.core.rules.qualifiers import dropped_finding, probably_dropped
from upheld.core.sources.passage import Passage
from upheld.core.text.ranges import Range
from upheld.core.text.words import Word, read_words

_PARTLY_COVERED = 0.45
_LIKELY_FAULT = -0.5

NO_CLAIM = Finding(Rule.JUDGE_NO_CLAIM, "The text asserts nothing that a source could confirm or deny.")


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
    return Finding(Rule.JUDGE_NO_SUPPORT, "The judge found no support for this in the sources.", related)


def rejection(analysis: Analysis, probabilities: Mapping[str, float], fault: Sequence[Word]) -> Finding:
    """In the way that a reader thinks likeliest, unless code sees that it only leaves a qualifier out."""
    grounding = analysis.grounding
    leaning = max(("neutral", "contradiction", "qualifier_loss"), key=probabilities.__getitem__)
    if leaning == "qualifier_loss" or _only_omits(analysis):
        return qualifier_loss(analysis)
    if leaning == "contradiction":
        return contradiction(grounding, fault, _likeliest_opponent(grounding, fault))
    return lack_of_support(grounding, fault)


def _only_omits(analysis: Analysis) -> bool:
    """A qualifier is missing, and the claim neither denies its passage nor, in the main, adds to it."""
    grounding = analysis.grounding
    is_contained = grounding.share_held(grounding.anchor_terms) == 1 and bool(analysis.dropped_qualifiers)
    return (is_contained or bool(probably_dropped(analysis))) and not _is_flipped(grounding, grounding.anchor)


def _is_flipped(grounding: Grounding, passage: Passage) -> bool:
    return bool(negated_terms(read_words(grounding.statement.reading))) != bool(negated_terms(passage.words))


def _likeliest_opponent(grounding: Grounding, fault: Sequence[Word]) -> Passage:
    """The passage that holds most of the claim apart from its fault."""
    rest = grounding.statement.all_terms.keys() - {word.term for word in fault}
    return max(grounding.evidence.needed, key=lambda passage: len(rest & grounding.terms_around(passage)))


def contradiction(grounding: Grounding, fault: Sequence[Word], passage: Passage) -> Finding:
    # Words that the passage itself holds are not what conflicts with it.
    foreign = [word for word in fault if word.term not in passage.terms]
    subject = quoted(phrase(grounding, foreign) or "") if foreign else "The claim"
    explanation = f"{subject} conflicts with {grounding.source_name(passage)}, which says {quoted(passage.text)}."
    others = [needed for needed in grounding.evidence.needed if needed is not passage]
    spans = spans_of("contradicts", [passage]) + spans_of("related", others)
    return Finding(_kind_of_conflict(grounding, foreign, passage), explanation, spans)


def _kind_of_conflict(grounding: Grounding, fault: Sequence[Word], passage: Passage) -> Rule:
    statement = grounding.statement
    figures = [figure for figure in statement.figures if any(figure.start <= word.start < figure.end for word in fault)]
    if any(are_opposites(word, other) for word in fault for other in passage.words):
        return Rule.JUDGE_NEGATION
    if figures:
        return Rule.JUDGE_DATE if figures[0].is_temporal else Rule.JUDGE_NUMBER
    subject_end = len(subject_of(statement.text) or "")
    if any(word.end == subject_end or (word.start and statement.text[word.start].isupper()) for word in fault):
        return Rule.JUDGE_ENTITY
    return Rule.JUDGE_NEGATION if _is_flipped(grounding, passage) else Rule.JUDGE_CONFLICT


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
    lost = next(iter(analysis.dropped_qualifiers), None)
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
