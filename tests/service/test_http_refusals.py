"""Bad requests get a problem document, quickly, and store nothing."""

import gzip
import json
import re
import socket
import subprocess
import sys
import time

import httpx
import pytest
from support.service import GOOD, json_lines, post_batch, problem, sql

SECRET = "zebra-marker"
MEGABYTE = 1024 * 1024


@pytest.fixture
def caller(idle, new_account):
    return new_account(idle)


def body(**changes):
    return json.dumps(GOOD | changes).encode()


REFUSED_BODIES = {
    "not JSON": (SECRET.encode(), 400, "invalid_json"),
    "empty": (b"", 400, "invalid_json"),
    "not UTF-8": (b'{"answer": "\xff' + SECRET.encode() + b'"}', 400, "invalid_json"),
    "lone surrogate": (body(answer=SECRET + "\ud800"), 400, "invalid_json"),
    "a list": (b"[]", 422, "invalid_request"),
    "blank answer": (body(answer=" "), 422, "invalid_request"),
    "no sources": (body(sources=[]), 400, "no_sources"),
    "unknown option": (body(options={"speed": SECRET}), 422, "invalid_request"),
    "long answer": (body(answer=SECRET * 10_000), 422, "limit_exceeded"),
    "large metadata": (body(metadata={"a": SECRET * 2_000}), 422, "limit_exceeded"),
    "a PDF": (b"%PDF-1.7 " + SECRET.encode(), 415, "unsupported_media_type"),
    "a PDF source": (body(sources=["%PDF-1.7 " + SECRET]), 415, "unsupported_media_type"),
    "oversized": (b" " * (4 * MEGABYTE + 1), 413, "body_too_large"),
    "deeply nested": (b'{"metadata": {"a": ' + b"[" * 50_000 + b"]" * 50_000 + b"}}", 400, "invalid_json"),
    "a million sources": (body(sources=[""] * 1_000_000), 422, "limit_exceeded"),
    "gzip bomb": (gzip.compress(b" " * 16 * MEGABYTE) * 60, 413, "body_too_large"),
    "cut gzip": (gzip.compress(body())[:-9], 400, "invalid_gzip"),
    "webhook scheme": (body(webhook_url=f"file:///{SECRET}"), 422, "invalid_request"),
    "no gateway": (body(options={"judge": "llm"}), 422, "gateway_not_configured"),
}


@pytest.mark.parametrize("name", REFUSED_BODIES)
def test_a_bad_body_is_refused_without_echo(caller, name):
    content, status, code = REFUSED_BODIES[name]
    response = caller.http.post("/v1/verify", content=content, headers={"Content-Type": "application/json"})
    assert problem(response) == (status, code)
    assert SECRET not in response.text
    assert response.headers["X-Upheld-Schema-Version"] == response.json()["schema_version"]
    assert caller.http.get("/v1/verify").json()["items"] == []


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/v1/nothing", {}, 404),
        ("PUT", "/v1/verify", {}, 405),
        ("GET", "/v1/verify/req_unknown", {}, 404),
        ("GET", "/v1/verify/a%00b", {}, 400),
        ("GET", "/v1/verify?after=%00", {}, 400),
        ("GET", f"/v1/verify?status={SECRET}", {}, 422),
        ("GET", "/v1/verify?since=0001-01-01T00:00:00%2B23:00", {}, 422),
        ("GET", f"/v1/ledger?after={10**30}", {}, 422),
        ("GET", "/v1/usage?month=2026-13", {}, 422),
        ("GET", "/v1/usage", {"Authorization": f"Bearer {SECRET}"}, 401),
        ("GET", "/v1/usage", {"Authorization": ""}, 401),
        ("POST", "/v1/verify", {"Idempotency-Key": "k" * 256}, 422),
        ("POST", "/v1/verify", {"Idempotency-Key": '""'}, 422),
        ("POST", "/v1/verify", {"X-Upheld-Channel": SECRET}, 422),
        ("POST", "/v1/verify", {"Content-Type": "application/pdf"}, 415),
        ("POST", "/v1/verify", {"Content-Encoding": "br"}, 415),
    ],
)
def test_a_bad_url_or_header_is_refused_without_echo(caller, method, path, headers, status):
    response = caller.http.request(method, path, headers=headers, content=body() if method == "POST" else None)
    assert problem(response)[0] == status
    assert SECRET not in response.text


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        (b"\xef\xbb\xbf" + body(), {}),
        (gzip.compress(body()), {"Content-Encoding": "gzip"}),
        (body(), {"Content-Type": "application/x-www-form-urlencoded"}),
        (body(sources=["," * 90_000, "[{" * 40_000]), {"Prefer": "respond-async, wait=soon"}),
    ],
    ids=["BOM", "gzip", "curl's default type", "punctuation is not values"],
)
def test_bodies_as_people_really_send_them_are_accepted(caller, content, headers):
    assert caller.http.post("/v1/verify", content=content, headers=headers).status_code == 202


