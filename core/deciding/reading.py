"""Reads a request: its statements, and what they share."""

from upheld.core.analysis.grounding import RequestContext
from upheld.core.claims.question import Question
from upheld.core.claims.split import Splitter
from upheld.core.claims.wrappers import without, wrappers_of
from upheld.core.schema.request import VerifyRequest
from upheld.core.sources.index import SourceIndex
from upheld.core.text.ranges import Range


def read_request(request: VerifyRequest, index: SourceIndex) -> RequestContext:
    answer, earlier = request.answer_text, request.earlier_replies
    question = Question(request.question, earlier[-1] if earlier else "")
    splitter = Splitter(without(answer, set_aside(request)), question, request.sources)
    if request.claims is None:
        statements = splitter.statements()
    else:
        statements, start = [], 0
        for claim in request.claims:
            statements.append(splitter.whole(Range(start, start + len(claim.text))))
            start += len(claim.text) + 1
    return RequestContext(answer, statements, index, question, request.options, earlier, request.claims is not None)


def set_aside(request: VerifyRequest) -> list[Range]:
    """The parts of the answer that are not read."""
    return wrappers_of(request.answer or "")
