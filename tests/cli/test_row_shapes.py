"""Rows as evaluation tools and logs lay them out."""

import json

import pytest
from support.saved import SAVED, read_records

from upheld.core.schema.joined import split_joined
from upheld.core.schema.rows import read_row
from upheld.core.settings import CoreSettings

USER, REPLY = {"role": "user", "content": "Q?"}, {"role": "assistant", "content": "A."}
SYSTEM = {"role": "system", "content": "S."}
TABLE = "| Plan | Fee |\n|---|---|\n| Team | $18 |"


def row_of(columns):
    return read_row(columns, 1, CoreSettings())


def gist(request):
    return request.question, request.answer, [source.text for source in request.sources]


def read(folder, name, content, **reading):
    return [row_of(record.columns) for record in read_records(folder, name, content, **reading)]


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_a_tools_file_gives_its_questions_answers_and_sources(tmp_path, path):
    right, wrong = (row.request for row in read(tmp_path, path.name, path.read_bytes()))
    for request, hour in ((right, 4), (wrong, 6)):
        assert request.question == "When does the Larch Street library close on Saturdays?"
        assert request.answer.startswith(f"The Larch Street library closes at {hour} pm")
        assert any("closes at 4 pm" in source.text for source in request.sources)


SHAPES = {
    "camel case": {"userInput": "Q?", "actualOutput": "A.", "retrievalContext": ["S."]},
    "ideal context": {"input": "Q?", "actual_output": "A.", "retrieval_context": "S.", "context": ["Ideal."]},
    "search query": {"question": "Q?", "query": "terms", "output": "A.", "context": "S."},
    "azure results": {"inputs.query": "Q?", "outputs.response": "A.", "inputs.context": "S."},
    "azure conversation": {"conversation": {"messages": [USER, REPLY | {"context": "S."}]}},
    "deepeval turns": {"turns": [USER, REPLY | {"retrievalContext": ["S."]}]},
    "ragas turns": {
        "user_input": [{"type": "human", "content": "Q?"}, {"type": "ai", "content": "A."}],
        "context": "S.",
    },
    "openai exchange": {"request": {"messages": [SYSTEM, USER]}, "response": {"choices": [{"message": REPLY}]}},
    "responses exchange": {"instructions": "S.", "input": "Q?", "output": [{"type": "reasoning"}, REPLY]},
    "anthropic exchange": {"system": [{"type": "text", "text": "S."}], "messages": [USER], "response": REPLY},
    "prompt and reply": {"messages": [SYSTEM, USER], "response": "A."},
    "reply twice": {"messages": [SYSTEM, USER, REPLY], "question": "Q?", "answer": "A."},
    "scored": {"query": "Q?", "answer": "A.", "sources": [{"text": "S.", "score": 0.9, "doc_id": "d"}]},
    "content": {"query": "Q?", "answer": "A.", "sources": [{"content": "S.", "metadata": None}]},
    "page content": {"query": "Q?", "answer": "A.", "sources": {"page_content": "S.", "metadata": {"page": 1}}},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_request(shape):
    assert gist(row_of(SHAPES[shape]).request) == ("Q?", "A.", ["S."])


@pytest.mark.parametrize(
    ("columns", "code"),
    [
        ({"messages": [USER, REPLY], "answer": "The reference."}, "ambiguous_columns"),
        ({"answer": "The reference.", "output": "A.", "sources": "S."}, "ambiguous_columns"),
        ({"messages": [USER, REPLY, USER], "response": ""}, "invalid_request"),
        ({"answer": "A.", "sources": [{"text": "S.", "superceded": True}]}, "invalid_request"),
        ({"answer": "A.", "retrieval_context": [], "context": ["Ideal."]}, "no_sources"),
    ],
)
def test_no_other_text_is_checked_in_place_of_the_one_meant(columns, code):
    assert row_of(columns).error.code == code


def test_a_record_is_a_source_and_shared_document_ids_give_way_to_positions():
    record = {"id": 7, "name": "Inn", "parking": False}
    chunks = [{"doc_id": "d", "text": "One."}, {"doc_id": "d", "text": "Two."}]
    sources = row_of({"answer": "A.", "sources": [*chunks, record]}).request.sources
    assert ([source.id for source in sources], json.loads(sources[2].text)) == (["1", "2", "3"], record)


@pytest.mark.parametrize(
    "passages",
    [
        ["One.", "Two.\n", "Three."],
        ["Home | About", "a || b", r"x\|y"],
        ["Before.", TABLE, "After."],
        [TABLE, TABLE, f"Fees:\n{TABLE}\nThat is all.", "End."],
        ["Before.", "|a|b|\n|:-|-:|\n|1|2|\n|3||", "After."],
        ["Before.", "a|b\n-|-\n1|2", "After."],
        ["Before.", "| Solo | $9 |\n| Team | $18 |", "After."],
    ],
)
def test_deepevals_joined_passages_come_apart_and_tables_stay_whole(passages):
    assert split_joined("|".join(passages)) == passages
    assert gist(row_of({"answer": "A.", "retrieval_context": "|".join(passages)}).request)[2] == passages
    assert gist(row_of({"answer": "A.", "sources": "a|b"}).request)[2] == ["a|b"]


def test_passages_gather_under_their_answer(tmp_path):
    content = "query_id,query_run,passage_id,passage,answer\nq,1,[4],One.,\nq,1,[5],Two.,A.\nq,2,[1],Three.,A.\n"
    first, second = read(tmp_path, "passages.csv", content)
    assert (first.custom_id, second.custom_id, first.request.answer) == ("q", "q/2", "A.")
    assert [(source.id, source.text) for source in first.request.sources] == [("4", "One."), ("5", "Two.")]


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.json", "rows.csv"])
def test_a_mapping_reaches_into_columns_and_overrules_their_names(tmp_path, name):
    run = {"turns": [{"text": "Q?"}, {"text": "A."}], "hits": [{"body": "S."}, {"body": "T."}]}
    row = {"answer": "The reference.", "key.name": "k", "run": run}
    content = {
        "rows.jsonl": json.dumps(row),
        "rows.json": json.dumps({"cases": [row]}),
        "rows.csv": f'Title\nanswer,key.name,Run\nThe reference.,k,"{run}"\n',
    }[name]
    mapping = {"question": "run.turns.0.text", "answer": "run.turns.-1.text", "sources": "run.hits.body"}
    (found,) = read(tmp_path, name, content, mapping=mapping | {"custom_id": "key.name"})
    assert (found.custom_id, *gist(found.request)) == ("k", "Q?", "A.", ["S.", "T."])
