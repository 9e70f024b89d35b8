"""Putting the source's figure in place of a wrong one."""

from collections.abc import Iterator

import regex

from upheld.core.language import LEXICON
from upheld.core.quantities import Agreement, Kind, Quantity, compare, read_quantities
from upheld.core.repair.edits import edit
from upheld.core.repair.quoting import is_plain
from upheld.core.schema.result import Check, Claim, Edit
from upheld.core.text.ranges import Range

_NUMERAL = regex.compile(r"\d+(?:[.,]\d+)*")
_WORKS_OUT = LEXICON.pattern("works_out")
_ARTICLE = regex.compile(r"(?ir)\ban? [*_]*")
_EMPHASIS = regex.compile(r"[*_`]")
_RECORD = regex.compile(r'[|\t]|":')


def figure_mends(claim: Claim, question: str | None) -> Iterator[Edit]:
    """Also restores a bound, such as "up to", that the claim dropped from a figure."""
    for check in claim.provenance.checks:
        if (
            check.result == "fail"
            and check.kind in ("numbers", "qualifiers")
            and (mend := _mend(claim, check, question))
        ):
            yield mend


def _mend(claim: Claim, check: Check, question: str | None) -> Edit | None:
    if not (check.claim_text and check.source_text and is_plain(check.source_text)):
        return None
    stated = read_quantities(_EMPHASIS.sub(" ", claim.text))
    wrong = [figure for figure in stated if "".join(figure.text.split()) == "".join(check.claim_text.split())]
    found = read_quantities(check.source_text)
    if len(wrong) != 1 or len(found) != 1:
        return None
    (claimed,), (right,) = wrong, found
    # The answer may have held the asker's own figure against the wrong one, and drawn a conclusion.
    if any(asked.kind is claimed.kind for asked in _figures(question or "")):
        return None
    is_bound = check.kind == "qualifiers"
    if not is_bound and not _alone_fits(claim, claimed, right, stated):
        return None
    place, replacement = Range(claimed.start, claimed.end), check.source_text
    if not is_bound and (numeral := _numeral_for(claimed, right)) and (old := _NUMERAL.search(claim.text, *place)):
        place, replacement = Range(*old.span()), numeral
    elif _EMPHASIS.search(claim.text, *place) or (right.bound.direction and _ARTICLE.match(claim.text, 0, place.start)):
        return None
    place = Range(claim.answer_start + place.start, claim.answer_start + place.end)
    return edit(place, replacement, claim.index, "qualifier_restored" if is_bound else "figure_replaced")


def _figures(text: str) -> list[Quantity]:
    """A period in one word, such as "annual", names a kind of thing."""
    return [one for one in read_quantities(text) if not (one.kind is Kind.DURATION and one.text.isalpha())]


def _alone_fits(claim: Claim, claimed: Quantity, right: Quantity, stated: list[Quantity]) -> bool:
    quotes = [span.quote for span in claim.provenance.spans if span.role == "contradicts"]
    if any(map(_RECORD.search, quotes)):
        # A row has many figures, and the check has picked this one by its column.
        return not _WORKS_OUT.search(claim.text[: claimed.start])
    if _ARTICLE.match(right.text, 0, right.text.find(" ") + 1):
        return False  # "a year" is as often a figure of speech
    used = {figure.text for figure in stated}
    offered = {figure.text for quote in quotes for figure in _figures(quote) if figure.kind is right.kind}
    return len(offered - used) == 1


def _numeral_for(claimed: Quantity, right: Quantity) -> str | None:
    """The source's numeral, if it needs no other change: "60-day" becomes "30-day", and "$60" keeps its sign."""
    old, new = _NUMERAL.findall(claimed.text), _NUMERAL.findall(right.text)
    if len(old) != 1 or len(new) != 1:
        return None
    swapped = read_quantities(claimed.text.replace(old[0], new[0]))
    # One of something takes the singular.
    agrees = [compare(figure, right, 0) for figure in swapped] == [Agreement.EQUAL] and "1" not in (*old, *new)
    return str(new[0]) if agrees or right.text == new[0] else None
