"""Redis with TLS, with options in its URL, and in cluster mode."""

import os
import socket
from unittest import mock

import pytest
from kombu.exceptions import OperationalError
from support.certificates import write_certificate
from support.service import GOOD

from upheld.cli.stack.process import Part, free_port
from upheld.cli.stack.programs import find_redis
from upheld.store.crypto import new_key
from upheld.store.errors import SetupError
from upheld.store.health import diagnose, start_up
from upheld.store.live.queues import celery_app
from upheld.store.settings import QueueSettings, load

PASSWORD, IN_URL = "p@ss;word", "p%40ss;word"


@pytest.fixture
def start_redis(tmp_path, cleanup):
    def start(port, *options):
        common = ["--bind", "127.0.0.1", "--dir", tmp_path, "--save", "", "--requirepass", PASSWORD]
        server = Part("redis", list(map(str, [find_redis(), *common, *options])), tmp_path)
        cleanup.callback(server.kill)
        server.start()
        server.wait_until(lambda: listening(port))

    return start


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def tls(start_redis, tmp_path):
    """The port of a server that speaks only TLS, and its certificate."""
    port, pem = free_port(), write_certificate(tmp_path / "redis.pem")
    files = ["--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no"]
    start_redis(port, "--port", 0, "--tls-port", port, *files)
    return port, pem


def using(redis_url):
    absent = f"postgresql://127.0.0.1:{free_port()}/absent"
    settings = {"UPHELD_REDIS_URL": redis_url, "UPHELD_DATABASE_URL": absent, "UPHELD_ENCRYPTION_KEY": new_key()}
    return mock.patch.dict(os.environ, settings)


def redis_fault():
    return next(finding.detail for finding in diagnose() if finding.name == "redis" and not finding.ok)


def connect_celery():
    with celery_app(QueueSettings()) as app, app.connection_for_write() as connection:
        return connection.ensure_connection(max_retries=0).connected


def test_no_password_goes_to_a_server_with_an_unknown_certificate_or_another_name(tls):
    port, pem = tls
    for address in (f"localhost:{port}", f"127.0.0.1:{port}?ssl_ca_certs={pem}"):
        with using(f"rediss://:{IN_URL}@{address}"):
            with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
                connect_celery()
            assert "certificate" in redis_fault()
    with using(f"rediss://:{IN_URL}@localhost:{port}?ssl_cert_reqs=none"):
        assert connect_celery()


def test_the_service_works_over_tls_with_options_in_the_url(tls, start_stack, new_account):
    port, pem = tls
    url = f"rediss://:{IN_URL}@localhost:{port}?db=2&ssl_ca_certs={pem}&socket_timeout=5&health_check_interval=5"
    stack = start_stack({"UPHELD_REDIS_URL": url}, services=("api", "interactive"))
    assert new_account(stack).verify(**GOOD)["status"] == "completed"


@pytest.mark.parametrize(
    "ending", ["/0?ssl=true", "/0?ssl_ca_certs=ca.pem", "/0?socket_timeout=soon", "/0?max_connections=1", "/cache", "x"]
)
def test_a_url_that_could_not_work_is_refused_without_its_password(ending):
    with (
        using(f"redis://:hunter2@127.0.0.1:6379{ending}"),
        pytest.raises(SetupError, match="UPHELD_REDIS_URL") as refusal,
    ):
        load(QueueSettings)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("database", [0, 1])
def test_cluster_mode_is_refused_at_the_start(start_redis, database):
    port = free_port()
    start_redis(port, "--port", port, "--cluster-enabled", "yes", "--cluster-port", free_port())
    with using(f"redis://:{IN_URL}@127.0.0.1:{port}/{database}"), mock.patch("upheld.store.logs.configure"):
        with pytest.raises(SetupError, match="cluster mode"):
            start_up()
        assert "cluster mode" in redis_fault()
