"""The rule on an action that the answer reports and its tool did not carry out."""

from upheld.core.analysis.analysis import Analysis
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, quoted, spans_of
from upheld.core.schema.result import Check


def failed_action(analysis: Analysis) -> Finding | None:
    action = analysis.action
    if not (action and action.failure and (call := action.failure.tool_call)):
        return None
    outcome = f"failed with {quoted(call.error)}" if call.failed else f"only reports {quoted(call.waiting)}"
    explanation = f"The claim says {quoted(action.words)}, but {quoted(call.name)} {outcome}."
    found = call.error or call.waiting
    check = Check(kind="action", result="fail", detail=explanation, claim_text=action.words, source_text=found)
    return Finding(Rule.ACTION_FAILED, explanation, spans_of("contradicts", [action.failure]), (check,))
