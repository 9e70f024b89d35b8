"""Which of a source's words may enter an answer, and where in a claim they go."""

import regex

from upheld.core.schema.result import Claim

LONGEST_QUOTE = 400
LABEL = regex.compile(r"(?:\*\*[^*\r\n]{1,40}(?::\*\*|\*\*:)|(?:[\w'’-]+ ){0,2}[\w'’-]+:) +")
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
