"""A conversation, as OpenAI, Anthropic, Azure, LangChain or Ragas log it, to an answer, a question and sources."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import PydanticCustomError, from_json

from upheld.core.schema.sources import LONGEST_TITLE, TEXT_KEYS, as_list

Message = dict[str, Any]

ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "tool": "tool",
    "function": "tool",
}
BODY_KEYS = frozenset({"content", "tool_calls", "function_call", "refusal"})
CALL_ID_KEYS = ("tool_call_id", "tool_use_id", "call_id", "id")
# Where a built-in tool of the Responses API keeps its result, in the same item as the call.
RESULT_KEYS = ("error", "output", "outputs", "results")
TEXT_TYPES = ("text", "input_text", "output_text")
MEDIA_TYPES = ("image", "image_url", "input_image", "input_audio", "file", "input_file")
REASONING_TYPES = ("reasoning", "thinking", "redacted_thinking")
JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


@dataclass(frozen=True, slots=True)
class Conversation:
    answer: str
    question: str | None
    earlier_replies: list[str]
    sources: list[dict[str, Any]]


def read_messages(messages: Sequence[Message], taken_ids: set[str]) -> Conversation:
    """The sources get ids that are not among `taken_ids`."""
    reader = _Reader()
    for position, message in enumerate(messages):
        try:
            reader.read(message)
        except _Unreadable as fault:
            raise _refusal(f"messages.{position}", str(fault)) from None
    if not reader.replies:
        raise _refusal("messages", "has no assistant text to check")
    # Documents come first and system text last, since a marker such as [1] may mean a position.
    sources = [
        source | {"id": source_id}
        for kind, found in reader.sources.items()
        for source, source_id in zip(found, _free_ids(kind, taken_ids), strict=False)
    ]
    question = "\n\n".join(reader.user_turns[: reader.turns_answered])
    return Conversation(reader.replies[-1], question or None, reader.replies[:-1], sources)


def is_message(value: object) -> bool:
    return isinstance(value, dict) and role_of(value) is not None and not BODY_KEYS.isdisjoint(_unwrapped(value))


def role_of(message: Message) -> str | None:
    return ROLES.get(str(message.get("role", message.get("type"))).lower())


def text_of(message: Message) -> str:
    """An assistant's words in one message, or nothing if it cannot be read."""
    try:
        return read_messages([message], set()).answer
    except PydanticCustomError:
        return ""


class _Unreadable(Exception):
    """Its text follows the message's position in a refusal, and so holds no content."""


class _Reader:
    def __init__(self) -> None:
        self.user_turns: list[str] = []
        self.turns_answered = 0
        self.replies: list[str] = []
        self.sources: dict[str, list[dict[str, Any]]] = {"document": [], "tool": [], "system": []}
        self._open_calls: dict[str, Message] = {}
        self._without_id = Counter[str]()

    def read(self, message: Message) -> None:
        message = _unwrapped(message)
        role = role_of(message)
        if role is None:
            if "role" in message or not (self._read_tool_use(message) or _type(message) in REASONING_TYPES):
                raise _Unreadable("needs a role: system, developer, user, assistant or tool")
        elif BODY_KEYS.isdisjoint(message):
            raise _Unreadable("has no content")
        elif role == "tool":
            self._read_tool_message(message)
        else:
            self._read_turn(role, message)

    def _read_turn(self, role: str, message: Message) -> None:
        if role == "assistant":
            self._without_id["results"] = self._without_id["calls"]
        text = self._read_blocks(_blocks(message.get("content") or message.get("refusal")))
        for call in (*_objects(message.get("tool_calls")), *_objects(message.get("function_call"))):
            self._open(call)
        self._read_retrieved(_first(message, "retrieval_context", "retrievalContext", "context"))
        if not text.strip():
            return
        if role == "system":
            self._add("system", text)
        elif role == "user":
            self.user_turns.append(text)
        else:
            self.replies.append(text)
            self.turns_answered = len(self.user_turns)

    def _read_retrieved(self, retrieved: object) -> None:
        """Azure and DeepEval keep a turn's passages in the turn."""
        for passage in as_list(retrieved.get("citations") if isinstance(retrieved, dict) else retrieved):
            if isinstance(passage, dict):
                self._add("document", _first(passage, *TEXT_KEYS), passage.get("title"))
            else:
                self._add("document", passage)

    def _read_blocks(self, blocks: list[Message]) -> str:
        """Takes in the tools and documents, and returns the text."""
        texts = []
        for block in blocks:
            if _type(block) in ("document", "search_result"):
                self._add("document", _document_text(block), block.get("title"))
            elif not self._read_tool_use(block):
                texts.append(block)
        return _text(texts)

    def _read_tool_message(self, message: Message) -> None:
        match message.get("content"):
            case [{"type": "tool_result"}, *_] as results:
                for result in _objects(results):
                    self._read_tool_use(message | result)
            case content:
                self._close(message, content)

    def _read_tool_use(self, item: Message) -> bool:
        kind = _type(item)
        if kind.endswith(("tool_result", "_call_output")):
            self._close(item, _first(item, "tool_result", "output", "content"))
        elif kind.endswith(("tool_use", "_call")):
            self._open(item)
            if (result := _first(item, *RESULT_KEYS)) is not None:
                self._close(item | {"is_error": bool(item.get("error"))}, result)
        else:
            return False
        return True

    def _open(self, call: Message) -> None:
        for wrapper in ("tool_call", "function", "custom"):
            if isinstance(call.get(wrapper), dict):
                call = call | call[wrapper]
        self._open_calls[self._key(call, "calls")] = call

    def _close(self, message: Message, result: object) -> None:
        call = self._open_calls.pop(self._key(message, "results"), {})
        name = call.get("name") or message.get("name") or _type(call).removesuffix("_call") or None
        arguments = _first(call, "arguments", "input", "args", "queries", "code")
        failed = message.get("is_error") or message.get("status") in ("error", "failed")
        parts = {"tool": json.dumps(name, ensure_ascii=False), "arguments": _as_json(arguments or {})}
        parts["error" if failed else "result"] = _as_json(_readable(result))
        self._add("tool", "{" + ", ".join(f'"{key}": {value}' for key, value in parts.items()) + "}", name)

    def _key(self, item: Message, side: str) -> str:
        if call_id := _first(item, *CALL_ID_KEYS):
            return f"id {call_id}"
        # Without ids, as in Ragas, results come in the order of their turn's calls.
        self._without_id[side] += 1
        return f"position {self._without_id[side]}"

    def _add(self, kind: str, text: object, title: object = None) -> None:
        if isinstance(text, str) and text.strip():
            self.sources[kind].append({"text": text, "title": str(title)[:LONGEST_TITLE] if title else None})


