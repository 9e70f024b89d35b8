"""The LLM judge: one call for a round's claims, read strictly."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from upheld.core.judges.remote import Conversation, Opinion, PendingReason, ProposedVerdict, Query, Quote, SourceText
from upheld.core.llm.errors import GatewayCode, GatewayError
from upheld.core.llm.gateway import Gateway
from upheld.core.llm.prompts import JUDGE, array_schema, object_schema, string_schema
from upheld.core.llm.replies import UnusableReply, read_json
from upheld.core.llm.rewrite import rewrite_claims
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import ProviderCost, Result

_PENDING: dict[GatewayCode, PendingReason] = {"gateway_timeout": "deadline", "budget_exceeded": "budget"}
# Each quote is searched for and each formula recomputed, so a reply's length must not set the cost of reading it.
_MOST_READ = 16

# Quotes come before the verdict, so that the model has its evidence in view when it decides. Ids are patterns and
# not lists, because providers compile each schema that they have not seen.
_REPLY_SCHEMA = object_schema(
    verdicts=array_schema(
        id=string_schema(pattern="^c[0-9]+$"),
        quotes=array_schema(source=string_schema(pattern="^s[0-9.]+$"), text=string_schema()),
        formulas={"type": "array", "items": string_schema()},
        fault=string_schema(),
        verdict=string_schema(enum=list(get_args(ProposedVerdict))),
        score={"type": "number"},
    )
)


class _Quote(BaseModel):
    source: str
    text: str


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    quotes: list[_Quote] = []
    formulas: list[str] = []
    fault: str | None = None
    verdict: ProposedVerdict
    score: float = Field(ge=0, le=1, strict=True)


class LlmJudge:
    """A `RemoteJudge` for one job."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    @property
    def model(self) -> str:
        return self._gateway.endpoint.model

    @property
    def prompt_version(self) -> str:
        return JUDGE.version

    def costs(self) -> list[ProviderCost]:
        return self._gateway.costs()

    def judge(
        self, conversation: Conversation, queries: Sequence[Query], seconds: float
    ) -> list[Opinion | PendingReason]:
        ends_at = time.monotonic() + seconds
        distinct = list(dict.fromkeys(queries))
        opinions: dict[Query, Opinion] = {}
        reason: PendingReason = "malformed_verdict"
        try:
            found = self._ask(conversation, distinct, seconds)
            opinions |= found or {}
            half = len(distinct) // 2
            for part in (distinct[:half], distinct[half:]) if found is None and half else ():
                opinions |= self._ask(conversation, part, ends_at - time.monotonic()) or {}
        except GatewayError as error:
            reason = _PENDING.get(error.code, "judge_unavailable")
        return [opinions.get(query, reason) for query in queries]

    def rewrite(self, request: VerifyRequest, result: Result, seconds: float) -> dict[int, str]:
        return rewrite_claims(self._gateway, request, result, seconds)

    def _ask(self, conversation: Conversation, queries: list[Query], seconds: float) -> dict[Query, Opinion] | None:
        """None if the reply was cut off, as one for fewer claims may not be."""
        if seconds <= 0:
            raise GatewayError("gateway_timeout", "No time is left for the call.")
        claims = {f"c{number}": query for number, query in enumerate(queries, 1)}
        ids = _ids(text for query in queries for text in query.texts)
        # What a job's calls share comes first, for providers that cache the start of a prompt.
        data = {
            "sources": [
                _filled(id=name, name=text.name, excerpt=not text.is_whole, text=text.text)
                for text, name in ids.items()
            ],
            **_filled(
                earlier_replies=conversation.earlier_replies, question=conversation.question, answer=conversation.answer
            ),
            "claims": [_claim(name, query, ids) for name, query in claims.items()],
        }
        reply = self._gateway.complete(JUDGE.chat(data, _REPLY_SCHEMA), seconds)
        try:
            entries = _entries_named_once(read_json(reply))
        except UnusableReply:
            return None if reply.ending == "cut_off" else {}
        sources = {name: text.source for text, name in ids.items()}
        read = {query: _read_opinion(entries.get(name), sources) for name, query in claims.items()}
        return {query: opinion for query, opinion in read.items() if opinion}


def _ids(texts: Iterable[SourceText]) -> dict[SourceText, str]:
    """The third source is s3, and excerpts of it are s3.1, s3.2 and so on."""
    ids, excerpts = {}, Counter[int]()
    for text in sorted(dict.fromkeys(texts), key=lambda text: text.source):
        excerpts[text.source] += not text.is_whole
        ids[text] = f"s{text.source + 1}" + ("" if text.is_whole else f".{excerpts[text.source]}")
    return ids


def _claim(name: str, query: Query, ids: dict[SourceText, str]) -> dict[str, Any]:
    claim = _filled(id=name, text=query.claim, context=query.context, needs_quote=not query.may_assert_nothing)
    if len(query.texts) < len(ids):
        claim["only_sources"] = [ids[text] for text in query.texts]
    return claim | _filled(hints=_filled(**query.hints._asdict()))


def _filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _entries_named_once(document: Any) -> dict[str, Any]:
    entries = document.get("verdicts") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        return {}
    named = [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("id"), str)]
    mentions = Counter(entry["id"] for entry in named)
    return {entry["id"]: entry for entry in named if mentions[entry["id"]] == 1}


def _read_opinion(raw: Any, sources: dict[str, int]) -> Opinion | None:
    try:
        entry = _Entry.model_validate(raw)
    except ValidationError:
        return None
    quotes = tuple(Quote(sources.get(quote.source), quote.text) for quote in entry.quotes[:_MOST_READ])
    return Opinion(entry.verdict, entry.score, quotes, entry.fault or "", tuple(entry.formulas[:_MOST_READ]))
