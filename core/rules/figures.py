"""Every figure must be in the sources, or follow from them, and under the claim's own label."""

from collections.abc import Sequence

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.figures.counting import Count
from upheld.core.analysis.figures.rivals import Contest
from upheld.core.analysis.figures.tracing import Trace
from upheld.core.analysis.grounding import Grounding
from upheld.core.language import LEXICON
from upheld.core.quantities import Kind
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, quoted, spans_of
from upheld.core.schema.result import Check, Qualifier
from upheld.core.sources.passage import Figure

_LIMITING = LEXICON.pattern("limiting")
_GREATEST_DOUBT = 0.3
_SOME_OF_THE_LABEL, _HALF_OF_THE_LABEL, _MOST_OF_THE_LABEL = 0.3, 0.45, 0.6
_NEARLY_ALL_OF_THE_LABEL, _ALL_OF_THE_LABEL = 0.7, 0.9
_A_HEADER_WORD, _ONE_WORD, _A_FEW_WORDS, _MANY_WORDS = 1.2, 2.2, 4, 8
_NEAR_COPY = 0.8


def figure_differs(analysis: Analysis) -> Finding | None:
    """The sources give another value under the claim's label, or its own figures or list do."""
    grounding = analysis.grounding
    by_label = grounding.request.options.check_numbers == "row"
    for trace in analysis.traces if by_label else [one for one in analysis.traces if not one.is_accounted_for]:
        if trace.miscalculation:
            formula, result = trace.miscalculation
            return _miscalculated(grounding, trace, f"the figures give {formula} = {result}", result)
        if trace.rival and _is_outranked(trace, analysis):
            return _differs(grounding, trace, trace.rival)
        if count := _sure_count(trace):
            return _miscalculated(grounding, trace, count.wording, str(count.size))
    return None


def figure_not_found(analysis: Analysis) -> Finding | None:
    """A figure is neither in the sources nor the asker's, and cannot be recomputed."""
    missing = next((trace.claimed for trace in analysis.traces if not trace.is_accounted_for), None)
    if missing is None:
        return None
    explanation = f"{quoted(missing.text)} is not in the sources, and no arithmetic on their figures was found for it."
    check = Check(kind="numbers", result="fail", detail=explanation, claim_text=missing.text)
    spans = spans_of("related", analysis.grounding.evidence.needed)
    return Finding(Rule.FIGURE_NOT_FOUND, explanation, spans, (check,))


def bound_dropped(analysis: Analysis) -> Finding | None:
    """The claim gives outright what the source gives as a floor or a ceiling."""
    grounding = analysis.grounding
    # A claim may word a limit in many ways; only one with no such word plainly drops it.
    if _LIMITING.search(grounding.statement.reading):
        return None
    for trace in analysis.traces:
        if trace.bounded and not trace.claimed.is_range and not (trace.matches or trace.given or trace.derivation):
            bounded = trace.bounded[0]
            if grounding.share_held(grounding.terms_around(bounded.passage)) >= _NEAR_COPY:
                return _bound_dropped(grounding, trace, bounded)
    return None


def passed_checks(traces: Sequence[Trace]) -> tuple[Check, ...]:
    return tuple(
        Check(
            kind="numbers",
            result="info" if trace.rival or not (trace.matches or trace.derivation or trace.given) else "pass",
            detail=detail,
            claim_text=trace.claimed.text,
            source_text=trace.matches[0].quantity.text if trace.matches else None,
        )
        for trace in traces
        if (detail := trace.note or _where_found(trace))
    )


def _where_found(trace: Trace) -> str | None:
    if trace.matches:
        return "Stated in the sources."
    return "Stated in the question, or in a source's title." if trace.given else None


