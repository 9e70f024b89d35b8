"""Times every way in and out of Upheld at a small size and at ten times that size, and then its cold starts.

    python bench/interfaces.py

Rules decide every claim, so these times are the interfaces' and not the model's. Each is the best of a few tries.
A ratio over 12 is marked: time should grow no faster than the job.
"""

import argparse
import asyncio
import csv
import io
import itertools
import json
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import mcp
import openpyxl
import pyarrow
import pyarrow.parquet
from harness import Row, argument_parser, rule_row, running, scratch_folder, seconds_of, show, wait_for_batch
from llm.scripted_provider import ScriptedProvider, claims
from support.processes import start_upheld, upheld
from support.service import WAIT, ended, json_lines, post_batch
from support.stacks import Account, open_account

from upheld.api.page.report import write_report
from upheld.cli.stack.launcher import UPHELD, Stack
from upheld.client import Client
from upheld.core.ledger import check_export
from upheld.core.schema.request import VerifyRequest

Timings = Iterator[tuple[str, float]]

TRIES = 3
WORST_RATIO = 12
_numbers = itertools.count(step=2)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rows", type=int, default=500, help="rows in the small batch")
    parser.add_argument("--claims", type=int, default=20, help="claims in the small answer")
    parser.add_argument("--cold-starts", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    with ScriptedProvider() as provider, running(provider.env) as (stack, account):
        for unit, measure, small in (
            ("rows", partial(batch_interfaces, stack), arguments.rows),
            ("rows", partial(file_uploads, stack), arguments.rows),
            ("claims", partial(answer_interfaces, stack, account, provider), arguments.claims),
        ):
            table = [
                (name, 1_000 * few, 1_000 * many, many / few, "!" * (many / few > WORST_RATIO))
                for (name, few), (_, many) in zip(list(measure(small)), measure(10 * small), strict=True)
            ]
            show("Milliseconds", ("", f"{small:,} {unit}", f"{10 * small:,} {unit}", "ratio", ""), table)
    if arguments.cold_starts:
        starts = dict(cold_starts())
        table = [(name, seconds, seconds / starts["python"]) for name, seconds in starts.items()]
        show("Cold starts", ("", "seconds", "÷ python"), table)


def best_of(work: Callable[[], object]) -> float:
    return min(seconds_of(work) for _ in range(TRIES))


def drain(items: Iterator[object]) -> None:
    deque(items, maxlen=0)


def fresh(claim_count: int) -> Row:
    return rule_row(next(_numbers), claim_count)


def as_messages(row: Row) -> Row:
    turns = {"system": row["sources"][0], "user": "When do they arrive?", "assistant": row["answer"]}
    return {"messages": [{"role": role, "content": text} for role, text in turns.items()], "options": row["options"]}


def batch_interfaces(stack: Stack, size: int) -> Timings:
    rows = list(map(rule_row, range(size)))
    with open_account(stack) as account, Client(stack.url, account.key) as client:

        def get(path: str) -> bytes:
            return account.http.get(path).raise_for_status().content

        response = post_batch(account, json_lines(rows)).raise_for_status()
        yield "batch upload", response.elapsed.total_seconds()
        batch = response.json()
        yield "batch checking", seconds_of(partial(wait_for_batch, client, batch["batch_id"]))
        yield "batch status", best_of(partial(ended, account, batch["poll_url"]))
        yield "batch results", best_of(partial(get, batch["results_url"]))
        yield "batch results, Python client", best_of(lambda: drain(client.batch_results(batch["batch_id"])))
        yield "ledger export", best_of(partial(get, "/v1/ledger/export"))
        yield "ledger check", best_of(partial(check_export, get("/v1/ledger/export").splitlines()))
        yield "ledger pages, Python client", best_of(lambda: drain(client.ledger()))
        checked = list(
            zip(map(VerifyRequest.model_validate, rows), client.batch_results(batch["batch_id"]), strict=True)
        )
        yield "HTML report", best_of(lambda: write_report(checked, io.StringIO()))
        yield "review queue, every page", best_of(lambda: drain(client.review_queue()))
        reviewed = [line.result.request_id for _, line in checked[::10]]
        yield "reviews of a tenth", seconds_of(lambda: [client.review(job, "reject") for job in reviewed])
        yield "review export", best_of(partial(get, "/v1/reviews/export"))
        yield "review trend", best_of(partial(get, "/v1/reviews/trend"))
        yield "batch erasure", seconds_of(partial(client.erase_batch, batch["batch_id"]))


def write_csv(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


def write_xlsx(path: Path, rows: list[Row]) -> None:
    book = openpyxl.Workbook()
    for cells in (rows[0], *(row.values() for row in rows)):
        book.active.append(list(cells))
    book.save(path)


def write_parquet(path: Path, rows: list[Row]) -> None:
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)


def file_uploads(stack: Stack, size: int) -> Timings:
    rows = [{"answer": row["answer"], "sources": row["sources"][0]} for row in map(rule_row, range(size))]
    with open_account(stack) as account, Client(stack.url, account.key) as client, scratch_folder() as folder:
        for suffix, write in (("csv", write_csv), ("xlsx", write_xlsx), ("parquet", write_parquet)):
            write(path := folder / f"rows.{suffix}", rows)
            seconds = []
            for _ in range(TRIES):
                started = time.perf_counter()
                batch = client.create_batch(path, options={"judge": "rules"})
                seconds.append(time.perf_counter() - started)
                if batch.counts.total != size or batch.counts.failed:
                    sys.exit(f"Not every row of the {suffix} file was read.")
                client.cancel_batch(batch.batch_id)
                wait_for_batch(client, batch.batch_id)
            yield f"upload as {suffix}", min(seconds)


def answer_interfaces(stack: Stack, account: Account, provider: ScriptedProvider, size: int) -> Timings:
    yield "verify, HTTP", best_of(lambda: account.verify(**fresh(size)))
    with Client(stack.url, account.key) as client:
        yield "verify, Python client", best_of(lambda: client.verify(**fresh(size)))
        yield "verify from `messages`", best_of(lambda: client.verify(**as_messages(fresh(size))))
        repairing = {"options": {"judge": "rules", "repair": True}}
        yield "verify and repair", best_of(lambda: client.verify(**rule_row(next(_numbers) + 1, size) | repairing))
        verdicts = [{"index": index, "verdict": "unsupported"} for index in range(size)]
        reviews = [partial(client.review, client.verify(**fresh(size)).request_id, "reject") for _ in range(TRIES)]
        yield "review of every claim", best_of(lambda: reviews.pop()(claims=verdicts))
    yield "verify, MCP through the service", asyncio.run(mcp_seconds(size, "--server", stack.url, key=account.key))
    yield "verify, MCP in its own process", asyncio.run(mcp_seconds(size))

    def answer() -> None:
        request = fresh(size)
        sentences = request.pop("answer").replace(". ", ".\n").splitlines()
        provider.script(claims(*((sentence, sentence, "1") for sentence in sentences)))
        response = account.http.post("/v1/answers", json=request | {"question": "When do they arrive?"}, headers=WAIT)
        if len(response.raise_for_status().json()["citations"]) != size:
            sys.exit("The grounded answer lost some of its claims.")

    yield "grounded answer, scripted provider", best_of(answer)
    url = f"/v1/verify/{account.verify(**fresh(size))['request_id']}"
    reads = {"result": url, **{f"export as {kind}": f"{url}/export?format={kind}" for kind in ("md", "html", "docx")}}
    for name, path in reads.items():
        yield name, best_of(lambda path=path: account.http.get(path).raise_for_status())


async def mcp_seconds(size: int, *options: str, key: str = "") -> float:
    command, *arguments = (*UPHELD, "mcp", *options)
    server = mcp.StdioServerParameters(command=command, args=arguments, env=os.environ | {"UPHELD_API_KEY": key})
    seconds = []
    async with mcp.Client(server) as client:
        for _ in range(TRIES + 1):  # The first call loads the core.
            started = time.perf_counter()
            if (await client.call_tool("verify", fresh(size))).is_error:
                sys.exit("The MCP tool failed.")
            seconds.append(time.perf_counter() - started)
    return min(seconds)


def cold_starts() -> Timings:
    for name, code in (("python", "pass"), ("import upheld.client", "import upheld.client")):
        yield name, best_of(partial(subprocess.run, [sys.executable, "-P", "-c", code], check=True))
    yield "upheld --help", best_of(partial(upheld, "--help", check=True))
    reworded = {"answer": "The mayor bought a big car.", "sources": ["The mayor purchased a large automobile."]}
    for name, row in (("rules", rule_row(0)), ("the model", reworded)):
        yield f"upheld verify, one row, {name}", best_of(partial(verify_one, row))
    with scratch_folder() as folder:
        for name in ("a new data folder", "an existing one"):
            started = time.perf_counter()
            env = {"UPHELD_DATA_DIR": str(folder)}
            with start_upheld("up", "--port", 0, env=env, stdout=subprocess.PIPE) as up:
                if not up.stdout.readline():
                    sys.exit("`upheld up` did not start.")
                seconds = time.perf_counter() - started
                up.terminate()
            yield f"upheld up, {name}", seconds


def verify_one(row: Row) -> None:
    ran = upheld("verify", "-", input=json.dumps(row))
    if ran.returncode not in (0, 1):
        sys.exit(ran.stderr)


if __name__ == "__main__":
    main()
