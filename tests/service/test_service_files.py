"""Users' files, uploaded as they are."""

import gzip
import io
import json

import pyarrow.parquet
import pytest
from support.files import FAITHFUL, WRONG_NUMBER
from support.saved import SAVED, as_parquet
from support.service import GOOD, POLICY, ended, json_lines, post_batch, problem, results, upload

from upheld.client import Client


@pytest.fixture
def client(stack, account):
    with Client(stack.url, account.key) as client:
        yield client


def outcomes(lines):
    return [line.error.code if line.error else line.result.release_recommendation for line in lines]


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_a_tools_file_is_checked_as_it_was_saved(client, path):
    assert outcomes(client.verify_many(path)) == ["allow", "revise"]


def test_the_client_maps_columns_of_rows_and_of_a_gzipped_file(client, tmp_path):
    rows = [{"run": {"text": row["answer"]}, "context": {"docs": row["sources"]}} for row in (FAITHFUL, WRONG_NUMBER)]
    (path := tmp_path / "rows.parquet.gz").write_bytes(gzip.compress(as_parquet(rows)))
    for given in (rows, path):
        lines = client.verify_many(given, mapping={"answer": "run.text", "sources": "context.docs"})
        assert outcomes(lines) == ["allow", "revise"]


@pytest.mark.parametrize("media_type", ["application/vnd.ms-excel", "application/x-ndjson"])
def test_a_csv_needs_no_name_or_right_type(account, media_type):
    content = gzip.compress("answer;sources\nCafé: €5.;Café: €5.\n".encode("cp1252"))
    assert problem(post_batch(account, content, {"Content-Type": media_type})) == (415, "unsupported_media_type")
    url = post_batch(account, content, {"Content-Type": media_type}, encoding="cp1252").json()["poll_url"]
    assert ended(account, url)["counts"]["completed"] == 1


def test_a_broken_line_does_not_take_a_later_rows_id(account):
    url = upload(account, [GOOD | {"id": 0}, b'{"id": 1, "ans', GOOD | {"id": 2}, GOOD | {"id": 3}])
    assert ended(account, url)["counts"]["completed"] == 3
    assert results(account, url)[1]["error"]["line"] == 2


def test_a_small_parquet_file_that_unpacks_to_gigabytes_is_refused(account):
    texts = pyarrow.DictionaryArray.from_arrays([0] * 4_000, ["a" * 1_000_000])
    table = pyarrow.table({"answer": ["A."], "sources": pyarrow.ListArray.from_arrays([0, 4_000], texts)})
    pyarrow.parquet.write_table(
        table, content := io.BytesIO(), store_schema=False, write_statistics=False, dictionary_pagesize_limit=2_000_000
    )
    assert problem(post_batch(account, content.getvalue())) == (413, "body_too_large")


def test_a_single_request_takes_the_same_sources_and_refuses_a_repeated_key(account):
    assert account.verify(**GOOD | {"sources": [{"page_content": POLICY, "score": 1}]})["counts"]["supported"] == 1
    twice = json_lines([GOOD]).replace(b"{", f'{{"answer": {json.dumps("Another.")}, '.encode(), 1)
    assert problem(account.http.post("/v1/verify", content=twice)) == (422, "duplicate_key")
