import csv
import gzip
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from llm.scripted_provider import ScriptedProvider
from support.files import FAITHFUL, REFUNDS, WRONG_NUMBER, read_lines, write_lines
from support.processes import descendants, start_upheld, still_alive, upheld
from support.service import results
from support.waiting import wait_for

from upheld.cli.checking.journal import open_journal

MIXED = [FAITHFUL | {"id": "good", "Notes": "x"}, {"answer": "No sources."}, WRONG_NUMBER, FAITHFUL | {"id": "good"}]


def gist(line):
    if "error" in line:
        return line["custom_id"], line["error"]["code"], line["error"]["line"]
    return line["custom_id"], line["result"]["release_recommendation"]


def test_help_loads_no_model_server_or_numeric_library():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "upheld.cli", "--help"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in ran.stderr.splitlines()}
    assert "verify" in ran.stdout and "typer" in loaded
    assert not loaded & {"numpy", "onnxruntime", "tokenizers", "fastapi", "celery", "sqlalchemy", "redis", "pydantic"}


@pytest.mark.parametrize("through", ["this machine", "a server"])
def test_each_row_gets_a_line_in_order_and_a_bad_row_fails_alone(request, tmp_path, through):
    arguments, env = [], {}
    if through == "a server":
        arguments = ["--server", request.getfixturevalue("stack").url]
        env = {"UPHELD_API_KEY": request.getfixturevalue("account").key}
    rows = tmp_path / "rows.jsonl"
    rows.write_text("\nnot JSON\n" + write_lines(rows, MIXED).read_text())
    ran = upheld("verify", rows, "--judge", "rules", "-o", tmp_path / "out.jsonl", *arguments, env=env)

    assert ran.returncode == 1, ran.stderr
    assert list(map(gist, read_lines(tmp_path / "out.jsonl"))) == [
        ("1", "invalid_json", 2),
        ("good", "allow"),
        ("3", "no_sources", 4),
        ("4", "revise"),
        ("good", "duplicate_custom_id", 6),
    ]
    for expected in ("1 of 5 rows allowed", "number_mismatch", "line 5, id 4: revise", "Ignored columns: Notes"):
        assert expected in ran.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "rows.jsonl"]
    assert (tmp_path / "out.jsonl").stat().st_mode & 0o777 == 0o600
    if through == "a server":
        account = request.getfixturevalue("account")
        (batch,) = account.http.get("/v1/batches").json()["items"]
        assert batch["name"] == "rows.jsonl"
        assert list(map(gist, results(account, batch["poll_url"]))) == list(
            map(gist, read_lines(tmp_path / "out.jsonl"))
        )


def test_gzipped_standard_input_to_standard_output_with_the_model(pulled_model):
    row = {"answer": "Annual plans get a full refund within 30 days of purchase.", "sources": [REFUNDS]}
    ran = upheld("verify", "-", "-o", "-", input=gzip.compress(json.dumps([row] * 9).encode()), text=False)
    assert ran.returncode == 0, ran.stderr
    assert [gist(json.loads(line)) for line in ran.stdout.splitlines()] == [(str(n), "allow") for n in range(1, 10)]


def test_rows_can_use_the_gateway(pulled_model, tmp_path):
    asking = {"endpoint": "/v1/answers", "question": "Can I get a refund?", "sources": [REFUNDS]}
    rows = write_lines(tmp_path / "rows.jsonl", [asking])
    with ScriptedProvider() as provider:
        ran = upheld("verify", rows, "-o", tmp_path / "out.json", env=provider.env)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert json.loads((tmp_path / "out.json").read_text())[0]["result"]["text"].startswith("Annual plans")


def test_no_cell_of_the_csv_can_become_a_formula(tmp_path):
    ids = ["=1+1", "+1", "-1", "@SUM(A1)", 'a;"=1+1', "Zoë"]
    rows = write_lines(tmp_path / "rows.jsonl", [WRONG_NUMBER | {"id": custom_id} for custom_id in ids])
    upheld("verify", rows, "--judge", "rules", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        written = list(csv.DictReader(file))
    assert [row["custom_id"] for row in written] == ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "a;'\"=1+1", "Zoë"]
    assert {(row["recommendation"], row["contradicted"]) for row in written} == {("revise", "1")}


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["missing.jsonl"], {}, "missing.jsonl"),
        (["rows.jsonl", "-o", "./rows.jsonl"], {}, "is the input"),
        (["rows.jsonl", "--options", '{"jduge": "rules"}'], {}, "jduge"),
        (["rows.jsonl", "--map", "reply=answer"], {}, "FIELD=COLUMN"),
        (["rows.jsonl", "--map", "question=asked"], {}, "No row has asked"),
        (["rows.jsonl", "--judge", "llm"], {}, "UPHELD_LLM_BASE_URL"),
        (["rows.jsonl"], {"UPHELD_MAX_CLAIMS": "many"}, "UPHELD_MAX_CLAIMS"),
        (["rows.jsonl", "--server", "http://127.0.0.1:8000"], {}, "UPHELD_API_KEY"),
    ],
)
def test_what_cannot_run_exits_with_2_and_names_the_cause(tmp_path, arguments, env, cause):
    before = write_lines(tmp_path / "rows.jsonl", [FAITHFUL]).read_text()
    ran = upheld("verify", *arguments, env=env, cwd=tmp_path)
    assert ran.returncode == 2
    assert cause in ran.stderr and "Traceback" not in ran.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("rows.jsonl", before)]


