"""Which sources no longer apply: flagged by the caller, or said by a source to be withdrawn or replaced."""

from collections.abc import Sequence

import regex

from upheld.core.language import LEXICON
from upheld.core.schema.request import Source
from upheld.core.sources.passage import Passage
from upheld.core.text.words import read_terms

_CUES = frozenset(read_terms(LEXICON.entries["supersession_cues"]))
_SELF_WITHDRAWN = LEXICON.pattern("self_withdrawn")
_WITHDRAWN_TAG = LEXICON.pattern("withdrawn_tags")
_REPLACES = LEXICON.pattern("replaces")
_IS_WITHDRAWN = LEXICON.pattern("is_withdrawn")
_EARLIER = LEXICON.pattern("earlier_versions")
_EDITION = regex.compile(
    r"(?i)\b(?:(?:version|edition|revision|issue|release|rev\.?) ?|v)(\d+(?:\.\d+)*)"
    r"|\b((?:19|20)\d\d|(?<=\p{L} )\d+\.\d+)\b"
)
_PART = LEXICON.pattern("part_of_document")
_OPENING_PASSAGES = 2


def find_superseded(sources: Sequence[Source], passages: Sequence[Passage]) -> tuple[frozenset[int], set[Passage]]:
    """The sources that are superseded whole, and every passage that is, with its source or with its section."""
    found = {at for at, source in enumerate(sources) if source.superseded or _WITHDRAWN_TAG.search(source.title or "")}
    openings: dict[int, list[str]] = {at: [] for at in range(len(sources))}
    notices = []
    for passage in passages:
        is_opening = len(openings[passage.source]) < _OPENING_PASSAGES
        if is_opening:
            openings[passage.source].append(passage.text)
        if _CUES.isdisjoint(passage.terms):
            continue
        if _SELF_WITHDRAWN.search(passage.text) or (is_opening and _WITHDRAWN_TAG.search(passage.text)):
            found.add(passage.source)
        elif notice := _REPLACES.search(passage.text) or _IS_WITHDRAWN.search(passage.text):
            notices.append((passage.source, notice["old"]))
    sections: set[tuple[int, str]] = set()
    if notices:
        editions = [_editions(source, openings[at]) for at, source in enumerate(sources)]
        for author, mention in set(notices):
            named = {at for at in _named(mention, author, sources, editions) if at != author}
            if part := _PART.match(mention):
                sections |= {(at, part["name"]) for at in named}
            else:
                found |= named
    outdated = {passage for passage in passages if passage.source in found}
    for source, name in sections:
        own = [passage for passage in passages if passage.source == source]
        # A section that cannot be found may be any of the source.
        outdated.update(_section(own, name) or own)
    return frozenset(found), outdated


def is_newer_edition(source: Source, than: Source) -> bool:
    """Of one document, by the version or year that each goes by."""
    return _title_words(source) == _title_words(than) and _is_older(_editions(than, []), _editions(source, []))


def _section(passages: list[Passage], name: str) -> list[Passage]:
    """What stands under a heading of that name or, in a source without one, what speaks of it."""
    terms = read_terms(name).keys()
    headed = [one for one in passages if any(terms <= above.terms.keys() for above in one.above)]
    return headed or [one for one in passages if not terms.isdisjoint(one.terms)]


def _editions(source: Source, opening: list[str]) -> set[str]:
    """The version numbers and years that a source goes by."""
    version = f"v{source.version}" if source.version and source.version[0].isdigit() else source.version
    own = [regex.split(r"(?i)replac|supersed", text)[0] for text in opening]
    return _edition_numbers(f"{version or ''} {source.title or ''}") or _edition_numbers(" ".join(own))


def _edition_numbers(text: str) -> set[str]:
    return {match[1] or match[2] for match in _EDITION.finditer(text)}


def _named(mention: str, author: int, sources: Sequence[Source], editions: list[set[str]]) -> list[int]:
    """The sources that a notice means: by id, title or edition, or as earlier versions of its own document."""
    terms, numbers = read_terms(mention).keys(), _edition_numbers(mention) - editions[author]
    own_title = _title_words(sources[author])
    named = []
    for at, source in enumerate(sources):
        title = _title_words(source)
        related = not title or not own_title or bool(title & (own_title | terms))
        by_id = (
            len(source.id) > 2 and not source.id.isalpha() and regex.search(rf"\b{regex.escape(source.id)}\b", mention)
        )
        by_title = len(title) > 1 and title <= terms and title != own_title
        by_edition = related and bool(numbers & editions[at])
        earlier = (
            bool(title)
            and title == own_title
            and _EARLIER.search(mention)
            and _is_older(editions[at], editions[author])
        )
        if by_id or by_title or by_edition or earlier:
            named.append(at)
    return named


def _title_words(source: Source) -> set[str]:
    return set(read_terms(_EDITION.sub("", source.title or "")))


def _is_older(editions: set[str], than: set[str]) -> bool:
    def newest(numbers: set[str]) -> list[int]:
        return max([int(part[:9]) for part in number.split(".")] for number in numbers)

    return bool(editions and than) and newest(editions) < newest(than)