def test_an_oversized_body_of_unstated_length_is_refused(caller):
    chunks = (b" " * MEGABYTE for _ in range(6))
    assert problem(caller.http.post("/v1/verify", content=chunks)) == (413, "body_too_large")


def connect(stack):
    return socket.create_connection(("127.0.0.1", httpx.URL(stack.url).port), timeout=30)


@pytest.mark.parametrize("path", ["/v1/verify", "/v1/batches"])
def test_a_body_that_trickles_is_refused(idle, caller, path):
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {caller.key}\r\nContent-Length: 9999\r\n\r\n"
    with connect(idle) as connection:
        connection.sendall(head.encode())
        for _ in range(3):
            connection.sendall(b" ")
            time.sleep(0.5)
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_headers_that_never_end_lose_their_connection(idle):
    with connect(idle) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: x\r\nX-Unfinished: ")
        assert connection.recv(100) == b""


REFUSED_UPLOADS = {
    "no bytes": (b"", {}, 422, "empty_batch"),
    "other columns": (json_lines([{"reply": "A", "docs": ["S"]}] * 600), {}, 422, "missing_columns"),
    "cut workbook": (b"PK\x03\x04", {}, 400, "invalid_file"),
    "empty": (b"\n\n", {}, 422, "empty_batch"),
    "too many rows": (json_lines([GOOD] * 2_001), {}, 413, "too_many_rows"),
    "endless blank lines": (gzip.compress(b"\n" * MEGABYTE), {}, 413, "too_many_rows"),
    "gzip bomb": (gzip.compress(b"a" * 16 * MEGABYTE) * 300, {}, 413, "body_too_large"),
    "cut gzip": (gzip.compress(json_lines([GOOD] * 1_200))[:-9], {}, 400, "invalid_gzip"),
    "a PDF": (b"%PDF-1.7\n", {}, 415, "unsupported_media_type"),
    "UTF-16": (json.dumps(GOOD).encode("utf-16"), {}, 415, "unsupported_media_type"),
    "unknown option": (json_lines([GOOD]), {"options": {"speed": 1}}, 422, "invalid_request"),
    "metadata not JSON": (json_lines([GOOD]), {"metadata": SECRET}, 422, "invalid_request"),
    "misspelt parameter": (json_lines([GOOD]), {"webhook": "x"}, 422, "invalid_request"),
    "events with no URL": (json_lines([GOOD]), {"row_events": True}, 422, "invalid_request"),
    "no gateway": (json_lines([GOOD]), {"kind": "answer"}, 422, "gateway_not_configured"),
}


@pytest.mark.parametrize("name", REFUSED_UPLOADS)
def test_a_refused_upload_leaves_nothing(idle, caller, name):
    content, parameters, status, code = REFUSED_UPLOADS[name]
    assert problem(post_batch(caller, content, **parameters)) == (status, code)
    mine = "account_id = (SELECT id FROM accounts WHERE name = %s)"
    for table in ("batches", "jobs"):
        assert sql(idle, f"SELECT count(*) FROM {table} WHERE {mine}", caller.name) == [(0,)]


def test_the_openapi_document_resolves_and_its_examples_are_accepted(caller):
    document = caller.http.get("/openapi.json").json()
    references = set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document)))
    assert references <= document["components"]["schemas"].keys()
    assert "HTTPValidationError" not in references
    examples = document["paths"]["/v1/verify"]["post"]["requestBody"]["content"]["application/json"]["examples"]
    assert {caller.http.post("/v1/verify", json=example["value"]).status_code for example in examples.values()} == {202}


def test_the_api_imports_no_numeric_library():
    heavy = {"numpy", "onnxruntime", "tokenizers", "pint", "upheld.core.verifier", "upheld.worker"}
    script = f"import sys, upheld.api.app; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-P", "-c", script], text=True).strip() == "[]"


def test_the_api_reference_is_served_from_here_alone(caller):
    page = caller.http.get("/docs")
    assert "script-src 'self';" in page.headers["Content-Security-Policy"]
    addresses = re.findall(r'(?:src|href)="(?!data:)([^"]+)"', page.text)
    assert [caller.http.get(f"/{address}").status_code for address in addresses] == [200] * 3
    assert [caller.http.get(path).status_code for path in ("/docs/routes.py", "/redoc")] == [404, 404]
