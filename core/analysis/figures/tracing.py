"""Traces each figure of a claim to the sources: stated there, recomputed from them, the asker's own, or absent."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import regex

from upheld.core.analysis.figures.changes import Miscalculation, miscalculation, reworded
from upheld.core.analysis.figures.counting import Count, counts_for
from upheld.core.analysis.figures.labels import NEW, OLD, Label, merged
from upheld.core.analysis.figures.locating import agreement
from upheld.core.analysis.figures.periods import swapped_period
from upheld.core.analysis.figures.rankings import ranking
from upheld.core.analysis.figures.rivals import Contest, contest, may_be_mistaken, plainer_field
from upheld.core.analysis.figures.source_figures import is_value
from upheld.core.analysis.figures.steps import Working
from upheld.core.analysis.figures.tiers import placing
from upheld.core.analysis.figures.totals import left_out
from upheld.core.analysis.figures.workings import workings_of
from upheld.core.analysis.grounding import Grounding
from upheld.core.quantities import Agreement, Bound, Derivation, Kind, Quantity, compare, read_quantities
from upheld.core.quantities.scales import magnitude
from upheld.core.sources.passage import Figure, Passage
from upheld.core.text.words import is_negation, read_terms, read_words, stem

_MOST_COMPARED = 60
_MOST_MATCHES = 8
_MOST_COUNTS_SHOWN = 2
_LEAST_LEAD = 1.5
_WHOLE_LABEL, _NEAR_COPY = 0.9, 0.7
_DIGITS = regex.compile(r"\d+")
_ENDS = regex.compile(r"[.!]*$")


@dataclass(frozen=True)
class Trace:
    claimed: Quantity
    matches: tuple[Figure, ...] = ()
    """Figures that state it, or allow it. The first fits the claim's label best."""
    bounded: tuple[Figure, ...] = ()
    """Figures of the same value, with a bound that the claim's figure does not show."""
    contest: Contest | None = None
    derivation: Derivation | None = None
    miscalculation: Miscalculation | None = None
    given: bool = False
    """It is the asker's own, or stands in a source's title."""
    remark: str | None = None
    """What code counted, ranked or placed in a tier, whether or not the claim agrees."""
    is_counted: bool = False
    miscounts: tuple[Count, ...] = ()
    """Counts of what it names, none of which agrees with it."""
    is_wording: bool = False
    """A tally, a superlative or a possible idiom, which a judge must read as it reads any other word."""
    is_result: bool = False
    """The claim words it as the result of a sum."""
    is_rival_quoted: bool = False
    """The claim also gives the rival's value, as a figure of something else."""
    sure_rival: Figure | None = None
    """Known by more than its label: the outcome of the asker's tier, a loss called a profit, another period."""

    @property
    def rival(self) -> Figure | None:
        """A figure of another value that fits the claim's label better than any match does."""
        if self.sure_rival or not self.contest or self.is_counted or (self.derivation and self.derivation.is_direct):
            return self.sure_rival
        return self.contest.rival if self.contest.lead >= _LEAST_LEAD or self.contest.cover > _WHOLE_LABEL else None

    @property
    def is_retold(self) -> bool:
        return bool(self.contest and self.contest.is_retold and not (self.is_rival_quoted or self.given))

    @property
    def is_accounted_for(self) -> bool:
        return bool(self.matches or self.bounded or self.derivation or self.given or self.is_counted or self.is_wording)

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
        found = self.matches[0].quantity
        is_same = not found.code and found.is_range == self.claimed.is_range
        return f"{found.text} = {self.claimed.text}" if is_same else None


def trace_figures(grounding: Grounding) -> list[Trace]:
    return _Tracer(grounding).traces()


def passages_beyond(traces: Iterable[Trace], shown: Collection[Passage]) -> list[Passage]:
    """Where the figures stand that these passages do not show."""
    best = (trace.matches[0].passage for trace in traces if trace.matches and not trace.is_wording)
    return [passage for passage in dict.fromkeys(best) if passage not in shown]


