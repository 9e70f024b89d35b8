"""Maps rows to lines in worker processes: in order, in bounded memory, and past a worker's death."""

import gc
import itertools
import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from upheld.core.errors import UpheldError
from upheld.core.rowfiles.records import Record

# Neighbouring rows often share their sources, which a worker then indexes once.
CHUNK_ROWS = 8
# How far each worker may run ahead of the oldest unfinished row.
LEAD_ROWS = 128
ATTEMPTS = 2
IDLE_EXIT_SECONDS = 5

OpenChecker = Callable[[], AbstractContextManager[Callable[[Record], bytes]]]

# A fork shares the libraries already imported. Elsewhere than on Linux, system libraries do not survive one.
_processes = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")


@dataclass
class _Worker:
    process: BaseProcess
    connection: Connection
    rows: deque[Record] = field(default_factory=deque)
    deaths: int = 0

    def give(self, rows: Iterable[Record]) -> None:
        self.rows = deque(rows)
        # Only an idle worker is written to, so neither side can block the other. A dead one is noticed on reading.
        with suppress(ConnectionError):
            self.connection.send(self.rows)

    def end(self) -> None:
        self.connection.close()
        if not self.rows:  # An idle worker ends by itself, and stops its model first.
            self.process.join(IDLE_EXIT_SECONDS)
        self.process.kill()
        self.process.join()


class Pool:
    def __init__(self, size: int, open_checker: OpenChecker, on_crash: Callable[[Record], bytes]) -> None:
        self._size = size
        self._open_checker = open_checker
        self._on_crash = on_crash
        self._workers: list[_Worker] = []

    def map(self, records: Iterator[Record], numbers: range) -> Generator[bytes]:
        """`numbers` are those of the records, which follow one another."""
        finished: dict[int, bytes] = {}
        unsent = numbers.start
        try:
            for number in numbers:
                while number not in finished:
                    while unsent < min(numbers.stop, number + LEAD_ROWS * self._size) and (worker := self._idle()):
                        # Chunks shrink towards the end, so that the workers finish together.
                        rows = max(1, min(CHUNK_ROWS, (numbers.stop - unsent) // (4 * self._size)))
                        worker.give(itertools.islice(records, rows))
                        unsent += rows
                    finished.update(self._collect())
                yield finished.pop(number)
        finally:
            for worker in self._workers:
                worker.end()

    def _idle(self) -> _Worker | None:
        idle = next((worker for worker in self._workers if not worker.rows), None)
        return self._start() if idle is None and len(self._workers) < self._size else idle

    def _start(self) -> _Worker:
        ours, theirs = _processes.Pipe()
        inherited = [ours, *(worker.connection for worker in self._workers)]
        process = _processes.Process(target=_work, args=(theirs, inherited, self._open_checker), daemon=True)
        gc.freeze()  # Else each worker's collector would walk, and so copy, all that it inherits.
        process.start()
        gc.unfreeze()
        theirs.close()
        self._workers.append(_Worker(process, ours))
        return self._workers[-1]

    def _collect(self) -> Iterator[tuple[int, bytes]]:
        busy = [worker for worker in self._workers if worker.rows]
        if not busy:
            raise UpheldError("The file lost rows while it was being checked.")
        ready = wait([worker.connection for worker in busy])
        for worker in busy:
            if worker.connection not in ready:
                continue
            try:
                reply = worker.connection.recv()
            except (EOFError, OSError):
                yield from self._replace(worker)
                continue
            if isinstance(reply, UpheldError):
                raise reply
            worker.deaths = 0
            yield worker.rows.popleft().number, reply

    def _replace(self, dead: _Worker) -> Iterator[tuple[int, bytes]]:
        dead.end()
        self._workers.remove(dead)
        deaths = (dead.deaths + 1) % ATTEMPTS
        if not deaths:
            culprit = dead.rows.popleft()
            yield culprit.number, self._on_crash(culprit)
        worker = self._start()
        worker.deaths = deaths
        worker.give(dead.rows)


def _work(connection: Connection, inherited: list[Connection], open_checker: OpenChecker) -> None:
    # A terminal's signals reach the whole group, and are the parent's to handle. The model child inherits this.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for end in inherited:  # Held open, they would hide the parent's death.
        end.close()
    with suppress(EOFError, ConnectionError):
        try:
            with open_checker() as check:
                while True:
                    for record in connection.recv():
                        connection.send(check(record))
        except UpheldError as error:
            connection.send(UpheldError(str(error)))
