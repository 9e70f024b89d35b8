"""Finds the qualifiers that a source attaches to a claim's evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import regex

from upheld.core.analysis.evidence import restriction_after
from upheld.core.analysis.grounding import Grounding
from upheld.core.claims.grammar import subject_of
from upheld.core.language import LEXICON
from upheld.core.schema.result import Qualifier, QualifierType
from upheld.core.sources.passage import Passage
from upheld.core.text.words import read_terms

Keeper = Literal["claim", "answer", "question"]

GROUP = LEXICON.pattern("groups")
_TYPES: tuple[QualifierType, ...] = ("exception", "condition", "scope", "eligibility", "date", "limit", "hedge")
_PATTERNS = {kind: LEXICON.pattern(kind) for kind in _TYPES}
_PLAIN_TYPES = ("exception", "scope")
_SETTING = LEXICON.pattern("setting")
_SCOPING_HEADING = LEXICON.pattern("scoping_heading")
_PLAINLY_SCOPING = LEXICON.pattern("plainly_scoping")
_PLAINLY_RESTRICTS = LEXICON.pattern("plainly_restricts")
_OPENING_GROUP = LEXICON.pattern("opening_group")
_PROVISO = LEXICON.pattern("provisos")
_CLAUSE_END = regex.compile(r";|[.!?] (?=\p{Lu})|, (?:and|but|while|whereas) (?!only)")
# A passage that holds less of the claim than this adds a detail, and its qualifiers are not the claim's.
_CARRIES_MUCH = 0.2


@dataclass(frozen=True)
class Attached:
    type: QualifierType
    text: str
    passage: Passage
    """Where it stands."""
    carrier: Passage
    """The passage that it qualifies."""
    origin: Literal["clause", "subject", "next", "above"]
    is_plain: bool = False
    """Its form alone shows that it limits the statement. A judge weighs the others."""
    kept_by: Keeper | None = None

    def as_result(self) -> Qualifier:
        return Qualifier(type=self.type, source_text=self.text, status="kept" if self.kept_by else "dropped")


def carriers(grounding: Grounding) -> list[Passage]:
    """The passages that hold much of the claim."""
    others = [pick for pick in grounding.evidence.needed if grounding.share_held(set(pick.terms)) >= _CARRIES_MUCH]
    return list(dict.fromkeys([grounding.anchor, *others]))


def attached_to(grounding: Grounding, carrier: Passage) -> Iterator[Attached]:
    for above in carrier.above:
        if not above.cells and (scope := _SCOPING_HEADING.search(above.text)):
            # "Acme fares" at the top of a page is its title; beside "Flex fares" it would be a scope.
            is_plain = bool(_PLAINLY_SCOPING.search(above.text)) or (
                above.kind == "heading" and _has_sibling(grounding, above)
            )
            yield Attached("scope", scope[0].strip(": "), above, carrier, "above", is_plain)
    if following := restriction_after(carrier):
        yield Attached(
            "condition", following.text, following, carrier, "next", bool(_PLAINLY_RESTRICTS.search(following.text))
        )
    if len(carrier.cells) > 1:
        if not carrier.label and grounding.statement.figures:
            yield Attached("scope", carrier.cells[0].value, carrier, carrier, "subject")
        return
    clauses = _CLAUSE_END.split(carrier.text)
    clause = max(clauses, key=lambda text: len(read_terms(text).keys() & grounding.statement.terms.keys())).strip()
    yield from _in_clause(carrier, clause)
    yield from _in_subject(grounding, carrier, clause)


def _has_sibling(grounding: Grounding, heading: Passage) -> bool:
    alike = grounding.request.index.holding(next(reversed(heading.terms), ""))
    return any(
        other.kind == "heading"
        and other is not heading
        and other.source == heading.source
        and heading not in other.above
        for other in alike
    )


def _in_clause(carrier: Passage, clause: str) -> Iterator[Attached]:
    taken: list[range] = []
    for kind, pattern in (*_PATTERNS.items(), (_TYPES[2], _SETTING)):
        for match in pattern.finditer(clause):
            if not any(match.start() < earlier.stop and earlier.start < match.end() for earlier in taken):
                taken.append(range(*match.span()))
                is_plain = (kind in _PLAIN_TYPES and pattern is not _SETTING) or bool(_PROVISO.match(match[0]))
                yield Attached(kind, match[0], carrier, carrier, "clause", is_plain)


def _in_subject(grounding: Grounding, carrier: Passage, clause: str) -> Iterator[Attached]:
    """ "Annual plans can…" says nothing of other plans, least of all beside "Monthly plans cannot…"."""
    # In "Acme's annual plans" the owner narrows nothing.
    group = _OPENING_GROUP.match(clause)
    subject = regex.sub(r"^.*['’]s ", "", subject_of(clause) or (group[0] if group else ""))
    terms = list(read_terms(subject))
    if not terms or subject.lower().startswith(("all ", "every ", "any ", "each ", "no ", "neither ", "both ")):
        return
    for other in filter(None, (carrier.following, carrier.previous)):
        rival = list(read_terms(subject_of(other.text) or ""))
        if len(terms) > 1 and len(rival) > 1 and rival != terms and rival[-1] == terms[-1]:
            if (set(rival) - set(terms)).isdisjoint(grounding.statement.terms):
                # The question, or another passage, may name this subject in other words.
                linked = any(pick is not carrier and terms[0] in pick.terms for pick in grounding.evidence.needed)
                is_plain = not linked and not grounding.statement.context.endswith("?")
                yield Attached("scope", subject, carrier, carrier, "subject", is_plain)
            return
    is_narrowed_plural = len(terms) > 1 and regex.fullmatch(r"\S+ (?:\p{Ll}+ )?\p{Ll}+s", subject)
    if not subject.lower().startswith(("the ", "a ", "an ", "our ", "your ")) and (
        is_narrowed_plural or GROUP.search(subject)
    ):
        yield Attached("eligibility", subject, carrier, carrier, "subject")
