import csv
import json
import re
import zipfile
from xml.etree import ElementTree

import pytest
import yaml
from support.docs import ROOT, code_blocks, run_shell
from support.files import FAITHFUL, read_lines, write_lines
from support.processes import upheld


@pytest.fixture
def run_page(stack, account, tmp_path):
    def run(page, **variables):
        # No database is named, so the commands have to find the running stack by its folder.
        env = {"UPHELD_SERVER": stack.url, "UPHELD_API_KEY": account.key, "UPHELD_DATA_DIR": str(stack.data_dir)}
        ran = run_shell("\n".join(code_blocks(page, "sh")), tmp_path, env | variables)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    return run


def test_the_page_on_files(run_page, tmp_path):
    printed = run_page("docs/files.md")
    assert "1 of 2 rows allowed" in printed
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as results:
        assert [row["recommendation"] for row in csv.DictReader(results)] == ["allow", "revise"]
    cases = ElementTree.parse(tmp_path / "reports/upheld.xml").iter("testcase")
    assert [case.get("name") for case in cases] == ["a", "b"]
    assert "1 of 2 rows allowed" in (tmp_path / "reports/upheld.md").read_text()
    assert all(line["result"]["evidence_ledger_id"] for line in read_lines(tmp_path / "results.jsonl"))


def test_the_page_on_the_api(run_page, tmp_path):
    write_lines(tmp_path / "rows.jsonl", [FAITHFUL])
    printed = run_page("docs/api.md")
    result, end = json.JSONDecoder().raw_decode(printed)
    assert result["release_recommendation"] == "revise"
    assert json.loads(printed[end:])["recommendations"]["allow"] == 1


def test_the_pages_on_reviews_and_export(run_page, account, tmp_path):
    request_id = account.verify("Entry costs $5.", ["Entry costs $5."])["request_id"]
    assert json.loads(run_page("docs/review.md", REQUEST_ID=request_id))["decision"] == "reject"
    run_page("docs/export.md", REQUEST_ID=request_id)
    with zipfile.ZipFile(tmp_path / f"{request_id}-review.docx") as document:
        assert b"Annual plans only." in document.read("word/document.xml")


def test_the_page_on_monitoring_and_its_alerts(run_page):
    served = set(re.findall(r"(?m)^upheld_\w+", run_page("docs/monitoring.md")))
    (group,) = yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())["groups"]
    assert {re.search(r"upheld_\w+", rule["expr"])[0] for rule in group["rules"]} <= served


def test_the_page_on_tuning(run_page):
    printed = run_page("docs/tuning.md")
    assert json.loads(printed[printed.index('{\n  "labelled.csv"') :])["labelled.csv"]["balanced"]["value"] == 100


def test_the_pages_on_accounts_and_the_ledger(run_page, account, tmp_path):
    for _ in range(2):
        account.verify("Entry costs $5.", ["Entry costs $5."])
    printed = run_page("docs/accounts.md") + run_page("docs/ledger.md")
    rows = [line.split() for line in printed.splitlines()]
    assert ["acme", "600", "100000", "meter", "30", "none"] in rows
    assert ["acme", "600", "none", "meter", "30", "none"] in rows
    assert "support bot" in printed and "whsec_" in printed
    assert "The chain holds: 2 entries" in printed

    first_entry = (tmp_path / "ledger.jsonl").read_text().splitlines()[0]
    cut = upheld("ledger", "verify", "-", "--head", tmp_path / "head.json", input=first_entry)
    assert cut.returncode == 1
    assert "before the saved tip" in cut.stdout
