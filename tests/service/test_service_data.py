"""Content: where it never appears, and how it is erased and re-encrypted."""

import base64
import json
import subprocess
from contextlib import suppress

import httpx
import pytest
from cryptography.exceptions import InvalidTag
from llm.scripted_provider import claims, completion, status
from support.service import (
    BAD,
    GOOD,
    POLICY,
    WAIT,
    chain_length,
    ended,
    paraphrased,
    post_batch,
    redis_of,
    results,
    sql,
    submit,
    upload,
)
from support.stacks import pointed_at
from support.waiting import wait_for

from upheld.core.ledger import check_export
from upheld.store import admin, retention
from upheld.store.crypto import Vault, new_key
from upheld.store.errors import SetupError
from upheld.store.health import diagnose
from upheld.store.tables import Base

MARKER = "Zebrawood"
# What a webhook may repeat.
LABEL = "Quaggawood"
SEALED = [(table.name, column.name) for table in Base.metadata.sorted_tables for column in table.c if column.info]
MINE = "account_id = (SELECT id FROM accounts WHERE name = %s)"


def redis_contents(redis):
    readers = {
        b"string": redis.get,
        b"list": lambda key: redis.lrange(key, 0, -1),
        b"hash": redis.hgetall,
        b"set": redis.smembers,
        b"zset": lambda key: redis.zrange(key, 0, -1),
        b"none": str,
    }
    return repr([(key, readers[redis.type(key)](key)) for key in redis.scan_iter()])


def test_content_appears_in_no_log_queue_dump_metric_flower_page_or_webhook(
    start_stack, llm_account, provider, receiver
):
    env = {"UPHELD_LOG_LEVEL": "DEBUG", "UPHELD_LLM_RETRIES": "0"}
    stack = start_stack(env, services=("api", "interactive", "bulk", "webhooks", "flower"))
    account, redis = llm_account(stack, {"api_key": MARKER}), redis_of(stack)
    login = tuple(stack.env["UPHELD_FLOWER_LOGIN"].split(":"))
    flower = httpx.Client(base_url=stack.flower_url, auth=login, trust_env=False, timeout=60)
    # Logs every command, so that what passes through Redis is seen too, and not only what stays.
    redis.config_set("slowlog-log-slower-than", 0, "slowlog-max-len", 100_000)

    def flower_has_seen_a_task():
        account.verify(**GOOD)
        with suppress(httpx.ConnectError):
            return flower.get("/api/tasks").json()

    wait_for(flower_has_seen_a_task)
    sentence = f"{MARKER} plans cost 5 dollars."
    source = dict.fromkeys(("id", "title", "url", "version"), MARKER) | {"text": sentence}
    asked = {"question": f"{MARKER}?", "sources": [source], "metadata": {LABEL: LABEL}}
    hook = {"webhook_url": f"{receiver.url}?token={MARKER}"}
    checked = asked | {"answer": f"{sentence} [{MARKER}] {MARKER} plans cost 6 dollars. People adore {MARKER} plans."}
    schema = {"json_schema": {"type": "object", "description": MARKER, "required": [MARKER]}}
    proposal = claims((sentence, sentence, MARKER))
    receiver.replies.append(500)
    cases = [
        ("verify", checked, [], 200),
        ("verify", asked | {"claims": [{"text": sentence, "quote": MARKER, "source": MARKER}]}, [], 200),
        ("verify", paraphrased(1, judge="llm") | {"question": MARKER}, [status(500, message=MARKER)], 200),
        ("verify", checked | {"options": {MARKER: MARKER}}, [], 422),
        ("answers", asked, [proposal], 200),
        ("answers", asked | {"output_schema": schema}, [proposal, completion(MARKER), completion(MARKER)], 200),
        ("answers", asked, [completion(MARKER)] * 2, 502),
    ]
    for number, (path, body, replies, expected) in enumerate(cases):
        provider.script(*replies)
        headers = WAIT | {"Idempotency-Key": f"{MARKER}{number}"}
        assert account.http.post(f"/v1/{path}", json=body | hook, headers=headers).status_code == expected, number
    reviewed = account.verify(**checked, **hook)["request_id"]
    review = {"decision": "reject", "note": MARKER, "reviewer": MARKER}
    account.http.post(f"/v1/verify/{reviewed}/review", json=review).raise_for_status()
    rows = [checked | {"custom_id": LABEL, MARKER: 1}, checked | {"options": {MARKER: 1}}, MARKER.encode()]
    url = upload(account, rows, metadata={LABEL: LABEL}, row_events=True, **hook)
    ended(account, url)
    assert MARKER in json.dumps(results(account, url))
    assert post_batch(account, MARKER.encode(), options=MARKER).status_code == 422
    assert account.http.get(f"/v1/verify/{MARKER}?after={MARKER}").status_code == 404
    webhooks = b"".join(call.body for call in receiver.wait_for(12)).decode()

    dump = [stack.parts["postgres"].programs / "pg_dump", stack.env["UPHELD_DATABASE_URL"].replace("+psycopg", "")]
    tasks = flower.get("/api/tasks").json()
    pages = ["/api/tasks", "/api/workers?refresh=1", "/broker", "/metrics", *(f"/task/{task}" for task in tasks)]
    places = {
        "dump": subprocess.check_output(dump, text=True),
        "redis": redis_contents(redis) + repr(redis.slowlog_get(100_000)),
        "metrics": account.http.get("/metrics").text,
        "flower": "".join(flower.get(page).raise_for_status().text for page in pages),
        **{log.name: log.read_text() for log in stack.logs.iterdir()},
    }
    assert "ledger_entries" in places["dump"] and "LPUSH" in places["redis"] and "req_" in places["api.log"]
    for name, text in places.items():
        for secret in (MARKER, LABEL, account.key):
            forms = (secret, secret.encode().hex(), base64.b64encode(secret.encode()).decode()[:12])
            assert not any(form.lower() in text.lower() for form in forms), (name, secret)
    assert httpx.URL(stack.env["UPHELD_REDIS_URL"]).password not in places["flower"]
    assert LABEL in webhooks and MARKER not in webhooks
    assert flower.get("/tasks", auth=None).status_code == 401
    for part in ("api", "interactive", "bulk", "webhooks"):
        assert all("message" in json.loads(line) for line in places[f"{part}.log"].splitlines()), part


