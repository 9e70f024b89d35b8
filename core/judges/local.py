"""The local judge: a small reader reads each claim beside its evidence, and a large one those left in doubt."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.figures.tracing import passages_beyond
from upheld.core.errors import ModelError
from upheld.core.judges import reasons
from upheld.core.judges.base import PENDING, score_check
from upheld.core.judges.disputes import WORTH_A_SECOND_READING, dispute_doubt, dispute_input, disputed
from upheld.core.judges.reader_input import reader_input
from upheld.core.judges.score import Reading, features, logit, shipped_fit, sigmoid, unfitted_doubt
from upheld.core.language.detect import ENGLISH
from upheld.core.model.process import ModelProcess, ModelTimeout, PairScore
from upheld.core.model.readers import Readers
from upheld.core.model.score_cache import CachedReader, ScoreCache
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, spans_of
from upheld.core.rules.order import with_passed_checks
from upheld.core.rules.text import NO_EVIDENCE, TOO_LONG
from upheld.core.schema.request import Options
from upheld.core.schema.result import DOUBT_LIMITS
from upheld.core.sources.passage import Passage

_UNSUPPORTED_LANGUAGE = Finding(
    Rule.UNSUPPORTED_LANGUAGE,
    "The model reads English only; set UPHELD_MULTILINGUAL=true to check other languages.",
    wants_second_opinion=True,
)
# The score shown in `checks` reaches this exactly where a claim passes.
_PASSING_SCORE = 0.8
# Doubt this little over the limit is an abstention, not a rejection.
_ABSTENTION = 0.05


@dataclass(frozen=True, eq=False)
class _Assessment:
    reading: Reading
    """The last reader's."""
    doubt: float
    models: tuple[str, ...]
    is_fitted: bool = True
    is_disputed: bool = False
    """The doubt comes from another source's passage, not from the evidence."""

    @property
    def could_pass(self) -> bool:
        return self.doubt < DOUBT_LIMITS["lenient"] and not self.reading.asserts_nothing


