"""Batches, through HTTP, the queue and real workers."""

import gzip
from collections import Counter

import pytest
from llm.scripted_provider import completion, cooperative, hang, status
from support.service import (
    BAD,
    GOOD,
    POLICY,
    WAIT,
    cancel_all_work,
    chain_length,
    checks_used,
    ended,
    json_lines,
    paraphrased,
    post_batch,
    problem,
    results,
    submit,
    upload,
)
from support.waiting import wait_for

from upheld.store.accounts.keys import authenticate
from upheld.store.jobs.finish import Lost, end_lease
from upheld.store.jobs.leases import lease_chunk, lease_single
from upheld.store.live.queues import WINDOW

ASKS_THE_LLM = paraphrased(1, judge="llm")


def outcome(line):
    return line["result"]["release_recommendation"] if "result" in line else line["error"]["code"]


def test_rows_come_back_in_order_and_bad_ones_fail_alone(account):
    rows = [
        b"\xef\xbb\xbf" + json_lines([GOOD | {"custom_id": "a"}]).strip() + b"\r",
        b"",
        b"{not JSON",
        {"ID": 70, "Response": BAD["answer"], "retrieved_contexts": [POLICY], "score": 1, "webhook_url": "x"},
        GOOD | {"custom_id": "a"},
        GOOD | {"answer": "x" * 5_000_000},
        GOOD | {"options": {"judge": "llm"}},
        GOOD,
    ]
    packed = gzip.compress(json_lines(rows).rstrip())
    accepted = post_batch(account, packed, options={"judge": "rules"}, metadata={"run": 1})
    assert (accepted.status_code, accepted.headers["Location"]) == (202, accepted.json()["poll_url"])
    url = accepted.json()["poll_url"]

    batch = ended(account, url)
    assert batch["counts"] == {"total": 7, "unfinished": 0, "completed": 3, "partial": 0, "failed": 4, "cancelled": 0}
    assert batch["recommendations"] == {"allow": 2, "cite_required": 0, "human_review": 0, "revise": 1}
    assert (batch["ignored_columns"], batch["metadata"]) == (["score", "webhook_url"], {"run": 1})
    lines = results(account, url)
    assert [(line["custom_id"], outcome(line), line.get("error", {}).get("line")) for line in lines] == [
        ("a", "allow", None),
        ("2", "invalid_json", 3),
        ("70", "revise", None),
        ("a", "duplicate_custom_id", 5),
        ("5", "body_too_large", 6),
        ("6", "gateway_not_configured", 7),
        ("7", "allow", None),
    ]
    assert results(account, url, after="5") == results(account, url, offset=5) == lines[5:]
    assert results(account, url, recommendation="revise") == [lines[2]]
    assert problem(account.http.get(f"{url}/results?after=nobody")) == (422, "invalid_request")
    assert account.http.get("/v1/usage").json()["channels"]["batch"]["checks"] == chain_length(account) == 3
    assert [item["poll_url"] for item in account.http.get("/v1/batches?status=ended").json()["items"]] == [url]


def test_a_batch_of_many_chunks_has_each_row_once(account):
    url = upload(account, [(BAD if row % 3 else GOOD) | {"custom_id": f"r{row}"} for row in range(600)])
    assert ended(account, url)["recommendations"]["allow"] == 200
    found = [(line["custom_id"], outcome(line)) for line in results(account, url)]
    assert found == [(f"r{row}", "revise" if row % 3 else "allow") for row in range(600)]
    assert chain_length(account) == checks_used(account) == 600


def test_midway_results_stop_at_the_first_unfinished_row_and_live_checks_do_not_wait(stack, llm_account, provider):
    account = llm_account(stack)
    provider.script(provider.held)
    url = upload(account, [b"{", ASKS_THE_LLM, b"{", GOOD])
    wait_for(lambda: provider.calls)
    assert [outcome(line) for line in results(account, url)] == ["invalid_json"]
    assert account.verify(**GOOD)["status"] == "completed"
    assert problem(account.http.post(f"{url}/retry")) == (409, "not_retryable")
    provider.release.set()
    assert ended(account, url)["estimated_seconds_left"] == 0
    assert len(results(account, url)) == 4


