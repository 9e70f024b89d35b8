import os
import signal

import pytest
from support.processes import model_children

from upheld.core import Verifier
from upheld.core.model.settings import ModelSettings
from upheld.core.schema.request import VerifyRequest
from upheld.core.settings import CoreSettings

SOURCE = "The shop sells cheese and honey from local farms."
NEEDS_MODEL = "You can buy honey at the shop."


def request(claims, **options):
    return VerifyRequest(answer="\n".join([NEEDS_MODEL] * claims), sources=[SOURCE], options=options)


def reasons(result):
    return [claim.failure_reason for claim in result.claims]


def test_a_long_answer_takes_several_rounds_and_shows_progress(verifier):
    seen = []
    result = verifier.run(request(60), on_round=seen.append)
    assert [snapshot.counts.pending for snapshot in seen] == [60, 36, 12]
    assert {snapshot.release_recommendation for snapshot in seen} == {"human_review"}
    assert (result.release_recommendation, result.counts.supported, result.billable_units) == ("allow", 60, 3)


def test_claims_past_the_budget_stay_pending_and_a_retry_keeps_the_rest(verifier):
    first = verifier.run(request(5, budget={"max_claims": 3}))
    assert reasons(first) == [None, None, None, "budget", "budget"]
    assert (first.status, first.verification.truncated, first.billable_units) == ("partial", True, 0)
    second = verifier.run(request(5, budget={"max_claims": 3}), decided=first.claims)
    assert second.release_recommendation == "allow"
    assert len({claim.provenance.spans[0].source_hash for claim in second.claims}) == 1


def test_a_partial_result_with_a_contradiction_gives_both_reasons(check):
    result = check("The fee is $9. The fee is low.", "The fee is $5.", budget={"max_claims": 1})
    assert result.release_recommendation == "revise"
    assert result.release_reasons == ["contradicted_claims", "partial_verification"]


def test_a_round_that_keeps_missing_its_deadline_leaves_its_claims_pending(pulled_model):
    long_claims = "\n".join(f"{NEEDS_MODEL} {'Also' * number}" for number in range(1, 3))
    with Verifier(CoreSettings(round_deadline_seconds=1e-5)) as hurried:
        result = hurried.run(VerifyRequest(answer=long_claims, sources=[SOURCE]))
    assert set(reasons(result)) == {"deadline"}
    assert (result.release_recommendation, result.verification.status) == ("human_review", "not_run")


def test_a_hung_model_is_killed_and_the_round_is_tried_again(pulled_model):
    others = set(model_children(os.getpid()))
    with Verifier(CoreSettings(round_deadline_seconds=2)) as patient:
        patient.warm_up()
        (child,) = set(model_children(os.getpid())) - others
        os.kill(child, signal.SIGSTOP)
        assert patient.run(request(2)).release_recommendation == "allow"
        assert child not in model_children(os.getpid())


def test_a_missing_model_is_never_a_pass(tmp_path):
    with Verifier(model=ModelSettings(model_cache=tmp_path)) as unprovisioned:
        result = unprovisioned.run(request(1))
    assert (reasons(result), result.verification.truncated) == (["judge_unavailable"], False)
    assert result.release_recommendation == "human_review"


def test_an_operator_can_raise_the_threshold_but_not_lower_it(pulled_model):
    with pytest.raises(ValueError, match="judge_threshold"):
        CoreSettings(judge_threshold=0.5)
    with Verifier(CoreSettings(judge_threshold=1)) as strict:
        assert reasons(strict.run(request(1))) == ["low_score"]
