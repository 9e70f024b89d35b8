"""Results quote answers and sources, so their files are for their owner alone."""

import os
from pathlib import Path

OWNER_ONLY = 0o600


def private(path: Path) -> Path:
    """Creates the file if there is none. One that exists keeps its permissions."""
    if not path.exists():
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, OWNER_ONLY))
    return path
