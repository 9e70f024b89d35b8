"""Has the LLM reword an answer's failed claims. What it writes is a proposal, and is checked like any answer."""

from pydantic import BaseModel, ValidationError

from upheld.core.llm.errors import GatewayError
from upheld.core.llm.gateway import Gateway
from upheld.core.llm.prompts import REWRITE, array_schema, object_schema, string_schema
from upheld.core.llm.replies import UnusableReply, read_json
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import Result

# How much longer than a claim its rewrite may be.
MOST_ADDED_CHARS = 400
_REPLY_SCHEMA = object_schema(rewrites=array_schema(id=string_schema(pattern="^c[0-9]+$"), text=string_schema()))


class _Rewrite(BaseModel):
    id: str
    text: str


class _Reply(BaseModel):
    rewrites: list[_Rewrite]


def rewrite_claims(gateway: Gateway, request: VerifyRequest, result: Result, seconds: float) -> dict[int, str]:
    """New text by claim. Claims without one, which is all of them if the call fails, are left to code."""
    # Code mends a citation exactly.
    failed = {f"c{claim.index}": claim for claim in result.claims if claim.verdict != "supported"}
    if not failed or seconds <= 0:
        return {}
    faults = [
        {
            "id": name,
            "text": claim.text,
            "fault": claim.explanation,
            "quotes": [span.quote for span in claim.provenance.spans],
        }
        for name, claim in failed.items()
    ]
    chat = REWRITE.chat({"question": request.question, "answer": request.answer, "faults": faults}, _REPLY_SCHEMA)
    try:
        reply = _Reply.model_validate(read_json(gateway.complete(chat, seconds)))
    except (GatewayError, UnusableReply, ValidationError):
        return {}
    return {
        claim.index: text
        for rewrite in reply.rewrites
        if (claim := failed.get(rewrite.id))
        and (text := rewrite.text.strip()) not in ("", claim.text)
        and len(text) <= len(claim.text) + MOST_ADDED_CHARS
    }
