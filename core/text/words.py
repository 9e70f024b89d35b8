"""Words, and the terms that they are matched by."""

import unicodedata
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import regex
import Stemmer

from upheld.core.language import LEXICON

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"(?V1)[{UNSPACED_SCRIPTS}]|\d+(?:[.,]\d+)+|(?i:\b(?:[a-z]{{2}}-[a-z]{{2}}|e-[a-z]+)\b)|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_SCRIPTS}]]+(?:['’]\p{{Latin}}+)?"
)
_MODEL_TOKEN = regex.compile(r"\p{Latin}{1,9}|\d{1,3}|\S")
_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{M}+")
_STOP_WORDS = LEXICON.words("stop_words")
_NEGATIONS = LEXICON.words("negations")
_IRREGULAR = {form: forms[0] for forms in LEXICON.groups("irregular_forms") for form in forms}


class Word(NamedTuple):
    start: int
    end: int
    lower: str
    term: str
    """The stem that the word is matched by; empty for a stop word."""


def read_words(text: str, most: int | None = None) -> list[Word]:
    return [Word(*match.span(), *_forms(match[0])) for match in islice(_WORD.finditer(text), most)]


def read_terms(text: str) -> dict[str, str]:
    """Each term of the text, in order, with a word that it came from."""
    return {term: lower for lower, term in map(_forms, _WORD.findall(text)) if term}


def is_negation(word: Word) -> bool:
    return word.lower in _NEGATIONS or word.lower.endswith("n't")


def estimate_tokens(text: str) -> int:
    return len(_MODEL_TOKEN.findall(text))


def stem(word: str) -> str:
    return _forms(word)[1] or word


@lru_cache(maxsize=50_000)
def _forms(word: str) -> tuple[str, str]:
    lower = unicodedata.normalize("NFKC", word).lower().replace("’", "'")
    if lower in _STOP_WORDS or lower.endswith("n't") or lower.partition("'")[0] in _STOP_WORDS:
        return lower, ""
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFD", lower.replace("-", "")))
    # A stemmer is not thread-safe, and is cheap to make.
    return lower, Stemmer.Stemmer("english", 0).stemWord(_IRREGULAR.get(lower, unaccented))
