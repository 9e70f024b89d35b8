"""The rules in the order in which they are tried. The first finding ends the check."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from upheld.core.analysis.analysis import Analysis
from upheld.core.rules import actions, code, conflicts, fields, figures, opinions, qualifiers, schedules, text
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, spans_of
from upheld.core.schema.result import Check

RuleFunction = Callable[[Analysis], Finding | None]


# A rule stands here only if it is nearly always right, since no judge can overrule it. bench/vetoes.py measures that.
VETOES: Sequence[RuleFunction] = (
    text.too_long,
    text.hidden_text,
    code.unknown_link,
    code.unknown_flag,
    code.cut_command,
    actions.failed_action,
    schedules.schedule_disagrees,
    figures.figure_differs,
    figures.bound_dropped,
    figures.figure_not_found,
    fields.field_disagrees,
    text.altered_copy,
    text.false_denial,
    qualifiers.plainly_dropped,
    conflicts.changed_later,
    conflicts.conflicting_sources,
)
# With no judge to weigh them, weaker signs decide too.
WITHOUT_A_JUDGE: Sequence[RuleFunction] = (
    text.no_evidence,
    code.copied_code,
    qualifiers.probably_dropped,
    text.plain_copy,
    opinions.speculation,
)


def veto(analysis: Analysis) -> Finding | None:
    """None leaves the claim to a judge."""
    if not analysis.grounding.request.asks_llm:
        return _first_finding(VETOES, analysis)
    # An LLM may know the formula for a figure that code cannot recompute, so that veto waits for its opinion.
    last = figures.figure_not_found
    finding = _first_finding(sorted(VETOES, key=lambda rule: rule is last), analysis)
    return finding and replace(finding, wants_second_opinion=finding.rule is Rule.FIGURE_NOT_FOUND)


def without_a_judge(analysis: Analysis) -> Finding:
    related = spans_of("related", analysis.grounding.evidence.needed)
    undecided = Finding(Rule.NEEDS_MODEL, "Rules alone cannot decide this claim.", related)
    return _first_finding(WITHOUT_A_JUDGE, analysis) or with_passed_checks(analysis, undecided)


def with_passed_checks(analysis: Analysis, finding: Finding) -> Finding:
    checks = list(finding.checks)
    if not any(check.kind == "numbers" for check in checks):
        checks += figures.passed_checks(analysis.traces)
    kept = tuple(qualifier.as_result() for qualifier in analysis.qualifiers if qualifier.kept_by)
    if finding.supports and kept and not analysis.dropped_qualifiers:
        checks.append(Check(kind="qualifiers", result="pass", detail="The evidence's qualifiers are kept."))
    detail = "The share of the claim's words found in the evidence."
    score = round(analysis.grounding.evidence.coverage, 2)
    checks.append(
        Check(kind="similarity", result="info", detail=detail, score=score, score_kind="similarity_diagnostic")
    )
    return replace(finding, checks=tuple(checks), qualifiers=finding.qualifiers + kept)


def _first_finding(rules: Sequence[RuleFunction], analysis: Analysis) -> Finding | None:
    finding = next(filter(None, (rule(analysis) for rule in rules)), None)
    return finding if finding in (None, text.TOO_LONG) else with_passed_checks(analysis, finding)
