"""The files in a prepared model's folder."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

# Part of the folder's name. Raise it with any change to what is prepared, so that old folders are not used.
FORMAT_VERSION = 3

MANIFEST = "manifest.json"
GRAPH = "graph.onnx"
WEIGHTS = "graph.weights"
TOKENIZER = "tokenizer.json"
EMBEDDINGS = "embeddings.npy"
EMBEDDING_MEAN = "embedding_mean.npy"
WORDS = "words.npy"
WORD_ROWS = "word_rows.npy"


@dataclass(frozen=True)
class Manifest:
    revision: str
    labels: list[str]
    window: int  # most tokens in a pair
    token_head: bool
    tokenizer_digest: str

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        return cls(**json.loads((folder / MANIFEST).read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self)), encoding="utf-8")
