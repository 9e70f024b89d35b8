"""Trains both readers and fits their score. Run again with the same work folder, it goes on where it stopped.

python -m training.recipe DATA_FOLDER WORK_FOLDER [options of training.adapter]
"""

import shutil
import subprocess
import sys
from pathlib import Path

from training.sets import OWN_SETS, SETS
from upheld.core.model.choice import LARGE_ADAPTER, SMALL_ADAPTER

PAIRS = 43_000
# Of the pairs, those with the large reader's evidence.
WIDE_SHARE = 0.45


def run(module: str, *arguments: object) -> None:
    subprocess.run([sys.executable, "-m", module, *map(str, arguments)], check=True)


def main(data: Path, work: Path, options: list[str]) -> None:
    for name, one in SETS.items():
        print(f"{name}: {one.origin}")
    if missing := [f"{name}.jsonl" for name in SETS.keys() - OWN_SETS if not (data / f"{name}.jsonl").is_file()]:
        sys.exit(f"{data} lacks {', '.join(sorted(missing))}.")
    work.mkdir(parents=True, exist_ok=True)
    run("upheld.cli", "models", "pull")
    if not (work / "small.jsonl").exists():
        run("training.pairs", data, work / "small.jsonl", "--count", PAIRS, "--wide-share", WIDE_SHARE)
    run("training.adapter", "small", work / "small.jsonl", work / "small.safetensors", *options)
    run("training.hard_pairs", work / "small.read.jsonl", work / "large.jsonl")
    run("training.adapter", "large", work / "large.jsonl", work / "large.safetensors", *options)
    shutil.copyfile(work / "small.safetensors", SMALL_ADAPTER)
    shutil.copyfile(work / "large.safetensors", LARGE_ADAPTER)
    run("upheld.cli", "models", "pull")
    run("training.fit_score", data, work / "scores.sqlite")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
