"""Finds the qualifiers that the sources attach to a claim's evidence, and which of them the answer keeps."""

from collections.abc import Iterator
from dataclasses import replace

from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.qualifiers.around import around
from upheld.core.analysis.qualifiers.attached import Attached
from upheld.core.analysis.qualifiers.keeping import keeper, telling_terms
from upheld.core.analysis.qualifiers.phrases import cut_phrases
from upheld.core.analysis.qualifiers.restating import Restatement
from upheld.core.analysis.qualifiers.within import within
from upheld.core.sources.passage import Passage


def qualifiers_of(grounding: Grounding) -> list[Attached]:
    """Those that are kept, and those that seem dropped. One that has no bearing on the claim is left out."""
    found: dict[tuple[Passage, str], Attached] = {}
    for carrier in _carriers(grounding):
        restatement = Restatement(grounding, carrier)
        if carrier is not grounding.anchor and not restatement.is_substantial:
            continue
        for one in _candidates(restatement):
            if one.type != "hedge" and not telling_terms(one):
                continue
            kept_by = keeper(grounding, one)
            if (kept_by and one.origin != "phrase") or (not kept_by and restatement.lacks(one)):
                found.setdefault((one.passage, one.text), replace(one, kept_by=kept_by))
    return sorted(
        found.values(), key=lambda one: (one.origin == "phrase", one.carrier is not grounding.anchor, not one.is_plain)
    )


def attached_to(grounding: Grounding, carrier: Passage) -> Iterator[Attached]:
    yield from around(grounding, carrier)
    yield from within(grounding, carrier)


def _carriers(grounding: Grounding) -> list[Passage]:
    """A claim that matches a source's question rests on the answer to it."""
    picks = [grounding.anchor, *grounding.evidence.needed]
    answers = [pick.following for pick in picks if pick.following and pick.text.endswith("?")]
    return list(dict.fromkeys([*picks, *answers]))


def _candidates(restatement: Restatement) -> list[Attached]:
    carrier = restatement.carrier
    cued = list(attached_to(restatement.grounding, carrier))
    if carrier.kind != "sentence" or carrier.cells or carrier.speaker:
        return cued
    taken = [one.text for one in cued if one.passage is carrier]
    phrases = cut_phrases(carrier, restatement.clause, restatement.stated)
    return cued + [one for one in phrases if not any(one.text in text or text in one.text for text in taken)]
