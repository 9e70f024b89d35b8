"""Reads and analyses a request with no model."""

from upheld.core.analysis.analysis import analyse
from upheld.core.deciding.reading import read_request
from upheld.core.schema.request import VerifyRequest
from upheld.core.sources.index import SourceIndex


def analyses(answer, *sources, **fields):
    request = VerifyRequest(answer=answer, sources=list(sources), **fields)
    context = read_request(request, SourceIndex(request.sources))
    return [analyse(context, position) for position in range(len(context.statements))]
