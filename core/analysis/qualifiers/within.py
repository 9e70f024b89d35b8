"""Qualifiers that stand in the passage that they limit: in a clause, its subject, or another cell of its row."""

from collections.abc import Iterator

import regex

from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.attached import Attached
from upheld.core.claims.grammar import subject_of
from upheld.core.language import LEXICON
from upheld.core.schema.result import QualifierType
from upheld.core.sources.passage import LINK_TARGET, Passage
from upheld.core.text.words import read_terms

GROUP = LEXICON.pattern("groups")
_TYPES: tuple[QualifierType, ...] = ("exception", "condition", "scope", "eligibility", "date", "limit", "hedge")
_PATTERNS = {kind: LEXICON.pattern(kind) for kind in _TYPES}
_PLAIN_TYPES = ("exception", "scope")
_SETTING = LEXICON.pattern("setting")
_YOU = regex.compile(r"(?i)\byou\b")
_OPENING_GROUP = LEXICON.pattern("opening_group")
_PROVISO = LEXICON.pattern("provisos")
_BUT_NOT = LEXICON.pattern("but_not")
_SOME_PEOPLE = LEXICON.pattern("some_people")
_TERMS_COLUMN = LEXICON.pattern("terms_columns")
_NARROWS = LEXICON.pattern("narrows")
_CLAUSE_END = regex.compile(r";|[.!?] (?=\p{Lu})|, (?:and|but|while|whereas) (?!only|not)")


def within(grounding: Grounding, carrier: Passage) -> Iterator[Attached]:
    if len(carrier.cells) > 1:
        yield from _in_row(grounding, carrier)
    else:
        clause = clause_of(grounding, carrier)
        yield from _in_clause(carrier, clause)
        yield from _in_subject(grounding, carrier, clause)


def clause_of(grounding: Grounding, carrier: Passage) -> str:
    """The part of the passage that the claim follows."""
    clauses = _CLAUSE_END.split(LINK_TARGET.sub("", carrier.text))
    if len(clauses) > 1:
        clauses.sort(key=lambda text: -len(read_terms(text).keys() & grounding.statement.terms.keys()))
    return clauses[0].strip()


def _in_row(grounding: Grounding, row: Passage) -> Iterator[Attached]:
    if not row.label and grounding.statement.figures:
        yield Attached("scope", row.cells[0].value, row, row, "subject")
    for cell in row.cells[1:]:
        if cell.flag or cell.value.lower() in ("none", "all", "any", "n/a", "everyone", "yes", "no"):
            continue
        found = [one for one in _in_clause(row, cell.value) if one.type in ("exception", "condition", "scope")]
        if _TERMS_COLUMN.fullmatch(cell.name) or (not found and _NARROWS.search(cell.value)):
            yield Attached("condition", cell.value, row, row, "cell")
        else:
            yield from (Attached(one.type, one.text, row, row, "cell") for one in found)


def _in_clause(carrier: Passage, clause: str) -> Iterator[Attached]:
    taken: list[range] = []
    for kind, pattern in (*_PATTERNS.items(), (_TYPES[2], _SETTING)):
        for match in pattern.finditer(clause):
            if not any(match.start() < earlier.stop and earlier.start < match.end() for earlier in taken):
                taken.append(range(*match.span()))
                # "By card but not in cash" sets two things apart, and takes nothing from the first.
                limits = kind in _PLAIN_TYPES and pattern is not _SETTING and not _BUT_NOT.match(match[0])
                yield Attached(kind, match[0], carrier, carrier, "clause", limits or bool(_PROVISO.match(match[0])))


def _in_subject(grounding: Grounding, carrier: Passage, clause: str) -> Iterator[Attached]:
    """ "Annual plans can…" says nothing of other plans, least of all beside "Monthly plans cannot…"."""
    # In "Acme's annual plans" the owner narrows nothing, and nor does a clause's number.
    group = _OPENING_GROUP.match(clause)
    subject = regex.sub(r"^.*['’]s |^\d+\.[\d.]* ", "", subject_of(clause) or (group[0] if group else ""))
    terms = list(read_terms(subject))
    if not terms or subject.lower().startswith(("all ", "every ", "any ", "each ", "no ", "neither ", "both ")):
        return
    for other in filter(None, (carrier.following, carrier.previous)):
        rival = list(read_terms(subject_of(other.text) or ""))
        if len(terms) > 1 and len(rival) > 1 and rival != terms and rival[-1] == terms[-1]:
            if (set(rival) - set(terms)).isdisjoint(grounding.statement.terms):
                # The question, or another passage, may name this subject in other words.
                linked = any(pick is not carrier and terms[0] in pick.terms for pick in grounding.evidence.needed)
                # "The Receiving Party" is one party, which an answer may call "you".
                is_addressed = subject.startswith("The ") and _YOU.search(grounding.statement.text)
                is_plain = not (linked or is_addressed or grounding.statement.context.endswith("?"))
                yield Attached("scope", subject, carrier, carrier, "subject", is_plain)
            return
    is_narrowed_plural = len(terms) > 1 and regex.fullmatch(r"\S+ (?:\p{Ll}+ )?\p{Ll}+s", subject)
    is_said_of_the_reader = _SOME_PEOPLE.fullmatch(subject) and grounding.statement.text.lower().startswith("you")
    if not subject.lower().startswith(("the ", "a ", "an ", "our ", "your ")) and (
        is_narrowed_plural or GROUP.search(subject) or is_said_of_the_reader
    ):
        yield Attached("eligibility", subject, carrier, carrier, "subject")
