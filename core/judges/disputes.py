"""A second question to a reader: whether a passage of another source disputes a claim that the evidence carries."""

import math

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.evidence import leans_on_previous
from upheld.core.judges.reader_input import Pair
from upheld.core.judges.score import logit, sigmoid
from upheld.core.model.process import PairScore
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, SourceSpan, quoted, spans_of
from upheld.core.schema.result import Check
from upheld.core.sources.passage import LINK_TARGET

_LONGEST_TITLE_CHARS = 80
# Most passages that are asked about dispute nothing, so a reader must be this sure for the claim to fail.
# On chat answers that no reader saw, each then stops under 1% of the faithful ones.
_SURE = 0.8
# From this doubt of the small reader's, the large one decides.
WORTH_A_SECOND_READING = 0.01


def dispute_pair(question: str, claim: str, title: str, passage: str) -> Pair:
    """Training words its cases with this too."""
    source = f"{title[:_LONGEST_TITLE_CHARS]}: " if title else ""
    return Pair(f"Elsewhere | {source}{passage}", f"({question}) {claim}" if question else claim)


def dispute_input(analysis: Analysis) -> Pair:
    challenger = analysis.challenger
    assert challenger is not None
    statement, request = analysis.grounding.statement, analysis.grounding.request
    headings = [request.index.sources[challenger.source].title, *(one.text for one in challenger.above[-1:])]
    title = ", ".join(dict.fromkeys(one.rstrip(":") for one in headings if one))
    before = [challenger.previous] if challenger.previous and leans_on_previous(challenger) else []
    text = LINK_TARGET.sub("", " ".join(one.text for one in (*before, challenger)))
    return dispute_pair(request.question.asked, statement.reading, title, text)


def dispute_doubt(output: PairScore) -> float:
    others = sum(math.exp(value) for label, value in output.logits.items() if label != "contradiction")
    return sigmoid(output.logits["contradiction"] - math.log(others) - logit(_SURE))


def disputed(analysis: Analysis, support: tuple[SourceSpan, ...]) -> Finding:
    challenger = analysis.challenger
    assert challenger is not None
    name = analysis.grounding.source_name(challenger)
    explanation = f"The sources seem to disagree: {name} says {quoted(challenger.text)}."
    check = Check(kind="sources", result="fail", detail=explanation, source_text=challenger.text)
    return Finding(Rule.SOURCES_CONFLICT, explanation, support + spans_of("contradicts", [challenger]), (check,))
