"""Owns the model's child process, and holds it to a deadline."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from upheld.core.errors import ModelError
from upheld.core.model.choice import ModelChoice, choose
from upheld.core.model.settings import ModelSettings
from upheld.core.model.tokens import PairTokenizer

LOAD_SECONDS = 120
RUNTIME_ENVIRONMENT = {
    "ORT_DISABLE_TELEMETRY": "1",  # ONNX Runtime's own builds report usage over the network unless told not to
    "OPENBLAS_NUM_THREADS": "1",
    # Else glibc hands one layer's buffers back to the kernel, and the next layer pays to fault them in.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(32 * 2**20),
}


class ModelTimeout(ModelError):
    """The child missed its deadline, and was killed."""


class ModelCrashed(ModelError):
    """The child died before it answered."""


@dataclass(frozen=True)
class PairScore:
    logits: dict[str, float]
    # Start and end in the hypothesis, and the token head's logit. Empty if the model has no such head.
    tokens: list[tuple[int, int, float]] = field(default_factory=list)


class ModelProcess:
    """Starts the child on first use, and again after any failure. Calls from several threads take turns."""

    def __init__(self, settings: ModelSettings, choice: ModelChoice | None = None) -> None:
        self._settings = settings
        self._choice = choice or choose(settings)
        self._turn = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._loaded = False

    @property
    def name(self) -> str:
        return self._choice.name

    @property
    def is_prepared(self) -> bool:
        return self._choice.is_prepared

    @property
    def pid(self) -> int | None:
        # In a fork of the owner, poll() finds no such child and reports it ended, so the fork starts its own.
        child = self._child
        return child.pid if child and child.poll() is None else None

    @cached_property
    def _tokenizer(self) -> PairTokenizer:
        return PairTokenizer(self._choice.prepared_folder())

    def launch(self) -> None:
        """Lets the model load while the caller does something else."""
        with self._turn:
            if self.pid is not None:
                return
            self.close()
            folder, settings = self._choice.prepared_folder(), self._settings
            arguments = map(str, (folder, settings.threads, settings.model_provider, os.getpid()))
            try:
                self._child = subprocess.Popen(
                    [sys.executable, "-P", "-m", "upheld.core.model.child", *arguments],
                    env=os.environ | RUNTIME_ENVIRONMENT,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,  # a traceback could quote a caller's text
                )
            except OSError as error:
                raise ModelError(f"Cannot start the model process: {error}") from error

    def start(self) -> None:
        """Waits until the model is loaded. Never downloads."""
        with self._turn:
            self.launch()
            if not self._loaded:
                _ = self._tokenizer  # loads while the child does
                if failure := self._exchange(b"", LOAD_SECONDS):
                    self.close()
                    raise ModelError(f"Cannot load the model from {self._choice.folder}: {failure}")
                self._loaded = True

    def score(self, pairs: Sequence[tuple[str, str]], seconds: float) -> list[PairScore | None]:
        """Scores (premise, hypothesis) pairs; None for one over the model's window. Loading is not timed."""
        if not pairs:
            return []
        with self._turn:
            self.start()
            encoded = {pair: self._tokenizer.encode(*pair) for pair in pairs}
            fitting = {pair: tokens for pair, tokens in encoded.items() if tokens}
            request = [{"ids": one.ids, "types": one.types, "rows": list(one.spans)} for one in fitting.values()]
            replies = self._exchange(json.dumps(request).encode() + b"\n", seconds)
        scores = {}
        for (pair, tokens), (logits, token_logits) in zip(fitting.items(), replies, strict=True):
            spans = zip(tokens.spans.values(), token_logits, strict=True)
            scores[pair] = PairScore(logits, [(start, end, logit) for (start, end), logit in spans])
        return [scores.get(pair) for pair in pairs]

    def close(self) -> None:
        with self._turn:
            child, self._child, self._loaded = self._child, None, False
            if child:
                child.kill()
                with suppress(BrokenPipeError), child:  # closes the pipes and reaps
                    pass

    def _exchange(self, request: bytes, seconds: float) -> Any:
        child = self._child
        assert child and child.stdin and child.stdout
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            child.kill()  # also ends a write or read that is blocked on the child

        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), expire)
        timer.daemon = True
        timer.start()
        reply = b""
        try:
            with suppress(BrokenPipeError):
                child.stdin.write(request)
                child.stdin.flush()
                reply = child.stdout.readline()
        finally:
            timer.cancel()
            timer.join()
            # After an interrupt too: the reply that is still owed would be taken for the next call's.
            if expired.is_set() or not reply.endswith(b"\n"):
                self.close()
        if reply.endswith(b"\n") and not expired.is_set():
            return json.loads(reply)
        if expired.is_set():
            raise ModelTimeout(f"The model did not answer within {seconds:g} seconds.")
        raise ModelCrashed(f"The model process ended with status {child.returncode}.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
