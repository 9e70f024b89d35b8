"""`upheld up`: keeps the local stack running until it is told to stop."""

import os
import sys
import time
from collections import deque
from contextlib import suppress

import httpx

from upheld.cli.settings import StackSettings
from upheld.cli.signals import stop_on_signals
from upheld.cli.stack.launcher import SERVICES, Stack
from upheld.cli.stack.state import write_private
from upheld.core.model.provision import pull
from upheld.core.model.settings import ModelSettings
from upheld.store.settings import load

LOCAL_ACCOUNT = "local"
MOST_RESTARTS = 5
RESTART_WINDOW_SECONDS = 60


def run_up(port: int, workers: int | None, flower_port: int | None) -> None:
    stop_on_signals()
    services = SERVICES if flower_port is None else (*SERVICES, "flower")
    data_dir = StackSettings().data_dir
    stack = Stack(
        data_dir, os.environ, port=port, services=services, bulk_workers=workers, flower_port=flower_port or 0
    )
    with suppress(KeyboardInterrupt):
        pull(load(ModelSettings))
        print(f"Starting, with data and logs in {stack.data_dir}", file=sys.stderr)
        with stack:
            _greet(stack)
            _supervise(stack)
    print("Stopped.", file=sys.stderr)


def _greet(stack: Stack) -> None:
    key = _local_key(stack)
    lines = [
        f"Upheld is ready at {stack.url}",
        # Browsers send a link's fragment to no server, so the key reaches no log.
        f"  Web page  {stack.url}/#key={key}",
        f"  API key   {key}  (account {LOCAL_ACCOUNT})",
        f"  API docs  {stack.url}/docs",
    ]
    if stack.flower_url:
        lines.append(f"  Flower    {stack.flower_url}  (login {stack.env['UPHELD_FLOWER_LOGIN']})")
    print(*lines, "Ctrl-C stops it.", sep="\n", flush=True)


def _local_key(stack: Stack) -> str:
    """The same key at every start, so that saved links and scripts keep working, unless it was revoked."""
    path = stack.data_dir / "local-key"
    if path.exists():
        key = path.read_text().strip()
        answer = httpx.get(
            f"{stack.url}/v1/usage", headers={"Authorization": f"Bearer {key}"}, trust_env=False, timeout=60
        )
        if answer.status_code != httpx.codes.UNAUTHORIZED:
            return key
    key = stack.run("keys", "create", LOCAL_ACCOUNT, "--name", "upheld up").strip()
    write_private(path, key)
    return key


def _supervise(stack: Stack) -> None:
    restarts = {name: deque[float](maxlen=MOST_RESTARTS) for name in stack.parts}
    while True:
        time.sleep(1)
        for part in stack.parts.values():
            part.trim_log()
        for part in stack.ended():
            recent, now = restarts[part.name], time.monotonic()
            if len(recent) == MOST_RESTARTS and now - recent[0] < RESTART_WINDOW_SECONDS:
                raise part.failure("keeps stopping")
            recent.append(now)
            print(f"The {part.name} process stopped, and is being started again. See {part.log}", file=sys.stderr)
            part.start()
