"""Splits labelled answers with the verifier's own code, and works out each statement's label from its answer's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache

from training.rows import FAITHFUL, NO_CLAIM, SUPPORTED, Labels, Row
from upheld.core.analysis.grounding import RequestContext
from upheld.core.claims.statement import Statement
from upheld.core.deciding.reading import read_request
from upheld.core.model.settings import ModelSettings
from upheld.core.model.vectors import WordVectors
from upheld.core.sources.index import SourceIndex

_MOSTLY = 0.7


@dataclass(frozen=True)
class Labelled:
    row: Row
    request: RequestContext
    position: int
    labels: Labels
    phrases: list[str] | None
    """Its faulty words, where those are known."""

    @property
    def statement(self) -> Statement:
        return self.request.statements[self.position]

    @property
    def is_good(self) -> bool:
        return set(self.labels) <= set(FAITHFUL)


@cache
def _vectors() -> WordVectors:
    return WordVectors(ModelSettings())


def by_sources(rows: Iterable[Row]) -> list[list[Row]]:
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        groups[repr(row.fields["sources"])].append(row)
    return list(groups.values())


def read_group(rows: list[Row]) -> dict[Row, RequestContext]:
    """For rows that share their sources."""
    index = SourceIndex(rows[0].request.sources, _vectors())
    return {row: read_request(row.request, index) for row in rows}


def label_statements(requests: dict[Row, RequestContext]) -> Iterator[Labelled]:
    """Each statement whose own label can be told. A twin gives only the statement that its fault is in."""
    good = {one.reading for row, request in requests.items() if row.is_good for one in request.statements}
    for row, request in requests.items():
        statements = request.statements
        unseen = [one for one in statements if one.reading not in good]
        for position, statement in enumerate(statements):
            start, end = statement.range
            faults = [(max(first, start), min(last, end), labels) for first, last, labels in row.faults]
            faults = [fault for fault in faults if fault[1] - fault[0] > (0 if row.twin_of else 1)]
            if faults and not (row.twin_of and len(unseen) > 0 and statement not in unseen):
                phrases = [request.answer[first:last] for first, last, _ in faults]
                yield Labelled(row, request, position, faults[0][2], phrases)
            elif row.is_good or (row.faults and len(statements) > 1 and not row.twin_of):
                yield Labelled(row, request, position, _faithful_labels(row, statement), [])
            elif not row.faults and (len(statements) == 1 or unseen == [statement]):
                # In an edited copy of a good answer, the one sentence that differs is the bad one.
                yield Labelled(row, request, position, row.labels, _edited_words(statement, good))


def _faithful_labels(row: Row, statement: Statement) -> Labels:
    start, end = statement.range
    chatter = sum(max(min(last, end) - max(first, start), 0) for first, last in row.non_claims or ())
    if chatter > _MOSTLY * (end - start):
        return NO_CLAIM
    is_label = statement.form == "heading" or statement.text.endswith(":")
    return FAITHFUL if is_label or chatter or row.non_claims is None else SUPPORTED


def _edited_words(statement: Statement, good: set[str]) -> list[str] | None:
    words = statement.text.split()
    matchers = [SequenceMatcher(None, original.split(), words, autojunk=False) for original in sorted(good)]
    closest = max(matchers, key=SequenceMatcher.quick_ratio, default=None)
    if closest is None or closest.ratio() < 0.75:
        return None
    edits = [" ".join(words[start:end]) for tag, _, _, start, end in closest.get_opcodes() if tag != "equal"]
    return [edit for edit in edits if edit] or None
