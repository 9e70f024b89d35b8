"""Draws a shuffled mixture of labelled premise–hypothesis pairs, worded by the verifier's own code.

python -m training.pairs DATA_FOLDER pairs.jsonl --count 20000 [--wide-share 0.4] [--seed 7]
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import chain
from pathlib import Path
from typing import Any

from training.labelling import Labelled, by_sources, label_statements, read_group
from training.rows import FAITHFUL, NEUTRAL, NO_CLAIM, QUALIFIER, SUPPORTED, Row, read_set
from training.sets import SETS
from upheld.core.analysis.analysis import analyse
from upheld.core.judges.reader_input import reader_input
from upheld.core.rules.order import veto
from upheld.core.sources.index import SourceIndex
from upheld.core.text.words import read_words

Pair = dict[str, Any]

# Readers see a vetoed claim only when the figure rules are switched off.
_VETOED_KEPT = 0.2
_PLAINLY_A_CLAIM = 0.5
_DELETION_CHARS = 2
_PAIRS_A_BUNDLE = 4
_WITHOUT_SOURCES = 0.025
# A small set fills its share by being drawn again, with other faithful claims and widths.
_MOST_PASSES = 3


def make_pair(labelled: Labelled, width: float, chance: random.Random) -> Pair | None:
    """`width` is how much of a claim may be covered word for word, and still get the wide evidence."""
    analysis, labels = analyse(labelled.request, labelled.position), labelled.labels
    if veto(analysis) and chance.random() > _VETOED_KEPT:
        return None
    coverage = analysis.grounding.evidence.coverage
    is_sentence = labelled.statement.form != "heading" and not labelled.statement.text.endswith(":")
    is_plainly_a_claim = labels == FAITHFUL and is_sentence and coverage >= _PLAINLY_A_CLAIM
    if is_plainly_a_claim or (labelled.is_good and not analysis.may_assert_nothing):
        labels = SUPPORTED
    is_wide = labels != NO_CLAIM and coverage < width
    premise, hypothesis = reader_input(analysis.widened() if is_wide else analysis)
    faults = None if labels == QUALIFIER else _fault_ranges(hypothesis, labelled)
    return {"premise": premise, "hypothesis": hypothesis, "labels": labels, "faults": faults, "row": labelled.row.id}


def _without_sources(labelled: Labelled) -> Labelled:
    """A conversation may have no sources. Small talk is still no claim there, and a fact is unsupported."""
    request = replace(labelled.request, index=SourceIndex([]))
    is_fact = labelled.labels == SUPPORTED
    return replace(labelled, request=request, labels=NEUTRAL if is_fact else NO_CLAIM, phrases=None if is_fact else [])


def _fault_ranges(hypothesis: str, labelled: Labelled) -> list[tuple[int, int]] | None:
    if labelled.phrases is None:
        return None
    words, offset = labelled.statement.words, len(hypothesis) - len(labelled.statement.text)
    ranges = []
    for phrase in labelled.phrases:
        wanted = [word.lower for word in read_words(phrase)]
        first, _, size = SequenceMatcher(None, [word.lower for word in words], wanted, False).find_longest_match()
        if not size:
            return None
        ranges.append((offset + words[first].start, offset + words[first + size - 1].end))
    return ranges


def bundles_of(rows: list[Row], name: str, wide_share: float, chance: random.Random) -> Iterator[list[Pair]]:
    """A claim and its faulty twins go into one step, where all that they share cancels out."""
    groups = by_sources(rows)
    chance.shuffle(groups)
    for group in groups:
        families: dict[tuple[str, int], list[Labelled]] = defaultdict(list)
        seen = set()
        for one in label_statements(read_group(group)):
            wording = (one.request.question.text, one.statement.reading, one.is_good)
            is_new = wording not in seen and not _is_misplaced(one)
            if is_new and (not one.is_good or chance.random() < SETS[name].faithful_kept):
                families[one.row.twin_of or one.row.id, one.position].append(one)
            seen.add(wording)
        for family in families.values():
            if chance.random() < SETS[name].claims_kept:
                # More evidence matters most to claims that are not covered word for word.
                width = 1.1 - chance.random() / 2 / wide_share if wide_share else 0
                yield _distinct(make_pair(one, width, chance) for one in family[:_PAIRS_A_BUNDLE])
            if family[0].labels in (SUPPORTED, NO_CLAIM) and chance.random() < _WITHOUT_SOURCES:
                yield list(filter(None, [make_pair(_without_sources(family[0]), 0, chance)]))


def _is_misplaced(one: Labelled) -> bool:
    """Where a condition's whole sentence is replaced or deleted, the fault lies in the claim before it."""
    if one.labels != QUALIFIER or not one.row.twin_of:
        return False
    (first, last, _), (start, end) = one.row.faults[0], one.statement.range
    return first <= start and not start + _DELETION_CHARS < last < end - _DELETION_CHARS


def _distinct(pairs: Iterable[Pair | None]) -> list[Pair]:
    """A twin that reads just as its faithful claim does would teach both labels for one text."""
    first: dict[tuple[str, str], Pair] = {}
    for pair in filter(None, pairs):
        first.setdefault((pair["premise"], pair["hypothesis"]), pair)
    return list(first.values())


def draw(folder: Path, count: int, wide_share: float, seed: int) -> list[Pair]:
    chance, bundles = random.Random(seed), []
    for name, mixed in SETS.items():
        wanted = count * mixed.share / sum(one.share for one in SETS.values())
        rows = [row for row in read_set(name, folder) if not row.calibrates]
        passes = (bundles_of(rows, name, wide_share, chance) for _ in range(_MOST_PASSES))
        for bundle in chain.from_iterable(passes):
            bundles.append([pair | {"dataset": name} for pair in bundle])
            if (wanted := wanted - len(bundle)) <= 0:
                break
    chance.shuffle(bundles)
    return [pair for bundle in bundles for pair in bundle]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--wide-share", type=float, default=0.0, help="of pairs with the large reader's evidence")
    parser.add_argument("--seed", type=int, default=7)
    arguments = parser.parse_args()
    pairs = draw(arguments.folder, arguments.count, arguments.wide_share, arguments.seed)
    arguments.out.write_text("".join(json.dumps(pair) + "\n" for pair in pairs), "utf-8")


if __name__ == "__main__":
    main()
