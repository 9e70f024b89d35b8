"""Runs a prepared model. Only the child process imports this: a runtime session does not survive a fork."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]

from upheld.core.errors import ModelError
from upheld.core.model import layout

Pair = dict[str, list[int]]  # `ids`, `types`, and the `rows` of the tokens to score
Score = tuple[dict[str, float], list[float]]  # the pair's logits by label, and those of its `rows`


class Scorer:
    """Each pair runs alone and on one thread, so nothing is padded, and neither neighbours nor threads change it."""

    def __init__(self, folder: Path, threads: int, provider: str) -> None:
        self._labels = layout.Manifest.load(folder).labels
        self._session = _open_session(folder, provider)
        self._embeddings = np.asarray(np.load(folder / layout.EMBEDDINGS, mmap_mode="r"))
        self._threads = ThreadPoolExecutor(threads)

    def score(self, pairs: list[Pair]) -> list[Score]:
        # The longest go first, so that the threads finish together.
        order = sorted(range(len(pairs)), key=lambda at: -len(pairs[at]["ids"]))
        scores = {at: self._threads.submit(self._run, pairs[at]) for at in order}
        return [scores[at].result() for at in range(len(pairs))]

    def _run(self, pair: Pair) -> Score:
        inputs = {
            "embeddings": self._embeddings[pair["ids"]],
            "types": np.array(pair["types"], dtype=np.int64),
            "rows": np.array([0, *pair["rows"]], dtype=np.int64),
        }
        logits, *token_logits = (output.ravel().tolist() for output in self._session.run(None, inputs))
        return dict(zip(self._labels, logits, strict=True)), token_logits[0][1:] if token_logits else []


def _open_session(folder: Path, provider: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it keeps a plan for each length of input
    options.enable_cpu_mem_arena = False  # it keeps for good what the longest pairs needed, and is no faster
    available = onnxruntime.get_available_providers()
    if provider in available:
        session = onnxruntime.InferenceSession(folder / layout.GRAPH, options, providers=[provider])
        if provider in session.get_providers():  # else the runtime fell back to the CPU
            return session
    raise ModelError(f"The provider {provider} cannot be used. This ONNX Runtime has: {', '.join(available)}.")
