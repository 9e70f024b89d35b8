"""Recognises a JSON object that records a tool's call, and whether the call failed."""

import regex

from upheld.core.sources.json_tree import Node, decode
from upheld.core.sources.passage import ToolCall

ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "params")
RESULT_KEYS = ("result", "output", "response", "content")
_NAME_KEYS = ("tool", "tool_name", "toolname", "function")
_EMPTY = ("", "null", "none", "false", "0")
_FAILED_STATUS = regex.compile(
    r"(?i)error|fail(?:ed|ure)?|denied|rejected|declined|forbidden|unauthori[sz]ed|timeout|timed.out|[45]\d\d"
)
_WAITING = regex.compile(r"(?i)pending|queued|awaiting|(?:needs|requires)[ _-]")
_ERROR_TEXT = regex.compile(r"(?i)\s*+(?:\w*(?:error|exception)\b ?[:-]|error\b|failed\b|traceback\b)")
_LONGEST_CHARS = 80


def read_tool_call(text: str, record: Node) -> tuple[ToolCall, Node] | None:
    """The call, and the field that names the tool."""
    fields = _fields(record)
    has_arguments = any(key in fields for key in ARGUMENT_KEYS)
    name = next((fields[key] for key in (*_NAME_KEYS, *["name"] * ("arguments" in fields)) if key in fields), None)
    result = next((fields[key] for key in RESULT_KEYS if key in fields), None)
    if not name or name.kind != "string" or not (has_arguments or result or "error" in fields):
        return None
    error = _failure(text, record) or (_failure(text, result) if result else "")
    is_answered = bool(result or error or "status" in fields)
    statuses = (_value(text, status) for node in (record, result) if node and (status := _fields(node).get("status")))
    return ToolCall(_value(text, name), error, is_answered, next(filter(_WAITING.match, statuses), "")), name


def _fields(record: Node) -> dict[str, Node]:
    return {child.key.lower(): child for child in record.children}


def _value(text: str, node: Node) -> str:
    """A scalar's text, or an object's or array's first message."""
    if node.kind in ("string", "literal"):
        return " ".join(decode(text, node.content).split())[:_LONGEST_CHARS]
    return _value(text, _fields(node).get("message", node.children[0])) if node.children else ""


def _failure(text: str, node: Node) -> str:
    """What the node says went wrong; empty if nothing did."""
    if node.kind == "string":
        return _value(text, node) if _ERROR_TEXT.match(_value(text, node)) else ""
    values = {key.replace("_", ""): _value(text, child) for key, child in _fields(node).items()}
    for key in ("error", "errors", "errormessage", "exception", "iserror"):
        if values.get(key, "").lower() not in _EMPTY:
            return "error" if values[key].lower() == "true" else values[key]
    for key in ("status", "statuscode"):
        if _FAILED_STATUS.fullmatch(values.get(key, "")):
            return f"status {values[key]}"
    return "not successful" if any(values.get(key, "").lower() == "false" for key in ("ok", "success")) else ""
