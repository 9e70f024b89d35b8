"""Headings that have no markup, as in text taken from a web page or a PDF."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import regex

from upheld.core.text.blocks import Block
from upheld.core.text.ranges import Range
from upheld.core.text.sentences import unwrapped_lines

_MOST_WORDS = 6
_CLAUSE_NUMBER = regex.compile(r"^\d{1,2}(?:\.\d{1,2})*\.? ")
_ENDS_A_SENTENCE = regex.compile(r"(?r)[.!?][\"”’)]?$")
_HOLDS_A_SENTENCE = regex.compile(r"[.!?][\"”’)]?(?:\s|$)")


def looks_like_a_heading(line: str) -> bool:
    """A few words with no closing punctuation."""
    words = _CLAUSE_NUMBER.sub("", line)
    return (
        (words[-1].isalpha() or (words.isupper() and words.endswith(")")))
        and words[0].isupper()
        and not ("\n" in words or ":" in words)
        and len(words.split()) <= _MOST_WORDS
    )


def cut_at_headings(text: str, paragraph: Block) -> Iterator[Block]:
    """A heading may have no blank line round it. Between sentences, it cannot be a line of a list or an address."""
    start, end = paragraph.range
    is_after_sentence = True
    for line, below in pairwise(one.trimmed(text) for one in unwrapped_lines(text, paragraph.range)):
        content = line.of(text)
        if is_after_sentence and content and looks_like_a_heading(content) and _HOLDS_A_SENTENCE.search(text, *below):
            if start < line.start:
                yield replace(paragraph, range=Range(start, line.start).trimmed(text))
            yield Block("heading", line)
            start = below.start
        is_after_sentence = bool(_ENDS_A_SENTENCE.search(content))
    yield replace(paragraph, range=Range(start, end))
