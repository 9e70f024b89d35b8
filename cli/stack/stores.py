"""Postgres and Redis on loopback, each behind a password."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psycopg
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from upheld.cli.errors import StackError
from upheld.cli.stack.process import STOP_SECONDS, Part, free_port
from upheld.cli.stack.programs import find_postgres, find_redis, postgres_user
from upheld.cli.stack.state import kept_secret, lock_folder, write_private

OWN_DESCRIPTORS = Path("/proc/self/fd")


class Postgres(Part):
    """Keeps its data in the `postgres` folder of the data folder."""

    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave.

    def __init__(self, data_dir: Path, logs: Path) -> None:
        self._folder = data_dir / "postgres"
        password = data_dir / "postgres-password"
        if self._folder.exists() and not password.exists():
            raise StackError(f"{password} is missing, and the database beside it needs it. Put that file back.")
        self._password = kept_secret(password)
        version = self._folder / "PG_VERSION"
        self.programs = find_postgres(version.read_text().strip() if version.exists() else None)
        port = free_port()
        self.url = f"postgresql://upheld:{self._password}@127.0.0.1:{port}/postgres"
        command = [str(self.programs / "postgres"), "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        # A bulk worker slot for each core needs connections of its own.
        command += ["-N", str(100 + 4 * (os.cpu_count() or 1))]
        super().__init__("postgres", command, logs, {"LC_ALL": "C", "PATH": os.defpath})

    def start(self) -> None:
        self.kill()
        if not self._folder.exists():
            self._create()
        try:
            self._spawn_in(self._folder, self.command)
        except BlockingIOError:
            raise StackError(f"An earlier Postgres is still running: see {self._folder}/postmaster.pid.") from None
        self.wait_until(self._answers)

    def _create(self) -> None:
        draft = self._folder.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        with tempfile.TemporaryFile("w+") as password:
            print(self._password, file=password)
            password.seek(0)
            if user := postgres_user():
                for path in (draft, password.fileno()):
                    os.chown(path, user.pw_uid, user.pw_gid)
            options = ["-U", "upheld", "-E", "UTF8", "--no-locale", "-A", "scram-sha-256", "--pwfile", "/dev/stdin"]
            if self._spawn_in(draft, [str(self.programs / "initdb"), *options], stdin=password.fileno()).wait():
                raise self.failure("could not create its database")
        draft.rename(self._folder)

    def _spawn_in(self, folder: Path, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        # Every Postgres process inherits this lock. Once it is ours they have all ended, so a pid file is stale.
        with lock_folder(folder, seconds=STOP_SECONDS) as descriptor:
            (folder / "postmaster.pid").unlink(missing_ok=True)
            if user := postgres_user():
                options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
                if OWN_DESCRIPTORS.is_dir():
                    # That user may not walk through root's private folders, so it is handed the open folder itself.
                    folder = OWN_DESCRIPTORS / str(descriptor)
            return self._spawn([*command, "-D", str(folder)], pass_fds=[descriptor], cwd="/", **options)

    def _answers(self) -> bool:
        try:
            psycopg.connect(self.url, connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Part):
    """Keeps nothing on disk: Postgres holds all that must survive."""

    def __init__(self, data_dir: Path, logs: Path) -> None:
        port, password = free_port(), secrets.token_hex()
        self.url = f"redis://:{password}@127.0.0.1:{port}/0"
        config = data_dir / "redis.conf"
        write_private(config, f'bind 127.0.0.1\nport {port}\nrequirepass {password}\nsave ""\nappendonly no\n')
        super().__init__("redis", [str(find_redis()), str(config), "--dir", str(data_dir)], logs)

    def start(self) -> None:
        super().start()
        self.wait_until(self._answers)

    def _answers(self) -> bool:
        try:
            with redis.Redis.from_url(self.url, retry=Retry(NoBackoff(), 0)) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False
