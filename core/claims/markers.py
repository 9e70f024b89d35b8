"""Citation markers: where they are, and which source each names."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from upheld.core.language import LEXICON
from upheld.core.schema.request import Source
from upheld.core.text.markup import INLINE_CODE
from upheld.core.text.ranges import Range

_NOUN = LEXICON.source("source_nouns")
_SEPARATOR = r"\s*(?:[,;，&]\s*(?:and\s)?|\sand\s|\sor\s)\s*"
_MARKER = regex.compile(
    rf"{INLINE_CODE.pattern}(*SKIP)(*FAIL)"
    r"|(?:<sup>)?\[(?P<square>[^\[\]\n]{1,300})\](?:\((?P<link>[^()\s]{1,2000})\))?(?:</sup>)?"
    r"|【(?:\d{1,3}:(?P<from_zero>\d{1,3})|(?P<square>[^【】†\n]{1,300}))(?:†(?P<label>[^【】\n]{0,100}))?】"
    r"|##(?P<square>\d{1,3})\$\$"
    # After a digit or a unit of one or two letters, a raised figure is a power.
    r"|(?<=[.!?,;:) ]|\p{L}{3})<sup>(?P<square>[\d, ]{1,40})</sup>|(?<=[.!?])(?P<square>[⁰¹²³⁴-⁹]{1,2})"
    r"|\((?P<round>[^()\n]{1,300})\)"
    # "Article 5" and "document 12" are as likely to be part of what is claimed.
    rf"|\b(?P<prose>(?:passage|source|excerpt|snippet)s? #?\d{{1,3}}"
    rf"(?:{_SEPARATOR}(?:{_NOUN} )?\d{{1,2}}\b(?![.,]?\d| ?%))*)(?![\w-]|\.\d)",
    regex.IGNORECASE,
)
_NAMED = regex.compile(rf"(?i)(?:(?:see|from|per|as)(?: also| \w+ed in| in)? )?(?P<noun>{_NOUN})(?:[:#_ -]+|(?=\d))")
_NUMBER_RANGE = regex.compile(r"(\d{1,3}) ?[-–] ?(\d{1,3})")
_PLACE_IN_SOURCE = regex.compile(
    r"(?i),? (?:points?|steps?|pages?|pp?\.?|para(?:graph)?s?|sections?|lines?|§) ?\d[\d.]*(?: ?[-–] ?\d+)?(?=$|[,;])"
)
_ID_SHAPED = regex.compile(r"\d{1,3}|\p{L}{1,12}[-_]?\d{1,6}\w{0,3}")
_FILE_NAME = regex.compile(r"(?i)[\w-]{1,60}\.(?:pdf|docx?|pptx?|xlsx?)")
_CITES_ZERO = regex.compile(rf"(?i)##0\$\$|(?<!\w)\[(?:{_NOUN}[: ]*)?0\]")
_MOST_IN_RANGE = 20


@dataclass(frozen=True, slots=True)
class Marker:
    range: Range
    source: int | None
    """The source's position, from 0; None where no such source exists."""
    in_prose: bool = False
    link: str = ""


class MarkerReader:
    def __init__(self, sources: Sequence[Source], answer: str) -> None:
        self._count = len(sources)
        self._exact = {source.id: position for position, source in enumerate(sources)}
        self._titles = {source.title.casefold(): at for at, source in enumerate(sources) if source.title}
        self._any_case = self._titles | {name.casefold(): position for name, position in self._exact.items()}
        self._numbered = any(source.id.isdecimal() for source in sources)
        # Some products number their sources from 0.
        self._counts_from_zero = "0" not in self._exact and bool(_CITES_ZERO.search(answer))

    def read(self, text: str, within: Range) -> list[Marker]:
        return [
            Marker(Range(*match.span()), source, bool(match["prose"]), match["link"] or "")
            for match in _MARKER.finditer(text, *within)
            for source in self._cited(match)
        ]

    def _cited(self, match: regex.Match[str]) -> list[int | None]:
        """Nothing where the brackets hold more than the names of sources: their words are then part of the claim."""
        label = match["label"] or ""
        if " " in label and not self._is_known(label):
            return []
        if match["from_zero"]:
            return [self._resolve(label) if self._is_known(label) else self._at(int(match["from_zero"]))]
        inside = (match["square"] or match["round"] or match["prose"]).strip().removeprefix("^")
        inside = unicodedata.normalize("NFKC", inside) if inside.isdigit() else inside
        named = _NAMED.match(inside)
        names = [inside] if self._is_known(inside) else list(_names(inside))
        if match["link"] and inside.casefold() in self._titles:
            return []  # a link's words, which the sentence needs
        if match["round"] and not named:
            # "(3)" is a figure and "(tax)" an aside, even where a source has that id.
            is_marker = all(self._names_a_file(name) or self._is_coined_id(name) for name in names)
        elif match["round"] and named and named["noun"].lower().startswith(("article", "id", "ref")):
            is_marker = False
        else:
            is_marker = all(
                self._is_known(name) or _ID_SHAPED.fullmatch(name) or self._names_a_file(name) for name in names
            )
        return list(map(self._resolve, names)) if is_marker else []

    def _is_known(self, name: str) -> bool:
        return name.casefold() in self._any_case

    def _names_a_file(self, name: str) -> bool:
        return bool(_FILE_NAME.fullmatch(name))

    def _is_coined_id(self, name: str) -> bool:
        return name in self._exact and not (name.isdecimal() or name.isalpha())

    def _resolve(self, name: str) -> int | None:
        if name.isdecimal() and self._counts_from_zero:
            return self._at(int(name))
        if self._is_known(name):
            return self._exact.get(name, self._any_case[name.casefold()])
        if (named := _NAMED.match(name)) and name[named.end() :].isdecimal():
            return self._resolve(name[named.end() :])
        return self._at(int(name) - 1) if name.isdecimal() and not self._numbered else None

    def _at(self, position: int) -> int | None:
        return position if 0 <= position < self._count else None


def _names(inside: str) -> Iterator[str]:
    for part in regex.split(_SEPARATOR, _PLACE_IN_SOURCE.sub("", inside)):
        named = _NAMED.match(part)
        # "doc-3" may be an id as it stands; "doc 3" names the source "3".
        name = (part[named.end() :] if named and named[0][-1] in ":# " else part).lstrip("^#")
        ends = _NUMBER_RANGE.fullmatch(name)
        if ends and 0 < int(ends[2]) - int(ends[1]) < _MOST_IN_RANGE:
            yield from map(str, range(int(ends[1]), int(ends[2]) + 1))
        else:
            yield name


def without_markers(text: str, within: Range, markers: Sequence[Marker]) -> str:
    """A marker that is part of the sentence ("passage 2 says") becomes "the source"."""
    parts, start = [], within.start
    for place, in_prose in {marker.range: marker.in_prose for marker in markers}.items():
        parts += [text[start : place.start].rstrip(" "), " the source" if in_prose else ""]
        start = place.end
    return "".join([*parts, text[start : within.end]])
