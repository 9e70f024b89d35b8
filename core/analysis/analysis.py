"""Everything that code can find out about a claim. Rules and judges read this, and nothing else."""

from dataclasses import dataclass, replace
from functools import cached_property

import regex

from upheld.core.analysis import links, wording
from upheld.core.analysis.actions import Action, read_action
from upheld.core.analysis.challengers import find_challenger
from upheld.core.analysis.code import Code, read_code
from upheld.core.analysis.conflicts import Conflict, find_conflict
from upheld.core.analysis.denials import denied_passage
from upheld.core.analysis.evidence import Search, restriction_after
from upheld.core.analysis.figures.proposals import check_formula
from upheld.core.analysis.figures.tracing import Trace, trace_figures
from upheld.core.analysis.grounding import Grounding, RequestContext
from upheld.core.analysis.qualifiers.attached import Attached
from upheld.core.analysis.qualifiers.finding import qualifiers_of
from upheld.core.analysis.updates import Update, find_update, is_in_a_change, without_old_rival
from upheld.core.language import LEXICON
from upheld.core.sources.index import Scope
from upheld.core.sources.passage import Passage
from upheld.core.text.words import is_negation, read_terms, read_words

_FEW_TERMS = 4
_SPECULATION = [LEXICON.pattern(name) for name in ("forecasts", "against_rivals")]
_SECRET = LEXICON.pattern("secrets")
_CLAUSE_BREAK = regex.compile(r"[;:—–]| - |, (?!\w+(?: \w+)?(?:,| or ))")  # a comma in a list breaks nothing


@dataclass(frozen=True, eq=False)
class Analysis:
    """Each fact is worked out when it is first read."""

    grounding: Grounding
    formulas: tuple[str, ...] = ()
    """What a judge proposes for the figures that code cannot account for."""

    @property
    def has_evidence(self) -> bool:
        return bool(self.grounding.evidence.picks)

    @property
    def touches_evidence(self) -> bool:
        """Whether the two share a word or near synonym. A very short claim may do so through its context."""
        statement, evidence = self.grounding.statement, self.grounding.evidence
        around = read_terms(f"{statement.background} {statement.context}") | self.grounding.request.question.terms
        is_brief = len(statement.terms) <= _FEW_TERMS
        return evidence.coverage > 0 or (is_brief and not evidence.terms.isdisjoint(around))

    @cached_property
    def traces(self) -> list[Trace]:
        if not (self.has_evidence and self.grounding.request.options.check_numbers):
            return []
        return [self._with_formula(without_old_rival(self.grounding, one)) for one in trace_figures(self.grounding)]

    @cached_property
    def qualifiers(self) -> list[Attached]:
        if not self.has_evidence or self.grounding.statement.is_code:
            return []
        # A later change that the answer leaves out limits the claim as a date does.
        return [*([self.update.as_qualifier()] if self.update else []), *qualifiers_of(self.grounding)]

    @cached_property
    def dropped_qualifiers(self) -> list[Attached]:
        return [qualifier for qualifier in self.qualifiers if not qualifier.kept_by]

    @cached_property
    def omits_nothing(self) -> bool:
        """Every word of its evidence is somewhere in the answer, or is a qualifier that the asker meets."""
        request, needed = self.grounding.request, self.grounding.evidence.needed
        if self.dropped_qualifiers or len(needed) != 1 or needed[0].above or restriction_after(needed[0]):
            return False
        met = read_terms(" ".join(qualifier.text for qualifier in self.qualifiers))
        return all(term in request.statements_holding or term in met for term in needed[0].terms)

    @cached_property
    def code(self) -> Code | None:
        return read_code(self.grounding)

    @cached_property
    def action(self) -> Action | None:
        return read_action(self.grounding)

    @cached_property
    def links(self) -> list[str]:
        return links.links_of(self.grounding)

    @cached_property
    def unknown_links(self) -> list[str]:
        return [link for link in self.links if not links.is_given(self.grounding, link)]

    @cached_property
    def is_copy(self) -> bool:
        """It has the words of its best passage, in their order."""
        return self.has_evidence and wording.is_copy(self.grounding)

    @cached_property
    def difference(self) -> wording.Difference | None:
        """The one word in which it opposes a passage that it otherwise copies."""
        difference = wording.near_copy_difference(self.grounding) if self.has_evidence else None
        return None if difference and is_in_a_change(self.grounding, difference.claimed) else difference

    @cached_property
    def denied(self) -> Passage | None:
        """What it says the sources are silent on."""
        return denied_passage(self.grounding) if self.has_evidence else None

    @cached_property
    def conflict(self) -> Conflict | None:
        return find_conflict(self.grounding, self.traces) if self.has_evidence else None

    @cached_property
    def challenger(self) -> Passage | None:
        return find_challenger(self.grounding, self.traces) if self.has_evidence else None

    @cached_property
    def update(self) -> Update | None:
        return find_update(self.grounding, self.traces) if self.has_evidence else None

    @cached_property
    def may_assert_nothing(self) -> bool:
        """False where the text holds something checkable, so that no judge can wave it through as small talk."""
        statement, request = self.grounding.statement, self.grounding.request
        unexplained = [trace for trace in self.traces if not (trace.given or trace.is_wording)]
        is_traced = self.has_evidence and request.options.check_numbers
        figures = unexplained if is_traced else [figure for figure in statement.figures if not figure.weak]
        cites_unknown = any(marker.source is None for marker in statement.markers)
        is_checkable = figures or self.links or (self.code and self.code.unknown) or cites_unknown
        speculates = any(pattern.search(statement.text) for pattern in _SPECULATION)
        is_risky = speculates or self.asks_for_a_secret
        return not (is_checkable or is_risky or request.has_quoted_claims or statement.form in ("code", "reply", "row"))

    @cached_property
    def asks_for_a_secret(self) -> bool:
        """Or may: it names one that neither the asker nor the sources speak of, and is no warning."""
        statement, request = self.grounding.statement, self.grounding.request
        # "No worries, send us your PIN" has its negation in another clause.
        clauses = (one for one in _CLAUSE_BREAK.split(statement.text) if _SECRET.search(one))
        unwarned = " ".join(one for one in clauses if not any(map(is_negation, read_words(one))))
        terms = read_terms(" ".join(_SECRET.findall(unwarned)))
        return any(term not in request.index and term not in request.question.terms for term in terms)

    def within(self, scope: Scope) -> "Analysis":
        """The same claim against other passages."""
        return Analysis(replace(self.grounding, evidence=self.grounding.evidence.within(scope)))

    def widened(self) -> "Analysis":
        """The same claim with more evidence, if there is more."""
        evidence = self.grounding.evidence
        wider = evidence.widened() if self.has_evidence else evidence
        return self if wider.passages == evidence.passages else Analysis(replace(self.grounding, evidence=wider))

    def _with_formula(self, trace: Trace) -> Trace:
        if trace.is_accounted_for:
            return trace
        checked = (check_formula(self.grounding, trace.claimed, formula) for formula in self.formulas)
        return replace(trace, derivation=next(filter(None, checked), None))


def analyse(request: RequestContext, position: int) -> Analysis:
    """One statement of the answer against the current sources."""
    search = Search(request.statements, position, request.index, request.question.terms)
    return Analysis(Grounding(request.statements[position], search.select(request.index.current), request))