def age(stack, account, days):
    """Makes everything of the account that many days older."""
    times = [("jobs", "created_at"), ("jobs", "finished_at"), ("batches", "ended_at"), ("ledger_entries", "created_at")]
    mine = MINE % f"'{account.name}'"
    updates = [f"UPDATE {table} SET {time} = {time} - interval '{days} days' WHERE {mine}" for table, time in times]
    sql(stack, "; ".join(["SET session_replication_role = replica", *updates]))


def test_the_purge_erases_expired_content_everywhere_and_keeps_verdicts(stack, account, store_of, receiver):
    key = {"Idempotency-Key": "k"}
    url = submit(account, BAD | {"webhook_url": receiver.url, "metadata": {"a": 1}}, **key)
    batch_url = upload(
        account, [GOOD, b"{"], webhook_url=receiver.url, row_events=True, headers={"Idempotency-Key": "b"}
    )
    before, store = ended(account, url), store_of(stack)
    ended(account, batch_url)
    account.http.post(f"{url}/review", json={"decision": "reject", "note": "Wrong."}).raise_for_status()
    age(stack, account, 6)
    retention.purge(store)
    assert account.http.get(url).json() == before

    age(stack, account, 2)
    retention.purge(store)
    for table, column in SEALED:
        if table != "accounts":
            assert sql(stack, f"SELECT count({column}) FROM {table} WHERE {MINE}", account.name) == [(0,)], column
    after = account.http.get(url).json()
    assert (after["content_expired"], after["ledger_salt"]) == (True, None)
    assert "plans" not in json.dumps(after)
    for name in ("status", "release_recommendation", "counts", "verification", "material_unsupported_claims"):
        assert after[name] == before[name]

    def offsets(result):
        (claim,) = result["claims"]
        spans = [(span["source_id"], span["start"], span["end"]) for span in claim["provenance"]["spans"]]
        return claim["verdict"], claim["answer_start"], claim["answer_end"], spans

    assert offsets(after) == offsets(before)
    good, bad = results(account, batch_url)
    assert (good["result"]["content_expired"], bad["error"]["code"]) == (True, "invalid_json")
    assert chain_length(account) == 3


def test_a_pruned_ledger_verifies_from_its_checkpoint(stack, new_account, store_of):
    account, store = new_account(stack, ledger_days=30), store_of(stack)
    old = account.verify(**GOOD)
    account.http.post(f"/v1/verify/{old['request_id']}/review", json={"decision": "release"})
    ended(account, upload(account, [GOOD] * 2))
    age(stack, account, 31)
    retention.purge(store)
    assert (chain_length(account), account.http.get("/v1/ledger/head").json()["seq"]) == (0, 4)
    assert account.http.get(f"/v1/verify/{old['request_id']}").status_code == 404

    entry = account.http.get(f"/v1/ledger/{account.verify(**GOOD)['evidence_ledger_id']}").json()
    assert (entry["seq"], all(entry["checks"].values()), chain_length(account)) == (5, True, 1)
    assert not check_export(account.http.get("/v1/ledger/export").content.splitlines()[1:]).ok


def test_the_key_rotates_while_content_stays_readable(start_stack, llm_account):
    stack = start_stack(services=("api",))
    account, api, old, new = llm_account(stack), stack.parts["api"], stack.env["UPHELD_ENCRYPTION_KEY"], new_key()
    url = submit(account, GOOD, **{"Idempotency-Key": "k"})
    batch_url = upload(account, [b"{"] * 60, webhook_url=f"{stack.url}/unused")

    stack.env["UPHELD_ENCRYPTION_KEY"] = new
    with pointed_at(stack):
        assert "encryption key" in [finding.name for finding in diagnose() if not finding.ok]
        with pytest.raises(SetupError, match="UPHELD_ENCRYPTION_KEY"):
            admin.create_key("another")
    stack.env["UPHELD_ENCRYPTION_KEY"] = f"{new},{old}"
    with pointed_at(stack):
        assert (admin.rotate_encryption(), admin.rotate_encryption()) == (127, 0)

    stack.env["UPHELD_ENCRYPTION_KEY"] = new
    api.stop()
    api.start()
    stack.wait_ready()
    assert account.http.get(f"{url}/request").json()["sources"][0]["text"] == POLICY
    assert account.http.post("/v1/verify", json=GOOD, headers={"Idempotency-Key": "k"}).headers["Location"] == url
    assert len(results(account, batch_url)) == 60


def test_a_sealed_value_opens_only_whole_and_for_its_account():
    vault = Vault([new_key()])
    sealed = vault.seal(1, b"text")
    assert vault.open(1, sealed) == b"text" and sealed != vault.seal(1, b"text")
    for account_id, value in ((2, sealed), (1, sealed[:-1])):
        with pytest.raises(InvalidTag):
            vault.open(account_id, value)
    with pytest.raises(SetupError, match="32 random bytes"):
        Vault(["secret"])
