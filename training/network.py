"""DeBERTa-v3 with a low-rank adapter, a verdict head and a token head. It reads one pair at a time, with no padding."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.frozen import FrozenLinear

LABELS = ["entailment", "neutral", "contradiction", "qualifier_loss", "no_claim"]
LAYERS = 12
LONGEST_PAIR = 384
_HEAD_SIZE, _BUCKETS, _FARTHEST = 64, 256, 512
_QUERY, _KEY, _VALUE = (f"attention.self.{name}_proj" for name in ("query", "key", "value"))
_LINEAR_LAYERS = (_QUERY, _KEY, _VALUE, "attention.output.dense", "intermediate.dense", "output.dense")
_HEAD_TENSORS = [
    f"{head}.{part}" for head in ("pooler.dense", "classifier", "token_head") for part in ("weight", "bias")
]


def _prefix(layer: int) -> str:
    return f"deberta.encoder.layer.{layer}."


def with_new_heads(published: dict[str, Tensor]) -> dict[str, Tensor]:
    """The published classifier knows "entailed" and "not entailed". Each new label starts as the second."""
    weight, bias = published["classifier.weight"].float(), published["classifier.bias"].float()
    rows = [0] + [1] * (len(LABELS) - 1)
    return published | {
        "classifier.weight": weight[rows],
        "classifier.bias": bias[rows] - torch.tensor([0.0, 1.0, 1.0, 2.0, 1.5]),
        "token_head.weight": torch.zeros(1, weight.shape[1]),
        "token_head.bias": torch.full((1,), -2.5),
    }


def merged(base: dict[str, Tensor], adapter: dict[str, Tensor]) -> dict[str, Tensor]:
    tensors = base | {name: tensor for name, tensor in adapter.items() if "lora" not in name}
    for module in (name.removesuffix(".lora_a") for name in adapter if name.endswith(".lora_a")):
        change = adapter[f"{module}.lora_b"].float() @ adapter[f"{module}.lora_a"].float()
        tensors[f"{module}.weight"] = base[f"{module}.weight"] + change
    return tensors


def stacked(earlier: dict[str, Tensor], later: dict[str, Tensor]) -> dict[str, Tensor]:
    """One adapter that does what `later` does on top of `earlier`. Their ranks add up."""
    tensors = earlier | later
    for name in earlier.keys() & later.keys():
        if "lora" in name:
            tensors[name] = torch.cat([earlier[name].float(), later[name]], dim=0 if name.endswith("a") else 1)
    return tensors


class Reader:
    """`base` holds the published tensors; `tuned` holds what the adapter file stores, under the same names.

    Attention and the adapter's own products are worked out in `float_type`.
    """

    def __init__(self, base: dict[str, Tensor], rank: int, frozen_layers: int, float_type: torch.dtype) -> None:
        self.base = {name: tensor.float() for name, tensor in base.items()}
        self.tuned = {name: nn.Parameter(start) for name, start in self._new_adapter(rank, frozen_layers).items()}
        self._positions = self._norm(
            "deberta.encoder.LayerNorm", self.base["deberta.encoder.rel_embeddings.weight"][_buckets()]
        )
        self._float_type = float_type
        self._frozen: dict[str, FrozenLinear] = {}
        self._projected_positions: dict[str, Tensor] = {}
        for layer in range(LAYERS):
            self._freeze(layer, passes_gradient=layer >= frozen_layers)

    def __call__(self, tokens: Tensor, claim_start: int) -> tuple[Tensor, Tensor]:
        """The pair's logits, and for each token from `claim_start` on, the logit that it is at fault."""
        words = self.base["deberta.embeddings.word_embeddings.weight"][tokens]
        hidden = self._norm("deberta.embeddings.LayerNorm", words)
        for layer in range(LAYERS):
            prefix = _prefix(layer)
            attended = self._attend(prefix, hidden)
            if layer == LAYERS - 1:
                wanted = torch.tensor([0, *range(claim_start, len(tokens))])
                attended, hidden = attended[wanted], hidden[wanted]
            attended = self._linear(f"{prefix}attention.output.dense", attended)
            hidden = self._norm(f"{prefix}attention.output.LayerNorm", hidden + attended)
            inner = functional.gelu(self._linear(f"{prefix}intermediate.dense", hidden))
            hidden = self._norm(f"{prefix}output.LayerNorm", hidden + self._linear(f"{prefix}output.dense", inner))
        pooled = functional.gelu(self._head("pooler.dense", hidden[0]))
        return self._head("classifier", pooled), self._head("token_head", hidden[1:])[:, 0]

    def _new_adapter(self, rank: int, frozen_layers: int) -> dict[str, Tensor]:
        tuned = {name: self.base[name].clone() for name in _HEAD_TENSORS}
        for prefix in map(_prefix, range(frozen_layers, LAYERS)):
            tuned |= {
                name: one.clone() for name, one in self.base.items() if name.startswith(prefix) and one.dim() == 1
            }
            for name in _LINEAR_LAYERS:
                outputs, inputs = self.base[f"{prefix}{name}.weight"].shape
                tuned[f"{prefix}{name}.lora_a"] = torch.randn(rank, inputs) / math.sqrt(3 * inputs)
                tuned[f"{prefix}{name}.lora_b"] = torch.zeros(outputs, rank)
        return tuned

    def _freeze(self, layer: int, passes_gradient: bool) -> None:
        prefix = _prefix(layer)
        before = f"{_prefix(layer - 1)}output.LayerNorm" if layer else "deberta.embeddings.LayerNorm"
        norms = dict.fromkeys((_QUERY, _KEY, _VALUE), before)
        norms["intermediate.dense"] = f"{prefix}attention.output.LayerNorm"
        for name in _LINEAR_LAYERS:
            weight, norm = self.base.pop(f"{prefix}{name}.weight"), norms.get(name)
            sizes = 3 * self.base[f"{norm}.weight"].abs() + self.base[f"{norm}.bias"].abs() + 1e-3 if norm else None
            self._frozen[prefix + name] = FrozenLinear(weight, sizes, passes_gradient)
            if name in (_QUERY, _KEY):
                self._projected_positions[prefix + name] = self._positions @ weight.T

    def _attend(self, prefix: str, hidden: Tensor) -> Tensor:
        length = len(hidden)
        query, key, value = (self._by_head(self._linear(prefix + name, hidden)) for name in (_QUERY, _KEY, _VALUE))
        reach = slice(LONGEST_PAIR - length, LONGEST_PAIR + length + 1)
        position_query, position_key = (
            self._by_head(self._adapt(name, self._positions[reach], self._projected_positions[name][reach].clone()))
            for name in (prefix + _QUERY, prefix + _KEY)
        )
        scale = 1 / math.sqrt(3 * _HEAD_SIZE)
        query = query * scale
        by_position = _skewed(query @ position_key.flip(1).mT) + _skewed(key @ (position_query * scale).mT).mT
        attended = torch.baddbmm(by_position, query, key.mT).softmax(-1) @ value
        return attended.transpose(0, 1).reshape(length, -1).float()

    def _by_head(self, rows: Tensor) -> Tensor:
        return rows.view(len(rows), -1, _HEAD_SIZE).transpose(0, 1).to(self._float_type)

    def _tensor(self, name: str) -> Tensor:
        return self.tuned[name] if name in self.tuned else self.base[name]

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        return self._adapt(name, inputs, self._frozen[name](inputs))

    def _adapt(self, name: str, inputs: Tensor, product: Tensor) -> Tensor:
        """Adds the adapter's part and the bias to the frozen product, in place."""
        if f"{name}.lora_a" in self.tuned:
            down, up = (self.tuned[f"{name}.lora_{half}"].to(self._float_type) for half in "ab")
            product.add_(inputs.to(self._float_type) @ down.T @ up.T)
        return product.add_(self._tensor(f"{name}.bias"))

    def _head(self, name: str, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.tuned[f"{name}.weight"], self.tuned[f"{name}.bias"])

    def _norm(self, name: str, inputs: Tensor) -> Tensor:
        gain, bias = self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")
        return functional.layer_norm(inputs, inputs.shape[-1:], gain, bias, 1e-7)


def _skewed(by_distance: Tensor) -> Tensor:
    """From a column for each distance, -n to n, to a column for each token: row i starts i columns earlier."""
    heads, length, width = by_distance.shape
    return by_distance.flatten(1)[:, length : length * width].view(heads, length, width - 1)[:, :, :length]


def _buckets() -> Tensor:
    """For each distance, the row of the position table: exact when near, logarithmic when far."""
    distance = torch.arange(-LONGEST_PAIR, LONGEST_PAIR + 1)
    near = _BUCKETS // 2
    stretch = torch.log(distance.abs().clamp(min=near) / near) / math.log((_FARTHEST - 1) / near)
    far = torch.ceil(stretch * (near - 1)).long() + near
    return torch.where(distance.abs() <= near, distance, far * distance.sign()) + _BUCKETS
