"""Traces each figure of a claim to the sources: stated there, recomputed from them, the asker's own, or absent."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import regex

from upheld.core.analysis.figures.claimed import is_tally
from upheld.core.analysis.figures.counting import count_for
from upheld.core.analysis.figures.labels import family
from upheld.core.analysis.figures.locating import agreement
from upheld.core.analysis.figures.rivals import Contest, contest, measures_the_same
from upheld.core.analysis.figures.source_figures import SourceFigures
from upheld.core.analysis.figures.workings import Step, Working, Workings, workings_of
from upheld.core.analysis.grounding import Grounding
from upheld.core.quantities import Agreement, Derivation, Kind, Quantity, compare, read_quantities
from upheld.core.sources.passage import Figure, Passage

_MOST_COMPARED = 80
_MOST_MATCHES = 8
_LEAST_LEAD = 1.0


@dataclass(frozen=True)
class Trace:
    claimed: Quantity
    matches: tuple[Figure, ...] = ()
    """Figures that state it, or allow it. The first fits the claim's label best."""
    bounded: tuple[Figure, ...] = ()
    """Figures of the same value, with a bound that the claim's figure does not show."""
    differing: tuple[Figure, ...] = ()
    """Figures of the same kind of thing and another value, in the evidence or beside a match in its table."""
    contest: Contest | None = None
    derivation: Derivation | None = None
    given: bool = False
    """It is the asker's own, or stands in a source's title."""
    remark: str | None = None
    """What code counted or ranked, whether or not the claim agrees."""
    is_quoted_too: bool = False
    """The answer also gives the rival's value, as a figure of something else."""

    @property
    def rival(self) -> Figure | None:
        """A figure of another value that fits the claim's label better than any match does."""
        found = self.contest
        is_ahead = found and found.for_rival - found.for_match >= _LEAST_LEAD and not self.derivation
        return found.rival if found and is_ahead else None

    @property
    def is_accounted_for(self) -> bool:
        """A tally or a superlative is a matter of wording, and is left to the judge."""
        is_wording = self.claimed.weak or is_tally(self.claimed)
        return bool(self.matches or self.bounded or self.derivation or self.given or is_wording)

    @property
    def note(self) -> str | None:
        """What code worked out, where the figure is not simply copied."""
        if self.remark:
            return self.remark
        if self.derivation:
            formula, result = self.derivation.formula, self.derivation.result
            return f"{formula} = {result} ≈ {self.claimed.text}" if result else f"{formula} = {self.claimed.text}"
        digits = digits_of(self.claimed)
        if not self.matches or any(digits_of(match.quantity) == digits for match in self.matches):
            return None
        return f"{self.matches[0].quantity.text} = {self.claimed.text}"


def trace_figures(grounding: Grounding) -> list[Trace]:
    if not grounding.statement.figures:
        return []
    workings = workings_of(grounding.request)
    step = workings.step(grounding.statement)
    return [_trace(grounding, workings, step, working) for working in step.workings]


def passages_beyond(traces: Iterable[Trace], shown: Collection[Passage]) -> list[Passage]:
    """Where the figures stand that these passages do not show."""
    unshown = (trace for trace in traces if not any(match.passage in shown for match in trace.matches))
    return list(dict.fromkeys(trace.matches[0].passage for trace in unshown if trace.matches))


def digits_of(quantity: Quantity) -> list[str]:
    """How it is written, apart from its unit and punctuation."""
    return regex.findall(r"\d+", quantity.text) or [quantity.text.lower()]


def _trace(grounding: Grounding, workings: Workings, step: Step, working: Working) -> Trace:
    claimed, sources, evidence = working.claimed, workings.sources, grounding.evidence
    tolerance = grounding.request.options.numeric_tolerance
    matches = [match for match in working.located.matches if evidence.allows(match.passage)][:_MOST_MATCHES]
    bounded = [figure for figure in working.located.bounded if evidence.allows(figure.passage)]
    differing = []
    for figure in _to_compare(grounding, sources, claimed, matches):
        found = agreement(claimed, figure, sources, tolerance)
        if found is Agreement.DIFFERENT and measures_the_same(claimed, figure):
            differing.append(figure)
        elif found.supports and not working.located.matches:
            matches.append(figure)
    found_contest = contest(step.claim.label(claimed), next(iter(matches or bounded), None), differing, sources)
    given = not matches and (working.is_asked or _is_in_a_title(grounding, claimed))
    derivation = None if matches else working.derivation
    if not (matches or derivation or is_tally(claimed)):
        derivation = workings.recompute(step, claimed, [one.quantity for one in _figures(sources, evidence.picks)])
    elif found_contest and not derivation:
        derivation = workings.from_own_figures(step, claimed)
    remark = None if matches else count_for(grounding, sources, claimed)
    quoted = {match for other in step.workings for match in other.located.matches}
    is_quoted_too = bool(found_contest and found_contest.rival in quoted)
    return Trace(
        claimed,
        tuple(matches),
        tuple(bounded),
        tuple(differing),
        found_contest,
        derivation,
        given,
        remark,
        is_quoted_too,
    )


def _figures(sources: SourceFigures, passages: Iterable[Passage]) -> Iterator[Figure]:
    return (figure for passage in passages for figure in sources.of(passage))


def _to_compare(grounding: Grounding, sources: SourceFigures, claimed: Quantity, matches: list[Figure]) -> list[Figure]:
    evidence = grounding.evidence
    pool = list(
        _figures(sources, dict.fromkeys([*evidence.picks, *(one.passage for one in matches), *evidence.ranked]))
    )
    for match in matches[:1]:
        pool += [*sources.row(match), *sources.column(match)][:_MOST_COMPARED]
    kinds = {family(claimed), "amount"} if not claimed.is_temporal else {family(claimed)}
    alike = (one for one in dict.fromkeys(pool) if family(one.quantity) in kinds or claimed.kind is Kind.NUMBER)
    return [figure for figure in alike if figure not in matches][:_MOST_COMPARED]


def _is_in_a_title(grounding: Grounding, claimed: Quantity) -> bool:
    sources = [grounding.request.index.sources[pick.source] for pick in grounding.evidence.picks]
    titles = {f"{source.title or ''}; version {source.version or ''}" for source in sources}
    return any(compare(claimed, figure).supports for figure in read_quantities("; ".join(sorted(titles))))
