"""An account's default options."""

from support.service import GOOD, WAIT, ended, problem, results, upload

from upheld.client import Client
from upheld.core.schema.request import Options

DEFAULTS = {"judge": "rules", "strictness": "strict", "thresholds": {"max_unsupported": 2}}
PLAIN = {"answer": GOOD["answer"], "sources": GOOD["sources"]}


def test_a_request_a_batch_and_a_row_each_go_over_the_accounts_defaults(stack, account, new_account):
    with Client(stack.url, account.key) as client:
        client.set_default_options(Options(**DEFAULTS))
        assert client.default_options() == DEFAULTS
        assert client.verify(**PLAIN).options.strictness == "strict"
        own = client.verify(**PLAIN, options={"strictness": "balanced", "thresholds": {"max_unverifiable": 1}}).options
    assert (own.judge, own.strictness) == ("rules", "balanced")
    assert own.thresholds.model_dump() == {"max_unsupported": 2, "max_unverifiable": 1}

    url = upload(account, [PLAIN, PLAIN | {"options": {"strictness": "lenient"}}], options={"strictness": "balanced"})
    ended(account, url)
    ran_under = [line["result"]["options"] for line in results(account, url)]
    assert [(one["judge"], one["strictness"]) for one in ran_under] == [("rules", "balanced"), ("rules", "lenient")]
    assert new_account(stack).verify(**GOOD)["options"]["strictness"] == "balanced"


def test_a_repeat_is_recognised_after_the_defaults_change(account):
    headers = WAIT | {"Idempotency-Key": "k"}
    first = account.http.post("/v1/verify", json=GOOD, headers=headers).json()
    account.http.put("/v1/options", json=DEFAULTS).raise_for_status()
    assert account.http.post("/v1/verify", json=GOOD, headers=headers).json() == first


def test_defaults_that_would_fail_every_request_are_refused(account):
    for options, code in (
        ({"strictnes": "strict"}, "invalid_request"),
        ({"budget": {"max_seconds": 10**6}}, "limit_exceeded"),
        ({"judge": "llm"}, "gateway_not_configured"),
    ):
        assert problem(account.http.put("/v1/options", json=options)) == (422, code)
    assert account.http.get("/v1/options").json()["options"] == {}
