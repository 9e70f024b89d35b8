"""Whatever dies, an accepted job ends once. Only processes of the tests' own stacks are signalled."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from llm.scripted_provider import cooperative, hang
from support.processes import descendants, model_children, still_alive
from support.service import (
    GOOD,
    WAIT,
    chain_length,
    checks_used,
    ended,
    frozen,
    metric,
    paraphrased,
    problem,
    redis_of,
    results,
    submit,
    upload,
    wait_for_status,
)
from support.waiting import wait_for

from upheld.store.live import presence


def slot_of(stack, queue):
    def reporting():
        with redis_of(stack) as redis:
            members = [member.decode().split() for member in redis.zrange(presence.KEY, 0, -1)]
        return still_alive(int(pid) for role, _, pid in members if role == queue)

    (slot,) = wait_for(reporting)
    return slot


def assert_pending_then_recovered(account, result, reason):
    assert (result["status"], result["release_recommendation"]) == ("partial", "human_review")
    assert [(claim["verdict"], claim["failure_reason"]) for claim in result["claims"]] == [("pending", reason)]
    assert account.verify(**paraphrased(1))["status"] == "completed"


def test_a_hung_model_gives_partial_and_the_next_job_works(hasty, new_account):
    account = new_account(hasty)
    (model,) = model_children(hasty.parts["interactive"].pid)
    with frozen(model):
        # The budget leaves no time for the second try, which a fresh model would pass.
        result = account.verify(**paraphrased(1, budget={"max_seconds": 2}))
        assert not still_alive([model])
    assert_pending_then_recovered(account, result, "budget")
    wait_for(lambda: metric(hasty, account, 'jobs_cut_short_total{reason="budget"}'))


def test_a_round_that_misses_its_deadline_twice_stays_pending(start_stack, new_account):
    stack = start_stack({"UPHELD_ROUND_DEADLINE_SECONDS": "0.0001"}, services=("api", "interactive"))
    account = new_account(stack)
    result = account.verify(**paraphrased(1))
    assert (result["status"], result["release_recommendation"]) == ("partial", "human_review")
    assert (result["claims"][0]["failure_reason"], result["verification"]["truncated"]) == ("deadline", True)
    assert (checks_used(account), chain_length(account)) == (0, 1)
    wait_for(lambda: metric(stack, account, 'jobs_cut_short_total{reason="deadline"}'))


def test_a_killed_model_gives_partial_and_the_next_job_works(hasty, new_account):
    account = new_account(hasty)
    (model,) = model_children(hasty.parts["interactive"].pid)
    with frozen(model):
        url = submit(account, paraphrased(1))
        # Saved progress shows that the job has been waiting for the model for a while.
        wait_for(lambda: account.http.get(url).json()["progress"])
        os.kill(model, signal.SIGKILL)
    assert_pending_then_recovered(account, ended(account, url), "judge_unavailable")


def test_a_killed_workers_job_goes_on_from_its_last_round(hasty, llm_account, provider):
    account = llm_account(hasty)
    provider.script(cooperative, hang)
    url = submit(account, paraphrased(30, judge="llm"))
    wait_for(lambda: (account.http.get(url).json()["progress"] or {}).get("decided"))
    hasty.parts["interactive"].kill()
    hasty.parts["interactive"].start()
    result = ended(account, url)
    assert (result["status"], chain_length(account), checks_used(account)) == ("completed", 1, 2)
    assert [len(call.data["claims"]) for call in provider.calls] == [24, 6, 6]


def test_a_worker_that_wakes_after_losing_its_lease_records_nothing(hasty, llm_account, provider):
    account = llm_account(hasty)
    provider.script(provider.held)
    url = submit(account, paraphrased(1, judge="llm"))
    wait_for(lambda: provider.calls)
    with frozen(slot_of(hasty, "interactive-gateway")):
        wait_for_status(account, url, "queued")
        provider.release.set()
    assert ended(account, url)["status"] == "completed"
    assert (len(provider.calls), chain_length(account), checks_used(account)) == (2, 1, 1)


def test_sigterm_hands_a_running_job_back(hasty, llm_account, provider):
    account, worker = llm_account(hasty), hasty.parts["interactive"]
    provider.fallback = provider.slow
    url = submit(account, paraphrased(240, judge="llm"))
    wait_for(lambda: provider.calls)
    worker.stop()
    job = account.http.get(url).json()
    assert (job["status"], job["progress"]["decided"]) == ("queued", 24 * len(provider.calls))
    provider.fallback = cooperative
    worker.start()
    assert (ended(account, url)["status"], len(provider.calls)) == ("completed", 10)


def test_a_row_that_kills_its_worker_fails_alone(hasty, llm_account, provider):
    account = llm_account(hasty)
    provider.fallback = lambda _: os.kill(slot_of(hasty, "bulk-gateway"), signal.SIGKILL)
    url = upload(account, [GOOD, paraphrased(1, judge="llm"), GOOD, GOOD])
    ended(account, url)
    assert [line.get("error", {}).get("code") for line in results(account, url)] == [None, "worker_lost", None, None]
    assert (len(provider.calls), chain_length(account)) == (2, 3)


def test_jobs_batches_and_webhooks_go_on_without_redis(hasty, new_account, receiver):
    account = new_account(hasty, requests_per_minute=1_000)
    with frozen(hasty.parts["redis"].pid):
        assert account.verify(**GOOD)["status"] == "completed"
    hasty.parts["redis"].kill()
    urls = [
        submit(account, paraphrased(1), **{"Idempotency-Key": "k"}),
        upload(account, [GOOD] * 2, webhook_url=receiver.url),
    ]
    assert [ended(account, url)["status"] for url in urls] == ["completed", "ended"]
    assert (
        account.http.post("/v1/verify", json=paraphrased(1), headers={"Idempotency-Key": "k"}).headers[
            "Idempotent-Replayed"
        ]
        == "true"
    )
    assert receiver.wait_for(1)[0].event["type"] == "batch.ended"
    assert account.http.get("/readyz").json()["checks"]["redis"] is False
    assert chain_length(account) == 4


def test_a_worker_that_is_busy_when_redis_restarts_goes_on(hasty, new_account, receiver):
    worker = hasty.parts["webhooks"]
    receiver.replies.append(lambda _: receiver.closing.wait())
    submit(new_account(hasty), GOOD | {"webhook_url": receiver.url})
    receiver.wait_for(1)
    hasty.parts["redis"].kill()
    hasty.parts["redis"].start()
    wait_for(lambda: len(receiver.calls) > 1 or worker.pid is None)
    assert worker.pid


def test_flushing_redis_loses_no_job(hasty, new_account):
    account = new_account(hasty)
    with frozen(slot_of(hasty, "interactive")), redis_of(hasty) as redis:
        urls = [submit(account, GOOD) for _ in range(40)]
        redis.flushall()
    assert {ended(account, url)["status"] for url in urls} == {"completed"}
    assert chain_length(account) == 40


def test_without_postgres_the_api_says_503_and_running_work_survives(hasty, llm_account, provider):
    account = llm_account(hasty)
    provider.script(provider.held)
    url = submit(account, paraphrased(1, judge="llm"))
    wait_for(lambda: provider.calls)
    hasty.parts["postgres"].kill()
    provider.release.set()
    refusal = account.http.post("/v1/verify", json=GOOD)
    assert (problem(refusal), int(refusal.headers["Retry-After"]) > 0) == ((503, "unavailable"), True)
    assert [account.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
    assert 'upheld_store_up{store="postgres"} 0.0' in account.http.get("/metrics").text
    hasty.parts["postgres"].start()
    assert (ended(account, url)["status"], chain_length(account)) == ("completed", 1)


def test_a_frozen_postgres_gives_503_to_a_crowd_and_not_silence(hasty, new_account):
    account, postmaster = new_account(hasty), hasty.parts["postgres"].pid
    submit(account, GOOD)
    with ExitStack() as freezer, ThreadPoolExecutor(60) as pool:
        freezer.enter_context(frozen(postmaster))
        for backend in descendants(postmaster):
            with suppress(ProcessLookupError):
                freezer.enter_context(frozen(backend))
        posts = [pool.submit(account.http.post, "/v1/verify", json=GOOD) for _ in range(58)]
        ready, metrics = pool.map(account.http.get, ("/readyz", "/metrics"))
        assert {problem(post.result()) for post in posts} == {(503, "unavailable")}
    assert (ready.status_code, ready.json()["checks"]["postgres"]) == (503, False)
    assert 'upheld_store_up{store="postgres"} 0.0' in metrics.text
    hasty.wait_ready()
    assert account.verify(**GOOD)["status"] == "completed"


def test_a_stopping_api_lets_waiters_go_with_their_jobs_url(hasty, llm_account, provider):
    account = llm_account(hasty)
    provider.script(provider.held)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(account.http.post, "/v1/verify", json=paraphrased(1, judge="llm"), headers=WAIT)
        wait_for(lambda: provider.calls)
        hasty.parts["api"].stop()
        assert waiting.result().status_code == 202
    provider.release.set()
    hasty.parts["api"].start()
    hasty.wait_ready()
    assert ended(account, waiting.result().json()["poll_url"])["status"] == "completed"
