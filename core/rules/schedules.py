"""A record's hours for each weekday, against the days and hours that a claim gives."""

from collections.abc import Iterator

import regex

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.figures.counting import weekdays
from upheld.core.claims.statement import Statement
from upheld.core.quantities import Kind, Quantity
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, SourceSpan, quoted
from upheld.core.schema.result import Check
from upheld.core.sources.passage import Cell, Passage
from upheld.core.text.words import is_negation

_EVERY_DAY = regex.compile(r"(?i)\b(?:daily|every ?day|(?:seven|7) days a week|all week)\b")
_EXCEPT = regex.compile(r"(?i)\b(?:except|other|rest|remaining|most|some|var\w+|extended|apart)\b")
_MINUTES_A_DAY = 24 * 60


def schedule_disagrees(analysis: Analysis) -> Finding | None:
    """The claim gives hours for a day on which the record has others, or none."""
    grounding = analysis.grounding
    claimed = list(_claimed_hours(grounding.statement)) if grounding.request.options.check_numbers else []
    for row in grounding.evidence.picks if claimed else ():
        hours = _hours_by_day(row)
        if len(hours) < 2:
            continue
        for days, times in claimed:
            for day in days:
                cell, stated = hours.get(day, (None, set()))
                if (cell and times <= stated) or (cell and len(stated) < 2):
                    continue
                found = (
                    f"gives {quoted(cell.value)} for {cell.name}" if cell else "lists no hours for one of those days"
                )
                explanation = (
                    f"The claim's hours do not hold on every day that it names: {grounding.source_name(row)} {found}."
                )
                check = Check(kind="numbers", result="fail", detail=explanation, source_text=cell and cell.value)
                return Finding(
                    Rule.SCHEDULE_DIFFERS,
                    explanation,
                    (SourceSpan(row.source, (cell or row).range, "contradicts"),),
                    (check,),
                )
        return None
    return None


def _hours_by_day(row: Passage) -> dict[int, tuple[Cell, set[int]]]:
    hours: dict[int, tuple[Cell, set[int]]] = {}
    for cell in row.cells:
        figures = [figure.quantity for figure in row.figures if figure.cell is cell]
        times = {minute for figure in figures if figure.kind is Kind.TIME for minute in _minutes(figure)}
        hours |= {
            day: (cell, times)
            for figure in figures
            if figure.kind is Kind.WEEKDAY and times
            for day in weekdays(figure)
        }
    return hours


def _claimed_hours(statement: Statement) -> Iterator[tuple[list[int], set[int]]]:
    """Pairs each run of weekdays with the run of times next to it. A later pair overrides an earlier one's days."""
    text = statement.text
    runs: list[tuple[Kind, set[int]]] = []
    mentions = [
        (figure.start, figure.kind, weekdays(figure) if figure.kind is Kind.WEEKDAY else _minutes(figure))
        for figure in statement.figures
        if figure.kind in (Kind.WEEKDAY, Kind.TIME)
    ]
    if not any(kind is Kind.WEEKDAY for _, kind, _ in mentions):
        mentions += [(match.start(), Kind.WEEKDAY, set(range(7))) for match in _EVERY_DAY.finditer(text)][:1]
    if regex.search(r"(?i)\bclosed\b", text) or any(map(is_negation, statement.words)):
        return
    last_start = 0
    for start, kind, values in sorted(mentions, key=lambda mention: mention[0]):
        # "…on Friday, and on Saturday from…" ends one pair and opens the next with the same kind of word.
        opens_pair = len(runs) % 2 == 0 and regex.search(
            r"[;,] ?(?:and|while|but|with)? ?(?:on|from|it) ", text[last_start:start]
        )
        if len(runs) % 2 and regex.search(r";|\b(?:while|but|whereas)\b", text[last_start:start]):
            return
        if runs and runs[-1][0] is kind and not opens_pair:
            runs[-1][1].update(values)
        else:
            runs.append((kind, values))
        last_start = start
    pairs = [dict(runs[at : at + 2]) for at in range(0, len(runs), 2)]
    if any(len(pair) < 2 or len(pair[Kind.TIME]) > 2 for pair in pairs) or (len(pairs) == 1 and _EXCEPT.search(text)):
        return
    for at, pair in enumerate(pairs):
        overridden = set[int]().union(*(later[Kind.WEEKDAY] for later in pairs[at + 1 :]))
        yield sorted(pair[Kind.WEEKDAY] - overridden), pair[Kind.TIME]


def _minutes(figure: Quantity) -> set[int]:
    return {int(end.value) % _MINUTES_A_DAY for end in figure.ends()}
