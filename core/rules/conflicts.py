"""The rules on a value that a later passage changes, and on two current sources that disagree."""

from upheld.core.analysis.analysis import Analysis
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, quoted, spans_of
from upheld.core.schema.result import Check


def changed_later(analysis: Analysis) -> Finding | None:
    update, name = analysis.update, analysis.grounding.source_name
    if not (update and update.is_sure):
        return None
    explanation = f"The answer leaves out a change in {name(update.later)}: {quoted(update.later.text)}."
    check = Check(kind="sources", result="fail", detail=explanation, source_text=update.later.text)
    spans = spans_of("contradicts", [update.later]) + spans_of("related", {update.carrier} - {update.later})
    # Today's date is not known, so the old value may still hold.
    return Finding(Rule.SOURCES_CONFLICT if update.may_lie_ahead else Rule.SUPERSEDED, explanation, spans, (check,))


def conflicting_sources(analysis: Analysis) -> Finding | None:
    if not analysis.conflict:
        return None
    carrier, other, claimed, found = analysis.conflict
    name = analysis.grounding.source_name
    explanation = f"{quoted(claimed)} agrees with {name(carrier)}, but {name(other)} says {quoted(found)}."
    check = Check(kind="sources", result="fail", detail=explanation, claim_text=claimed, source_text=found)
    spans = spans_of("supports", [carrier]) + spans_of("contradicts", [other])
    return Finding(Rule.SOURCES_CONFLICT, explanation, spans, (check,))
