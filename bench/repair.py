"""How often a repair makes a stopped answer releasable, leaves its fault in, and keeps a good answer's text.

python bench/repair.py ROWS.jsonl RESULTS.jsonl [OPTION OF `upheld eval`…]

Rows have an id, a label, and the `spans` of their faults. They are checked unless RESULTS.jsonl is already complete.
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from upheld.cli.scoring.decisions import LET_THROUGH
from upheld.cli.scoring.tally import Share

Json = dict[str, Any]


def read(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def is_left_in(span: Json, edits: list[Json]) -> bool:
    """A fault is gone once new words are put in or against it, or most of it is cut. The new words are not judged."""
    start, end = span["start"], span["end"]
    mends = ("figure_replaced", "qualifier_restored", "rewritten")
    if any(edit["reason"] in mends and edit["start"] <= end and start <= edit["end"] for edit in edits):
        return False
    cut: int = sum(max(0, min(end, edit["end"]) - max(start, edit["start"])) for edit in edits)
    return bool(cut <= (end - start) / 2)


def show(name: str, share: Share) -> None:
    if found := share.estimate():
        print(f"{name}: {found.value:.1f}% ({found.low:.0f}-{found.high:.0f}), {share.hits} of {share.rows}")


def main(rows_path: Path, results_path: Path, options: list[str]) -> None:
    if not results_path.exists() or results_path.with_name(f"{results_path.name}.resume").exists():
        check = ["eval", str(rows_path), "-o", str(results_path), "--options", '{"repair": true}', *options]
        subprocess.run([sys.executable, "-m", "upheld.cli", *check], check=True)
    results = {line["custom_id"]: line.get("result") for line in read(results_path)}
    releasable, faulty, surviving, refusals = Share(), Share(), list[float | None](), Counter[str]()
    for row in read(rows_path):
        result = results[row["id"]]
        if not result or result["release_recommendation"] in LET_THROUGH:
            continue
        repair = result["repair"]
        releasable.add(released := repair["release_recommendation"] in LET_THROUGH)
        if not released:
            refusals[repair["refusal"] or "The repaired answer was stopped too."] += 1
        if row["label"] == "supported":
            replaced = sum(edit["end"] - edit["start"] for edit in repair["edits"])
            surviving.append(1 - replaced / len(row["answer"]) if released else None)
        elif released and row.get("spans"):
            faulty.add(any(is_left_in(span, repair["edits"]) for span in row["spans"]))
    show("Stopped answers that come back releasable", releasable)
    show("Bad ones among those that still hold their fault", faulty)
    if kept := [share for share in surviving if share is not None]:
        print(f"Text that survives of a wrongly stopped answer: {sum(kept) / len(kept):.1%} of {len(kept)} repaired,")
        print(f"  and {sum(kept) / len(surviving):.1%} of all {len(surviving)}, counting no repair as none")
    for reason, count in refusals.most_common():
        print(f"{count:5}  {reason}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
