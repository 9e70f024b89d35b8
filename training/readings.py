"""Has the shipped readers read the rows that no adapter saw, remembering each score on disk."""

import json
import random
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from training.labelling import by_sources, label_statements, read_group
from training.rows import Row, read_set
from training.sets import SETS
from upheld.core.analysis.analysis import Analysis, analyse
from upheld.core.analysis.grounding import RequestContext
from upheld.core.judges.local import read
from upheld.core.judges.score import Features, Reading, features
from upheld.core.model.process import ModelProcess, PairScore
from upheld.core.rules.order import veto

_SECONDS = 600
_TWINS_AN_ANSWER = 4


class RememberedReader:
    """Scores as the process does, but reads no pair twice."""

    def __init__(self, process: ModelProcess, file: Path) -> None:
        self._process, self._name = process, process.name
        self._scores = sqlite3.connect(file, timeout=_SECONDS, isolation_level=None)
        self._scores.execute("pragma synchronous = off")
        self._scores.execute("create table if not exists scores (key text primary key, score text)")

    def score(self, pairs: Sequence[tuple[str, str]], seconds: float) -> list[PairScore | None]:
        return [self._score(pair, seconds) for pair in pairs]

    def _score(self, pair: tuple[str, str], seconds: float) -> PairScore | None:
        key = json.dumps([self._name, *pair])
        if known := self._scores.execute("select score from scores where key = ?", (key,)).fetchone():
            return (fields := json.loads(known[0])) and PairScore(**fields)
        (score,) = self._process.score([pair], seconds)
        self._scores.execute("insert or ignore into scores values (?, ?)", (key, json.dumps(score and asdict(score))))
        return score


@dataclass(eq=False)
class ReadClaim:
    analysis: Analysis
    small: Reading
    small_features: Features
    is_good: bool | None
    """None where only its answer's label is known."""
    both_features: Features | None = None

    def read_again(self, large: RememberedReader) -> None:
        (second,) = read(large, [self.analysis.widened()], _SECONDS)
        self.both_features = second and features(self.small, second)


@dataclass
class ReadAnswer:
    """It passes only if each claim does. Of a twin, only the claims with its fault are kept: a catch must be there."""

    row: Row
    claims: list[ReadClaim] = field(default_factory=list)
    is_vetoed: bool = False


def calibration_rows(folder: Path) -> Iterator[Row]:
    for name, fitted in SETS.items():
        rows = [row for row in read_set(name, folder) if row.calibrates] if fitted.fit_weight else []
        families = defaultdict(list)
        for row in rows:
            families[row.twin_of or row.id].append(row)
        chance = random.Random(name)
        for first, *twins in chance.sample(list(families.values()), min(len(families), fitted.fit_answers)):
            yield from (first, *chance.sample(twins, min(len(twins), _TWINS_AN_ANSWER)))


def read_answers(rows: list[Row], small: RememberedReader) -> Iterator[ReadAnswer]:
    for group in by_sources(rows):
        requests = read_group(group)
        labels = {(one.row, one.position): one.is_good for one in label_statements(requests)}
        for row, request in requests.items():
            positions = [at for at in range(len(request.statements)) if not row.twin_of or (row, at) in labels]
            yield _read_answer(row, request, {at: labels.get((row, at)) for at in positions}, small)


def _read_answer(
    row: Row, request: RequestContext, labels: dict[int, bool | None], small: RememberedReader
) -> ReadAnswer:
    answer = ReadAnswer(row)
    for position, is_good in labels.items():
        analysis = analyse(request, position)
        if not veto(analysis) and (reading := read(small, [analysis], _SECONDS)[0]):
            answer.claims.append(ReadClaim(analysis, reading, features(reading), is_good))
        else:
            answer.is_vetoed = True
    return answer
