"""A document in no particular format. Its strings are text, never markup: each writer escapes them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Style = Literal["strong", "em", "del"]
Tone = Literal["passed", "contradicted", "flagged", "undecided"]

_BREAKS = re.compile("[\v\f\x1c-\x1f\x85\u2028\u2029]")
# Control codes, what XML forbids, and the overrides that would show "30" as "03".
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff\u202d\u202e]")


def printable(text: str) -> str:
    """One character for one, so that offsets still hold."""
    return _UNPRINTABLE.sub("\ufffd", _BREAKS.sub(" ", text))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


@dataclass(frozen=True, slots=True)
class Styled:
    style: Style
    content: Sequence["Inline"]


@dataclass(frozen=True, slots=True)
class CodeSpan:
    text: str


@dataclass(frozen=True, slots=True)
class NoteMark:
    """Refers to a footnote, from 1. It shows as the footnote's `label`, if that has one."""

    number: int
    label: str | None = None


@dataclass(frozen=True, slots=True)
class Footnote:
    """A document's footnotes either all have a `label`, or are counted in the order of their first marks."""

    text: str
    label: str | None = None


@dataclass(frozen=True, slots=True)
class Flag:
    """A remark of Upheld's own on a claim."""

    text: str
    tone: Tone


# A newline in a string is a line break.
Inline = str | Styled | CodeSpan | NoteMark | Flag
Inlines = Sequence[Inline]


@dataclass(frozen=True, slots=True)
class Heading:
    level: int
    content: Inlines


@dataclass(frozen=True, slots=True)
class Paragraph:
    content: Inlines


@dataclass(frozen=True, slots=True)
class CodeBlock:
    text: str
    language: str = ""


@dataclass(frozen=True, slots=True)
class Quote:
    blocks: Sequence["Block"]


@dataclass(frozen=True, slots=True)
class Item:
    """`number` is as the author typed it, and None in a bulleted list."""

    number: str | None
    blocks: Sequence["Block"]


@dataclass(frozen=True, slots=True)
class ItemList:
    items: Sequence[Item]


@dataclass(frozen=True, slots=True)
class Table:
    header: Sequence[Inlines]
    rows: Sequence[Sequence[Inlines]]


@dataclass(frozen=True, slots=True)
class Divider:
    pass


Block = Heading | Paragraph | CodeBlock | Quote | ItemList | Table | Divider


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    blocks: Sequence[Block]
    footnotes: Sequence[Footnote] = field(default_factory=list)
