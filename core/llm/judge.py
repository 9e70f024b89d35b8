"""The LLM judge: one call for a round's claims, read strictly."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from upheld.core.judges.remote import Opinion, Passage, PendingReason, Query
from upheld.core.llm.errors import GatewayCode, GatewayError
from upheld.core.llm.gateway import Gateway
from upheld.core.llm.prompts import JUDGE, array_schema, object_schema, string_schema
from upheld.core.llm.replies import UnusableReply, read_json
from upheld.core.llm.rewrite import rewrite_claims
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import ProviderCost, Result

_PENDING: dict[GatewayCode, PendingReason] = {"gateway_timeout": "deadline", "budget_exceeded": "budget"}

_Verdict = Literal["supported", "partially_supported", "unsupported", "contradicted", "unverifiable"]
# Quotes come before the verdict, so that the model has its evidence in view when it decides. Ids are patterns and
# not lists, because providers compile each schema that they have not seen.
_REPLY_SCHEMA = object_schema(
    verdicts=array_schema(
        id=string_schema(pattern="^c[0-9]+$"),
        quotes=array_schema(passage=string_schema(pattern="^p[0-9]+$"), text=string_schema()),
        verdict=string_schema(enum=list(get_args(_Verdict))),
        score={"type": "number"},
    )
)


class _Quote(BaseModel):
    passage: str
    text: str


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    quotes: list[_Quote]
    verdict: _Verdict
    score: float = Field(ge=0, le=1, strict=True)


class LlmJudge:
    """A `RemoteJudge` for one job."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        # An answer's surviving claims are checked again; the same query should cost nothing and get the same opinion.
        self._opinions: dict[tuple[str | None, Query], Opinion] = {}

    @property
    def model(self) -> str:
        return self._gateway.endpoint.model

    @property
    def prompt_version(self) -> str:
        return JUDGE.version

    def costs(self) -> list[ProviderCost]:
        return self._gateway.costs()

    def judge(self, question: str | None, queries: Sequence[Query], seconds: float) -> list[Opinion | PendingReason]:
        reason: PendingReason = "malformed_verdict"
        if new := [query for query in dict.fromkeys(queries) if (question, query) not in self._opinions]:
            try:
                self._ask(question, new, seconds)
            except GatewayError as error:
                reason = _PENDING.get(error.code, "judge_unavailable")
            except UnusableReply:
                pass
        return [self._opinions.get((question, query), reason) for query in queries]

    def rewrite(self, request: VerifyRequest, result: Result, seconds: float) -> dict[int, str]:
        return rewrite_claims(self._gateway, request, result, seconds)

    def _ask(self, question: str | None, queries: list[Query], seconds: float) -> None:
        claims = {f"c{number}": query for number, query in enumerate(queries, 1)}
        distinct = dict.fromkeys(passage for query in queries for passage in query.passages)
        ids = {passage: f"p{number}" for number, passage in enumerate(distinct, 1)}
        data = {
            "question": question,
            "passages": [{"id": name, "text": passage.text} for passage, name in ids.items()],
            "claims": [
                {"id": name, "text": query.claim, "passages": [ids[passage] for passage in query.passages]}
                for name, query in claims.items()
            ],
        }
        document = read_json(self._gateway.complete(JUDGE.chat(data, _REPLY_SCHEMA), seconds))
        passages = {name: passage for passage, name in ids.items()}
        for name, entry in _entries_named_once(document).items():
            if name in claims and (opinion := _read_opinion(entry, passages)):
                self._opinions[question, claims[name]] = opinion


def _entries_named_once(document: Any) -> dict[str, Any]:
    entries = document.get("verdicts") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        return {}
    named = [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("id"), str)]
    mentions = Counter(entry["id"] for entry in named)
    return {entry["id"]: entry for entry in named if mentions[entry["id"]] == 1}


def _read_opinion(raw: Any, passages: dict[str, Passage]) -> Opinion | None:
    try:
        entry = _Entry.model_validate(raw)
    except ValidationError:
        return None
    if any(quote.passage not in passages for quote in entry.quotes):
        return None
    quotes = tuple(Passage(passages[quote.passage].source_id, quote.text) for quote in entry.quotes)
    return Opinion(entry.verdict, entry.score, quotes)
