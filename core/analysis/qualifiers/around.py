"""Qualifiers that stand outside the passage that they limit: over it, beside it or in a footnote."""

from collections.abc import Callable, Iterator
from operator import attrgetter

import regex

from upheld.core.analysis.evidence import restriction_after
from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.attached import Attached
from upheld.core.claims.grammar import ANAPHORS
from upheld.core.language import LEXICON
from upheld.core.sources.index import SourceIndex
from upheld.core.sources.passage import Passage
from upheld.core.text.ranges import Range

_SCOPING_HEADING = LEXICON.pattern("scoping_heading")
_SCOPING_TITLE = LEXICON.pattern("scoping_title")
_PLAINLY_SCOPING = LEXICON.pattern("plainly_scoping")
_PLAINLY_RESTRICTS = LEXICON.pattern("plainly_restricts")
_LIMITS_WHAT_FOLLOWS = LEXICON.pattern("limits_what_follows")
_LIMITS_WHAT_PRECEDES = LEXICON.pattern("limits_what_precedes")
_OPENS_RESTRICTION = LEXICON.pattern("opens_restriction")
_NARROWS = LEXICON.pattern("narrows")
_FOOTNOTE_SIGN = regex.compile(r"(?<=[\w%).])(?:\*{1,3}|[†‡])(?![\w*])|\[\^\w{1,8}\](?!:)")
_BOLD_OR_ITALIC = regex.compile(r"(?<![\w*])(\*{1,3})(?=\S)[^*\n]{1,300}\1")
_TITLE_REACH = len("# ")
_REACH_SENTENCES = 3
_LONGEST_KIND = 3
_FOOTNOTE_REACH_CHARS = 6_000


def around(grounding: Grounding, carrier: Passage) -> Iterator[Attached]:
    index = grounding.request.index
    for above in carrier.above:
        if not above.cells and (scope := _SCOPING_HEADING.search(above.text)):
            # "Acme fares" at the top of a page is its title; beside "Flex fares" it would be a scope.
            is_plain = bool(_PLAINLY_SCOPING.search(above.text)) or (
                above.kind == "heading" and _has_sibling(index, above)
            )
            is_page_title = above.kind == "heading" and above.range.start <= _TITLE_REACH
            if is_plain or not is_page_title or _SCOPING_TITLE.search(above.text):
                yield Attached("scope", scope[0].strip(": "), above, carrier, "above", is_plain)
        elif above.kind == "heading" and _names_one_kind(index, above):
            yield Attached("scope", above.text[above.words[0].start : above.words[-2].end], above, carrier, "above")
    if scope := _SCOPING_TITLE.search(index.sources[carrier.source].title or ""):
        yield Attached("scope", scope[0], carrier, carrier, "title")
    following = restriction_after(carrier)
    if following and _narrows(following):
        is_plain = bool(_PLAINLY_RESTRICTS.search(following.text))
        yield Attached("condition", following.text, following, carrier, "nearby", is_plain)
    distant = (
        _nearest(carrier, attrgetter("previous"), _LIMITS_WHAT_FOLLOWS),
        _nearest(carrier, attrgetter("following"), _LIMITS_WHAT_PRECEDES),
        _footnote(index, carrier),
    )
    for other in distant:
        if other and other is not following:
            yield Attached("condition", other.text, other, carrier, "nearby")


def _narrows(following: Passage) -> bool:
    """It limits the sentence before, and is not just a further rule on the same subject."""
    refers_back = following.words[0].lower in ANAPHORS and not following.speaker
    return bool(refers_back or _OPENS_RESTRICTION.match(following.text) or _NARROWS.search(following.text))


def _has_sibling(index: SourceIndex, heading: Passage) -> bool:
    return any(
        other.kind == "heading"
        and other is not heading
        and other.source == heading.source
        and heading not in other.above
        for other in index.holding(next(reversed(heading.terms), ""))
    )


def _names_one_kind(index: SourceIndex, heading: Passage) -> bool:
    """ "Knee braces" beside "Wrist braces": each says something of its own kind only."""
    words = heading.words
    if heading.speaker or not (1 < len(words) <= _LONGEST_KIND and all(word.term for word in words)):
        return False
    alike = (one for one in index.holding(words[-1].term) if one.kind == "heading" and one.source == heading.source)
    return any(
        one.above == heading.above and one.terms != heading.terms and one.words[-1].term == words[-1].term
        for one in alike
    )


def _nearest(carrier: Passage, step: Callable[[Passage], Passage | None], form: regex.Pattern[str]) -> Passage | None:
    """A sentence of that form a few steps away, under the same heading."""
    passage: Passage | None = carrier
    for _ in range(_REACH_SENTENCES):
        passage = passage and step(passage)
        if passage and passage not in carrier.above and form.match(passage.text):
            return passage
    return None


def _footnote(index: SourceIndex, carrier: Passage) -> Passage | None:
    """The next line that opens with a sign which the passage bears. A passage's own text has lost its asterisks."""
    text, place = index.sources[carrier.source].text, carrier.row.range
    sign = _FOOTNOTE_SIGN.search(_BOLD_OR_ITALIC.sub("", text[place.start : place.end + 1]))
    if not sign:
        return None
    opening = regex.compile(rf"(?m)^[ \t]*\\?{regex.escape(sign[0])}(?!\*):? ?(\S.*)")
    line = opening.search(text, place.end, place.end + _FOOTNOTE_REACH_CHARS)
    found = index.overlapping(carrier.source, Range(*line.span(1))) if line else ()
    return next((index.passages[at] for at in found), None)
