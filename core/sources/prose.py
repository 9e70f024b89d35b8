"""Passages of a paragraph, sentence by sentence, and of code, line by line."""

from collections.abc import Iterator
from dataclasses import replace

import regex

from upheld.core.claims.grammar import opens_with_pronoun, resolve_pronoun, subject_of
from upheld.core.sources.excerpt import Excerpt
from upheld.core.sources.passage import LONGEST_PASSAGE_CHARS, Context, Passage
from upheld.core.text.markup import plain
from upheld.core.text.ranges import Range
from upheld.core.text.sentences import split_long, split_sentences

_LINE_LABEL = regex.compile(r"(?:\p{Lu}[\w.'-]{0,20}+ ?){1,4}:(?= )")
_CODE_LINE = regex.compile(r"(?:\\\r?\n|[^\r\n])++")
_FILLER = regex.compile(
    r"(?i)\{[a-z]{3,12}\}|</v>|\[(?:inaudible|crosstalk|laughter|pause)\]|\b(?:u[hm]|erm|mm(?:-hmm)?)\b(?!-)(?: ?,)?"
)
_LOOSE_PUNCTUATION = regex.compile(r"^[ ,.]++| (?=[ ,.?!](?!\w))| (?= )")


def read_sentences(excerpt: Excerpt, block: Range, context: Context) -> Iterator[Passage]:
    text = excerpt.text
    opener: tuple[Passage, ...] = ()
    reading = ""
    for sentence in split_sentences(text, block):
        starts_line = sentence.start == block.start or "\n" in text[max(0, sentence.start - 3) : sentence.start]
        for piece in split_long(text, sentence, LONGEST_PASSAGE_CHARS):
            is_first = starts_line and piece.start == sentence.start
            label = _LINE_LABEL.match(text, *piece) if is_first else None
            if label or (is_first and opener and opener[0].kind == "heading"):
                opener = ()
            written = plain(piece.of(text))
            reading = _without_fillers(written) if context.speaker else _resolved(written, reading)
            if not any(map(str.isalnum, reading)):
                continue
            passage = replace(context, above=context.above + opener).passage(excerpt, piece, reading)
            yield passage
            if label:
                opener = (Context().passage(excerpt, Range(label.start(), label.end() - 1), label[0][:-1], "heading"),)
            elif passage.text.endswith(":") and passage.tokens > 2:
                opener = (passage,)


def read_code(excerpt: Excerpt, body: Range, context: Context) -> Iterator[Passage]:
    """A line that ends in a backslash goes with the next."""
    for line in _CODE_LINE.finditer(excerpt.text, *body):
        for piece in split_long(excerpt.text, Range(*line.span()), LONGEST_PASSAGE_CHARS):
            code = regex.sub(r"\\\r?\n\s*", "", piece.of(excerpt.text))
            if any(map(str.isalnum, code)):
                yield context.passage(excerpt, piece, code, "code")


def _without_fillers(speech: str) -> str:
    return _LOOSE_PUNCTUATION.sub("", _FILLER.sub("", speech)).strip()


def _resolved(sentence: str, previous: str) -> str:
    """With a leading pronoun replaced, where the sentence before names one thing or person only."""
    subject = subject_of(previous) if opens_with_pronoun(sentence) else None
    if not subject or regex.search(r" \p{Lu}\p{Ll}|[\"“]", previous.removeprefix(subject)):
        return sentence
    return resolve_pronoun(sentence, subject) if " " not in subject or regex.search(r".\p{Lu}", subject) else sentence
