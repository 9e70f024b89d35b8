"""Runs docker-compose.yml without an engine: its commands and environments, with only addresses and paths changed."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import yaml
from dotenv import dotenv_values
from support.docs import ROOT, run_shell
from support.receiver import Receiver
from support.service import GOOD, ended, paraphrased, upload
from support.stacks import Account, new_stack
from support.waiting import wait_for

from upheld.cli.doctor import VARIABLES
from upheld.cli.stack.process import Part, free_port
from upheld.cli.stack.programs import find_redis

COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
MANIFESTS = {path.stem: list(yaml.safe_load_all(path.read_text())) for path in ROOT.glob("deploy/kubernetes/*.yaml")}
STORES = ("postgres", "redis")


@pytest.fixture
def env_file(tmp_path):
    assert run_shell(str(ROOT / "deploy/new-env"), tmp_path).returncode == 0
    return tmp_path / ".env"


def interpolated(variables):
    def value(match):
        name, operator, fallback = match.groups()
        assert variables.get(name) or operator == "-", f"{name} is not in .env"
        return variables.get(name) or fallback

    return re.sub(r"\$\{(\w+):([-?])([^}]*)\}", value, json.dumps(COMPOSE["services"]))


class Services:
    """Each service as a process of this machine."""

    def __init__(self, variables, folder, postgres, models):
        self.ports = {port: str(free_port()) for port in ("6379", "8000", "5555")}
        self.ports["5432"] = str(httpx.URL(postgres.url).port)
        text = re.sub(r"0\.0\.0\.0|(?<=@)(postgres|redis)(?=:)", "127.0.0.1", interpolated(variables))
        text = text.replace("/var/lib/upheld", str(folder))
        text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: self.ports[port[0]], text)
        self.specs = {
            name: json.loads(json.dumps(spec).replace("/tmp/heartbeat", str(folder / f"{name}.heartbeat")))
            for name, spec in json.loads(text).items()
        }
        self.specs["redis"]["command"] += ["--bind", "127.0.0.1", "--port", self.ports["6379"], "--dir", str(folder)]
        self._variables, self._folder = variables, folder
        # Distributions that ship Redis in Valkey's place have the same programs under other names.
        for program in ("server", "cli"):
            found = find_redis().with_name(find_redis().name.replace("server", program))
            (folder / f"valkey-{program}").symlink_to(found)
        path = os.pathsep.join(map(str, (Path(sys.executable).parent, folder, postgres.programs, os.environ["PATH"])))
        self._image = {"PATH": path, "UPHELD_MODEL_CACHE": str(models)}

    def environment(self, name):
        spec = self.specs[name]
        return self._image | (self._variables if "env_file" in spec else {}) | spec["environment"]

    def start(self, name):
        part = Part(name, self.specs[name]["command"], self._folder, self.environment(name))
        part.start()
        return part

    def run(self, name, command):
        return subprocess.run(command, env=self.environment(name), capture_output=True, text=True, timeout=120)

    def is_healthy(self, name):
        form, *command = self.specs[name]["healthcheck"]["test"]
        return self.run(name, ["sh", "-c", *command] if form == "CMD-SHELL" else command).returncode == 0


def test_the_services_start_from_a_new_env_file_and_do_the_work(env_file, tmp_path, cleanup, pulled_model):
    variables = dotenv_values(env_file) | {"UPHELD_WEBHOOK_ALLOW_HOSTS": "127.0.0.1", "BULK_SLOTS": "1"}
    # As the Postgres image does with its variables. The launcher's user has the same name.
    wanted = json.loads(interpolated(variables))["postgres"]["environment"]
    (tmp_path / "postgres-password").write_text(wanted["POSTGRES_PASSWORD"])
    stores = cleanup.enter_context(new_stack(tmp_path, {"UPHELD_REDIS_URL": "redis://unused"}, services=()))
    postgres = stores.parts["postgres"]
    subprocess.run([postgres.programs / "psql", postgres.url, "-c", f"CREATE DATABASE {wanted['POSTGRES_DB']}"])
    services = Services(variables, tmp_path, postgres, pulled_model.parent)

    assert services.is_healthy("postgres")
    migration = services.run("migrate", services.specs["migrate"]["command"])
    assert migration.returncode == 0, migration.stderr
    lasting = [name for name in services.specs if name not in ("postgres", "migrate")]
    assert not any(map(services.is_healthy, lasting))
    parts = {name: services.start(name) for name in lasting}
    for part in parts.values():
        cleanup.callback(part.kill)
    for name, part in parts.items():
        part.wait_until(lambda name=name: services.is_healthy(name))

    key = services.run("api", ["upheld", "keys", "create", "acme"]).stdout.strip()
    url, headers = f"http://127.0.0.1:{services.ports['8000']}", {"Authorization": f"Bearer {key}"}
    http = cleanup.enter_context(httpx.Client(base_url=url, headers=headers, timeout=90, trust_env=False))
    account, receiver = Account("acme", key, http), cleanup.enter_context(Receiver())
    assert account.verify(**paraphrased(1))["status"] == "completed"
    assert ended(account, upload(account, [GOOD], webhook_url=receiver.url))["counts"]["completed"] == 1
    assert receiver.wait_for(1)[0].event["data"]["result_url"].startswith(variables["UPHELD_PUBLIC_URL"])

    flower, login = f"http://127.0.0.1:{services.ports['5555']}/", variables["UPHELD_FLOWER_LOGIN"].split(":")
    assert [http.get(flower, auth=auth).status_code for auth in (None, tuple(login))] == [401, 200]
    metrics = http.get("/metrics", headers={"Authorization": f"Bearer {variables['UPHELD_METRICS_TOKEN']}"}).text
    for scaler in MANIFESTS["scaling"][1:]:
        assert f"\n{scaler['spec']['triggers'][0]['metadata']['valueLocation']} 0" in metrics
    wait_for(lambda: http.get("/readyz").is_success)
    assert services.run("api", ["upheld", "keys", "revoke", key]).returncode == 0
    assert (tmp_path / "removals.log").read_text().split()[1] == key[:15]
    doctor = services.run("api", ["upheld", "doctor"])
    assert doctor.returncode == 0, doctor.stdout


def test_secrets_are_new_private_and_never_overwritten(env_file):
    made, example = dotenv_values(env_file), dotenv_values(ROOT / ".env.example")
    required = set(re.findall(r"\$\{(\w+):\?", json.dumps(COMPOSE)))
    assert required and all(example[name] == "" and len(made[name]) >= 32 for name in required)
    assert env_file.stat().st_mode & 0o777 == 0o600
    assert run_shell(str(ROOT / "deploy/new-env"), env_file.parent).returncode == 1
    assert dotenv_values(env_file) == made


def test_no_store_is_exposed_and_flower_gets_no_key():
    services = COMPOSE["services"]
    assert COMPOSE["networks"]["stores"]["internal"]
    assert all("ports" not in services[name] and services[name]["networks"] == ["stores"] for name in STORES)
    assert not re.search("env_file|ENCRYPTION|POSTGRES", json.dumps(services["flower"]))


def test_kubernetes_runs_the_commands_that_compose_does():
    variables = dict.fromkeys(dotenv_values(ROOT / ".env.example"), "1")
    services = json.loads(interpolated(variables))
    deployments = [part for part in MANIFESTS["api"] + MANIFESTS["workers"] if part["kind"] == "Deployment"]
    commands = {
        one["metadata"]["name"]: one["spec"]["template"]["spec"]["containers"][0]["command"] for one in deployments
    }
    assert commands == {name: services[name]["command"] for name in services.keys() - {*STORES, "migrate", "flower"}}
    assert {scaler["spec"]["scaleTargetRef"]["name"] for scaler in MANIFESTS["scaling"][1:]} == {"interactive", "bulk"}


def test_the_image_is_given_every_package():
    kept = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    assert {room.name for room in (ROOT / ".typecheck/upheld").iterdir() if room.is_symlink()} < kept


def test_the_deployment_files_name_only_real_settings():
    files = [ROOT / "docker-compose.yml", ROOT / ".env.example", ROOT / "deploy/Dockerfile"]
    files += ROOT.glob("deploy/kubernetes/*")
    text = "".join(re.sub(r"(?m)^ +#.*", "", path.read_text()) for path in files)
    assert set(re.findall(r"UPHELD_[A-Z_]+", text)) <= VARIABLES
