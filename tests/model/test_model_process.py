import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.processes import still_alive
from support.waiting import wait_for
from tiny_models import LONG_PAIR, SHORT_PAIR, write_checkpoint

from upheld.core.errors import ModelError
from upheld.core.model.process import ModelCrashed, ModelProcess, ModelTimeout
from upheld.core.model.provision import pull
from upheld.core.model.score_cache import ScoreCache
from upheld.core.model.settings import ModelSettings
from upheld.core.model.tokens import PairTokenizer, Tokens

PATIENCE = 120
OWNER = """
import os, sys
from upheld.core.model.process import ModelProcess
from upheld.core.model.settings import ModelSettings
model = ModelProcess(ModelSettings(model=sys.argv[1], model_cache=sys.argv[2]))
before, child = model.score([("a", "b")], 120), model.pid
"""


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    settings = ModelSettings(model=str(write_checkpoint(folder / "tiny")), model_cache=folder)
    pull(settings)
    return settings


@pytest.fixture
def model(settings):
    with ModelProcess(settings) as model:
        yield model


def owner(settings, script):
    command = [sys.executable, "-c", OWNER + script, settings.model, settings.model_cache]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("size", [1, 5_000], ids=["blocked reading", "blocked writing"])
def test_a_hung_child_is_killed_at_the_deadline_and_replaced(model, size):
    expected = model.score([SHORT_PAIR], PATIENCE)
    hung = model.pid
    os.kill(hung, signal.SIGSTOP)
    with pytest.raises(ModelTimeout):
        model.score([(SHORT_PAIR[0], f"plan {number}") for number in range(size)], 0.2)
    assert not still_alive([hung])
    assert model.score([SHORT_PAIR], PATIENCE) == expected


def test_a_child_that_dies_during_a_call_is_reported_and_one_that_dies_idle_is_replaced(model):
    expected = model.score([SHORT_PAIR], PATIENCE)
    os.kill(model.pid, signal.SIGKILL)
    wait_for(lambda: model.pid is None)
    assert model.score([SHORT_PAIR], PATIENCE) == expected

    os.kill(model.pid, signal.SIGSTOP)
    threading.Timer(1, os.kill, (model.pid, signal.SIGKILL)).start()
    with pytest.raises(ModelCrashed):
        model.score([SHORT_PAIR], PATIENCE)


def test_an_interrupted_call_does_not_answer_the_next(model):
    expected = model.score([SHORT_PAIR], PATIENCE)
    os.kill(model.pid, signal.SIGSTOP)
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.5, signal.pthread_kill, (threading.get_ident(), signal.SIGUSR1)).start()
            model.score([LONG_PAIR], PATIENCE)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert model.score([SHORT_PAIR], PATIENCE) == expected


def test_loading_is_outside_the_deadline(model):
    model.launch()
    os.kill(model.pid, signal.SIGSTOP)
    threading.Timer(1.5, os.kill, (model.pid, signal.SIGCONT)).start()
    assert model.score([SHORT_PAIR], 1)[0] is not None


def test_threads_each_get_their_own_answer_and_close_ends_the_child(model):
    pairs = [(SHORT_PAIR[0], f"plan {number}") for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda pair: model.score([pair], PATIENCE)[0], pairs))
    assert found == model.score(pairs, PATIENCE)
    child = model.pid
    model.close()
    assert not still_alive([child])


def test_a_fork_starts_its_own_child_and_leaves_the_original_alone(settings):
    script = """
if not os.fork():
    print(model.score([("a", "b")], 120) == before and model.pid != child, flush=True)
    model.close()
    os._exit(0)
os.wait()
print(model.score([("a", "b")], 120) == before and model.pid == child)
"""
    with owner(settings, script) as process:
        assert process.stdout.read().split() == ["True", "True"]


def test_the_child_ends_with_its_killed_parent_though_a_fork_holds_the_pipe(settings):
    with owner(settings, "print(child, flush=True) if os.fork() else None\nsys.stdin.read()") as process:
        child = int(process.stdout.readline())
        assert still_alive([child])
        process.kill()
        wait_for(lambda: not still_alive([child]))


def test_a_crash_does_not_show_the_input(model, capfd, monkeypatch):
    monkeypatch.setattr(PairTokenizer, "encode", lambda *_: Tokens([1], ["secret"], {}))
    with pytest.raises(ModelCrashed) as raised:
        model.score([SHORT_PAIR], PATIENCE)
    assert "secret" not in str(raised.value)
    assert capfd.readouterr() == ("", "")


def test_a_cache_reads_a_pair_once_keeps_no_text_and_stays_bounded(model, monkeypatch):
    monkeypatch.setattr("upheld.core.model.score_cache.MOST_SCORES", 2)
    cache, too_long = ScoreCache(), ("a " * 1_000, "b")
    call = [LONG_PAIR, SHORT_PAIR, too_long, SHORT_PAIR]
    expected = model.score(call, PATIENCE)
    assert cache.score(model, call, PATIENCE) == expected
    assert not any(text.encode() in pickle.dumps(cache) for text in SHORT_PAIR)
    model.close()
    assert cache.score(model, call[1:], PATIENCE) == expected[1:]
    assert model.pid is None
    assert cache.score(model, call[:1], PATIENCE) == expected[:1]
    assert model.pid is not None


def test_a_slot_with_a_share_of_the_cores_keeps_the_operators_threads():
    assert [ModelSettings().on_cores(cores).threads for cores in (1, 2, 64)] == [1, 2, 4]
    assert ModelSettings(model_threads=8).on_cores(1).threads == 8


def test_starting_never_downloads(tmp_path):
    with pytest.raises(ModelError, match="upheld models pull"):
        ModelProcess(ModelSettings(model_cache=tmp_path)).start()
    assert not list(tmp_path.iterdir())


def test_a_missing_provider_is_an_error_and_no_silent_fallback(settings):
    absent = settings.model_copy(update={"model_provider": "AbsentExecutionProvider"})
    pull(absent)
    with pytest.raises(ModelError, match=r"AbsentExecutionProvider cannot be used.*CPUExecutionProvider"):
        ModelProcess(absent).start()
