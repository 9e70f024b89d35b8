"""What an export adds to the answer's own text: footnotes for its citations, and flags on claims that failed."""

import re
from collections.abc import Sequence

from upheld.api.export.answer_reader import Insertion
from upheld.api.export.document import Flag, Footnote, Inline, NoteMark, Tone, one_line
from upheld.core.schema.request import Source
from upheld.core.schema.result import Citation, Claim, NonClaim, Result, Verdict
from upheld.core.schema.reviews import Review

_BRACKETED = re.compile(r"[\[(【][^\[\]]*[\])】]")
# The space after a bullet, list number or "#" is markup, and without the one after "10" a mark reads as a power.
_NEEDED_SPACE = re.compile(r"(?:[\s\d]|(?:^|\s)(?:[-*+]|[#>]+|\d+[.)])) \Z")
_NUMBER_AS_MARKER = re.compile(r"[\[【]\^?\d")
_TONES: dict[Verdict, Tone] = {"contradicted": "contradicted", "unverifiable": "undecided", "pending": "undecided"}
_LONGEST_LIST_NUMBER = 12
# A flag after one of these would add a cell to a table row, or spoil a code fence.
_CLOSING_MARKUP = "|`~ \t\r\n"


def describe_source(source: Source) -> str:
    name = f"{source.title} (source {source.id})" if source.title else f"Source {source.id}"
    version = f"version {source.version}" if source.version else "no version given"
    parts = [name, version, "superseded" if source.superseded else None, source.url]
    return one_line(", ".join(filter(None, parts)))


def in_words(name: str) -> str:
    return name.replace("_", " ")


def tone_of(claim: Claim) -> Tone:
    """A supported claim can still fail on its citations."""
    return "passed" if claim.passed else _TONES.get(claim.verdict, "flagged")


def unchecked_parts(result: Result) -> list[NonClaim]:
    return [part for part in result.non_claims if not part.checked]


def footnotes(
    answer: str, claims: Sequence[Claim], sources: Sequence[Source]
) -> tuple[list[Insertion], list[Footnote]]:
    """One footnote for each source that the answer cites. A marker that names no source stays as typed."""
    cited: dict[tuple[int, int], list[Citation]] = {}
    for claim in claims:
        for citation in claim.citations:
            cited.setdefault((citation.answer_start, citation.answer_end), []).append(citation)
    note_marks = _note_marks(answer, [citation for place in sorted(cited) for citation in cited[place]], sources)
    insertions = []
    for (start, end), citations in sorted(cited.items()):
        named = dict.fromkeys(citation.source_id for citation in citations)
        marks: list[Inline] = [note_marks[name] for name in named if name]
        marker = answer[start:end]
        # "passage 2 says" and "[1, page 4]" say more than a footnote would.
        if None in named or not _BRACKETED.fullmatch(marker) or marker.count(",") >= len(named):
            insertions.append(Insertion(end, end, marks))
        else:
            before = answer[max(start - _LONGEST_LIST_NUMBER, 0) : start]
            closes_up = before.endswith(" ") and not _NEEDED_SPACE.search(before)
            insertions.append(Insertion(start - 1 if closes_up else start, end, marks))
    by_id = {source.id: source for source in sources}
    return insertions, [Footnote(describe_source(by_id[name]), mark.label) for name, mark in note_marks.items()]


def _note_marks(answer: str, citations: Sequence[Citation], sources: Sequence[Source]) -> dict[str, NoteMark]:
    """By source id. An answer that cites by number keeps its numbers, since its other text may use them too."""
    markers = [(citation.source_id, citation.marker) for citation in citations if citation.source_id]
    cited = dict.fromkeys(name for name, _ in markers)
    counted = {name: str(number) for number, name in enumerate(cited, 1)}
    # A number names the source with that id or, where no id is a number, the source in that position.
    has_numbered_ids = any(source.id.isdecimal() for source in sources)
    typed = {
        source.id: one_line(source.id) if has_numbered_ids else str(position)
        for position, source in enumerate(sources, 1)
        if source.id in cited
    }
    by_number = any(name.isdecimal() or name.casefold() not in marker.casefold() for name, marker in markers)
    if typed != counted and (by_number or _NUMBER_AS_MARKER.search(answer)):
        return {name: NoteMark(number, label) for number, (name, label) in enumerate(typed.items(), 1)}
    return {name: NoteMark(number) for number, name in enumerate(cited, 1)}


def flags(answer: str, result: Result, review: Review | None) -> list[Insertion]:
    def after(start: int, end: int, text: str, tone: Tone) -> Insertion:
        end = start + len(answer[start:end].rstrip(_CLOSING_MARKUP))
        return Insertion(end, end, [" ", Flag(f"[{text}]", tone)])

    reviewed = {claim.index: claim.verdict for claim in review.claims} if review else {}
    insertions = []
    for claim in result.claims:
        place, name = (claim.answer_start, claim.answer_end), f"claim {claim.index + 1}"
        if not claim.passed:
            fault = claim.failure_reason if claim.verdict == "supported" else claim.verdict
            insertions.append(after(*place, f"{name}: {in_words(fault or 'not passed')}", tone_of(claim)))
        if (verdict := reviewed.get(claim.index, claim.verdict)) != claim.verdict:
            insertions.append(after(*place, f"reviewer, on {name}: {in_words(verdict)}", "flagged"))
    for part in unchecked_parts(result):
        insertions.append(after(part.answer_start, part.answer_end, "not checked", "undecided"))
    for missed in review.missed if review else ():
        insertions.append(after(missed.start, missed.end, "reviewer: missed fault", "flagged"))
    return insertions
