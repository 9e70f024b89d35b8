"""Comparisons, predictions and opinions that the evidence does not itself make."""

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.grounding import Grounding
from upheld.core.language import LEXICON
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, quoted, spans_of
from upheld.core.schema.result import Check
from upheld.core.text.words import read_terms

_NAMES = {Rule.COMPARATIVE: "a comparison", Rule.JUDGEMENT: "an opinion or a prediction"}
_POSSIBLE = {Rule.COMPARATIVE: LEXICON.pattern("comparative"), Rule.JUDGEMENT: LEXICON.pattern("judgement")}
# What marks it in a claim, and what the evidence must show some sign of.
_PLAIN = {
    Rule.COMPARATIVE: (LEXICON.pattern("against_rivals"), LEXICON.pattern("comparing")),
    Rule.JUDGEMENT: (LEXICON.pattern("forecasts"), LEXICON.pattern("forecasting")),
}


def speculation(analysis: Analysis) -> Finding | None:
    """A ranking against rivals, or a forecast, over evidence that ranks or forecasts nothing."""
    grounding = analysis.grounding
    for rule, (claimed, backing) in _PLAIN.items():
        match = claimed.search(grounding.statement.text)
        if match and not any(passage.cells or backing.search(passage.text) for passage in grounding.evidence.needed):
            return _finding(grounding, rule, match[0])
    return None


def unbacked_opinion(grounding: Grounding) -> Finding | None:
    """Applies only once a judge has found no support: figures can back a comparison that no source spells out."""
    for rule, pattern in _POSSIBLE.items():
        for match in pattern.finditer(grounding.statement.text):
            if not read_terms(match[0]).keys() <= grounding.evidence.terms:
                return _finding(grounding, rule, match[0])
    return None


def _finding(grounding: Grounding, rule: Rule, words: str) -> Finding:
    explanation = f"{quoted(words)} marks {_NAMES[rule]} that the sources do not settle."
    check = Check(kind="opinion", result="abstain", detail=explanation, claim_text=words)
    return Finding(rule, explanation, spans_of("related", grounding.evidence.needed), (check,))
