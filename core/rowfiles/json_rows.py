"""JSON Lines, and JSON: an array of rows, rows one after another, or arrays of rows inside an object."""

import itertools
import re
from collections.abc import Iterator
from typing import TextIO

from upheld.core.errors import RequestError
from upheld.core.rowfiles.mapping import fields_named
from upheld.core.rowfiles.reading import BLOCK_BYTES, OVERSIZE_FACTOR, Parsed, Reading, unreadable
from upheld.core.schema.columns import column_name

NOT_SPACE = re.compile(r"\S")
STRING = r'"(?:[^"\\]++|\\.)*+"'
SCALAR = re.compile(rf'{STRING}|[^\s,:"\[\]{{}}]++(?=.)', re.DOTALL)
TO_BRACKET = re.compile(rf'(?:[^"\[\]{{}}]++|{STRING})*+(?:(?P<opening>[\[{{]++)|(?P<closing>[\]}}]))?', re.DOTALL)
# An object with one of these is a row, whatever arrays it holds.
ROW_FIELDS = frozenset({"answer", "claims", "messages", "question", "sources", "custom_id"})
# Under any other key, an array holds rows only if its first has a column for the answer.
ROWS_KEYS = frozenset({"results", "rows", "data", "records", "examples", "samples", "testcases", "test_cases"})
DEEPEST_WRAPPER = 4


def read_json_lines(text: TextIO, reading: Reading) -> Iterator[Parsed | None]:
    for number in itertools.count(1):
        if not (line := text.readline(reading.row_bytes + 2)):
            return
        yield reading.decode(number, line.rstrip("\n")) if line.strip() else None
        while line and not line.endswith("\n"):
            line = text.readline(BLOCK_BYTES)


def read_json(text: TextIO, reading: Reading) -> Iterator[Parsed]:
    """Where brackets or quotes do not pair up, nobody can tell where the next row starts, so the file is refused."""
    document = _Document(text, reading)
    while opening := document.stream.peek():
        if opening == "[":
            yield from (document.row() for _ in document.stream.items("[]"))
        elif opening == "{":
            yield from document.row_or_wrapper()
        else:
            yield document.row()


class _Document:
    def __init__(self, text: TextIO, reading: Reading) -> None:
        self.stream = _Stream(text, reading.row_bytes * OVERSIZE_FACTOR)
        self._reading = reading
        self._has_row_field = False

    def row(self) -> Parsed:
        self.stream.peek()
        return self._reading.decode(self.stream.line, self.stream.value())

    def row_or_wrapper(self) -> Iterator[Parsed]:
        line, whole = self.stream.line, self.stream.preview(self._reading.row_bytes)
        row = self._reading.decode(line, whole) if whole else Parsed(line, {}, self._reading.too_large())
        if whole and self._fields(row) & ROW_FIELDS:
            self.stream.value()
            yield row
            return
        found = self._has_row_field = False
        for inner in self._rows_in_object(1):
            found = True
            yield inner
        if self._has_row_field or not found:
            yield row

    def _rows_in_object(self, depth: int) -> Iterator[Parsed]:
        for _ in self.stream.items("{}"):
            key = self.stream.value().strip('"')
            self.stream.expect(":")
            is_row_field = bool(fields_named([key], self._reading.mapping) & ROW_FIELDS)
            self._has_row_field |= is_row_field and depth == 1
            if self.stream.peek() == "[" and not is_row_field:
                yield from self._rows_in_array(key)
            elif self.stream.peek() == "{" and not is_row_field and depth < DEEPEST_WRAPPER:
                yield from self._rows_in_object(depth + 1)
            else:
                self.stream.value()

    def _rows_in_array(self, key: str) -> Iterator[Parsed]:
        holds_rows = column_name(key) in ROWS_KEYS
        for position in self.stream.items("[]"):
            if position and not holds_rows:
                self.stream.value()
                continue
            row = self.row()
            # A first row that cannot be read must not hide the others.
            holds_rows = holds_rows or bool(self._fields(row) & {"answer", "claims", "messages"}) or _is_broken(row)
            if holds_rows:
                yield row

    def _fields(self, row: Parsed) -> set[str]:
        return fields_named(row.columns, self._reading.mapping)


def _is_broken(row: Parsed) -> bool:
    return row.error is not None and row.error.code != "invalid_request"


class _Stream:
    """A window on a JSON text that may be larger than memory. It finds where values end, without parsing them."""

    def __init__(self, text: TextIO, longest_value: int) -> None:
        self._text = text
        self._longest_value = longest_value
        self._window = ""
        self._at = 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is not a space; empty at the end."""
        while not (found := NOT_SPACE.search(self._window, self._at)):
            self._advance(len(self._window))
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found.group()

    def expect(self, marks: str) -> str:
        if not (mark := self.peek()) or mark not in marks:
            raise self._fault(f"expecting {' or '.join(map(repr, marks))}")
        self._at += 1
        return mark

    def items(self, brackets: str) -> Iterator[int]:
        """Stops before each item of an array or object, which the caller then takes."""
        self.expect(brackets[0])
        for position in itertools.count():
            if self.peek() == brackets[1]:
                self._at += 1
                return
            yield position
            if self.expect(f",{brackets[1]}") != ",":
                return

    def value(self) -> str:
        if self.peek() in ",:]}":
            raise self._fault("expecting a value")
        if not (text := self.preview(self._longest_value)):
            raise self._fault("a bracket or quote is not closed, or a row is far too large")
        self._advance(self._at + len(text))
        return text

    def preview(self, longest: int) -> str:
        """The value that starts here, without taking it. Empty if it does not end in time."""
        while (end := self._end_of_value(min(len(self._window), self._at + longest + 1))) is None:
            if len(self._window) - self._at > longest or not self._read_more():
                return ""
        return self._window[self._at : end]

    def _end_of_value(self, stop: int) -> int | None:
        if self._window[self._at] not in "[{":
            scalar = SCALAR.match(self._window, self._at, stop)
            return scalar.end() if scalar else None
        at, depth = self._at, 0
        while (step := TO_BRACKET.match(self._window, at, stop)) and step.lastgroup:
            at, depth = step.end(), depth + (len(step["opening"]) if step["opening"] else -1)
            if not depth:
                return at
        return None

    def _fault(self, cause: str) -> RequestError:
        return unreadable("invalid_json", f"Line {self.line} is not valid JSON: {cause}.")

    def _advance(self, to: int) -> None:
        self.line += self._window.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        # Doubling keeps the repeated tries at one long row linear in its size.
        more = self._text.read(max(BLOCK_BYTES, len(self._window) - self._at))
        self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)
