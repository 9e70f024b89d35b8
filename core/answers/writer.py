"""Everything that the model writes for one answer. None of it is trusted yet."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from upheld.core.answers.conformance import schema_fault
from upheld.core.claims.markers import MarkerReader, without_markers
from upheld.core.llm.errors import GatewayError
from upheld.core.llm.gateway import Gateway
from upheld.core.llm.prompts import EXTRACT, STRUCTURE, UNGROUNDED, Prompt, array_schema, object_schema, string_schema
from upheld.core.llm.protocol import Reply
from upheld.core.llm.replies import UnusableReply, read_json, read_text
from upheld.core.schema.answers import AnswerRequest, OutputSchema, StructuredError, StructuredOutput
from upheld.core.schema.request import QuotedClaim
from upheld.core.text.ranges import Range

ReadT = TypeVar("ReadT")

LONGEST_DRAFT_CHARS = 8_000


class _Proposal(QuotedClaim):
    model_config = ConfigDict(extra="ignore")


class _Proposals(BaseModel):
    claims: list[_Proposal]


class Writer:
    def __init__(
        self, request: AnswerRequest, gateway: Gateway, deadline: float, before_call: Callable[[], None]
    ) -> None:
        self._request = request
        self._gateway = gateway
        self._deadline = deadline
        self._before_call = before_call
        self.prompt_versions: list[str] = []

    def propose_claims(self, longest_answer: int) -> list[QuotedClaim]:
        source_ids = [source.id for source in self._request.sources]

        def read(reply: Reply) -> list[QuotedClaim]:
            claims = _read_claims(reply, MarkerReader(self._request.sources, reply.text))
            if sum(len(claim.text) + 1 for claim in claims) > longest_answer:
                raise UnusableReply("too_large")
            return claims

        shown = {"id", "title", "version", "superseded", "text"}
        sources = [source.model_dump(include=shown, exclude_defaults=True) for source in self._request.sources]
        ids = string_schema(enum=source_ids)
        # The quote comes before the claim, so that the model words the claim with its evidence in view.
        schema = object_schema(claims=array_schema(source=ids, quote=string_schema(), text=string_schema()))
        return self._ask_twice(EXTRACT, {"sources": sources}, schema, read)

    def ungrounded_text(self) -> str:
        return self._ask_twice(UNGROUNDED, {}, None, read_text)

    def structured_value(self, wanted: OutputSchema, statements: list[str] | None) -> StructuredOutput:
        """Written from the checked statements alone, so that a dropped claim cannot return by way of a field."""
        data: dict[str, Any] = {"schema": wanted.json_schema, **({"statements": statements} if statements else {})}
        repair: dict[str, str] = {}
        attempts = 0
        value = None
        error: StructuredError | None = "structured_output_invalid"
        while error == "structured_output_invalid" and attempts <= self._gateway.settings.llm_repairs:
            attempts += 1
            try:
                reply = self._ask(STRUCTURE, data | repair, wanted.json_schema, strict=wanted.strict)
                value, error = _read_value(reply, wanted), None
            except GatewayError:
                error = "structured_output_unavailable"
            except UnusableReply as fault:
                repair = {"draft": reply.text[:LONGEST_DRAFT_CHARS], "error": str(fault)}
                if reply.ending == "refused":
                    error = "structured_output_unavailable"
        spent = self._gateway.meter.stage(STRUCTURE.name)
        return StructuredOutput(
            status="failed" if error else "valid",
            value=value,
            error=error,
            attempts=attempts,
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
        )

    def _ask_twice(
        self, prompt: Prompt, data: dict[str, Any], schema: dict[str, Any] | None, read: Callable[[Reply], ReadT]
    ) -> ReadT:
        try:
            return read(self._ask(prompt, data, schema))
        except UnusableReply as fault:
            # At temperature 0 the same message would get the same reply.
            data = {**data, "error": str(fault)}
        try:
            return read(self._ask(prompt, data, schema))
        except UnusableReply as fault:
            raise GatewayError("extraction_failed", f"The model's reply could not be used, twice ({fault}).") from None

    def _ask(
        self, prompt: Prompt, data: dict[str, Any], schema: dict[str, Any] | None, *, strict: bool = True
    ) -> Reply:
        self._before_call()
        if prompt.version not in self.prompt_versions:
            self.prompt_versions.append(prompt.version)
        # The question comes last: providers cache a repeated opening, and sources repeat more often than questions.
        chat = prompt.chat({**data, "question": self._request.question}, schema, strict=strict)
        return self._gateway.complete(chat, self._deadline - time.monotonic())


def _read_claims(reply: Reply, markers: MarkerReader) -> list[QuotedClaim]:
    try:
        proposals = _Proposals.model_validate(read_json(reply)).claims
    except ValidationError:
        raise UnusableReply("wrong_shape") from None
    distinct = dict.fromkeys((_plain_text(one.text, markers), one.quote, one.source) for one in proposals)
    return [QuotedClaim(text=text, quote=quote, source=source) for text, quote, source in distinct if text]


def _plain_text(text: str, markers: MarkerReader) -> str:
    """One line, without the model's own markers or their links: only code cites."""
    text = " ".join(text.split())
    whole = Range(0, len(text))
    text = without_markers(text, whole, markers.read(text, whole)).strip()
    if markers.read(text, Range(0, len(text))):
        raise UnusableReply("nested_markers")
    return text


def _read_value(reply: Reply, wanted: OutputSchema) -> Any:
    value = read_json(reply)
    if fault := schema_fault(value, wanted.json_schema):
        raise UnusableReply(fault)
    return value
