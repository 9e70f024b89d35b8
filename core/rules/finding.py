"""What a rule or a judge concludes about a claim."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from upheld.core.rules.catalogue import Rule
from upheld.core.schema.result import Check, MatchType, Qualifier, SpanRole
from upheld.core.sources.passage import Passage
from upheld.core.text.ranges import Range

_LONGEST_EXCERPT = 120


@dataclass(frozen=True, slots=True)
class SourceSpan:
    """A span before its text and hash are filled in."""

    source: int
    range: Range
    role: SpanRole
    match_type: MatchType = "exact"


@dataclass(frozen=True, slots=True)
class Finding:
    rule: Rule
    explanation: str
    spans: tuple[SourceSpan, ...] = ()
    checks: tuple[Check, ...] = ()
    qualifiers: tuple[Qualifier, ...] = ()
    resolved_by: Literal["code", "model", "llm"] = "code"
    models: tuple[str, ...] = ()
    prompt_versions: tuple[str, ...] = ()
    discarded_quotes: int = 0
    doubt: float | None = None
    is_calibrated: bool = True
    """False where the doubt comes from a model that the shipped score was not fitted for."""
    wants_second_opinion: bool = False
    """The LLM judge, if there is one, is asked too."""

    @property
    def supports(self) -> bool:
        return self.rule.verdict == "supported" and self.rule is not Rule.JUDGE_NO_CLAIM

    @property
    def contradicts(self) -> bool:
        return self.rule.verdict == "contradicted"


def spans_of(role: SpanRole, passages: Iterable[Passage]) -> tuple[SourceSpan, ...]:
    return tuple(SourceSpan(passage.source, passage.range, role) for passage in passages)


def quoted(text: str) -> str:
    """An excerpt for an explanation."""
    text = text.strip(" .,;:")
    return f"“{text}”" if len(text) <= _LONGEST_EXCERPT else f"“{text[:_LONGEST_EXCERPT].rstrip()}…”"
