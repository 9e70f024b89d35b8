"""Counts that code can make: of the answer's own list, a table's records, a field's values, and days and years."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import regex

from upheld.core.analysis.figures.claimed import ClaimedFigures
from upheld.core.analysis.figures.labels import period_keys
from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.analysis.grounding import Grounding
from upheld.core.claims.statement import Statement
from upheld.core.quantities import Bound, Kind, Quantity, compare
from upheld.core.sources.passage import Passage, Table
from upheld.core.text.words import read_terms, stem

_LARGEST_COUNT = 200
_MOST_ROWS = 500
_MOST_PASSAGES = 20
_SHORTEST_ITEM_GAP = 3
_IN_ALL = regex.compile(r"(?i)\b(?:there (?:are|were)|ha(?:s|ve)|found|all) $")
_NARROWED = regex.compile(r"(?i)(?: [\w-]+){0,3} (?:that|which|who|with|without|where|over|under|other|more|left)\b")
_ASIDE = regex.compile(r"(?i)\b(?:the|these|those|your|our|their|its|both|other|of|for|between|all) $")
_NAME = r"(?P<name>\p{Lu}[\w-]+(?: \p{Lu}[\w-]+){0,2})"
_NAMED_LIST = regex.compile(rf"\b(?P<noun>\p{{L}}+s)(?: are| were|:)? (?:{_NAME}, ){{1,20}}(?:{_NAME} )?and {_NAME}")
_ASIDE_AFTER = regex.compile(r"[,;(]| and ")


class Count(NamedTuple):
    size: int
    wording: str
    is_of_the_noun: bool = False
    """What was counted goes by the name that the claim uses, so the count is worth showing even if it disagrees."""
    is_whole: bool = False
    """The claim is about all of them, and not some part that code cannot pick out."""

    def agrees_with(self, claimed: Quantity) -> bool:
        counted = claimed._replace(value=claimed.value * 0 + self.size, bound=Bound.EXACT, alternative=None)
        is_beyond = self.is_of_the_noun and (self.size - claimed.value) * claimed.bound.direction > 0
        return is_beyond or (self.size == claimed.value and compare(claimed, counted).supports)


def counts_for(grounding: Grounding, sources: SourceFigures, claim: ClaimedFigures, claimed: Quantity) -> list[Count]:
    if claimed.is_range or not 0 < claimed.value <= _LARGEST_COUNT or claimed.value.denominator != 1:
        return []
    if claimed.kind is Kind.DURATION:
        return list(_periods(grounding, sources, claim, claimed))
    if claimed.kind is not Kind.NUMBER or claimed.rates or claimed.noun == "times":
        return []
    noun = stem(claimed.noun) if claimed.noun else None
    nouns = {noun, *list(read_terms(claim.statement.text[claimed.end :][:30]))[:2]} if noun else set()
    tables = _tables(grounding, sources, nouns)
    counts = [
        *_own_list(grounding, claimed),
        *(count for table in tables for count in _rows(sources, table, claim, nouns)),
        *_values(sources, nouns),
        *(_source_lists(grounding, noun) if claim.is_tally(claimed) or noun else ()),
    ]
    is_of_all = _IN_ALL.search(claim.statement.text[: claimed.start]) and not _NARROWED.match(
        claim.statement.text, claimed.end
    )
    return [count._replace(is_whole=count.is_whole or bool(is_of_all)) for count in counts]


def weekdays(figure: Quantity) -> set[int]:
    first, last = int(figure.value), int(figure.value if figure.high is None else figure.high)
    return {(first + step) % 7 for step in range((last - first) % 7 + 1)}


def _periods(grounding: Grounding, sources: SourceFigures, claim: ClaimedFigures, claimed: Quantity) -> Iterator[Count]:
    """ "Seven days a week" from a week's hours, and "all three years" from a table's years."""
    passages = (*grounding.evidence.picks, *grounding.evidence.ranked)
    if claimed.unit == "day" and claimed.per == "week":
        for passage in passages:
            days = [figure.quantity for figure in passage.figures if figure.quantity.kind is Kind.WEEKDAY]
            size = len(set[int]().union(*map(weekdays, days)))
            yield Count(size, f"{size} weekdays are given")
    if claimed.unit == "day" and not claimed.rates and (table := grounding.anchor.table):
        dates = {one.quantity.date for row in table.rows[:_MOST_ROWS] for one in sources.values(row)} - {None}
        # Five days' hourly forecasts touch six dates.
        yield from (Count(size, f"{len(dates)} dates are given") for size in (len(dates), len(dates) - 1) if size > 1)
    before = claim.statement.text[: claimed.start].lower().split()[-2:]
    if claimed.unit == "year" and not {"the", "these", "those", "all"}.isdisjoint(before):
        for group in (*([passage] for passage in passages), passages):
            moments = [one.quantity for passage in group for one in passage.figures if one.quantity.is_temporal]
            size = len({key for moment in moments for key in period_keys(moment) if key.startswith("#year")})
            yield Count(size, f"{size} years are given")


def _own_list(grounding: Grounding, claimed: Quantity) -> Iterator[Count]:
    """The items under a lead-in. A later sentence of an item follows the one before with no bullet between."""
    lead_in = grounding.statement
    if not lead_in.text.endswith(":"):
        return
    answer, depths, last = grounding.request.answer, [], lead_in
    for statement in _after(grounding):
        if lead_in.text[-40:] not in statement.context and statement.range.start - last.range.end > 1:
            break
        is_item = statement.form == "row" or statement.range.start - last.range.end >= _SHORTEST_ITEM_GAP
        if is_item and statement.context.endswith(lead_in.text[-40:]):
            line = answer[answer.rfind("\n", 0, statement.range.start) + 1 : statement.range.start]
            depths.append(len(line) - len(line.lstrip()))
        last = statement
    if (size := depths.count(min(depths, default=0))) > 1:
        yield Count(
            size, f"the answer lists {size}", is_of_the_noun=bool(claimed.noun), is_whole=_announces(lead_in, claimed)
        )


def _announces(lead_in: Statement, claimed: Quantity) -> bool:
    """ "There are two ways:" counts its list, but "for the two servers:" and "two of these:" need not."""
    is_last = not any(one.start > claimed.start and one.kind is Kind.NUMBER for one in lead_in.figures)
    is_aside = _ASIDE.search(lead_in.text[: claimed.start]) or _ASIDE_AFTER.search(lead_in.text, claimed.end)
    return is_last and not is_aside and claimed.bound is Bound.EXACT


def _after(grounding: Grounding) -> list[Statement]:
    statements = grounding.request.statements
    first = bisect_right(statements, grounding.statement.range.start, key=lambda statement: statement.range.start)
    return list(statements[first : first + _LARGEST_COUNT])


def _tables(grounding: Grounding, sources: SourceFigures, nouns: set[str]) -> list[Table]:
    named = [passage for noun in sorted(nouns) for passage in sources.index.holding(noun)[:_MOST_PASSAGES]]
    tables = dict.fromkeys(passage.table for passage in (*grounding.evidence.picks, *named))
    return [table for table in tables if table and 1 < len(table.rows) <= _MOST_ROWS]


def _rows(sources: SourceFigures, table: Table, claim: ClaimedFigures, nouns: set[str]) -> Iterator[Count]:
    """The rows with each value that the claim names, those with all of these values, and all the rows."""
    holders: dict[tuple[str, str], set[Passage]] = {}
    for row in table.rows:
        for cell in row.cells:
            if (keys := sources.keys(cell.value)) and keys <= claim.keys and not cell.flag:
                holders.setdefault((cell.name, cell.value), set()).add(row)
    for (name, value), rows in holders.items():
        yield Count(len(rows), f"{_rows_have(len(rows))} {name} {value}", is_of_the_noun=len(rows) > 1)
    if len(holders) > 1 and (size := len(set.intersection(*holders.values()))):
        yield Count(size, f"{_rows_have(size)} " + " and ".join(f"{name} {value}" for name, value in list(holders)[:3]))
    names = sources.keys(table.caption if table.is_json else "") | sources.keys(table.rows[0].cells[0].name)
    what = f"{table.caption} has" if table.is_json and table.caption else "the table has"
    yield Count(len(table.rows), f"{what} {len(table.rows)} rows", is_of_the_noun=not nouns.isdisjoint(names))


def _rows_have(size: int) -> str:
    return "1 row has" if size == 1 else f"{size} rows have"


def _values(sources: SourceFigures, nouns: set[str]) -> Iterator[Count]:
    """The values of a field that the noun names."""
    for noun in sorted(nouns):
        for passage in sources.index.holding(noun)[:_MOST_PASSAGES]:
            for cell in passage.cells:
                if noun in cell.name_terms and (size := cell.value.count(", ") + 1) > 1:
                    yield Count(size, f"{cell.name} lists {size}", is_of_the_noun=True)


def _source_lists(grounding: Grounding, noun: str | None) -> Iterator[Count]:
    """The items under a source's lead-in, and a list within a sentence."""
    for passage in grounding.evidence.needed:
        lead_in = passage if passage.text.endswith(":") else next(reversed(passage.above), None)
        if lead_in and lead_in.text.endswith(":"):
            following = grounding.request.index.passages[lead_in.position + 1 : lead_in.position + _LARGEST_COUNT]
            size = sum(other.above[-1:] == (lead_in,) for other in following)
            yield Count(size, f"the source lists {size}")
        for text in [cell.value for cell in passage.cells] or [passage.text]:
            if ", " in text and (" and " in text or passage.cells):
                size = text.replace(", and ", " and ").replace(" and ", ", ").count(", ") + 1
                named = _NAMED_LIST.search(text)
                is_of_the_noun = bool(named and stem(named["noun"]) == noun and len(named.captures("name")) == size)
                yield Count(size, f"the source lists {size}", is_of_the_noun)
