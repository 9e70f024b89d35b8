"""Rules on a claim that follows its evidence closely, and leaves a qualifier out."""

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.attached import Attached
from upheld.core.analysis.qualifiers.finding import attached_to
from upheld.core.analysis.qualifiers.keeping import telling_terms
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, quoted, spans_of
from upheld.core.schema.result import Check
from upheld.core.text.words import read_terms

_FOLLOWS_CLOSELY = 0.75
_LEAST_TERMS, _WHOLE_SENTENCE_TERMS = 2, 4


def plainly_dropped(analysis: Analysis) -> Finding | None:
    """The claim is the source's sentence less a plain qualifier or subject, or drops one that the asker doubts."""
    grounding = analysis.grounding
    statement = grounding.statement
    finding = probably_dropped(analysis)
    if not finding or statement.form != "sentence" or len(statement.terms) < _LEAST_TERMS:
        return None
    # A fragment, or a sentence that leans on another, may have its subject and its condition there.
    stands_alone = not (statement.context or statement.background) and len(statement.terms) >= _WHOLE_SENTENCE_TERMS
    loses_its_subject = any(one.is_plain and one.origin == "subject" for one in analysis.dropped_qualifiers)
    is_doubted = any(_is_in_question(grounding, one) for one in analysis.dropped_qualifiers)
    if is_doubted or (stands_alone and loses_its_subject):
        return finding
    lost = read_terms(" ".join(one.text for one in analysis.dropped_qualifiers if one.origin != "phrase"))
    is_the_rest = statement.terms.keys() == grounding.anchor.terms.keys() - (lost.keys() - statement.terms.keys())
    return finding if is_the_rest and not statement.text.endswith(":") else None


def probably_dropped(analysis: Analysis) -> Finding | None:
    grounding = analysis.grounding
    for lost in analysis.dropped_qualifiers:
        is_close = lost.carrier is grounding.anchor and grounding.share_held(grounding.anchor_terms) >= _FOLLOWS_CLOSELY
        is_material = lost.is_plain or _is_in_question(grounding, lost)
        if is_close and is_material and not _may_be_met(grounding, lost) and not _is_stated_without(grounding, lost):
            return dropped_finding(grounding, Rule.QUALIFIER_DROPPED, lost)
    return None


def dropped_finding(grounding: Grounding, rule: Rule, lost: Attached) -> Finding:
    explanation = (
        f"The claim leaves out {quoted(lost.text)}, which {grounding.source_name(lost.passage)} attaches to it."
    )
    check = Check(kind="qualifiers", result="fail", detail=explanation, source_text=lost.text)
    spans = spans_of("qualifies", [lost.passage]) + spans_of("related", {lost.carrier} - {lost.passage})
    return Finding(rule, explanation, spans, (check,), (lost.as_result(),))


def _is_in_question(grounding: Grounding, lost: Attached) -> bool:
    """An asker who denies a qualifier, or asks whether it applies, has shown that it matters."""
    terms = telling_terms(lost).keys()
    may_matter = bool(terms) and lost.type != "exception" and lost.origin != "phrase"
    return may_matter and terms <= grounding.request.question.doubted_terms


def _may_be_met(grounding: Grounding, lost: Attached) -> bool:
    """The asker says something that bears on it in other words: a judge, who is told what, must decide."""
    question = grounding.request.question
    if not question.situation or grounding.request.options.judge == "rules":
        return False
    terms = telling_terms(lost).keys()
    bears_on_it = question.terms.keys() if lost.type == "exception" else question.asserted_terms
    has_figure = any(term[0].isdigit() for term in terms) and bool(question.figures)
    return has_figure or not terms.isdisjoint(bears_on_it)


def _is_stated_without(grounding: Grounding, lost: Attached) -> bool:
    """Whether another passage says as much, with no such qualifier."""
    held = grounding.statement.terms.keys() & grounding.anchor_terms
    narrowing = telling_terms(lost).keys()
    rivals = (
        other
        for other in grounding.evidence.ranked
        if other is not grounding.anchor and held <= grounding.terms_around(other)
    )
    return any(narrowing.isdisjoint(other.terms) and not any(attached_to(grounding, other)) for other in rivals)
