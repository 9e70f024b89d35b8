"""Fits the score, its operating points and its bands on whole answers that no adapter saw, with the int8 readers.

python -m training.fit_score DATA_FOLDER SCORE_CACHE
"""

import json
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from training.fingerprint import input_fingerprint
from training.readings import ReadAnswer, ReadClaim, RememberedReader, calibration_rows, read_answers
from training.sets import SETS
from upheld.core.judges.score import Features, Fit, Scale
from upheld.core.model.readers import Readers
from upheld.core.model.settings import ModelSettings

OUT = Path(__file__).parent.parent / "core/judges/score_weights.json"
# Letting a bad answer through costs this many times what blocking a good one does.
MISS_COST = 1.0
CLAIM_SHARE = 0.3
SHRINKAGE = 0.002
# Weights shrink to 0, or for signs too rare to be weighed from these rows, to these.
PRIOR_WEIGHTS = {
    "changed_later": -1.0,
    "miscount": -1.0,
    "limit_nearby": -1.0,
    "plain_limit_nearby": -1.5,
    "counted": 1.0,
}
# The large reader reads this share of the claims in faithful chat answers, and none that is surely at fault.
SECOND_READING_SHARE = 0.25
SURELY_AT_FAULT = 0.93
GATEWAY_SHARE = 0.23

Describe = Callable[[ReadClaim], Features | float]
"""A claim's features, or its margin where that is already settled."""


def answer_weights(answers: list[ReadAnswer]) -> np.ndarray:
    """As in balanced accuracy, within each set."""
    sizes = Counter((one.row.dataset, one.row.is_good) for one in answers)
    return np.array([SETS[one.row.dataset].fit_weight / sizes[one.row.dataset, one.row.is_good] for one in answers])


def fit_weights(answers: list[ReadAnswer], describe: Describe) -> Features:
    """Logistic regression on each answer's weakest claim. Single claims, in their natural mix, steady the fit."""
    examples = [
        (one.claims, one.row.is_good, weight * (1 if one.row.is_good else MISS_COST))
        for one, weight in zip(answers, answer_weights(answers), strict=True)
        if one.claims and (one.row.is_good or not one.is_vetoed)
    ]
    labelled = [(one.row.dataset, claim) for one in answers for claim in one.claims if claim.is_good is not None]
    sizes = Counter(dataset for dataset, _ in labelled)
    examples += [
        ([claim], claim.is_good, CLAIM_SHARE * SETS[name].fit_weight / sizes[name]) for name, claim in labelled
    ]
    described = [[describe(claim) for claim in claims] for claims, _, _ in examples]
    names = list(next(claim for claims in described for claim in claims if isinstance(claim, dict)))
    # The last column is a settled margin, whose weight stays 1.
    tables = [
        np.array([[*one.values(), 0] if isinstance(one, dict) else [0] * len(names) + [one] for one in claims], float)
        for claims in described
    ]
    labels = np.array([is_good for _, is_good, _ in examples], float)
    weights = np.array([weight for _, _, weight in examples])
    weights /= weights.sum()
    penalty = SHRINKAGE * np.diag([name != "bias" for name in names])
    fitted = np.array([name.endswith("log_odds") / 2 for name in names])
    prior = np.array([PRIOR_WEIGHTS.get(name, 0) for name in names])
    for _ in range(40):
        weakest = np.array([table[(table @ [*fitted, 1]).argmin()] for table in tables])
        predicted, values = 1 / (1 + np.exp(-weakest @ [*fitted, 1])), weakest[:, :-1]
        curvature = (values.T * weights * predicted * (1 - predicted)) @ values + penalty
        slope = values.T @ (weights * (labels - predicted)) - penalty @ (fitted - prior)
        fitted += np.linalg.solve(curvature, slope) / 2
    return {name: round(float(weight), 4) for name, weight in zip(names, fitted, strict=True)}


def fit_scale(answers: list[ReadAnswer], describe: Describe) -> Scale:
    """`lenient` halves the good answers that the readers stop, and `strict` the bad ones that they pass."""
    scale = Scale(fit_weights(answers, describe), -1, 1)
    judged = [(one, weight) for one, weight in zip(answers, answer_weights(answers), strict=True) if one.claims]
    judged = [(one, weight) for one, weight in judged if not one.is_vetoed]
    described = ([describe(claim) for claim in one.claims] for one, _ in judged)
    margins = np.array([min(scale.margin(one) if isinstance(one, dict) else one for one in all_) for all_ in described])
    is_good, weights = np.array([one.row.is_good for one, _ in judged]), np.array([weight for _, weight in judged])
    lenient, strict = (
        round(float(np.quantile(margins[wrong], 0.5, weights=weights[wrong], method="inverted_cdf")), 4)
        for wrong in (is_good & (margins < 0), ~is_good & (margins > 0))
    )
    return Scale(scale.weights, lenient, strict)


def gateway_band(answers: list[ReadAnswer], doubt: Callable[[ReadClaim], float]) -> list[float]:
    """The band of doubt that holds the most errors, in chat traffic where every other answer has a fault."""
    twins = Counter(one.row.twin_of for one in answers)
    claims = sorted(
        (doubt(claim), 2 if one.row.is_good else 1 / twins[one.row.twin_of], one.row.is_good)
        for one in answers
        for claim in one.claims
    )
    doubts, weights, is_good = map(np.array, zip(*claims, strict=True))
    traffic, errors = np.cumsum(weights) / weights.sum(), np.cumsum(weights * ((doubts < 0.5) != is_good))
    ends = np.searchsorted(traffic, traffic + GATEWAY_SHARE).clip(max=len(claims) - 1)
    start = int((errors[ends] - errors).argmax())
    return [round(float(doubts[at]), 4) for at in (start, ends[start])]


def fit(answers: list[ReadAnswer], readers: Readers, large: RememberedReader) -> Fit:
    small = fit_scale(answers, lambda claim: claim.small_features)
    chat = [one for one in answers if one.row.dataset == "chat"]
    faithful = [small.doubt(claim.small_features) for one in chat if one.row.is_good for claim in one.claims]
    least = round(float(np.quantile(faithful, 1 - SECOND_READING_SHARE)), 4)
    for claim in (claim for one in answers for claim in one.claims):
        if least <= small.doubt(claim.small_features) <= SURELY_AT_FAULT:
            claim.read_again(large)
    both = fit_scale(answers, lambda claim: claim.both_features or small.margin(claim.small_features))

    def doubt(claim: ReadClaim) -> float:
        return both.doubt(claim.both_features) if claim.both_features else small.doubt(claim.small_features)

    return Fit(readers.adapters, input_fingerprint(), small, both, [least, SURELY_AT_FAULT], gateway_band(chat, doubt))


def main(folder: Path, cache: Path) -> None:
    readers = Readers(ModelSettings())
    assert readers.large, "The score is fitted for the shipped readers: unset UPHELD_MODEL and UPHELD_MODEL_ADAPTER."
    try:
        answers = list(read_answers(list(calibration_rows(folder)), RememberedReader(readers.small, cache)))
        fitted = fit(answers, readers, RememberedReader(readers.large, cache))
    finally:
        readers.close()
    OUT.write_text(json.dumps(asdict(fitted), indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
