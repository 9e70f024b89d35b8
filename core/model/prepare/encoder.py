"""The graph of a DeBERTa, BERT or RoBERTa classifier, for one pair without padding.

Inputs: `embeddings` (the tokens' rows of the word table), `types` (their segment ids) and `rows` (the tokens whose
final state is wanted, the first token first). Outputs: `logits`, and `token_logits` if the model has a token head.
"""

import math

import numpy as np
from onnx import TensorProto

from upheld.core.errors import ModelError
from upheld.core.model.prepare.checkpoint import Checkpoint
from upheld.core.model.prepare.graph import Graph
from upheld.core.model.prepare.linear import Activation, FloatProducts, Int8Products
from upheld.core.model.prepare.relative import RelativePositions


def build_graph(checkpoint: Checkpoint, quantised: bool) -> Graph:
    return _Encoder(checkpoint, quantised).build()


class _Encoder:
    def __init__(self, checkpoint: Checkpoint, quantised: bool) -> None:
        if {checkpoint.config.get(key, "gelu") for key in ("hidden_act", "pooler_hidden_act")} != {"gelu"}:
            raise ModelError("Only models with the GELU activation are supported.")
        if checkpoint.config.get("position_embedding_type", "absolute") != "absolute":
            raise ModelError("Only BERT and RoBERTa models with absolute positions are supported.")
        self.checkpoint = checkpoint
        self.products = Int8Products if quantised else FloatProducts
        # The tanh form is faster, and its error is far under one step of a byte.
        self.gelu = "FastGelu" if quantised else "BiasGelu"
        self.graph = Graph()
        self.op = self.graph.op
        self.words = self.graph.input("embeddings", TensorProto.FLOAT16, ["tokens", checkpoint.config["hidden_size"]])
        self.types = self.graph.input("types", TensorProto.INT64, ["tokens"])
        self.rows = self.graph.input("rows", TensorProto.INT64, ["rows"])
        self.length = self.op("Shape", self.types)
        is_deberta = checkpoint.kind == "deberta-v2"
        self.relative = RelativePositions(self.graph, checkpoint, self.length, quantised) if is_deberta else None

    def build(self) -> Graph:
        hidden = self._embed()
        for index in range(self.checkpoint.layers):
            layer = f"encoder.layer.{index}"
            context, residual = self._attend(hidden, f"{layer}.attention.self"), hidden.value
            if index == self.checkpoint.layers - 1:
                context, residual = self.op("Gather", context, self.rows), self.op("Gather", residual, self.rows)
            hidden = self._project_and_norm(Activation(context), residual, f"{layer}.attention.output")
            weight, bias = self.checkpoint.module(f"{layer}.intermediate.dense")
            expanded = self.op(self.gelu, self.products(self.graph, hidden).times(weight), bias)
            hidden = self._project_and_norm(Activation(expanded, after_gelu=True), hidden.value, f"{layer}.output")
        self.graph.output("logits", self._classify(self.op("Gather", hidden.value, [0])))
        if "token_head.weight" in self.checkpoint:
            self.graph.output("token_logits", self._dense(hidden.value, "token_head"))
        return self.graph

    def _embed(self) -> Activation:
        checkpoint = self.checkpoint
        total = self.op("Cast", self.words, to=TensorProto.FLOAT)
        if checkpoint.config.get("position_biased_input", True):
            positions = checkpoint.tensor("embeddings.position_embeddings.weight")[checkpoint.first_position :]
            total = self.op("Add", total, self.op("Slice", positions, [0], self.length, [0]))
        if checkpoint.config.get("type_vocab_size", 0):
            types = checkpoint.tensor("embeddings.token_type_embeddings.weight")
            # RoBERTa has one segment, whatever ids its tokenizer gives.
            total = self.op("Add", total, self.op("Gather", types, self.types) if len(types) > 1 else types)
        return self._norm(total, "embeddings.LayerNorm")

    def _attend(self, hidden: Activation, module: str) -> str:
        size = self.checkpoint.head_size
        scale = 1 / math.sqrt(size * (3 if self.relative else 1))
        products = self.products(self.graph, hidden)

        def project(name: str, factor: float = 1) -> str:
            weight, bias = self.checkpoint.module(f"{module}.{name}{'_proj' if self.relative else ''}")
            projected = self.op("Add", products.times(weight * np.float32(factor)), bias * np.float32(factor))
            return self.op("Transpose", self.op("Reshape", projected, [0, -1, size]), perm=[1, 0, 2])

        query, key, value = project("query", scale), project("key"), project("value")
        scores = self.op("FusedMatMul", query, key, transB=1)
        if self.relative:
            scores = self.relative.add_to(scores, query, key, module, scale)
        context = self.op("MatMul", self.op("Softmax", scores), value)
        return self.op("Reshape", self.op("Transpose", context, perm=[1, 0, 2]), [0, -1])

    def _project_and_norm(self, activation: Activation, residual: str, module: str) -> Activation:
        weight, bias = self.checkpoint.module(f"{module}.dense")
        projected = self.op("Add", self.products(self.graph, activation).times(weight), bias)
        # Not SkipLayerNormalization: on a CPU that fused operator is several times slower than its parts.
        return self._norm(self.op("Add", projected, residual), f"{module}.LayerNorm")

    def _norm(self, value: str, module: str) -> Activation:
        gain, bias = self.checkpoint.module(module)
        normed = self.op("LayerNormalization", value, gain, bias, epsilon=self.checkpoint.epsilon)
        # A channel seldom strays three deviations from its mean.
        return Activation(normed, channel_sizes=3 * np.abs(gain) + np.abs(bias) + np.float32(1e-3))

    def _classify(self, first: str) -> str:
        pooler, classifier = "pooler.dense", "classifier"
        if self.checkpoint.kind.endswith("roberta"):
            pooler, classifier = "classifier.dense", "classifier.out_proj"
        if len(self.checkpoint.tensor(f"{classifier}.bias")) != len(self.checkpoint.labels):
            raise ModelError("The model's classifier does not have one output for each label.")
        return self._dense(self.op("Gelu" if self.relative else "Tanh", self._dense(first, pooler)), classifier)

    def _dense(self, value: str, module: str) -> str:
        return self.op("Gemm", value, *self.checkpoint.module(module), transB=1)
