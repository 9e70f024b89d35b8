"""Finds who speaks in a transcript: "Name:", "[00:12] Name (role):", "**Name**:", and subtitle files."""

from dataclasses import dataclass

import regex

from upheld.core.text.ranges import Range

_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?: ?[AaPp][Mm])?"
_STAMP = rf"(?:[\[(](?:[\d/-]{{6,10}},? )?{_TIME}[\])]|{_TIME})"
_NAME = r"(?P<name>\p{L}[\w.'’@-]{0,24}+(?: [\w.'’&-]{1,24}+){0,5}?)"
_ROLE = r"(?: ?[(\[][^()\[\]\n]{1,60}+[)\]]|, \p{Lu}[\w ]{1,30}+)"
_LABEL = regex.compile(
    rf"(?m)^[ \t>\ufeff]{{0,8}}+(?:(?P<cue>(?:\d++\r?\n)?{_TIME} --> {_TIME}[^\n]*+|WEBVTT\b[^\n]*+)"
    r"|<v(?:\.\w+)* (?P<name>[^<>\n]{1,60})>(?P<time>)"
    rf"|(?:- )?(?:(?P<time>{_STAMP})(?: -)? ++)?\**+{_NAME}\**+{_ROLE}{{0,2}}\**+(?: (?P<time>{_STAMP}))?:\**+(?=\s)"
    rf"|(?=\p{{Lu}}){_NAME}(?:  ++(?P<time>{_TIME})| (?P<time>[\[(]{_TIME}[\])]))(?= *+\r?\n))"
)
_NOT_A_SPEAKER = regex.compile(
    r"(?i)(?:q|a|question|answer|note|warning|tip|important|(?:for )?example|result|output|step"
    r"|passage|source|title|subject|date|time|from|to|cc|re"
    r"|summary|agenda|attendees|location|action items?|decision|review|description)(?: ?\d+)?"
)
_SMALL_WORD = regex.compile(r"\b\p{Ll}")
_SPOKEN = regex.compile(r"\b(?:I|i(?=['’ ])|[Mm]y|me|[Uu][hm]|[Yy]eah|Okay|Thank you|Well(?=,))\b")
_CONVERSATIONAL = regex.compile(r"(?i)\b(?:I|my|me|we|our|you|your|let's|yes|yeah|okay|ok|thanks)\b|\?")
_OPENING_CHARS = 400


@dataclass(frozen=True)
class Turn:
    """The mark-up that opens a turn. Without a speaker, it is a subtitle's timing, and the speaker goes on."""

    range: Range
    speaker: str = ""


def find_turns(text: str, place: Range) -> list[Turn]:
    """Empty unless the text is a transcript: "Price: $5" and "Returns: You have 30 days" name no speaker."""
    found = list(_LABEL.finditer(text, *place))
    labels = [label for label in found if label["cue"] or _may_be_speaker(label["name"])]
    names = [label["name"] for label in labels if label["name"]]
    openings = [text[label.end() : label.end() + _OPENING_CHARS].lstrip().partition("\n")[0] for label in labels]
    is_timed = sum(label["cue"] is not None or label["time"] is not None for label in labels) > len(labels) / 2
    is_talk = sum(bool(_CONVERSATIONAL.search(opening)) for opening in openings) >= len(labels) / 4
    lines = sum(bool(line.strip()) for line in place.of(text).splitlines())
    is_mostly_turns = len(labels) >= lines / 4
    takes_turns = 1 < len(set(names)) < len(names) or (is_mostly_turns and bool(_SPOKEN.search(text, *place)))
    if not (is_timed or (is_talk and takes_turns)):
        return []
    return [Turn(Range(*label.span()), label["name"] or "") for label in labels]


def _may_be_speaker(name: str) -> bool:
    """Not the start of a sentence, such as "The options are"."""
    is_sentence = name.count(" ") > 1 and len(_SMALL_WORD.findall(name)) > 1
    return not is_sentence and not _NOT_A_SPEAKER.fullmatch(name)
