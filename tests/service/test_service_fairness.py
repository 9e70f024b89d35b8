"""One account's slow uploads and stalled readers are bounded, and hold up no other account."""

import select
import socket
from contextlib import ExitStack

import httpx
import pytest
from support.service import GOOD, ended, json_lines, post_batch, problem, submit, upload
from support.stacks import new_stack
from support.waiting import wait_for

from upheld.store.batches import views

MEGABYTE = 1024 * 1024
LIMITS = {
    "UPHELD_MAX_ACCOUNT_TRANSFER_BYTES": str(MEGABYTE),
    "UPHELD_MAX_ACCOUNT_UPLOADS": "2",
    "UPHELD_BODY_TIMEOUT_SECONDS": "300",
    "UPHELD_MAX_SOURCE_CHARS": str(20 * MEGABYTE),
    "UPHELD_MAX_TOTAL_SOURCE_CHARS": str(20 * MEGABYTE),
    "UPHELD_MAX_BODY_BYTES": str(20 * MEGABYTE),
}
REFUSED = (429, "too_many_transfers")


@pytest.fixture(scope="module")
def api(idle, tmp_path_factory):
    with new_stack(tmp_path_factory.mktemp("fair"), idle.env | LIMITS, services=("api",)) as running:
        yield running


def begin(stack, account, request, body=b""):
    """A connection that has sent this much, and reads nothing."""
    connection = socket.create_connection(("127.0.0.1", httpx.URL(stack.url).port), timeout=60)
    length = f"Content-Length: {len(body) + 1}\r\n" if body else ""
    connection.sendall(
        f"{request} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {account.key}\r\n{length}\r\n".encode() + body
    )
    return connection


def large_download(account):
    """The URL of more than the sockets between can buffer."""
    return submit(account, GOOD | {"sources": ["word " * 3 * MEGABYTE]}) + "/request"


def test_slow_uploads_take_only_their_own_accounts_turns(api, new_account):
    slow, other = new_account(api), new_account(api)
    with ExitStack() as uploads:
        connections = [uploads.enter_context(begin(api, slow, "POST /v1/batches", b" ")) for _ in range(20)]
        wait_for(lambda: len(select.select(connections, [], [], 0)[0]) == 18)
        assert problem(post_batch(slow, json_lines([GOOD]))) == REFUSED
        assert post_batch(other, json_lines([GOOD])).status_code == 202
    wait_for(lambda: post_batch(slow, json_lines([GOOD])).status_code == 202)


def test_a_stalled_reader_uses_up_only_its_own_accounts_allowance(api, new_account):
    slow, other = new_account(api), new_account(api)
    url = large_download(slow)
    with begin(api, slow, f"GET {url}") as stalled:
        assert stalled.recv(12) == b"HTTP/1.1 200"
        refusals = [slow.http.get(url), slow.http.get("/v1/ledger/export"), slow.http.post("/v1/verify", json=GOOD)]
        assert [problem(refusal) for refusal in refusals] == [REFUSED] * 3
        assert slow.http.get("/v1/usage").is_success
        assert other.http.get("/v1/ledger/export").is_success
    assert (
        len(wait_for(lambda: (reply := slow.http.get(url)).is_success and reply).json()["sources"][0]["text"])
        == 15 * MEGABYTE
    )


def test_a_reader_that_never_goes_on_is_cut_off(idle, new_account, start_stack):
    impatient = start_stack(idle.env | LIMITS | {"UPHELD_READER_TIMEOUT_SECONDS": "0.5"}, services=("api",))
    account = new_account(impatient)
    with begin(impatient, account, f"GET {large_download(account)}") as stalled:
        assert stalled.recv(12) == b"HTTP/1.1 200"
        assert wait_for(lambda: account.http.get("/v1/ledger/export").is_success)


def test_results_are_opened_a_piece_at_a_time_however_well_they_compress(stack, account, store_of, monkeypatch):
    monkeypatch.setattr(views, "PIECE_BYTES", 1)
    batch = ended(account, upload(account, [GOOD] * 5))
    pieces = list(views.result_lines(store_of(stack), batch["batch_id"], 0, None))
    assert max(piece.count(b"\n") for piece in pieces) == 1
    assert b"".join(pieces) == account.http.get(batch["results_url"]).content
