"""What a check returns. Offsets are code points into the original text, end exclusive."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from upheld.core.schema.request import Effort, Options, Strictness

SCHEMA_VERSION = "1"
DISCLAIMER = "Supported means supported by the supplied sources, not true in the world."
# A claim passes the local judge when its doubt is under the limit of the request's strictness.
DOUBT_LIMITS = {"lenient": 0.7, "balanced": 0.5, "strict": 0.3}

Verdict = Literal["supported", "partially_supported", "unsupported", "contradicted", "unverifiable", "pending"]
Recommendation = Literal["allow", "cite_required", "human_review", "revise"]
OverallStatus = Literal["partial", "no_claims", "all_supported", "insufficient_sources", "issues_found"]
SpanRole = Literal["supports", "contradicts", "qualifies", "related"]
MatchType = Literal["exact", "normalized", "lenient"]
QualifierType = Literal["condition", "eligibility", "scope", "date", "limit", "hedge", "exception"]


class ResultPart(BaseModel):
    # Every field is always sent, so generated clients need not treat defaults as optional.
    model_config = ConfigDict(json_schema_serialization_defaults_required=True, protected_namespaces=())


class Span(ResultPart):
    """A place in a source: `source.text[start:end] == quote`."""

    source_id: str
    start: int
    end: int
    quote: str
    match_type: MatchType = "exact"
    role: SpanRole
    source_hash: str = Field(description="sha256(ledger_salt + the source's text).")


class Qualifier(ResultPart):
    type: QualifierType
    source_text: str
    claim_text: str | None = None
    status: Literal["kept", "dropped"]
    material: bool = True


class Check(ResultPart):
    kind: str = Field(description="`quote`, `numbers`, `qualifiers`, `judge`, `similarity`, `citations` or another.")
    result: Literal["pass", "fail", "abstain", "info"]
    detail: str
    claim_text: str | None = Field(None, description="The words or figure of the claim that the check is about.")
    source_text: str | None = Field(None, description="The words or figure of the source they were compared with.")
    score: float | None = None
    score_kind: Literal["verifier_score_not_probability", "similarity_diagnostic"] | None = None


class Provenance(ResultPart):
    spans: list[Span] = Field(default_factory=list)
    qualifiers: list[Qualifier] = Field(default_factory=list)
    checks: list[Check] = Field(default_factory=list)
    rule_id: str
    model_used: bool = False
    models: list[str] = Field(default_factory=list)
    prompt_versions: list[str] = Field(default_factory=list)


class Citation(ResultPart):
    """One source that a marker in the answer names, and what that source alone says of the claim."""

    marker: str
    answer_start: int
    answer_end: int
    source_id: str | None = Field(description="Null where no such source exists.")
    verdict: Verdict
    failure_reason: str | None = None


class CalibratedConfidence(ResultPart):
    """How often this rule was right on labelled rows that were not fitted on."""

    hit_rate: float
    rows: int
    benchmark: str


class Claim(ResultPart):
    index: int
    text: str
    answer_start: int
    answer_end: int
    verdict: Verdict
    failure_reason: str | None = None
    passed: bool
    material: bool = True
    explanation: str
    resolved_by: Literal["code", "model", "llm"] | None = Field(description="Null while the claim is pending.")
    doubt: float | None = Field(
        None,
        description="From 0 to 1, higher the likelier the claim is at fault; no probability. "
        "Null unless the local judge decided.",
    )
    calibrated_confidence: CalibratedConfidence | None = None
    citations: list[Citation] = Field(default_factory=list)
    provenance: Provenance


class NonClaim(ResultPart):
    text: str
    answer_start: int
    answer_end: int
    verdict: Literal["not_a_claim"] = "not_a_claim"
    checked: bool = Field(True, description="False for text that was set aside unread.")
    doubt: float | None = Field(None, description="As for a claim, where the local judge took the text for small talk.")


class Counts(ResultPart):
    supported: int = 0
    partially_supported: int = 0
    unsupported: int = 0
    contradicted: int = 0
    unverifiable: int = 0
    pending: int = 0
    total: int = 0
    resolved_by_code: int = 0


class Verification(ResultPart):
    status: Literal["complete", "partial", "not_run"]
    coverage: float = Field(description="Supported claims over all claims; 0 for none.")
    truncated: bool = Field(description="Whether a deadline or budget left claims pending.")


class ProviderCost(ResultPart):
    """The gateway calls of one stage of a job."""

    stage: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost_cents: float | None = Field(description="Null where no prices are set.")


class Versions(ResultPart):
    rules: str
    model: str | None = None


class AppliedOptions(Options):
    """The options that a check ran under, with defaults filled in."""

    model_config = ConfigDict(extra="ignore", json_schema_serialization_defaults_required=True)

    # A request leaves these out at their defaults.
    effort: Effort = "standard"
    strictness: Strictness = "balanced"
    repair: Literal["llm"] | bool = False


class Edit(ResultPart):
    """Puts `replacement` in place of `answer[start:end]`, in the original answer."""

    start: int
    end: int
    replacement: str
    claim_index: int = Field(description="The failed claim that made the edit necessary.")
    reason: str


class Repair(ResultPart):
    """A mended answer, checked from scratch. It never changes the verdicts on the original."""

    answer: str | None = Field(None, description="Null where no repair is possible; `refusal` then says why.")
    edits: list[Edit] = Field(default_factory=list, description="In order, and never overlapping.")
    release_recommendation: Recommendation | None = Field(None, description="Of the repaired answer.")
    feedback: str = Field(description="What is wrong, with the sources' words, for your own model to try again with.")
    refusal: str | None = None


class Result(ResultPart):
    schema_version: str = SCHEMA_VERSION
    request_id: str
    evidence_ledger_id: str | None = Field(None, description="Null for a check made without the service.")
    ledger_salt: str | None = None
    status: Literal["completed", "partial"]
    overall_status: OverallStatus
    release_recommendation: Recommendation
    release_reasons: list[str]
    counts: Counts
    verification: Verification
    claims: list[Claim]
    non_claims: list[NonClaim]
    material_unsupported_claims: list[int]
    qualifier_loss_detected: bool
    discarded_quotes: int = 0
    billable_units: int
    provider_cost_breakdown: list[ProviderCost] = Field(default_factory=list)
    versions: Versions
    options: AppliedOptions | None = Field(None, description="Null in results stored by version 0.1.")
    repair: Repair | None = Field(None, description="Null unless it was asked for, and the answer is not allowed.")
    content_expired: bool = Field(
        False, description="The content was erased: texts are empty, and source ids are positions."
    )
    disclaimer: str = DISCLAIMER
