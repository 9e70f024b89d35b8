"""Groups pairs of one kind and of like length, so that little is spent on padding."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

from tokenizers import Encoding, Tokenizer

from training.network import LONGEST_PAIR

Pair = dict[str, Any]
Batch = list[tuple[Pair, Encoding]]

PAIRS_A_BATCH = 4
_SORTED_TOGETHER = 128


def asks_of_a_dispute(pair: Pair) -> bool:
    return "disputes" in pair


def batches_of(pairs: Sequence[Pair], tokenizer: Tokenizer) -> Iterator[Batch]:
    """Pairs that are too long are left out. A claim and its twins are of like length, so most stay together."""
    for start in range(0, len(pairs), _SORTED_TOGETHER):
        near = pairs[start : start + _SORTED_TOGETHER]
        encoded = ((pair, tokenizer.encode(pair["premise"], pair["hypothesis"])) for pair in near)
        fitting = sorted((one for one in encoded if len(one[1]) <= LONGEST_PAIR), key=lambda one: len(one[1]))
        kinds = ([one for one in fitting if asks_of_a_dispute(one[0]) is wanted] for wanted in (False, True))
        batches = [kind[at : at + PAIRS_A_BATCH] for kind in kinds for at in range(0, len(kind), PAIRS_A_BATCH)]
        yield from random.Random(start).sample(batches, len(batches))
