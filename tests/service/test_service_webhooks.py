"""Webhooks, sent to receivers on loopback."""

from datetime import UTC, datetime, timedelta

import pytest
from llm.scripted_provider import drip, hang
from standardwebhooks import Webhook, WebhookVerificationError
from support.service import BAD, GOOD, problem
from support.waiting import wait_for


def delivery(account, status):
    return wait_for(lambda: account.http.get("/v1/webhooks/deliveries", params={"status": status}).json()["items"])[0]


def test_an_event_is_signed_and_holds_no_content(stack, account, receiver):
    result = account.verify(**BAD, webhook_url=receiver.url, metadata={"ticket": [1, "é"]})
    (call,) = receiver.wait_for(1)
    event = Webhook(account.http.get("/v1/webhooks/secret").json()["secret"]).verify(call.body, dict(call.headers))
    data = event["data"]
    assert (event["type"], data["release_recommendation"]) == ("verification.completed", "revise")
    assert (data["counts"], data["metadata"]) == (result["counts"], {"ticket": [1, "é"]})
    assert account.http.get(data["result_url"]).json() == result
    assert b"plans" not in call.body
    assert delivery(account, "delivered")["delivery_id"] == call.headers["webhook-id"]


def test_after_a_rotation_both_secrets_verify(stack, account, new_account, receiver):
    old = account.http.get("/v1/webhooks/secret").json()["secret"]
    new = account.http.post("/v1/webhooks/secret/rotate").json()["secret"]
    account.verify(**GOOD, webhook_url=receiver.url)
    (call,) = receiver.wait_for(1)
    assert old != new
    assert Webhook(old).verify(call.body, dict(call.headers)) == Webhook(new).verify(call.body, dict(call.headers))
    with pytest.raises(WebhookVerificationError):
        Webhook(new_account(stack).http.get("/v1/webhooks/secret").json()["secret"]).verify(
            call.body, dict(call.headers)
        )


def test_failures_are_retried_under_one_id_then_logged_and_can_be_redelivered(hasty, new_account, receiver):
    account = new_account(hasty)
    receiver.replies.extend([500, 307, 404])
    result = account.verify(**GOOD, webhook_url=receiver.url)
    failed = delivery(account, "failed")
    assert [attempt["status_code"] for attempt in failed["attempts"]] == [500, 307, 404]

    url = f"/v1/webhooks/deliveries/{failed['delivery_id']}"
    assert account.http.post(f"{url}/redeliver").status_code == 202
    assert len(delivery(account, "delivered")["attempts"]) == 4
    sent = {(call.path, call.headers["webhook-id"], call.body) for call in receiver.calls}
    assert sent == {("/hook", failed["delivery_id"], receiver.calls[0].body)}
    account.http.delete(f"/v1/verify/{result['request_id']}")
    assert problem(account.http.post(f"{url}/redeliver")) == (409, "content_expired")


def test_a_receiver_that_stalls_holds_up_nothing_and_is_cut_off(hasty, new_account, receiver):
    account = new_account(hasty)
    receiver.replies.append(drip(b"HTTP/1.1 200 OK\r\nX-Slow: "))
    account.verify(**GOOD, webhook_url=receiver.url)
    receiver.wait_for(1)
    account.verify(**GOOD)
    assert [attempt["error"] for attempt in delivery(account, "delivered")["attempts"]] == [
        "No answer within 3 s.",
        None,
    ]


def test_an_endless_response_body_is_not_read(account, receiver):
    receiver.replies.append(drip(b"HTTP/1.1 200 OK\r\n\r\n"))
    account.verify(**GOOD, webhook_url=receiver.url)
    assert len(delivery(account, "delivered")["attempts"]) == 1


def test_a_delivery_outlives_its_worker(hasty, new_account, receiver):
    account = new_account(hasty)
    receiver.replies.append(hang)
    account.verify(**GOOD, webhook_url=receiver.url)
    receiver.wait_for(1)
    hasty.parts["webhooks"].kill()
    hasty.parts["webhooks"].start()
    first, second = receiver.wait_for(2)
    assert first.headers["webhook-id"] == second.headers["webhook-id"] == delivery(account, "delivered")["delivery_id"]


def test_after_a_410_the_url_gets_nothing_until_a_redelivery_is_asked_for(stack, account, new_account, receiver):
    receiver.replies.append(410)
    account.verify(**GOOD, webhook_url=receiver.url)
    first = delivery(account, "failed")
    account.verify(**GOOD, webhook_url=receiver.url)
    wait_for(lambda: delivery(account, "failed") != first)
    assert len(receiver.calls) == len(first["attempts"]) == 1
    assert "410" in delivery(account, "failed")["attempts"][0]["error"]

    new_account(stack).verify(**GOOD, webhook_url=receiver.url)
    receiver.wait_for(2)
    account.http.post(f"/v1/webhooks/deliveries/{first['delivery_id']}/redeliver")
    delivery(account, "delivered")
    account.verify(**GOOD, webhook_url=receiver.url)
    receiver.wait_for(4)


def test_retry_after_holds_back_the_event_and_the_others_for_that_url(stack, account, receiver):
    def busy(call):
        call.send_response(503)
        call.send_header("Retry-After", "3600")
        call.end_headers()

    def put_off():
        pending = delivery(account, "pending")
        return (
            datetime.fromisoformat(pending["next_attempt_at"]) > datetime.now(UTC) + timedelta(minutes=50) and pending
        )

    receiver.replies.append(busy)
    attempts = []
    for _ in range(2):
        account.verify(**GOOD, webhook_url=receiver.url)
        attempts.append(len(wait_for(put_off)["attempts"]))
    assert (attempts, len(receiver.calls)) == ([1, 0], 1)
