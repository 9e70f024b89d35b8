"""Passages of a JSON source: fields under their paths, with false and null kept apart."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import regex

from upheld.core.sources.passage import LONGEST_PASSAGE_CHARS, Cell, Passage, Table
from upheld.core.sources.rows import row_passages
from upheld.core.text.ranges import Range
from upheld.core.text.sentences import split_long, split_sentences
from upheld.core.text.words import plain

_TOKEN = regex.compile(r'(?P<string>"(?:[^"\\]++|\\.)*+")(?P<is_key>\s*:)?|[{}\[\]]|[^\s,{}\[\]]+', regex.DOTALL)
_CHARACTER = regex.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", regex.DOTALL | regex.IGNORECASE)
_WORD_BOUNDARY = regex.compile(r"_+|(?<=\p{Ll}{2})(?=\p{Lu})|(?<=\p{Ll})(?=\p{Lu}\p{Ll}{2})")
_NAMING_FIELD = regex.compile(r"(?i)name|title|id")
_FLAG_WORDS = {"true": "yes", "false": "no", "null": "unknown"}
_LONGEST_VALUE_CHARS = 90
_LONGEST_NAME_CHARS = 80


@dataclass
class _Object:
    label: str
    parent: "_Object | None"
    is_root: bool
    cells: list[Cell] = field(default_factory=list)
    texts: list[tuple[str, Range]] = field(default_factory=list)
    name: tuple[Passage, ...] = ()


def is_json(text: str) -> bool:
    """Whether the text is a JSON object or array, or one of them on each line."""
    body = text.lstrip("\ufeff \t\r\n")
    return body.startswith(("{", "[")) and (_parses(body) or all(map(_parses, filter(str.strip, body.split("\n")))))


def _parses(text: str) -> bool:
    try:
        return isinstance(json.loads(text, strict=False), dict | list)
    except (ValueError, RecursionError):
        return False


def read_record(source: int, text: str) -> Iterator[Passage]:
    tables: dict[tuple[int, str], tuple[Table, dict[str, int]]] = {}
    for record in _read_objects(text):
        table, columns = tables.setdefault((id(record.parent), record.label), (Table(record.label), {}))
        record.cells = [replace(cell, column=columns.setdefault(cell.name, len(columns))) for cell in record.cells]
        inherited = record.parent.name if record.parent else ()
        naming = [cell for cell in record.cells if _NAMING_FIELD.fullmatch(cell.name)][:1]
        if record.is_root:
            # A record's own fields are separate facts; those of a nested object belong together.
            record.name = tuple(row_passages(source, naming, ()))
            yield from record.name
            for cell in record.cells:
                if cell not in naming:
                    yield from row_passages(source, [cell], record.name)
        else:
            record.name = tuple(row_passages(source, naming, (), record.label)) or inherited
            yield from row_passages(source, record.cells, inherited, record.label, table)
        for name, place in record.texts:
            for piece, sentence in _sentences(text, place):
                yield Passage(source, piece, sentence, label=name, above=record.name)


def _read_objects(text: str) -> list[_Object]:
    objects = [_Object("", None, is_root=False)]
    # Each open container: the object that it fills, and for an array, the name that its items go by.
    stack: list[tuple[_Object, str | None]] = [(objects[0], "")]
    key, key_start = "", 0
    for token in _TOKEN.finditer(text, len(text) - len(text.lstrip("\ufeff"))):
        owner, item_name = stack[-1]
        name = key if item_name is None else item_name
        if token["is_key"]:
            key = plain(_WORD_BOUNDARY.sub(" ", _decode(token["string"])))[:_LONGEST_NAME_CHARS]
            key_start = token.start()
        elif token[0] == "{":
            label = f"{owner.label} {name}".strip()[-_LONGEST_NAME_CHARS:]
            objects.append(_Object(label, owner, is_root=len(stack) == 1 and len(objects) == 1))
            stack.append((objects[-1], None))
        elif token[0] == "[":
            stack.append((owner, name))
        elif token[0] in ("}", "]"):
            stack.pop()
        else:
            _add_value(owner, name, token, key_start if item_name is None else None)
    return objects


def _add_value(owner: _Object, name: str, token: regex.Match[str], key_start: int | None) -> None:
    value = plain(_decode(token[0])) if token["string"] else _FLAG_WORDS.get(token[0], token[0])
    last = owner.cells[-1] if owner.cells and key_start is None else None
    if len(value) > _LONGEST_VALUE_CHARS:
        owner.texts.append((name, Range(*token.span())))
    elif last and last.name == name and len(last.value) < LONGEST_PASSAGE_CHARS // 2:
        owner.cells[-1] = Cell(Range(last.range.start, token.end()), name, f"{last.value}, {value}")
    elif value:
        flag = next((flag for flag in ("true", "false", "null") if flag == token[0]), None)
        owner.cells.append(
            Cell(Range(token.start() if key_start is None else key_start, token.end()), name, value, flag)
        )


def _decode(literal: str) -> str:
    # An escape may spell half a surrogate pair, which is not text.
    return str(json.loads(literal, strict=False)).encode(errors="replace").decode()


def _sentences(text: str, literal: Range) -> Iterator[tuple[Range, str]]:
    """The sentences of a long string, with offsets into its escaped form."""
    decoded = _decode(literal.of(text))
    inside = range(literal.start + 1, literal.end)
    starts = list(inside)
    if len(decoded) + 1 != len(inside):
        starts = [match.start() for match in _CHARACTER.finditer(text, inside.start, inside.stop)]
    for sentence in split_sentences(decoded, Range(0, len(decoded))):
        for piece in split_long(decoded, sentence, LONGEST_PASSAGE_CHARS):
            yield Range(starts[piece.start], starts[piece.end]), plain(piece.of(decoded))
