"""Runs the rules on a case, in order, and keeps what they learnt for the judge."""

from dataclasses import dataclass, replace
from functools import cached_property

from upheld.core.analysis.figures.tracing import Trace, trace_figures
from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.attached import Attached
from upheld.core.analysis.qualifiers.keeping import qualifiers_of
from upheld.core.claims.split import LONGEST_CLAIM_CHARS
from upheld.core.rules import conflicts, fields, figures, opinions, schedules, wording
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding
from upheld.core.rules.qualifiers import dropped_qualifier
from upheld.core.schema.result import Check

TOO_LONG = Finding(Rule.TOO_LONG, "The claim is too long to check whole, and has no place to split it.")


@dataclass(frozen=True, eq=False)
class Analysis:
    grounding: Grounding

    @cached_property
    def traces(self) -> list[Trace]:
        return trace_figures(self.grounding) if self.grounding.request.options.check_numbers else []

    @cached_property
    def qualifiers(self) -> list[Attached]:
        return qualifiers_of(self.grounding)

    def widened(self) -> "Analysis | None":
        """The same claim with more evidence, if there is more."""
        evidence = self.grounding.evidence.widened()
        return (
            None
            if evidence.passages == self.grounding.evidence.passages
            else Analysis(replace(self.grounding, evidence=evidence))
        )

    def finding(self) -> Finding | None:
        """What code alone concludes; None leaves the claim to a judge."""
        grounding = self.grounding
        if grounding.statement.is_code:
            return wording.code_block(grounding)
        if len(grounding.statement.text) > LONGEST_CLAIM_CHARS:
            return TOO_LONG
        if not grounding.evidence.picks:
            return Finding(Rule.NO_EVIDENCE, "The sources hold no text to check the claim against.")
        copied = wording.verbatim(grounding)
        found = (
            wording.unknown_link(grounding)
            or (None if copied else self._fault())
            or dropped_qualifier(grounding, self.qualifiers)
            or conflicts.conflicting_sources(grounding, self.traces)
            or copied
            or opinions.speculation(grounding)
        )
        return found and self.completed(found)

    def _fault(self) -> Finding | None:
        grounding = self.grounding
        if grounding.statement.denied:
            return wording.denial_confirmed(grounding)
        return (
            (schedules.schedule_disagrees(grounding) if grounding.request.options.check_numbers else None)
            or figures.numeric_gate(grounding, self.traces)
            or fields.field_disagrees(grounding)
            or wording.near_copy_conflict(grounding)
        )

    def completed(self, finding: Finding) -> Finding:
        """Adds the checks that passed along the way."""
        checks = list(finding.checks)
        if not any(check.kind == "numbers" for check in checks):
            checks += figures.passed_checks(self.traces)
        kept = tuple(qualifier.as_result() for qualifier in self.qualifiers if qualifier.kept_by)
        if finding.supports and kept:
            checks.append(Check(kind="qualifiers", result="pass", detail="The evidence's qualifiers are kept."))
        detail = "The share of the claim's words found in the evidence."
        score = round(self.grounding.evidence.coverage, 2)
        checks.append(
            Check(kind="similarity", result="info", detail=detail, score=score, score_kind="similarity_diagnostic")
        )
        return replace(finding, checks=tuple(checks), qualifiers=finding.qualifiers + kept)
