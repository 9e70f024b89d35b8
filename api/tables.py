"""Reads an uploaded workbook or Parquet file in a child process, from memory.

A few kilobytes of either can unpack to gigabytes inside its library, where no limit of ours can stop it.
"""

import io
import json
import os
import pickle
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from upheld.core.errors import RequestError
from upheld.core.rowfiles.reading import Parsed, Reading
from upheld.core.rowfiles.tables import read_table

CHILD_LIMITS = {resource.RLIMIT_DATA: 1024**3, resource.RLIMIT_CPU: 300, resource.RLIMIT_CORE: 0}
# Threads and allocators that reserve memory ahead would use up the limit on a machine with many cores.
CHILD_ENV = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}


def read_in_child(content: bytes, reading: Reading, count: Callable[[int], None]) -> Iterator[Parsed | None]:
    """`count` is told each row's size."""
    command = [sys.executable, "-P", "-m", __name__]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | CHILD_ENV, **pipes) as child:  # type: ignore[call-overload]
        try:
            with suppress(BrokenPipeError), child.stdin:
                pickle.dump((content, replace(reading, screen=None)), child.stdin)
            while True:
                match pickle.load(child.stdout):
                    case (line, text, error):
                        count(len(text))
                        row = reading.decode(line, text)
                        yield Parsed(line, row.columns, error or row.error, in_cells=True)
                    case RequestError() as refusal:
                        raise refusal
                    case None:
                        yield None
                    case _:
                        return
        except (EOFError, pickle.UnpicklingError):
            detail = "Reading the file takes too much memory or time. Send its rows as JSON Lines."
            raise RequestError("body_too_large", detail, status=413, field="body") from None
        finally:
            child.kill()


def _serve() -> None:
    for kind, most in CHILD_LIMITS.items():
        with suppress(ValueError):  # The operator's limit is lower.
            resource.setrlimit(kind, (most, most))
    content, reading = pickle.load(sys.stdin.buffer)
    try:
        for row in read_table(io.BytesIO(content), reading):
            if row and row.error and row.error.code == "body_too_large":
                row = row._replace(columns={})
            pickle.dump(row and (row.line, json.dumps(row.columns, ensure_ascii=False), row.error), sys.stdout.buffer)
        pickle.dump("end", sys.stdout.buffer)
    except RequestError as refusal:
        pickle.dump(refusal, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
