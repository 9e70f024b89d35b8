"""Rules on what a reader would run or follow: code and links."""

from upheld.core.analysis.analysis import Analysis
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, SourceSpan, quoted, spans_of
from upheld.core.schema.result import Check


def unknown_link(analysis: Analysis) -> Finding | None:
    if not analysis.unknown_links:
        return None
    link = analysis.unknown_links[0]
    return _not_given(analysis, Rule.LINK_NOT_FOUND, "link", link, f"No source gives the address {quoted(link)}.")


def unknown_flag(analysis: Analysis) -> Finding | None:
    if not (analysis.code and analysis.code.unknown_flags):
        return None
    flag = analysis.code.unknown_flags[0]
    return _not_given(analysis, Rule.CODE_UNKNOWN_FLAG, "code", flag, f"No source gives the option {quoted(flag)}.")


def cut_command(analysis: Analysis) -> Finding | None:
    if not (analysis.code and analysis.code.left_out):
        return None
    explanation = f"This is only the start of the source's command, which goes on: {quoted(analysis.code.left_out)}."
    return _not_given(analysis, Rule.CODE_NOT_FOUND, "code", analysis.grounding.statement.text, explanation)


def copied_code(analysis: Analysis) -> Finding | None:
    if not analysis.grounding.statement.is_code:
        return None
    if analysis.code and analysis.code.copy:
        return Finding(
            Rule.CODE_FOUND, "The code is copied from a source.", (SourceSpan(*analysis.code.copy, "supports"),)
        )
    return Finding(Rule.CODE_NOT_FOUND, "The code is no copy, and only a judge can tell whether its parts fit.")


def _not_given(analysis: Analysis, rule: Rule, kind: str, words: str, explanation: str) -> Finding:
    check = Check(kind=kind, result="fail", detail=explanation, claim_text=words)
    return Finding(rule, explanation, spans_of("related", analysis.grounding.evidence.needed), (check,))
