"""A qualifier that a source attaches to a claim's evidence."""

from dataclasses import dataclass
from typing import Literal

from upheld.core.schema.result import Qualifier, QualifierType
from upheld.core.sources.passage import Passage

Keeper = Literal["claim", "answer", "question"]
Origin = Literal["clause", "phrase", "subject", "cell", "nearby", "above", "title"]


@dataclass(frozen=True)
class Attached:
    type: QualifierType
    text: str
    passage: Passage
    """Where it stands. For one in a source's title, the carrier."""
    carrier: Passage
    """The passage that it qualifies."""
    origin: Origin
    is_plain: bool = False
    """Its form alone shows that it limits the statement. A judge weighs the others."""
    kept_by: Keeper | None = None

    def as_result(self) -> Qualifier:
        return Qualifier(type=self.type, source_text=self.text, status="kept" if self.kept_by else "dropped")
