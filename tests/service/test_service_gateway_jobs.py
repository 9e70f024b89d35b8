"""Jobs that wait for a provider hold up no others, and stop when they are erased."""

import threading

import pytest
from llm.scripted_provider import completion, status
from support.service import GOOD, POLICY, ended, metric, paraphrased, submit, upload
from support.waiting import wait_for

ASKED = {"question": "Are monthly plans refundable?", "sources": [POLICY]}
JUDGED = paraphrased(1, judge="llm")
STARTS = {
    "answer": lambda account: submit(account, ASKED, "/v1/answers"),
    "judged check": lambda account: submit(account, JUDGED),
    "batch": lambda account: upload(account, [ASKED], kind="answer"),
}


def test_local_checks_and_rows_pass_while_every_gateway_slot_waits(stack, llm_account, provider):
    account = llm_account(stack)
    provider.fallback = provider.held
    batches = [upload(account, [ASKED], kind="answer") for _ in range(3)]
    wait_for(lambda: len(provider.calls) == 2)
    answers = [submit(account, ASKED, "/v1/answers") for _ in range(3)]
    wait_for(lambda: len(provider.calls) == 4)
    queues = ("interactive", "interactive-gateway", "bulk-gateway")
    assert [metric(stack, account, f'queue_depth{{queue="{queue}"}}') for queue in queues] == [0, 1, 1]

    mixed = upload(account, [JUDGED, GOOD])
    assert account.verify(**GOOD)["status"] == "completed"
    assert ended(account, upload(account, [GOOD] * 3))["counts"]["completed"] == 3
    wait_for(lambda: account.http.get(mixed).json()["counts"]["completed"] == 1)
    assert len(provider.calls) == 4

    provider.release.set()
    assert [ended(account, url)["status"] for url in answers] == ["completed"] * 3
    assert [ended(account, url)["counts"]["completed"] for url in (*batches, mixed)] == [1, 1, 1, 2]


@pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)
def test_erasure_drops_a_hung_call_and_frees_its_slot(hasty, llm_account, provider, start):
    account, closed = llm_account(hasty), threading.Event()
    provider.script(lambda call: call.rfile.read(1) or closed.set())
    url = start(account)
    wait_for(lambda: provider.calls)
    account.http.delete(url).raise_for_status()
    # Less than any of the calls' own deadlines.
    assert closed.wait(10)
    assert ended(account, start(account))["status"] in ("completed", "ended")
    assert len(provider.calls) == 2


@pytest.mark.parametrize("reply", [completion("not JSON"), status(429, retry_after=0)], ids=["repair", "retry"])
def test_no_call_starts_after_erasure(hasty, llm_account, provider, reply):
    account, urls = llm_account(hasty), []

    def erase_and_reply(call):
        account.http.delete(wait_for(lambda: urls)[0]).raise_for_status()
        reply(call)

    provider.script(erase_and_reply)
    urls.append(submit(account, ASKED, "/v1/answers"))
    assert ended(account, urls[0])["status"] == "cancelled"
    # There is one slot, so the erased job has left it by the time that this one ends.
    assert account.verify(**JUDGED)["status"] == "completed"
    assert ["claims" not in call.data for call in provider.calls] == [True, False]
