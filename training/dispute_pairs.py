"""Pairs that ask whether another source's passage disputes a claim, shuffled in among a file of ordinary pairs.

python -m training.dispute_pairs DATA_FOLDER pairs.jsonl mixed.jsonl
"""

import json
import random
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from training.labelling import by_sources, read_group
from training.rows import CALIBRATION_SHARE, read_set
from upheld.core.analysis.analysis import analyse
from upheld.core.judges.disputes import dispute_input, dispute_pair

Pair = dict[str, Any]

WRITTEN = Path(__file__).parent / "disputes"
SEED = 5
WRITTEN_PASSES = 2


def written(*, calibrates: bool) -> Iterator[list[Pair]]:
    """A claim's pairs stay together. As with the rows, a fifth of the claims is kept from the readers."""
    for block in (block for file in sorted(WRITTEN.glob("*.txt")) for block in file.read_text("utf-8").split("\n\n")):
        asked, claimed, *lines = block.strip().splitlines()
        question, claim = asked.removeprefix("?").strip(), claimed.removeprefix("= ")
        if (zlib.crc32(claim.encode()) % 1000 < 1000 * CALIBRATION_SHARE) is calibrates:
            cases = ((line[0], *map(str.strip, line[1:].split("::", 1))) for line in lines)
            yield [
                dispute_pair(question, claim, title, passage)._asdict() | {"disputes": code == "C"}
                for code, title, passage in cases
            ]


def mined(folder: Path, *, calibrates: bool) -> Iterator[list[Pair]]:
    """What code would ask about in faithful chat answers. These teach a reader how seldom the answer is yes."""
    rows = [row for row in read_set("chat", folder) if row.is_good and row.calibrates is calibrates]
    for request in (request for group in by_sources(rows) for request in read_group(group).values()):
        for analysis in (analyse(request, position) for position in range(len(request.statements))):
            if analysis.challenger:
                yield [dispute_input(analysis)._asdict() | {"disputes": False}]


def mixed(ordinary: list[Pair], bundles: Iterable[list[Pair]]) -> list[Pair]:
    """The ordinary pairs keep their order, in which twins are neighbours."""
    chance = random.Random(SEED)
    placed = [(chance.random() * len(ordinary), bundle) for bundle in bundles]
    placed += [(at, [pair]) for at, pair in enumerate(ordinary)]
    return [pair for _, bundle in sorted(placed, key=lambda one: one[0]) for pair in bundle]


def main(folder: Path, pairs: Path, out: Path) -> None:
    bundles = list(written(calibrates=False)) * WRITTEN_PASSES + list(mined(folder, calibrates=False))
    with pairs.open(encoding="utf-8") as lines:
        ordinary = [json.loads(line) for line in lines]
    out.write_text("".join(json.dumps(pair) + "\n" for pair in mixed(ordinary, bundles)), "utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