def test_a_run_that_is_interrupted_and_then_killed_redoes_no_row(tmp_path):
    rows = write_lines(tmp_path / "rows.jsonl", [FAITHFUL] * 1_500)
    out = tmp_path / "out.jsonl"
    command = ("verify", rows, "--judge", "rules", "-o", out)
    kept = b""
    for stop, status in (
        (lambda pid: os.killpg(pid, signal.SIGINT), 130),
        (lambda pid: os.kill(pid, signal.SIGKILL), -9),
    ):
        with start_upheld(*command, process_group=0, stderr=subprocess.PIPE) as run:
            wait_for(lambda kept=kept: out.exists() and out.stat().st_size > len(kept) + 10_000)
            workers = descendants(run.pid)
            stop(run.pid)
            assert "Traceback" not in run.stderr.read()
        assert run.returncode == status
        wait_for(lambda workers=workers: not still_alive(workers))
        assert out.read_bytes().startswith(kept)
        kept = out.read_bytes().rpartition(b"\n")[0]

    with out.open("ab") as file:
        file.write(b'{"custom_id": "cut off')
    ran = upheld(*command)
    assert ran.returncode == 0
    assert "Resuming after" in ran.stderr and "1,500 of 1,500 rows allowed" in ran.stdout
    assert out.read_bytes().startswith(kept)
    assert [line["custom_id"] for line in read_lines(out)] == [str(number) for number in range(1, 1_501)]


def test_lines_are_kept_only_for_the_same_unfinished_run(tmp_path):
    def lines_found(fingerprint, *, finish):
        with suppress(KeyboardInterrupt), open_journal(tmp_path / "out.jsonl", lambda: fingerprint) as journal:
            journal.append(b"{}")
            if not finish:
                raise KeyboardInterrupt
        return journal.resumed

    assert lines_found("one", finish=False) == 0
    assert lines_found("one", finish=False) == 1
    assert lines_found("other rows", finish=False) == 0
    assert (tmp_path / "out.jsonl.old").read_text() == "{}\n{}\n"
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
    assert lines_found("other rows", finish=True) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["out.jsonl"]
    assert lines_found("other rows", finish=True) == 0


def test_an_interrupted_run_on_a_server_takes_up_its_own_batch(start_stack, new_account, tmp_path):
    stack = start_stack(services=("api", "bulk"))
    stack.parts["bulk"].kill()
    account = new_account(stack)
    rows = write_lines(tmp_path / "rows.jsonl", [[], FAITHFUL, WRONG_NUMBER])
    command = ("verify", rows, "--judge", "rules", "--server", stack.url, "-o", tmp_path / "out.jsonl")
    env = {"UPHELD_API_KEY": account.key}
    with start_upheld(*command, env=env) as run:
        wait_for(lambda: (tmp_path / "out.jsonl").exists() and read_lines(tmp_path / "out.jsonl"))
        run.terminate()
    assert run.returncode == 130

    stack.parts["bulk"].start()
    assert "Resuming after 1 of 3 rows" in upheld(*command, env=env).stderr
    assert list(map(gist, read_lines(tmp_path / "out.jsonl"))) == [
        ("1", "invalid_request", 1),
        ("2", "allow"),
        ("3", "revise"),
    ]
    assert len(account.http.get("/v1/batches").json()["items"]) == 1


def test_the_html_report_holds_each_row_with_its_sources(tmp_path):
    rows = write_lines(tmp_path / "rows.jsonl", [WRONG_NUMBER | {"id": "</script>"}, {"answer": "No sources."}])
    assert upheld("verify", rows, "--judge", "rules", "--html", tmp_path / "report.html").returncode == 1
    report = (tmp_path / "report.html").read_text()
    embedded = re.findall(r'<script type="application/json" class="row">(.*?)</script>', report, re.DOTALL)
    assert [json.loads(row)["line"]["custom_id"] for row in embedded] == ["</script>", "2"]
    assert "Monthly plans are not refundable." in embedded[0]
