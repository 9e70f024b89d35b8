"""From the readers' outputs and the claim's alignment with the sources to a margin, and from a margin to doubt."""

import json
import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.figures.rivals import Contest
from upheld.core.model.process import PairScore
from upheld.core.rules.opinions import unbacked_opinion
from upheld.core.schema.result import DOUBT_LIMITS

Features = dict[str, float]

LABELS = ("entailment", "neutral", "contradiction", "qualifier_loss", "no_claim")
# Beyond this many statements, padding an answer gains it nothing.
_MOST_STATEMENTS = 8
_LONG_CLAIM = math.log1p(11)
_SMALL_SOURCES, _USUAL_SOURCES, _LARGE_SOURCES = 300, 2_000, 8_000


@dataclass(frozen=True)
class Reading:
    """One reader's output for a claim."""

    analysis: Analysis
    probabilities: dict[str, float]
    token_logits: list[tuple[int, int, float]]
    """Over the claim's own text: how likely each token is to be unfaithful."""

    @classmethod
    def of(cls, analysis: Analysis, hypothesis: str, output: PairScore) -> "Reading":
        logits = {"neutral" if label == "not_entailment" else label: one for label, one in output.logits.items()}
        # Such a request that reads as small talk is one that the sources do not make.
        if analysis.asks_for_a_secret and "no_claim" in logits:
            logits["neutral"] = max(logits["neutral"], logits["no_claim"])
        if not analysis.may_assert_nothing:
            logits.pop("no_claim", None)
        weights = {label: math.exp(logit - max(logits.values())) for label, logit in logits.items()}
        shares = {label: weights.get(label, 0) / sum(weights.values()) for label in LABELS}
        # A reader sees one sentence, and code the whole answer.
        if shares["qualifier_loss"] and analysis.omits_nothing:
            shares |= {"entailment": shares["entailment"] + shares["qualifier_loss"], "qualifier_loss": 0}
        offset = len(hypothesis) - len(analysis.grounding.statement.text)
        tokens = [(start - offset, end - offset, logit) for start, end, logit in output.tokens if start >= offset]
        return cls(analysis, shares, tokens)

    @property
    def log_odds(self) -> float:
        """That the text is supported, or asserts nothing."""
        passing = min(max(self.probabilities["entailment"] + self.probabilities["no_claim"], 1e-4), 1 - 1e-4)
        return logit(passing)

    @property
    def asserts_nothing(self) -> bool:
        return self.probabilities["no_claim"] > self.probabilities["entailment"]


def features(small: Reading, large: Reading | None = None) -> Features:
    found = _alignment(small.analysis, 1 - small.probabilities["no_claim"])
    for name, reading in {"small": small, "large": large}.items():
        if reading:
            found |= {f"{name}_{output}": value for output, value in _outputs(reading).items()}
    return found


def _outputs(reading: Reading) -> Features:
    # Code sees the question and the rest of the answer, which may hold what the claim omits.
    is_located = bool(reading.analysis.dropped_qualifiers)
    return {
        "log_odds": reading.log_odds,
        "contradiction": reading.probabilities["contradiction"],
        "located_loss": reading.probabilities["qualifier_loss"] * is_located,
        "unlocated_loss": reading.probabilities["qualifier_loss"] * (not is_located),
        "no_claim": reading.probabilities["no_claim"],
        "worst_token": max((logit for _, _, logit in reading.token_logits), default=-3.0),
    }


