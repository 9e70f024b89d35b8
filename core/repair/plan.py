"""What to do about each failed claim: its mends in turn, and removal when none is left."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping

from upheld.core.repair.citations import citation_mends
from upheld.core.repair.clauses import clause_mends
from upheld.core.repair.cutting import cuts, without_opening
from upheld.core.repair.edits import Edited, NoRepair, edit
from upheld.core.repair.figures import figure_mends
from upheld.core.repair.layout import Layout, Sentence
from upheld.core.repair.openings import read_openings
from upheld.core.repair.qualifiers import qualifier_mends
from upheld.core.repair.quoting import source_mends
from upheld.core.repair.refusals import LOST_ANSWER, LOST_CONDITION, refuse_if_misleading
from upheld.core.repair.removal import Cause, Removed, spread
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import Claim, Edit, Result
from upheld.core.text.ranges import Range

Mend = list[Edit]


class Plan:
    def __init__(self, request: VerifyRequest, result: Result, rewrites: Mapping[int, str]) -> None:
        """`rewrites` are an LLM's, by claim."""
        self._request = request
        self._claims = result.claims
        self._layout = Layout(request.answer_text)
        self._openings = {opening.sentence: opening for opening in read_openings(self._layout)}
        self._mends = {
            claim.index: list(self._mends_of(claim, rewrites.get(claim.index)))
            for claim in result.claims
            if not claim.passed
        }

    def edited(self) -> Edited:
        """Raises `NoRepair`."""
        layout, edits, failed = self._layout, list[Edit](), Removed()
        changed: dict[Sentence, Cause] = {}
        for index, mends in self._mends.items():
            place = _place(self._claims[index])
            sentences = layout.overlapping(place)
            if mends:
                edits += mends[0]
            elif not sentences:
                edits.append(edit(place, "", index, "claim_removed"))
            elif not self._is_reply(place, sentences[0]):
                failed |= dict.fromkeys(sentences, Cause(index, "claim_removed"))
            if not mends or mends[0][0].reason != "citation_mended":
                changed |= dict.fromkeys(sentences, Cause(index, "left_hanging"))
        for opening in self._openings.values():
            if cause := changed.get(opening.sentence) or changed.get(opening.ground):
                if not opening.is_bare:
                    edits.append(without_opening(opening.sentence, opening.words, cause.claim_index))
                elif opening.ground in failed:
                    raise NoRepair(LOST_ANSWER)
                elif opening.ground in changed:
                    failed.setdefault(opening.sentence, cause)
        if failed:
            removed = spread(layout, failed)
            refuse_if_misleading(layout, removed, self._claims, self._request.question or "")
            edits = [one for one in edits if removed.keys().isdisjoint(layout.overlapping(_touched(one)))]
            edits += cuts(layout, removed)
        return Edited(layout.answer, edits)

    def revise(self, edited: Edited, checked: Result, *, last: bool) -> None:
        """Moves on from what still failed in `edited`. The `last` try takes no more chances on a mend."""
        failing = set()
        for now in (claim for claim in checked.claims if not claim.passed):
            place = edited.origin(_place(now))
            first = bisect_right(self._claims, place.start, key=lambda claim: claim.answer_end)
            for claim in self._claims[first : bisect_left(self._claims, place.end, key=lambda one: one.answer_start)]:
                if claim.passed and now.failure_reason == "qualifier_loss":
                    raise NoRepair(LOST_CONDITION)
                failing.add(claim.index)
        for index in sorted(failing):
            self._mends[index] = [] if last else self._mends.get(index, [])[1:]

    def _mends_of(self, claim: Claim, rewrite: str | None) -> Iterator[Mend]:
        if rewrite:
            yield [edit(_place(claim), rewrite, claim.index, "rewritten")]
        if citations := citation_mends(claim, self._layout.answer, self._request.sources):
            yield citations
        yield from ([one] for one in figure_mends(claim, self._request.question))
        if all(sentence.part.kind in ("paragraph", "item") for sentence in self._layout.overlapping(_place(claim))):
            quoted = source_mends(claim, self._request.question)
            yield from ([one] for one in (*qualifier_mends(claim), *clause_mends(claim), *quoted))

    def _is_reply(self, place: Range, sentence: Sentence) -> bool:
        """Whether the place holds an opening "Yes" or "No", and none of the rest of its sentence."""
        opening = self._openings.get(sentence)
        return bool(opening and not opening.is_bare and place.end <= sentence.range.start + opening.words.end)


def _place(claim: Claim) -> Range:
    return Range(claim.answer_start, claim.answer_end)


def _touched(one: Edit) -> Range:
    """An insertion belongs to the character before it."""
    return Range(one.start - (one.start == one.end), one.end)
