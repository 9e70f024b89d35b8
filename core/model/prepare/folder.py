"""Fills a prepared model's folder."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from safetensors import SafetensorError

from upheld.core.errors import ModelError
from upheld.core.model.choice import Adapter
from upheld.core.model.layout import TOKENIZER, Manifest
from upheld.core.model.prepare.checkpoint import Checkpoint
from upheld.core.model.prepare.encoder import build_graph
from upheld.core.model.prepare.vocabulary import write_vocabulary
from upheld.core.model.process import RUNTIME_ENVIRONMENT


def prepare(source: Path, folder: Path, *, revision: str, adapter: Adapter | None, quantised: bool) -> None:
    try:
        checkpoint = Checkpoint(source, adapter)
        write_vocabulary(source / "tokenizer.json", checkpoint.tensor("embeddings.word_embeddings.weight"), folder)
        build_graph(checkpoint, quantised).save(folder)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"The model's files in {source} are damaged or of an unknown form: {error!r}") from error
    checkpoint.require_adapter_applied()
    if quantised:
        _pack(folder)
    digest = hashlib.sha256((folder / TOKENIZER).read_bytes()).hexdigest()
    Manifest(revision, checkpoint.labels, checkpoint.window, "token_head.weight" in checkpoint, digest).save(folder)


def _pack(folder: Path) -> None:
    """In a process of its own, since this one may yet fork, and the runtime does not survive that."""
    command = [sys.executable, "-P", "-m", "upheld.core.model.prepare.packing", str(folder)]
    ran = subprocess.run(command, env=os.environ | RUNTIME_ENVIRONMENT, capture_output=True, text=True, check=False)
    if ran.returncode:
        cause = ran.stderr.strip().rpartition("\n")[2] or f"status {ran.returncode}"
        raise ModelError(f"Cannot prepare the model in {folder.parent}: {cause}")