def _is_outranked(trace: Trace, analysis: Analysis) -> bool:
    """Whether the rival fits so much better that no judge need be asked. bench/vetoes.py measures these margins."""
    contest = trace.contest
    if trace.sure_rival or contest is None:
        return bool(trace.sure_rival)
    if trace.is_retold and not (trace.derivation or trace.is_result):
        return True
    if trace.given or contest.for_match > _GREATEST_DOUBT * contest.for_rival:
        return False
    if trace.is_rival_quoted:
        return contest.cover >= _SOME_OF_THE_LABEL and any(_are_swapped(trace, other) for other in analysis.traces)
    match = next(iter(trace.matches or trace.bounded), None)
    is_named = contest.named >= _HALF_OF_THE_LABEL or not contest.rival.cell
    if trace.is_wording:
        if trace.claimed.kind is Kind.NUMBER and not (match or trace.claimed.noun):  # "seven of them"
            return False
        is_close = contest.cover >= _MOST_OF_THE_LABEL and contest.for_rival >= _ONE_WORD
        return is_named and (is_close or contest.for_rival >= _MANY_WORDS)
    if trace.derivation and not match:
        is_an_operand = contest.rival.quantity.text in (operand.text for operand in trace.derivation.operands)
        is_clear = is_named and contest.for_rival >= _A_FEW_WORDS and not (is_an_operand or trace.is_result)
        return is_clear and contest.cover >= _MOST_OF_THE_LABEL
    if match is None:
        return is_named and contest.cover >= _MOST_OF_THE_LABEL and not trace.is_result
    # A claim that joins two sentences has the words of one beside the date of the other.
    is_drawn_on = any(one.passage in analysis.grounding.evidence.needed for one in trace.matches)
    if trace.claimed.is_temporal and is_drawn_on and len(analysis.traces) > 2 and not match.cell:
        return contest.for_rival >= _MANY_WORDS and not contest.for_match and contest.cover >= _NEARLY_ALL_OF_THE_LABEL
    if trace.claimed.dimension == "phone" and not contest.for_match and contest.named >= _HALF_OF_THE_LABEL:
        return contest.for_rival >= _A_HEADER_WORD
    if contest.is_by_time and (match.cell or not contest.rival.cell):
        return contest.cover >= _HALF_OF_THE_LABEL
    if match.cell and contest.rival.cell:
        # A result may equal some cell by chance, unless the claim names the column that holds such results.
        is_named = is_named and contest.for_rival >= (_A_FEW_WORDS if trace.is_result else _A_HEADER_WORD)
        return is_named and contest.cover >= (_ALL_OF_THE_LABEL if _may_be_chance(trace) else _SOME_OF_THE_LABEL)
    return _is_outranked_in_prose(trace, match, contest)


def _is_outranked_in_prose(trace: Trace, match: Figure, contest: Contest) -> bool:
    # Between a sentence and a cell, and within one sentence, which words belong to which figure is less sure.
    if contest.rival.cell or (match.cell and not trace.claimed.is_temporal) or match.passage is contest.rival.passage:
        return contest.cover >= _ALL_OF_THE_LABEL and contest.for_rival >= _A_FEW_WORDS
    if not contest.for_match and contest.for_rival >= _ONE_WORD and contest.cover >= _NEARLY_ALL_OF_THE_LABEL:
        return True
    least_cover = _HALF_OF_THE_LABEL if trace.claimed.is_temporal or match.cell else _SOME_OF_THE_LABEL
    return contest.for_rival >= _A_FEW_WORDS and contest.cover >= least_cover


def _may_be_chance(trace: Trace) -> bool:
    """A small count or a difference is often worked out from a table, and equals some cell of it by chance."""
    claimed = trace.claimed
    is_small_count = claimed.kind is Kind.NUMBER and claimed.step == 1 and abs(claimed.value) < 100
    return is_small_count and (trace.is_result or len(trace.matches) > 1 or bool(claimed.noun))


def _are_swapped(trace: Trace, other: Trace) -> bool:
    """Each fits the other's label better than its own."""
    return other is not trace and other.rival in trace.matches and trace.rival in other.matches


def _sure_count(trace: Trace) -> Count | None:
    """A count of what the claim names, if every way of counting it agrees."""
    is_sure = len({count.size for count in trace.miscounts}) == 1 and any(count.is_whole for count in trace.miscounts)
    return trace.miscounts[0] if is_sure and not trace.given else None


def _miscalculated(grounding: Grounding, trace: Trace, found: str, result: str) -> Finding:
    claimed = trace.claimed.text
    explanation = f"The claim says {quoted(claimed)}, but {found}."
    check = Check(kind="numbers", result="fail", detail=explanation, claim_text=claimed, source_text=result)
    return Finding(Rule.NUMBER_DIFFERS, explanation, spans_of("contradicts", grounding.evidence.needed), (check,))


def _differs(grounding: Grounding, trace: Trace, rival: Figure) -> Finding:
    claimed, found = trace.claimed, rival.quantity.text
    place = f" under {quoted(rival.cell.name)}" if rival.cell and rival.cell.name else ""
    source = grounding.source_name(rival.passage)
    explanation = f"The claim says {quoted(claimed.text)}, but {source} says {quoted(found)}{place}."
    check = Check(kind="numbers", result="fail", detail=explanation, claim_text=claimed.text, source_text=found)
    rule = Rule.DATE_DIFFERS if claimed.is_temporal else Rule.NUMBER_DIFFERS
    return Finding(rule, explanation, spans_of("contradicts", [rival.passage]), (check,))


def _bound_dropped(grounding: Grounding, trace: Trace, bounded: Figure) -> Finding:
    claimed, found = trace.claimed.text, bounded.quantity.text
    source = grounding.source_name(bounded.passage)
    explanation = f"The claim gives {quoted(claimed)} outright, but {source} says {quoted(found)}."
    check = Check(kind="qualifiers", result="fail", detail=explanation, claim_text=claimed, source_text=found)
    qualifier = Qualifier(type="limit", source_text=found, status="dropped")
    return Finding(Rule.BOUND_DROPPED, explanation, spans_of("qualifies", [bounded.passage]), (check,), (qualifier,))
