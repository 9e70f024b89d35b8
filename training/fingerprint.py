"""A digest of what the readers are shown and the score is given, to which their weights are tied."""

import hashlib
import json

from training.labelling import by_sources, read_group
from training.rows import read_answers
from upheld.core.analysis.analysis import analyse
from upheld.core.judges.reader_input import reader_input
from upheld.core.judges.score import LABELS, Reading, features

_EVERY_NTH_DOCUMENT = 4


def input_fingerprint() -> str:
    digest = hashlib.sha256()
    for group in by_sources(read_answers())[::_EVERY_NTH_DOCUMENT]:
        for request in read_group(group).values():
            for analysis in (analyse(request, position) for position in range(len(request.statements))):
                reading = Reading(analysis, dict.fromkeys(LABELS, 1 / len(LABELS)), [])
                values = {name: round(value, 2) for name, value in features(reading, reading).items()}
                digest.update(json.dumps([reader_input(analysis), reader_input(analysis.widened()), values]).encode())
    return digest.hexdigest()[:16]
