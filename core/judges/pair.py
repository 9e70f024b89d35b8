"""The premise and hypothesis that the local model reads. Training builds its pairs with the same code.

The model is poor at arithmetic and at noticing what is absent, so the premise shows what code has worked out:
figures that code found equal are written the claim's way, and qualifiers that the claim seems to lack stand in «».
"""

import regex

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.figures.tracing import digits_of, passages_beyond
from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.premise import focused_text, write_premise
from upheld.core.claims.grammar import subject_of
from upheld.core.quantities import Agreement, Quantity, compare
from upheld.core.sources.passage import Passage, reading_order

_LONGEST_TITLE_CHARS = 120
_MID_BEFORE = regex.compile(r"(?r)[\p{Latin}\d]|\d[.,:]")
_MID_AFTER = regex.compile(r"[\p{Latin}\d]|[.,:]\d")


def model_pair(analysis: Analysis) -> tuple[str, str]:
    grounding, traces = analysis.grounding, analysis.traces
    statement = grounding.statement
    passages = sorted(
        {*grounding.evidence.passages, *passages_beyond(traces, grounding.evidence.passages)}, key=reading_order
    )
    premise = write_premise(passages, _titles(analysis), lambda passage: _annotated(analysis, passage))
    if sums := [trace.note for trace in traces if trace.derivation and trace.note]:
        premise += f" ({'; '.join(sums)})"
    # The asker's own case can meet a condition but is not evidence, so it goes with the claim.
    situation = grounding.request.question.situation
    is_told = not situation or situation in statement.context
    return premise, statement.reading if is_told else f"({situation}) {statement.reading}"


def _titles(analysis: Analysis) -> dict[int, str]:
    """Only titles that name something in the claim which the passages do not."""
    grounding = analysis.grounding
    index, unheld = grounding.request.index, grounding.statement.all_terms.keys() - grounding.evidence.terms
    return {
        source: (index.sources[source].title or "")[:_LONGEST_TITLE_CHARS]
        for source in {pick.source for pick in grounding.evidence.needed}
        if not unheld.isdisjoint(index.title_terms[source])
    }


def _annotated(analysis: Analysis, passage: Passage) -> str:
    matches = [
        (trace.claimed, match) for trace in analysis.traces for match in trace.matches if match.passage is passage
    ]
    text = focused_text(
        passage, analysis.grounding.statement.all_terms, [match.cell for _, match in matches if match.cell]
    )
    # Guillemets in a source must not pass for ours.
    text = text.replace("«", '"').replace("»", '"')
    text = _with_links(analysis.grounding, passage, text)
    for qualifier in analysis.qualifiers:
        if qualifier.passage is passage and not qualifier.kept_by:
            text = _replace(text, qualifier.text, f"«{qualifier.text}»")
    for found, claimed in {match.quantity.text: (match.quantity, claimed) for claimed, match in matches}.values():
        text = _replace(text, found.text, _restated(found, claimed))
    return text


def _with_links(grounding: Grounding, passage: Passage, text: str) -> str:
    """Spells out a second hop: "made at the Greyfen plant" gains ", which is in Ambrecht" from another passage."""
    for other in grounding.evidence.needed if passage in grounding.evidence.needed else ():
        subject = subject_of(other.text) if other is not passage and not other.cells else None
        name = regex.sub(r"^The ", "", subject or "")
        if (
            subject
            and name[0].isupper()
            and text.rstrip(".").endswith(f" {name}")
            and name not in grounding.statement.text
        ):
            return f"{text.rstrip('.')}, which{other.text.removeprefix(subject)}"
    return text


def _restated(found: Quantity, claimed: Quantity) -> str:
    agreement = compare(claimed, found)
    if (
        not agreement.supports
        or (digits_of(found) == digits_of(claimed) and not found.is_range)
        or claimed.text in found.text
    ):
        return found.text
    same_terms = (found.bound.direction, found.rates, found.kind) == (
        claimed.bound.direction,
        claimed.rates,
        claimed.kind,
    )
    return claimed.text if agreement is Agreement.EQUAL and same_terms else f"{found.text} ({claimed.text})"


def _replace(text: str, old: str, new: str) -> str:
    """Whole words and numbers only: "5" is not in "15" or "5.5"."""
    pieces = text.split(old)
    for piece in pieces[1:]:
        pieces[0] += (old if _MID_BEFORE.match(pieces[0]) or _MID_AFTER.match(piece) else new) + piece
    return pieces[0]
