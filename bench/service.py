"""What the service costs, against the same work without it. All but `rules` use the model.

    python bench/service.py qa.jsonl summary.jsonl --rows 300
    python bench/service.py labelled.jsonl --only singly -o results.jsonl

Files are JSON Lines, and give equal shares of the rows. Score the results with `upheld eval FILE --results …`.
"""

import itertools
import json
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from harness import (
    Row,
    argument_parser,
    percentile,
    reworded_row,
    rule_row,
    running,
    scratch_folder,
    seconds_of,
    show,
    wait_for_batch,
)
from support.processes import upheld
from support.service import WAIT
from support.stacks import Account, open_account
from support.waiting import wait_for

from upheld.cli.stack.launcher import Stack
from upheld.client import Client
from upheld.core import verify
from upheld.core.cores import usable_cores
from upheld.core.schema.rows import read_row
from upheld.core.settings import CoreSettings

Figures = Iterator[tuple[str, object, str]]

CASES = sorted((Path(__file__).parent / "cases").glob("*.jsonl"))
SECTIONS = ("batch", "busy", "overhead", "singly", "cores", "rules")
PAUSE_SECONDS = 0.05
BUSY_ROWS_A_CORE = 2_000
LONG_WORDS = 200
_numbers = itertools.count(2)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=CASES)
    parser.add_argument("--rows", type=int, help="rows in all, from the top of each file (default: every row)")
    parser.add_argument("--checks", type=int, default=100, help="checks behind each latency figure")
    parser.add_argument("--rule-rows", type=int, default=5_000, help="short rows in the `rules` batch")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("-o", "--output", type=Path, help="where `singly` writes its results")
    arguments = parser.parse_args()
    files = [list(filter(bytes.strip, file.read_bytes().splitlines())) for file in arguments.files]
    rows = [row for turn in itertools.zip_longest(*files) for row in turn if row][: arguments.rows]

    with running() as (stack, account):
        if {"batch", "busy"} & set(arguments.only):
            # Bulk slots load their models on first need.
            run_batch(stack, [short_check() for _ in range(16 * usable_cores())])
        sections = {
            "batch": batch_against_command(stack, rows),
            "busy": checks_during_a_batch(stack, account, rows, arguments.checks),
            "overhead": http_against_library(account, arguments.checks),
            "singly": one_by_one(stack, rows, arguments.output),
            "cores": live_against_one_core(account, rows, arguments.checks),
            "rules": batch_against_command(
                stack, [json.dumps(rule_row(n)).encode() for n in range(arguments.rule_rows)]
            ),
        }
        for name in arguments.only:
            show(name, ("", "measured", "target"), sections[name])


def short_check() -> Row:
    return reworded_row(next(_numbers))


def run_batch(stack: Stack, rows: Sequence[bytes | Row]) -> float:
    """Seconds from the upload to the last result, under a new account, since sources are cached by account."""
    with open_account(stack) as account, Client(stack.url, account.key) as client:
        started = time.perf_counter()
        failed = sum(not line.result for line in client.verify_many(rows))
        if failed:
            sys.exit(f"{failed} rows have no result. Do the files repeat an id?")
        return time.perf_counter() - started


def run_command(rows: Sequence[bytes]) -> float:
    with scratch_folder() as folder:
        (folder / "rows.jsonl").write_bytes(b"\n".join(rows))
        started = time.perf_counter()
        ran = upheld("verify", folder / "rows.jsonl", "-o", folder / "results.jsonl", timeout=None)
        if ran.returncode not in (0, 1):
            sys.exit(ran.stderr)
        return time.perf_counter() - started


def batch_against_command(stack: Stack, rows: Sequence[bytes]) -> Figures:
    options = {"options": json.loads(rows[0]).get("options", {})}
    start_up = run_command([json.dumps(short_check() | options).encode() for _ in range(usable_cores())])
    command, service = run_command(rows), run_batch(stack, rows)
    yield "rows", len(rows), ""
    yield "`upheld verify`, rows a second", len(rows) / command, ""
    yield "its start-up, s", start_up, ""
    yield "a batch through the service, rows a second", len(rows) / service, ""
    yield "service ÷ command", command / service, "≥ 0.85"
    yield "service ÷ command less its start-up", (command - start_up) / service, ""


