"""The graph against Hugging Face Transformers. Expected values are its float32 outputs on the same checkpoints."""

import json
import os
import platform
import random
import shutil
import subprocess
import sys

import numpy as np
import psutil
import pytest
from safetensors.numpy import save_file
from tiny_models import HIDDEN, INNER, LONG_PAIR, SHORT_PAIR, WINDOW, random_tensor, write_adapter, write_checkpoint

from upheld.core.model import layout
from upheld.core.model.choice import choose, choose_large
from upheld.core.model.prepare.linear import quantise_columns
from upheld.core.model.process import ModelProcess
from upheld.core.model.provision import pull
from upheld.core.model.settings import ModelSettings
from upheld.core.model.tokens import PairTokenizer

EXPECTED = {
    "bert": [[0.6926, -0.8975, 1.0516], [0.4642, -1.0976, 1.2982]],
    "roberta": [[-1.6006, 0.9792, 0.6887], [-1.3992, 1.0013, 0.667]],
    "deberta-v2": [[0.8594, 0.8083, -0.2059], [0.2686, 0.6225, -0.8989]],
}
POLICY = "Annual plans can be refunded in full within 30 days of purchase. Monthly plans are not refundable."
CLAIMS = [
    "Annual plans get a full refund within 30 days of purchase.",
    "Monthly plans can be refunded.",
    "The company was founded in Lisbon.",
    "Refunds on annual plans take 60 days.",
    "年度计划可以退款。",
]


def scores(settings, pairs):
    pull(settings, progress=False)
    with ModelProcess(settings) as model:
        return model.score(pairs, 120)


def tiny_settings(tmp_path, kind="deberta-v2", **settings):
    return ModelSettings(model=str(write_checkpoint(tmp_path / "tiny", kind)), model_cache=tmp_path, **settings)


@pytest.fixture(scope="module")
def default_model():
    pull(ModelSettings(), progress=False)
    with ModelProcess(ModelSettings()) as model:
        yield model


@pytest.mark.parametrize("kind", EXPECTED)
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 2e-4), ("int8", 0.08)])
def test_each_architecture_gives_the_reference_logits(tmp_path, kind, precision, tolerance):
    full, over = (("a " * (WINDOW - 4 + extra), "b") for extra in (0, 1))
    *found, fits, refused = scores(
        tiny_settings(tmp_path, kind, model_precision=precision), [SHORT_PAIR, LONG_PAIR, full, over]
    )
    for score, expected in zip(found, EXPECTED[kind], strict=True):
        by_label = dict(zip(["contradiction", "entailment", "neutral"], expected, strict=True))
        assert score.logits == pytest.approx(by_label, abs=tolerance)
        assert score.tokens == []
    assert fits is not None
    assert refused is None


