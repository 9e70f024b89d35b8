"""Runs each `effort` beside LongTracer and the usual chunk-by-chunk NLI recipe, on the same labelled rows and cores.

    python bench/compare.py qa.jsonl summary.jsonl data2txt.jsonl --rows 150 -o bench/compared.json

A row has `answer`, `sources` (objects with `text`), `label` ("supported" or anything else) and maybe `question`.
Each file gives an equal share, half of it supported. Each checker runs as one process for each core, and start-up is
not timed. The peers are installed on first use, in an environment of their own. `plot.py` draws the output.
"""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from platformdirs import user_cache_path
from rich.console import Console
from rich.table import Table

from upheld.core.cores import usable_cores

Row = dict[str, Any]

PEERS = Path(__file__).parent / "peers"
MEMORY_SAMPLE_SECONDS = 1


@dataclass(frozen=True)
class Checker:
    title: str
    arguments: tuple[str, ...]  # a module in peers/, and what its `load` takes
    is_peer: bool = False


CHECKERS = {
    **{effort: Checker(f"Upheld, {effort}", ("with_upheld", effort)) for effort in ("fast", "standard", "thorough")},
    "longtracer": Checker("LongTracer", ("with_longtracer",), is_peer=True),
    "chunks": Checker("Chunk-by-chunk NLI", ("with_chunks",), is_peer=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=150, help="rows in all (default: %(default)s)")
    parser.add_argument("--recipe-rows", type=int, help="how many of them the slow recipe gets (default: all)")
    parser.add_argument("--only", nargs="+", choices=CHECKERS, default=list(CHECKERS))
    parser.add_argument("--threaded", action="store_true", help="run each as one process, with a thread for each core")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--environment", type=Path, default=user_cache_path("upheld") / "peers")
    parser.add_argument("-o", "--output", type=Path, help="where to write the figures, as JSON")
    arguments = parser.parse_args()

    rows, cores = equal_mix(arguments.files, arguments.rows, arguments.seed), usable_cores()
    if len(rows) < 2 or (arguments.recipe_rows is not None and arguments.recipe_rows < 2):
        parser.error("It takes at least two rows, and every file must have both supported rows and others.")
    processes, threads = (1, cores) if arguments.threaded else (cores, 1)
    measured: list[Row] = []
    for name in arguments.only:
        checker, share = CHECKERS[name], rows[: arguments.recipe_rows] if name == "chunks" else rows
        python = install_peers(arguments.environment) if checker.is_peer else Path(sys.executable)
        print(f"{checker.title}: {len(share)} rows", file=sys.stderr)
        outcomes, peak = run(python, checker, share, processes, threads)
        measured.append(
            {"name": checker.title, "is_peer": checker.is_peer, "rows": len(share), "peak_mb": round(peak / 1e6)}
            | speed([outcome["seconds"] for outcome in outcomes], min(processes, len(share)))
            | accuracy(share, [outcome["passed"] for outcome in outcomes])
        )
        if arguments.output:  # after each checker, so that a run that is cut short keeps what it has
            setting = {"files": [file.name for file in arguments.files], "cores": cores, "threads": threads}
            arguments.output.write_text(json.dumps(setting | {"checkers": measured}, indent=2) + "\n")
    report(measured, cores)


def equal_mix(files: list[Path], count: int, seed: int) -> list[Row]:
    """The files and the two labels take turns, so any leading part is an equal mix too."""
    groups = []
    for file in files:
        rows = [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
        random.Random(seed).shuffle(rows)
        groups += [[row for row in rows if is_good(row) is good] for good in (True, False)]
    return [row for turn in zip(*groups, strict=False) for row in turn][:count]


def is_good(row: Row) -> bool:
    return row["label"] == "supported"


def install_peers(environment: Path) -> Path:
    python, wanted = environment / "bin" / "python", PEERS / "requirements.txt"
    installed = environment / wanted.name
    if not installed.exists() or installed.read_bytes() != wanted.read_bytes():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--requirement", wanted], stdout=sys.stderr, check=True)
        installed.write_bytes(wanted.read_bytes())
    return python


def run(python: Path, checker: Checker, rows: list[Row], processes: int, threads: int) -> tuple[list[Row], int]:
    """Each row's outcome, and the peak bytes of all the processes."""
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "UPHELD_MODEL_THREADS"), str(threads))
    env = os.environ | limits | {"CUDA_VISIBLE_DEVICES": ""}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        folder = Path(scratch)
        source, log = folder / "rows.jsonl", folder / "log.txt"
        source.write_text("".join(json.dumps(row) + "\n" for row in rows))
        command = [python, PEERS / "work.py", source, folder, *checker.arguments]
        output = cleanup.enter_context(log.open("wb"))
        started = [subprocess.Popen(command, env=env, stdout=output, stderr=output) for _ in range(processes)]
        for process in started:
            cleanup.callback(process.kill)
        peak = watch_memory(started)
        if any(process.returncode for process in started):
            sys.exit(f"{checker.title} failed:\n{log.read_text()[-3000:]}")
        return [json.loads((folder / f"{number}.json").read_bytes()) for number in range(len(rows))], peak


def watch_memory(processes: list[subprocess.Popen[bytes]]) -> int:
    """Waits for the processes. A page that several of them share counts once, where the system can tell."""
    peak = 0
    for process in processes:
        while process.poll() is None:
            total = 0
            for member in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    memory = member.memory_full_info()
                    total += getattr(memory, "pss", memory.rss)
            peak = max(peak, total)
            with suppress(subprocess.TimeoutExpired):
                process.wait(MEMORY_SAMPLE_SECONDS)
    return peak


def speed(seconds: list[float], processes: int) -> dict[str, float]:
    """From the rows' own times, so that a core which idles through the last row counts against nobody."""
    ordered = sorted(seconds)
    latencies = {f"p{percent}_ms": round(1000 * ordered[len(ordered) * percent // 100]) for percent in (50, 95)}
    return {"answers_a_second": round(processes / statistics.mean(seconds), 3), **latencies}


def accuracy(rows: list[Row], passed: list[bool]) -> dict[str, float]:
    """Percentages: bad answers caught, good ones passed, their mean, and its 95% margin."""
    shares, variance = [], 0.0
    for good in (False, True):
        right = [outcome is good for row, outcome in zip(rows, passed, strict=True) if is_good(row) is good]
        shares.append(statistics.mean(right))
        # Agresti and Caffo's interval, which does not shrink to nothing when a few rows all agree.
        smoothed = (sum(right) + 1) / (len(right) + 2)
        variance += smoothed * (1 - smoothed) / (len(right) + 2)
    figures = (*shares, statistics.mean(shares), 1.96 * math.sqrt(variance) / 2)
    names = ("caught", "passed", "balanced", "margin")
    return {name: round(100 * figure, 1) for name, figure in zip(names, figures, strict=True)}


def report(measured: list[Row], cores: int) -> None:
    columns = [column for column in measured[0] if column != "is_peer"]
    table = Table(*(column.replace("_", " ") for column in columns), title=f"{cores} cores")
    for checker in measured:
        table.add_row(*(str(checker[column]) for column in columns))
    Console(width=140).print(table)
    for peer in (checker for checker in measured if checker["is_peer"]):
        for ours in (checker for checker in measured if not checker["is_peer"]):
            ratio = ours["answers_a_second"] / peer["answers_a_second"]
            print(f"{ours['name']}: {ratio:.1f} times the speed of {peer['name']}")


if __name__ == "__main__":
    main()
