"""Thins out the pairs that the small reader found easy, since the large one sees only claims left in doubt.

python -m training.hard_pairs small.read.jsonl large.jsonl
"""

import json
import random
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from training.pairs import Pair
from training.rows import FAITHFUL

SEED = 3
EASY_ERROR = 0.1
EASY_KEPT = 0.35


def hard_pairs(read: Iterable[Pair]) -> Iterator[Pair]:
    chance = random.Random(SEED)
    for pair in (pair for pair in read if "passing" in pair):
        error = 1 - pair["passing"] if pair["labels"][0] in FAITHFUL else pair["passing"]
        if chance.random() < (1 if error > EASY_ERROR else EASY_KEPT):
            yield pair


def main(read: Path, out: Path) -> None:
    with read.open(encoding="utf-8") as lines:
        out.write_text("".join(json.dumps(pair) + "\n" for pair in hard_pairs(map(json.loads, lines))), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
