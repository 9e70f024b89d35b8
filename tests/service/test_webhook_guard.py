"""The address guard. Resolvers are stubs, and whatever could connect is only ever given loopback."""

import ssl

import httpx
import pytest
from support.certificates import write_certificate

from upheld.core.errors import RequestError
from upheld.store.sealed import Message
from upheld.store.webhooks.addresses import AddressGuard
from upheld.store.webhooks.deliveries import DueDelivery
from upheld.worker import webhooks
from upheld.worker.webhooks import send

URL = httpx.URL("https://hooks.invalid/in")
PUBLIC = "93.184.216.34"
# `AddressGuard` opens no socket, so these are never more than text.
INTERNAL = [
    *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.10.10", "100.64.0.1", "224.0.0.1"),
    *("240.0.0.1", "::1", "::", "fe80::1", "fc00::1", "fec0::1", "ff02::1", "::ffff:10.0.0.1", "::10.0.0.1"),
    *("64:ff9b::a00:1", "2002:a00:1::"),
]


@pytest.mark.parametrize("address", INTERNAL)
def test_an_internal_address_is_refused_and_the_setting_is_named(address):
    guard = AddressGuard([])
    with pytest.raises(RequestError, match="UPHELD_WEBHOOK_ALLOW_HOSTS"):
        guard.addresses(URL, lambda _: [address])
    with pytest.raises(RequestError, match="UPHELD_WEBHOOK_ALLOW_HOSTS"):
        guard.check(str(URL.copy_with(host=address)))
    assert guard.addresses(URL, lambda _: [address, PUBLIC]) == [PUBLIC]


@pytest.mark.parametrize("allowed", ["Hooks.invalid", "10.1.2.3", "10.0.0.0/8"])
def test_an_operator_can_allow_a_name_an_address_or_a_range(allowed):
    guard = AddressGuard([allowed])
    assert guard.addresses(URL, lambda _: ["10.1.2.3"]) == ["10.1.2.3"]
    with pytest.raises(RequestError):
        guard.addresses(URL.copy_with(host="other.invalid"), lambda _: ["192.168.1.1"])


@pytest.mark.parametrize("url", ["ftp://hooks.invalid", "hooks.invalid", "http://", "http://a:99999", "http://a\n/b"])
def test_what_is_not_an_http_url_is_refused(url):
    with pytest.raises(RequestError, match="http or https"):
        AddressGuard([]).check(url)


def delivery_to(receiver, origin="http://localhost"):
    message = Message(url=f"{origin}:{receiver.server_port}/hook", body="{}")
    return DueDelivery("msg_1", None, message, ["whsec_c2VjcmV0"])


def test_nothing_is_sent_to_loopback_unless_it_is_allowed(receiver):
    with pytest.raises(RequestError):
        send(delivery_to(receiver), AddressGuard([]), lambda _: ["127.0.0.1"], 5)
    assert receiver.calls == []


def test_the_name_is_resolved_once_and_that_address_is_called(receiver):
    answers = [["127.0.0.1"]]
    attempt, _ = send(delivery_to(receiver), AddressGuard(["127.0.0.1"]), lambda _: answers.pop(), 30)
    assert (attempt.status_code, attempt.error, answers) == (204, None, [])
    assert receiver.calls[0].headers["Host"] == f"localhost:{receiver.server_port}"


def test_a_certificate_is_checked_against_the_name_and_not_the_address(receiver, tmp_path, monkeypatch):
    pem = write_certificate(tmp_path / "receiver.pem")
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(pem)
    receiver.socket = server.wrap_socket(receiver.socket, server_side=True)

    def status_from(host):
        delivery = delivery_to(receiver, f"https://{host}")
        return send(delivery, AddressGuard(["127.0.0.1"]), lambda _: ["127.0.0.1"], 30)[0].status_code

    assert status_from("localhost") is None
    monkeypatch.setattr(webhooks, "_tls", lambda: ssl.create_default_context(cafile=pem))
    assert (status_from("localhost"), status_from("127.0.0.1")) == (204, None)
