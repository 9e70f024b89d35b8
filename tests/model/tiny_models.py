"""Small seeded checkpoints in Hugging Face's layout, one for each architecture."""

import json
import string
import zlib

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

HIDDEN, INNER, LAYERS, WINDOW = 32, 64, 3, 96
SPECIALS = ["[UNK]", "[PAD]", "[CLS]", "[SEP]"]
CHARACTERS = string.ascii_lowercase + string.digits
VOCABULARY = [*SPECIALS, "[", "]", ".", "refund", "plans", *CHARACTERS, *(f"##{letter}" for letter in CHARACTERS)]
CONFIGS = {
    "bert": {"type_vocab_size": 2, "max_position_embeddings": WINDOW},
    "roberta": {"type_vocab_size": 1, "max_position_embeddings": WINDOW + 2},
    "deberta-v2": {
        "type_vocab_size": 0,
        "max_position_embeddings": WINDOW,
        "position_biased_input": False,
        "relative_attention": True,
        "position_buckets": 16,
        "pos_att_type": ["p2c", "c2p"],
        "share_att_key": True,
        "norm_rel_ebd": "layer_norm",
        "pooler_hidden_size": HIDDEN,
    },
}
SHORT_PAIR = ("Annual plans get a refund.", "Plans get 30 days.")
LONG_PAIR = ("Monthly plans are not refundable, but annual plans get a refund in 30 days.", "No refund for any plans.")


def random_tensor(name, *shape):
    values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape) * 0.2
    return (values + name.endswith("LayerNorm.weight")).astype(np.float32)


def write_checkpoint(folder, kind="deberta-v2", labels=("CONTRADICTION", "ENTAILMENT", "NEUTRAL"), **overrides):
    folder.mkdir(parents=True, exist_ok=True)
    config = CONFIGS[kind] | {
        "model_type": kind,
        "vocab_size": len(VOCABULARY),
        "hidden_size": HIDDEN,
        "intermediate_size": INNER,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 4,
        "pad_token_id": 1,
        "id2label": dict(enumerate(labels)),
    }
    (folder / "config.json").write_text(json.dumps(config | overrides))
    shapes = _shapes(kind, config, len(labels))
    save_file({name: random_tensor(name, *shape) for name, shape in shapes.items()}, folder / "model.safetensors")

    tokenizer = Tokenizer(models.WordPiece({piece: row for row, piece in enumerate(VOCABULARY)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.add_special_tokens(SPECIALS)
    tokenizer.enable_truncation(WINDOW)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def write_adapter(path, tensors=None, **extra_shapes):
    """Keeps two layers of the DeBERTa checkpoint, and adds a fourth label and a token head."""
    layer = "deberta.encoder.layer.1"
    shapes = extra_shapes | {
        f"{layer}.attention.self.query_proj.lora_a": (2, HIDDEN),
        f"{layer}.attention.self.query_proj.lora_b": (HIDDEN, 2),
        f"{layer}.output.dense.lora_a": (2, INNER),
        f"{layer}.output.dense.lora_b": (HIDDEN, 2),
        f"{layer}.output.LayerNorm.weight": (HIDDEN,),
        "classifier.weight": (4, HIDDEN),
        "classifier.bias": (4,),
        "token_head.weight": (1, HIDDEN),
        "token_head.bias": (1,),
    }
    seeded = {name: random_tensor(f"adapter {name}", *shape).astype(np.float16) for name, shape in shapes.items()}
    labels = json.dumps(["entailment", "neutral", "contradiction", "qualifier_loss"])
    header = {"base": "tiny/base", "revision": "abc", "labels": labels, "layers": "2", "version": "7"}
    save_file(seeded | (tensors or {}), path, header)
    return path


def _shapes(kind, config, label_count):
    body = kind.removesuffix("-v2")
    square, norm = (HIDDEN, HIDDEN), (HIDDEN,)
    tables = {"embeddings.word_embeddings": len(VOCABULARY)}
    modules = {f"{body}.embeddings.LayerNorm": norm}
    if body == "deberta":
        tables["encoder.rel_embeddings"] = 2 * config["position_buckets"]
        modules["deberta.encoder.LayerNorm"] = norm
    else:
        tables["embeddings.position_embeddings"] = config["max_position_embeddings"]
        tables["embeddings.token_type_embeddings"] = config["type_vocab_size"]
    for index in range(LAYERS):
        layer = f"{body}.encoder.layer.{index}"
        for name in ("query", "key", "value"):
            modules[f"{layer}.attention.self.{name}{'_proj' * (body == 'deberta')}"] = square
        modules[f"{layer}.attention.output.dense"] = square
        modules[f"{layer}.intermediate.dense"] = (INNER, HIDDEN)
        modules[f"{layer}.output.dense"] = (HIDDEN, INNER)
        modules[f"{layer}.attention.output.LayerNorm"] = modules[f"{layer}.output.LayerNorm"] = norm
    pooler = {"deberta": "pooler.dense", "bert": "bert.pooler.dense", "roberta": "classifier.dense"}[body]
    modules[pooler] = square
    modules["classifier.out_proj" if body == "roberta" else "classifier"] = (label_count, HIDDEN)
    return (
        {f"{body}.{name}.weight": (rows, HIDDEN) for name, rows in tables.items()}
        | {f"{name}.weight": shape for name, shape in modules.items()}
        | {f"{name}.bias": shape[:1] for name, shape in modules.items()}
    )
