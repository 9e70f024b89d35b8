"""The published weights, and the adapter files that change them."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor

from training.network import HEAD_SIZE, LABELS, LAYERS

Tensors = dict[str, Tensor]

VERSION = "4"


@dataclass(frozen=True)
class Sublayer:
    """Half of a layer. Its units, heads or neurons, are written by `inputs` and read by `output`."""

    kept: str
    """The name under which an adapter lists the units that it keeps."""
    inputs: tuple[str, ...]
    output: str
    unit_size: int

    def channels(self, units: Tensor) -> Tensor:
        return (units[:, None].long() * self.unit_size + torch.arange(self.unit_size)).flatten()


def _sublayers(layer: int) -> tuple[Sublayer, Sublayer]:
    prefix = f"deberta.encoder.layer.{layer}."
    projections = tuple(f"{prefix}attention.self.{name}_proj" for name in ("query", "key", "value"))
    return (
        Sublayer(f"{prefix}kept_heads", projections, f"{prefix}attention.output.dense", HEAD_SIZE),
        Sublayer(f"{prefix}kept_neurons", (f"{prefix}intermediate.dense",), f"{prefix}output.dense", 1),
    )


SUBLAYERS = [sublayer for layer in range(LAYERS) for sublayer in _sublayers(layer)]


@dataclass(frozen=True)
class Base:
    name: str
    revision: str

    def tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(self._fetch("tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    def tensors(self) -> Tensors:
        """The published classifier knows "entailed" and "not entailed". Each new label starts as the second."""
        published = {name: tensor.float() for name, tensor in load_file(self._fetch("model.safetensors")).items()}
        weight, rows = published["classifier.weight"], [0] + [1] * (len(LABELS) - 1)
        return published | {
            "classifier.weight": weight[rows],
            "classifier.bias": published["classifier.bias"][rows] - torch.tensor([0.0, 1.0, 1.0, 2.0, 1.5]),
            "token_head.weight": torch.zeros(1, weight.shape[1]),
            "token_head.bias": torch.full((1,), -2.5),
        }

    def save_adapter(self, adapter: Tensors, out: Path) -> None:
        header = {
            "base": self.name,
            "revision": self.revision,
            "labels": json.dumps(LABELS),
            "layers": str(LAYERS),
            "version": VERSION,
        }
        stored = {name: (one.half() if one.is_floating_point() else one).contiguous() for name, one in adapter.items()}
        draft = out.with_suffix(".draft")
        save_file(stored, draft, header)
        draft.replace(out)

    def _fetch(self, name: str) -> str:
        return hf_hub_download(self.name, name, revision=self.revision)


BASES = {
    "small": Base("MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33", "262ae02f29173eec1c250f90804dc7edc677dcff"),
    "large": Base("MoritzLaurer/deberta-v3-base-zeroshot-v2.0", "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8"),
}


def merged(published: Tensors, adapter: Tensors) -> Tensors:
    tensors = dict(published)
    for sublayer in (one for one in SUBLAYERS if one.kept in adapter):
        channels = sublayer.channels(adapter[sublayer.kept])
        for name in (f"{module}.{part}" for module in sublayer.inputs for part in ("weight", "bias")):
            tensors[name] = published[name][channels]
        tensors[f"{sublayer.output}.weight"] = published[f"{sublayer.output}.weight"][:, channels]
    tensors |= {name: tensor.float() for name, tensor in adapter.items() if name in published}
    for module in (name.removesuffix(".lora_a") for name in adapter if name.endswith(".lora_a")):
        change = adapter[f"{module}.lora_b"].float() @ adapter[f"{module}.lora_a"].float()
        tensors[f"{module}.weight"] = tensors[f"{module}.weight"] + change
    return tensors


def stacked(earlier: Tensors, later: Tensors) -> Tensors:
    """One adapter that does what `later` does on top of `earlier`. Their ranks add up."""
    tensors = earlier | later
    for name in earlier.keys() & later.keys():
        if "lora" in name:
            tensors[name] = torch.cat([earlier[name].float(), later[name]], dim=0 if name.endswith("a") else 1)
    return tensors
