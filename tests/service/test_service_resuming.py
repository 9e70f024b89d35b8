"""What a job takes over from an earlier attempt, and how a running one hears that it is erased."""

from llm.scripted_provider import completion, verdicts
from support.service import GOOD, WAIT, cancel_all_work, paraphrased, submit
from support.waiting import wait_for

from upheld.core.schema.result import Result
from upheld.store.jobs.leases import lease_single
from upheld.store.sealed import SavedProgress
from upheld.store.tables import JobRow
from upheld.worker.keeper import Attempt, Keeper


def test_claims_and_discarded_quotes_are_kept_only_under_the_same_versions(stack, llm_account, provider, store_of):
    account = llm_account(stack)
    provider.script(verdicts(quote="Words that no source has."))
    provider.fallback = completion("not JSON")
    partial = account.verify(**paraphrased(30, judge="llm"))
    assert (partial["counts"]["pending"], partial["discarded_quotes"] >= 24) == (6, True)

    def retry():
        provider.reset()
        result = account.http.post(f"/v1/verify/{partial['request_id']}/retry", headers=WAIT).json()
        return sum(len(call.data["claims"]) for call in provider.calls), result["discarded_quotes"]

    assert retry() == (6, partial["discarded_quotes"])
    with store_of(stack).transaction() as tx:
        job = tx.get_one(JobRow, partial["request_id"])
        older = Result.model_validate(partial | {"versions": partial["versions"] | {"rules": "0"}})
        job.result = tx.vault.seal(job.account_id, older)
    assert retry() == (30, 0)


def test_progress_is_replaced_only_by_news():
    first = SavedProgress(decided=3, total=5)
    attempt = Attempt("job", first)
    attempt.advance(SavedProgress())
    attempt.advance(SavedProgress(decided=3, total=5))
    assert attempt.progress is first
    attempt.advance(SavedProgress(decided=4, total=5))
    assert attempt.progress.decided == 4


def test_a_job_that_makes_no_progress_still_hears_of_its_erasure(idle, new_account, store_of):
    cancel_all_work(idle)
    account, store = new_account(idle), store_of(idle)
    store.settings = store.settings.model_copy(update={"lease_seconds": 3_000})
    url = submit(account, GOOD)
    with store.transaction() as tx:
        lease = lease_single(tx)
    with Keeper(store, lease) as keeper:
        keeper.attempt = Attempt(lease.jobs[0].id, SavedProgress(total=1))
        wait_for(lambda: account.http.get(url).json()["progress"])
        account.http.delete(url).raise_for_status()
        assert wait_for(lambda: keeper.withdrawn)
