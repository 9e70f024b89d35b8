"""What a model puts around its answer: a leading block of reasoning, and tags that enclose the rest."""

import regex

from upheld.core.text.ranges import Range

_REASONING = regex.compile(r"(?is)[\s\ufeff]*(<(think|thinking|thought|reasoning|scratchpad)>.*?</\2>)")
_ENCLOSING = regex.compile(r"(?is)[\s\ufeff]*(<((?:final_?)?(?:answer|response|output|result|reply))>).*(</\2>)\s*")


def wrappers_of(answer: str) -> list[Range]:
    """Reasoning with no answer after it is all that its reader gets, so it is not set aside."""
    found: list[Range] = []
    reasoning = _REASONING.match(answer)
    if reasoning and any(map(str.isalnum, answer[reasoning.end() :])):
        found.append(Range(*reasoning.span(1)))
    if enclosing := _ENCLOSING.fullmatch(answer, found[0].end if found else 0):
        found += [Range(*enclosing.span(1)), Range(*enclosing.span(3))]
    return found


def without(answer: str, places: list[Range]) -> str:
    """Line breaks stand in for what is left out, so that offsets hold."""
    for start, end in places:
        answer = answer[:start] + "\n" * (end - start) + answer[end:]
    return answer