def _unwrapped(message: Message) -> Message:
    if "role" not in message and isinstance(message.get("data"), dict):  # LangChain's messages_to_dict.
        return {"type": message.get("type"), **message["data"]}
    return message


def _type(item: Message) -> str:
    return str(item.get("type", ""))


def _first(item: Message, *keys: str) -> Any:
    return next((item[key] for key in keys if item.get(key) is not None), None)


def _objects(value: Any) -> list[Message]:
    items = value if isinstance(value, list) else [] if value is None else [value]
    if not all(isinstance(item, dict) for item in items):
        raise _Unreadable("has content or a tool call that is neither text nor an object")
    return items


def _blocks(content: object) -> list[Message]:
    items = content if isinstance(content, list) else [] if content is None else [content]
    return _objects([{"type": "text", "text": item} if isinstance(item, str) else item for item in items])


def _text(blocks: list[Message]) -> str:
    pieces: list[str] = []
    after_citation = False
    for block in blocks:
        if _type(block) in MEDIA_TYPES + REASONING_TYPES:
            continue
        if not isinstance(text := _first(block, "text", "refusal"), str):
            # Skipping it could leave a part of the answer unchecked.
            raise _Unreadable("has a block of content that is not text, media, a document or a tool's")
        # Anthropic cuts a sentence into blocks around each citation.
        cited = bool(block.get("citations"))
        pieces += [text] if not pieces or cited or after_citation else ["\n\n", text]
        after_citation = cited
    return "".join(pieces)


def _document_text(block: Message) -> object:
    match block:
        case {"source": {"type": "text", "data": text}}:
            return text
        case {"source": {"content": content}} | {"content": content}:
            return _text(_blocks(content))
    return None


def _readable(result: object) -> object:
    """A tool's result without its media and opaque parts, and as one text where it is only blocks of text."""
    if not (isinstance(result, list) and result and all(isinstance(block, dict) for block in result)):
        return result
    if all(_is_media(block) or (_type(block) in TEXT_TYPES and "text" in block) for block in result):
        return _text(result)
    kept = (block for block in result if not _is_media(block))
    return [{key: value for key, value in block.items() if key != "encrypted_content"} for block in kept]


def _is_media(block: Message) -> bool:
    # A tool's own records may have "type": "file" too.
    return _type(block) in MEDIA_TYPES and not block.keys().isdisjoint({"source", "data", "image_url", "file_data"})


def _as_json(value: object) -> str:
    """Text that is JSON is kept as written, so that no figure is rounded; only its escapes are undone."""
    if isinstance(value, str):
        try:
            from_json(value, allow_inf_nan=False)
        except (ValueError, TypeError):
            pass
        else:
            return JSON_STRING.sub(lambda text: json.dumps(json.loads(text[0]), ensure_ascii=False), value.strip())
    return json.dumps(value, ensure_ascii=False)


def _free_ids(kind: str, taken: set[str]) -> Iterator[str]:
    return (name for number in itertools.count(1) if (name := f"{kind}-{number}") not in taken)


def _refusal(field: str, fault: str) -> PydanticCustomError:
    return PydanticCustomError("messages", "{field} {fault}", {"field": field, "fault": fault})
