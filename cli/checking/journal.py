"""Result lines on disk, in input order. A run that is stopped goes on from the last whole line."""

import fcntl
import json
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from upheld.cli.errors import InputError
from upheld.cli.files.private import private

NOTE_VERSION = 1


class Journal:
    def __init__(self, file: IO[bytes], run_id: str) -> None:
        self._file = file
        self.run_id = run_id
        self.count = size = 0
        for line in self:
            if not _is_whole(line):
                break
            self.count += 1
            size += len(line)
        file.seek(size)
        file.truncate()
        self.resumed = self.count

    def append(self, line: bytes) -> None:
        self._file.write(line + b"\n")
        self._file.flush()
        self.count += 1

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        return iter(self._file.readline, b"")


@contextmanager
def open_journal(path: Path | None, fingerprint: Callable[[], str]) -> Iterator[Journal]:
    """A note beside `path` marks it unfinished, and says what the lines were made from. No path, no resuming."""
    if path is None:
        with tempfile.TemporaryFile() as unnamed:
            yield Journal(unnamed, secrets.token_hex(16))
        return
    note_path, old_path = (path.with_name(f"{path.name}.{suffix}") for suffix in ("resume", "old"))
    with private(path).open("a+b") as file:
        try:
            # Unlike flock, this lock does not pass to the workers, which may end a moment later than we do.
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise InputError(f"Another run is writing {path}.") from None
        run = {"version": NOTE_VERSION, "fingerprint": fingerprint()}
        note = _read_note(note_path)
        if not run.items() <= note.items():
            if has_lines := bool(note and path.stat().st_size):
                _set_aside(file, old_path)
            file.truncate(0)
            note = {**run, "run_id": secrets.token_hex(16), "set_aside": has_lines or note.get("set_aside")}
            private(note_path).write_text(json.dumps(note))
        yield Journal(file, note["run_id"])
        if note.get("set_aside"):
            old_path.unlink(missing_ok=True)
        note_path.unlink(missing_ok=True)


def _set_aside(file: IO[bytes], path: Path) -> None:
    file.seek(0)
    with private(path).open("wb") as kept:
        shutil.copyfileobj(file, kept)
    print(
        f"Starting over: the rows or settings changed. Until this run ends, {path} has the old lines.", file=sys.stderr
    )


def _read_note(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError):
        return dict(json.loads(path.read_bytes()))
    return {}


def _is_whole(line: bytes) -> bool:
    # A power cut can leave a stretch of zeros in place of the last writes.
    return line.endswith(b"}\n") and b"\0" not in line
