"""Traces each figure of a claim to the evidence: stated there, recomputed from it, or absent."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

import regex

from upheld.core.analysis.figures.counting import is_a_count
from upheld.core.analysis.grounding import Grounding
from upheld.core.language import LEXICON
from upheld.core.quantities import Agreement, Bound, Derivation, Kind, Quantity, compare, derive, read_quantities
from upheld.core.sources.passage import Figure, Passage

LIMITING = LEXICON.pattern("limiting")
_PART_OF_A_NAME = regex.compile(r"(?r)\b\p{Lu}\w+ $")
_DATE_FIELDS_READ = 40
_MOST_UNSELECTED_FIGURES = 100


@dataclass(frozen=True)
class Trace:
    claimed: Quantity
    matches: tuple[Figure, ...] = ()
    """Figures that state it, or allow it."""
    bounded: tuple[Figure, ...] = ()
    """Figures of the same value, with a bound that the claim's figure does not show."""
    differing: tuple[Figure, ...] = ()
    derivation: Derivation | None = None
    given: bool = False
    """It comes from the asker's own case or a source's title, or counts the items of a list."""

    @property
    def is_accounted_for(self) -> bool:
        return bool(self.matches or self.bounded or self.derivation or self.given)

    @property
    def note(self) -> str | None:
        """What code worked out, where the figure is not simply copied."""
        if self.derivation:
            return f"{self.derivation.formula} = {self.claimed.text}"
        digits = digits_of(self.claimed)
        if not self.matches or any(digits_of(match.quantity) == digits for match in self.matches):
            return None
        found = self.matches[0].quantity
        return f"{found.text} = {self.claimed.text}" if compare(self.claimed, found).supports else None


def trace_figures(grounding: Grounding) -> list[Trace]:
    claimed = [figure for figure in grounding.statement.figures if not _may_be_idiom(figure)]
    if not claimed:
        return []
    selected = dict.fromkeys([*grounding.evidence.picks, *grounding.evidence.passages])
    others = [figure for passage in grounding.evidence.ranked if passage not in selected for figure in passage.figures]
    pool = [figure for passage in selected for figure in passage.figures] + others[:_MOST_UNSELECTED_FIGURES]
    traces = [trace for figure in claimed for trace in _trace(grounding, figure, pool)]
    return traces if all(trace.is_accounted_for for trace in traces) else _with_recomputed(grounding, traces)


def passages_beyond(traces: Iterable[Trace], shown: Collection[Passage]) -> list[Passage]:
    """Where the figures stand that these passages do not show."""
    unshown = (trace for trace in traces if not any(match.passage in shown for match in trace.matches))
    return list(dict.fromkeys(trace.matches[0].passage for trace in unshown if trace.matches))


def _may_be_idiom(figure: Quantity) -> bool:
    """ "The third reviewer" points at someone, as "the first" and "the second" do, and measures nothing."""
    return figure.weak or (figure.kind is Kind.ORDINAL and figure.text.lower() == "third")


def _trace(grounding: Grounding, claimed: Quantity, pool: list[Figure]) -> Iterator[Trace]:
    tolerance = grounding.request.options.numeric_tolerance
    found: dict[Agreement, list[Figure]] = {agreement: [] for agreement in Agreement}
    for figure in pool:
        found[_agreement(claimed, figure.quantity, tolerance)].append(figure)
    differing, implied = found[Agreement.DIFFERENT], found[Agreement.IMPLIED]
    if claimed.is_range and not claimed.is_temporal:
        # A range holds for a passage only if none of its like figures falls outside.
        outside = {figure.passage for figure in differing}
        implied = [figure for figure in implied if figure.passage not in outside]
    matches = (*found[Agreement.EQUAL], *implied, *found[Agreement.ENDPOINT], *found[Agreement.UNSETTLED])
    whole = Trace(
        claimed,
        matches,
        tuple(figure for figure in found[Agreement.BOUND_DROPPED] if figure.quantity.kind is claimed.kind),
        tuple(differing),
    )
    parts = claimed.ends() if claimed.is_range else claimed.pieces()
    if not matches and len(parts) > 1:
        # A source may state the ends of a range, or a day and its year, apart.
        apart = [trace for part in parts for trace in _trace(grounding, part, pool)]
        if all(trace.is_accounted_for for trace in apart):
            yield from apart
            return
    yield replace(whole, given=True) if not matches and _is_given(grounding, claimed) else whole


