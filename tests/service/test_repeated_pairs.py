"""A slot reads a pair once in a batch, and remembers nothing from one batch or account to the next."""

import pytest
from support.service import cancel_all_work, submit, upload

from upheld.core.model.process import ModelProcess
from upheld.worker.settings import WorkerSettings
from upheld.worker.slot import Slot

ROW = {
    "answer": "The museum closes at dusk.",
    "sources": ["Visitors leave the museum at sunset."],
    "options": {"effort": "fast"},
}


@pytest.fixture
def pairs_read(monkeypatch):
    pairs_read, score = [], ModelProcess.score

    def counted(model, pairs, seconds):
        pairs_read.extend(pairs)
        return score(model, pairs, seconds)

    monkeypatch.setattr(ModelProcess, "score", counted)
    return pairs_read


def test_a_pair_is_read_once_for_each_batch_and_each_single_job(idle, new_account, store_of, pulled_model, pairs_read):
    first, second = new_account(idle), new_account(idle)
    cancel_all_work(idle)
    slot = Slot(store_of(idle), WorkerSettings(chunk_rows=1), lambda: False, bulk=True)
    assert slot.verifier.model_settings.model_threads == 1
    with slot.verifier:
        for account in (first, first, second):
            upload(account, [ROW] * 4)
        for _ in range(12):
            assert len(slot.run_chunk()) == 1
        assert len(pairs_read) == 3
        assert len(slot._scores) == 1
        assert slot.run_chunk() == []
        assert not slot._scores

        for _ in range(2):
            submit(first, ROW)
            slot.run_single()
        assert len(pairs_read) == 5
