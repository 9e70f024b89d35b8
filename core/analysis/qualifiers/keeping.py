"""Whether the claim, the rest of the answer or the question keeps a qualifier."""

from collections.abc import Iterable, Set

from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.attached import Attached, Keeper
from upheld.core.analysis.qualifiers.within import GROUP
from upheld.core.language import LEXICON
from upheld.core.quantities import Agreement, compare, read_quantities
from upheld.core.sources.passage import Passage
from upheld.core.text.words import read_terms, read_words

_HEDGING = LEXICON.words("hedging")
_NOT_ALWAYS = LEXICON.words("not_always")
_MODALS = LEXICON.words("modals")
_HOW_OFTEN = LEXICON.pattern("how_often")
_SWEEPING = [LEXICON.pattern(name) for name in ("sweeping", "unconditional")]
_WAIVING = LEXICON.pattern("waiving")
_CUE_TERMS = frozenset(read_terms(LEXICON.entries["qualifier_cues"]))
_EVERYONE = frozenset(read_terms(LEXICON.entries["everyone"]))
_CLOSE_IN_MEANING = 0.45
_ROOT_CHARS = 5
_MOST_SIBLINGS = 20


def telling_terms(qualifier: Attached) -> dict[str, str]:
    """The qualifier's own words: not its cue ("only"), nor the noun that it narrows."""
    terms = {term: word for term, word in read_terms(qualifier.text).items() if term not in _CUE_TERMS}
    if qualifier.origin == "nearby":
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


def keeper(grounding: Grounding, qualifier: Attached) -> Keeper | None:
    statement, question = grounding.statement, grounding.request.question
    if qualifier.type == "hedge":
        return "claim" if _keeps_hedge(grounding, qualifier) else None
    terms = telling_terms(qualifier).keys()
    limits = read_quantities(qualifier.text)
    limits = [limit for limit in limits if not limit.weak]
    states_limit = any(compare(stated, limit).supports for stated in statement.figures for limit in limits)
    # Words that the rest of the passage also uses would be in the claim anyway.
    own = terms - read_terms(qualifier.carrier.text.replace(qualifier.text, "")).keys() or terms
    # An event is as often named by its verb: "receiving" keeps "after its receipt".
    if qualifier.type == "date" and not limits and _roots(own) <= _roots(statement.all_terms):
        return "claim"
    if _is_waived(grounding, qualifier, own):
        return None
    # "At any point in their employment" shares words with "in their first year of employment".
    share = 0.75 if limits or is_sweeping(grounding, qualifier.carrier) else 0.5
    if states_limit or _mostly_among(grounding, qualifier, own, statement.all_terms.keys(), share):
        return "claim"
    # "My basket comes to £85" meets "orders over £60".
    cases = read_quantities(question.situation) if limits else []
    meets_limit = any(compare(limit, stated).rank >= Agreement.UNSETTLED.rank for limit in limits for stated in cases)
    if qualifier.type != "exception" and (
        meets_limit or _mostly_among(grounding, qualifier, own, question.asserted_terms, 0.75 if limits else 0.6)
    ):
        return "question"
    others = (other for term in own for other in grounding.request.statements_holding.get(term, ())[:_MOST_SIBLINGS])
    return (
        "answer"
        if any(len(own & other.terms.keys()) > len(own) / 2 for other in others if other is not statement)
        else None
    )


def is_sweeping(grounding: Grounding, carrier: Passage) -> bool:
    """The claim says "any", "all" or "always", and the passage says nothing of the kind."""
    text = grounding.statement.text
    return any(len(form.findall(text)) > len(form.findall(carrier.text)) for form in _SWEEPING)


def close_terms(grounding: Grounding, words: Iterable[str]) -> set[str]:
    neighbours = (neighbour for word in words for neighbour in grounding.request.index.neighbours(word))
    return {term for term, similarity in neighbours if similarity >= _CLOSE_IN_MEANING}


def _roots(terms: Iterable[str]) -> set[str]:
    return {term[:_ROOT_CHARS] for term in terms}


def _keeps_hedge(grounding: Grounding, hedge: Attached) -> bool:
    reading = grounding.statement.reading.replace(" May", "")  # the month
    words = {word.lower for word in read_words(reading)}
    if hedge.text.lower() in reading.lower() or not words.isdisjoint(_NOT_ALWAYS):
        return True
    if _HOW_OFTEN.match(hedge.text):
        return not words.isdisjoint({"may", "might", "could", "should"})
    return not words.isdisjoint(_HEDGING | _MODALS)


def _is_waived(grounding: Grounding, qualifier: Attached, terms: Set[str]) -> bool:
    """ "Whatever option you choose" has the words of "unless you choose that option", and denies it."""
    waiver = _WAIVING.search(grounding.statement.text)
    if not waiver or qualifier.origin != "clause" or _WAIVING.search(qualifier.carrier.text):
        return False
    return not terms.isdisjoint(read_terms(grounding.statement.text[waiver.end() :].partition(",")[0]))


def _mostly_among(grounding: Grounding, qualifier: Attached, terms: Set[str], stated: Set[str], share: float) -> bool:
    words = grounding.statement.all_terms | grounding.request.question.terms
    fresh = (words.get(term, "") for term in stated - qualifier.carrier.terms.keys())
    close = close_terms(grounding, fresh)
    return sum(term in stated or term in close or f"un{term}" in stated for term in terms) >= share * len(terms)
