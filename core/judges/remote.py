"""What the verifier asks of an LLM judge, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import ProviderCost, Result

PendingReason = Literal["deadline", "budget", "judge_unavailable", "malformed_verdict"]
ProposedVerdict = Literal[
    "supported",
    "no_claim",
    "partially_supported",
    "unsupported",
    "contradicted",
    "qualifier_dropped",
    "sources_disagree",
    "unverifiable",
]


@dataclass(frozen=True, slots=True)
class Conversation:
    """What the claims are read with. None of it is evidence."""

    question: str | None
    answer: str | None
    """None where it is too long for a call. Each claim is then worded to stand alone."""
    earlier_replies: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return sum(len(text or "") for text in (self.question, self.answer, *self.earlier_replies))


@dataclass(frozen=True, slots=True)
class SourceText:
    """A source, or the part of it that a claim is checked against."""

    source: int
    name: str
    text: str
    is_whole: bool = True


class Hints(NamedTuple):
    """What the analysis found, for the judge to weigh."""

    figures_not_found: tuple[str, ...] = ()
    arithmetic_found: tuple[str, ...] = ()
    code_not_found: tuple[str, ...] = ()
    maybe_dropped: tuple[str, ...] = ()
    kept_elsewhere: tuple[str, ...] = ()
    maybe_conflicting: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Query:
    """A claim, and the only texts that may support it."""

    claim: str
    texts: tuple[SourceText, ...]
    context: str = ""
    may_assert_nothing: bool = True
    hints: Hints = Hints()  # noqa: RUF009 (a tuple)

    @property
    def size(self) -> int:
        """Without its texts, which a call's claims share."""
        return len(self.claim) + len(self.context) + sum(len(hint) for hints in self.hints for hint in hints)


class Quote(NamedTuple):
    source: int | None
    """Where the judge says that it stands, if it names a source of the call."""
    text: str


@dataclass(frozen=True, slots=True)
class Opinion:
    """A proposal only: code locates each quote and recomputes each formula."""

    verdict: ProposedVerdict
    score: float
    quotes: tuple[Quote, ...] = ()
    fault: str = ""
    """The claim's words that are wrong, or the source's words for a dropped qualifier."""
    formulas: tuple[str, ...] = ()


class RemoteJudge(Protocol):
    """Serves one job, so that it can hold that job's account and cost budget."""

    @property
    def model(self) -> str: ...

    @property
    def prompt_version(self) -> str: ...

    def judge(
        self, conversation: Conversation, queries: Sequence[Query], seconds: float
    ) -> list[Opinion | PendingReason]:
        """Ends after `seconds`. Returns an entry for each query, in order."""

    def rewrite(self, request: VerifyRequest, result: Result, seconds: float) -> dict[int, str]:
        """One call for a repair. Returns new text for some of the failed claims, by index."""

    def costs(self) -> list[ProviderCost]: ...
