"""Result lines, in the form that a batch's results have."""

from upheld.core.errors import RequestError
from upheld.core.rowfiles.records import Record
from upheld.core.schema.result import Result
from upheld.core.schema.service import BatchLine, Problem
from upheld.store.errors import problem_of


def result_line(record: Record, result: Result) -> bytes:
    return BatchLine(custom_id=record.custom_id, result=result).model_dump_json(exclude={"error"}).encode()


def error_line(record: Record, error: RequestError | Problem) -> bytes:
    problem = error if isinstance(error, Problem) else problem_of(error)
    line = BatchLine(custom_id=record.custom_id, error=problem.model_copy(update={"line": record.line}))
    return line.model_dump_json(exclude={"result"}).encode()
