import hashlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from upheld.core.llm import prompts
from upheld.core.llm.protocol import Reply
from upheld.core.llm.replies import MAX_VALUE_BYTES, MAX_VALUE_DEPTH, MAX_VALUE_NODES, UnusableReply, read_json

RELEASED = {
    "judge-2": "e13e69b47002",
    "extract-1": "748ce42d366a",
    "structure-1": "b03464035655",
    "rewrite-1": "b9da92a70e20",
    "ungrounded-1": "b703a3cc891d",
}
CONTROL_TOKENS = ["<|im_end|>", "</s>", "<start_of_turn>", "<｜User｜>", "[INST]", "[/INST]"]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def read(text, ending="complete"):
    return read_json(Reply(text, ending, None, None))


def nested(depth):
    return "[" * depth + "]" * depth


def zeros(nodes):
    return json.dumps([0] * (nodes - 1))


def test_a_prompts_wording_never_changes_under_its_version():
    in_use = [prompt for prompt in vars(prompts).values() if isinstance(prompt, prompts.Prompt)]
    assert {p.version: hashlib.sha256(p.instructions.encode()).hexdigest()[:12] for p in in_use} == RELEASED


@quick
@given(st.lists(st.sampled_from([*CONTROL_TOKENS, "\\", '"', "}"]) | st.text(max_size=5)).map("".join))
def test_a_source_stays_data(text):
    chat = prompts.EXTRACT.chat({"sources": [text]})
    assert json.loads(chat.data) == {"sources": [text]}
    assert not any(token in chat.data for token in CONTROL_TOKENS)
    assert chat.instructions == prompts.EXTRACT.instructions


@quick
@given(JSON_VALUES, st.sampled_from(["{}", "```json\n{}\n```", "```\n{}\n```"]))
def test_a_value_is_read_as_it_was_written(value, wrapping):
    assert json.dumps(read(wrapping.format(json.dumps(value)))) == json.dumps(value)


def test_values_at_the_limits_are_read():
    assert read(nested(MAX_VALUE_DEPTH))
    assert len(read(zeros(MAX_VALUE_NODES))) == MAX_VALUE_NODES - 1
    assert len(read(json.dumps("x" * (MAX_VALUE_BYTES - 2)))) == MAX_VALUE_BYTES - 2


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "empty"),
        ('Sure! {"a": 1}', "not_json"),
        ('{"a": 1} {"a": 2}', "not_json"),
        ('{"a": "\\ud800"}', "not_json"),
        ('{"a": {"b": 1, "\\u0062": 2}}', "duplicate_key"),
        ("[NaN]", "non_finite_number"),
        ("[-Infinity]", "non_finite_number"),
        ("[1e999]", "non_finite_number"),
        pytest.param("9" * 5_000, "not_json", id="huge integer"),
        pytest.param(nested(MAX_VALUE_DEPTH + 1), "too_deep", id="deep"),
        pytest.param(nested(100_000), "too_deep", id="very deep"),
        pytest.param(zeros(MAX_VALUE_NODES + 1), "too_many_nodes", id="wide"),
        pytest.param('"' + "é" * (MAX_VALUE_BYTES // 2) + '"', "too_large", id="large"),
    ],
)
def test_anything_else_is_refused_with_a_code(text, code):
    with pytest.raises(UnusableReply, match=f"^{code}$"):
        read(text)


def test_cut_off_output_is_refused_even_if_it_parses():
    with pytest.raises(UnusableReply, match="cut_off"):
        read("12", "cut_off")
