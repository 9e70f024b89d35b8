"""The local judge: a small entailment model reads each claim beside its evidence."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from upheld.core.analysis.analysis import TOO_LONG, Analysis
from upheld.core.analysis.figures.tracing import passages_beyond
from upheld.core.errors import ModelError
from upheld.core.judges import reasons
from upheld.core.judges.base import PENDING, score_check
from upheld.core.judges.pair import model_pair
from upheld.core.judges.score import ABSTENTION_BAND, Reading, as_score, is_in_doubt, margin, second_margin
from upheld.core.language.detect import ENGLISH
from upheld.core.model.process import ModelProcess, ModelTimeout
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, spans_of
from upheld.core.sources.passage import Passage

_UNSUPPORTED_LANGUAGE = Finding(
    Rule.UNSUPPORTED_LANGUAGE, "The model reads English only; set UPHELD_MULTILINGUAL=true to check other languages."
)
_SURE_OF_CONFLICT = 0.6


class Look(NamedTuple):
    """One reading of a claim by the model."""

    analysis: Analysis
    reading: Reading
    margin: float


class LocalJudge:
    def __init__(self, english: ModelProcess, multilingual: ModelProcess | None, threshold: float) -> None:
        self._english = english
        self._multilingual = multilingual or (english if english.multilingual else None)
        self._threshold = threshold

    def size(self, analysis: Analysis) -> int:
        return sum(map(len, model_pair(analysis)))

    def judge(self, analyses: Sequence[Analysis], seconds: float) -> list[Finding]:
        findings = dict.fromkeys(analyses, _UNSUPPORTED_LANGUAGE)
        models = [self._english if _is_english(analysis) else self._multilingual for analysis in analyses]
        for model in filter(None, dict.fromkeys(models)):
            own = [analysis for analysis, chosen in zip(analyses, models, strict=True) if chosen is model]
            findings.update(zip(own, self._ask(model, own, seconds), strict=True))
        return [findings[analysis] for analysis in analyses]

    def _ask(self, model: ModelProcess, analyses: list[Analysis], seconds: float) -> list[Finding]:
        try:
            looks = _looks(model, analyses, seconds)
        except ModelError as error:
            return [PENDING["deadline" if isinstance(error, ModelTimeout) else "judge_unavailable"]] * len(analyses)
        name = model.name
        return [
            replace(self._interpret(look, model.adapted), resolved_by="model", models=(name,)) if look else TOO_LONG
            for look in looks
        ]

    def _interpret(self, look: Look, fitted: bool) -> Finding:
        analysis, reading, support = look
        grounding, shares = analysis.grounding, reading.probabilities
        if shares["contradiction"] >= _SURE_OF_CONFLICT:
            support = min(support, -ABSTENTION_BAND)
        elif grounding.evidence.coverage == 0:
            # With no word or near synonym in common, nothing has been located, whatever the model makes of it.
            support = min(support, -ABSTENTION_BAND / 2)
        score = as_score(support)
        if score >= self._threshold:
            finding = reasons.support(spans_of("supports", _carriers(analysis)))
            return analysis.completed(replace(finding, checks=(score_check(finding, score),)))
        fault = reasons.faulty_words(grounding, reading.token_logits)
        against = as_score(-support - ABSTENTION_BAND) if fitted else 1 - shares["entailment"]
        leaning = max(("neutral", "contradiction", "qualifier_loss"), key=shares.__getitem__)
        if against < self._threshold - 1e-9:
            finding = reasons.abstention(grounding, spans_of("related", grounding.evidence.needed))
        elif leaning == "contradiction":
            finding = reasons.contradiction(grounding, fault, grounding.anchor)
        elif leaning == "qualifier_loss":
            finding = reasons.qualifier_loss(analysis)
        else:
            finding = reasons.lack_of_support(grounding, fault)
        shown = score if finding.rule.verdict == "unverifiable" else against
        check = score_check(finding, shown, reasons.phrase(grounding, fault) if leaning != "qualifier_loss" else None)
        return analysis.completed(replace(finding, checks=(*finding.checks, check)))


def _looks(model: ModelProcess, analyses: list[Analysis], seconds: float) -> list[Look | None]:
    """Reads every claim with little evidence, which settles most, and the doubtful ones again with more."""
    model.start()
    started = time.monotonic()
    looks = _read(model, analyses, seconds)
    doubtful = {
        at: (look, wider)
        for at, look in enumerate(looks)
        if look and model.adapted and is_in_doubt(look.reading, look.margin) and (wider := look.analysis.widened())
    }
    again = _read(model, [wider for _, wider in doubtful.values()], max(seconds - (time.monotonic() - started), 0))
    for (at, (first, _)), second in zip(doubtful.items(), again, strict=True):
        if second:
            combined = second_margin(first.analysis, first.margin, second.margin)
            looks[at] = (second if combined >= 0 > first.margin else first)._replace(margin=combined)
    return looks


def _read(model: ModelProcess, analyses: list[Analysis], seconds: float) -> list[Look | None]:
    pairs = [model_pair(analysis) for analysis in analyses]
    distinct = list(dict.fromkeys(pairs))
    outputs = dict(zip(distinct, model.score(distinct, seconds), strict=True))
    looks: list[Look | None] = []
    for analysis, pair in zip(analyses, pairs, strict=True):
        if (output := outputs[pair]) is None:
            looks.append(None)
        else:
            reading = Reading.of(analysis, pair[1], output)
            looks.append(Look(analysis, reading, margin(analysis, reading, fitted=model.adapted)))
    return looks


def _is_english(analysis: Analysis) -> bool:
    grounding = analysis.grounding
    return grounding.statement.language == ENGLISH and all(
        passage.language == ENGLISH for passage in grounding.evidence.needed
    )


def _carriers(analysis: Analysis) -> list[Passage]:
    """The passages that the claim needs, and those that its figures were traced to."""
    evidence = analysis.grounding.evidence
    shown = evidence.needed if evidence.coverage >= 0.5 else evidence.picks
    return [*shown, *passages_beyond(analysis.traces, shown)]
