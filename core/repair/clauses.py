"""Cutting the aside or closing clause that holds a claim's fault, so that the rest of its sentence can stay."""

from collections.abc import Iterator

import regex

from upheld.core.language import LEXICON
from upheld.core.repair.edits import edit
from upheld.core.repair.quoting import end_of_words
from upheld.core.schema.result import Claim, Edit
from upheld.core.text.ranges import Range
from upheld.core.text.words import read_words

_ASIDE = regex.compile(r" \([^()]{1,200}\)")
_ADDITION = regex.compile(rf"(?:,|;| ?[—–]) ?{LEXICON.source('adds_a_clause')} | because |; ")
_LIMITS = regex.compile(rf"(?i)\b(?:if|when|only|but|{LEXICON.source('states_condition')})\b")
_FEWEST_WORDS_LEFT = 5
_UNSUPPORTED = ("partial_support", "no_support", "figure_not_found", "low_score")


def clause_mends(claim: Claim) -> Iterator[Edit]:
    """Only for what the sources lack: a contradicted clause may be the point of its sentence."""
    faults = (check.claim_text for check in claim.provenance.checks if check.result in ("fail", "abstain"))
    fault = next(filter(None, faults), None)
    if not fault or claim.failure_reason not in _UNSUPPORTED or claim.text.count(fault) != 1 or "|" in claim.text:
        return
    start, end = claim.text.index(fault), end_of_words(claim) - claim.answer_start
    asides = [Range(*aside.span()) for aside in _ASIDE.finditer(claim.text)]
    endings = [Range(joint.start(), end) for joint in _ADDITION.finditer(claim.text)]
    around = [one for one in (*asides, *reversed(endings)) if one.start < start and start + len(fault) <= one.end]
    if around and _can_go(claim.text, around[0]):
        place = Range(claim.answer_start + around[0].start, claim.answer_start + around[0].end)
        yield edit(place, "", claim.index, "clause_removed")


def _can_go(text: str, place: Range) -> bool:
    before, clause = text[: place.start], place.of(text)
    is_balanced = clause.count("(") == clause.count(")") and not any(
        clause.count(mark) % 2 for mark in ("**", "`", '"')
    )
    # "A, B, and C" is a list, and "If A, so B" would lose its main clause.
    is_whole = "," not in before or clause.startswith((" (", " because", ";"))
    return is_balanced and is_whole and len(read_words(before)) >= _FEWEST_WORDS_LEFT and not _LIMITS.search(clause)