def checks_during_a_batch(stack: Stack, account: Account, rows: Sequence[bytes], checks: int) -> Figures:
    def milliseconds() -> Iterator[float]:
        for _ in range(checks):
            time.sleep(PAUSE_SECONDS)
            yield 1_000 * seconds_of(partial(account.verify, **short_check()))

    idle = list(milliseconds())
    load = itertools.islice(itertools.cycle(map(json.loads, rows)), BUSY_ROWS_A_CORE * usable_cores())
    with Client(stack.url, account.key) as client:
        batch_id = client.create_batch(row | {"custom_id": str(n), "id": None} for n, row in enumerate(load)).batch_id
        wait_for(lambda: client.batch(batch_id).counts.completed)
        busy = list(milliseconds())
        if client.batch(batch_id).ended:
            sys.exit("The batch ended before the checks did. Ask for fewer --checks.")
        client.cancel_batch(batch_id)
        wait_for_batch(client, batch_id)
    for percent, target in ((50, ""), (95, "≤ 3")):
        yield f"p{percent} idle, ms", percentile(idle, percent), ""
        yield f"p{percent} during a batch, ms", percentile(busy, percent), ""
        yield f"p{percent} during ÷ idle", percentile(busy, percent) / percentile(idle, percent), target


def http_against_library(account: Account, checks: int) -> Figures:
    if verify(**short_check()).counts.resolved_by_code:
        print("Rules now decide part of the short check, so it asks less of the model.", file=sys.stderr)
    # In turns, so that a change in the machine's load falls on both.
    requests = [short_check() for _ in range(checks)]
    pairs = [
        [1_000 * seconds_of(partial(call, **request)) for call in (verify, account.verify)] for request in requests
    ]
    library, http = map(statistics.median, zip(*pairs, strict=True))
    yield "the warm library call, median ms", library, ""
    yield "HTTP with `Prefer: wait`, median ms", http, ""
    yield "HTTP ÷ library", http / library, "≤ 1.5"
    yield "the service's overhead, median ms", statistics.median(far - near for near, far in pairs), "low tens"


def one_by_one(stack: Stack, lines: Sequence[bytes], output: Path | None) -> Figures:
    rows = [read_row(line, number, CoreSettings()) for number, line in enumerate(lines, 1)]
    written, seconds = [], []
    with open_account(stack) as account:
        for row in rows:
            if row.request is None:
                sys.exit(f"Row {row.custom_id}: {row.error}")
            started = time.perf_counter()
            response = account.http.post("/v1/verify", json=row.request.model_dump(mode="json"), headers=WAIT)
            while response.is_success and "poll_url" in (body := response.json()) and not body.get("error"):
                response = account.http.get(body["poll_url"], headers=WAIT)
            seconds.append(time.perf_counter() - started)
            written.append(json.dumps({"custom_id": row.custom_id, "result": response.raise_for_status().json()}))
    if output:
        output.write_text("".join(f"{line}\n" for line in written))
    yield "rows", len(rows), ""
    yield "answers a second, one at a time", len(rows) / sum(seconds), ""
    for percent in (50, 95):
        yield f"p{percent}, ms", 1_000 * percentile(seconds, percent), ""


def live_against_one_core(account: Account, rows: Sequence[bytes], checks: int) -> Figures:
    """The answers nearest to 200 words, sent in turn to this service and to one whose readers have one thread."""
    requests = [read_row(row, number, CoreSettings()).request for number, row in enumerate(rows, 1)]
    nearest = sorted(filter(None, requests), key=lambda one: abs(len(one.answer_text.split()) - LONG_WORDS))[:checks]
    with running({"UPHELD_MODEL_THREADS": "1"}) as (_, one_core):
        for service in (account, one_core):
            service.verify(**short_check(), options={"effort": "thorough"})  # loads the large reader
        bodies = [request.model_dump(mode="json") for request in nearest]
        times = [[1_000 * seconds_of(partial(one.verify, **body)) for one in (account, one_core)] for body in bodies]
    spread, alone = zip(*times, strict=True)
    yield "answers", len(nearest), ""
    yield "their median words", statistics.median_low(len(one.answer_text.split()) for one in nearest), ""
    for percent, target in ((50, ""), (95, "≤ 0.7")):
        yield f"p{percent}, ms", percentile(spread, percent), ""
        yield f"p{percent} on one core, ms", percentile(alone, percent), ""
        yield f"p{percent} ÷ one core", percentile(spread, percent) / percentile(alone, percent), target


if __name__ == "__main__":
    main()
