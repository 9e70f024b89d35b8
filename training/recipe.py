"""Trains both readers and fits their score. Run again with the same work folder, it goes on where it stopped.

python -m training.recipe DATA_FOLDER WORK_FOLDER [options of training.adapter]
"""

import shutil
import subprocess
import sys
from pathlib import Path

from training.sets import OWN_SETS, SETS
from upheld.core.model.choice import LARGE_ADAPTER, SMALL_ADAPTER

# For each reader: its adapter, how many pairs it reads, and the share of them with wide evidence.
READERS = {"small": (SMALL_ADAPTER, 40_000, 0.0), "large": (LARGE_ADAPTER, 20_000, 0.35)}


def run(module: str, *arguments: object) -> None:
    subprocess.run([sys.executable, "-m", module, *map(str, arguments)], check=True)


def main(data: Path, work: Path, options: list[str]) -> None:
    for name, one in SETS.items():
        print(f"{name}: {one.origin}")
    if missing := [f"{name}.jsonl" for name in SETS.keys() - OWN_SETS if not (data / f"{name}.jsonl").is_file()]:
        sys.exit(f"{data} lacks {', '.join(sorted(missing))}.")
    work.mkdir(parents=True, exist_ok=True)
    run("upheld.cli", "models", "pull")
    for name, (_, count, wide_share) in READERS.items():
        pairs = work / f"{name}.jsonl"
        if not pairs.exists():
            run("training.pairs", data, pairs, "--count", count, "--wide-share", wide_share)
        run("training.adapter", name, pairs, work / f"{name}.safetensors", *options)
    for name, (shipped, _, _) in READERS.items():
        shutil.copyfile(work / f"{name}.safetensors", shipped)
    run("upheld.cli", "models", "pull")
    run("training.fit_score", data, work / "scores.sqlite")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
