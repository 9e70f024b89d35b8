"""Reviews, their queue, and what they add up to."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.processes import upheld
from support.service import BAD, GOOD, chain_length, checks_used, ended, paraphrased, problem, results, submit, upload

from upheld.client import Client, RequestError
from upheld.core.hashing import content_hash

UNSURE = paraphrased(1, judge="rules")


def review(account, result, decision, **fields):
    return account.http.post(f"/v1/verify/{result['request_id']}/review", json={"decision": decision, **fields})


def history(account, result):
    return account.http.get(f"/v1/verify/{result['request_id']}/reviews").json()["items"]


def queue(account, **parameters):
    return account.http.get("/v1/reviews/queue", params=parameters).json()


def test_a_review_stands_beside_the_result_with_an_entry_and_an_event(account, receiver):
    result = account.verify(**GOOD, webhook_url=receiver.url)
    receiver.wait_for(1)
    said = {"claims": [{"index": 0, "verdict": "contradicted"}], "missed": [{"start": 0, "end": 7}], "note": "Nö\0"}
    stored = review(account, result, "reject", **said).json()
    assert stored == stored | said | {"revision": 1, "decision": "reject", "key_id": account.key[:15]}
    assert history(account, result) == [stored]
    assert account.http.get(f"/v1/verify/{result['request_id']}").json() == result

    entry = account.http.get(f"/v1/ledger/{stored['review_id']}").json()
    assert all(entry["checks"].values()) and (chain_length(account), checks_used(account)) == (2, 1)
    assert entry["payload"]["note_hash"] == content_hash(result["ledger_salt"], said["note"])
    assert entry["payload"]["request_id"] == result["request_id"]
    event = receiver.wait_for(2)[1].event
    assert (event["type"], event["data"]["review_decision"]) == ("verification.reviewed", "reject")

    erased = account.http.delete(f"/v1/verify/{result['request_id']}").json()
    assert erased["options"] == result["options"] and result["options"]["strictness"] == "balanced"
    assert history(account, result) == [stored | {"claims": [], "missed": [], "note": None, "content_expired": True}]
    assert problem(review(account, result, "release", replaces=stored["review_id"])) == (409, "content_expired")
    assert account.http.get("/v1/reviews/export").content == b""


def test_of_reviewers_at_once_one_is_recorded_and_the_others_are_told(stack, account):
    result = account.verify(**BAD)
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda name: review(account, result, "reject", reviewer=name), "abcdef"))
    (first,) = [reply.json() for reply in replies if reply.is_success]
    assert {problem(reply) for reply in replies if reply.is_error} == {(409, "review_conflict")}

    with Client(stack.url, account.key) as client:
        assert client.review(result["request_id"], "reject", reviewer=first["reviewer"]).review_id == first["review_id"]
        second = client.review(result["request_id"], "release", replaces=first["review_id"])
        with pytest.raises(RequestError, match="latest review"):
            client.review(result["request_id"], "reject", replaces=first["review_id"])
        assert [one.revision for one in client.reviews(result["request_id"])] == [second.revision, 1]
    assert account.http.get("/v1/verify").json()["items"][0]["review_decision"] == "release"
    assert chain_length(account) == 3


def test_a_review_must_fit_a_result_of_the_same_account(stack, idle, account, new_account):
    result = account.verify(**GOOD)
    twice = [{"index": 0, "verdict": "supported"}] * 2
    for field, said in {
        "claims.0.index": {"claims": [{"index": 1, "verdict": "supported"}]},
        "claims.1.index": {"claims": twice},
        "missed.0": {"missed": [{"start": 3, "end": len(GOOD["answer"]) + 1}]},
        "note": {"note": "x" * 10_001},
    }.items():
        assert review(account, result, "reject", **said).json()["field"] == field
    assert history(account, result) == []

    stranger = new_account(stack)
    assert problem(review(stranger, result, "release")) == (404, "not_found")
    assert stranger.http.get(f"/v1/verify/{result['request_id']}/reviews").status_code == 404
    assert queue(stranger)["total"] == 0
    waiting = new_account(idle)
    refused = waiting.http.post(f"{submit(waiting, GOOD)}/review", json={"decision": "release"})
    assert problem(refused) == (409, "not_reviewable")


def test_the_queue_opens_with_the_least_certain_and_empties_into_the_trend_and_the_export(stack, account, tmp_path):
    good = account.verify(**GOOD, question="Can I\n\nget a refund? " * 20)
    judged = account.verify(**paraphrased(1))
    batch = ended(account, upload(account, [BAD | {"id": "bad"}, UNSURE | {"id": "unsure"}, b"{"]))
    bad, unsure, _ = (line.get("result") for line in results(account, batch["poll_url"]))
    assert judged["claims"][0]["doubt"] is not None and unsure["release_recommendation"] == "human_review"

    first = queue(account, limit=3)
    waiting = first["items"] + queue(account, after=first["next_after"])["items"]
    ids = [item["request_id"] for item in waiting]
    assert (first["total"], set(ids[:2])) == (4, {unsure["request_id"], judged["request_id"]})
    assert ids[2:] == [good["request_id"], bad["request_id"]]
    asked = waiting[2]["question_preview"]
    assert asked.startswith("Can I get a refund? Can") and asked.endswith("…") and len(asked) <= 160
    assert (waiting[3]["custom_id"], waiting[3]["answer_preview"]) == ("bad", BAD["answer"])
    with Client(stack.url, account.key) as client:
        assert [item.custom_id for item in client.review_queue(batch_id=batch["batch_id"])] == ["unsure", "bad"]

    review(account, good, "reject", missed=[{"start": 8, "end": 13}])
    review(account, bad, "reject", claims=[{"index": 0, "verdict": "contradicted"}])
    review(account, unsure, "release")
    account.http.delete(f"/v1/verify/{judged['request_id']}")
    assert queue(account)["items"] == []

    days = account.http.get("/v1/reviews/trend", params={"days": 3}).json()["days"]
    assert (len(days), days[0]["agreement"]) == (3, None)
    assert sum(sum(day["checked"].values()) for day in days) == 4
    assert sum(day["rejected"]["allow"] + day["released"]["human_review"] for day in days) == 2
    assert 0.5 in [day["agreement"] for day in days]

    exported = tmp_path / "labelled.jsonl"
    exported.write_bytes(account.http.get("/v1/reviews/export").content)
    figures = json.loads(upheld("eval", exported, "--judge", "rules", "--json", check=True).stdout)["reviews"]
    assert [figures[name]["value"] for name in ("caught", "located", "verdict", "passed")] == [50, 50, 100, 0]
    rows = {row["id"]: row for row in map(json.loads, exported.read_bytes().splitlines())}
    assert [(rows[one["request_id"]]["label"], rows[one["request_id"]]["spans"]) for one in (good, bad, unsure)] == [
        ("not_supported", [{"start": 8, "end": 13}]),
        ("not_supported", [{"start": 0, "end": len(BAD["answer"])}]),
        ("supported", []),
    ]
