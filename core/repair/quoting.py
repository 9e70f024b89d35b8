"""Which of a source's words may enter an answer, and where in a claim they go."""

from collections.abc import Iterator

import regex

from upheld.core.language import LEXICON
from upheld.core.repair.edits import EditReason, edit
from upheld.core.schema.result import Claim, Edit
from upheld.core.text.ranges import Range
from upheld.core.text.words import read_terms

LONGEST_QUOTE = 400
LABEL = regex.compile(r"(?:\*\*[^*\r\n]{1,40}(?::\*\*|\*\*:)|(?:[\w'’-]+ ){0,2}[\w'’-]+:) +")
SENTENCE = regex.compile(r"\p{Lu}.{10,}[.!]")
_LEANS = LEXICON.pattern("leans_on_previous")
# The source's sentence replaces a claim only if it says most of what the claim did.
_SAYS_THE_SAME = 0.5
# A source's links, tags and layout would become the answer's own.
_NOT_PLAIN = regex.compile(r"[\[\]<>{}|`*_#\\\p{C}\u2028\u2029]|://|www\.")


def is_plain(text: str) -> bool:
    return 0 < len(text) <= LONGEST_QUOTE and not _NOT_PLAIN.search(text)


def end_of_words(claim: Claim) -> int:
    """The offset before the claim's closing punctuation, emphasis and citation markers."""
    text = claim.text.rstrip(" .!*_")
    for citation in reversed(claim.citations):
        text = text.removesuffix(citation.marker).rstrip(" .!*_")
    return claim.answer_start + len(text)


def source_mends(claim: Claim, question: str | None) -> Iterator[Edit]:
    """The sentence that contradicts the claim, in the claim's place."""
    quotes = [" ".join(span.quote.split()) for span in claim.provenance.spans if span.role == "contradicts"]
    # The rest of the answer may have held the asker's own figure against the wrong one.
    if claim.failure_reason in ("number_mismatch", "date_mismatch") and any(map(str.isdigit, question or "")):
        return
    if claim.verdict == "contradicted" and len(quotes) == 1 and not claim.text.rstrip("*_").endswith((":", "|")):
        yield from in_place_of(claim, quotes[0], "source_quoted")


def in_place_of(claim: Claim, quote: str, reason: EditReason) -> Iterator[Edit]:
    if not (is_plain(quote) and SENTENCE.fullmatch(quote)) or _LEANS.match(quote) or claim.text[0].islower():
        return
    said = read_terms(claim.text).keys()
    if len(said & read_terms(quote).keys()) >= _SAYS_THE_SAME * len(said):
        start, end = label.end() if (label := LABEL.match(claim.text)) else 0, end_of_words(claim)
        # Emphasis that the replaced words open is closed after them.
        opened = "**" * (claim.text[start : end - claim.answer_start].count("**") % 2)
        yield edit(Range(claim.answer_start + start, end), opened + quote[:-1], claim.index, reason)
