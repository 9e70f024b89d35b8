"""Scores that one piece of work has already paid for: a check with its repair, or a batch."""

import hashlib
import json
import secrets
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

from upheld.core.model.process import ModelProcess, PairScore

MOST_SCORES = 4_096


class ScoreCache:
    """Never share one between accounts, or timing would tell one what the other has sent.

    It holds numbers under keyed digests and no text, so erasing a row leaves nothing here to erase.
    """

    def __init__(self) -> None:
        self._key = secrets.token_bytes(16)
        self._scores: OrderedDict[bytes, PairScore | None] = OrderedDict()

    def score(self, model: ModelProcess, pairs: Sequence[tuple[str, str]], seconds: float) -> list[PairScore | None]:
        name = model.name
        digests = [hashlib.blake2s(json.dumps([name, *pair]).encode(), key=self._key).digest() for pair in pairs]
        new = {digest: pair for digest, pair in zip(digests, pairs, strict=True) if digest not in self._scores}
        self._scores.update(zip(new, model.score(list(new.values()), seconds), strict=True))
        scores = [self._scores[digest] for digest in digests]
        for digest in digests:
            self._scores.move_to_end(digest)
        while len(self._scores) > MOST_SCORES:
            self._scores.popitem(last=False)
        return scores


@dataclass(frozen=True)
class CachedReader:
    model: ModelProcess
    cache: ScoreCache

    def score(self, pairs: Sequence[tuple[str, str]], seconds: float) -> list[PairScore | None]:
        return self.cache.score(self.model, pairs, seconds)
