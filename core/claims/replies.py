"""An opening "Yes" or "No", worded as what it claims."""

from typing import NamedTuple

import regex

from upheld.core.claims.question import Question
from upheld.core.language import LEXICON

_END = r"(?:[.!]*$|[,;:!.] | ?[-–—] | ?—)"
_OPENING = regex.compile(
    rf"(?i){LEXICON.source('reply_labels')}?(?:(?P<yes>{LEXICON.source('yes')})|{LEXICON.source('no')}){_END}"
)
_NOD = regex.compile(rf"(?i)(?P<yes>{LEXICON.source('nods')}){_END}")
_ECHO = regex.compile(
    rf"(?i){LEXICON.source('pronouns')} (?:{LEXICON.source('auxiliaries')}|won)(?: not|n?['’]t)?[.!]*"
)
_LONGEST_NOD_CHARS = 40


class Reply(NamedTuple):
    meaning: str
    rest: str
    """What its sentence goes on to say."""
    question: str = ""
    """In place of a meaning, where the question cannot be turned round."""


def read_reply(question: Question, sentence: str, answer: str) -> Reply | None:
    """None where the sentence does not open with yes or no."""
    # "Sure!" is a courtesy before an answer, but with no answer after it, it means yes.
    opening = _OPENING.match(sentence) or (_NOD.match(sentence) if len(answer) < _LONGEST_NOD_CHARS else None)
    if not opening:
        return None
    meaning = question.answered(affirmed=bool(opening["yes"]))
    if not meaning:
        return Reply("", sentence, question.asked) if question.asked and opening.re is _OPENING else None
    rest = sentence[opening.end() :].strip()
    if not rest or _ECHO.fullmatch(rest):
        return Reply(f"{meaning}.", "")
    return Reply(f"{meaning},", rest)
