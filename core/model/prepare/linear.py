"""Matrix products with fixed weights, in float or in int8.

One scale for a whole activation matrix loses too much, because a few tokens and a few channels are many times larger
than the rest. So each token has its own scale, and channels are levelled first by the size that their norm gives them.
Neither needs calibration data.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from upheld.core.model.prepare.checkpoint import Floats
from upheld.core.model.prepare.graph import Graph

_GELU_FLOOR = 0.17  # GELU never falls further below zero, so most of a byte's range can go to positive values
_GELU_ZERO = 20


@dataclass(frozen=True)
class Activation:
    """A [tokens, channels] value, with what is known beforehand of its range."""

    value: str
    channel_sizes: Floats | None = None
    after_gelu: bool = False


class FloatProducts:
    def __init__(self, graph: Graph, activation: Activation) -> None:
        self._op, self._value = graph.op, activation.value

    def times(self, weight: Floats) -> str:
        return self._op("MatMul", self._value, weight.T)


class Int8Products:
    """Quantises an activation once, for any number of products."""

    def __init__(self, graph: Graph, activation: Activation) -> None:
        self._op = op = graph.op
        self._sizes = activation.channel_sizes
        value = activation.value if self._sizes is None else op("Mul", activation.value, 1 / self._sizes)
        if activation.after_gelu:
            zero, least_step, magnitudes = _GELU_ZERO, _GELU_FLOOR / _GELU_ZERO, value
        else:
            zero, least_step, magnitudes = 128, 1e-9, op("Abs", value)
        steps = op("Max", op("Mul", op("ReduceMax", magnitudes, [1], keepdims=0), 1 / (255 - zero)), least_step)
        self._zero = np.array(zero, dtype=np.uint8)
        self._bytes = op("QuantizeLinear", value, steps, op("Expand", self._zero, op("Shape", steps)), axis=0)
        self._steps = op("Unsqueeze", steps, [1])

    def times(self, weight: Floats) -> str:
        signed, steps = quantise_columns((weight if self._sizes is None else weight * self._sizes).T)
        return self._op("MatMulIntegerToFloat", self._bytes, signed, self._steps, steps.ravel(), self._zero)


def quantise_columns(matrices: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Signed bytes, and each column's step.

    On x86 without VNNI, the fast byte product adds rows 0 and 1, 2 and 3 and so on in 16 bits, and saturates. Two such
    weights come to at most 128 here, and 128 × 255 fits, so every CPU gives the exact product with its fastest code.
    """
    neighbours = np.add.reduceat(matrices, range(0, matrices.shape[-2], 2), axis=-2)
    reach = np.maximum(*(np.abs(part).max(axis=-2, keepdims=True) for part in (matrices, neighbours)))
    steps = np.maximum(reach, 1e-12) / np.float32(127)
    return np.round(matrices / steps).astype(np.int8), steps
