"""The public names, what importing them costs, and how a client finds its service."""

import inspect
import pickle
import subprocess
import sys

import pytest

import upheld.client
from upheld.client import AsyncClient, Client, RequestError, StillRunning, UpheldError
from upheld.client.settings import base_url

ERRORS = ["InvalidWebhook", "JobFailed", "RequestError", "ServiceError", "StillRunning", "UpheldError"]
METHODS = {
    *("close", "verify", "answer", "submit", "wait", "job", "events", "retry", "erase"),
    *("verify_many", "create_batch", "batch", "batch_results"),
    *("cancel_batch", "resume_batch", "retry_batch", "erase_batch"),
    *("review", "reviews", "review_queue", "default_options", "set_default_options"),
    *("ledger", "ledger_entry", "ledger_head", "usage", "webhook_secret"),
}
HEAVY = {"numpy", "onnxruntime", "tokenizers", "pint", "jsonschema", "cryptography", "mcp"}
SERVERS = {"fastapi", "starlette", "sqlalchemy", "psycopg", "redis", "celery"}


def test_the_public_names_are_these():
    assert upheld.client.__all__ == sorted([*ERRORS, "AsyncClient", "Client", "verify_webhook"])
    assert all(issubclass(getattr(upheld.client, name), UpheldError) for name in ERRORS)


def test_both_clients_have_the_same_methods():
    for client in (Client, AsyncClient):
        assert {name for name in dir(client) if not name.startswith("_")} == METHODS
    for name in [*METHODS, "__init__"]:
        assert inspect.signature(getattr(Client, name)) == inspect.signature(getattr(AsyncClient, name))


def test_importing_loads_no_numeric_or_server_library():
    loaded = subprocess.check_output(
        [sys.executable, "-Pc", "import sys, upheld.client; print(*sys.modules)"], text=True
    )
    assert "httpx" in loaded.split()
    assert not (HEAVY | SERVERS) & set(loaded.split())


def test_errors_cross_processes():
    error = pickle.loads(pickle.dumps(StillRunning("Not yet.", request_id="req_1")))
    assert (str(error), error.request_id) == ("Not yet.", "req_1")


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/#key=uk_secret", "\n"])
def test_a_url_is_read_as_people_paste_it(ending):
    assert base_url(f"https://example.test/upheld{ending}") == "https://example.test/upheld"


@pytest.mark.parametrize(
    ("url", "key", "variable"),
    [
        ("localhost:8000", "uk_secret", "UPHELD_SERVER"),
        ("http://me:secret@127.0.0.1", "uk_secret", "UPHELD_SERVER"),
        ("http://127.0.0.1:port", "uk_secret", "UPHELD_SERVER"),
        (None, None, "UPHELD_API_KEY"),
        (None, "uk_secret\nmore", "UPHELD_API_KEY"),
    ],
)
def test_a_bad_setting_is_named_and_not_repeated(url, key, variable):
    with pytest.raises(RequestError, match=variable) as refused:
        Client(url, key)
    assert "secret" not in str(refused.value)


def test_the_environment_names_the_service_and_loopback_skips_its_proxy(connect, stack, account, front, monkeypatch):
    settings = {
        "UPHELD_SERVER": stack.url,
        "UPHELD_API_KEY": f"{account.key}\n",
        "http_proxy": front.url,
        "no_proxy": "",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert connect().usage().checks == 0
    assert front.visits == []
