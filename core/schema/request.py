"""What a caller sends."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator
from pydantic_core import PydanticCustomError, PydanticSerializationError, to_jsonable_python

from upheld.core.schema.messages import read_messages
from upheld.core.schema.sources import LONGEST_TITLE, plain_sources

JudgeName = Literal["local", "rules", "llm", "cascade"]
Effort = Literal["fast", "standard", "thorough"]
Strictness = Literal["lenient", "balanced", "strict"]
MatchMode = Literal["strict", "lenient"]

NOT_BLANK = r"\S"


class RequestPart(BaseModel):
    """Refuses unknown fields, and reads null as "use the default"."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, hide_input_in_errors=True
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {name: value for name, value in data.items() if value is not None or name not in cls.model_fields}
        return data


class Source(RequestPart):
    """A text that the answer may rest on: prose, Markdown or a JSON record."""

    id: str = Field("", max_length=255, description="Defaults to the source's position, from 1.")
    text: str
    title: str | None = Field(None, max_length=LONGEST_TITLE)
    url: str | None = Field(None, max_length=8_000, description="Shown in exports; never fetched.")
    version: str | None = Field(None, max_length=255)
    superseded: bool = False


class QuotedClaim(RequestPart):
    """A claim whose author already quotes its evidence."""

    text: str = Field(pattern=NOT_BLANK)
    quote: str
    source: str = Field(max_length=255, description="The id of the quoted source.")


class Thresholds(RequestPart):
    max_unsupported: int = Field(0, ge=0)
    max_unverifiable: int = Field(0, ge=0)


class Budget(RequestPart):
    """Each defaults to the operator's limit, and may only lower it."""

    max_claims: int | None = Field(None, gt=0)
    max_seconds: float | None = Field(None, gt=0)
    max_cost_cents: float | None = Field(None, ge=0)


class Options(RequestPart):
    judge: JudgeName = "local"
    # Left out at their defaults, so that a request repeated across an upgrade matches its idempotency key.
    effort: Effort = Field(
        "standard",
        description="The small reader alone, a larger one for doubtful claims, or the larger one for all.",
        exclude_if=lambda effort: effort == "standard",
    )
    strictness: Strictness = Field(
        "balanced",
        description="Stricter stops more bad answers, and more good ones.",
        exclude_if=lambda strictness: strictness == "balanced",
    )
    repair: Literal["llm"] | bool = Field(
        False,
        description="Adds a mended answer to a result that is not `allow`. With `llm`, the gateway rewords claims.",
        exclude_if=lambda repair: not repair,
    )
    thresholds: Thresholds = Field(default_factory=Thresholds)
    require_citations: bool = False
    match: MatchMode = "strict"
    check_numbers: Literal["row"] | bool = "row"
    numeric_tolerance: float = Field(0.01, ge=0, le=1)
    budget: Budget = Field(default_factory=Budget)


class SourcedRequest(RequestPart):
    """What every kind of job has."""

    question: str | None = None
    sources: list[Source] = Field(
        default_factory=list, description="A source may also be a string, a retriever's document or a JSON record."
    )
    options: Options = Field(default_factory=Options)
    webhook_url: str | None = Field(None, max_length=2_000)
    metadata: dict[str, JsonValue] = Field(default_factory=dict, description="Returned in webhooks as it is.")

    @field_validator("sources", mode="before", json_schema_input_type=list[Source | str | dict[str, Any]])
    @classmethod
    def _read_other_forms(cls, sources: Any) -> Any:
        return plain_sources(sources) if isinstance(sources, list | tuple) else sources

    @field_validator("sources")
    @classmethod
    def _number_sources(cls, sources: list[Source]) -> list[Source]:
        numbered = [
            source if source.id else source.model_copy(update={"id": str(position)})
            for position, source in enumerate(sources, 1)
        ]
        if len({source.id for source in numbered}) < len(numbered):
            raise ValueError("source ids must be unique; a source without one takes its position, from 1")
        return numbered


class VerifyRequest(SourcedRequest):
    """An answer, its quoted claims or a conversation, and the sources to check it against."""

    answer: str | None = Field(None, description="Text or Markdown.")
    claims: list[QuotedClaim] | None = Field(None, min_length=1, description="In place of `answer`.")
    messages: list[dict[str, Any]] | None = Field(
        None,
        description="A conversation in OpenAI's or Anthropic's form, in place of `answer` and `question`. "
        "It is read into the other fields, and not kept.",
        exclude=True,
    )
    earlier_replies: list[str] = Field(
        default_factory=list,
        description="The assistant's earlier turns. They explain references, and are never evidence.",
        exclude_if=lambda replies: not replies,
    )
    allow_no_sources: bool = Field(
        False,
        description="With no sources, check the answer instead of a 400. Set by `messages`.",
        exclude_if=lambda allowed: not allowed,
    )

    @field_validator("messages", mode="before")
    @classmethod
    def _unpack_objects(cls, messages: Any) -> Any:
        """The providers' libraries hand out pydantic models."""
        try:
            return to_jsonable_python(messages, inf_nan_mode="null")
        except (PydanticSerializationError, ValueError):
            raise ValueError("holds a value that JSON cannot, or is nested too deeply") from None

    @model_validator(mode="after")
    def _read_conversation(self) -> "VerifyRequest":
        if self.messages is None:
            return self
        for name in ("answer", "claims", "question", "earlier_replies"):
            if getattr(self, name):
                raise PydanticCustomError("subject", "send either messages or {field}, not both", {"field": name})
        read = read_messages(self.messages, {source.id for source in self.sources})
        self.answer, self.question, self.earlier_replies = read.answer, read.question, read.earlier_replies
        self.sources = [*self.sources, *map(Source.model_validate, read.sources)]
        self.messages, self.allow_no_sources = None, True
        return self

    @model_validator(mode="after")
    def _has_one_subject(self) -> "VerifyRequest":
        if self.answer is not None and self.claims is not None:
            raise PydanticCustomError("subject", "send either answer or claims, not both", {"field": "claims"})
        if self.claims is None and not (self.answer or "").strip():
            raise PydanticCustomError("subject", "answer must not be blank", {"field": "answer"})
        return self

    @property
    def answer_text(self) -> str:
        """The text that result offsets point into: the answer, or the supplied claims, one a line."""
        return self.answer or "\n".join(claim.text for claim in self.claims or ())