def test_cancelling_keeps_finished_rows_and_sends_one_event(stack, llm_account, provider, receiver):
    account = llm_account(stack)
    provider.fallback = provider.held
    url = upload(account, [GOOD, *[ASKS_THE_LLM] * 301], webhook_url=receiver.url)
    wait_for(lambda: provider.calls and account.http.get(url).json()["counts"]["completed"])
    assert account.http.post(f"{url}/cancel").json()["status"] == "cancelling"
    counts = ended(account, url)["counts"]
    assert (counts["completed"], counts["cancelled"]) == (1, 301)
    assert [outcome(line) for line in results(account, url)] == ["allow"] + ["cancelled"] * 301
    assert account.http.post(f"{url}/cancel").json()["counts"] == counts
    assert receiver.wait_for(1)[0].event["data"]["counts"] == counts
    assert len(account.http.get("/v1/webhooks/deliveries").json()["items"]) == 1
    assert chain_length(account) == checks_used(account) == 1


def test_a_cancelled_batch_resumes_and_each_row_is_checked_once(stack, llm_account, provider):
    account = llm_account(stack)
    provider.fallback = provider.held
    url = upload(account, [GOOD, ASKS_THE_LLM, b"{", ASKS_THE_LLM], name="März rows.jsonl")
    wait_for(lambda: provider.calls and account.http.get(url).json()["counts"]["completed"])
    assert problem(account.http.post(f"{url}/resume")) == (409, "not_retryable")
    account.http.post(f"{url}/cancel")
    assert ended(account, url)["counts"]["cancelled"] == 2
    provider.release.set()
    assert account.http.post(f"{url}/resume", headers=WAIT).json()["name"] == "März rows.jsonl"
    assert [outcome(line) for line in results(account, url)] == ["allow", "allow", "invalid_json", "allow"]
    assert chain_length(account) == checks_used(account) == 3
    assert problem(account.http.post(f"{url}/resume")) == (409, "not_retryable")
    assert account.http.delete(url).json()["name"] is None


@pytest.mark.parametrize("reply", [status(401), hang], ids=["refuses", "hangs"])
def test_rows_that_a_gateway_fails_are_never_allowed_and_can_be_retried(stack, llm_account, provider, reply):
    account = llm_account(stack)
    provider.fallback = reply
    url = upload(account, [paraphrased(1, judge="llm", budget={"max_seconds": 2}), GOOD])
    batch = ended(account, url)
    assert (batch["counts"]["partial"], batch["recommendations"]["allow"], checks_used(account)) == (1, 1, 1)
    provider.fallback = cooperative
    assert account.http.post(f"{url}/retry", headers=WAIT).json()["recommendations"]["allow"] == 2
    assert checks_used(account) == 2


def test_a_rate_limit_pauses_the_batch_and_loses_no_row(stack, llm_account, provider):
    account = llm_account(stack)
    provider.fallback = status(429, retry_after=2)
    url = upload(account, [ASKS_THE_LLM] * 2)
    wait_for(lambda: account.http.get(url).json()["paused_until"])
    provider.fallback = cooperative
    batch = ended(account, url)
    assert (batch["recommendations"]["allow"], batch["paused_until"], chain_length(account)) == (2, None, 2)
    assert problem(account.http.post(f"{url}/retry")) == (409, "not_retryable")


def test_erasing_a_running_batch_publishes_nothing_more(stack, llm_account, provider, receiver):
    account = llm_account(stack)
    provider.fallback = provider.held
    url = upload(account, [ASKS_THE_LLM] * 3, webhook_url=receiver.url, row_events=True, metadata={"a": 1})
    wait_for(lambda: provider.calls)
    batch = account.http.delete(url).json()
    assert (batch["status"], batch["counts"]["cancelled"], batch["metadata"]) == ("ended", 3, {})
    provider.release.set()
    ended(account, upload(account, [GOOD]))
    assert [(line["custom_id"], outcome(line)) for line in results(account, url)] == [(None, "cancelled")] * 3
    assert chain_length(account) == 1
    assert account.http.get("/v1/webhooks/deliveries").json()["items"] == []