def _alignment(analysis: Analysis, asserted: float) -> Features:
    """`asserted` is how likely the text is to be a claim: small talk is no worse for having new words."""
    grounding = analysis.grounding
    statement, request = grounding.statement, grounding.request
    absent = [word for word in statement.words if word.term and not word.term[0].isdigit()]
    absent = [word for word in absent if word.term not in request.index and word.term not in request.question.terms]
    novel = [word for word in absent if not request.index.neighbours(word.lower)]
    names = {word.term for word in absent if word.start and statement.text[word.start].isupper()}
    closeness = grounding.share_held(grounding.anchor_terms) if analysis.has_evidence else 0
    dropped, size = analysis.dropped_qualifiers, sum(len(source.text) for source in request.index.sources)
    of_claims = {
        "coverage": grounding.evidence.coverage,
        "novel_words": math.log1p(len(novel)),
        "absent_names": min(len(names), 2),
        "length": math.log1p(len(statement.terms)),
        "great_length": max(math.log1p(len(statement.terms)) - _LONG_CLAIM, 0),
        # The more there is to choose from, the likelier that a true claim's evidence was not all picked.
        "source_size": math.log(min(max(size, _SMALL_SOURCES), _LARGE_SOURCES) / _USUAL_SOURCES),
        "copy": analysis.is_copy,
        "dropped_hedge": closeness * any(qualifier.type == "hedge" for qualifier in dropped),
        "dropped_qualifier": closeness * any(qualifier.type != "hedge" for qualifier in dropped),
        "limit_nearby": closeness * any(qualifier.origin in ("nearby", "above", "title") for qualifier in dropped),
        "plain_limit_nearby": any(one.is_plain and one.origin == "nearby" for one in dropped),
        "changed_later": analysis.update is not None,
        "counted": any(trace.is_counted for trace in analysis.traces),
        "opinion": unbacked_opinion(grounding) is not None,
        "recomputed": any(trace.derivation for trace in analysis.traces),
        "figure_in_its_cell": any(one.matches and one.matches[0].cell and not one.rival for one in analysis.traces),
        "far_fetched": max((one.derivation.luck for one in analysis.traces if one.derivation), default=0) ** 0.5,
        "rival": max((_strength(one.contest) for one in analysis.traces if one.contest), default=0),
        "miscount": any(one.miscounts for one in analysis.traces),
        "unknown_code": bool(analysis.code and analysis.code.unknown),
        "structured": any(pick.cells for pick in grounding.evidence.needed),
        "reply": statement.form == "reply",
    }
    return {
        "bias": 1.0,
        "question": bool(request.question.text),
        # False alarms add up over a long answer.
        "statements": math.log(min(len(request.statements), _MOST_STATEMENTS)),
        **{name: asserted * value for name, value in of_claims.items()},
    }


def _strength(contest: Contest) -> float:
    return max(math.log1p(contest.for_rival) - math.log1p(contest.for_match), 0) * (1 + contest.named)


@dataclass(frozen=True)
class Scale:
    """Fitted weights that give a margin, above 0 for a pass, and the margins at which the other strictnesses pass."""

    weights: Features
    lenient: float
    strict: float

    def margin(self, values: Features) -> float:
        return sum(self.weights[name] * value for name, value in values.items())

    def doubt(self, values: Features) -> float:
        """Stretched on each side, so that every operating point falls on its published limit."""
        margin = self.margin(values)
        strictness, point = ("strict", self.strict) if margin > 0 else ("lenient", self.lenient)
        return sigmoid(margin / point * logit(DOUBT_LIMITS[strictness]))


@dataclass(frozen=True)
class Fit:
    """What training/fit_score.py found, and what it found it for."""

    adapters: list[str]
    input_fingerprint: str
    small: Scale
    both: Scale
    second_reading: list[float]
    """The least and most doubt of the small reader at which the large one reads too."""
    gateway: list[float]
    """The least and most doubt at which a cascade asks the gateway."""


@cache
def shipped_fit() -> Fit:
    fields = json.loads((files(__package__) / "score_weights.json").read_text("utf-8"))
    return Fit(**fields | {name: Scale(**fields[name]) for name in ("small", "both")})


def unfitted_doubt(reading: Reading) -> float:
    """Another model's own probability, placed so that `balanced` asks for 0.8."""
    return sigmoid(logit(0.8) - reading.log_odds)


def logit(share: float) -> float:
    return math.log(share / (1 - share))


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-min(max(log_odds, -30), 30)))
