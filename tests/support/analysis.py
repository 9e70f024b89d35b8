"""Reads and analyses a request with no model."""

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.evidence import Search
from upheld.core.analysis.grounding import Grounding
from upheld.core.deciding.reading import read_request
from upheld.core.schema.request import VerifyRequest
from upheld.core.sources.index import SourceIndex


def analyses(answer, *sources, **fields):
    request = VerifyRequest(answer=answer, sources=list(sources), **fields)
    context = read_request(request, SourceIndex(request.sources))
    index, statements = context.index, context.statements
    searches = [Search(statements, at, index, context.question.terms) for at in range(len(statements))]
    return [
        Analysis(Grounding(statement, search.select(index.current), context))
        for statement, search in zip(statements, searches, strict=True)
    ]
