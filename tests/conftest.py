"""Fixtures for real Postgres, Redis, workers and the real model. Each starts only when a test asks for it."""

import os
import threading
import time
from contextlib import ExitStack

import pytest
from llm.scripted_provider import MODEL, ScriptedProvider, cooperative
from support.stacks import new_stack, open_account, pointed_at

# A developer's own settings must not reach the tests, least of all the address of a real database.
for variable in [name for name in os.environ if name.startswith("UPHELD_")]:
    if variable not in ("UPHELD_MODEL_CACHE", "UPHELD_SERVERS_DIR"):
        del os.environ[variable]


@pytest.fixture(scope="session")
def pulled_model():
    from upheld.core.model.provision import pull
    from upheld.core.model.settings import ModelSettings

    return pull(ModelSettings(), progress=False)


@pytest.fixture(scope="session")
def stores(tmp_path_factory):
    """Postgres and Redis alone: not migrated, and with no worker to take jobs."""
    with new_stack(tmp_path_factory.mktemp("stores"), services=()) as running:
        yield running


@pytest.fixture(scope="session")
def stack(tmp_path_factory, pulled_model):
    """The whole service with default settings. It is shared: to kill or restart parts, use `start_stack`."""
    with new_stack(tmp_path_factory.mktemp("stack")) as running:
        yield running


@pytest.fixture
def cleanup():
    with ExitStack() as contexts:
        yield contexts


@pytest.fixture
def start_stack(tmp_path_factory, cleanup, pulled_model):
    """Starts a private stack that ends with the test."""

    def start(env=None, **options):
        private = new_stack(tmp_path_factory.mktemp("private"), env, **options)
        return cleanup.enter_context(private)

    return start


@pytest.fixture
def new_account(cleanup):
    return lambda stack, **plan: cleanup.enter_context(open_account(stack, **plan))


@pytest.fixture
def account(stack, new_account):
    """A fresh account on the shared stack."""
    return new_account(stack)


@pytest.fixture
def provider():
    """A scripted LLM. The reply `provider.held` keeps a job running until `provider.release` is set.

    `provider.slow` gives a job's rounds time to be interrupted.
    """
    with ScriptedProvider() as running:
        running.release = threading.Event()

        def held(call):
            running.release.wait()
            cooperative(call)

        def slow(call):
            time.sleep(0.4)
            cooperative(call)

        running.held, running.slow = held, slow
        yield running
        running.release.set()


@pytest.fixture
def llm_account(new_account, provider):
    from upheld.store import admin

    def open_with_gateway(stack, gateway=None, **plan):
        account = new_account(stack, **plan)
        with pointed_at(stack):
            admin.set_gateway(account.name, {"base_url": provider.url, "model": MODEL, **(gateway or {})})
        return account

    return open_with_gateway
