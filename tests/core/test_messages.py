import json

import pytest
from pydantic import BaseModel

from upheld.core import verify
from upheld.core.errors import RequestError
from upheld.core.schema.rows import read_row
from upheld.core.schema.validation import parse_verify_request
from upheld.core.settings import CoreSettings

ASKED, ANSWER = "Where is order 7?", "Order 7 has shipped."
USER, REPLY = {"role": "user", "content": ASKED}, {"role": "assistant", "content": ANSWER}
ARGUMENTS, RESULT = {"order": 7}, {"state": "shipped"}
FUNCTION = {"name": "track", "arguments": json.dumps(ARGUMENTS)}
USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "track", "input": ARGUMENTS}]}
TEXT = [{"type": "text", "text": json.dumps(RESULT)}]
TOOL_USE = {
    "chat": [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "type": "function", "function": FUNCTION}]},
        {"role": "tool", "tool_call_id": "c", "content": json.dumps(RESULT)},
    ],
    "chat functions": [
        {"role": "assistant", "content": None, "function_call": FUNCTION},
        {"role": "function", "name": "track", "content": json.dumps(RESULT)},
    ],
    "responses": [
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "id": "fc", "call_id": "c", **FUNCTION},
        {"type": "function_call_output", "call_id": "c", "output": json.dumps(RESULT)},
    ],
    "responses mcp": [{"type": "mcp_call", "id": "c", **FUNCTION, "output": json.dumps(RESULT), "error": None}],
    "anthropic": [USE, {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": TEXT}]}],
    "azure": [
        {"role": "assistant", "content": [{"type": "tool_call", "tool_call_id": "c", **FUNCTION}]},
        {"role": "tool", "tool_call_id": "c", "content": [{"type": "tool_result", "tool_result": RESULT}]},
    ],
    "ragas": [
        {"type": "ai", "content": "", "tool_calls": [{"name": "unanswered", "args": {}}]},
        {"type": "ai", "content": "", "tool_calls": [{"name": "track", "args": ARGUMENTS}]},
        {"type": "tool", "content": json.dumps(RESULT)},
    ],
}


def parse(*messages, **fields):
    return parse_verify_request({"messages": messages, **fields}, CoreSettings())


@pytest.mark.parametrize("form", TOOL_USE)
def test_every_form_words_a_tool_result_alike(form):
    request = parse(USER, *TOOL_USE[form], REPLY)
    assert (request.question, request.answer_text, request.earlier_replies) == (ASKED, ANSWER, [])
    assert [json.loads(source.text) for source in request.sources] == [
        {"tool": "track", "arguments": ARGUMENTS, "result": RESULT}
    ]


def test_a_failed_call_is_an_error_and_an_unanswered_one_is_no_source():
    failure = {"type": "tool_result", "tool_use_id": "c", "content": "No such order", "is_error": True}
    (source,) = parse(USER, USE, {"role": "user", "content": [failure]}, REPLY).sources
    assert json.loads(source.text) == {"tool": "track", "arguments": ARGUMENTS, "error": "No such order"}
    assert parse(USER, USE, REPLY).sources == []


def test_a_result_keeps_its_figures_and_loses_its_escapes():
    result = {"role": "tool", "tool_call_id": "c", "content": '{"caf\\u00e9": 12345678901234567.80}'}
    assert '{"café": 12345678901234567.80}' in parse(USE, result, REPLY).sources[0].text


def test_turns_are_sorted_and_survive_storage():
    document = {"type": "document", "title": "Terms", "source": {"type": "text", "data": "Post is free."}}
    request = parse(
        {"role": "developer", "content": "We ship on Mondays."},
        {"role": "user", "content": [document, {"type": "text", "text": "I live in Oslo."}]},
        {"role": "assistant", "content": "Noted."},
        USER,
        *TOOL_USE["chat"],
        REPLY,
        {"role": "user", "content": "Thanks."},
        sources=[{"id": "tool-1", "text": "Mine."}],
    )
    assert (request.question, request.earlier_replies) == (f"I live in Oslo.\n\n{ASKED}", ["Noted."])
    assert [source.id for source in request.sources] == ["tool-1", "document-1", "tool-2", "system-1"]
    for whole in (request, parse(USER, REPLY)):
        stored = whole.model_dump_json().encode()
        assert parse_verify_request(stored, CoreSettings()).model_dump() == whole.model_dump()
        assert read_row(stored, 1, CoreSettings()).request.model_dump() == whole.model_dump()


def test_cited_blocks_are_one_sentence_and_thinking_is_not_the_answer():
    class Block(BaseModel):
        type: str = "text"
        text: str
        citations: list | None = None

    blocks = [{"type": "thinking", "thinking": "Hm."}, Block(text="It has "), Block(text="shipped", citations=[{}])]
    assert parse({"role": "assistant", "content": [*blocks, Block(text=".")]}).answer_text == "It has shipped."


@pytest.mark.parametrize(
    ("messages", "fields", "field"),
    [
        ([USER], {}, "messages"),
        ([REPLY], {"answer": ANSWER}, "answer"),
        ([REPLY], {"question": ASKED}, "question"),
        ([REPLY, {"role": "model", "parts": [{"text": "Secret"}]}], {}, "messages.1"),
        ([REPLY, {"role": "assistant", "parts": [{"text": "Secret"}]}], {}, "messages.1"),
        ([{"role": "assistant", "content": [{"type": "text", "text": {"value": "Secret"}}]}], {}, "messages.0"),
        ([{"role": "assistant", "content": [7]}], {}, "messages.0"),
        ([{"role": "assistant", "content": "Secret\ud800"}], {}, None),
        ([{"role": "user", "content": "x" * 10_001}, REPLY], {}, "question"),
        ([{"role": "system", "content": "x" * 100_001}, REPLY], {}, "sources.0.text"),
        ([{"role": "assistant", "content": "x" * 400_001}, REPLY], {}, "earlier_replies"),
    ],
)
def test_refusals_name_the_field_and_no_content(messages, fields, field):
    with pytest.raises(RequestError) as refused:
        parse(*messages, **fields)
    assert field in (refused.value.field, None)
    assert "Secret" not in refused.value.detail


def test_an_earlier_reply_is_never_evidence():
    rules = {"judge": "rules"}
    assert verify(messages=[{"role": "system", "content": ANSWER}, REPLY], options=rules).counts.supported == 1
    assert verify(messages=[REPLY, USER, REPLY], options=rules).counts.unverifiable == 1
