"""Keys, plans, usage, and the wall between accounts."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.service import (
    GOOD,
    WAIT,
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
from support.stacks import pointed_at
from support.waiting import wait_for

from upheld.core.errors import RequestError
from upheld.store import admin
from upheld.store.live.rates import RateLimiter

TWO_CHECKS = paraphrased(26, judge="rules")


def test_every_endpoint_needs_a_key_and_hides_other_accounts_ids(stack, account, new_account, receiver):
    result = account.verify(**GOOD, webhook_url=receiver.url)
    batch_url = upload(account, [GOOD])
    ended(account, batch_url)
    ids = {
        "request_id": result["request_id"],
        "ledger_id": result["evidence_ledger_id"],
        "batch_id": batch_url.split("/")[-1],
        "delivery_id": receiver.wait_for(1)[0].headers["webhook-id"],
    }
    stranger = new_account(stack)
    paths = {path: item for path, item in account.http.get("/openapi.json").json()["paths"].items() if "/v1/" in path}
    assert len(paths) > 20
    for path, operations in paths.items():
        url = path.format(**ids)
        for method in operations:
            assert problem(stranger.http.request(method, url, headers={"Authorization": ""}))[0] == 401, path
            if url != path:
                body = {"decision": "release"} if path.endswith("/review") else None
                theirs = stranger.http.request(method, url, json=body)
                unknown = stranger.http.request(method, re.sub("[0-9a-f]{32}", "0" * 32, url), json=body)
                assert (problem(theirs), theirs.text) == ((404, "not_found"), unknown.text), path
            elif method == "get":
                filters = {"request_id": ids["request_id"], "batch_id": ids["batch_id"]}
                assert not re.search("_[0-9a-f]{32}", stranger.http.get(url, params=filters).text), path
    assert problem(stranger.http.get("/v1/verify", params={"after": ids["request_id"]}))[0] == 404
    assert account.http.get(f"/v1/verify/{ids['request_id']}").json() == result


def test_a_revoked_key_is_refused_and_its_work_publishes_nothing(stack, llm_account, provider, receiver):
    account = llm_account(stack)
    provider.fallback = provider.held
    job = submit(account, paraphrased(1, judge="llm") | {"webhook_url": receiver.url})
    batch = upload(account, [paraphrased(1, judge="llm")] * 2, webhook_url=receiver.url)
    wait_for(lambda: len(provider.calls) >= 2)
    with pointed_at(stack):
        admin.revoke_key(admin.list_keys(account.name)[0].id)
        second_key = admin.create_key(account.name, "second")
        assert [(key.name, bool(key.revoked_at)) for key in admin.list_keys(account.name)] == [
            (None, True),
            ("second", False),
        ]
    provider.release.set()
    assert problem(account.http.get(job)) == (401, "unauthorized")
    account.http.headers["Authorization"] = f"Bearer {second_key}"
    assert (ended(account, job)["status"], ended(account, batch)["counts"]["cancelled"]) == ("cancelled", 2)
    assert (chain_length(account), account.http.get("/v1/webhooks/deliveries").json()["items"]) == (0, [])


def test_the_rate_limit_holds_under_concurrency(idle, new_account):
    account = new_account(idle, requests_per_minute=10)
    with ThreadPoolExecutor(10) as pool:
        responses = list(pool.map(lambda _: account.http.get("/v1/usage"), range(30)))
    refused = [response for response in responses if response.status_code != 200]
    assert [problem(response) for response in refused] == [(429, "rate_limited")] * 20
    assert all(1 <= int(response.headers["Retry-After"]) <= 60 for response in refused)
    assert new_account(idle, requests_per_minute=10).http.get("/v1/usage").status_code == 200


def test_processes_share_the_rate_limit(idle, store_of):
    one, other = (RateLimiter(store_of(idle).live) for _ in range(2))
    assert [process.acquire("shared", 2) > 0 for process in (one, other, one, other)] == [False, False, True, True]


def test_a_hard_quota_holds_under_concurrency(stack, new_account):
    account = new_account(stack, checks_per_month=5)
    with ThreadPoolExecutor(10) as pool:
        responses = list(pool.map(lambda _: account.http.post("/v1/verify", json=GOOD, headers=WAIT), range(20)))
    refused = [response for response in responses if response.status_code != 200]
    assert [problem(response) for response in refused] == [(429, "quota_exceeded")] * 15
    assert all(int(response.headers["Retry-After"]) > 0 for response in refused)
    assert (checks_used(account), len(account.http.get("/v1/verify").json()["items"])) == (5, 5)


def test_a_batch_cannot_overshoot_a_hard_quota(stack, new_account):
    account = new_account(stack, checks_per_month=5)
    assert problem(post_batch(account, json_lines([GOOD] * 6))) == (429, "quota_exceeded")
    url = upload(account, [TWO_CHECKS, TWO_CHECKS, TWO_CHECKS, GOOD])
    ended(account, url)
    assert [line.get("error", {}).get("code") for line in results(account, url)] == [None, None, "quota_exceeded", None]
    assert (checks_used(account), chain_length(account)) == (5, 3)
    with pointed_at(stack):
        admin.set_plan(account.name, checks_per_month=7)
    assert account.http.post(f"{url}/retry", headers=WAIT).json()["counts"]["completed"] == 4


def test_usage_is_split_by_channel_and_overage_is_metered(stack, new_account):
    account = new_account(stack, checks_per_month=2, overage="meter")
    for channel, body in (("api", TWO_CHECKS), ("mcp", GOOD), ("gate", GOOD)):
        ended(account, submit(account, body, **{"X-Upheld-Channel": channel}))
    ended(account, upload(account, [GOOD, b"{"]))
    usage = account.http.get("/v1/usage").json()
    assert (usage["checks"], usage["checks_left"], usage["overage_checks"]) == (5, 0, 3)
    assert usage["channels"]["api"] == {"checks": 2, "jobs": 1, "claims": 26}
    assert [usage["channels"][name]["checks"] for name in ("batch", "mcp", "gate")] == [1, 1, 1]
    assert account.http.get("/v1/usage", params={"month": "2020-01"}).json()["checks"] == 0


@pytest.mark.parametrize("change", [{"checks_per_month": -1}, {"overage": "free"}, {"checks": 5}])
def test_a_bad_plan_is_refused_by_name(idle, new_account, change):
    name = new_account(idle).name
    with pointed_at(idle), pytest.raises(RequestError, match=next(iter(change))):
        admin.set_plan(name, **change)
