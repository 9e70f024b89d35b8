"""Runs Upheld beside LongTracer and the usual chunk-by-chunk NLI recipe, on the same labelled rows and cores.

    python bench/compare.py qa.jsonl summary.jsonl data2txt.jsonl --rows 150

A row has `answer`, `sources` (objects with `text`), `label` ("supported" or anything else) and maybe `question`.
Each file gives an equal share. Each peer runs twice, as a process for each core and as one process with a thread for
each core, and Upheld is compared with the faster. Start-up is the time that the same command takes on trivial rows.
The peers are installed on first use, in an environment of their own.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from peers.with_upheld import RELEASED, TRIVIAL_ROW
from platformdirs import user_cache_path
from rich.console import Console
from rich.table import Table

from upheld.core.cores import usable_cores

Row = dict[str, Any]

PEERS = Path(__file__).parent / "peers"
MEMORY_SAMPLE_SECONDS = 0.25


@dataclass(frozen=True)
class Setup:
    name: str
    python: Path
    checker: str | None  # a module in peers/, or None for `upheld verify`, which picks its own processes
    processes: int = 1
    threads: int = 1

    @property
    def title(self) -> str:
        return f"{self.name}, {self.processes}×{self.threads}" if self.checker else self.name


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    passed: dict[str, bool]  # by row id; a row that was not finished is absent
    latencies: list[float]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--rows", type=int, default=150, help="rows in all (default: %(default)s)")
    parser.add_argument("--recipe-rows", type=int, default=12, help="how many of them the slow recipe gets; 0 skips it")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--environment", type=Path, default=user_cache_path("upheld") / "peers")
    arguments = parser.parse_args()

    rows = equal_mix(arguments.files, arguments.rows, arguments.seed)
    if not rows:
        parser.error("Every file must give at least one row.")
    cores, ours, theirs = usable_cores(), Path(sys.executable), install_peers(arguments.environment)
    plan = [(Setup("upheld verify", ours, None), rows), (Setup("Upheld library", ours, "with_upheld", cores), rows)]
    for name, checker, share in (
        ("LongTracer", "with_longtracer", rows),
        ("Chunk recipe", "with_chunks", rows[: arguments.recipe_rows]),
    ):
        plan += [(Setup(name, theirs, checker, *shape), share) for shape in sorted({(cores, 1), (1, cores)}) if share]

    trivial = [TRIVIAL_ROW | {"id": f"trivial-{number}"} for number in range(cores)]
    measured = []
    for setup, share in plan:
        print(f"{setup.title}: {len(share)} rows", file=sys.stderr)
        run(setup, trivial, online=True)  # downloads the models and fills the disk cache
        measured.append((setup, share, run(setup, trivial).seconds, run(setup, share)))
    report(measured, cores)


def equal_mix(files: list[Path], count: int, seed: int) -> list[Row]:
    """The files take turns, so any leading part is an equal mix too."""
    sets = [[json.loads(line) for line in file.read_bytes().splitlines() if line.strip()] for file in files]
    each = min(count // len(sets), *map(len, sets))
    samples = [random.Random(seed).sample(rows, each) for rows in sets]
    mixed = [row for turn in zip(*samples, strict=True) for row in turn]
    return [row | {"id": str(number)} for number, row in enumerate(mixed)]


def install_peers(environment: Path) -> Path:
    python, wanted = environment / "bin" / "python", PEERS / "requirements.txt"
    installed = environment / wanted.name
    if not installed.exists() or installed.read_bytes() != wanted.read_bytes():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--requirement", wanted], stdout=sys.stderr, check=True)
        installed.write_bytes(wanted.read_bytes())
    return python


def run(setup: Setup, rows: list[Row], *, online: bool = False) -> Run:
    env = os.environ | {"OMP_NUM_THREADS": str(setup.threads), "CUDA_VISIBLE_DEVICES": ""}
    if not online:
        env["HF_HUB_OFFLINE"] = "1"  # or the peers would be timed while they ask the hub for updates
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        folder = Path(scratch)
        source, results, log = folder / "rows.jsonl", folder / "results.jsonl", folder / "log.txt"
        source.write_text("".join(json.dumps(row) + "\n" for row in rows))
        if setup.checker:
            command, good_exits = [setup.python, PEERS / "work.py", setup.checker, source, folder], {0}
        else:
            command, good_exits = [setup.python, "-m", "upheld.cli", "verify", source, "-o", results], {0, 1}

        output = cleanup.enter_context(log.open("wb"))
        started = time.perf_counter()
        processes = [subprocess.Popen(command, env=env, stdout=output, stderr=output) for _ in range(setup.processes)]
        for process in processes:
            cleanup.callback(process.kill)
        peak = watch_memory(processes)
        seconds = time.perf_counter() - started
        if any(process.returncode not in good_exits for process in processes) or not (
            setup.checker or results.exists()
        ):
            sys.exit(f"{setup.title} failed:\n{log.read_text()[-3000:]}")

        if not setup.checker:
            return Run(seconds, peak, read_results(results), [])
        outcomes = [json.loads(file.read_bytes()) for file in folder.glob("*.json")]
        return Run(seconds, peak, {o["id"]: o["passed"] for o in outcomes}, [o["seconds"] for o in outcomes])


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


def read_results(file: Path) -> dict[str, bool]:
    results = {line["custom_id"]: line.get("result") for line in map(json.loads, file.read_bytes().splitlines())}
    return {
        row_id: result["release_recommendation"] in RELEASED
        for row_id, result in results.items()
        if result and result["status"] == "completed"
    }


def accuracy(rows: list[Row], passed: dict[str, bool]) -> list[float | None]:
    """Percentages: bad answers caught, good ones passed, and their mean. An unfinished row is a wrong decision."""
    shares = []
    for good in (False, True):
        right = [passed.get(row["id"]) is good for row in rows if (row["label"] == "supported") is good]
        shares.append(100 * statistics.mean(right) if right else None)
    return [*shares, None if None in shares else statistics.mean(shares)]


def report(measured: list[tuple[Setup, list[Row], float, Run]], cores: int) -> None:
    table = Table(
        *("processes×threads", "rows", "answers/s", "less start-up", "start-up s", "p50 ms", "p95 ms"),
        *("peak MB", "caught", "passed", "balanced"),
        title=f"{cores} cores",
    )
    best: dict[str, list[float]] = {}
    for setup, rows, start_up, result in measured:
        working = result.seconds - start_up
        rates = [len(rows) / result.seconds, len(rows) / working if working > 0 else 0]
        best[setup.name] = list(map(max, rates, best.get(setup.name, rates)))
        ordered = sorted(result.latencies)
        latencies = [1000 * ordered[int(share * len(ordered))] if ordered else None for share in (0.5, 0.95)]
        table.add_row(
            setup.title,
            str(len(rows)),
            *(cell(rate or None, 2) for rate in rates),
            cell(start_up, 1),
            *(cell(figure, 0) for figure in (*latencies, result.peak_bytes / 1e6)),
            *(cell(figure, 1) for figure in accuracy(rows, result.passed)),
        )
    Console(width=140).print(table)
    for peer in sorted(best.keys() - {"upheld verify", "Upheld library"}):
        whole, warm = (
            ours / theirs if ours and theirs else None
            for ours, theirs in zip(best["upheld verify"], best[peer], strict=True)
        )
        print(f"upheld verify against {peer}: {cell(whole, 1)} times with start-up, {cell(warm, 1)} times without")


def cell(figure: float | None, digits: int) -> str:
    return "-" if figure is None else f"{figure:.{digits}f}"


if __name__ == "__main__":
    main()
