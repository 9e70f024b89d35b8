"""Follows docs/backup.md, from one Postgres to another."""

import os

import httpx
import psycopg
import pytest
from support.docs import code_blocks, run_shell
from support.processes import upheld
from support.service import BAD, GOOD, chain_length, checks_used, ended, sql, submit, upload
from support.stacks import Account, new_stack, pointed_at

from upheld.store import admin, removal_log
from upheld.store.crypto import new_key
from upheld.store.errors import RetryLater, SetupError

BACK_UP, RESTORE = code_blocks("docs/backup.md", "sh")[:2]


def follow(script, folder, stack):
    ran = run_shell(f'PATH="{stack.parts["postgres"].programs}:$PATH"\n{script}', folder, stack.env)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def test_a_restored_service_has_its_keys_results_and_chain_and_finishes_waiting_work(
    tmp_path, start_stack, new_account, cleanup
):
    settings = {"UPHELD_ENCRYPTION_KEY": new_key(), "UPHELD_SWEEP_SECONDS": "0.3"}
    settings["UPHELD_REMOVAL_LOG"] = str(tmp_path / "removals.log")
    old = start_stack(settings, services=("api", "interactive"))
    account = new_account(old)
    result = account.verify(**GOOD)
    old.parts["interactive"].kill()
    waiting = submit(account, BAD)
    erased, leaked = [submit(account, GOOD), upload(account, [GOOD] * 2)], new_account(old)
    follow(BACK_UP, tmp_path, old)
    for url in [*erased, submit(account, GOOD)]:
        account.http.delete(url).raise_for_status()
    with pointed_at(old):
        admin.revoke_key(leaked.key)
    old.close()

    stores = cleanup.enter_context(new_stack(tmp_path / "stores", settings, services=()))
    assert "3 removed" in follow(RESTORE, tmp_path, stores)
    new = start_stack(stores.env, services=("api", "interactive", "scheduler"))
    http = cleanup.enter_context(
        httpx.Client(base_url=new.url, headers=account.http.headers, trust_env=False, timeout=90)
    )
    restored = Account(account.name, account.key, http)
    assert http.get(f"/v1/verify/{result['request_id']}").json() == result
    assert ended(restored, waiting)["release_recommendation"] == "revise"
    assert chain_length(restored) == checks_used(restored) == 2
    assert [http.get(url).json()["content_expired"] for url in erased] == [True, True]
    assert sql(new, "SELECT count(request) FROM jobs") == [(2,)]
    assert http.get("/v1/usage", headers=leaked.http.headers).status_code == 401
    with pytest.raises(psycopg.Error, match="append-only"):
        sql(new, "DELETE FROM ledger_entries")

    # What an old pod does when it restarts during an upgrade.
    sql(new, "UPDATE alembic_version SET version_num = 'later'")
    assert upheld("migrate", env=new.env).returncode == 0
    assert http.get("/readyz").is_success


def test_a_log_that_cannot_be_written_is_reported_and_stops_no_revocation(stack, account, tmp_path):
    with pointed_at(stack), pytest.raises(RetryLater, match="UPHELD_REMOVAL_LOG"):
        os.environ["UPHELD_REMOVAL_LOG"] = str(tmp_path / "absent/removals.log")
        admin.revoke_key(account.key)
    assert account.http.get("/v1/usage").status_code == 401


def test_a_damaged_log_is_refused_by_its_line(tmp_path):
    path = tmp_path / "removals.log"
    removal_log.record(path, "uk_0123456789ab")
    assert list(removal_log.read(path)) == ["uk_0123456789ab"]
    path.write_text(path.read_text() + "\n2027-01-04T09:12:44Z req_5f0c")
    with pytest.raises(SetupError, match="Line 3"):
        list(removal_log.read(path))
