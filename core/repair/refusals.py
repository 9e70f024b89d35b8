"""Removals that would leave an answer that misleads, though every sentence left in it is supported."""

from collections.abc import Sequence

import regex

from upheld.core.language import LEXICON
from upheld.core.language.detect import ENGLISH, detect_language
from upheld.core.quantities import read_quantities
from upheld.core.repair.cutting import number_of
from upheld.core.repair.edits import NoRepair
from upheld.core.repair.layout import Layout, Sentence
from upheld.core.repair.quoting import LABEL
from upheld.core.repair.removal import Removed, is_gone
from upheld.core.schema.result import Claim
from upheld.core.text.ranges import Range
from upheld.core.text.sentences import split_sentences
from upheld.core.text.words import read_terms

LOST_ANSWER = "Removing what failed would take away the answer to the question."
LOST_CONDITION = "Removing what failed would take away a condition of what stays."
_OPENS_CONDITION = LEXICON.pattern("opens_condition")
_STATES_CONDITION = LEXICON.pattern("states_condition")
_OBLIGES = LEXICON.pattern("obliges")
_LISTS_CONDITIONS = LEXICON.pattern("lists_conditions")
_PROCEDURE = LEXICON.pattern("names_procedure")
_COLLECTION = LEXICON.pattern("names_collection")
_OPENS_STEP = LEXICON.pattern("opens_step")
_ASKS_FOR_FIGURE = LEXICON.pattern("asks_for_figure")
_TOTAL = regex.compile(r"(?i)\W*(?:grand |sub)?total\b")
_LEAST_LEFT = 1 / 3


def refuse_if_misleading(layout: Layout, removed: Removed, claims: Sequence[Claim], question: str) -> None:
    if detect_language(layout.answer) != ENGLISH:
        raise NoRepair("Claims are removed only from English, where code can tell what depends on them.")
    for sentence, (index, reason) in removed.items():
        if reason == "left_empty":
            continue
        if _is_step(layout, sentence, removed, question):
            raise NoRepair("Removing what failed would take away a step of a procedure.")
        if _is_condition(sentence, removed, claims[index]):
            raise NoRepair(LOST_CONDITION)
    for part in layout.parts:
        lost = any(is_gone(child, removed) for child in part.children)
        if lost and any(_TOTAL.match(row.sentences[0].text) and not is_gone(row, removed) for row in part.children):
            raise NoRepair("Removing what failed would leave a total that does not add up.")
    places = (Range(claim.answer_start, claim.answer_end) for claim in claims)
    claimed = list(dict.fromkeys(sentence for place in places for sentence in layout.overlapping(place)))
    if _loses_the_answer(claimed, removed, question):
        raise NoRepair(LOST_ANSWER)


def _is_step(layout: Layout, sentence: Sentence, removed: Removed, question: str) -> bool:
    part, after = sentence.part, sentence.after
    if part.kind == "code" or sentence.opens_with(_OPENS_STEP):
        return True
    if after and after not in removed and after.opens_with(_OPENS_STEP) and not sentence.leads_in:
        return True
    if part.kind not in ("item", "heading") or sentence not in part.sentences[: 1 + part.sentences[0].is_label]:
        return False
    introduction = part.introduction.text if part.introduction else ""
    if not number_of(layout.answer, part):
        return part.kind == "item" and bool(_PROCEDURE.search(introduction)) and not _COLLECTION.search(introduction)
    # Numbered entries are steps, unless they are introduced, or asked for, as something else.
    return not _COLLECTION.search(introduction) and bool(
        _PROCEDURE.search(f"{introduction} {question}") or not _COLLECTION.search(question)
    )


def _is_condition(sentence: Sentence, removed: Removed, claim: Claim) -> bool:
    part, before = sentence.part, sentence.before
    above = part.introduction if part.kind in ("item", "row") else None
    if above and above not in removed and is_gone(part, removed) and _LISTS_CONDITIONS.search(above.text):
        return True
    if before is None or before in removed:
        return False
    if sentence.opens_with(_OPENS_CONDITION):
        return True
    # Where the sources have nothing like it, the condition was made up.
    if before.part is not part or before.is_label or not claim.provenance.spans:
        return False
    on_the_same = not read_terms(sentence.text).keys().isdisjoint(read_terms(before.text))
    return bool(_STATES_CONDITION.search(sentence.text) or (on_the_same and _OBLIGES.search(sentence.text)))


def _loses_the_answer(claimed: Sequence[Sentence], removed: Removed, question: str) -> bool:
    kept = [sentence for sentence in claimed if sentence not in removed]
    if sum(len(one.text) for one in kept) <= _LEAST_LEFT * sum(len(one.text) for one in claimed):
        return True
    terms = {sentence: read_terms(sentence.text).keys() for sentence in claimed}
    left = {term for sentence in kept for term in terms[sentence]}
    # An answer leads with its point, often in none of the question's words.
    if claimed[0] in removed and question and left.isdisjoint(read_terms(question)):
        return True
    labels = (LABEL.match(sentence.text) for sentence in claimed if sentence in removed)
    if ({term for label in labels if label for term in read_terms(label[0])} & read_terms(question).keys()) - left:
        return True
    parts = [place.of(question) for place in split_sentences(question, Range(0, len(question)))]
    for part in [part for part in parts if "?" in part] or parts[-1:]:
        asked = read_terms(part).keys()
        closest = max(claimed, key=lambda sentence: len(asked & terms[sentence]))
        if closest in removed and (asked & terms[closest]) - left:
            return True
        if _ASKS_FOR_FIGURE.search(part) and _loses_the_figure([claimed[0], closest], kept, removed):
            return True
    return False


def _loses_the_figure(replies: Sequence[Sentence], kept: Sequence[Sentence], removed: Removed) -> bool:
    """Another figure of the same kind is seldom the one that was asked for, so it must be the same figure."""
    given = {figure.text for sentence in replies if sentence in removed for figure in read_quantities(sentence.text)}
    return any(all(figure not in sentence.text for sentence in kept) for figure in given)
