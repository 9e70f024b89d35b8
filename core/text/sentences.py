"""Splits a block of prose into sentences, and long sentences into pieces."""

from collections.abc import Iterator

import regex
import sentencex

from upheld.core.language import LEXICON
from upheld.core.text.markup import INLINE_CODE
from upheld.core.text.ranges import Range
from upheld.core.text.words import UNSPACED_SCRIPTS

# A line break ends a sentence unless the text was plainly wrapped there.
_HARD_BREAK = regex.compile(
    rf"(?<![,(\s-]|\b(?:{LEXICON.source('wrapping_words')}))[ \t]*+(?:\r\n|[\r\n\f\u2028\u2029])\s*+(?![\p{{Ll}}(,])"
)
_WRAPPED_LINE = regex.compile(r"(?<=[^\r\n]{60}\w)[ \t]*\r?\n(?![^\r\n:]{1,30}:)")
_WRAPPED_PARAGRAPH = regex.compile(r"[^\r\n]{50}\r?\n\p{Ll}")
_FALSE_END = regex.compile(rf"(?r)\b(?:{LEXICON.source('abbreviations')})\.$")
_WITHIN_INITIALS = regex.compile(r"(?<=\b\p{Lu}\.)\p{Lu}\.")  # the splitter cuts "non-U.S." in two
_MARKER = (
    rf"\[[^\[\]\n]{{1,60}}\](?!\()|【[^】\n]{{1,60}}】|\((?:see )?{LEXICON.source('source_nouns')}[^()\n]{{1,40}}\)"
    r"|##\d{1,3}\$\$|<sup>[^<\n]{1,60}</sup>|\([\w-]{1,60}\.[a-z]{2,4}(?:, [\w. ]{1,20})?\)"
)
_LINKED_MARKER = r"\[\^?\w{0,12}-?\d{1,6}\]\([^()\s]{1,2000}\)"
# Closing emphasis, and markers after the full stop, belong to the sentence before them.
_TRAILING_MARKERS = regex.compile(
    rf"(?i)(?:[*_`]+(?![\w*]))?(?:(?:[ \t]*(?:{_MARKER}|{_LINKED_MARKER}|[⁰¹²³⁴-⁹]))+\.?)?"
)
# At each full stop the splitter reads on to a space, which in Chinese takes time with the square of the length.
_AMID_UNSPACED = regex.compile(rf"(?<=[{UNSPACED_SCRIPTS}]{{2}})\p{{Lo}}(?=[{UNSPACED_SCRIPTS}]{{2}})")
_CUTS = [regex.compile(rf"(?r){cut}") for cut in (r"[.!?]['\"”’)]*\s|[。！？]", r"[;；]|:\s", r",\s|[，、]", r"\s")]


def split_sentences(text: str, block: Range) -> list[Range]:
    sentences: list[Range] = []
    for line in unwrapped_lines(text, block):
        # Same length, so that offsets hold; the splitter would end a sentence at each line break.
        # It would also miss the abbreviation in "**Dr. Bell**".
        flat = regex.sub(r"[\r\n\f\0]|\G[*_]", " ", line.of(text))
        flat = INLINE_CODE.sub(lambda code: regex.sub(r"[.!?](?=[\s`])", "x", code[0]), flat)
        flat = flat if flat.isascii() else _AMID_UNSPACED.sub(" ", flat)
        start = line.start
        for boundary in sentencex.get_sentence_boundaries("en", flat):
            sentence = Range(start, line.start + boundary["end_index"]).trimmed(text)
            if sentence.start >= sentence.end or _FALSE_END.match(text, *sentence):
                continue
            if _WITHIN_INITIALS.match(text, sentence.end):
                continue
            markers = _TRAILING_MARKERS.match(text, sentence.end, line.end)
            start = markers.end() if markers else sentence.end
            sentences.append(Range(sentence.start, start))
        sentences.append(Range(start, line.end).trimmed(text))
    return [sentence for sentence in sentences if any(character.isalnum() for character in sentence.of(text))]


def unwrapped_lines(text: str, block: Range) -> Iterator[Range]:
    """Lines that were only wrapped stay together."""
    start = block.start
    wrapped = _WRAPPED_PARAGRAPH.search(text, *block)
    for line_break in _HARD_BREAK.finditer(text, *block):
        if not (wrapped and _WRAPPED_LINE.match(text, line_break.start())):
            yield Range(start, line_break.start())
            start = line_break.end()
    yield Range(start, block.end)


def split_long(text: str, sentence: Range, limit: int) -> Iterator[Range]:
    """Pieces of at most `limit` characters, cut at the strongest break available."""
    start = sentence.start
    while sentence.end - start > limit:
        cuts = (cut.search(text, start + limit // 4, start + limit) for cut in _CUTS)
        end = next((cut.end() for cut in cuts if cut), start + limit)
        yield Range(start, end).trimmed(text)
        start = end
    yield Range(start, sentence.end).trimmed(text)


def split_lines(text: str, code: Range, limit: int) -> Iterator[Range]:
    """Runs of whole lines, of at most `limit` characters unless one line is longer."""
    start = code.start
    while code.end - start > limit:
        end = text.rfind("\n", start, start + limit) + 1 or text.find("\n", start, code.end) + 1 or code.end
        if text[start:end].strip():
            yield Range(start, end).trimmed(text)
        start = end
    if start < code.end:
        yield Range(start, code.end).trimmed(text)
