"""Products with weights that training does not change, in 8-bit integers."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

Product = Callable[[Tensor], Tensor]


def _in_bytes(weight: Tensor) -> Product:
    steps = weight.abs().amax(1).clamp(min=1e-9) / 127
    quantised = torch.quantize_per_channel(weight, steps, torch.zeros(len(weight), dtype=torch.long), 0, torch.qint8)
    packed = torch.ops.quantized.linear_prepack(quantised, None)

    def product(rows: Tensor) -> Tensor:
        # The kernel has one scale for all rows, so they are levelled first. Seven bits cannot saturate on AVX2.
        sizes = rows.abs().amax(1, keepdim=True).clamp_(min=1e-20)
        return torch.ops.quantized.linear_dynamic(rows / sizes, packed, True).mul_(sizes)

    return product


class FrozenLinear:
    """`channel_sizes` are the usual sizes of the input's channels: a few are many times the rest."""

    def __init__(self, weight: Tensor, channel_sizes: Tensor | None, passes_gradient: bool) -> None:
        self._sizes = channel_sizes
        self._forward = _in_bytes(weight if channel_sizes is None else weight * channel_sizes)
        self.backward = _in_bytes(weight.T.contiguous()) if passes_gradient else None

    def forward(self, rows: Tensor) -> Tensor:
        return self._forward(rows if self._sizes is None else rows / self._sizes)

    def __call__(self, rows: Tensor) -> Tensor:
        return _Differentiable.apply(rows, self) if rows.requires_grad else self.forward(rows)


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: FrozenLinear) -> Tensor:
        context.layer = layer
        return layer.forward(rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer.backward(gradient), None
