"""Restoring a dropped qualifier, in the source's words."""

from collections.abc import Iterator

import regex

from upheld.core.language import LEXICON
from upheld.core.repair.edits import edit
from upheld.core.repair.quoting import SENTENCE, end_of_words, in_place_of, is_plain
from upheld.core.schema.result import Claim, Edit
from upheld.core.text.ranges import Range

_AFTER_COMMA = LEXICON.pattern("trails_after_comma")
_TRAILS = LEXICON.pattern("trails")
# At the end of two clauses, a qualifier could be read with the wrong one.
_SECOND_CLAUSE = regex.compile(r";|[—–] |, (?:and|but|so|while|which|whereas|though|although) ")


def qualifier_mends(claim: Claim) -> Iterator[Edit]:
    """The smallest change first."""
    dropped = [one for one in claim.provenance.qualifiers if one.status == "dropped" and one.material]
    if claim.failure_reason != "qualifier_loss" or len(dropped) != 1 or claim.text.rstrip("*_").endswith((":", "|")):
        return
    words, end = " ".join(dropped[0].source_text.split()), end_of_words(claim)
    quotes = [" ".join(span.quote.split()) for span in claim.provenance.spans if span.role == "qualifies"]
    if not is_plain(words):
        return
    if SENTENCE.fullmatch(words):
        stop = "" if regex.search(r"[.!]", claim.text[end - claim.answer_start :]) else "."
        yield edit(Range(claim.answer_end, claim.answer_end), f"{stop} {words}", claim.index, "qualifier_restored")
    elif _can_trail(claim, words):
        phrase = f"{',' if _AFTER_COMMA.match(words) else ''} {words[0].lower()}{words[1:]}"
        yield edit(Range(end, end), phrase, claim.index, "qualifier_restored")
    for quote in quotes:
        if words in quote:
            yield from in_place_of(claim, quote, "qualifier_restored")


def _can_trail(claim: Claim, words: str) -> bool:
    if opener := _AFTER_COMMA.match(words):
        # A second "unless" would read as a limit on the first.
        return opener[0].lower() not in claim.text.lower() and not _SECOND_CLAUSE.search(claim.text)
    return bool(_TRAILS.match(words)) and not regex.search(r", \p{L}", words) and not _SECOND_CLAUSE.search(claim.text)
