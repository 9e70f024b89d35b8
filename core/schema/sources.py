"""Sources as retrievers give them, to the fields of a `Source`.

Documents of LangChain and LlamaIndex are known by their shape, so that neither library is imported.
"""

import json
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

LONGEST_TITLE = 2_000
SOURCE_FIELDS = frozenset({"id", "text", "title", "url", "version", "superseded"})
TEXT_KEYS = ("text", "page_content", "pageContent", "content")
ID_KEYS = ("id", "chunk_id", "doc_id", "document_id")
TITLE_KEYS = ("title", "file_name", "source")
URL_KEYS = ("url", "source")
LIKE_SUPERSEDED = re.compile("super[sc]e+d(?!es)", re.IGNORECASE)


def as_list(sources: object) -> list[Any]:
    # Text, mappings and pydantic models can all be iterated, but each is one source.
    single = isinstance(sources, str | bytes | Mapping | BaseModel)
    return list(sources) if isinstance(sources, Iterable) and not single else [sources]


def plain_sources(sources: Iterable[Any]) -> list[Any]:
    """What is neither text, a document nor a record is left as it is, for validation to accept or refuse."""
    read = [(_read_document(source), source) for source in sources]
    documents = [document for document, _ in read if document]
    # Chunks of one file often share an id. Positions for all keep "[2]" meaning the second source.
    if len({str(document["id"]) for document in documents if document["id"] not in (None, "")}) < len(documents):
        for document in documents:
            del document["id"]
    return [document or _read_other(source) for document, source in read]


def _read_document(source: Any) -> dict[str, Any] | None:
    match source:
        case (document, Real()):  # From LangChain's searches "with score", which may be numpy's float.
            return _read_document(document)
        case {"node": {"text": _} as node}:
            return _read_document(node)
        case Mapping() if not source.keys() <= SOURCE_FIELDS:
            return _read_fields(source)
        case object(page_content=text, metadata=metadata):
            return _document(getattr(source, "id", None), text, metadata)
        case object(node_id=node_id, metadata=metadata, get_content=get_content):
            return _document(node_id, get_content(), metadata)
    return None


def _read_fields(source: Mapping[str, Any]) -> dict[str, Any] | None:
    text = next((source[key] for key in TEXT_KEYS if isinstance(source.get(key), str)), None)
    if text is None:
        return None
    own = {key: value for key, value in source.items() if value is not None}
    # Ignored like other keys, a misspelt flag would let outdated text support a claim.
    if any(value is True and key != "superseded" and LIKE_SUPERSEDED.search(str(key)) for key, value in own.items()):
        raise ValueError("the flag for an outdated source is spelt `superseded`")
    metadata = own["metadata"] if isinstance(own.get("metadata"), Mapping) else {}
    return _document(next((own[key] for key in ID_KEYS if key in own), None), text, {**metadata, **own})


def _document(source_id: object, text: object, labels: Mapping[str, Any]) -> dict[str, Any]:
    titles = (str(labels[key])[:LONGEST_TITLE] for key in TITLE_KEYS if labels.get(key))
    urls = (url for key in URL_KEYS if (url := str(labels.get(key))).startswith(("http://", "https://")))
    version = labels.get("version")
    return {
        "id": source_id,
        "text": text,
        "title": next(titles, None),
        "url": next(urls, None),
        "version": None if version is None else str(version),
        "superseded": labels.get("superseded") or False,
    }


def _read_other(source: Any) -> Any:
    if isinstance(source, str):
        return {"text": source}
    if not isinstance(source, Mapping) or source.keys() <= SOURCE_FIELDS:
        return source
    try:
        record = json.dumps(to_jsonable_python(source), ensure_ascii=False)
    except (PydanticSerializationError, ValueError):
        raise ValueError("a record holds a value that JSON cannot, or is nested too deeply") from None
    return {"text": record, "superseded": source.get("superseded") is True}
