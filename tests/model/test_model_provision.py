import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tiny_models import write_adapter, write_checkpoint
from tokenizers import Tokenizer

from upheld.core.errors import ModelError
from upheld.core.model import layout
from upheld.core.model.choice import choose, choose_large
from upheld.core.model.provision import is_ready, pull
from upheld.core.model.settings import MULTILINGUAL_MODEL, ModelSettings
from upheld.core.model.vectors import WordVectors


@pytest.fixture
def checkpoint(tmp_path):
    return write_checkpoint(tmp_path / "my model.v2")


@pytest.fixture
def settings(checkpoint, tmp_path):
    return ModelSettings(model=str(checkpoint), model_cache=tmp_path / "cache")


def folders(settings):
    return [path for path in settings.model_cache.iterdir() if path.is_dir()]


def test_concurrent_pulls_make_one_whole_folder(settings):
    assert not is_ready(settings)
    with ThreadPoolExecutor(4) as pool:
        pulled = set(pool.map(pull, [settings] * 4))
    assert list(pulled) == folders(settings)
    assert is_ready(settings)
    assert len({file.stat().st_mode for file in pulled.pop().iterdir()}) == 1


def test_a_killed_pull_is_cleared_up_by_the_next(settings):
    draft = choose(settings).folder.with_suffix(".draft")
    draft.mkdir(parents=True)
    (draft / "graph.weights").write_bytes(b"half")
    assert not is_ready(settings)
    assert [pull(settings)] == folders(settings)


