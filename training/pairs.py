"""Turns labelled answers into labelled premise–hypothesis pairs, with the verifier's own splitting and selection.

python -m training.pairs DATA_FOLDER pairs.jsonl [--wide]
"""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from training.edits import edits_of, mended
from training.rows import CONTRADICTED, NEUTRAL, QUALIFIER, SUPPORTED, Row, read_cases, read_public
from upheld.core.claims.statement import Statement
from upheld.core.deciding.reading import read_request
from upheld.core.sources.index import SourceIndex
from upheld.core.analysis.evidence import Search
from upheld.core.judges.pair import model_pair
from upheld.core.model.settings import ModelSettings
from upheld.core.model.vectors import WordVectors
from upheld.core.analysis.grounding import Case
from upheld.core.analysis.analysis import Screening
from upheld.core.text.words import read_words

# Its 17 statements recur in every contract, so a model would learn them by heart.
LEFT_OUT = ("contractnli",)
EDITED = ("ragtruth_summary", "ragtruth_qa", "expertqa", "wice")
SEED = 7
# For a bare "No", the model reads what "Yes" would claim.
_AS_AFFIRMED = {SUPPORTED: CONTRADICTED, CONTRADICTED: SUPPORTED, NEUTRAL: NEUTRAL}


def read_rows(folder: Path) -> list[Row]:
    public = (read_public(path) for path in sorted(folder.glob("*.jsonl")) if path.stem not in LEFT_OUT)
    return [*chain.from_iterable(public), *read_cases()]


@cache
def _vectors() -> WordVectors:
    return WordVectors(ModelSettings())


def cases_by_row(rows: Iterable[Row]) -> Iterator[list[tuple[Row, list[Case]]]]:
    """The rows of each source document together, which share an index."""
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        groups[(row.group, *(source.text for source in row.request.sources))].append(row)
    for group in groups.values():
        index = SourceIndex(group[0].request.sources, _vectors())
        yield [(row, _cases(row, index)) for row in group]


def _cases(row: Row, index: SourceIndex) -> list[Case]:
    statements, setting = read_request(row.request, index)
    scope = index.within(range(len(index.sources)))
    cases = (Case(one, Search(one, index, setting.question.terms).select(scope), setting) for one in statements)
    return [case for case in cases if case.evidence.picks]


def label_cases(group: list[tuple[Row, list[Case]]]) -> Iterator[tuple[Row, Case, str, list[str] | None]]:
    """Each claim whose own label can be told, with its faulty phrases where those are known."""
    good = {case.statement.text for row, cases in group if row.label == SUPPORTED for case in cases}
    for row, cases in group:
        unseen = [case for case in cases if case.statement.text not in good]
        for case in cases:
            place = case.statement.range
            faults = [(max(start, place.start), min(end, place.end), kind) for start, end, kind in row.faults]
            faults = [fault for fault in faults if fault[1] - fault[0] > 1]
            if faults:
                yield row, case, faults[0][2], [row.request.answer_text[start:end] for start, end, _ in faults]
            elif row.label == SUPPORTED or (row.faults and len(cases) > 1):
                yield row, case, SUPPORTED, []
            elif len(cases) == 1 or unseen == [case]:
                # In an edited copy of a good answer, the one sentence that differs is the bad one.
                yield row, case, row.label, _edited_words(case.statement, good)


def _edited_words(statement: Statement, good: set[str]) -> list[str] | None:
    words = statement.text.split()
    matchers = [SequenceMatcher(None, original.split(), words, autojunk=False) for original in sorted(good)]
    closest = max(matchers, key=SequenceMatcher.quick_ratio, default=None)
    if closest is None or closest.ratio() < 0.75:
        return None
    edits = [" ".join(words[start:end]) for tag, _, _, start, end in closest.get_opcodes() if tag != "equal"]
    return [edit for edit in edits if edit] or None


def _fault_ranges(hypothesis: str, statement: Statement, phrases: list[str]) -> list[tuple[int, int]] | None:
    offset = len(hypothesis) - len(statement.text)
    ranges = []
    for phrase in phrases:
        matcher = SequenceMatcher(
            None, [word.lower for word in statement.words], [word.lower for word in read_words(phrase)], autojunk=False
        )
        first, _, size = matcher.find_longest_match()
        if not size:
            return None
        ranges.append((offset + statement.words[first].start, offset + statement.words[first + size - 1].end))
    return ranges


def _pair(row: Row, dataset: str, case: Case, label: str, phrases: list[str] | None) -> dict[str, Any] | None:
    premise, hypothesis = model_pair(Screening(case))
    if case.statement.denied:
        if label not in _AS_AFFIRMED:
            return None
        label, phrases = _AS_AFFIRMED[label], None
    faults = None if phrases is None or label == QUALIFIER else _fault_ranges(hypothesis, case.statement, phrases)
    pair = {"premise": premise, "hypothesis": hypothesis, "label": label, "faults": faults}
    return pair | {"dataset": dataset, "calibrates": row.calibrates}


def _wide_share(case: Case) -> float:
    """Second readings go to claims in doubt, which are seldom covered word for word."""
    return 0.45 if case.evidence.coverage < 0.85 else 0.15


def _widened(case: Case) -> Case:
    return replace(case, evidence=case.evidence.widened())


def build_pairs(rows: Iterable[Row], *, widen: bool) -> list[dict[str, Any]]:
    chance = random.Random(SEED)
    pairs = []
    for group in cases_by_row(rows):
        for row, case, label, phrases in label_cases(group):
            is_wide = widen and not row.dataset.startswith("cases") and chance.random() < _wide_share(case)
            pairs.append(_pair(row, row.dataset, _widened(case) if is_wide else case, label, phrases))
            if widen and label == NEUTRAL and phrases and row.dataset in EDITED and (whole := mended(case, phrases)):
                pairs.append(_pair(row, row.dataset, _widened(whole) if is_wide else whole, SUPPORTED, []))
            if label == SUPPORTED and row.dataset in EDITED:
                pairs += [_pair(row, "edits", *edit) for edit in edits_of(case, chance)]
    return list({(pair["premise"], pair["hypothesis"]): pair for pair in pairs if pair}.values())


if __name__ == "__main__":
    with Path(sys.argv[2]).open("w", encoding="utf-8") as out:
        out.writelines(
            json.dumps(pair) + "\n" for pair in build_pairs(read_rows(Path(sys.argv[1])), widen="--wide" in sys.argv)
        )
