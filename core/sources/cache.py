"""Keeps the last few indexes, because neighbouring rows of a corpus often share their sources."""

from collections import OrderedDict
from collections.abc import Hashable, Sequence

from upheld.core.schema.request import Source
from upheld.core.sources.index import SourceIndex, Vectors

_MOST_CHARACTERS = 150_000
_MOST_INDEXES = 32


class IndexCache:
    def __init__(self) -> None:
        self._indexes: OrderedDict[Hashable, tuple[SourceIndex, int]] = OrderedDict()

    def get(self, account: str, sources: Sequence[Source], vectors: Vectors | None) -> SourceIndex:
        # By account, so that timing never tells one account what another has sent.
        key = (account, vectors is None, *(tuple(source.__dict__.values()) for source in sources))
        entry = self._indexes.pop(key, None) or (
            SourceIndex(sources, vectors),
            sum(len(source.text) for source in sources),
        )
        self._indexes[key] = entry
        while len(self._indexes) > _MOST_INDEXES or sum(size for _, size in self._indexes.values()) > _MOST_CHARACTERS:
            self._indexes.popitem(last=False)
        return entry[0]