def digits_of(quantity: Quantity) -> list[str]:
    """How it is written, apart from its unit and punctuation."""
    return _DIGITS.findall(quantity.text) or [quantity.text.lower()]


class _Tracer:
    """Adds what one claim's evidence shows to what the answer's workings already hold."""

    def __init__(self, grounding: Grounding) -> None:
        self._grounding, self._evidence = grounding, grounding.evidence
        self._workings = workings_of(grounding.request)
        self._sources = self._workings.sources
        self._step = self._workings.step(grounding.statement)
        self._tolerance = grounding.request.options.numeric_tolerance

    def traces(self) -> list[Trace]:
        traces = [self._trace(working) for working in self._step.workings]
        traces = [trace for trace in traces if not trace.claimed.weak or trace.rival]
        if ranked := ranking(self._grounding, self._sources, self._step.claim):
            traces.append(Trace(ranked[0], remark=ranked[1], is_wording=True))
        if swapped := swapped_period(self._grounding):
            traces.append(Trace(swapped[0], sure_rival=swapped[1], is_wording=True))
        return traces

    def _trace(self, working: Working) -> Trace:
        claim, claimed = self._step.claim, working.claimed
        matches = (self._in_scope(working.located.matches) or self._former(working))[:_MOST_MATCHES]
        is_own = working.is_asked and not self._affirms_a_guess(claimed)
        trace = Trace(
            claimed,
            matches,
            self._in_scope(working.located.bounded),
            given=not matches and (is_own or self._is_in_a_title(claimed)),
            is_wording=claimed.weak or claim.is_tally(claimed),
            is_result=claim.is_result(claimed),
        )
        trace = self._with_contest(trace, claim.label(claimed))
        if claimed.weak:
            return trace
        if trace.rival and _satisfies(trace.rival, claimed):
            trace = replace(trace, matches=(trace.rival, *matches), contest=None)
        if matches and all(match.quantity.value < 0 for match in matches) and claim.is_called_a_profit(claimed):
            return replace(trace, matches=(), sure_rival=matches[0])
        said = merged(claim.label(claimed), read_terms(self._grounding.statement.background), 0)
        plainer = [plainer_field(said, match, self._sources) for match in matches]
        if matches and all(plainer):
            return replace(trace, sure_rival=plainer[0])
        if not trace.given and (wrong := miscalculation(self._step, working)):
            return replace(trace, miscalculation=wrong, remark=f"{wrong.formula} = {wrong.result}")
        if not trace.matches or trace.rival or trace.is_wording:
            trace = self._with_count(trace)
        if not (trace.is_counted or trace.is_wording):
            trace = replace(trace, derivation=self._derivation(trace, working))
        if trace.derivation and claim.speaks_of_a_total and len(self._step.workings) == 1 and not matches:
            return self._with_whole_total(trace, trace.derivation)
        return self._with_tier(trace) if trace.matches else trace

    def _with_whole_total(self, trace: Trace, derivation: Derivation) -> Trace:
        request = self._grounding.request
        said = request.statements_holding.keys() | request.question.terms.keys()
        missing = left_out(derivation, self._grounding.anchor, said, self._sources)
        if not missing or self._grounding.anchor.cells:
            return trace
        whole = [*derivation.operands, *missing]
        total = reworded(trace.claimed, sum(map(magnitude, whole)))
        wrong = Miscalculation(" + ".join(one.text for one in whole), total)
        return replace(trace, derivation=None, miscalculation=wrong, remark=f"{wrong.formula} = {total}")

    def _former(self, working: Working) -> tuple[Figure, ...]:
        """ "It went from 100 MB to 250 MB" rightly draws on a superseded source. "Plans start from $45" does not."""
        claim, outdated = self._step.claim, self._sources.index.outdated
        tells_both = OLD in claim.label(working.claimed) and any(NEW in claim.label(one) for one in claim.figures)
        return tuple(one for one in working.located.matches if tells_both and one.passage.position in outdated)

    def _in_scope(self, figures: Iterable[Figure]) -> tuple[Figure, ...]:
        return tuple(figure for figure in figures if self._evidence.allows(figure.passage))

    def _with_contest(self, trace: Trace, label: Label) -> Trace:
        claimed, sources = trace.claimed, self._sources
        match = next(iter(trace.matches or trace.bounded), None)
        if match and self._step.claim.is_operand(claimed):
            return trace

        # Bare digits that match a cell are in that cell's unit.
        is_bare = claimed.kind is Kind.NUMBER and not claimed.noun and not trace.is_wording
        in_units = match.quantity if match and match.cell and is_bare and is_value(match) else claimed

        def differs(figure: Figure) -> bool:
            is_alike = may_be_mistaken(claimed, label, match, figure, sources)
            return is_alike and agreement(in_units, figure, sources, self._tolerance) is Agreement.DIFFERENT

        # A figure that the claim gives elsewhere is a rival only where no other is.
        others = (other for other in self._step.workings if other.claimed is not claimed)
        quoted = {figure for other in others for figure in other.located.matches}
        pool = self._to_compare(trace)
        free = contest(label, match, [figure for figure in pool if figure not in quoted], differs, sources)
        taken = contest(label, match, [figure for figure in pool if figure in quoted], differs, sources)
        if taken and not (free and free.lead >= max(_LEAST_LEAD, taken.lead / 2)):
            return replace(trace, contest=taken, is_rival_quoted=True)
        return replace(trace, contest=free)

    def _to_compare(self, trace: Trace) -> list[Figure]:
        pool = []
        for match in trace.matches[:1]:
            pool += [*self._sources.row(match), *self._sources.column(match)][:_MOST_COMPARED]
            pool += self._sources.of(match.passage)
        is_temporal = trace.claimed.is_temporal
        pool += [figure for figure in self._evidence_figures if figure.quantity.is_temporal == is_temporal][
            :_MOST_COMPARED
        ]
        return [figure for figure in dict.fromkeys(pool) if figure not in trace.matches]

    @cached_property
    def _evidence_figures(self) -> list[Figure]:
        return list(self._figures_of(dict.fromkeys([*self._evidence.picks, *self._evidence.ranked])))

    def _figures_of(self, passages: Iterable[Passage]) -> Iterator[Figure]:
        return (figure for passage in passages for figure in self._sources.of(passage))

    def _with_count(self, trace: Trace) -> Trace:
        # A sentence that gives the number of these things outweighs a list that happens to be as long.
        if trace.contest and trace.is_retold and trace.contest.rival.quantity.noun and trace.claimed.noun:
            return trace
        counts = counts_for(self._grounding, self._sources, self._step.claim, trace.claimed)
        if agreeing := next((count for count in counts if count.agrees_with(trace.claimed)), None):
            return replace(trace, remark=agreeing.wording, is_counted=True)
        named = tuple(dict.fromkeys(count for count in counts if count.is_of_the_noun))
        remark = "; ".join(count.wording for count in named[:_MOST_COUNTS_SHOWN])
        return replace(trace, remark=remark, miscounts=named) if named and not self._is_stated_count(trace) else trace

    def _is_stated_count(self, trace: Trace) -> bool:
        """Whether a source gives this number of these things, and not merely the number."""
        noun = stem(trace.claimed.noun or "")
        return any(self._sources.label(match).get(noun, 0) >= 1 for match in trace.matches)

    def _derivation(self, trace: Trace, working: Working) -> Derivation | None:
        if trace.matches:  # a result may happen to equal some other figure of the sources
            return self._workings.recompute_directly(self._step, trace.claimed) if trace.rival else None
        derivation = working.derivation
        if not (derivation or trace.given or self._is_a_copy_but_for(trace)):
            derivation = self._workings.recompute_from(self._step, trace.claimed, self._evidence.picks)
        return None if derivation and self._is_coincidence(trace, derivation) else derivation

    def _is_coincidence(self, trace: Trace, derivation: Derivation) -> bool:
        """The claim retells a sentence with another figure, and neither it nor the question gives a sign of a sum."""
        if not trace.is_retold or self._is_worded_as_a_sum(trace):
            return False
        claim = self._step.claim
        told = {one.text for one in (*claim.figures, *claim.context_figures, *self._grounding.request.question.figures)}
        return told.isdisjoint(one.text for one in derivation.operands)

    def _is_worded_as_a_sum(self, trace: Trace) -> bool:
        return trace.is_result or self._step.claim.speaks_of_a_total

    def _is_a_copy_but_for(self, trace: Trace) -> bool:
        """With nothing but the words of a figure of its evidence, the claim tells that figure, and no sum."""
        contest, is_asked_for = trace.contest, bool(self._grounding.request.question.figures)
        has_its_words = bool(contest and contest.cover > _WHOLE_LABEL and not contest.rival.cell)
        others = (one for one in self._step.workings if one.claimed is not trace.claimed)
        has_own_factor = any(one.is_count and one.claimed.value > 1 and not one.best for one in others)
        is_a_sum = self._is_worded_as_a_sum(trace) or is_asked_for or has_own_factor
        return has_its_words and not is_a_sum and self._grounding.share_held(self._grounding.anchor_terms) >= _NEAR_COPY

    def _with_tier(self, trace: Trace) -> Trace:
        asked = [one.claimed for one in self._step.workings if one.is_asked and one.claimed is not trace.claimed]
        cases = [one for one in asked or self._grounding.request.question.figures if _is_plain_amount(one)]
        placed = placing(self._sources.index, trace.matches[0], cases[:_MOST_MATCHES]) if cases else None
        if placed is None:
            return trace
        is_other = bool(asked) and not compare(trace.claimed, placed.outcome.quantity, self._tolerance).supports
        is_quoted = any(placed.outcome in other.located.matches for other in self._step.workings)
        rival = placed.outcome if is_other and not is_quoted else None
        contest = None if placed.outcome in trace.matches else trace.contest
        return replace(trace, remark=placed.wording, sure_rival=rival, contest=contest)

    def _affirms_a_guess(self, claimed: Quantity) -> bool:
        """ "Is the fee $50?" does not establish the fee, so "The fee is $50" needs a source."""
        guess, statement = self._grounding.request.question.guess, self._grounding.statement
        is_affirmed = not any(map(is_negation, read_words(statement.reading))) and len(statement.figures) == 1
        return bool(
            guess and is_affirmed and compare(claimed, guess).supports and _ENDS.match(statement.text, claimed.end)
        )

    def _is_in_a_title(self, claimed: Quantity) -> bool:
        sources = [self._sources.index.sources[pick.source] for pick in self._evidence.picks]
        if claimed.kind is Kind.IDENTIFIER:
            return any(claimed.text.lower() in f"{one.id} {one.title} {one.version}".lower() for one in sources)
        titles = "; ".join(sorted({f"{one.title or ''}; version {one.version or ''}" for one in sources}))
        return any(compare(claimed, figure).supports for figure in read_quantities(titles))


def _satisfies(figure: Figure, claimed: Quantity) -> bool:
    """A record's 820 kg is "over 600 pounds". In prose, a figure may be a limit, which another does not follow from."""
    is_plain = figure.cell is not None and figure.quantity.bound is Bound.EXACT
    return is_plain and claimed.bound.is_strict and compare(claimed, figure.quantity) is Agreement.UNSETTLED


def _is_plain_amount(figure: Quantity) -> bool:
    return not (figure.is_temporal or figure.is_range or figure.weak or figure.bound.direction or figure.code)
