"""Words that narrow a statement with no cue such as "only" or "if", and that show only once a claim cuts them out."""

from collections.abc import Iterator, Set
from itertools import groupby, takewhile

import regex

from upheld.core.analysis.qualifiers.attached import Attached
from upheld.core.claims.grammar import DETERMINERS, PREPOSITIONS
from upheld.core.language import LEXICON
from upheld.core.sources.passage import Passage
from upheld.core.text.words import Word, is_negation, read_terms, read_words

_NARROWING = LEXICON.words("narrowing_words")
_IDLE = LEXICON.pattern("idle_phrases")
_NOT_MODIFIERS = _NARROWING | DETERMINERS | PREPOSITIONS
_VERBS = frozenset(read_terms(LEXICON.entries["verbs"]))
# A capital after the first word is a name's, and a name narrows nothing.
_MODIFIERS = regex.compile(r"(?:(?:^\p{Lu}|\p{Ll})[\p{Ll}-]* )+")
_LONGEST_PHRASE, _LONGEST_MODIFIER = 12, 2
_PUNCTUATION = frozenset(",;:()—–")


def cut_phrases(carrier: Passage, clause: str, stated: Set[str]) -> Iterator[Attached]:
    """ "Free at participating dealers" loses a modifier in "free at dealers", and a phrase in "free"."""
    words = read_words(clause)
    runs = [list(run) for _, run in groupby(words, lambda word: word.term in stated)]
    for at, run in enumerate(runs):
        if run[0].term in stated:
            continue
        cut = (at and _phrase(clause, run)) or (at + 1 < len(runs) and _modifier(clause, run, runs[at + 1][0]))
        if cut:
            yield Attached("scope", clause[cut[0].start : cut[-1].end], carrier, carrier, "phrase")


def _phrase(clause: str, run: list[Word]) -> list[Word]:
    if run[0].lower not in _NARROWING or _IDLE.match(clause, run[0].start):
        return []
    phrase: list[Word] = []
    for word in run:
        if word.lower == "and" or (phrase and not _PUNCTUATION.isdisjoint(clause[phrase[-1].end : word.start])):
            break
        phrase.append(word)
    while phrase and not phrase[-1].term:
        phrase.pop()
    is_whole = len(phrase) > 1 and not (phrase[-1] is run[-1] and clause.startswith(" ", run[-1].end))
    return phrase if is_whole and len(phrase) <= _LONGEST_PHRASE else []


def _modifier(clause: str, run: list[Word], noun: Word) -> list[Word]:
    modifier = list(takewhile(lambda word: word.term, reversed(run)))[::-1]
    if not 0 < len(modifier) <= _LONGEST_MODIFIER or not all(map(_may_modify, modifier)):
        return []
    return modifier if _MODIFIERS.fullmatch(clause, modifier[0].start, noun.start) and noun.lower.isalpha() else []


def _may_modify(word: Word) -> bool:
    is_verb = word.term in _VERBS and not word.lower.endswith(("ed", "ing"))
    return not (is_verb or is_negation(word) or word.lower in _NOT_MODIFIERS)


def is_modifier(phrase: Attached) -> bool:
    return phrase.text.partition(" ")[0].lower() not in _NARROWING
