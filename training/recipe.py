"""Trains both readers, prunes them and fits their score. Run again with the same work folder, it resumes.

python -m training.recipe DATA_FOLDER WORK_FOLDER [options of training.adapter]
"""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from training.sets import OWN_SETS, SETS
from upheld.core.model.choice import LARGE_ADAPTER, SMALL_ADAPTER

PAIRS = 43_000
# Of the pairs, those with the large reader's evidence.
WIDE_SHARE = 0.45


@dataclass(frozen=True)
class Pruning:
    reader: str
    shipped: Path
    drawing: str
    """Options of `training.pairs`, for the pairs that mend it."""
    cutting: str
    """Options of `training.pruning`."""
    mending_rank: int


# The ranks keep the two files under 30 MB together.
PRUNINGS = (
    Pruning("small", SMALL_ADAPTER, "--count 80000 --seed 21", "--keep 0.62 --rank 112", 24),
    Pruning(
        "large", LARGE_ADAPTER, "--count 18000 --seed 22 --wide-share 0.9", "--keep 0.75 --rank 64 --sample 450", 12
    ),
)


def run(module: str, *arguments: object) -> None:
    subprocess.run([sys.executable, "-m", module, *map(str, arguments)], check=True)


def train_whole(data: Path, work: Path, options: list[str]) -> None:
    if not (work / "small.jsonl").exists():
        run("training.pairs", data, work / "small.jsonl", "--count", PAIRS, "--wide-share", WIDE_SHARE)
    run("training.adapter", "small", work / "small.jsonl", work / "small.safetensors", *options)
    run("training.hard_pairs", work / "small.read.jsonl", work / "large.jsonl")
    run("training.adapter", "large", work / "large.jsonl", work / "large.safetensors", *options)


def prune_and_mend(plan: Pruning, data: Path, work: Path, options: list[str]) -> None:
    whole = work / f"{plan.reader}.safetensors"
    pruned, mended = (whole.with_stem(f"{plan.reader}-{stage}") for stage in ("pruned", "mended"))
    pairs, mixed = pruned.with_suffix(".jsonl"), mended.with_suffix(".jsonl")
    if not pruned.exists():
        run("training.pairs", data, pairs, *plan.drawing.split())
        run("training.dispute_pairs", data, pairs, mixed)
        run("training.pruning", plan.reader, pairs, whole, pruned, *plan.cutting.split())
    mending = ("--refine", pruned, "--teacher", whole, "--rank", plan.mending_rank)
    run("training.adapter", plan.reader, mixed, mended, *mending, *options)
    shutil.copyfile(mended, plan.shipped)


def main(data: Path, work: Path, options: list[str]) -> None:
    for name, one in SETS.items():
        print(f"{name}: {one.origin}")
    if missing := [f"{name}.jsonl" for name in SETS.keys() - OWN_SETS if not (data / f"{name}.jsonl").is_file()]:
        sys.exit(f"{data} lacks {', '.join(sorted(missing))}.")
    work.mkdir(parents=True, exist_ok=True)
    run("upheld.cli", "models", "pull")
    train_whole(data, work, options)
    for plan in PRUNINGS:
        prune_and_mend(plan, data, work, options)
    run("upheld.cli", "models", "pull")
    run("training.fit_score", data, work / "scores.sqlite")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
