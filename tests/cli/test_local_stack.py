import os
import re
import socket
import subprocess

import httpx
import psycopg
import pytest
import redis
from support.files import FAITHFUL
from support.processes import descendants, start_upheld, still_alive, upheld
from support.stacks import new_stack
from support.waiting import wait_for

from upheld.cli.errors import StackError
from upheld.store.crypto import new_key


@pytest.fixture
def start_up(pulled_model, cleanup):
    def start(env, *arguments):
        run = start_upheld("up", "--port", 0, "--workers", 1, *arguments, env=env, stdout=subprocess.PIPE)
        cleanup.enter_context(run)
        cleanup.callback(run.kill)
        greeting = ""
        while "Ctrl-C" not in greeting:
            line = run.stdout.readline()
            assert line, "it stopped before it was ready"
            greeting += line
        return run, re.search(r"ready at (\S+)", greeting)[1], greeting

    return start


def call(method, url, key, **options):
    headers = {"Authorization": f"Bearer {key}", "Prefer": "wait=60"}
    return httpx.request(method, url, headers=headers, timeout=90, trust_env=False, **options).raise_for_status().json()


def test_up_keeps_its_state_through_sigkill_and_leaves_no_process(start_up, tmp_path):
    env = {"UPHELD_DATA_DIR": str(tmp_path / "data dir")}
    key = upheld("keys", "create", "early", env=env, check=True).stdout.removesuffix("\n")
    run, url, greeting = start_up(env)
    result = call("POST", f"{url}/v1/verify", key, json=FAITHFUL)
    second = upheld("up", "--port", 0, env=env)
    assert second.returncode == 2
    assert f"already running at {url}" in second.stderr

    def niceness(queue):
        workers = [pid for pid, command in descendants(run.pid).items() if f"--queue {queue}" in command]
        return max(os.getpriority(os.PRIO_PROCESS, pid) for pid in workers)

    wait_for(lambda: niceness("bulk") > niceness("interactive"))
    parts = descendants(run.pid)
    run.kill()
    wait_for(lambda: not still_alive(parts))

    env["UPHELD_ENCRYPTION_KEY"] = new_key()
    run, url, again = start_up(env, "--flower", "--flower-port", 0)
    local_key = re.search(r"API key +(\S+)", again)[1]
    assert local_key in greeting
    assert call("GET", f"{url}/v1/usage", local_key)["checks"] == 0
    assert re.search(
        r"Encrypted [1-9]", upheld("encryption", "rotate", env={"UPHELD_DATA_DIR": env["UPHELD_DATA_DIR"]}).stdout
    )
    assert call("GET", f"{url}/v1/verify/{result['request_id']}", key) == result

    flower, user, password = re.search(r"Flower +(\S+) +\(login (\w+):(\w+)\)", again).groups()
    with httpx.Client(transport=httpx.HTTPTransport(retries=8), timeout=60, trust_env=False) as browser:
        assert browser.get(flower).status_code == 401
        assert browser.get(flower, auth=(user, password)).status_code == 200

    def schedulers():
        return {pid for pid, command in descendants(run.pid).items() if command.endswith("upheld.cli scheduler")}

    (first,) = schedulers()
    os.kill(first, 9)
    wait_for(lambda: schedulers() - {first})

    parts = descendants(run.pid)
    run.terminate()
    assert run.wait(90) == 0
    assert not still_alive(parts)


@pytest.mark.parametrize("secret", ["encryption-key", "postgres-password"])
def test_a_secret_that_is_missing_beside_a_database_is_named_and_not_replaced(tmp_path, secret):
    env, path = {"UPHELD_DATA_DIR": str(tmp_path)}, tmp_path / secret
    upheld("keys", "create", "acme", env=env, check=True)
    path.unlink()
    with pytest.raises(StackError, match=re.escape(str(path))):
        new_stack(tmp_path).start()
    assert not path.exists()


def test_the_demo_shows_verdicts_with_quotes_and_keeps_nothing(pulled_model, tmp_path):
    ran = upheld("demo", env={"TMPDIR": str(tmp_path)})
    assert ran.returncode == 0, ran.stderr
    assert re.findall(r"^A.*: (\w+)$", ran.stdout, re.MULTILINE)[:3] == ["allow", "revise", "revise"]
    assert "contradicted" in ran.stdout and "Annual plans can be refunded in full within 30 days" in ran.stdout
    assert not list(tmp_path.glob("upheld*"))


def test_a_port_in_use_is_named(pulled_model, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ran = upheld("up", "--port", port, env={"UPHELD_DATA_DIR": str(tmp_path)})
    assert ran.returncode == 2
    assert f"port {port}" in ran.stderr


def test_the_stores_refuse_other_local_users(stores):
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(stores.env["UPHELD_DATABASE_URL"], password="guess")
    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url(re.sub("//.*@", "//", stores.env["UPHELD_REDIS_URL"])).ping()
    secrets = [path for path in stores.data_dir.iterdir() if path.stat().st_mode & 0o077]
    assert secrets == []
