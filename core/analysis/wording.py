"""Compares a claim with a passage word by word: copies, and copies with one thing changed."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

import regex

from upheld.core.analysis.evidence import leans_on_previous, restriction_after
from upheld.core.analysis.grounding import Grounding
from upheld.core.claims.grammar import ANAPHORS, AUXILIARIES, PREPOSITIONS
from upheld.core.claims.statement import Statement
from upheld.core.language import LEXICON
from upheld.core.sources.passage import Passage
from upheld.core.text.words import Word, is_negation, read_terms, read_words, stem

_SIGNIFICANT_MARKS = regex.compile(r"[\p{Sc}\p{Sm}%°?？]|(?<!\w)[-−–](?=\d)")
_DISPUTES = LEXICON.pattern("disputes")
_NEGATING_PREFIXES = LEXICON.words("negating_prefixes")
_ANTONYMS: dict[str, set[str]] = defaultdict(set)
for _first, _second in LEXICON.groups("antonyms"):
    _ANTONYMS[stem(_first)].add(stem(_second))
    _ANTONYMS[stem(_second)].add(stem(_first))
_NEGATION_REACH = 4
_TITLE_REACH = len("# ")
_MAY_REVERSE = LEXICON.words("implicit_negations") | {
    "only",
    "unless",
    "until",
    "if",
    "without",
    "except",
    "but",
    "yet",
}
_OPENS_CONDITION = {"if", "when", "provided", "must", "who"}
_NEAR_COPY = 0.6


class Difference(NamedTuple):
    kind: Literal["negation", "antonym", "name"]
    claimed: str
    found: str


def is_copy(grounding: Grounding) -> bool:
    statement, anchor = grounding.statement, grounding.anchor
    text = statement.reading if statement.form == "reply" else statement.text
    return not anchor.label and _signature(text, read_words(text)) == _signature(anchor.text, anchor.words)


def stands_alone(grounding: Grounding) -> bool:
    """Whether nothing around a copy, or around its original, could change its meaning."""
    statement, anchor = grounding.statement, grounding.anchor
    surroundings = [passage.text for passage in (*anchor.above, anchor.previous, anchor.following) if passage]
    context = "" if statement.form == "reply" else statement.context
    context_terms = read_terms(context).keys()
    named = statement.all_terms.keys() | grounding.request.question.asserted_terms
    # A heading that the answer leaves out may be a scope in a form that no rule knows. One at the very top is a title.
    unread = [above for above in anchor.above if not above.terms.keys() <= named and above.range.start > _TITLE_REACH]
    return not (
        restriction_after(anchor)
        or any(map(_DISPUTES.search, surroundings))
        or any(above.kind == "sentence" and not above.terms.keys() <= context_terms for above in anchor.above)
        or (leans_on_previous(anchor) and anchor.words[0].lower in ANAPHORS - {"there"})
        or not context_terms <= grounding.anchor_terms | grounding.request.question.terms.keys()
        or negated_terms(read_words(context))
        or unread
    )


def _signature(text: str, words: Sequence[Word]) -> tuple[list[str], list[str]]:
    """Its words in order. Where a lone "is" stands is left out: in a question turned round, that was a guess."""
    kept = [word.lower for word in words if word.lower not in ("a", "an", "the")]
    kept = [part for word in kept for part in (("can", "not") if word == "cannot" else (word,))]
    if sum(word in AUXILIARIES for word in kept) == 1:
        kept.sort(key=AUXILIARIES.__contains__)
    return kept, _SIGNIFICANT_MARKS.findall(text)


def near_copy_difference(grounding: Grounding) -> Difference | None:
    """The claim follows its best match except for a negation, an antonym or a name."""
    statement, anchor = grounding.statement, grounding.anchor
    if statement.form != "sentence" or statement.context or statement.text.endswith("?") or len(statement.terms) < 2:
        return None
    if anchor.cells or anchor.text.endswith("?") or len(statement.terms) < _NEAR_COPY * len(anchor.terms):
        return None
    difference = opposition(statement, anchor, grounding.anchor_terms)
    if not difference or grounding.share_held(set(anchor.terms)) < 0.5:
        return None
    for other in grounding.evidence.ranked:
        around = grounding.terms_around(other)
        if statement.terms.keys() <= around and not opposition(statement, other, around):
            return None
    both = read_terms(f"{difference.claimed} {difference.found}").keys()
    are_linked = difference.kind == "name" and any(both <= pick.terms.keys() for pick in grounding.evidence.picks)
    return None if are_linked else difference


def opposition(statement: Statement, passage: Passage, passage_terms: set[str]) -> Difference | None:
    """The one way in which a near copy opposes the passage, with the words on each side."""
    missing = [word for word in statement.words if word.term and word.term not in passage_terms]
    ours, theirs = negated_terms(statement.words), negated_terms(passage.words)
    if not missing:
        flipped = (ours ^ theirs) & statement.terms.keys() & passage.terms.keys()
        # With a negation on each side, or an "only" or "unless", the two may say the same thing differently.
        if len(flipped) == 1 and not (ours and theirs) and _is_plain(statement.words, passage.words, *flipped):
            return Difference("negation", statement.text, passage.text)
        return _loosened_condition(statement, passage)
    if ours != theirs & statement.terms.keys():
        return None
    spare = [word for word in passage.words if word.term and word.term not in statement.terms]
    for word in spare if len(missing) == 1 and len(statement.terms) > 2 else ():
        if are_opposites(missing[0], word) and _same_place(statement.words, missing, passage.words, [word], 1):
            return Difference("antonym", missing[0].lower, word.lower)
    if (
        all(statement.text[word.start].isupper() and word.start for word in missing)
        and len(statement.terms) > len(missing) + 1
    ):
        for run in _name_runs(passage.text, spare):
            if _same_place(statement.words, missing, passage.words, run, 2) and run[0].lower[0] != missing[0].lower[0]:
                claimed = statement.text[missing[0].start : missing[-1].end]
                return Difference("name", claimed, passage.text[run[0].start : run[-1].end])
    return None


def _loosened_condition(statement: Statement, passage: Passage) -> Difference | None:
    """ "If A and B" copied as "if A or B". Outside a condition, or under a negation, the two may mean the same."""
    ours, theirs = ([word.lower for word in words] for words in (statement.words, passage.words))
    changed = [at for at, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]]
    if len(ours) != len(theirs) or len(changed) != 1 or any(map(is_negation, passage.words)):
        return None
    (at,) = changed
    is_condition = not _OPENS_CONDITION.isdisjoint(ours[:at])
    return Difference("antonym", "or", "and") if is_condition and (ours[at], theirs[at]) == ("or", "and") else None


def are_opposites(first: Word, second: Word) -> bool:
    short, long = sorted((first.lower, second.lower), key=len)
    prefixed = len(short) > 4 and long.endswith(short) and long.removesuffix(short).rstrip("-") in _NEGATING_PREFIXES
    return prefixed or second.term in _ANTONYMS.get(first.term, ())


def negated_terms(words: Sequence[Word]) -> set[str]:
    """The first content word after each negation."""
    negated = set()
    for at, word in enumerate(words):
        if is_negation(word):
            following = (later.term for later in words[at + 1 : at + 1 + _NEGATION_REACH] if later.term)
            negated.add(next(following, ""))
    return negated


def _is_plain(claim: Sequence[Word], passage: Sequence[Word], term: str) -> bool:
    everything = [*claim, *passage]
    ours = list(dict.fromkeys(word.term for word in claim if word.term))
    theirs = list(dict.fromkeys(word.term for word in passage if word.term in ours))
    return (
        not any(word.lower in _MAY_REVERSE for word in everything if word.term not in ours)
        and sum(word.term == term for word in everything) == 2
        and [one for one in ours if one in theirs] == theirs
    )


def _name_runs(text: str, words: Sequence[Word]) -> list[list[Word]]:
    runs: list[list[Word]] = []
    for word in words:
        if word.start and text[word.start].isupper():
            if runs and word.start == runs[-1][-1].end + 1:
                runs[-1].append(word)
            else:
                runs.append([word])
    return runs


def _same_place(claim: list[Word], ours: list[Word], passage: list[Word], theirs: list[Word], reach: int) -> bool:
    """Whether two runs of words have the same words before them, and neither has been added to."""

    def around(words: list[Word], run: list[Word]) -> tuple[list[str], str]:
        first, last = words.index(run[0]), words.index(run[-1])
        after = words[last + 1].lower if last + 1 < len(words) else ""
        return [word.lower for word in words[max(first - reach, 0) : first]], after

    (our_before, our_after), (their_before, their_after) = around(claim, ours), around(passage, theirs)
    is_run = claim.index(ours[-1]) - claim.index(ours[0]) == len(ours) - 1
    return is_run and our_before == their_before and (our_after in (their_after, "") or our_after in PREPOSITIONS)