def _agreement(claimed: Quantity, found: Quantity, tolerance: float) -> Agreement:
    agreement = compare(claimed, found, tolerance)
    if agreement.rank > Agreement.DIFFERENT.rank:
        return agreement
    # These fit, but only the wording can tell whether they say the same: "the fifth shift" and "five shifts".
    is_same_count = (
        Kind.ORDINAL in (claimed.kind, found.kind) and claimed.value == found.value and not found.is_temporal
    )
    return Agreement.UNSETTLED if is_same_count else agreement


def _is_given(grounding: Grounding, claimed: Quantity) -> bool:
    question, sources = grounding.request.question, grounding.request.index.sources
    titles = {
        f"{sources[pick.source].title or ''}; version {sources[pick.source].version or ''}"
        for pick in grounding.evidence.picks
    }
    stated = read_quantities("; ".join([question.situation, *sorted(titles)]))
    stated += [figure for figure in question.figures if question.text[: figure.start].lower().endswith(("my ", "our "))]
    if claimed.kind is Kind.NUMBER and _PART_OF_A_NAME.match(grounding.statement.text, 1, claimed.start):
        stated += question.figures  # "Windows 10", as the question has it
    return any(compare(claimed, figure).supports for figure in stated) or is_a_count(grounding, claimed)


def _with_recomputed(grounding: Grounding, traces: list[Trace]) -> list[Trace]:
    asked = grounding.request.question.figures
    stated = [trace.matches[0].quantity for trace in traces if trace.matches]
    selected = [figure.quantity for pick in grounding.evidence.picks for figure in pick.figures]
    derivations = [
        None if trace.is_accounted_for else _recompute(grounding, trace.claimed, [*stated, *asked, *selected])
        for trace in traces
    ]
    # "Five seats come to $45": the five is the asker's, and the product shows that it was used rightly.
    used = [operand for derivation in derivations if derivation for operand in derivation.operands if operand in asked]
    return [
        trace
        if trace.is_accounted_for
        else replace(trace, derivation=derivation, given=any(compare(trace.claimed, one).supports for one in used))
        for trace, derivation in zip(traces, derivations, strict=True)
    ]


def _recompute(grounding: Grounding, claimed: Quantity, operands: list[Quantity]) -> Derivation | None:
    tolerance = grounding.request.options.numeric_tolerance
    if LIMITING.search(grounding.statement.text):
        # "At most $84" follows from "no more than three fees of $28".
        operands = [operand._replace(bound=Bound.EXACT) if operand.bound.direction else operand for operand in operands]
    derivation = derive(claimed, operands, tolerance)
    if derivation or claimed.kind is not Kind.DURATION or not grounding.anchor.cells:
        return derivation
    # An age or a span rests on a record's dates, which share no word with the claim.
    index = grounding.request.index
    fields = [index.passages[at] for at in index.within([grounding.anchor.source])[:_DATE_FIELDS_READ]]
    dates = [
        figure.quantity
        for field in fields
        for figure in field.figures
        if figure.quantity.kind in (Kind.YEAR, Kind.DATE)
    ]
    return derive(claimed, [operand for operand in operands if operand.is_temporal] + dates, tolerance)


def digits_of(quantity: Quantity) -> list[str]:
    """How it is written, apart from its unit and punctuation."""
    return regex.findall(r"\d+", quantity.text) or [quantity.text.lower()]
