"""Finds a quote in a text, and gives its offsets in the original."""

import unicodedata
from array import array
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from upheld.core.schema.request import MatchMode
from upheld.core.schema.result import MatchType

MAX_LENIENT_EDITS = 3

_STRAIGHT_QUOTES = str.maketrans("‘’‚‛“”„‟ς", "''''\"\"\"\"σ")
_CLUSTER = regex.compile(r"(?P<ascii>[!-~]+(?![^\x00-\x7f]))|(?P<space>[\s\0]+)|\X")
_INVISIBLE = regex.compile(r"[\u00ad\u200b\u2060\ufeff]")
# Signs, currencies, percent marks and anything between digits belong to a number, so lenient matching keeps them.
_PART_OF_NUMBER = r"(?<=\d)[^\w\s]+(?=\d)|[-+−–<>≤≥±~.]{1,3}(?= ?\p{Sc}?\d)(?<!\w\.)|[\p{Sc}%‰°]|(?<=\d)\+"
_LENIENT_PIECE = regex.compile(rf"(?P<kept>{_PART_OF_NUMBER}|[^\p{{P}}\p{{S}} ]+)|.", regex.DOTALL)
_WORD_CHARACTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]]"
_MID_TOKEN = regex.compile(
    rf"(?V1)(?<={_WORD_CHARACTER})(?={_WORD_CHARACTER})|(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)"
    r"|(?<=(?<![\w%])[-−.])(?=\p{Sc}?\d)"
)


@dataclass(frozen=True, slots=True)
class Located:
    start: int
    end: int
    match_type: MatchType


class _Rewritten:
    """A rewritten text that remembers where each of its characters came from."""

    def __init__(self, pieces: Iterator[tuple[str, int, int]]) -> None:
        parts: list[str] = []
        self.starts, self.ends = array("l"), array("l")
        for part, start, end in pieces:
            parts.append(part)
            self.starts.extend([start] * len(part))
            self.ends.extend([end] * len(part))
        self.text = "".join(parts)


def _normalised_pieces(text: str) -> Iterator[tuple[str, int, int]]:
    after_space = True
    for match in _CLUSTER.finditer(text):
        start, end = match.span()
        if match["ascii"]:
            yield from ((letter, at, at + 1) for at, letter in enumerate(match[0].lower(), start))
            after_space = False
            continue
        # A whole grapheme at a time, because NFKC joins a letter with its combining marks.
        folded = " " if match["space"] else unicodedata.normalize("NFKC", _INVISIBLE.sub("", match[0]))
        folded = folded.lower().translate(_STRAIGHT_QUOTES)
        if folded := folded.lstrip(" ") if after_space else folded:
            after_space = folded.endswith(" ")
            yield folded, start, end


def _lenient_pieces(normalised: _Rewritten) -> Iterator[tuple[str, int, int]]:
    previous_end, previous_digit = 0, False
    for match in _LENIENT_PIECE.finditer(normalised.text):
        if not match["kept"]:
            continue
        if previous_digit and match.start() > previous_end and match[0][0].isdigit():
            # Without this gap, "1 5" would match "15".
            yield " ", normalised.starts[previous_end], normalised.ends[previous_end]
        for at in range(*match.span()):
            yield normalised.text[at], normalised.starts[at], normalised.ends[at]
        previous_end, previous_digit = match.end(), match[0][-1].isdigit()


def normalise(text: str) -> str:
    return "".join(part for part, _, _ in _normalised_pieces(text)).rstrip(" ")


def _word_breaks(text: str) -> set[int]:
    """Where spaces fall, counted in letters and digits, so that two spellings can be compared."""
    breaks, letters = set[int](), 0
    for word in regex.sub(r"[\p{P}\p{S}]", "", normalise(text)).split():
        breaks.add(letters := letters + len(word))
    return breaks


class QuoteFinder:
    """Searches one text; its normalised forms are built once, on first need."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._normalised: _Rewritten | None = None
        self._lenient: _Rewritten | None = None

    def find(self, quote: str, mode: MatchMode = "strict") -> Located | None:
        if not any(character.isalnum() for character in quote):
            return None
        for at in occurrences(self._text, quote):
            if self._is_whole(at, at + len(quote)):
                return Located(at, at + len(quote), "exact")
        self._normalised = self._normalised or _Rewritten(_normalised_pieces(self._text))
        for start, end in self._places(self._normalised, normalise(quote)):
            return Located(start, end, "normalized")
        if mode == "lenient":
            self._lenient = self._lenient or _Rewritten(_lenient_pieces(self._normalised))
            wanted = _Rewritten(_lenient_pieces(_Rewritten(_normalised_pieces(quote)))).text
            breaks = _word_breaks(quote)
            for start, end in self._places(self._lenient, wanted):
                if len(breaks ^ _word_breaks(self._text[start:end])) <= MAX_LENIENT_EDITS:
                    return Located(start, end, "lenient")
        return None

    def _places(self, rewritten: _Rewritten, wanted: str) -> Iterator[tuple[int, int]]:
        for at in occurrences(rewritten.text, wanted):
            start, end = rewritten.starts[at], rewritten.ends[at + len(wanted) - 1]
            if self._is_whole(start, end):
                yield start, end

    def _is_whole(self, start: int, end: int) -> bool:
        """False where a match cuts a word or number: "30" in "300", or "5 °C" in "-5 °C"."""
        return not (_MID_TOKEN.match(self._text, start) or _MID_TOKEN.match(self._text, end))


def occurrences(text: str, wanted: str) -> Iterator[int]:
    at = text.find(wanted) if wanted else -1
    while at >= 0:
        yield at
        at = text.find(wanted, at + 1)
