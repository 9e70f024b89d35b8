import csv
import json

import pytest
from support.docs import code_blocks, run_shell
from support.files import read_lines
from support.processes import upheld


@pytest.fixture
def run_page(stack, account, tmp_path):
    def run(page):
        # No database is named, so the commands have to find the running stack by its folder.
        env = {"UPHELD_SERVER": stack.url, "UPHELD_API_KEY": account.key, "UPHELD_DATA_DIR": str(stack.data_dir)}
        ran = run_shell("\n".join(code_blocks(page, "sh")), tmp_path, env)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    return run


def test_the_page_on_files(run_page, tmp_path):
    printed = run_page("docs/files.md")
    assert "1 of 2 rows allowed" in printed
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as results:
        assert [row["recommendation"] for row in csv.DictReader(results)] == ["allow", "allow"]
    assert all(line["result"]["evidence_ledger_id"] for line in read_lines(tmp_path / "results.jsonl"))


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
