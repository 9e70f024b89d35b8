"""The numeric gate: every figure must be in the evidence, or follow from it, under the claim's own label."""

from collections.abc import Sequence

from upheld.core.analysis.figures.labels import Label, near_label, source_label, wide_label
from upheld.core.analysis.figures.tracing import LIMITING, Trace
from upheld.core.analysis.grounding import Grounding
from upheld.core.language import LEXICON
from upheld.core.quantities import Kind, Quantity
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, quoted, spans_of
from upheld.core.schema.result import Check, Qualifier
from upheld.core.sources.passage import Figure
from upheld.core.text.words import read_terms, stem

_ARITHMETIC_CUES = frozenset(read_terms(LEXICON.entries["arithmetic_cues"]))
# How much of the claim's wording a differing figure's label must hold to be a figure of the same thing.
_SAME_LABEL = 0.45
_SAME_LABEL_DESPITE_MATCH = 0.8
_MOST_RIVALS = 64


def numeric_gate(grounding: Grounding, traces: Sequence[Trace]) -> Finding | None:
    taken = {match.quantity for trace in traces for match in (*trace.matches, *trace.bounded)}
    for trace in traces:
        if trace.bounded and not trace.matches:
            # A claim may word a limit in many ways; only one with no such word plainly drops it.
            if not LIMITING.search(grounding.statement.reading) and not trace.given:
                return _bound_dropped(grounding, trace.claimed, trace.bounded[0])
        elif not trace.given and (rival := _rival(grounding, trace, taken)):
            return _differs(grounding, trace.claimed, rival)
    missing = next((trace.claimed for trace in traces if not trace.is_accounted_for), None)
    if missing is None:
        return None
    explanation = f"{quoted(missing.text)} is not in the evidence, and does not follow from its figures."
    check = Check(kind="numbers", result="fail", detail=explanation, claim_text=missing.text)
    return Finding(Rule.FIGURE_NOT_FOUND, explanation, spans_of("related", grounding.evidence.needed), (check,))


def passed_checks(traces: Sequence[Trace]) -> tuple[Check, ...]:
    return tuple(
        Check(
            kind="numbers",
            result="pass",
            detail=trace.note or ("Stated in the evidence." if trace.matches else "Given, or a count of listed items."),
            claim_text=trace.claimed.text,
            source_text=trace.matches[0].quantity.text if trace.matches else None,
        )
        for trace in traces
        if trace.matches or trace.derivation or trace.given
    )


def measures_the_same(grounding: Grounding, claimed: Quantity, figure: Figure) -> bool:
    """Whether two figures are of one kind of thing, beyond being comparable as numbers."""
    found = figure.quantity
    if figure.cell and not figure.cell.name_terms.keys().isdisjoint(grounding.statement.all_terms):
        return True
    if Kind.NUMBER not in (claimed.kind, found.kind) and claimed.kind is not Kind.ORDINAL:
        return True
    if figure.cell:
        return found.text == figure.cell.value and len(figure.passage.cells) > 1 and not figure.passage.label
    if claimed.kind is not found.kind or found.start == 0 == bool(found.noun):
        return False
    return not (claimed.noun and found.noun) or stem(claimed.noun) == stem(found.noun)


