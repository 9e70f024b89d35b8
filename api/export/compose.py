"""Puts together the document for a client or for a reviewer."""

from dataclasses import dataclass

from upheld.api.export.annotations import flags, footnotes
from upheld.api.export.answer_reader import read_answer
from upheld.api.export.blockers import Blocker, find_blockers
from upheld.api.export.document import Block, Document, Footnote, Paragraph, Quote, Styled, one_line
from upheld.api.export.summary import describe_review, summarise
from upheld.core.schema.answers import AnswerResult
from upheld.core.schema.request import SourcedRequest, VerifyRequest
from upheld.core.schema.result import Result
from upheld.core.schema.reviews import Review


@dataclass(frozen=True, slots=True)
class Export:
    """`request` is None once the content is erased, and `result` while the job has none. `review` is the latest."""

    request_id: str
    status: str
    request: SourcedRequest | None
    result: Result | None
    review: Review | None = None

    @property
    def answer(self) -> str:
        if isinstance(self.request, VerifyRequest):
            return self.request.answer_text
        return self.result.text if isinstance(self.result, AnswerResult) else ""

    def blockers(self) -> list[Blocker]:
        decision = self.review.decision if self.review else None
        return find_blockers(self.answer, self.result, decision) if self.request else []

    def for_client(self) -> Document:
        return Document("Answer", *self._annotated_answer(flagged=False))

    def for_review(self) -> Document:
        blocks, notes = self._annotated_answer(flagged=True)
        if self.request and self.request.question:
            question = Paragraph([Styled("strong", ["Question"]), ": ", one_line(self.request.question)])
            blocks.insert(0, Quote([question]))
        sources = self.request.sources if self.request else []
        review = describe_review(self.review, self.answer) if self.review else ()
        blocks += summarise(self.request_id, self.status, self.result, sources, self.blockers(), review)
        return Document("Answer with verification summary", blocks, notes)

    def _annotated_answer(self, flagged: bool) -> tuple[list[Block], list[Footnote]]:
        if self.request is None:
            return [], []
        answer, claims = self.answer, self.result.claims if self.result else []
        insertions, notes = footnotes(answer, claims, self.request.sources)
        if flagged and self.result:
            insertions += flags(answer, self.result, self.review)
        return read_answer(answer, insertions), notes