def test_an_adapter_changes_weights_layers_and_labels_and_scores_tokens(tmp_path):
    adapter = write_adapter(tmp_path / "adapter.safetensors")
    (score,) = scores(tiny_settings(tmp_path, model_adapter=adapter, model_precision="float32"), [SHORT_PAIR])
    assert score.logits == pytest.approx(
        {"entailment": -0.3261, "neutral": 0.2192, "contradiction": -0.3613, "qualifier_loss": 0.3287}, abs=2e-4
    )
    assert [SHORT_PAIR[1][start:end] for start, end, _ in score.tokens] == ["Plans", *"get30days."]
    assert [logit for *_, logit in score.tokens] == pytest.approx(
        [0.3292, -0.7521, 0.4568, 0.8566, 0.9402, 0.5935, 0.0906, 1.3862, 0.7797, 1.3474, 1.0426], abs=2e-4
    )


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("int8", 0.1)])
def test_a_pruned_layer_scores_as_if_its_lost_heads_and_neurons_wrote_nothing(tmp_path, precision, tolerance):
    layer, heads, neurons = "deberta.encoder.layer.0", np.array([1, 3]), np.arange(5, INNER, 3)
    kept = {f"{layer}.kept_heads": heads.astype(np.int16), f"{layer}.kept_neurons": neurons.astype(np.int16)}
    is_kept = {
        f"{layer}.attention.output.dense.weight": np.isin(np.arange(HIDDEN) // 8, heads),
        f"{layer}.output.dense.weight": np.isin(np.arange(INNER), neurons),
    }
    silenced = {name: random_tensor(name, HIDDEN, len(columns)) * columns for name, columns in is_kept.items()}

    def logits(name, tensors):
        adapter = write_adapter(tmp_path / name, tensors)
        return scores(tiny_settings(tmp_path, model_adapter=adapter, model_precision=precision), [LONG_PAIR])[0].logits

    pruned = logits("pruned", kept)
    assert pruned == pytest.approx(logits("silenced", silenced), abs=tolerance)
    assert pruned != pytest.approx(logits("whole", {}), abs=tolerance)


@pytest.mark.skipif(platform.machine() != "x86_64" or not shutil.which("valgrind"), reason="needs Valgrind on x86")
def test_int8_is_the_same_on_a_cpu_without_vnni(tmp_path):
    # Valgrind's CPU stops at AVX2, where the byte product saturates on weights that are not scaled for it.
    settings = tiny_settings(tmp_path)
    (native,) = scores(settings, [LONG_PAIR])
    tokens = PairTokenizer(pull(settings)).encode(*LONG_PAIR)
    child = [sys.executable, "-m", "upheld.core.model.child", pull(settings), "1", settings.model_provider]
    emulated = subprocess.run(
        ["valgrind", "--tool=none", *child, str(os.getpid())],
        input=json.dumps([{"ids": tokens.ids, "types": tokens.types, "rows": []}]).encode(),
        capture_output=True,
        check=True,
    )
    assert json.loads(emulated.stdout.splitlines()[-1])[0][0] == pytest.approx(native.logits, abs=0.005)


@pytest.mark.parametrize("rows", [1, 2, 7, 64])
def test_no_two_neighbouring_weights_can_overflow_sixteen_bits(rows):
    weights = np.random.default_rng(rows).normal(size=(3, rows, 500)).astype(np.float32)
    weights[..., :3] = [1, -1, 0]
    signed, steps = quantise_columns(weights)
    for sign in (1, -1):
        worst = 255 * np.maximum(sign * signed.astype(int), 0)
        assert np.add.reduceat(worst, range(0, rows, 2), axis=1).max() < 2**15
    assert (np.abs(signed * steps - weights) <= 0.501 * steps).all()


def test_the_default_model_tells_support_from_the_rest(default_model):
    found = default_model.score([(POLICY, claim) for claim in CLAIMS[:3]], 120)
    assert [max(score.logits, key=score.logits.get) == "entailment" for score in found] == [True, False, False]


def test_int8_stays_close_to_float_on_the_default_model(default_model, tmp_path):
    pairs = [(POLICY * repeats, claim) for claim in CLAIMS[:4] for repeats in (1, 4)]
    exact = scores(ModelSettings(model_precision="float32", model_cache=tmp_path), pairs)
    drift = [
        abs(rough.logits[label] - logit)
        for rough, fine in zip(default_model.score(pairs, 120), exact, strict=True)
        for label, logit in fine.logits.items()
    ]
    assert 0 < sum(drift) / len(drift) < 0.15


@pytest.mark.parametrize("threads", [1, 3])
def test_a_score_depends_on_neither_the_rest_of_the_call_nor_the_threads(default_model, threads):
    pairs = [(POLICY * repeats, claim) for claim in CLAIMS for repeats in (0, 1, 3)] + [(POLICY * 40, CLAIMS[0])]
    alone = {pair: default_model.score([pair], 120)[0] for pair in pairs}
    chooser = random.Random(0)
    with ModelProcess(ModelSettings(model_threads=threads)) as model:
        for _ in range(2):
            call = chooser.choices(pairs, k=10)
            assert model.score(call, 120) == [alone[pair] for pair in call]


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's memory maps")
def test_a_model_process_keeps_no_copy_of_the_weights():
    pull(ModelSettings(), progress=False)
    large = choose_large(ModelSettings())
    with ModelProcess(ModelSettings(), large) as model:
        model.score([(POLICY, CLAIMS[0])], 120)
        own = sum(region.anonymous for region in psutil.Process(model.pid).memory_maps())
    assert own < 100e6  # the weights alone are 85 MB, and the tokenizer as much again


@pytest.mark.parametrize("claim", ["", " ", "Café ﬁle 😀 é \x00 \ud83d\n  costs ½ €", "[SEP]", CLAIMS[-1]])
def test_any_text_is_scored_and_tokens_lie_within_it(default_model, claim):
    (score,) = default_model.score([(POLICY, claim)], 120)
    assert "entailment" in score.logits
    assert all(0 <= start < end <= len(claim) and not claim[start].isspace() for start, end, _ in score.tokens)


def test_tokens_point_at_their_characters_after_normalisation(tmp_path):
    base = choose(ModelSettings())
    labels = layout.Manifest.load(pull(ModelSettings(), progress=False)).labels
    shapes = {"token_head.weight": (1, 384), "token_head.bias": (1,)}
    shapes |= {"classifier.weight": (len(labels), 384), "classifier.bias": (len(labels),)}
    header = {"base": base.source, "revision": base.revision, "labels": json.dumps(labels), "layers": "1"}
    adapter = tmp_path / "adapter.safetensors"
    save_file({name: random_tensor(name, *shape) for name, shape in shapes.items()}, adapter, header | {"version": "1"})
    claim = " \x01The ﬁle\u00a0 costs\n😀 ½ now"
    (score,) = scores(ModelSettings(model_adapter=adapter, model_cache=tmp_path), [(POLICY, claim)])
    assert [claim[start:end] for start, end, _ in score.tokens] == ["The", "ﬁle", "costs", "😀", "½", "now"]
