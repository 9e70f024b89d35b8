"""Whether the claim, the rest of the answer or the question keeps a qualifier."""

from collections.abc import Set
from dataclasses import replace

from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.attached import GROUP, Attached, Keeper, attached_to, carriers
from upheld.core.language import LEXICON
from upheld.core.quantities import Agreement, compare, read_quantities
from upheld.core.text.words import read_terms, read_words

_HEDGING = LEXICON.words("hedging")
_CUE_TERMS = frozenset(read_terms(LEXICON.entries["qualifier_cues"]))
_EVERYONE = frozenset(read_terms(LEXICON.entries["everyone"]))
_CLOSE_IN_MEANING = 0.45
_MOST_SIBLINGS = 20


def qualifiers_of(grounding: Grounding) -> list[Attached]:
    found = {
        (one.passage, one.text): one
        for carrier in reversed(carriers(grounding))
        for one in attached_to(grounding, carrier)
    }
    ordered = sorted(found.values(), key=lambda one: (one.carrier is not grounding.anchor, not one.is_plain))
    return [
        replace(one, kept_by=_keeper(grounding, one)) for one in ordered if telling_terms(one) or one.type == "hedge"
    ]


def telling_terms(qualifier: Attached) -> dict[str, str]:
    """The qualifier's own words: not its cue ("only"), nor the noun that it narrows."""
    terms = {term: word for term, word in read_terms(qualifier.text).items() if term not in _CUE_TERMS}
    if qualifier.origin == "next":
        return {term: word for term, word in terms.items() if term not in qualifier.carrier.terms}
    if (
        qualifier.origin == "subject"
        and len(terms) > 1
        and qualifier.text.count(" ") < 3
        and " of " not in qualifier.text
    ):
        terms.popitem()
    narrowing = {term: word for term, word in terms.items() if not GROUP.fullmatch(word)}
    return narrowing or {term: word for term, word in terms.items() if qualifier.is_plain or term not in _EVERYONE}


def _keeper(grounding: Grounding, qualifier: Attached) -> Keeper | None:
    statement, question = grounding.statement, grounding.request.question
    if qualifier.type == "hedge":
        return "claim" if any(word.lower in _HEDGING for word in read_words(statement.reading)) else None
    terms = telling_terms(qualifier).keys()
    limits = read_quantities(qualifier.text)
    limits = [limit for limit in limits if not limit.weak]
    states_limit = any(compare(stated, limit).supports for stated in statement.figures for limit in limits)
    # Words that the rest of the passage also uses would be in the claim anyway.
    own = terms - read_terms(qualifier.carrier.text.replace(qualifier.text, "")).keys() or terms
    if states_limit or _mostly_among(grounding, qualifier, own, statement.all_terms.keys(), 0.75 if limits else 0.5):
        return "claim"
    # "My basket comes to £85" meets "orders over £60".
    cases = read_quantities(question.situation) if limits else []
    meets_limit = any(compare(limit, stated).rank >= Agreement.UNSETTLED.rank for limit in limits for stated in cases)
    if qualifier.type != "exception" and (
        meets_limit or _mostly_among(grounding, qualifier, own, question.asserted_terms, 0.75 if limits else 0.5)
    ):
        return "question"
    others = (other for term in own for other in grounding.request.statements_holding.get(term, ())[:_MOST_SIBLINGS])
    return (
        "answer"
        if any(len(own & other.terms.keys()) > len(own) / 2 for other in others if other is not statement)
        else None
    )


def _mostly_among(grounding: Grounding, qualifier: Attached, terms: Set[str], stated: Set[str], share: float) -> bool:
    words = grounding.statement.all_terms | grounding.request.question.terms
    fresh = (words.get(term, "") for term in stated - qualifier.carrier.terms.keys())
    close = {
        near
        for word in fresh
        for near, similarity in grounding.request.index.neighbours(word)
        if similarity >= _CLOSE_IN_MEANING
    }
    return sum(term in stated or term in close or f"un{term}" in stated for term in terms) >= share * len(terms)
