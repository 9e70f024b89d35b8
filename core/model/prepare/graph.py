"""A small builder of ONNX graphs, in which values go by name."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from upheld.core.model import layout

Operand = str | NDArray[Any] | list[int] | float

_CONTRIB_DOMAIN = "com.microsoft"
_CONTRIB_OPS = {"BiasGelu", "DynamicQuantizeMatMul", "FastGelu", "FusedMatMul", "MatMulIntegerToFloat"}


class Graph:
    def __init__(self) -> None:
        self._model = helper.make_model(
            helper.make_graph([], "judge", [], []),
            ir_version=10,
            opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(_CONTRIB_DOMAIN, 1)],
        )
        self._graph = self._model.graph

    def input(self, name: str, kind: int, shape: list[int | str]) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str) -> None:
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        """Adds a node. Arrays, lists and floats become constants, and "" leaves an optional input out."""
        name = f"{kind}_{len(self._graph.node)}"
        domain = _CONTRIB_DOMAIN if kind in _CONTRIB_OPS else ""
        inputs = [self._value(operand) for operand in operands]
        self._graph.node.append(helper.make_node(kind, inputs, [name], name, domain=domain, **attributes))
        return name

    def save(self, folder: Path) -> None:
        # The runtime maps external weights, so processes share them and unused rows are never read.
        path, weights = folder / layout.GRAPH, folder / layout.WEIGHTS
        onnx.save_model(self._model, path, save_as_external_data=True, location=weights.name)
        shutil.copymode(path, weights)  # ONNX makes it private, but one user may pull and another serve

    def _value(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        name = f"constant_{len(self._graph.initializer)}"
        if not isinstance(operand, np.ndarray):
            operand = np.array(operand, dtype=np.int64 if isinstance(operand, list) else np.float32)
        self._graph.initializer.append(numpy_helper.from_array(operand, name))
        return name
