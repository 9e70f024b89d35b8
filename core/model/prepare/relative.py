"""DeBERTa's attention between content and relative position."""

import math

import numpy as np
from numpy.typing import NDArray

from upheld.core.errors import ModelError
from upheld.core.model.prepare.checkpoint import Checkpoint, Floats
from upheld.core.model.prepare.graph import Graph
from upheld.core.model.prepare.linear import quantise_columns


class RelativePositions:
    """The projected position embeddings do not depend on the input, so they are stored, one row for each distance.

    A pair of n tokens multiplies by the 2n rows that it can reach. Each row of that product then needs a window
    that starts one column before the last row's, which two slices give far more cheaply than a gather.
    """

    def __init__(self, graph: Graph, checkpoint: Checkpoint, length: str, quantised: bool) -> None:
        config = checkpoint.config
        terms = config.get("pos_att_type") or []
        terms = terms.split("|") if isinstance(terms, str) else terms
        if sorted(terms) != ["c2p", "p2c"] or not config.get("relative_attention") or config.get("conv_kernel_size"):
            raise ModelError("Only DeBERTa models with c2p and p2c attention and no convolution layer are supported.")
        self._graph, self._checkpoint, self._length, self._quantised = graph, checkpoint, length, quantised

        self._embeddings = checkpoint.tensor("encoder.rel_embeddings.weight")
        if "layer_norm" in config.get("norm_rel_ebd", ""):
            gain, bias = checkpoint.module("encoder.LayerNorm")
            centred = self._embeddings - self._embeddings.mean(axis=1, keepdims=True)
            self._embeddings = centred / np.sqrt(centred.var(axis=1, keepdims=True) + checkpoint.epsilon) * gain + bias

        op = graph.op
        self._reach = op("Sub", [checkpoint.window], length), op("Add", [checkpoint.window], length)
        narrow_width = op("Sub", op("Add", length, length), [1])
        self._flat_end = op("Mul", op("Add", length, length), length)
        self._narrow_shape = op("Concat", [0], length, narrow_width, axis=0)

    def add_to(self, scores: str, query: str, key: str, module: str, scale: float) -> str:
        """Adds both terms to `scores`. `query` and `key` are [heads, tokens, size], and `query` is already scaled."""
        op, window = self._graph.op, self._checkpoint.window
        prefix = "" if self._checkpoint.config.get("share_att_key") else "pos_"
        # Row `window + d` serves a token that looks d places ahead.
        ahead = np.arange(-window, window)
        to_position = self._term(query, self._table(f"{module}.{prefix}key_proj", -ahead))
        from_position = self._term(key, self._table(f"{module}.{prefix}query_proj", ahead) * np.float32(scale))
        return op("Add", op("Add", scores, to_position), op("Transpose", from_position, perm=[0, 2, 1]))

    def _term(self, content: str, table: Floats) -> str:
        op = self._graph.op
        if self._quantised:
            signed, steps = (op("Slice", part, *self._reach, [2]) for part in quantise_columns(table.swapaxes(1, 2)))
            product = op("DynamicQuantizeMatMul", content, signed, steps)
        else:
            product = op("FusedMatMul", content, op("Slice", table, *self._reach, [1]), transB=1)
        flat = op("Reshape", product, [0, -1])
        skewed = op("Reshape", op("Slice", flat, self._length, self._flat_end, [1]), self._narrow_shape)
        return op("Slice", skewed, [0], self._length, [2])

    def _table(self, module: str, distances: NDArray[np.int64]) -> Floats:
        weight, bias = self._checkpoint.module(module)
        span = len(self._embeddings) // 2
        rows = np.clip(self._buckets(distances) + span, 0, 2 * span - 1)
        projected = (self._embeddings @ weight.T + bias)[rows]
        return projected.reshape(len(rows), -1, self._checkpoint.head_size).transpose(1, 0, 2)

    def _buckets(self, distances: NDArray[np.int64]) -> NDArray[np.int64]:
        """Near distances have an embedding each; far ones share them on a logarithmic scale."""
        config = self._checkpoint.config
        near = config.get("position_buckets", -1) // 2
        if near <= 0:
            return distances
        farthest = max(config.get("max_relative_positions", -1), 0) or self._checkpoint.window
        size = np.abs(distances)
        far = near + np.ceil(np.log(np.maximum(size, near) / near) / math.log((farthest - 1) / near) * (near - 1))
        return np.where(size <= near, distances, np.sign(distances) * far).astype(np.int64)
