"""What the service's benchmarks share. Each starts a stack of its own on loopback, in a temporary folder."""

import argparse
import itertools
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from upheld.cli.reports.terminal import plain_console, show_table
from upheld.cli.stack.launcher import Stack
from upheld.client import Client
from upheld.core.cores import usable_cores
from upheld.core.model.provision import pull
from upheld.core.model.settings import ModelSettings

# The benchmarks drive the service with the tests' helpers, so import this module before `support`.
sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.stacks import Account, new_stack, open_account

Row = dict[str, Any]

SAMPLE_SECONDS = 0.2
MODEL_PROCESS = "upheld.core.model.child"
# Only these settings are passed on, so that no run can reach a real database or provider.
KEPT_SETTINGS = ("UPHELD_MODEL", "UPHELD_MULTILINGUAL", "UPHELD_SERVERS_DIR")
REWORDED = (
    ("The mayor of {} bought a big car.", "The mayor of {} purchased a large automobile."),
    ("The library of {} shuts early in winter.", "In winter the library of {} closes early."),
    (
        "Residents of {} can get rid of old furniture at the depot.",
        "The depot takes unwanted furniture from people who live in {}.",
    ),
)
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="upheld-bench-") as folder:
        yield Path(folder)


@contextmanager
def running(env: Mapping[str, str] | None = None, **options: Any) -> Iterator[tuple[Stack, Account]]:
    """The service as `upheld up` runs it, and an account."""
    for name in [name for name in os.environ if name.startswith("UPHELD_") and not name.startswith(KEPT_SETTINGS)]:
        del os.environ[name]
    pull(ModelSettings())
    options.setdefault("bulk_workers", usable_cores())
    with scratch_folder() as folder, new_stack(folder, env, **options) as stack, open_account(stack) as account:
        yield stack, account


def rule_row(number: int, claims: int = 2) -> Row:
    """A request that rules alone decide: `allow` for an even number, else `revise`. No two share a source."""
    draw = random.Random(number)
    days = [draw.randrange(2, 400) for _ in range(claims)]
    stated = [f"Parcel P{number}X{place} arrives in {{}} days." for place in range(claims)]
    return {
        "answer": " ".join(text.format(figure + number % 2) for text, figure in zip(stated, days, strict=True)),
        "sources": [" ".join(map(str.format, stated, days)) + " Returns are free. The depot is closed on Sundays."],
        "options": {"judge": "rules"},
    }


def reworded_row(number: int, sentences: int = 3) -> Row:
    """A request that needs the readers for every sentence. No two share a source, so no cache can answer."""
    answer, source = [], []
    for at, (claim, fact) in enumerate(itertools.islice(itertools.cycle(REWORDED), sentences)):
        town = "".join(random.Random(f"{number} {at // len(REWORDED)}").choices(SYLLABLES, k=3)).title()
        answer.append(claim.format(town))
        source.append(fact.format(town))
    return {"answer": " ".join(answer), "sources": [" ".join(source)]}


def wait_for_batch(client: Client, batch_id: str) -> None:
    while not client.batch(batch_id, wait=60).ended:
        pass


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def percentile(values: Iterable[float], percent: int) -> float:
    ordered = sorted(values)
    return ordered[len(ordered) * percent // 100]


def family(pid: int | None) -> list[psutil.Process]:
    """The process and all that it started."""
    with suppress(psutil.Error):
        return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)] if pid else []
    return []


@contextmanager
def repeating(step: Callable[[], object], seconds: float) -> Iterator[None]:
    """Calls `step` from a thread while the block runs, and once more at its end."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            step()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    step()


@contextmanager
def peak_megabytes(stack: Stack) -> Iterator[Counter[str]]:
    """The resident size of the largest process of each part. Model processes are listed apart, as `PART model`."""
    peaks: Counter[str] = Counter()

    def sample() -> None:
        for name, part in stack.parts.items():
            for process in family(part.pid):
                with suppress(psutil.Error):
                    label = f"{name} model" if MODEL_PROCESS in process.cmdline() else name
                    peaks[label] = max(peaks[label], process.memory_info().rss // 10**6)

    with repeating(sample, SAMPLE_SECONDS):
        yield peaks


def slot_megabytes(stack: Stack, part: str) -> dict[str, int]:
    """The part's largest slot with its readers: what is theirs alone, and what slots share. Linux only."""
    slots = []
    for process in family(stack.parts[part].pid):
        if readers := [child for child in process.children() if MODEL_PROCESS in child.cmdline()]:
            # A mapped file is shared as soon as there is a second slot, though with one it is listed as private.
            own = [
                sum(region.private_dirty for region in one.memory_maps() if region.anonymous)
                for one in (process, *readers)
            ]
            resident = sum(one.memory_info().rss for one in (process, *readers))
            slots.append((sum(own), own[0], sum(own[1:]), resident - sum(own)))
    names = ("own", "of which the worker", "of which its readers", "mapped or inherited, and shared")
    return {name: size // 10**6 for name, size in zip(names, max(slots), strict=True)}


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    console = plain_console()
    console.print(f"\n{title} ({usable_cores()} cores)")
    cells = ([f"{cell:,.2f}" if isinstance(cell, float) else cell for cell in row] for row in rows)
    show_table(console, header, cells)