class LocalJudge:
    def __init__(self, readers: Readers, options: Options, threshold: float, scores: ScoreCache) -> None:
        self._readers = readers
        self._scores = scores
        self._effort = options.effort
        # An operator's higher threshold tightens every strictness alike.
        self._limit = sigmoid(
            logit(DOUBT_LIMITS[options.strictness]) + logit(_PASSING_SCORE) - logit(min(threshold, 1 - 1e-9))
        )
        self._strictness_limit = DOUBT_LIMITS[options.strictness]

    def size(self, analyses: Sequence[Analysis]) -> int:
        claims = sum(len(one.grounding.statement.reading) for one in analyses)
        return claims + sum(len(passage.text) for one in analyses for passage in one.grounding.evidence.passages)

    def judge(self, analyses: Sequence[Analysis], seconds: float) -> list[Finding]:
        findings = dict.fromkeys(analyses, _UNSUPPORTED_LANGUAGE)
        models = [self._readers.small if _is_english(one) else self._readers.multilingual for one in analyses]
        for model in filter(None, dict.fromkeys(models)):
            own = [analysis for analysis, chosen in zip(analyses, models, strict=True) if chosen is model]
            findings.update(zip(own, self._ask(model, own, seconds), strict=True))
        return [findings[analysis] for analysis in analyses]

    def _ask(self, model: ModelProcess, analyses: list[Analysis], seconds: float) -> list[Finding]:
        try:
            assessments = self._assess(model, analyses, seconds)
        except ModelError as error:
            return [PENDING["deadline" if isinstance(error, ModelTimeout) else "judge_unavailable"]] * len(analyses)
        return [self._finding(one) if one else TOO_LONG for one in assessments]

    def _assess(self, model: ModelProcess, analyses: list[Analysis], seconds: float) -> list[_Assessment | None]:
        model.start()
        ends_at, name = time.monotonic() + seconds, model.name
        readings = read(CachedReader(model, self._scores), analyses, seconds)
        if model is not self._readers.small or self._readers.adapters != shipped_fit().adapters:
            return [
                _Assessment(one, unfitted_doubt(one), (name,), is_fitted=False) if one else None for one in readings
            ]
        scale = shipped_fit().small
        assessments = [_Assessment(one, scale.doubt(features(one)), (name,)) if one else None for one in readings]
        large = self._readers.large if self._effort != "fast" else None
        if large:
            assessments = self._read_again(large, assessments, ends_at)
        return self._challenged(list(filter(None, (model, large))), assessments, ends_at)

    def _read_again(
        self, large: ModelProcess, assessments: list[_Assessment | None], ends_at: float
    ) -> list[_Assessment | None]:
        fit, assessments = shipped_fit(), assessments.copy()
        least, most = (0, 1) if self._effort == "thorough" else fit.second_reading
        doubtful = {at: one for at, one in enumerate(assessments) if one and least <= one.doubt <= most}
        widened = [one.reading.analysis.widened() for one in doubtful.values()]
        again = read(CachedReader(large, self._scores), widened, _seconds_until(ends_at))
        for (at, first), second in zip(doubtful.items(), again, strict=True):
            if second:
                doubt = fit.both.doubt(features(first.reading, second))
                assessments[at] = _Assessment(second, doubt, (*first.models, large.name))
        return assessments

    def _challenged(
        self, models: list[ModelProcess], assessments: list[_Assessment | None], ends_at: float
    ) -> list[_Assessment | None]:
        """A claim that could pass is as much in doubt as the likeliest dispute of it."""
        claims = [one for one in assessments if one and one.could_pass and one.reading.analysis.challenger]
        raised: dict[_Assessment, _Assessment] = {}
        for count, model in enumerate(models, 1):
            pairs = [dispute_input(one.reading.analysis) for one in claims]
            outputs = self._scores.score(model, pairs, _seconds_until(ends_at))
            doubts = {one: dispute_doubt(output) for one, output in zip(claims, outputs, strict=True) if output}
            for one, doubt in doubts.items():
                names = tuple(dict.fromkeys([*one.models, *(asked.name for asked in models[:count])]))
                raised[one] = replace(one, doubt=doubt, models=names, is_disputed=True) if doubt > one.doubt else one
            claims = [one for one, doubt in doubts.items() if doubt >= WORTH_A_SECOND_READING]
        return [one and raised.get(one, one) for one in assessments]

    def _finding(self, assessment: _Assessment) -> Finding:
        reading, doubt = assessment.reading, assessment.doubt
        analysis, grounding = reading.analysis, reading.analysis.grounding
        if not (reading.asserts_nothing or analysis.touches_evidence):
            # With no word or near synonym in common, nothing has been located, whatever the model makes of it.
            doubt = max(doubt, DOUBT_LIMITS["lenient"])
        doubt = round(doubt, 4)
        score = sigmoid(logit(_PASSING_SCORE) + logit(self._strictness_limit) - logit(min(max(doubt, 1e-4), 1 - 1e-4)))
        is_sound = doubt < self._limit or assessment.is_disputed
        fault = [] if is_sound else reasons.faulty_words(grounding, reading.token_logits)
        if doubt < self._limit and reading.asserts_nothing:
            finding = reasons.NO_CLAIM
        elif not analysis.has_evidence:
            finding = NO_EVIDENCE
        elif doubt < self._limit:
            finding = reasons.support(spans_of("supports", _carriers(analysis)))
        elif assessment.is_disputed:
            finding = disputed(analysis, spans_of("supports", _carriers(analysis)))
        elif doubt < self._strictness_limit + _ABSTENTION:
            finding = reasons.abstention(grounding, spans_of("related", grounding.evidence.needed))
        else:
            finding, score = reasons.rejection(analysis, reading.probabilities, fault), doubt
        check = score_check(finding, score, None if finding.qualifiers else reasons.phrase(grounding, fault))
        least, most = shipped_fit().gateway
        finding = replace(
            finding,
            checks=(*finding.checks, check),
            resolved_by="model",
            models=assessment.models,
            doubt=doubt,
            is_calibrated=assessment.is_fitted,
            wants_second_opinion=analysis.has_evidence
            and (least <= doubt <= most or finding.rule is Rule.JUDGE_ABSTAINS),
        )
        return with_passed_checks(analysis, finding)


class Scorer(Protocol):
    def score(self, pairs: Sequence[tuple[str, str]], seconds: float) -> list[PairScore | None]: ...


def read(model: Scorer, analyses: Sequence[Analysis], seconds: float) -> list[Reading | None]:
    """None for a claim that, with its evidence, is over the model's window."""
    pairs = [reader_input(analysis) for analysis in analyses]
    distinct = list(dict.fromkeys(pairs))
    outputs = dict(zip(distinct, model.score(distinct, seconds), strict=True))
    return [
        Reading.of(analysis, pair.hypothesis, output) if (output := outputs[pair]) else None
        for analysis, pair in zip(analyses, pairs, strict=True)
    ]


def _seconds_until(ends_at: float) -> float:
    return max(ends_at - time.monotonic(), 0)


def _is_english(analysis: Analysis) -> bool:
    grounding = analysis.grounding
    return {grounding.statement.language, *(best.language for best in grounding.evidence.needed[:1])} == {ENGLISH}


def _carriers(analysis: Analysis) -> list[Passage]:
    """The passages that the claim needs, and those that its figures were traced to."""
    evidence = analysis.grounding.evidence
    shown = evidence.needed if evidence.coverage >= 0.5 else evidence.picks
    return [*shown, *passages_beyond(analysis.traces, shown)]
