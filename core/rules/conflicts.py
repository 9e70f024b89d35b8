"""The rule on two current sources that disagree."""

from upheld.core.analysis.analysis import Analysis
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, quoted, spans_of
from upheld.core.schema.result import Check


def conflicting_sources(analysis: Analysis) -> Finding | None:
    if not analysis.conflict:
        return None
    carrier, other, claimed, found = analysis.conflict
    name = analysis.grounding.source_name
    explanation = f"{quoted(claimed)} agrees with {name(carrier)}, but {name(other)} says {quoted(found)}."
    check = Check(kind="sources", result="fail", detail=explanation, claim_text=claimed, source_text=found)
    spans = spans_of("supports", [carrier]) + spans_of("contradicts", [other])
    return Finding(Rule.SOURCES_CONFLICT, explanation, spans, (check,))
