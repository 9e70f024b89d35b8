"""The model process: `python -m upheld.core.model.child FOLDER THREADS PROVIDER PARENT_PID`.

It writes a line of JSON once loaded (null, or why loading failed), then answers each line of tokenised pairs with
a line of logits, until its input closes.
"""

import json
import os
import signal
import sys
import threading
import time
from pathlib import Path


def main(folder: str, threads: str, provider: str, parent: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and is the parent's to handle
    threading.Thread(target=_exit_with, args=(int(parent),), daemon=True).start()
    # Whatever a library prints must not land among the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def reply(message: object) -> None:
        print(json.dumps(message, allow_nan=False), file=replies, flush=True)

    try:
        from upheld.core.model.scorer import Scorer

        scorer = Scorer(Path(folder), int(threads), provider)
    except Exception as error:  # no text has been read yet, so the message is safe to show
        reply(f"{type(error).__name__}: {error}")
        return
    reply(None)
    for line in sys.stdin.buffer:
        reply(scorer.score(json.loads(line)))


def _exit_with(parent: int) -> None:
    """A closed input goes unseen in the middle of a call, or while a fork of the parent holds the pipe open."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
