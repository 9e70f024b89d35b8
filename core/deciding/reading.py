"""Reads a request: its statements, and what they share."""

from collections import defaultdict

from upheld.core.analysis.grounding import RequestContext
from upheld.core.claims.framing import Vocabulary
from upheld.core.claims.question import Question
from upheld.core.claims.split import Splitter
from upheld.core.claims.statement import Statement
from upheld.core.schema.request import VerifyRequest
from upheld.core.sources.index import SourceIndex
from upheld.core.text.ranges import Range
from upheld.core.text.words import read_terms


def read_request(request: VerifyRequest, index: SourceIndex) -> tuple[list[Statement], RequestContext]:
    question = Question(request.question)
    names = read_terms(" ".join(f"{source.id} {source.url or ''} {source.version or ''}" for source in request.sources))
    vocabulary = Vocabulary(question.terms.__contains__, lambda term: term in index or term in names)
    splitter = Splitter(request.answer_text, question, [source.id for source in request.sources], vocabulary)
    if request.claims is None:
        statements = splitter.statements()
    else:
        statements, start = [], 0
        for claim in request.claims:
            statements.append(splitter.quoted(Range(start, start + len(claim.text))))
            start += len(claim.text) + 1
    holding = defaultdict(list)
    for statement in statements:
        for term in statement.terms:
            holding[term].append(statement)
    return statements, RequestContext(index, question, request.options, holding)
