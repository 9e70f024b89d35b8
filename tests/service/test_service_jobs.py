"""Single jobs, through HTTP, the queue and a real worker."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from llm.scripted_provider import completion, cooperative
from support.service import (
    BAD,
    GOOD,
    POLICY,
    WAIT,
    chain_length,
    checks_used,
    ended,
    paraphrased,
    problem,
    submit,
    wait_for_status,
)
from support.waiting import wait_for


@pytest.mark.parametrize(
    ("answer", "verdict", "reason", "recommendation"),
    [
        ("Yes. You can get a full refund within 30 days of purchase.", "unsupported", "qualifier_loss", "revise"),
        ("Annual plans get a full refund within 30 days of purchase.", "supported", None, "allow"),
        ("Annual plans get a full refund within 60 days of purchase.", "contradicted", "number_mismatch", "revise"),
    ],
)
def test_the_refund_example(account, answer, verdict, reason, recommendation):
    result = account.verify(answer, [POLICY], question="Can I get a refund on my plan?")
    assert {(claim["verdict"], claim["failure_reason"]) for claim in result["claims"]} == {(verdict, reason)}
    assert (result["status"], result["release_recommendation"]) == ("completed", recommendation)


def test_a_job_is_accepted_then_polled_and_recorded(account):
    source = "Préface\x00\x0c soft\u00adhyphen 😀. " + POLICY
    accepted = account.http.post("/v1/verify", json=GOOD | {"sources": [source], "question": "Refunds?"})
    assert accepted.status_code == 202
    assert accepted.headers["Location"] == accepted.json()["poll_url"]
    assert int(accepted.headers["Retry-After"]) > 0

    result = wait_for_status(account, accepted.json()["poll_url"], "completed")
    span = result["claims"][0]["provenance"]["spans"][0]
    assert source[span["start"] : span["end"]] == span["quote"]
    entry = account.http.get(f"/v1/ledger/{result['evidence_ledger_id']}").json()
    assert (entry["request_id"], entry["seq"], entry["prev_hash"]) == (accepted.json()["request_id"], 1, None)
    assert all(entry["checks"].values())
    payload = entry["payload"]
    hashes = [payload["question_hash"], payload["answer_hash"], *payload["source_hashes"]]
    texts = ["Refunds?", GOOD["answer"], source]
    assert hashes == [hashlib.sha256((result["ledger_salt"] + text).encode()).hexdigest() for text in texts]
    assert account.http.get(accepted.json()["poll_url"] + "/request").json()["sources"][0]["text"] == source


def test_a_wait_that_runs_out_answers_202(idle, new_account):
    account = new_account(idle)
    response = account.http.post("/v1/verify", json=GOOD, headers={"Prefer": "wait=1"})
    assert (response.status_code, response.json()["status"]) == (202, "queued")
    assert "release_recommendation" not in account.http.get(response.json()["poll_url"]).json()


def test_a_long_answer_shows_progress_and_completes_over_rounds(account):
    url = submit(account, paraphrased(200))

    def midway():
        job = account.http.get(url).json()
        assert job["status"] in ("queued", "running"), "it ended before any progress showed"
        return job["progress"] and job["progress"]["decided"] and job

    job = wait_for(midway)
    pending = sum(claim["verdict"] == "pending" for claim in job["claims"])
    assert job["progress"] == {"decided": 200 - pending, "total": 200}
    result = ended(account, url)
    assert (result["status"], result["counts"]["total"], result["counts"]["pending"]) == ("completed", 200, 0)
    assert checks_used(account) == result["billable_units"] == 8


def test_events_follow_a_job_to_its_result(stack, llm_account, provider):
    account = llm_account(stack)
    provider.script(provider.held)
    url = submit(account, paraphrased(3, judge="llm"))
    events = []
    with account.http.stream("GET", f"{url}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        for line in stream.iter_lines():
            if line.startswith("data: "):
                events.append(json.loads(line[6:]))
                if events[-1].get("progress"):
                    provider.release.set()
    assert events[-2]["progress"] == {"decided": 0, "total": 3}
    assert events[-1] == account.http.get(url).json()
    assert events[-1]["status"] == "completed"


def test_fifty_concurrent_requests_with_one_key_make_one_job(account):
    def post(_):
        return account.http.post("/v1/verify", json=GOOD, headers={"Idempotency-Key": "once"})

    with ThreadPoolExecutor(50) as pool:
        responses = list(pool.map(post, range(50)))
    assert [response.status_code for response in responses].count(202) == 1
    assert {response.status_code for response in responses} <= {200, 202, 409}
    assert len({response.json()["request_id"] for response in responses}) == 1
    ended(account, responses[0].headers["Location"])
    assert (len(account.http.get("/v1/verify").json()["items"]), chain_length(account), checks_used(account)) == (
        1,
        1,
        1,
    )


def test_a_repeat_while_running_is_a_conflict_that_points_at_the_job(idle, new_account):
    account = new_account(idle)
    url = submit(account, GOOD, **{"Idempotency-Key": "k"})
    repeat = account.http.post("/v1/verify", json=GOOD, headers={"Idempotency-Key": '"k"', "Prefer": "wait=1"})
    assert problem(repeat) == (409, "in_progress")
    assert (repeat.headers["Location"], repeat.headers["Retry-After"]) == (url, "1")
    assert url.endswith(repeat.json()["request_id"])
    assert submit(new_account(idle), GOOD, **{"Idempotency-Key": "k"}) != url


def test_a_repeat_after_the_end_is_replayed_until_the_content_is_erased(account):
    headers = WAIT | {"Idempotency-Key": "k"}
    first = account.http.post("/v1/verify", json=GOOD, headers=headers)
    repeat = account.http.post("/v1/verify", json=dict(reversed(GOOD.items())), headers=headers)
    assert "Idempotent-Replayed" not in first.headers
    assert (repeat.status_code, repeat.headers["Idempotent-Replayed"], repeat.content) == (200, "true", first.content)
    assert problem(account.http.post("/v1/verify", json=BAD, headers=headers)) == (422, "idempotency_key_reused")
    assert checks_used(account) == 1
    account.http.delete(first.headers["Location"])
    assert account.http.post("/v1/verify", json=BAD, headers=headers).json()["release_recommendation"] == "revise"


def test_a_cancelled_job_publishes_nothing(stack, llm_account, provider, receiver):
    account = llm_account(stack)
    provider.script(provider.held)
    url = submit(account, paraphrased(2, judge="llm") | {"webhook_url": receiver.url})
    wait_for(lambda: provider.calls)
    assert account.http.delete(url).json()["status"] == "cancelled"
    provider.release.set()
    # The queue has one slot, so this result shows that the cancelled job's worker has let go of it.
    account.verify(**GOOD)
    job = account.http.get(url).json()
    assert (job["status"], job["claims"], job["content_expired"]) == ("cancelled", [], True)
    assert (chain_length(account), checks_used(account)) == (1, 1)
    assert account.http.get("/v1/webhooks/deliveries").json()["items"] == []
    assert problem(account.http.get(f"{url}/request")) == (410, "content_expired")


def test_a_retry_keeps_decided_claims_and_only_a_completed_job_is_billed(stack, llm_account, provider):
    account = llm_account(stack)
    provider.script(cooperative)
    provider.fallback = completion("not JSON")
    partial = account.verify(**paraphrased(30, judge="llm"))
    assert (partial["status"], partial["counts"]["pending"], partial["billable_units"]) == ("partial", 6, 0)
    assert checks_used(account) == 0

    provider.reset()
    retried = account.http.post(f"/v1/verify/{partial['request_id']}/retry", headers=WAIT).json()
    assert (retried["status"], retried["counts"]["total"]) == ("completed", 30)
    assert retried["request_id"] != partial["request_id"]
    assert [len(call.data["claims"]) for call in provider.calls] == [6]
    assert (chain_length(account), checks_used(account)) == (2, 2)
    assert problem(account.http.post(f"/v1/verify/{retried['request_id']}/retry")) == (409, "not_retryable")


def test_jobs_are_listed_newest_first_with_paging_and_filters(account):
    ids = [account.verify(**body, metadata={"n": n})["request_id"] for n, body in enumerate([GOOD, BAD, GOOD])]

    def listed(**parameters):
        page = account.http.get("/v1/verify", params=parameters).json()
        return [item["metadata"]["n"] for item in page["items"]], page["next_after"]

    assert listed(limit=2) == ([2, 1], ids[1])
    assert listed(limit=2, after=ids[1]) == ([0], None)
    assert listed(recommendation="revise") == ([1], None)
    assert listed(status="failed") == listed(until="2020-01-01") == ([], None)
    assert account.http.get("/v1/answers").json()["items"] == []


def test_odd_metadata_is_either_refused_or_carried_to_the_end(account, receiver):
    deep = ["[" * depth + "]" * depth for depth in (30, 100, 197, 198, 199, 200)]
    accepted = 0
    for value in [*deep, "NaN", "1e999", "9" * 400, '"\\u0000"']:
        body = json.dumps(GOOD | {"webhook_url": receiver.url})[:-1] + f', "metadata": {{"a": {value}}}}}'
        response = account.http.post("/v1/verify", content=body, headers=WAIT)
        assert response.status_code in (200, 400, 422), value
        accepted += response.status_code == 200
        assert len(account.http.get("/v1/verify").json()["items"]) == accepted
    assert len(receiver.wait_for(accepted)) == accepted > 0
