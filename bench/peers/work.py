"""One process of one checker: `work.py ROWS.jsonl OUT_FOLDER CHECKER [ARGUMENT…]`.

Processes that are given the same folder share the rows out, each taking the next that no other has begun.
"""

import importlib
import json
import sys
import time
from pathlib import Path

# No rule settles it, so it makes every checker load and run its model before the timing starts.
WARM_UP = {"answer": "The museum closes at dusk.", "sources": [{"id": "1", "text": "Visitors leave it at sunset."}]}


def main(rows: str, out: str, checker: str, *arguments: str) -> None:
    passes = importlib.import_module(checker).load(*arguments)
    passes(WARM_UP)
    for number, line in enumerate(Path(rows).read_bytes().splitlines()):
        try:
            file = (Path(out) / f"{number}.json").open("x")
        except FileExistsError:
            continue
        row, started = json.loads(line), time.perf_counter()
        passed = passes(row)
        with file:
            json.dump({"passed": passed, "seconds": time.perf_counter() - started}, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
