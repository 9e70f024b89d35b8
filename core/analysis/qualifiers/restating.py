"""Whether a qualifier that a claim does not state is one that it lacks.

A faithful answer leaves most of its sources' qualifiers out: they belong to a part of the passage that it does not
repeat, or it puts them in words of its own. Marking those too would teach a reader to ignore the marks.
"""

from dataclasses import dataclass
from functools import cached_property

from upheld.core.analysis.evidence import leans_on_previous
from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.attached import Attached
from upheld.core.analysis.qualifiers.keeping import close_terms, is_sweeping, telling_terms
from upheld.core.analysis.qualifiers.phrases import is_modifier
from upheld.core.analysis.qualifiers.within import clause_of
from upheld.core.language import LEXICON
from upheld.core.sources.passage import Passage
from upheld.core.text.words import read_terms

_OWN_CUES = {"condition": LEXICON.pattern("conditioning"), "exception": LEXICON.pattern("excepting")}
_LEAST_SHARED_TERMS = 2
# Closeness runs from 0 to 2: the share of the claim that the clause holds, and of the clause that the claim holds.
_LOOSE, _CLOSE, _NEAR_COPY = 0.4, 0.8, 1.2
_MOST_OWN_WORDS = 1
_HEDGE_REACH = 3


@dataclass(frozen=True)
class Restatement:
    """A claim beside one passage that it draws on."""

    grounding: Grounding
    carrier: Passage

    @cached_property
    def clause(self) -> str:
        return clause_of(self.grounding, self.carrier)

    @cached_property
    def stated(self) -> set[str]:
        """The claim's terms, and the sources' near synonyms of them."""
        terms = self.grounding.statement.all_terms
        return close_terms(self.grounding, terms.values()).union(terms)

    @property
    def is_substantial(self) -> bool:
        """Otherwise the passage adds a detail, and its qualifiers are not the claim's."""
        shared = self.stated & self._terms_without("")
        is_whole = len(shared) == len(self.grounding.statement.terms)
        return (len(shared) >= _LEAST_SHARED_TERMS or is_whole) and self._closeness("") >= _LOOSE

    def lacks(self, qualifier: Attached) -> bool:
        statement = self.grounding.statement
        closeness = self._closeness(qualifier.text if qualifier.passage is self.carrier else "")
        only_introduces = statement.form == "heading" or statement.text.endswith((":", "?"))
        if only_introduces and closeness < _NEAR_COPY and not self._is_sweeping:
            return False
        if qualifier.origin == "phrase":
            return closeness >= _LOOSE and self._lacks_phrase(qualifier, closeness)
        if qualifier.type == "hedge":
            return closeness >= _LOOSE and self._states_what_is_hedged(qualifier)
        if self._is_sweeping or (
            qualifier.origin == "above" and qualifier.is_plain and self._is_unmentioned(qualifier)
        ):
            return closeness > 0
        if qualifier.origin in ("subject", "title") and not qualifier.is_plain:
            return closeness >= _CLOSE and not self._is_the_topic(qualifier)
        if qualifier.origin == "above" and not qualifier.is_plain and self._is_the_topic(qualifier):
            return False
        return closeness >= _LOOSE and not self._may_be_reworded(qualifier)

    @cached_property
    def _is_sweeping(self) -> bool:
        return is_sweeping(self.grounding, self.carrier)

    @cached_property
    def _own_words(self) -> set[str]:
        """The claim's terms that come from neither the passage nor the question."""
        grounding = self.grounding
        return (
            grounding.statement.terms.keys()
            - grounding.terms_around(self.carrier)
            - set(grounding.request.question.terms)
        )

    def _terms_without(self, qualifier: str) -> set[str]:
        terms = set(read_terms(self.clause.replace(qualifier, " ") if qualifier else self.clause))
        previous = self.carrier.previous
        return terms | (self.stated & previous.terms.keys()) if previous and leans_on_previous(self.carrier) else terms

    def _closeness(self, qualifier: str) -> float:
        terms = self._terms_without(qualifier)
        shared, claimed = len(terms & self.stated), len(self.grounding.statement.terms)
        return min(1, shared / max(claimed, 1)) + shared / max(len(terms), 1)

    def _lacks_phrase(self, phrase: Attached, closeness: float) -> bool:
        if self._is_sweeping:
            return True
        if (
            len(self.grounding.statement.terms) < _LEAST_SHARED_TERMS
            or self._is_the_topic(phrase)
            or self._share_in_answer(phrase) >= 0.5
        ):
            return False
        is_bare = len(self._own_words) <= (0 if is_modifier(phrase) else _MOST_OWN_WORDS)
        return is_bare and closeness >= _NEAR_COPY and not _OWN_CUES["exception"].search(self.grounding.statement.text)

    def _states_what_is_hedged(self, hedge: Attached) -> bool:
        hedged = list(read_terms(self.clause.partition(hedge.text)[2]))[:_HEDGE_REACH]
        return not self.stated.isdisjoint([*hedged, *list(read_terms(hedge.text))[1:]])

    def _is_the_topic(self, qualifier: Attached) -> bool:
        """The question names it, and does not doubt it."""
        question, terms = self.grounding.request.question, telling_terms(qualifier).keys()
        return len(terms & question.terms.keys() - question.doubted_terms) >= len(terms) / 2

    def _is_unmentioned(self, qualifier: Attached) -> bool:
        return not (self._share_in_answer(qualifier) or self._is_the_topic(qualifier))

    def _may_be_reworded(self, qualifier: Attached) -> bool:
        """A reader can judge a condition that is there in other words; it needs help only with one that is not."""
        statement, cue = self.grounding.statement, _OWN_CUES.get(qualifier.type)
        if cue and self._own_words:
            others = self.clause.replace(qualifier.text, " ")
            if len(cue.findall(statement.reading)) > len(cue.findall(others)):
                return True
        return not qualifier.is_plain and self._share_in_answer(qualifier) > 0.5

    def _share_in_answer(self, qualifier: Attached) -> float:
        terms = telling_terms(qualifier)
        return sum(term in self.grounding.request.statements_holding for term in terms) / len(terms)
