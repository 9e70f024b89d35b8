"""Finds and parses JSON, with offsets. It may be cut off at either end, or be written as Python prints it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import regex

from upheld.core.sources.excerpt import Piece
from upheld.core.text.ranges import Range

_STRING = r""""(?P<text>(?:[^"\\]++|\\.)*+)(?:"|\\?\Z)|'(?P<text>(?:[^'\\\n]++|\\.)*+)'"""
_TOKEN = regex.compile(
    rf"(?s)[\s,\ufeff]*+(?P<token>(?:{_STRING})(?P<is_key>\s*+:)?|[{{}}\[\]]"
    r"|(?:-?\d[\d.]*+(?:[eE][-+]?\d++)?|[Tt]rue|[Ff]alse|null|None|NaN|-?Infinity)(?=\s*+(?:[,}\]]|\Z)))"
)
_OPENING = regex.compile(
    r"""\A[\s\ufeff]*+(?=[\[{])|(?:[\[{]\s{0,40}+){1,8}+(?=(["'])[^"'\n]{1,80}+\1 ?:)|(?<!\\)(?="[^"\n]{1,80}+" ?:)"""
)
_STARTS_LINE = regex.compile(r"(?r)(?:^|[\n:>])[ \t\ufeff]{0,40}")
_ENDS_LINE = regex.compile(r"[ \t]*+(?:[\r\n<]|\Z)")
_ESCAPE = regex.compile(r"(?is)(?:\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|\\u[\da-f]{4})|\\.")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": " ", "f": " "}
_KEYS_OF_A_FRAGMENT = 3
_DEEPEST = 40


@dataclass(eq=False)
class Node:
    kind: Literal["object", "array", "string", "literal"]
    key: str
    range: Range
    """From the key to the end of the value; for an object or array, to its opening bracket."""
    content: Range
    """A scalar's value, without quotes."""
    children: list["Node"] = field(default_factory=list)


@dataclass(frozen=True)
class Json:
    range: Range
    root: Node
    """An array of the top-level values: JSON Lines has several."""


def find_json(text: str, place: Range) -> Iterator[Json]:
    """JSON that stands by itself. A small object inside a sentence stays part of that sentence."""
    start = place.start
    while start < place.end and (opening := _OPENING.search(text, start, place.end)):
        found, keys = _parse(text, Range(opening.start(), place.end))
        end = found.range.end
        is_whole = not keys and found.root.children and not text[end : place.end].strip()
        opens_itself = opening.end() > opening.start() or text.startswith(("{", "["), opening.start())
        stands_alone = opens_itself and _STARTS_LINE.match(text, 0, opening.start()) and _ENDS_LINE.match(text, end)
        if is_whole or keys >= _KEYS_OF_A_FRAGMENT or (keys and stands_alone):
            yield found
        start = max(end, opening.start() + 1)


def _parse(text: str, place: Range) -> tuple[Json, int]:
    """As much as is JSON, and how many keys that holds."""
    root = Node("array", "", place, place)
    stack = [root]
    key, key_start, keys = "", None, 0
    end = done = place.start
    is_fragment = False
    while token := _TOKEN.match(text, done, place.end):
        start, mark = token.start("token"), token["token"]
        if (
            len(stack) == 1
            and root.children
            and not is_fragment
            and mark not in ("{", "[", "]", "}")
            and not token["is_key"]
        ):
            break
        if token["is_key"] and key_start is not None:
            break
        done = token.end()
        if token["is_key"]:
            if len(stack) == 1:  # the object's opening was cut off
                is_fragment = True
                stack.append(Node("object", "", Range(start, done), Range(start, done)))
                root.children.append(stack[-1])
            key, key_start, keys = decode(text, Range(*token.span("text"))), start, keys + 1
            continue
        end = done
        if mark in ("}", "]"):
            del stack[max(1, len(stack) - 1) :]
        else:
            whole = Range(start if key_start is None else key_start, end)
            node = _node(token, key, whole)
            is_container = mark in ("{", "[")
            if is_container and len(stack) > _DEEPEST:
                node = stack[-1]  # what lies deeper is read as part of this level
            else:
                stack[-1].children.append(node)
            stack += [node] * is_container
        key, key_start = "", None
    return Json(Range(place.start, end), root), keys


def _node(token: regex.Match[str], key: str, whole: Range) -> Node:
    if token["text"] is not None:
        return Node("string", key, whole, Range(*token.span("text")))
    mark = token["token"]
    return Node(
        "object" if mark == "{" else "array" if mark == "[" else "literal", key, whole, Range(*token.span("token"))
    )


def decode(text: str, content: Range) -> str:
    return "".join(piece for piece, _ in unescaped(text, content))


def unescaped(text: str, content: Range) -> Iterator[Piece]:
    done = content.start
    for escape in _ESCAPE.finditer(text, *content):
        yield text[done : escape.start()], Range(done, escape.start())
        if len(escape[0]) == 2:
            character = _ESCAPED.get(escape[0][1], escape[0][1])
        else:
            # An escape may spell half a surrogate pair, which is not text.
            character = bytes.fromhex(escape[0].lower().replace("\\u", "")).decode("utf-16-be", errors="replace")
        yield character, Range(*escape.span())
        done = escape.end()
    yield text[done : content.end], Range(done, content.end)
