"""Starts, watches and stops the whole service on loopback."""

import json
import subprocess
import sys
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import httpx

from upheld.cli.errors import AlreadyRunning, StackError
from upheld.cli.stack.process import Part, free_port
from upheld.cli.stack.state import RUNNING_FILE, kept_secret, lock_folder, running_settings, write_private
from upheld.cli.stack.stores import Postgres, Redis
from upheld.core.cores import SLOT_BYTES, affordable_slots
from upheld.store.crypto import new_key
from upheld.store.errors import SetupError
from upheld.store.handle import Store
from upheld.store.health import require_right_key
from upheld.store.settings import StoreSettings, load

UPHELD = (sys.executable, "-P", "-m", "upheld.cli")
SERVICES = ("api", "interactive", "bulk", "webhooks", "scheduler")
LOOPBACK = "127.0.0.0/8,::1"
WEBHOOK_THREADS = 16
# The interactive slot, and as much again for the API, the stores and the rest.
OTHER_PARTS_BYTES = 2 * SLOT_BYTES


class Stack:
    """Every part is a child process, and all of them end when this process does.

    `env` is the parts' whole environment. Postgres and Redis are started unless it names running ones.
    """

    def __init__(
        self,
        data_dir: Path,
        env: Mapping[str, str],
        *,
        port: int = 0,
        services: Collection[str] = SERVICES,
        bulk_workers: int | None = None,
        flower_port: int = 0,
    ) -> None:
        self.data_dir = data_dir.absolute()
        self.logs = self.data_dir / "logs"
        self.env = {name: value for name, value in env.items() if value or not name.startswith("UPHELD_")}
        self.parts: dict[str, Part] = {}
        self.url = self.flower_url = ""
        self._services = services
        self._bulk_workers = bulk_workers or affordable_slots(OTHER_PARTS_BYTES)
        self._port = port
        self._flower_port = flower_port
        self._cleanup = ExitStack()

    def start(self) -> None:
        try:
            self._claim_folder()
            commands = self._commands()
            self._start_stores()
            if commands:
                self.prepare_database()
                self._start_services(commands)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, *arguments: str) -> str:
        """Runs an `upheld` command with this stack's settings, and returns what it prints."""
        ran = subprocess.run([*UPHELD, *arguments], env=self.env, capture_output=True, text=True, check=False)
        if ran.returncode:
            raise StackError(ran.stderr.strip().removeprefix("upheld: "))
        return ran.stdout

    def prepare_database(self) -> None:
        kept, given = self.data_dir / "encryption-key", self.env.get("UPHELD_ENCRYPTION_KEY")
        # A key in the environment encrypts from now on, and the folder's own still opens what it sealed.
        keys = ",".join(filter(None, (given, kept.read_text().strip() if kept.exists() else None)))
        self.env["UPHELD_ENCRYPTION_KEY"] = keys or self._first_key(kept)
        self.env.setdefault("UPHELD_REMOVAL_LOG", str(self.data_dir / "removals.log"))
        self.run("migrate")
        if not keys:
            write_private(kept, self.env["UPHELD_ENCRYPTION_KEY"])

    def wait_ready(self) -> None:
        """Until the API answers and, if there is an interactive worker, until that can verify."""
        path = "/readyz" if "interactive" in self.parts else "/healthz"
        with httpx.Client(base_url=self.url, trust_env=False) as client:

            def ready() -> bool:
                if ended := self.ended():
                    raise ended[0].failure("stopped")
                try:
                    return client.get(path).is_success
                except httpx.TransportError:
                    return False

            self.parts.get("interactive", self.parts["api"]).wait_until(ready)

    def ended(self) -> list[Part]:
        return [part for part in self.parts.values() if part.pid is None]

    def _first_key(self, kept: Path) -> str:
        key = new_key()
        urls = {name: self.env[f"UPHELD_{name.upper()}"] for name in ("database_url", "redis_url")}
        with Store(load(StoreSettings, **urls, encryption_key=key)) as store:
            try:
                require_right_key(store)
            except SetupError:
                remedy = "Put that file back, or set UPHELD_ENCRYPTION_KEY."
                raise StackError(f"The database holds encrypted content, but {kept} has no key. {remedy}") from None
        return key

    def _claim_folder(self) -> None:
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.logs.mkdir(mode=0o700, exist_ok=True)
        # Whoever holds the lock without having announced itself is starting, stopping, or a short command.
        while True:
            try:
                self._cleanup.enter_context(lock_folder(self.data_dir, seconds=0.5))
                break
            except BlockingIOError:
                if running := running_settings(self.data_dir):
                    where = f"at {running['UPHELD_PUBLIC_URL']}, on {self.data_dir}"
                    raise AlreadyRunning(f"Upheld is already running {where}.") from None
        (self.data_dir / RUNNING_FILE).unlink(missing_ok=True)

    def _commands(self) -> dict[str, list[str]]:
        port = free_port(self._port)
        self.url = f"http://127.0.0.1:{port}"
        commands = {
            "api": ["api", "--port", str(port)],
            "interactive": ["worker", "--queue", "interactive", "--concurrency", "1"],
            "bulk": ["worker", "--queue", "bulk", "--concurrency", str(self._bulk_workers)],
            "webhooks": ["worker", "--queue", "webhooks", "--concurrency", str(WEBHOOK_THREADS)],
            "scheduler": ["scheduler"],
        }
        if "flower" in self._services:
            flower_port = free_port(self._flower_port)
            self.flower_url = f"http://127.0.0.1:{flower_port}"
            self.env.setdefault("UPHELD_FLOWER_LOGIN", f"upheld:{kept_secret(self.data_dir / 'flower-password')}")
            commands["flower"] = ["flower", "--port", str(flower_port)]
        return {name: commands[name] for name in self._services}

    def _start_stores(self) -> None:
        for variable, store_type in (("UPHELD_DATABASE_URL", Postgres), ("UPHELD_REDIS_URL", Redis)):
            if variable not in self.env:
                store = store_type(self.data_dir, self.logs)
                self.parts[store.name] = store
                self.env[variable] = store.url
                self._cleanup.callback(store.stop)
                store.start()

    def _start_services(self, commands: dict[str, list[str]]) -> None:
        self.env.setdefault("UPHELD_PUBLIC_URL", self.url)
        allowed = self.env.get("UPHELD_WEBHOOK_ALLOW_HOSTS")
        self.env["UPHELD_WEBHOOK_ALLOW_HOSTS"] = LOOPBACK if allowed is None else f"{LOOPBACK},{allowed}"
        services = [Part(name, [*UPHELD, *command], self.logs, self.env) for name, command in commands.items()]
        # Unwinding runs backwards: all are asked to stop at once, and only then waited for.
        for step in (Part.stop, Part.request_stop):
            for service in services:
                self._cleanup.callback(step, service)
        self._announce()
        for service in services:
            self.parts[service.name] = service
            service.start()
        if "api" in self.parts:
            self.wait_ready()

    def _announce(self) -> None:
        """Lets commands in another terminal, such as `upheld keys create`, reach this stack."""
        shared = ("DATABASE_URL", "REDIS_URL", "ENCRYPTION_KEY", "PUBLIC_URL", "REMOVAL_LOG")
        names = [f"UPHELD_{name}" for name in shared]
        running = self.data_dir / RUNNING_FILE
        write_private(running, json.dumps({name: self.env[name] for name in names}))
        self._cleanup.callback(running.unlink, missing_ok=True)
