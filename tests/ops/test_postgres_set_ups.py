"""Postgres behind PgBouncer, slow, read-only and full."""

import os
import shutil
import subprocess
from contextlib import suppress
from unittest import mock

import httpx
import psycopg
import pytest
from sqlalchemy import text
from support.service import GOOD, chain_length, ended, frozen, problem, sql, upload
from support.stacks import new_stack, pointed_at
from support.waiting import wait_for

from upheld.cli.stack.process import Part, free_port
from upheld.store.crypto import new_key
from upheld.store.errors import Unavailable
from upheld.store.handle import Store
from upheld.store.health import diagnose, readiness
from upheld.store.migrate import migrate
from upheld.store.postgres import lift_time_limit
from upheld.store.settings import StoreSettings

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
TIME_LIMITS = "SELECT current_setting('statement_timeout'), current_setting('idle_in_transaction_session_timeout')"


@pytest.fixture
def database(stores, request):
    """The URL of a new, empty database."""
    url, name = stores.env["UPHELD_DATABASE_URL"], request.node.name[:60]
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return httpx.URL(url).copy_with(path=f"/{name}")


def store_at(url, stores, **settings):
    redis_url = stores.env["UPHELD_REDIS_URL"]
    return Store(StoreSettings(database_url=str(url), redis_url=redis_url, encryption_key=new_key(), **settings))


def answers(url):
    with suppress(psycopg.OperationalError), psycopg.connect(url):
        return True
    return False


@pytest.mark.skipif(not PGBOUNCER and not os.environ.get("CI"), reason="PgBouncer is not installed")
def test_the_service_works_through_transaction_pooling(database, start_stack, new_account, cleanup, tmp_path):
    port = free_port()
    (tmp_path / "users.txt").write_text(f'"upheld" "{database.password}"\n')
    (tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={database.port}\n[pgbouncer]\npool_mode = transaction\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\ndefault_pool_size = 2\n"
        f"auth_type = scram-sha-256\nauth_file = {tmp_path}/users.txt\n{'user = nobody' * (os.geteuid() == 0)}\n"
    )
    pooler, url = (
        Part("pgbouncer", [PGBOUNCER, str(tmp_path / "pgbouncer.ini")], tmp_path),
        str(database.copy_with(port=port)),
    )
    cleanup.callback(pooler.kill)
    pooler.start()
    pooler.wait_until(lambda: answers(url))

    stack = start_stack({"UPHELD_DATABASE_URL": url}, services=("api", "bulk"))
    account = new_account(stack, checks_per_month=100)
    assert ended(account, upload(account, [GOOD] * 20))["counts"]["completed"] == chain_length(account) == 20
    assert account.http.get("/readyz").json()["checks"]["postgres"]
    with pointed_at(stack), Store() as store, store.transaction() as tx:
        assert tuple(tx.execute(text(TIME_LIMITS)).one()) == ("30s", "1min")
    assert sql(stack, TIME_LIMITS) == [("0", "0")], "the pooler's other clients must not inherit them"


def test_a_statement_ends_in_time_whether_postgres_is_slow_or_silent(database, stores):
    with store_at(database, stores, database_timeout_seconds=1) as store:
        with pytest.raises(Unavailable, match="statement timeout"), store.transaction() as tx:
            tx.execute(text("SELECT pg_sleep(60)"))
        with pytest.raises(Unavailable, match="silent"), store.transaction() as tx:
            backend = tx.scalar(text("SELECT pg_backend_pid()"))
            with frozen(backend):
                tx.execute(text("SELECT 1"))
        with store.transaction() as tx:
            lift_time_limit(tx)
            assert tx.scalar(text("SELECT 1 FROM pg_sleep(1.2)")) == 1


def test_a_read_only_database_is_not_ready(database, stores):
    env = stores.env | {"UPHELD_DATABASE_URL": str(database), "UPHELD_ENCRYPTION_KEY": new_key()}
    with mock.patch.dict(os.environ, env), Store() as store:
        migrate()
        sql(stores, f"ALTER DATABASE {database.path[1:]} SET default_transaction_read_only = on")
        assert not readiness(store).checks["postgres"]
        assert "read-only" in next(finding.detail for finding in diagnose() if not finding.ok)


def test_a_full_disk_is_not_ready_until_there_is_room(tmp_path, cleanup, new_account):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    cleanup.callback(subprocess.run, ["umount", "--lazy", tmp_path], check=True)
    account = new_account(cleanup.enter_context(new_stack(tmp_path / "data", services=("api",))))

    def postgres_is_ready():
        return account.http.get("/readyz").json()["checks"]["postgres"]

    assert postgres_is_ready()
    (tmp_path / "filler").write_bytes(bytes(shutil.disk_usage(tmp_path).free))
    assert problem(account.http.post("/v1/verify", json=GOOD)) == (503, "unavailable")
    wait_for(lambda: not postgres_is_ready())
    assert 'upheld_store_up{store="postgres"} 0.0' in account.http.get("/metrics").text
    (tmp_path / "filler").unlink()
    assert postgres_is_ready() and account.http.post("/v1/verify", json=GOOD).status_code == 202
