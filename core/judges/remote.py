"""What the verifier asks of an LLM judge, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import ProviderCost, Result

PendingReason = Literal["deadline", "budget", "judge_unavailable", "malformed_verdict"]


@dataclass(frozen=True, slots=True)
class Passage:
    source_id: str
    text: str


@dataclass(frozen=True, slots=True)
class Query:
    """A claim, worded to stand alone, and the passages selected for it."""

    claim: str
    passages: tuple[Passage, ...]


@dataclass(frozen=True, slots=True)
class Opinion:
    """A proposal only: the verifier locates each quote, and rules may overrule the verdict."""

    verdict: Literal["supported", "partially_supported", "unsupported", "contradicted", "unverifiable"]
    score: float
    quotes: tuple[Passage, ...]


class RemoteJudge(Protocol):
    """Serves one job, so that it can hold that job's account and cost budget."""

    @property
    def model(self) -> str: ...

    @property
    def prompt_version(self) -> str: ...

    def judge(self, question: str | None, queries: Sequence[Query], seconds: float) -> list[Opinion | PendingReason]:
        """One call, ended after `seconds`. Returns an entry for each query, in order."""

    def rewrite(self, request: VerifyRequest, result: Result, seconds: float) -> dict[int, str]:
        """One call for a repair. Returns new text for some of the failed claims, by index."""

    def costs(self) -> list[ProviderCost]: ...
