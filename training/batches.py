"""Groups pairs of like length, so that little is spent on padding."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

from tokenizers import Encoding, Tokenizer

from training.network import LONGEST_PAIR

Pair = dict[str, Any]
Batch = list[tuple[Pair, Encoding]]

PAIRS_A_BATCH = 4
_SORTED_TOGETHER = 128


def batches_of(pairs: Sequence[Pair], tokenizer: Tokenizer) -> Iterator[Batch]:
    """Pairs that are too long are left out. A claim and its twins are of like length, so most stay together."""
    for start in range(0, len(pairs), _SORTED_TOGETHER):
        near = pairs[start : start + _SORTED_TOGETHER]
        encoded = ((pair, tokenizer.encode(pair["premise"], pair["hypothesis"])) for pair in near)
        fitting = sorted((one for one in encoded if len(one[1]) <= LONGEST_PAIR), key=lambda one: len(one[1]))
        batches = [fitting[at : at + PAIRS_A_BATCH] for at in range(0, len(fitting), PAIRS_A_BATCH)]
        yield from random.Random(start).sample(batches, len(batches))
