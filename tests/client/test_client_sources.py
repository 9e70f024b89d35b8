"""Sources from other libraries. The stand-ins have the shapes of langchain-core 1.9 and llama-index-core 0.14."""

from pathlib import Path

import numpy
import pytest
from pydantic import BaseModel

from upheld.client import RequestError
from upheld.client.calls import build_request
from upheld.core.schema.request import Source, VerifyRequest


class LangChainDocument(BaseModel):
    id: str | None = None
    metadata: dict = {}
    page_content: str


class LlamaIndexNode(BaseModel):
    id_: str
    metadata: dict = {}
    body: str

    @property
    def node_id(self):
        return self.id_

    def get_content(self, metadata_mode="none"):
        return self.body


def read(sources):
    return build_request(VerifyRequest, sources, answer="Yes.").sources


def test_every_form_gives_its_id_and_text():
    sources = [
        "a",
        {"id": "dict", "text": "b"},
        Source(text="c"),
        LangChainDocument(id="document", page_content="d"),
        (LangChainDocument(id="scored", page_content="e"), numpy.float32(0.9)),
        LangChainDocument(id="dumped", page_content="f").model_dump(),
        LlamaIndexNode(id_="node", body="g"),
    ]
    ids = ["1", "dict", "3", "document", "scored", "dumped", "node"]
    assert [(source.id, source.text) for source in read(iter(sources))] == list(zip(ids, "abcdefg", strict=True))


@pytest.mark.parametrize("one", ["ab", {"text": "ab"}, Source(text="ab"), LangChainDocument(page_content="ab")])
def test_a_single_source_needs_no_list(one):
    assert read(one) == [Source(id="1", text="ab")]


@pytest.mark.parametrize("ids", [["guide", "guide"], ["2", None]])
def test_documents_take_positions_unless_each_has_its_own_id(ids):
    assert [source.id for source in read(LangChainDocument(id=one, page_content="a") for one in ids)] == ["1", "2"]


def test_metadata_gives_the_labels_and_nothing_else_is_sent():
    web = {"title": "Refunds", "source": "https://example.test/r", "version": 3, "superseded": True, "owner": object()}
    sources = [LlamaIndexNode(id_="web", body="a", metadata=web), {"page_content": "b", "id": "file"}]
    sources[1]["metadata"] = {"source": Path("kb/r.pdf"), "title": ""}
    assert read(sources) == [
        Source(id="web", text="a", title="Refunds", url="https://example.test/r", version="3", superseded=True),
        Source(id="file", text="b", title="kb/r.pdf"),
    ]


@pytest.mark.parametrize("wrong", [object(), Path("policy.txt"), b"text", {"title": "No text"}, None])
def test_anything_else_is_refused_by_position(wrong):
    with pytest.raises(RequestError) as refused:
        read(["fine", wrong])
    assert refused.value.field.startswith("sources.1")
