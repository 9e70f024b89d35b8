"""A record's true, false and null fields, against what a claim says of them."""

from collections.abc import Iterator

import regex

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.grounding import Grounding
from upheld.core.language import LEXICON
from upheld.core.rules.catalogue import Rule
from upheld.core.rules.finding import Finding, SourceSpan, quoted
from upheld.core.schema.result import Check
from upheld.core.sources.passage import Cell, Passage
from upheld.core.text.words import Word, is_negation, read_words

_POLARITY_BREAK = regex.compile(
    r"(?i)[;:]|\b(?:but|however|although|though|while|yet|whereas|despite|because)\b|, as (?!well)"
    r"|,(?<=^(?:while|although|though|despite) [^,]*,)"
    rf"|(?:,|\band) (?:(?:it|they|the \w+|there) "
    rf"|(?=(?:also )?(?:{LEXICON.source('auxiliaries')}|{LEXICON.source('verbs')}s) ))"
)
_LACKING = LEXICON.pattern("lacking")
_NOT_KNOWING = LEXICON.pattern("not_knowing")
_HAS = LEXICON.pattern("has_feature")
_SHORT_CLAUSE, _LONGEST_CLAUSE = 5, 16


def field_disagrees(analysis: Analysis) -> Finding | None:
    """The claim names a field that is null, or gives it the wrong truth value."""
    grounding = analysis.grounding
    rows = [passage for passage in grounding.evidence.picks if any(cell.flag for cell in passage.cells)]
    text = grounding.statement.text
    # A list of things that the record does not give can run over several clauses.
    for clause in _POLARITY_BREAK.split(text) if rows and not _NOT_KNOWING.search(text) else ():
        words = read_words(clause)
        if not _says_what_it_has(clause, words):
            continue
        for row, cell, position in _fields_named(rows, clause, words):
            denied = _is_denied(clause, words, position)
            if denied is not None and cell.flag != ("false" if denied else "true") and _stands_alone(grounding, cell):
                return _finding(grounding, row, cell, clause.strip())
    return None


def _says_what_it_has(clause: str, words: list[Word]) -> bool:
    """In a long clause, or one with no such verb, a field's name may be any passing word."""
    return len(words) <= _LONGEST_CLAUSE and (len(words) <= _SHORT_CLAUSE or bool(_HAS.search(clause)))


def _finding(grounding: Grounding, row: Passage, cell: Cell, clause: str) -> Finding:
    is_null = cell.flag == "null"
    ending = "which says nothing either way" if is_null else "but the claim says the opposite"
    explanation = f"In {grounding.source_name(row)}, {quoted(cell.name)} is {cell.flag}, {ending}."
    check = Check(kind="record", result="fail", detail=explanation, claim_text=clause, source_text=cell.name)
    span = SourceSpan(row.source, cell.range, "related" if is_null else "contradicts")
    return Finding(Rule.FIELD_NULL if is_null else Rule.FIELD_DIFFERS, explanation, (span,), (check,))


def _fields_named(rows: list[Passage], clause: str, words: list[Word]) -> Iterator[tuple[Passage, Cell, int]]:
    """Each field whose name the clause uses, as separate words or as one ("take out", "takeout")."""
    keys = [word.term or word.lower for word in words]
    for row in rows:
        for cell in row.cells:
            name = [word.term or word.lower for word in read_words(regex.sub(r"(?i)^(?:is|has) ", "", cell.name))]
            spellings = [name, *([term] for term in cell.name_terms if term not in name)] if cell.flag and name else []
            for spelling in spellings:
                for at in range(len(keys)):
                    is_in_a_name = (
                        at > 0 and clause[words[at].start].isupper() and clause[words[at - 1].start].isupper()
                    )
                    if keys[at : at + len(spelling)] == spelling and not is_in_a_name:
                        yield row, cell, at


def _is_denied(clause: str, words: list[Word], position: int) -> bool | None:
    """Whether the clause denies the word at this position; None where its grammar leaves that open."""
    negations = [at for at, word in enumerate(words) if is_negation(word) or _LACKING.match(clause, word.start)]
    if not negations:
        return False
    if len(negations) > 1 or "only" in (word.lower for word in words):
        return None
    first, last = sorted((position, negations[0]))
    between = clause[words[first].end : words[last].start]
    if negations[0] < position:
        return None if regex.search(r"\b(?:and|with|for)\b", between) else True
    return True if regex.fullmatch(r"(?: (?!and|with|which)\w+){0,2} (?:is|are) ", between) else None


def _stands_alone(grounding: Grounding, cell: Cell) -> bool:
    """False where the sources also speak of the field in prose, or in another record: then a judge weighs them."""
    terms = [word.term for word in read_words(cell.name) if word.term]
    for passage in grounding.request.index.holding(terms[-1]) if terms else ():
        if any(other.name == cell.name and other.flag != cell.flag for other in passage.cells):
            return False
        if not passage.cells and passage.terms.keys() >= set(terms[-2:]):
            return False
    return True