def _rival(grounding: Grounding, trace: Trace, taken: set[Quantity]) -> Figure | None:
    """A figure of another value that fits the claim's label, and fits it better than any figure that agrees."""
    differing = [figure for figure in trace.differing if measures_the_same(grounding, trace.claimed, figure)]
    if not differing or (trace.matches and grounding.request.options.check_numbers != "row"):
        return None
    statement, index = grounding.statement, grounding.request.index
    near = near_label(statement.text, trace.claimed, statement.figures)
    wide = wide_label(statement.text, trace.claimed, statement.figures) | read_terms(statement.context).keys()
    differing = [
        figure for figure in differing if not wide.isdisjoint(grounding.terms_around(figure.passage)) or figure.cell
    ]
    if not differing:
        return None
    differing = differing[:_MOST_RIVALS]
    # A word that no source uses cannot tell two of their figures apart.
    known = frozenset(part for part in wide if not isinstance(part, str) or part in index)
    fits = {figure: source_label(figure, index) & wide for figure in (*differing, *trace.matches)}
    rival = max(differing, key=lambda one: (len(fits[one] & near), len(fits[one]), one.quantity not in taken))
    share = len(fits[rival]) / max((len(wide) + len(known)) / 2, 1)
    if trace.derivation:
        is_a_sum = not _ARITHMETIC_CUES.isdisjoint(statement.terms) or rival.quantity in taken
        is_a_sum = is_a_sum or statement.text[: trace.claimed.start].endswith((" by ", " up ", " down "))
        return rival if share >= _SAME_LABEL_DESPITE_MATCH and not is_a_sum else None
    if not trace.matches:
        # The same number under another bound or unit needs less of a label to be the same figure, misreported.
        share *= 2 if rival.quantity.value == trace.claimed.value and not rival.quantity.is_temporal else 1
        return rival if share >= _SAME_LABEL and rival.quantity not in taken else None
    if trace.claimed.is_temporal and rival.quantity in taken and not rival.cell:
        return None
    is_clear = rival.cell or (share >= _SAME_LABEL_DESPITE_MATCH and len(fits[rival]) > 1)
    if not is_clear or "respect" in statement.terms:
        return None
    return rival if all(_fits_better(rival, match, fits, near) for match in trace.matches) else None


def _fits_better(rival: Figure, match: Figure, fits: dict[Figure, Label], near: Label) -> bool:
    ours, theirs = fits[rival], fits[match]
    if rival.quantity.kind is not match.quantity.kind and match.quantity.kind is not Kind.NUMBER:
        return False
    if match.cell and (not rival.cell or match.quantity.text in match.cell.name):
        return False  # a field outranks a remark in prose, and a column's name is a label, not a value
    if rival.cell and match.cell:
        is_one_table = rival.passage.label == match.passage.label or rival.cell.name == match.cell.name
        return is_one_table and (ours > theirs or (ours & near > theirs & near and len(ours) >= len(theirs)))
    # Prose names its subject less strictly than a table does, so the rival must win within the figure's own clause.
    is_elsewhere = rival.passage is not match.passage
    return (
        not (rival.cell and rival.passage.label)
        and ours > theirs
        and ours & near > theirs & near
        and not (is_elsewhere and ours & near <= match.passage.terms.keys())
    )


def _differs(grounding: Grounding, claimed: Quantity, rival: Figure) -> Finding:
    found = rival.quantity.text
    place = f" under {quoted(rival.cell.name)}" if rival.cell and rival.cell.name else ""
    source = grounding.source_name(rival.passage)
    explanation = f"The claim says {quoted(claimed.text)}, but {source} says {quoted(found)}{place}."
    check = Check(kind="numbers", result="fail", detail=explanation, claim_text=claimed.text, source_text=found)
    rule = Rule.DATE_DIFFERS if claimed.is_temporal else Rule.NUMBER_DIFFERS
    return Finding(rule, explanation, spans_of("contradicts", [rival.passage]), (check,))


def _bound_dropped(grounding: Grounding, claimed: Quantity, bounded: Figure) -> Finding:
    found = bounded.quantity.text
    source = grounding.source_name(bounded.passage)
    explanation = f"The claim gives {quoted(claimed.text)} outright, but {source} says {quoted(found)}."
    check = Check(kind="qualifiers", result="fail", detail=explanation, claim_text=claimed.text, source_text=found)
    qualifier = Qualifier(type="limit", source_text=found, status="dropped")
    return Finding(Rule.BOUND_DROPPED, explanation, spans_of("qualifies", [bounded.passage]), (check,), (qualifier,))
