"""DeBERTa-v3 with a low-rank adapter, a verdict head and a token head."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from tokenizers import Encoding
from torch import Tensor, nn
from torch.nn import functional

from training.frozen import FrozenLinear

LABELS = ["entailment", "neutral", "contradiction", "qualifier_loss", "no_claim"]
PASSING = torch.tensor([label in ("entailment", "no_claim") for label in LABELS])
LAYERS = 12
LONGEST_PAIR = 384
HEAD_SIZE = 64
# Torch compiles and keeps a kernel for each shape, so pairs are padded to a multiple of this.
_LENGTH_STEP = 8
_BUCKETS, _FARTHEST = 256, 512
_QUERY, _KEY, _VALUE = (f"attention.self.{name}_proj" for name in ("query", "key", "value"))
_LINEAR_LAYERS = (_QUERY, _KEY, _VALUE, "attention.output.dense", "intermediate.dense", "output.dense")
_HEAD_TENSORS = [
    f"{head}.{part}" for head in ("pooler.dense", "classifier", "token_head") for part in ("weight", "bias")
]


def layer_prefix(layer: int) -> str:
    return f"deberta.encoder.layer.{layer}."


class Output(NamedTuple):
    logits: Tensor
    token_logits: Tensor
    """For each token of the claim, the logit that it is at fault."""
    states: Tensor
    """Each token's, after each layer."""

    @property
    def log_odds(self) -> Tensor:
        return self.logits[PASSING].logsumexp(0) - self.logits[~PASSING].logsumexp(0)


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

    def __call__(self, pairs: Sequence[Encoding]) -> list[Output]:
        """Pairs of like length waste least on padding."""
        length = math.ceil(max(map(len, pairs)) / _LENGTH_STEP) * _LENGTH_STEP
        tokens = torch.tensor([pair.ids + [0] * (length - len(pair)) for pair in pairs])
        words = self.base["deberta.embeddings.word_embeddings.weight"][tokens.flatten()]
        hidden, states = self._norm("deberta.embeddings.LayerNorm", words), []
        for prefix in map(layer_prefix, range(LAYERS)):
            attended = self._linear(f"{prefix}attention.output.dense", self._attend(prefix, hidden, pairs))
            hidden = self._norm(f"{prefix}attention.output.LayerNorm", hidden + attended)
            inner = functional.gelu(self._linear(f"{prefix}intermediate.dense", hidden))
            hidden = self._norm(f"{prefix}output.LayerNorm", hidden + self._linear(f"{prefix}output.dense", inner))
            states.append(hidden)
        by_pair = zip(pairs, hidden.split(length), torch.stack(states).split(length, dim=1), strict=True)
        return [self._output(pair, last, own) for pair, last, own in by_pair]

    def _output(self, pair: Encoding, last: Tensor, states: Tensor) -> Output:
        pooled = functional.gelu(self._head("pooler.dense", last[0]))
        token_logits = self._head("token_head", last[claim_start(pair) : len(pair)])[:, 0]
        return Output(self._head("classifier", pooled), token_logits, states[:, : len(pair)])

    def _new_adapter(self, rank: int, frozen_layers: int) -> dict[str, Tensor]:
        tuned = {name: self.base[name].clone() for name in _HEAD_TENSORS}
        for prefix in map(layer_prefix, range(frozen_layers, LAYERS)):
            tuned |= {
                name: one.clone() for name, one in self.base.items() if name.startswith(prefix) and one.dim() == 1
            }
            for name in _LINEAR_LAYERS:
                outputs, inputs = self.base[f"{prefix}{name}.weight"].shape
                tuned[f"{prefix}{name}.lora_a"] = torch.randn(rank, inputs) / math.sqrt(3 * inputs)
                tuned[f"{prefix}{name}.lora_b"] = torch.zeros(outputs, rank)
        return tuned

    def _freeze(self, layer: int, passes_gradient: bool) -> None:
        prefix = layer_prefix(layer)
        before = f"{layer_prefix(layer - 1)}output.LayerNorm" if layer else "deberta.embeddings.LayerNorm"
        norms = dict.fromkeys((_QUERY, _KEY, _VALUE), before)
        norms["intermediate.dense"] = f"{prefix}attention.output.LayerNorm"
        for name in _LINEAR_LAYERS:
            weight, norm = self.base.pop(f"{prefix}{name}.weight"), norms.get(name)
            sizes = 3 * self.base[f"{norm}.weight"].abs() + self.base[f"{norm}.bias"].abs() + 1e-3 if norm else None
            self._frozen[prefix + name] = FrozenLinear(weight, sizes, passes_gradient)
            if name in (_QUERY, _KEY):
                self._projected_positions[prefix + name] = self._positions @ weight.T

    def _attend(self, prefix: str, hidden: Tensor, pairs: Sequence[Encoding]) -> Tensor:
        """Its tensors are [heads, pairs, tokens, channels]."""
        length = len(hidden) // len(pairs)
        query, key, value = (
            self._by_head(self._linear(prefix + name, hidden)).unflatten(1, (-1, length))
            for name in (_QUERY, _KEY, _VALUE)
        )
        reach = slice(LONGEST_PAIR - length, LONGEST_PAIR + length + 1)
        position_query, position_key = (
            self._by_head(self._adapt(name, self._positions[reach], self._projected_positions[name][reach].clone()))
            for name in (prefix + _QUERY, prefix + _KEY)
        )
        scale = 1 / math.sqrt(3 * HEAD_SIZE)
        query = query * scale
        scores = query @ key.mT
        scores += _by_position(query, position_key.flip(1))
        scores += _by_position(key, position_query * scale).mT
        for at, pair in enumerate(pairs):
            # The softmax then passes no gradient to the padding, so autograd need not know of this.
            scores.data[:, at, :, len(pair) :] = -math.inf
        return (scores.softmax(-1) @ value).permute(1, 2, 0, 3).reshape(len(hidden), -1).float()

    def _by_head(self, rows: Tensor) -> Tensor:
        return rows.to(self._float_type).view(len(rows), -1, HEAD_SIZE).transpose(0, 1).contiguous()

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


def claim_start(pair: Encoding) -> int:
    return pair.sequence_ids.index(1)


def _by_position(content: Tensor, positions: Tensor) -> Tensor:
    """Each token times each distance, -n to n, then a column for each token: row i starts i columns earlier."""
    heads, pairs, length, _ = content.shape
    by_distance = (content.flatten(1, 2) @ positions.mT).view(heads, pairs, -1)
    return by_distance[:, :, length:].view(heads, pairs, length, 2 * length)[..., :length]


def _buckets() -> Tensor:
    """For each distance, the row of the position table: exact when near, logarithmic when far."""
    distance = torch.arange(-LONGEST_PAIR, LONGEST_PAIR + 1)
    near = _BUCKETS // 2
    stretch = torch.log(distance.abs().clamp(min=near) / near) / math.log((_FARTHEST - 1) / near)
    far = torch.ceil(stretch * (near - 1)).long() + near
    return torch.where(distance.abs() <= near, distance, far * distance.sign()) + _BUCKETS
