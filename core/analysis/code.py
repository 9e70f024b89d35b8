"""The parts of a claim's code, and which of them the sources and the asker give."""

from dataclasses import dataclass
from itertools import islice

import regex

from upheld.core.analysis.grounding import Grounding
from upheld.core.text.markup import INLINE_CODE
from upheld.core.text.quotes import occurrences
from upheld.core.text.ranges import Range

_COMMENT_OR_PLACEHOLDER = regex.compile(r"(?m)(?:^|(?<=\s))(?:#|//|-- ).*$|<[\w -]{1,40}>")
_PART = regex.compile(
    r"(?<![\w-])(?P<flag>--?[A-Za-z][\w.-]*\w|-[A-Za-z]\b)|(?:(?<![\w/:.])|(?<=://[\w.:-]+))(?P<path>(?:/[\w.-]+)+)"
    r"|(?<=\w\.)(?P<method>[A-Za-z_]\w*)(?=\()|(?<=[(,]\s*)(?P<keyword>[a-z_]\w*)(?==[^=])"
    r"|(?P<name>[A-Za-z_]\w*(?:-\p{Lu}\w*)*)|(?P<number>\d+(?:\.\d+)*[A-Za-z]*)"
)
_DEFINED = regex.compile(r"(?m)^\s*(?:const |let |var )?(\w+) = |\b(?:as|def|class|for|function) (\w+)")
# What follows a whole command on its line: nothing, a comment, closing quotes, or prose.
_GOES_ON = regex.compile(r"[ \t]+(?![#|&;)]|//)(?P<rest>[^\n`]{1,60})|(?P<rest>[\w/.-]*\w)")
_MOST_PARTS = 60


@dataclass(frozen=True)
class Code:
    unknown_flags: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    """Names, paths and values that no source holds, and the question does not either."""
    copy: tuple[int, Range] | None = None
    """The source and place that hold the whole block."""
    left_out: str = ""
    """How the source's command goes on, where the block is only its start."""


def read_code(grounding: Grounding) -> Code | None:
    """None for a claim with no code, in a block or inline."""
    statement, request = grounding.statement, grounding.request
    inline = INLINE_CODE.findall(statement.range.of(request.answer))
    code = _COMMENT_OR_PLACEHOLDER.sub("", statement.text) if statement.is_code else " ".join(inline)
    if not code and not statement.is_code:
        return None
    texts = [request.question.text, *(source.text for source in request.index.sources)]
    defined = {name for names in _DEFINED.findall(request.answer if statement.is_code else "") for name in names}
    parts = {part[0]: part for part in islice(_PART.finditer(code), _MOST_PARTS) if part[0] not in defined}
    unknown = [part for part in parts.values() if not any(_holds(text, part) for text in texts)]
    flags = tuple(part[0] for part in unknown if part["flag"] and part[0].startswith("--"))
    copy, left_out = _find_copy(grounding) if statement.is_code else (None, "")
    return Code(flags, tuple(part[0] for part in unknown), copy, left_out)


def _holds(text: str, part: regex.Match[str]) -> bool:
    """As a whole token, in the same letter case. The start of a path is another path."""
    wanted = part[0]
    for at in occurrences(text, wanted):
        before, after = text[at - 1 : at], text[at + len(wanted) :][:2]
        goes_on = regex.match(r"\w|/\w" if part["path"] else r"\w|-\w" if part["flag"] else r"\w", after)
        starts_before = not part["path"] and regex.match(r"\w", before)
        # "Load the body" in prose does not show that there is a `load()`.
        is_prose = (part["method"] or part["keyword"]) and wanted.isalpha() and before == " " and after[:1] in " ,."
        if not (goes_on or starts_before or is_prose):
            return True
    return False


def _find_copy(grounding: Grounding) -> tuple[tuple[int, Range] | None, str]:
    # Letter case matters in code; only the spacing may differ.
    wanted = regex.compile(r"(?<![\w-])" + r"\s+".join(map(regex.escape, grounding.statement.text.split())))
    left_out = ""
    for source in dict.fromkeys(passage.source for passage in grounding.evidence.ranked):
        text = grounding.request.index.sources[source].text
        for found in wanted.finditer(text):
            rest = _GOES_ON.match(text, found.end())
            is_command = "\n" not in found[0] and _is_in_code(text, found.start())
            if not rest or not (is_command or rest.start("rest") == found.end()):
                return (source, Range(*found.span())), ""
            left_out = left_out or rest["rest"].strip()
    return None, left_out


def _is_in_code(text: str, position: int) -> bool:
    """Between backticks, where what follows on the line is code too, and not prose."""
    return text.count("`", 0, position) % 2 == 1
