"""The edits that take sentences out, and that leave the rest reading as if they had never been there."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import regex

from upheld.core.language import LEXICON
from upheld.core.repair.edits import NoRepair, edit
from upheld.core.repair.layout import Layout, Part, Sentence
from upheld.core.repair.quoting import LABEL
from upheld.core.repair.removal import CONNECTIVE, Removed, entries_of, is_gone, stated_count
from upheld.core.schema.result import Edit
from upheld.core.text.ranges import Range

_BREAKS_BEFORE = regex.compile(r"(?r)(?:\R[ \t>]*)*\R")
_BREAKS_AFTER = regex.compile(r"\R(?:[ \t>]*\R)*")
_NUMBERING = regex.compile(r"[ \t>#*_(]*+(?:(?P<number>\d{1,3})|(?P<letter>[a-z]))[.)][ \t*]")
_COUNT_WORDS = LEXICON.entries["count_words"].split()
_BOTH = regex.compile(r"(?i)\b(?:both|either)\b")


def cuts(layout: Layout, removed: Removed) -> Iterator[Edit]:
    for gone, parts in groupby(layout.parts, lambda part: is_gone(part, removed)):
        if gone:
            yield from _whole_lines(layout.answer, list(parts), removed)
            continue
        for part in parts:
            yield from _within(layout.answer, part, removed)
            yield from _recounted(part, removed)
    for siblings in (layout.top, *(part.children for part in layout.parts)):
        yield from _renumbered(layout.answer, siblings, removed)


def without_opening(sentence: Sentence, words: Range, claim_index: int) -> Edit:
    """Takes `words`, given within the sentence, off its front, and capitalises what follows."""
    first = sentence.text[words.end : words.end + 1]
    capital = first.upper() if regex.match(r"\p{Ll}+\b(?![._/@]\w)", sentence.text[words.end :]) else ""
    start = sentence.range.start
    return edit(Range(start + words.start, start + words.end + bool(capital)), capital, claim_index, "left_hanging")


def number_of(answer: str, part: Part) -> regex.Match[str] | None:
    return _NUMBERING.match(answer, *part.lines) if part.kind in ("item", "heading") else None


def _whole_lines(answer: str, parts: Sequence[Part], removed: Removed) -> Iterator[Edit]:
    """Of the breaks on either side, the wider stays, so that no two paragraphs or lists run together."""
    start, end = parts[0].lines.start, parts[-1].lines.end
    before, after = _BREAKS_BEFORE.match(answer, 0, start), _BREAKS_AFTER.match(answer, end)
    is_last = not answer[end:].strip()
    if before and (is_last or not after or len(before[0]) < len(after[0])):
        start = before.start()
    elif after:
        end = after.end()
    edges = [start, *(part.lines.start for part in parts[1:]), end]
    for at, part in enumerate(parts):
        yield edit(Range(edges[at], edges[at + 1]), "", *removed[part.sentences[0]])


def _within(answer: str, part: Part, removed: Removed) -> Iterator[Edit]:
    for gone, group in groupby(part.sentences, removed.__contains__):
        first, *rest = group
        if gone:
            yield _sentences(answer, first, rest[-1] if rest else first, removed)
        elif first.before in removed and (connective := CONNECTIVE.match(first.text)):
            yield without_opening(first, Range(*connective.span()), removed[first.before].claim_index)


def _sentences(answer: str, first: Sentence, last: Sentence, removed: Removed) -> Edit:
    part, start, end = first.part, first.range.start, last.range.end
    if first is part.sentences[0] and (label := LABEL.match(first.text)):
        start += label.end()
    # Emphasis may run on into a sentence that stays.
    marks = "**" * (answer.count("**", start, end) % 2)
    closes = marks and answer.count("**", part.block.range.start, start) % 2
    if first.before and (closes or last is part.sentences[-1]):
        start = first.before.range.end
    elif last.after:
        end = last.after.range.start
    return edit(Range(start, end), marks, *removed[first])


def _recounted(part: Part, removed: Removed) -> Iterator[Edit]:
    entries, sentence = entries_of(part), part.sentences[-1]
    lost = [entry for entry in entries if is_gone(entry, removed)]
    if not lost or sentence in removed:
        return
    count, left = stated_count(part), len(entries) - len(lost)
    if left == 1 and (count or _BOTH.search(sentence.text)):
        raise NoRepair("One entry would be left of a list that is introduced as several.")
    if count:
        word = str(left) if count.text.isdecimal() or left >= len(_COUNT_WORDS) else _COUNT_WORDS[left]
        place = Range(sentence.range.start + count.start, sentence.range.start + count.end)
        claim_index = removed[lost[0].sentences[0]].claim_index
        yield edit(place, word.capitalize() if count.text[0].isupper() else word, claim_index, "count_updated")


def _renumbered(answer: str, siblings: Sequence[Part], removed: Removed) -> Iterator[Edit]:
    previous, lost = 0, list[Part]()
    for part in siblings:
        if not (found := number_of(answer, part)):
            continue
        number = int(found["number"]) if found["number"] else ord(found["letter"])
        previous, lost = number, lost if number == previous + 1 else []
        if is_gone(part, removed):
            lost.append(part)
        elif lost:
            place = Range(*found.span("number" if found["number"] else "letter"))
            name = (str if found["number"] else chr)(number - len(lost))
            yield edit(place, name, removed[lost[-1].sentences[0]].claim_index, "renumbered")
