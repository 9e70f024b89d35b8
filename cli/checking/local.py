"""Checks rows on this machine: a process for each core, each with its own verifier and model."""

import itertools
import os
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from upheld.cli.checking.journal import Journal
from upheld.cli.checking.lines import error_line, result_line
from upheld.cli.checking.pool import Pool
from upheld.cli.files.row_files import RowFiles
from upheld.core.cores import affordable_slots
from upheld.core.errors import RequestError
from upheld.core.llm.errors import GatewayError
from upheld.core.llm.settings import LlmSettings, needs_gateway, require_gateway
from upheld.core.model.choice import choose
from upheld.core.model.provision import pull
from upheld.core.model.readers import share_tokenizer
from upheld.core.model.score_cache import ScoreCache
from upheld.core.model.settings import ModelSettings
from upheld.core.rowfiles.records import Record
from upheld.core.schema.request import SourcedRequest, VerifyRequest
from upheld.core.schema.result import Result
from upheld.core.schema.rows import read_row
from upheld.core.settings import CoreSettings
from upheld.store.settings import load

# Each worker has a core to itself, so the libraries' own threads would only compete.
for _variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(_variable, "1")

from upheld.core.verifier import RULES_VERSION, Verifier  # noqa: E402

MODEL_JUDGES = ("local", "cascade")
# Loading another copy of the model costs more than checking this many rows.
FEWEST_ROWS_A_WORKER = 4


class LocalChecker:
    def __init__(self, options: Mapping[str, Any], workers: int | None) -> None:
        self._options = options
        self._workers = workers or affordable_slots()
        self._settings = load(CoreSettings)
        self._model = load(ModelSettings)
        self._llm = load(LlmSettings)
        self._model_loaded = False
        self._scores = ScoreCache()  # each worker fills its own copy
        require_gateway(SourcedRequest.model_validate({"options": options}), self._llm.endpoint)
        if options.get("judge", "local") in MODEL_JUDGES:
            pull(self._model)

    def identity(self) -> str:
        model = choose(self._model).name
        return repr((self._options, self._settings, model, self._llm.llm_model, RULES_VERSION))

    def lines(self, rows: RowFiles, journal: Journal) -> Generator[bytes]:
        numbers = range(journal.count + 1, rows.count + 1)
        size = max(1, min(self._workers, len(numbers) // FEWEST_ROWS_A_WORKER))
        if per_minute := self._llm.llm_requests_per_minute:
            size = min(size, per_minute)
            self._llm = self._llm.model_copy(update={"llm_requests_per_minute": per_minute // size})
        self._model = self._model.on_cores(self._workers // size)
        if size > 1 and self._options.get("judge", "local") in MODEL_JUDGES:
            share_tokenizer(self._model)
        return Pool(size, self._open, _crash_line).map(itertools.islice(rows, journal.count, None), numbers)

    @contextmanager
    def _open(self) -> Iterator[Callable[[Record], bytes]]:
        with Verifier(self._settings, self._model) as verifier:
            yield lambda record: self._check(verifier, record)

    def _check(self, verifier: Verifier, record: Record) -> bytes:
        if record.error:
            return error_line(record, record.error)
        row = read_row(record.columns, record.number, self._settings, options=self._options)
        if row.request is None:
            assert row.error
            return error_line(record, row.error)
        if row.request.options.judge in MODEL_JUDGES and not self._model_loaded:
            # A model that cannot load ends the run, where it would otherwise leave every row partial.
            pull(self._model, progress=False)
            verifier.warm_up()
            self._model_loaded = True
        try:
            return result_line(record, self._run(verifier, row.request))
        except (RequestError, GatewayError) as error:
            return error_line(record, RequestError(error.code, error.detail, status=error.status))
        except Exception as error:  # One row must not end a night's run. The message could quote the row.
            detail = f"Checking this row failed with {type(error).__name__}."
            return error_line(record, RequestError("internal_error", detail, status=500))

    def _run(self, verifier: Verifier, request: SourcedRequest) -> Result:
        if isinstance(request, VerifyRequest) and not needs_gateway(request):
            return verifier.run(request, scores=self._scores)
        from upheld.cli.checking.gateway import run_with_gateway

        return run_with_gateway(request, verifier, self._llm, self._scores)


def _crash_line(record: Record) -> bytes:
    return error_line(record, RequestError("worker_lost", "This row ended the process checking it, twice.", status=500))
