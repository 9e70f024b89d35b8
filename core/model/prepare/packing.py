"""Stores int8 weights as the runtime's kernels lay them out: `python -m upheld.core.model.prepare.packing FOLDER`.

Each model process would otherwise make a copy of its own; stored, they are mapped and shared. On a CPU that wants
another layout, the runtime sees the difference and makes its copy after all.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import onnxruntime  # type: ignore[import-untyped]

from upheld.core.model import layout
from upheld.core.model.settings import CPU_PROVIDER


def pack(folder: Path) -> None:
    with TemporaryDirectory(dir=folder) as scratch:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The level above this one may rewrite the graph for one CPU, and the folder may be used on another.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(Path(scratch, layout.GRAPH))
        options.add_session_config_entry("session.optimized_model_external_initializers_file_name", layout.WEIGHTS)
        options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
        onnxruntime.InferenceSession(folder / layout.GRAPH, options, providers=[CPU_PROVIDER])
        for file in Path(scratch).iterdir():
            file.replace(folder / file.name)


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
