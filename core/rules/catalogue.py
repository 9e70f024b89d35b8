"""Every way that a verdict can be reached. docs/rules.md has an example of each."""

from enum import Enum

from upheld.core.schema.result import Verdict

# Raise it with every change in how verdicts are decided, and add a line to docs/rules.md's changelog.
RULES_VERSION = "4"


class Rule(Enum):
    VERBATIM = "text.verbatim", "supported", None
    CODE_FOUND = "code.found", "supported", None
    CODE_NOT_FOUND = "code.not_found", "unverifiable", "no_evidence"
    CODE_UNKNOWN_FLAG = "code.unknown_option", "unsupported", "no_support"
    HIDDEN_TEXT = "text.hidden", "unverifiable", "hidden_text"
    ACTION_FAILED = "action.failed", "contradicted", "action_failed"
    LINK_NOT_FOUND = "link.not_found", "unsupported", "no_support"
    NEGATION = "text.negation", "contradicted", "negation"
    ANTONYM = "text.antonym", "contradicted", "negation"
    NAME_SWAPPED = "text.name_swapped", "contradicted", "entity_mismatch"
    FALSE_DENIAL = "text.false_denial", "contradicted", "negation"
    NUMBER_DIFFERS = "figure.number_differs", "contradicted", "number_mismatch"
    DATE_DIFFERS = "figure.date_differs", "contradicted", "date_mismatch"
    FIGURE_NOT_FOUND = "figure.not_found", "unsupported", "figure_not_found"
    BOUND_DROPPED = "figure.bound_dropped", "unsupported", "qualifier_loss"
    SCHEDULE_DIFFERS = "record.schedule_differs", "contradicted", "date_mismatch"
    FIELD_DIFFERS = "record.field_differs", "contradicted", "negation"
    FIELD_NULL = "record.field_null", "unsupported", "no_support"
    QUALIFIER_DROPPED = "qualifier.dropped", "unsupported", "qualifier_loss"
    SOURCES_CONFLICT = "sources.conflict", "unverifiable", "conflicting_sources"
    ONLY_SUPERSEDED = "sources.only_superseded", "partially_supported", "superseded_source"
    SUPERSEDED = "sources.superseded", "contradicted", "superseded"
    UNKNOWN_SOURCE = "quote.unknown_source", "unsupported", "unknown_source"
    QUOTE_NOT_FOUND = "quote.not_found", "unsupported", "quote_not_found"
    NO_EVIDENCE = "evidence.none", "unverifiable", "no_evidence"
    TOO_LONG = "limit.too_long", "unverifiable", "too_long"
    UNSUPPORTED_LANGUAGE = "limit.language", "unverifiable", "unsupported_language"
    NEEDS_MODEL = "limit.needs_model", "unverifiable", "needs_model"
    COMPARATIVE = "opinion.comparative", "unverifiable", "comparative"
    JUDGEMENT = "opinion.judgement", "unverifiable", "judgement"
    JUDGE_SUPPORTS = "judge.supports", "supported", None
    JUDGE_PARTIAL = "judge.partial", "partially_supported", "partial_support"
    JUDGE_NO_SUPPORT = "judge.no_support", "unsupported", "no_support"
    JUDGE_QUALIFIER = "judge.qualifier", "unsupported", "qualifier_loss"
    JUDGE_NEGATION = "judge.negation", "contradicted", "negation"
    JUDGE_ENTITY = "judge.entity", "contradicted", "entity_mismatch"
    JUDGE_NUMBER = "judge.number", "contradicted", "number_mismatch"
    JUDGE_DATE = "judge.date", "contradicted", "date_mismatch"
    JUDGE_CONFLICT = "judge.conflict", "contradicted", "conflict"
    JUDGE_NO_CLAIM = "judge.no_claim", "supported", None
    JUDGE_ABSTAINS = "judge.abstains", "unverifiable", "low_score"
    DEADLINE = "pending.deadline", "pending", "deadline"
    BUDGET = "pending.budget", "pending", "budget"
    JUDGE_UNAVAILABLE = "pending.judge_unavailable", "pending", "judge_unavailable"
    MALFORMED_VERDICT = "pending.malformed_verdict", "pending", "malformed_verdict"
    WAITING = "pending.waiting", "pending", None

    def __init__(self, rule_id: str, verdict: Verdict, reason: str | None) -> None:
        self.id = rule_id
        self.verdict = verdict
        self.reason = reason
