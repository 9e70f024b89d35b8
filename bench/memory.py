"""The memory of a slot with both readers, and of every process through a `judge: rules` batch at two sizes.

    python bench/memory.py --rows 100000

Each measure gets a new stack. Exits with 1 if a slot has over 600 MB of its own, or a batch takes a process over 500.
"""

import sys
import time

from harness import (
    argument_parser,
    peak_megabytes,
    reworded_row,
    rule_row,
    running,
    show,
    slot_megabytes,
    wait_for_batch,
)
from support.service import redis_of, sql

from upheld.client import Client
from upheld.core.cores import SLOT_BYTES

LARGEST_MEGABYTES = 500


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="the larger batch; the other is a tenth of it")
    parser.add_argument("--slots-only", action="store_true")
    arguments = parser.parse_args()
    slots_fit = measure_slots()
    sys.exit(not ((arguments.slots_only or measure_batches(arguments.rows)) and slots_fit))


def measure_slots() -> bool:
    """After claims of both the usual length and nearly the readers' window."""
    wordy = reworded_row(0, 18)
    longest = {"answer": wordy["answer"].replace(". ", ", "), "sources": [wordy["sources"][0].replace(". ", ", ")]}
    rows = [row | {"options": {"effort": "thorough"}} for row in (reworded_row(1, 6), longest)]
    with running() as (stack, account), Client(stack.url, account.key) as client:
        for row in rows:
            client.verify(**row)
        list(client.verify_many(rows))
        live, bulk = (slot_megabytes(stack, part) for part in ("interactive", "bulk"))
    show("MB of a slot with both readers", ("", "live", "bulk"), [(name, live[name], bulk[name]) for name in live])
    return max(live["own"], bulk["own"]) * 10**6 <= SLOT_BYTES


def measure_batches(large: int) -> bool:
    sizes = (large // 10, large)
    (small_memory, small_rest), (large_memory, large_rest) = map(measure, sizes)
    header = ("", *(f"{rows:,} rows" for rows in sizes), "ratio")
    for title, small, big in (
        ("Peak resident MB of each part's largest process", small_memory, large_memory),
        ("The batch", small_rest, large_rest),
    ):
        show(title, header, [(name, small[name], big[name], big[name] / small[name]) for name in small])
    return all(peak <= LARGEST_MEGABYTES for name, peak in large_memory.items() if not name.endswith("model"))


def measure(rows: int) -> tuple[dict[str, int], dict[str, float]]:
    with running() as (stack, account), Client(stack.url, account.key) as client, peak_megabytes(stack) as peaks:
        started = time.perf_counter()
        batch = client.create_batch(map(rule_row, range(rows)))
        uploaded = time.perf_counter()
        wait_for_batch(client, batch.batch_id)
        checked = time.perf_counter()
        completed = sum(bool(line.result) for line in client.batch_results(batch.batch_id))
        if completed != rows:
            sys.exit(f"Only {completed:,} of {rows:,} rows have a result.")
        return peaks, {
            "upload, s": uploaded - started,
            "checking, s": checked - uploaded,
            "download, s": time.perf_counter() - checked,
            "peak data in Redis, MB": redis_of(stack).info("memory")["used_memory_peak"] / 1e6,
            "database, MB": sql(stack, "SELECT pg_database_size(current_database())")[0][0] / 1e6,
        }


if __name__ == "__main__":
    main()
