"""Tells English from other languages, well enough to choose a model and a way of reading numbers."""

import regex

from upheld.core.language.lexicon import LEXICON, Lexicon

ENGLISH = "en"
UNKNOWN = "und"

_OTHERS = Lexicon("other")
_COMMON_WORDS = {code: _OTHERS.words(code) for code in _OTHERS.entries}
_FOREIGN_WORDS = frozenset[str]().union(*_COMMON_WORDS.values())
_ENGLISH_WORDS = (
    LEXICON.words("stop_words")
    - _FOREIGN_WORDS
    - {"a", "i", "in", "on", "no", "me", "do", "so", "to", "an", "am", "as", "was", "will"}
)
_WORD = regex.compile(r"\p{Latin}+")
_OTHER_SCRIPT = regex.compile(r"(?V1)[\p{L}--\p{Latin}--\p{Common}]")
_BESIDE_A_WORD = regex.compile(r"\b\p{Latin}+(?=[\s'’]\w)|(?<=\w\s)\p{Latin}+")
_HAN = regex.compile(r"\p{Han}")
_SAMPLE_CHARS = 2_000
_LEAST_SHARE = 0.15


def detect_language(text: str, default: str = ENGLISH) -> str:
    """A language code, or `default` where the text gives no sign either way."""
    sample = text[:_SAMPLE_CHARS]
    words = _WORD.findall(sample)
    english = sum(word.lower() in _ENGLISH_WORDS for word in words)
    if not sample.isascii() and len(_OTHER_SCRIPT.findall(sample)) > (2 if english else 0.5) * len(words):
        return "zh" if _HAN.search(sample) else UNKNOWN
    # Capitalised words are mostly names ("Los Angeles"), which say nothing of the sentence around them.
    ordinary = [word.lower() for at, word in enumerate(words) if word.islower() or (at == 0 and _starts_prose(words))]
    # A function word stands between others; alone in quotes or a cell, it is a code.
    in_prose = {word.lower() for word in _BESIDE_A_WORD.findall(sample)}
    foreign = [word for word in ordinary if word in _FOREIGN_WORDS and word in in_prose]
    accented = sum(not word.isascii() for word in ordinary)
    signs = len(foreign) + accented
    # In records and codes a stray "de" or "el" is chance; in a language, such words are a steady share.
    least = max(2 if default == ENGLISH else 1, _LEAST_SHARE * len(ordinary))
    if signs > 2 * english and signs >= least and len(words) > 2:
        if not foreign:
            return UNKNOWN
        return max(_COMMON_WORDS, key=lambda code: sum(word in _COMMON_WORDS[code] for word in foreign))
    return ENGLISH if english else default


def _starts_prose(words: list[str]) -> bool:
    return any(word.islower() for word in words[1:3])
