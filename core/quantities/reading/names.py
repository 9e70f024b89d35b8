"""Digits that name something instead of counting it."""

import re

from upheld.core.quantities.quantity import Kind, Quantity
from upheld.core.quantities.reading.lexicon import Lexicon
from upheld.core.quantities.reading.numerals import LONGEST_NUMBER
from upheld.core.quantities.reading.tokens import Tokens

_PHONE = re.compile(
    r"""(?: \+\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,6}(?<=\d\d)
          | \(\d{2,5}\)[\s-]{0,4}\d{3,4}[ .-]?\d{4}
          | (?:1[ .-])?\d{3}([ .-])\d{3}[.-]\d{4}
          | 0\d{1,4}(?:[ -]\d{2,8}){1,4}
          | \d{1,6}(?:-\d{1,8}){2,5}
          | \d{3}-0\d{3}
        )(?![.,]?\d)""",
    re.VERBOSE,
)
_SHORTEST_PHONE = 7
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")
_CITATION = re.compile(r"\[\^?\d{1,3}(?: ?[,;–-] ?\d{1,3}){0,20}\]")
_LIST_NUMBER = re.compile(r"\(?\d{1,3}(?:\.\d{1,2}){0,4}[.)]\**[ \t]+\S")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S{1,2000}|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,64}\.[\w.-]{1,200}")
_AFTER_UNDERSCORE = re.compile(r"[^\W_]_")
_INTERLEAVED = re.compile(r"[A-SU-WYZ][A-Z]{0,4}\d")
_LABEL_JOINERS = (",", "&", "-", "–")
_LONGEST_LABEL_LIST = 20


def address_spans(text: str) -> list[tuple[int, int]]:
    """Web and mail addresses, whose digits are not figures."""
    return [match.span() for match in _ADDRESS.finditer(text)] if "@" in text or "://" in text or "www." in text else []


def read_identifier(tokens: Tokens, index: int, lexicon: Lexicon) -> Quantity | None:
    """A phone number, a dotted version, or a code."""
    word, start, end = tokens.words[index], tokens.starts[index], tokens.ends[index]
    has_opener = index > tokens.floor and tokens.words[index - 1] in ("+", "(") and tokens.is_glued(index)
    for begin in (start - 1, start) if has_opener else (start,):
        phone = _PHONE.match(tokens.text, begin)
        if phone and len(digits := re.sub(r"\D", "", phone[0].replace("(0)", ""))) >= _SHORTEST_PHONE:
            return Quantity(Kind.IDENTIFIER, begin, phone.end(), dimension="phone", code=digits)
    is_version = "." in word and lexicon.version_words.before(tokens, index)
    if is_version or (word.count(".") > 1 and not _GROUPED.fullmatch(word)):
        return Quantity(Kind.IDENTIFIER, start, end, dimension="version", code=word)
    if len(word) > LONGEST_NUMBER or (word[0] == "0" and len(word) > 3 and word.isdecimal()):
        return Quantity(Kind.IDENTIFIER, start, end, dimension="code", code=word)
    return None


def is_in_name(tokens: Tokens, index: int, lexicon: Lexicon) -> bool:
    """Whether the digits end a name, as in B12, COVID-19, card_4938 and 8C8K4E."""
    start, end = tokens.starts[index], tokens.ends[index]
    if _AFTER_UNDERSCORE.fullmatch(tokens.text, max(start - 2, 0), start) or _INTERLEAVED.match(tokens.text, end):
        return True
    if not tokens.is_glued(index) or index <= tokens.floor:
        return False
    if tokens.is_word(index - 1):
        is_separator = (
            tokens.words[index - 1] in ("t", "x") and tokens.is_glued(index - 1) and tokens.is_digits(index - 2)
        )
        is_fiscal_year = tokens.raw[index - 1] == "FY" and len(tokens.words[index]) == 4
        is_version = "." in tokens.words[index] and lexicon.version_words.before(tokens, index)
        # Extracted text loses spaces: "limited to1500 mg".
        is_run_together = len(tokens.words[index - 1]) > 1 and tokens.raw[index - 1] in lexicon.prepositions
        return not (
            is_separator
            or is_run_together
            or is_fiscal_year
            or is_version
            or lexicon.currency_signs.before(tokens, index)
        )
    hyphenated = tokens.words[index - 1] in ("-", "‑") and tokens.is_glued(index - 1) and tokens.is_word(index - 2)
    return hyphenated and index - 2 >= tokens.floor and tokens.words[index - 2] not in lexicon.figure_prefixes


def after_marker(tokens: Tokens, index: int, lexicon: Lexicon) -> int | None:
    """The token after a citation, a list number or a label's number, if the digits here are one."""
    before = index - 1 - (tokens.words[index - 1] == "^")
    is_citation = tokens.words[before] == "[" and tokens.words[before - 2 : before] != ['"', ":"]  # not a JSON list
    if is_citation and (citation := _CITATION.match(tokens.text, tokens.starts[before])):
        return tokens.at(citation.end())
    if _opens_item(tokens, index) and _LIST_NUMBER.match(tokens.text, tokens.starts[index]):
        return index + 1
    if not (lexicon.labels.before(tokens, index) and _is_label_number(tokens, index, lexicon)):
        return None
    after = index + 1
    while after < index + _LONGEST_LABEL_LIST:  # "passages 1, 2 and 3"
        at = after + (tokens.words[after] in _LABEL_JOINERS)
        at = lexicon.range_and.skip(tokens, at)
        is_list = tokens.words[index - 1].endswith("s") or tokens.words[at - 1] != ","
        if not (at > after and is_list and _is_label_number(tokens, at, lexicon)):
            break
        after = at + 1
    return after


def _opens_item(tokens: Tokens, index: int) -> bool:
    if tokens.words[index - 1] == "(" and tokens.words[index + 1] == ")":
        return len(tokens.words[index]) < 3 and tokens.words[index - 2] in ("", "\n", ":", ";", ",", ".", "and", "or")
    is_new_line = tokens.text[tokens.starts[index] - 1 : tokens.starts[index]] == "\n"
    is_new_sentence = tokens.words[index - 1] == "." and not tokens.is_glued(index) and len(tokens.words[index - 2]) > 3
    return index == 0 or is_new_line or is_new_sentence or tokens.words[index - 1] in ("\n", "#")


def _is_label_number(tokens: Tokens, index: int, lexicon: Lexicon) -> bool:
    if not tokens.is_digits(index) or len(tokens.words[index].partition(".")[0]) > 3:
        return False
    following = tokens.words[index + 1]
    has_unit = following not in lexicon.function_words and lexicon.units.at(tokens, index + 1) and following != "s"
    is_version = "." in tokens.words[index] and lexicon.version_words.before(tokens, index)
    return not (has_unit or is_version or lexicon.scales.at(tokens, index + 1))