def test_a_prepared_model_needs_neither_the_hub_nor_numeric_libraries():
    pull(ModelSettings(), progress=False)
    script = (
        "import sys; from upheld.core.model import process, provision, settings;"
        "provision.pull(settings.ModelSettings());"
        "print({'huggingface_hub', 'onnx', 'onnxruntime', 'tokenizers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_failed_download_names_the_model(tmp_path):
    script = "from upheld.core.model import provision, settings; provision.pull(settings.ModelSettings())"
    offline = {"HF_HUB_OFFLINE": "1", "UPHELD_MODEL": "tiny/absent", "UPHELD_MODEL_CACHE": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", script], env=os.environ | offline, capture_output=True, text=True)
    assert "ModelError: Cannot download config.json of tiny/absent" in ended.stderr


def test_replaced_files_are_prepared_afresh_and_the_name_hides_the_path(settings, checkpoint):
    before = pull(settings), choose(settings).name
    write_checkpoint(checkpoint, labels=("entailment", "not_entailment"))
    assert pull(settings) != before[0]
    assert choose(settings).name != before[1]
    assert choose(settings).name.startswith("my model.v2@")
    assert layout.Manifest.load(pull(settings)).labels == ["entailment", "not_entailment"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": ("LABEL_0", "LABEL_1", "LABEL_2")}, "labels are .'LABEL_0'"),
        ({"labels": ("entailment", "neutral")}, "labels are"),
        ({"labels": ("entailment", "entailment", "not_entailment")}, "labels are"),
        ({"id2label": {0: "entailment", 1: "not_entailment"}}, "one output for each label"),
        ({"model_type": "bart"}, "type bart"),
        ({"hidden_act": "relu"}, "GELU"),
        ({"conv_kernel_size": 3}, "convolution"),
        ({"num_hidden_layers": 4}, "no tensor named encoder.layer.3"),
    ],
)
def test_a_model_that_cannot_be_run_faithfully_is_refused(settings, checkpoint, changes, message):
    write_checkpoint(checkpoint, **changes)
    with pytest.raises(ModelError, match=message):
        pull(settings)
    assert folders(settings) == []


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_damaged_and_missing_files_are_named(settings, checkpoint, file):
    (checkpoint / file).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(ModelError, match="damaged"):
        pull(settings)
    (checkpoint / file).unlink()
    with pytest.raises(ModelError, match=f"lacks {file}"):
        pull(settings)


def test_a_missing_folder_is_not_taken_for_a_hub_name(tmp_path):
    with pytest.raises(ModelError, match="does not exist"):
        pull(ModelSettings(model=str(tmp_path / "absent")))


def test_an_adapter_must_fit_its_model(settings, tmp_path):
    adapter = write_adapter(tmp_path / "adapter.safetensors", **{"encoder.layer.0.typo.lora_a": (2, 2)})
    with pytest.raises(ModelError, match="typo"):
        pull(settings.model_copy(update={"model_adapter": adapter}))
    with pytest.raises(ModelError, match="trained on tiny/base"):
        pull(ModelSettings(model="tiny/other", model_adapter=adapter))


@pytest.mark.parametrize("heads", [[], [4], [-1], [1, 1]])
def test_an_adapter_must_keep_heads_that_the_model_has(settings, tmp_path, heads):
    adapter = write_adapter(tmp_path / "adapter.safetensors", {"encoder.layer.0.kept_heads": np.array(heads, np.int16)})
    with pytest.raises(ModelError, match=r"layer\.0\.kept_heads must list"):
        pull(settings.model_copy(update={"model_adapter": adapter}))


def test_the_shipped_adapter_goes_with_the_default_model_only():
    default, multilingual = choose(ModelSettings()), choose(ModelSettings(multilingual=True))
    assert (default.adapter is not None, default.multilingual) == (True, False)
    assert (multilingual.source, multilingual.adapter, multilingual.multilingual) == (MULTILINGUAL_MODEL, None, True)
    assert len(default.revision) == len(multilingual.revision) == 40
    assert choose(ModelSettings(model=default.source)) == default
    assert choose(ModelSettings(model="tiny/other")).adapter is None


def test_the_large_reader_goes_with_the_shipped_small_one_only(tmp_path):
    assert choose_large(ModelSettings()).adapter.base != choose(ModelSettings()).adapter.base
    assert choose_large(ModelSettings(model="tiny/other")) is None
    assert choose_large(ModelSettings(model_adapter=write_adapter(tmp_path / "own.safetensors"))) is None


def test_a_missing_adapter_is_an_error_and_not_another_model(monkeypatch, tmp_path):
    monkeypatch.setattr("upheld.core.model.choice.SMALL_ADAPTER", tmp_path / "gone.safetensors")
    with pytest.raises(ModelError, match="Cannot read the adapter"):
        choose(ModelSettings())


def test_the_multilingual_model_is_pulled_beside_the_english_one(settings, tmp_path):
    second = write_checkpoint(tmp_path / "second", "bert")
    both = settings.model_copy(update={"multilingual": True, "multilingual_model": str(second)})
    assert pull(both).name.startswith("second")
    assert is_ready(both) and is_ready(settings)
    shutil.rmtree(pull(settings))
    assert not is_ready(both)


def test_special_tokens_in_a_text_stay_text(settings):
    for folder in (pull(settings), pull(ModelSettings(), progress=False)):
        tokenizer = Tokenizer.from_file(str(folder / layout.TOKENIZER))
        first, separator, _ = tokenizer.encode("", "").ids
        ids = tokenizer.encode("a [SEP] b[CLS]", "[SEP][SEP] ［SEP］").ids
        assert (ids.count(first), ids.count(separator)) == (1, 2)


def test_word_vectors_find_paraphrases_and_know_only_whole_words():
    pull(ModelSettings(), progress=False)
    vectors = WordVectors(ModelSettings())
    buy, purchase, banana, shouted = vectors.lookup(["buy", "purchase", "banana", "BaNaNa"])
    assert np.linalg.norm(buy) == pytest.approx(1, abs=1e-5)
    assert buy @ purchase > buy @ banana + 0.2
    assert np.array_equal(banana, shouted)
    assert not vectors.lookup(["", "qzxqzx", "buy" * 50, "\ud83dx", "\U0010ffff"]).any()
    assert vectors.lookup([]).shape == (0, len(buy))
