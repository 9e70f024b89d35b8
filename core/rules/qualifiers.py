"""The qualifier rule: a claim that follows its evidence closely, and plainly leaves a qualifier out."""

from collections.abc import Sequence

from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.attached import Attached, attached_to
from upheld.core.analysis.qualifiers.keeping import telling_terms
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, quoted, spans_of
from upheld.core.schema.result import Check

_FOLLOWS_CLOSELY = 0.75


def dropped_qualifier(grounding: Grounding, attached: Sequence[Attached], *, carried: bool = False) -> Finding | None:
    """With `carried`, an LLM has said that the passage carries the claim, and no fitted score weighs the doubtful."""
    for lost in attached:
        if lost.kept_by or lost.carrier is not grounding.anchor or grounding.statement.denied:
            continue
        is_close = carried or grounding.share_held(grounding.anchor_terms) >= _FOLLOWS_CLOSELY
        is_material = lost.is_plain or _is_in_question(grounding, lost) or (carried and lost.origin != "subject")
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
    return bool(terms) and lost.type != "exception" and terms <= grounding.request.question.doubted_terms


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
