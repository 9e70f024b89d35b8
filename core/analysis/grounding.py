"""A claim together with the evidence selected for it: what every rule and judge reads."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from upheld.core.analysis.evidence import Evidence, leans_on_previous
from upheld.core.claims.question import Question
from upheld.core.claims.statement import Statement
from upheld.core.memo import Memo
from upheld.core.schema.request import Options
from upheld.core.sources.index import SourceIndex
from upheld.core.sources.passage import Passage


@dataclass(frozen=True)
class RequestContext(Memo):
    """What all claims of one answer share."""

    answer: str
    statements: Sequence[Statement]
    index: SourceIndex
    question: Question
    options: Options
    earlier_replies: Sequence[str] = ()
    has_quoted_claims: bool = False

    @property
    def asks_llm(self) -> bool:
        return self.options.judge in ("llm", "cascade")

    @cached_property
    def statements_holding(self) -> Mapping[str, list[Statement]]:
        """For each term, the answer's statements that use it."""
        holding = defaultdict(list)
        for statement in self.statements:
            for term in statement.terms:
                holding[term].append(statement)
        return dict(holding)


@dataclass(frozen=True, eq=False)
class Grounding:
    statement: Statement
    evidence: Evidence
    request: RequestContext

    @property
    def anchor(self) -> Passage:
        """The best single match."""
        return self.evidence.picks[0]

    @cached_property
    def anchor_terms(self) -> set[str]:
        return self.terms_around(self.anchor)

    def anchored_at(self, passage: Passage) -> "Grounding":
        return replace(self, evidence=replace(self.evidence, picks=(passage,), needed=(passage,)))

    def terms_around(self, passage: Passage) -> set[str]:
        """Its own terms, and those of what it must be read with."""
        terms = self.request.index.context_terms(passage).union(passage.terms)
        return terms.union(passage.previous.terms) if passage.previous and leans_on_previous(passage) else terms

    def share_held(self, terms: set[str]) -> float:
        """The share of the claim's terms that are among these."""
        claimed = self.statement.terms
        return len(claimed.keys() & terms) / len(claimed) if claimed else 0.0

    def source_name(self, passage: Passage) -> str:
        return f"source {self.request.index.sources[passage.source].id}"
