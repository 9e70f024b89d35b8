"""Minimal pairs: a faithful claim loses evidence or gets another name, and an unfaithful one loses its fault."""

import random
from collections.abc import Iterator
from dataclasses import replace

import regex

from training.rows import CONTRADICTED, NEUTRAL
from upheld.core.claims.grammar import has_verb
from upheld.core.claims.statement import Statement
from upheld.core.analysis.evidence import Search
from upheld.core.analysis.grounding import Case

Edit = tuple[Case, str, list[str]]
"""A case, its label and its faulty phrases."""

_NAME = regex.compile(r"(?<=\p{Ll},? )\p{Lu}\p{Ll}{2,}(?: \p{Lu}\p{Ll}{2,})*(?![\w'’-]| \p{Lu})")
_WELL_COVERED = 0.7


def edits_of(case: Case, chance: random.Random) -> Iterator[Edit]:
    if case.evidence.coverage < _WELL_COVERED or case.anchor.cells or len(case.statement.terms) < 6:
        return
    if chance.random() < 0.6:
        yield from _without_a_passage(case, chance)
    if chance.random() < 0.3:
        yield from _with_another_name(case, chance)


def mended(case: Case, faults: list[str]) -> Case | None:
    """The claim without its unfaithful phrases, where what is left is still a claim that the evidence covers."""
    text = case.statement.text
    for fault in faults:
        text = regex.sub(
            rf",? ?(?:\b(?:in|on|at|by|of|from|and|with|as|for) )?{regex.escape(fault.rstrip('.'))}", "", text, count=1
        )
    edited = _searched(case, replace(case.statement, text=text.lstrip(", ")))
    is_whole = (
        len(edited.statement.terms) >= 4 and has_verb(text) and not regex.search(r"\b(?:an?|the|is|was|to)\W*$", text)
    )
    return edited if text != case.statement.text and is_whole and edited.evidence.coverage >= 0.6 else None


def _searched(case: Case, statement: Statement, without: int = -1) -> Case:
    index = case.setting.index
    scope = index.within(range(len(index.sources)))
    evidence = Search(statement, index, case.setting.question.terms).select(scope[scope != without])
    return Case(statement, evidence, case.setting)


def _without_a_passage(case: Case, chance: random.Random) -> Iterator[Edit]:
    """Part of the claim is left with no evidence, though it stays on topic."""
    if len(case.evidence.needed) < 2:
        return
    removed = chance.choice(case.evidence.needed[1:])
    edited = _searched(case, case.statement, without=removed.position)
    lost = [word for word in case.statement.words if word.term in removed.terms.keys() - edited.evidence.terms]
    if len(lost) >= 3 and removed not in edited.evidence.passages:
        yield edited, NEUTRAL, [word.lower for word in lost]


def _with_another_name(case: Case, chance: random.Random) -> Iterator[Edit]:
    text = case.statement.text
    ours = [name for name in _NAME.findall(text) if name in case.anchor.text]
    nearby = {name for passage in case.evidence.ranked for name in _NAME.findall(passage.text)}
    if not ours:
        return
    old = chance.choice(ours)
    unused = (name for name in nearby if not any(part in text for part in name.split()))
    others = sorted(name for name in unused if name.count(" ") == old.count(" "))
    if others:
        new = chance.choice(others)
        yield _searched(case, replace(case.statement, text=text.replace(old, new, 1))), CONTRADICTED, [new]
