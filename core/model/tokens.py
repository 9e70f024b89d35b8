"""Turns a pair of texts into a model's input.

A tokenizer takes 100 MB and cannot be mapped, so it lives outside the model processes: readers with the same one share
it, and so do slots that are forked after it is loaded.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from upheld.core.errors import ModelError
from upheld.core.model import layout

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_LEADING_CONTROLS = re.compile(r"^[\s\x00-\x1f\x7f-\x9f]+")
_by_digest: dict[str, "Tokenizer"] = {}


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    types: list[int]
    # For a token head: the start and end in the hypothesis of each of its tokens, by the token's place in `ids`.
    spans: dict[int, tuple[int, int]]


class PairTokenizer:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer  # only here, since checks without a model do not need it

        try:
            self._manifest = layout.Manifest.load(folder)
            digest = self._manifest.tokenizer_digest
            if digest not in _by_digest:
                _by_digest[digest] = Tokenizer.from_file(str(folder / layout.TOKENIZER))
        except Exception as error:  # the library raises no narrower kind
            raise ModelError(f"Cannot load the model from {folder}: {error}") from error
        self._tokenizer = _by_digest[digest]

    def encode(self, premise: str, hypothesis: str) -> Tokens | None:
        """None for a pair over the model's window."""
        # A lone surrogate becomes one "?", so offsets hold.
        premise, hypothesis = (text.encode(errors="replace").decode() for text in (premise, hypothesis))
        # When the tokenizer drops a text's first character, all its offsets slip. Spaces keep them in place.
        hypothesis = _LEADING_CONTROLS.sub(lambda found: " " * len(found[0]), hypothesis)
        encoding = self._tokenizer.encode(premise, hypothesis)
        if len(encoding) > self._manifest.window:
            return None
        spans = {}
        for place, (part, (start, end)) in enumerate(zip(encoding.sequence_ids, encoding.offsets, strict=True)):
            # A word's first token takes in the space before it.
            if part == 1 and self._manifest.token_head and (text := hypothesis[start:end].lstrip()):
                spans[place] = (end - len(text), end)
        return Tokens(encoding.ids, encoding.type_ids, spans)
