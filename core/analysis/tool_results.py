"""A field of a tool's result that a later call gives another value."""

from collections.abc import Set

from upheld.core.analysis.grounding import Grounding
from upheld.core.language import LEXICON
from upheld.core.sources.index import SourceIndex
from upheld.core.sources.passage import Cell, Passage
from upheld.core.sources.tool_calls import ARGUMENT_KEYS
from upheld.core.text.words import read_terms

_CHANGING = frozenset(read_terms(LEXICON.entries["changing_tools"]))
_CREATING = frozenset(read_terms(LEXICON.entries["creating_tools"]))
_MOST_CALLS = 20


def newer_result(grounding: Grounding) -> tuple[Passage, Passage] | None:
    """The record that the claim follows, and the same record as the last call gave it."""
    index, told = grounding.request.index, grounding.request.statements_holding.keys()
    for old in grounding.evidence.needed:
        stated = [cell for cell in old.cells if _is_among(cell, grounding.statement.terms.keys())]
        # One of several records may come in another place at the next call.
        if not (old.tool_call and stated) or _is_argument(old) or (old.table and len(old.table.rows) > 1):
            continue
        calls = range(old.source + 1, len(index.sources))[-_MOST_CALLS:]
        latest = next(filter(None, (_result_for(index, old, source) for source in reversed(calls))), [])
        for new in filter(grounding.evidence.allows, latest):
            is_same_record = new.label == old.label or _is_argument(new)
            values = {cell.name: cell for cell in new.cells if is_same_record and read_terms(cell.value)}
            if any(cell.name in values and not _is_among(values[cell.name], told) for cell in stated):
                return old, new
    return None


def _result_for(index: SourceIndex, old: Passage, source: int) -> list[Passage]:
    """That source's passages, if it is the same call again or one that changes the same thing."""
    before, after = ([index.passages[at] for at in index.within([one])] for one in (old.source, source))
    calls = {passage.tool_call for passage in after}
    call = calls.pop() if len(calls) == 1 else None
    if not (call and call.succeeded and old.tool_call) or any(one.tool_call != old.tool_call for one in before):
        return []
    first, second = (set(read_terms(name.replace("_", " "))) for name in (old.tool_call.name, call.name))
    asked, asked_again = _arguments(before), _arguments(after)
    is_repeated = first == second and asked == asked_again and first.isdisjoint(_CREATING)
    is_changed = first & second - _CHANGING and second & _CHANGING and asked and asked <= asked_again
    # A tool that changes something may answer only "ok", so that the new value is in its arguments.
    return after if is_changed else [passage for passage in after if is_repeated and not _is_argument(passage)]


def _is_argument(passage: Passage) -> bool:
    return passage.label.lower().startswith(ARGUMENT_KEYS)


def _arguments(passages: list[Passage]) -> set[str]:
    given = [passage for passage in passages if _is_argument(passage)]
    return {cell.value for one in given for cell in one.cells} | {one.text for one in given if not one.cells}


def _is_among(cell: Cell, terms: Set[str]) -> bool:
    own = read_terms(cell.value).keys()
    return bool(own) and not cell.flag and own <= terms