def test_a_retry_reruns_partial_rows_with_new_entries_and_a_new_event(stack, llm_account, provider, receiver):
    account = llm_account(stack)
    provider.fallback = completion("not JSON")
    url = upload(account, [GOOD, ASKS_THE_LLM | {"id": "x"}, b"{"], webhook_url=receiver.url, row_events=True)
    assert ended(account, url)["counts"]["partial"] == 1
    before = results(account, url)
    events = Counter(call.event["type"] for call in receiver.wait_for(4))
    assert events == {f"verification.{end}": 1 for end in ("completed", "partial", "failed")} | {"batch.ended": 1}

    provider.fallback = cooperative
    once = {"Idempotency-Key": "again"}
    counts = account.http.post(f"{url}/retry", headers=WAIT | once).json()["counts"]
    assert (counts["completed"], counts["partial"], counts["failed"]) == (2, 0, 1)
    assert account.http.post(f"{url}/retry", headers=once).headers["Idempotent-Replayed"] == "true"
    after = results(account, url)
    assert (after[0], after[2], after[1]["custom_id"]) == (before[0], before[2], "x")
    assert after[1]["result"]["evidence_ledger_id"] != before[1]["result"]["evidence_ledger_id"]
    assert (chain_length(account), checks_used(account)) == (3, 2)
    row_event, batch_event = sorted(
        (call.event["data"] for call in receiver.wait_for(6)[4:]), key=lambda d: d["status"]
    )
    assert (row_event["custom_id"], row_event["batch_id"], batch_event["counts"]) == ("x", url.split("/")[-1], counts)


def test_a_repeated_upload_makes_one_batch(stack, llm_account, provider):
    account, once = llm_account(stack), {"Idempotency-Key": "nightly"}
    provider.script(provider.held)
    content = json_lines([ASKS_THE_LLM])
    url = post_batch(account, content, once).json()["poll_url"]
    running = post_batch(account, gzip.compress(content), once)
    assert (problem(running), running.headers["Location"]) == ((409, "in_progress"), url)
    provider.release.set()
    replay = post_batch(account, content, once | WAIT)
    assert (replay.status_code, replay.headers["Idempotent-Replayed"], replay.json()["poll_url"]) == (200, "true", url)
    assert problem(post_batch(account, content * 2, once)) == (422, "idempotency_key_reused")
    assert problem(post_batch(account, content, once, metadata={"a": 1})) == (422, "idempotency_key_reused")
    assert len(account.http.get("/v1/batches").json()["items"]) == 1


def test_rows_lost_with_a_worker_go_before_other_batches_one_at_a_time(idle, new_account, store_of):
    account, store = new_account(idle), store_of(idle)
    cancel_all_work(idle)
    for _ in range(8):
        upload(account, [GOOD] * 20)
    with store.transaction() as tx:
        lost = lease_chunk(tx, 6)
    with store.transaction() as tx:
        end_lease(tx, lost, {}, Lost())
    for job in lost.jobs:
        with store.transaction() as tx:
            assert [taken.id for taken in lease_chunk(tx, 6).jobs] == [job.id]


@pytest.mark.parametrize(
    ("add_work", "take"),
    [
        (lambda account: upload(account, [GOOD] * 20), lambda tx: lease_chunk(tx, 1)),
        (lambda account: submit(account, GOOD), lease_single),
    ],
    ids=["batches", "single jobs"],
)
def test_accounts_get_equal_turns_however_much_they_have_waiting(idle, new_account, store_of, add_work, take):
    busy, modest, store = new_account(idle), new_account(idle), store_of(idle)
    cancel_all_work(idle)
    for account in [busy] * 9 + [modest]:
        add_work(account)
    assert store.live.client.llen("bulk") <= WINDOW
    modest_turns = 0
    for _ in range(120):
        with store.transaction() as tx:
            modest_turns += take(tx).jobs[0].account_id == authenticate(tx, modest.key).account_id
            tx.rollback()
    # An even draw gives 60, with a deviation of 5.5; a draw by batch or job would give 12.
    assert 33 < modest_turns < 87
