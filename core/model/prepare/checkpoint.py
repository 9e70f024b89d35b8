"""Reads a checkpoint's config, labels and weights, with an adapter merged in."""

import json
import re
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, in which some checkpoints are saved)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from upheld.core.errors import ModelError
from upheld.core.model.choice import Adapter

Floats = NDArray[np.float32]

MODEL_TYPES = ("deberta-v2", "bert", "roberta", "xlm-roberta")
LABEL_SETS = (
    {"entailment", "not_entailment"},
    {"entailment", "neutral", "contradiction"},
    {"entailment", "neutral", "contradiction", "qualifier_loss"},
    {"entailment", "neutral", "contradiction", "qualifier_loss", "no_claim"},
)
_BODY_PREFIX = re.compile(r"^(deberta|bert|roberta)\.")

# For a layer's tensors, the list of units that an adapter keeps of them, and the axis along which those lie.
_PRUNABLE = {
    r"attention\.self\..+": ("kept_heads", 0),
    r"attention\.output\.dense\.weight": ("kept_heads", 1),
    r"intermediate\.dense\..+": ("kept_neurons", 0),
    r"output\.dense\.weight": ("kept_neurons", 1),
}


class Checkpoint:
    """Tensors go by their Hugging Face names, less the prefix that names the architecture."""

    def __init__(self, folder: Path, adapter: Adapter | None) -> None:
        self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
        self.kind: str = self.config["model_type"]
        if self.kind not in MODEL_TYPES:
            raise ModelError(f"Models of type {self.kind} are not supported. Use one of: {', '.join(MODEL_TYPES)}.")
        self.labels = _read_labels(adapter.labels if adapter else _config_labels(self.config))
        self.layers: int = adapter.layers if adapter else self.config["num_hidden_layers"]
        self.head_size: int = self.config["hidden_size"] // self.config["num_attention_heads"]
        self.epsilon: float = self.config.get("layer_norm_eps", 1e-7 if self.kind == "deberta-v2" else 1e-12)
        # RoBERTa numbers its positions from just after the padding token's id.
        self.first_position: int = self.config.get("pad_token_id", 1) + 1 if self.kind.endswith("roberta") else 0
        self.window: int = self.config["max_position_embeddings"] - self.first_position

        self._places: dict[str, tuple[Path, str]] = {}
        self._index(folder / "model.safetensors")
        self._adapted = self._index(adapter.path) if adapter else set()
        self._unused = set(self._adapted)

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def tensor(self, name: str) -> Floats:
        stored = np.asarray(self._read(name), dtype=np.float32)
        return stored if name in self._adapted else self._pruned(name, stored)

    def module(self, name: str) -> tuple[Floats, Floats]:
        """The weight and bias of a linear layer or a norm."""
        weight = self.tensor(f"{name}.weight")
        if f"{name}.lora_a" in self:
            weight = weight + self.tensor(f"{name}.lora_b") @ self.tensor(f"{name}.lora_a")
        return weight, self.tensor(f"{name}.bias")

    def require_adapter_applied(self) -> None:
        """A misnamed tensor would otherwise leave a model that runs, and scores wrongly."""
        if self._unused:
            raise ModelError(f"The adapter has tensors that fit no part of the model, such as {min(self._unused)}.")

    def _pruned(self, name: str, published: Floats) -> Floats:
        """An adapter may list the heads and neurons that a layer keeps. Its own tensors hold only those."""
        for pattern, (units, axis) in _PRUNABLE.items():
            found = re.fullmatch(rf"(encoder\.layer\.\d+)\.{pattern}", name)
            if found and (listed := f"{found[1]}.{units}") in self:
                size = self.head_size if units == "kept_heads" else 1
                channels = np.arange(published.shape[axis]).reshape(-1, size)
                kept = self._read(listed).tolist()
                if not 0 < len(kept) == len(set(kept).intersection(range(len(channels)))):
                    raise ModelError(f"The adapter's {listed} must list distinct numbers under {len(channels)}.")
                return published.take(channels[np.array(kept, np.intp)].ravel(), axis)
        return published

    def _read(self, name: str) -> NDArray[Any]:
        if name not in self._places:
            raise ModelError(f"The model has no tensor named {name}.")
        path, stored_name = self._places[name]
        self._unused.discard(name)
        with safe_open(path, "numpy") as file:
            return np.asarray(file.get_tensor(stored_name))

    def _index(self, path: Path) -> set[str]:
        with safe_open(path, "numpy") as file:
            places = {_BODY_PREFIX.sub("", name): (path, name) for name in file.offset_keys()}
        self._places |= places
        return set(places)


def _config_labels(config: dict[str, Any]) -> list[str]:
    names = config.get("id2label", {})
    return [names[index] for index in sorted(names, key=int)]


def _read_labels(names: list[str]) -> list[str]:
    labels = [name.lower() for name in names]
    if sorted(labels) not in map(sorted, LABEL_SETS):
        raise ModelError(
            f"The model's labels are {names}. "
            "Upheld needs entailment, neutral and contradiction, or entailment and not_entailment."
        )
    return labels
