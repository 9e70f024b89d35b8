"""An opening "Yes" or "No". It rests on what follows it, and goes when that changes."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from upheld.core.repair.layout import Layout, Sentence
from upheld.core.repair.quoting import LABEL
from upheld.core.text.ranges import Range
from upheld.core.text.words import read_terms

_REPLY = regex.compile(
    rf"(?i)(?:{LABEL.pattern})?(?P<all>(?P<opens>[*_]*)(?P<words>(?:yes|yeah|yep|absolutely|correct|no|nope)"
    r"(?P<closes>[*_]*)(?:[,.:;!]+| ?[—–] ?| - |$)(?P<closes>[*_]*) *))"
)


class Opening(NamedTuple):
    sentence: Sentence
    words: Range
    """Within the sentence."""
    is_bare: bool
    """Whether the sentence says no more, as in "Yes, you can."."""

    @property
    def ground(self) -> Sentence:
        """The sentence that says why."""
        return self.sentence.after if self.is_bare and self.sentence.after else self.sentence


def read_openings(layout: Layout) -> Iterator[Opening]:
    """An answer to several questions can have one for each."""
    for sentence in layout.sentences:
        if sentence.part.kind in ("paragraph", "item", "heading") and (reply := _REPLY.match(sentence.text)):
            # Emphasis that runs on past the reply stays open.
            words = Range(*reply.span("all" if any(reply.captures("closes")) else "words"))
            yield Opening(sentence, words, not read_terms(sentence.text[words.end :]))
