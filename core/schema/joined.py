"""DeepEval saves a list of passages as one text, joined with `|`. The bars of a Markdown table are not joins."""

import re

BAR = re.compile(r"(?<!\\)\|")
TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:|\s]+")
# A join has text right beside it. After "||", the second bar opens a table's row if a space follows.
JOIN = re.compile(r"(?<=[^\s\\|])\||(?<=\|)\|(?=\|)|(?<!\\)\|(?=[^\s|])")


def split_joined(text: str) -> list[str]:
    in_tables = _bars_of_tables(text)
    joins = [bar.start() for bar in JOIN.finditer(text) if bar.start() not in in_tables]
    passages = (text[start + 1 : end] for start, end in zip([-1, *joins], [*joins, len(text)], strict=True))
    return [passage for passage in passages if passage.strip()]


def _bars_of_tables(text: str) -> set[int]:
    """Each row has as many bars as the table's rule: the header's last ones, and the first ones of later rows."""
    found: set[int] = set()
    above: list[int] = []
    start = width = 0
    for line in text.splitlines(keepends=True):
        bars = [start + bar.start() for bar in BAR.finditer(line)]
        start += len(line)
        if TABLE_RULE.fullmatch(line):
            width = len(bars)
            found.update(above[-width:])
        if len(bars) >= width:
            found.update(bars[:width])
        if len(bars) != width:
            width = 0
        above = bars
    return found
