import pytest
from support.receiver import Receiver
from support.stacks import new_stack, pointed_at

from upheld.store.handle import Store

HASTY = {
    "UPHELD_LEASE_SECONDS": "3",
    "UPHELD_SWEEP_SECONDS": "0.3",
    "UPHELD_MAX_ATTEMPTS": "2",
    "UPHELD_GATEWAY_SLOTS": "1",
    "UPHELD_WEBHOOK_RETRY_SECONDS": "0.1,0.1",
    "UPHELD_WEBHOOK_TIMEOUT_SECONDS": "3",
    "UPHELD_LOG_LEVEL": "DEBUG",
}
SMALL_LIMITS = {
    "UPHELD_BODY_TIMEOUT_SECONDS": "2",
    "UPHELD_MAX_BATCH_ROWS": "2000",
    "UPHELD_MAX_BATCH_BYTES": str(48 * 1024 * 1024),
}


@pytest.fixture(scope="session")
def hasty_stack(tmp_path_factory, pulled_model):
    with new_stack(tmp_path_factory.mktemp("hasty"), HASTY) as running:
        yield running


@pytest.fixture
def hasty(hasty_stack):
    """A whole service with short timers, whose parts a test may kill: they are started again after it."""
    yield hasty_stack
    for part in hasty_stack.ended():
        part.start()
    hasty_stack.wait_ready()


@pytest.fixture(scope="session")
def idle(tmp_path_factory):
    """An API with small limits and no worker, so that jobs stay queued."""
    with new_stack(tmp_path_factory.mktemp("idle"), SMALL_LIMITS, services=("api",)) as running:
        yield running


@pytest.fixture
def store_of(cleanup):
    def connect(stack):
        with pointed_at(stack):
            return cleanup.enter_context(Store())

    return connect


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running
