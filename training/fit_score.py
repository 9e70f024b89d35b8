"""Fits the verifier's score on the rows that the adapter never saw, using the int8 model that ships.

python -m training.fit_score DATA_FOLDER core/judges/score_weights.json
"""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from training.pairs import cases_by_row, label_cases, read_rows
from training.rows import SUPPORTED, Row
from upheld.core.judges.pair import model_pair
from upheld.core.judges.score import Reading, features, is_in_doubt, second_features, weighted
from upheld.core.model.process import ModelProcess
from upheld.core.model.settings import ModelSettings
from upheld.core.analysis.analysis import Screening

# How much each set counts. Answers of many claims are what the product mostly sees.
SET_WEIGHTS = {
    "ragtruth_qa": 1.5,
    "ragtruth_summary": 1.5,
    "ragtruth_data2txt": 1.5,
    "wice": 0.5,
    "expertqa": 0.3,
    "factcg": 0.5,
    "factcheckgpt": 0.3,
    "feversym": 0.3,
}
# Letting a bad answer through costs this many times what blocking a good one does.
MISS_COST = 1.1
CLAIM_SHARE = 0.5
SHRINKAGE = 0.002

Features = dict[str, float]
Read = tuple[Screening, Reading]


@dataclass
class Example:
    """An answer, or one claim: it passes only if each of its claims does."""

    dataset: str
    is_good: bool
    claims: list[Read]
    is_answer: bool


def read(screening: Screening, model: ModelProcess) -> Read | None:
    pair = model_pair(screening)
    (output,) = model.score([pair], 60)
    return output and (screening, Reading.of(screening, pair[1], output))


def read_examples(rows: list[Row], model: ModelProcess) -> Iterator[Example]:
    for group in cases_by_row(rows):
        labels = {case: label for _, case, label, _ in label_cases(group)}
        for row, cases in group:
            findings = {screening: screening.finding() for screening in map(Screening, cases)}
            judged = (one for one, found in findings.items() if not found and not one.case.statement.denied)
            claims = [claim for one in judged if (claim := read(one, model))]
            if claims and all(finding is None or finding.supports for finding in findings.values()):
                yield Example(row.dataset, row.label == SUPPORTED, claims, is_answer=True)
            for claim in claims:
                if label := labels.get(claim[0].case):
                    yield Example(row.dataset, label == SUPPORTED, [claim], is_answer=False)


def example_weights(examples: list[Example], rows: list[Row]) -> np.ndarray:
    """Answers weigh as they do in balanced accuracy. Claims keep their natural mix, and steady the fit."""
    answers = Counter((row.dataset, row.label == SUPPORTED) for row in rows)
    claims = Counter(example.dataset for example in examples if not example.is_answer)
    return np.array(
        [
            SET_WEIGHTS.get(one.dataset, 1.0)
            * (1 if one.is_good else MISS_COST)
            * (0.5 / answers[one.dataset, one.is_good] if one.is_answer else CLAIM_SHARE / claims[one.dataset])
            for one in examples
        ]
    )


def fit(
    examples: list[Example], weights: np.ndarray, features_of: Callable[[Screening, Reading], Features]
) -> Features:
    """Logistic regression on each example's weakest claim, by reweighted least squares."""
    described = [[features_of(*claim) for claim in one.claims] for one in examples]
    names = list(dict.fromkeys(name for claims in described for claim in claims for name in claim))
    tables = [np.array([[claim.get(name, 0) for name in names] for claim in claims], float) for claims in described]
    labels = np.array([one.is_good for one in examples], float)
    weights = weights / weights.sum()
    penalty = SHRINKAGE * np.diag([name != "bias" for name in names])
    fitted = np.array([name in ("entailment", "first", "second", "settled") for name in names], float) / 2
    for _ in range(40):
        weakest = np.array([table[(table @ fitted).argmin()] for table in tables])
        predicted = 1 / (1 + np.exp(-weakest @ fitted))
        curvature = (weakest.T * weights * predicted * (1 - predicted)) @ weakest + penalty
        fitted += np.linalg.solve(curvature, weakest.T @ (weights * (labels - predicted)) - penalty @ fitted) / 2
    return {name: round(float(weight), 4) for name, weight in zip(names, fitted, strict=True) if name != "settled"}


def fit_both(rows: list[Row], model: ModelProcess) -> dict[str, Features]:
    """Weights for the first reading, and then for combining it with the second."""
    examples = list(read_examples(rows, model))
    weights = example_weights(examples, rows)
    first = fit(examples, weights, features)

    def after_second_reading(screening: Screening, reading: Reading) -> Features:
        margin = weighted(first, features(screening, reading))
        wider = screening.widened() if is_in_doubt(reading, margin) else None
        if again := wider and read(wider, model):
            return second_features(screening, margin, weighted(first, features(*again)))
        return {"settled": margin}

    return {"first": first, "second": fit(examples, weights, after_second_reading)}


def main(data: Path, out: Path) -> None:
    with ModelProcess(ModelSettings()) as model:
        weights = fit_both([row for row in read_rows(data) if row.calibrates], model)
    out.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
