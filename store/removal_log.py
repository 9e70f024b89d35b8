"""The file of revoked keys and erased jobs and batches, kept outside Postgres so that it outlives a restore."""

import fcntl
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

from upheld.store.errors import RetryLater, SetupError
from upheld.store.logs import fields
from upheld.store.tables import now

LINE = re.compile(r"\S+ (uk_[0-9a-f]{12}|(?:req|batch)_[0-9a-f]{32})")

log = logging.getLogger(__name__)


def record(path: Path | None, removed_id: str) -> None:
    """Call it after the removal, which a broken log must not prevent, and before saying that it is done."""
    if path is None:
        return
    try:
        _append(path, f"{now():%Y-%m-%dT%H:%M:%SZ} {removed_id}\n".encode())
    except OSError as error:
        log.error("Cannot write to UPHELD_REMOVAL_LOG", extra=fields(detail=error.strerror))
        detail = "It is removed, but UPHELD_REMOVAL_LOG cannot be written, so a restore would revive it. Repeat this."
        raise RetryLater("unavailable", detail, 5, status=503) from None


def read(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            lines = [line.strip() for line in file]
    except OSError as error:
        raise SetupError(f"Cannot read the removal log {path}: {error.strerror}.") from None
    for number, line in enumerate(lines, 1):
        if entry := LINE.fullmatch(line):
            yield entry[1]
        elif line:
            raise SetupError(f"Line {number} of the removal log {path} is not a time and an id.")


def _append(path: Path, line: bytes) -> None:
    with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        # Appending alone is not atomic on a network file system.
        fcntl.flock(file, fcntl.LOCK_EX)
        size = file.seek(0, os.SEEK_END)
        if file.write(line) < len(line):
            file.truncate(size)
            raise OSError(0, "The disk is full")
        os.fsync(file.fileno())
