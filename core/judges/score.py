"""The verifier's score: the model's output and the claim's alignment with the sources, with fitted weights."""

import json
import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from upheld.core.analysis.analysis import Analysis
from upheld.core.model.process import PairScore
from upheld.core.rules.opinions import unbacked_opinion
from upheld.core.text.words import stem

# The fitted weights put the operating point at a margin of 0, which this offset shows as a score of 0.8.
_OFFSET = math.log(0.8 / 0.2)
# The judge abstains on margins between this and 0.
ABSTENTION_BAND = 0.5
_IN_DOUBT = (-1.6, 0.8)
_QUALIFIER_SUSPECTED = 0.15


@dataclass(frozen=True)
class Reading:
    """The model's output for a claim."""

    probabilities: dict[str, float]
    token_logits: list[tuple[int, int, float]]
    """Over the claim's own text: how likely each token is to be unfaithful."""

    @classmethod
    def of(cls, analysis: Analysis, hypothesis: str, output: PairScore) -> "Reading":
        highest = max(output.logits.values())
        weights = {label: math.exp(logit - highest) for label, logit in output.logits.items()}
        shares = dict.fromkeys(("entailment", "neutral", "contradiction", "qualifier_loss"), 0.0)
        for label, weight in weights.items():
            shares["neutral" if label == "not_entailment" else label] = weight / sum(weights.values())
        statement = analysis.grounding.statement
        if statement.denied:
            shares["entailment"], shares["contradiction"] = shares["contradiction"], shares["entailment"]
        if _cannot_have_lost_a_qualifier(analysis):
            shares["entailment"] += shares["qualifier_loss"]
            shares["qualifier_loss"] = 0
        offset = len(hypothesis) - len(statement.text)
        return cls(
            shares, [(start - offset, end - offset, logit) for start, end, logit in output.tokens if start >= offset]
        )

    @property
    def log_odds(self) -> float:
        entailment = min(max(self.probabilities["entailment"], 1e-4), 1 - 1e-4)
        return math.log(entailment / (1 - entailment))


def _cannot_have_lost_a_qualifier(analysis: Analysis) -> bool:
    """The model reads one sentence. Code can see that the question or the rest of the answer holds what it omits."""
    grounding = analysis.grounding
    keepers = {qualifier.kept_by for qualifier in analysis.qualifiers}
    if None in keepers or keepers - {"claim"}:
        return None not in keepers
    anchor = grounding.anchor
    stated = {stem("only"), *grounding.statement.all_terms}
    unstated = [
        word
        for word in anchor.words
        if word.term and word.term not in stated and word.term not in grounding.request.statements_holding
    ]
    # A name that the question gives is its topic, not a condition.
    is_topic = any(word.start and anchor.text[word.start].isupper() for word in unstated)
    is_asked = all(word.term in grounding.request.question.terms for word in unstated)
    return not anchor.above and len(grounding.evidence.needed) == 1 and (not unstated or (is_topic and is_asked))


def features(analysis: Analysis, reading: Reading) -> dict[str, float]:
    grounding = analysis.grounding
    statement, index = grounding.statement, grounding.request.index
    absent = [word for word in statement.words if word.term and word.term not in index and not word.term[0].isdigit()]
    novel = [
        word
        for word in absent
        if not index.neighbours(word.lower) and word.term not in grounding.request.question.terms
    ]
    names = {word.term for word in absent if word.start and statement.text[word.start].isupper()}
    logits = sorted((logit for _, _, logit in reading.token_logits), reverse=True)[:3] or [-3.0]
    dropped = [qualifier for qualifier in analysis.qualifiers if not qualifier.kept_by]
    closeness = grounding.share_held(grounding.anchor_terms)
    return {
        "bias": 1.0,
        "entailment": reading.log_odds,
        "qualifier_loss": reading.probabilities["qualifier_loss"],
        "contradiction": reading.probabilities["contradiction"],
        "worst_token": logits[0],
        "worst_tokens": sum(logits) / len(logits),
        "coverage": grounding.evidence.coverage,
        "novel_words": math.log1p(len(novel)),
        "absent_names": min(len(names), 2),
        "length": math.log1p(len(statement.terms)),
        "dropped_hedge": closeness * any(qualifier.type == "hedge" for qualifier in dropped),
        "dropped_qualifier": closeness * any(qualifier.type != "hedge" for qualifier in dropped),
        "dropped_plain": any(qualifier.is_plain for qualifier in dropped),
        "unlocated_qualifier": 0 if dropped else reading.probabilities["qualifier_loss"],
        "opinion": unbacked_opinion(grounding) is not None,
        "recomputed": any(trace.derivation for trace in analysis.traces),
    }


def second_features(analysis: Analysis, first: float, second: float) -> dict[str, float]:
    """For a claim that was read twice, with the margin of each reading."""
    return {
        "bias": 1.0,
        "first": first,
        "second": second,
        "passages": math.log(len(analysis.grounding.request.index.passages) / 20),
    }


def margin(analysis: Analysis, reading: Reading, *, fitted: bool) -> float:
    """Above 0 for support. The weights suit the shipped adapter only; another model's own probability is used."""
    if not fitted or analysis.grounding.statement.denied:
        return reading.log_odds - _OFFSET
    return weighted(_weights()["first"], features(analysis, reading))


def is_in_doubt(reading: Reading, margin: float) -> bool:
    """Whether more evidence might settle it. More cannot bring back a dropped qualifier."""
    return _IN_DOUBT[0] < margin < _IN_DOUBT[1] and reading.probabilities["qualifier_loss"] < _QUALIFIER_SUSPECTED


def second_margin(analysis: Analysis, first: float, second: float) -> float:
    return weighted(_weights()["second"], second_features(analysis, first, second))


def weighted(weights: dict[str, float], values: dict[str, float]) -> float:
    return sum(weights[name] * value for name, value in values.items())


def as_score(margin: float) -> float:
    return 1 / (1 + math.exp(-max(margin + _OFFSET, -30)))


@cache
def _weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads((files(__package__) / "score_weights.json").read_text("utf-8"))
    return weights
