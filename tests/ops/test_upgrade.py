"""A database that a release filled (see released/make_dump.py) opens whole after `upheld migrate`."""

import json
import subprocess
from pathlib import Path

import httpx
from support.service import GOOD, chain_length, ended
from support.stacks import Account, new_stack, pointed_at

from upheld.store import admin
from upheld.store.crypto import new_key

RELEASED = Path(__file__).with_name("released") / "0.1.0"


def holds(now, before):
    """Whether `now` says all that `before` did. It may have new fields."""
    if isinstance(before, dict):
        return all(name in now and holds(now[name], value) for name, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(holds, now, before))
    return now == before


def documents(text):
    return [json.loads(line) for line in text.splitlines()]


def test_what_a_release_stored_reads_as_before_and_can_be_reviewed(tmp_path, start_stack, cleanup):
    saved = json.loads((RELEASED / "service.json").read_text())
    stores = new_stack(tmp_path, {"UPHELD_ENCRYPTION_KEY": saved["encryption_key"]}, services=())
    cleanup.enter_context(stores)
    psql = [stores.parts["postgres"].programs / "psql", "--set=ON_ERROR_STOP=1", "--file", RELEASED / "dump.sql"]
    subprocess.run([*psql, stores.env["UPHELD_DATABASE_URL"]], check=True, capture_output=True)

    def connect(env, services):
        stack = start_stack(env, services=services)
        headers = {"Authorization": f"Bearer {saved['key']}"}
        http = cleanup.enter_context(httpx.Client(base_url=stack.url, headers=headers, trust_env=False, timeout=90))
        return stack, http

    stack, http = connect(stores.env, ("api",))
    for path, before in saved["answers"].items():
        assert holds(documents(http.get(path).text), documents(before)), path
    repeat = http.post(
        "/v1/verify", json=GOOD | {"question": "Can I get a refund?"}, headers={"Idempotency-Key": "once"}
    )
    assert repeat.headers["Idempotent-Replayed"] == "true"

    waiting = http.get("/v1/reviews/queue").json()["items"]
    assert (len(waiting), waiting[0]["release_recommendation"]) == (6, "human_review")
    for item in waiting:
        assert item["answer_preview"]
        review = {"decision": "release", "note": "Fine."}
        assert http.post(f"/v1/verify/{item['request_id']}/review", json=review).is_success
    labelled = http.get("/v1/reviews/export").text
    assert len(documents(labelled)) == 6

    key = new_key()
    stack.close()
    stores.env["UPHELD_ENCRYPTION_KEY"] = f"{key},{saved['encryption_key']}"
    with pointed_at(stores):
        admin.rotate_encryption()
    env = stores.env | {"UPHELD_ENCRYPTION_KEY": key, "UPHELD_SWEEP_SECONDS": "0.3"}
    _, http = connect(env, ("api", "interactive", "scheduler"))
    assert http.get("/v1/reviews/export").text == labelled
    account = Account(saved["account"], saved["key"], http)
    queued = json.loads(saved["answers"]["/v1/verify"])["items"][0]
    assert (queued["status"], ended(account, queued["poll_url"])["release_recommendation"]) == ("queued", "allow")
    assert chain_length(account) == 14
