"""Rules on a claim's wording: what cannot be read, copies, and copies with one thing changed."""

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.wording import stands_alone
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, quoted, spans_of
from upheld.core.schema.result import Check
from upheld.core.text.markup import HIDDEN, INLINE_CODE

LONGEST_CLAIM_CHARS = 2_000
TOO_LONG = Finding(Rule.TOO_LONG, "The claim is too long to check whole, and has no place to split it.")
NO_EVIDENCE = Finding(Rule.NO_EVIDENCE, "The sources hold no text to check the claim against.")
_DIFFERENCES = {"negation": Rule.NEGATION, "antonym": Rule.ANTONYM, "name": Rule.NAME_SWAPPED}


def too_long(analysis: Analysis) -> Finding | None:
    return TOO_LONG if len(analysis.grounding.statement.text) > LONGEST_CLAIM_CHARS else None


def hidden_text(analysis: Analysis) -> Finding | None:
    grounding = analysis.grounding
    written = grounding.statement.range.of(grounding.request.answer)
    has_comment = not grounding.statement.is_code and "<!--" in INLINE_CODE.sub("", written)
    if not (has_comment or HIDDEN.search(written)):
        return None
    return Finding(Rule.HIDDEN_TEXT, "The text holds characters that hide words, or show them in another order.")


def no_evidence(analysis: Analysis) -> Finding | None:
    return None if analysis.has_evidence else NO_EVIDENCE


def altered_copy(analysis: Analysis) -> Finding | None:
    if not analysis.difference:
        return None
    kind, claimed, found = analysis.difference
    anchor = analysis.grounding.anchor
    explanation = (
        f"The claim says {quoted(claimed)}, but {analysis.grounding.source_name(anchor)} says {quoted(found)}."
    )
    check = Check(kind="wording", result="fail", detail=explanation, claim_text=claimed, source_text=found)
    return Finding(_DIFFERENCES[kind], explanation, spans_of("contradicts", [anchor]), (check,))


def false_denial(analysis: Analysis) -> Finding | None:
    if not analysis.denied:
        return None
    source = analysis.grounding.source_name(analysis.denied)
    explanation = f"The claim says that the sources are silent on this, but {source} speaks of it."
    return Finding(Rule.FALSE_DENIAL, explanation, spans_of("contradicts", [analysis.denied]))


def plain_copy(analysis: Analysis) -> Finding | None:
    grounding = analysis.grounding
    if not (analysis.is_copy and stands_alone(grounding)):
        return None
    explanation = f"This is word for word what {grounding.source_name(grounding.anchor)} says."
    return Finding(Rule.VERBATIM, explanation, spans_of("supports", [grounding.anchor]))
