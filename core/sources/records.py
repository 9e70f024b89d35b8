"""Passages of JSON: each object's fields together, under its path and the names of the records that hold it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import regex

from upheld.core.sources.excerpt import Excerpt
from upheld.core.sources.json_tree import Node, decode, unescaped
from upheld.core.sources.passage import LONGEST_PASSAGE_CHARS, Cell, Context, Passage, Table
from upheld.core.sources.rows import row_passage, row_passages
from upheld.core.sources.tool_calls import ARGUMENT_KEYS, RESULT_KEYS, read_tool_call
from upheld.core.text.markup import plain
from upheld.core.text.ranges import Range

_WORD_BOUNDARY = regex.compile(r"_+|(?<=\p{Ll}{2})(?=\p{Lu})|(?<=\p{Ll})(?=\p{Lu}\p{Ll}{2})")
# The fields that say which record this is, best first.
_NAMING_FIELDS = [
    regex.compile(rf"(?i){names}")
    for names in (
        "(?:full |display )?name|title",
        r"(?!last )\w+ name",
        r"(?:(?!phone)\w+ )?(?:id|number)|sku|reference",
    )
]
_ID_KEY = regex.compile(r".*\d{3}|\d+$")
_HOLDS_STRUCTURE = regex.compile(r"""\s*+[\[{]+\s*+["']|.*\n.*\n""")
_FLAGS: dict[str, Literal["true", "false", "null"]] = {"true": "true", "false": "false", "null": "null", "none": "null"}
_FLAG_WORDS = {"true": "yes", "false": "no", "null": "unknown"}
_LONGEST_VALUE_CHARS = 90
_LONGEST_NAME_CHARS = 80
_MOST_MERGED_FIELDS = 8
_MOST_ABOVE = 3


@dataclass(frozen=True)
class RecordReader:
    excerpt: Excerpt
    read_text: Callable[[Excerpt, Context], Iterator[Passage]]
    """Reads a long string, which may hold prose, a table or more JSON."""

    def read_all(self, root: Node, context: Context) -> Iterator[Passage]:
        is_single = len(root.children) == 1 and root.children[0].children
        return self.read(root.children[0] if is_single else root, context)

    def read(self, node: Node, context: Context, table: Table | None = None) -> Iterator[Passage]:
        """`table` is the one that the node shares with its siblings, if it has any."""
        if node.kind == "object":
            yield from self._object(node, context, table)
        elif node.kind == "array":
            table = table or Table(context.label, is_json=True)
            for cell in self._listed(node, ""):
                yield row_passage(self.excerpt.source, [cell], context)
            for child in node.children:
                if not self._is_short(child):
                    yield from self.read(child, context, table)
        else:
            yield from self.read_text(self.excerpt.decoded(unescaped(self.excerpt.text, node.content)), context)

    def _object(self, node: Node, context: Context, siblings: Table | None) -> Iterator[Passage]:
        fields = node.children
        if called := read_tool_call(self.excerpt.text, node):
            call, name = called
            context = replace(context, label="", tool_call=call)
            heading = context.passage(self.excerpt, name.range, call.wording, "heading")
            context = replace(context, above=(heading,))
            fields = [field for field in fields if field is not name]
            yield heading
        cells, nested = self._cells(fields, merges=siblings is not None and not called)
        if siblings and _ID_KEY.match(node.key) and all(cell.value != node.key for cell in cells):
            cells.insert(0, Cell(self.excerpt.locate(node.range), "id", node.key[:_LONGEST_NAME_CHARS]))
        naming = _naming(cells)
        table = siblings or Table(context.label, is_json=True)
        cells = [
            replace(cell, column=table.columns.setdefault(cell.name, len(table.columns)))
            for cell in sorted(cells, key=lambda cell: cell is not naming)
        ]
        rows = list(row_passages(self.excerpt.source, cells, context, table))
        yield from rows
        if naming:
            # In a list, the record's name stands for the path so far.
            context = replace(context, label="") if siblings else context
            context = _within(
                context, replace(row_passage(self.excerpt.source, cells[:1], context), part_of=rows[0].row)
            )
        keyed = Table(context.label, is_json=True)
        result = next((field for field in nested if called and field.key.lower() in RESULT_KEYS), None)
        for field in nested:
            if field.kind == "object" and _ID_KEY.match(field.key):
                yield from self.read(field, context, keyed)
            elif field is result:
                yield from self.read(field, self._asked_about(fields, field, context))
            else:
                yield from self.read(field, replace(context, label=_path(context.label, field.key)))

    def _asked_about(self, fields: list[Node], result: Node, context: Context) -> Context:
        """A result that does not name its record is about the one that the arguments name."""
        arguments = next((field.children for field in fields if field.key.lower() in ARGUMENT_KEYS), [])
        naming = _naming(self._cells(arguments, merges=False)[0])
        if not naming or (result.kind == "object" and _naming(self._cells(result.children, merges=False)[0])):
            return context
        return _within(context, row_passage(self.excerpt.source, [naming], context))

    def _cells(self, fields: list[Node], merges: bool) -> tuple[list[Cell], list[Node]]:
        """The fields that fit in a row, and the rest. With `merges`, a small object's fields become columns too."""
        cells, nested = [], []
        for field in fields:
            name = _words(field.key)
            if self._is_short(field):
                cells += self._scalar(field, name)
            elif field.kind == "array" and all(map(self._is_short, field.children)):
                cells += self._listed(field, name)
            elif merges and self._is_small_object(field):
                for child in field.children:
                    headers = (name, _words(child.key))
                    cells += [replace(cell, headers=headers) for cell in self._scalar(child, " ".join(headers))]
            else:
                nested.append(field)
        return cells, nested

    def _is_small_object(self, node: Node) -> bool:
        is_small = node.kind == "object" and len(node.children) <= _MOST_MERGED_FIELDS
        return is_small and not _ID_KEY.match(node.key) and all(map(self._is_short, node.children))

    def _is_short(self, node: Node) -> bool:
        if node.kind != "string":
            return not node.children
        value = decode(self.excerpt.text, node.content)
        return len(value) <= _LONGEST_VALUE_CHARS and not _HOLDS_STRUCTURE.match(value)

    def _scalar(self, node: Node, name: str) -> list[Cell]:
        value = plain(decode(self.excerpt.text, node.content)) if node.kind in ("string", "literal") else "none"
        flag = _FLAGS.get(value.lower()) if node.kind == "literal" else None
        return (
            [Cell(self.excerpt.locate(node.range), name, _FLAG_WORDS[flag] if flag else value, flag)] if value else []
        )

    def _listed(self, array: Node, name: str) -> list[Cell]:
        """An array's short values, joined."""
        cells: list[Cell] = []
        for cell in (cell for child in array.children if self._is_short(child) for cell in self._scalar(child, name)):
            if cells and len(cells[-1].value) < LONGEST_PASSAGE_CHARS // 2:
                cells[-1] = Cell(Range(cells[-1].range.start, cell.range.end), name, f"{cells[-1].value}, {cell.value}")
            else:
                cells.append(cell)
        return cells


def _words(key: str) -> str:
    return plain(_WORD_BOUNDARY.sub(" ", key))[:_LONGEST_NAME_CHARS]


def _path(label: str, key: str) -> str:
    return f"{label} {_words(key)}".strip()[-_LONGEST_NAME_CHARS:]


def _naming(cells: list[Cell]) -> Cell | None:
    named = (cell for names in _NAMING_FIELDS for cell in cells if not cell.flag and names.fullmatch(cell.name))
    return min(named, key=lambda cell: bool(cell.headers), default=None)


def _within(context: Context, name: Passage) -> Context:
    """The outermost records and the nearest say enough of where a field is."""
    return replace(context, above=(*context.above[: _MOST_ABOVE - 1], name))
