"""Pointing a supported claim's markers at the sources that carry it."""

from collections.abc import Sequence
from itertools import groupby

import regex

from upheld.core.repair.edits import edit
from upheld.core.repair.quoting import end_of_words
from upheld.core.schema.request import Source
from upheld.core.schema.result import Citation, Claim, Edit
from upheld.core.text.ranges import Range

_FITS_A_MARKER = regex.compile(r"\w[\w .:#/-]{0,59}")
_ONE_NUMBER = regex.compile(r"(?P<before>[\[(^ \p{L}:#]*?[\[(^ :#])\d+(?P<after>[\])]?)")


def citation_mends(claim: Claim, answer: str, sources: Sequence[Source]) -> list[Edit]:
    """All of them are needed together."""
    carriers = list(dict.fromkeys(span.source_id for span in claim.provenance.spans if span.role == "supports"))
    if claim.verdict != "supported" or not carriers or not all(map(_FITS_A_MARKER.fullmatch, carriers)):
        return []
    if not claim.citations:
        end = (
            end_of_words(claim) if not claim.text.endswith("|") else claim.answer_start + len(claim.text[:-1].rstrip())
        )
        return [edit(Range(end, end), f" {_bracketed(carriers)}", claim.index, "citation_mended")]
    cited = {citation.source_id for citation in claim.citations if _holds(citation)}
    missing = [source_id for source_id in carriers if source_id not in cited]
    edits = []
    for place, group in groupby(claim.citations, lambda citation: Range(citation.answer_start, citation.answer_end)):
        citations = list(group)
        if all(map(_holds, citations)):
            continue
        named = [*(citation.source_id for citation in citations if citation.source_id and _holds(citation)), *missing]
        marker, missing = _reworded(citations[0].marker, named, sources), []
        if not marker and answer[place.start - 1 : place.start] == " " and answer[place.end : place.end + 1] != "[":
            place = Range(place.start - 1, place.end)
        edits.append(edit(place, marker, claim.index, "citation_mended"))
    return edits


def _holds(citation: Citation) -> bool:
    return citation.source_id is not None and citation.verdict in ("supported", "partially_supported")


def _reworded(marker: str, source_ids: list[str], sources: Sequence[Source]) -> str:
    """ "[2]" and "(source 2)" keep their form. Where no id is a number, a number means a position."""
    ids = [source.id for source in sources]
    if len(source_ids) == 1 and (numbered := _ONE_NUMBER.fullmatch(marker)):
        name = source_ids[0] if any(map(str.isdecimal, ids)) else str(ids.index(source_ids[0]) + 1)
        if name.isdecimal():
            return f"{numbered['before']}{name}{numbered['after']}"
    return _bracketed(source_ids)


def _bracketed(source_ids: list[str]) -> str:
    return "".join(f"[{source_id}]" for source_id in source_ids)
