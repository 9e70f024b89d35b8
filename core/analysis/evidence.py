"""Picks the few passages that together cover a claim."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice

import numpy as np

from upheld.core.claims.grammar import ANAPHORS
from upheld.core.claims.statement import Statement
from upheld.core.language import LEXICON
from upheld.core.sources.index import Scope, SourceIndex, pairs_of
from upheld.core.sources.passage import Passage, reading_order
from upheld.core.text.words import read_terms

_LEAST_TOKENS, _TOKENS_A_TERM, _MOST_TOKENS = 70, 4, 135
_HEADING_TOKENS = 45
_WIDENING_TOKENS, _MOST_WIDE_TOKENS = 70, 200
_MOST_PICKS = 9
_MOST_CANDIDATES = 48
_RANKED = 12
_MOST_TERMS = 300
_MOST_QUESTION_TERMS = 40
_READ_WHOLE = 6
_PAIR_WEIGHT = 0.4
_CONTEXT_WEIGHT = 0.5
_BACKGROUND_WEIGHT = 0.3
_QUESTION_WEIGHT = 0.15
_NEIGHBOUR_WEIGHT = 0.12
_MOST_HINTED = 0.4
# A passage is worth reading for what it adds, and a little for being on the same subject.
_RELEVANCE_SHARE = 0.2
_NEIGHBOUR_BONUS = 1.4
# One stretch of text reads better than scraps of several.
_OTHER_SOURCE_SHARE = 0.75
_CUT_COPY_SHARE = 0.5
_WELL_COVERED, _ALL_COVERED = 0.7, 0.95
_LEAST_GAIN = 0.07
_OPENS_RESTRICTION = LEXICON.pattern("opens_restriction")
_RESTRICTS = LEXICON.pattern("restricts")


@dataclass(frozen=True)
class Evidence:
    picks: tuple[Passage, ...]
    """In the order chosen: the first is the best single match."""
    needed: tuple[Passage, ...]
    """The picks that hold a part of the claim which no earlier pick holds."""
    ranked: tuple[Passage, ...]
    """The best single matches, whether picked or not."""
    coverage: float
    """The weighted share of the claim's words that the picks hold."""
    widened: Callable[[], "Evidence"]
    """More passages, for a claim that these leave in doubt."""
    within: Callable[[Scope], "Evidence"] = field(compare=False)
    """The evidence for the same claim from other passages."""
    scope: Scope = field(compare=False)
    """Every passage that it could have been drawn from, in order. A figure may be found in any of them."""

    def allows(self, passage: Passage) -> bool:
        place = int(self.scope.searchsorted(passage.position))
        return place < len(self.scope) and bool(self.scope[place] == passage.position)

    @cached_property
    def passages(self) -> list[Passage]:
        """The picks and what must be read with them, in source order."""
        together = {companion for pick in self.picks for companion in with_companions(pick, pick is self.picks[0])}
        return sorted(together, key=reading_order)

    @cached_property
    def terms(self) -> set[str]:
        return set[str]().union(*(passage.terms for passage in self.passages))


def restriction_after(passage: Passage) -> Passage | None:
    """The next sentence, if it is about the same thing and limits it."""
    return passage.derived(_find_restriction)


def _find_restriction(passage: Passage) -> Passage | None:
    following = passage.following
    if not following or following.cells or following.above != passage.above or not following.words:
        return None
    is_linked = following.words[0].lower in ANAPHORS or not passage.terms.keys().isdisjoint(list(following.terms)[:2])
    restricts = _OPENS_RESTRICTION.match(following.text) or (is_linked and _RESTRICTS.search(following.text))
    return following if restricts else None


def leans_on_previous(passage: Passage) -> bool:
    if not passage.previous or passage.cells or not passage.words:
        return False
    return passage.words[0].lower.partition("'")[0] in ANAPHORS or passage.previous.text.endswith("?")


def with_companions(passage: Passage, is_best: bool) -> Iterator[Passage]:
    yield passage
    yield from passage.above
    if is_best and passage.previous and leans_on_previous(passage):
        yield passage.previous
    if passage.following and (restriction_after(passage) or passage.text.endswith("?")):
        yield passage.following


def _least_gain(coverage: float, picked: int, passages: int) -> float:
    """The less of a claim is covered, the likelier a paraphrase, and the more is worth reading on the chance."""
    if coverage >= _ALL_COVERED:
        return _LEAST_GAIN * (1.3 if picked == 1 else 3)
    unmatched = 0 if passages <= _READ_WHOLE or coverage < 0.2 else _LEAST_GAIN / 3
    return _LEAST_GAIN if coverage >= _WELL_COVERED else _LEAST_GAIN / 2 if coverage >= 0.45 else unmatched


def _least_wide_gain(coverage: float, picked: int) -> float:
    return _LEAST_GAIN / 2 if coverage >= 0.9 else 0


def _premise_tokens(statement: Statement, most: int) -> int:
    """A longer claim draws on more of the sources."""
    if statement.form == "heading":
        return _HEADING_TOKENS
    return min(_LEAST_TOKENS + _TOKENS_A_TERM * len(statement.all_terms), most)


def _repeats(passage: Passage, pick: Passage) -> bool:
    """Chunks overlap, and one may be cut in the middle of a sentence that another has whole."""
    if passage.source == pick.source or passage.cells:
        return passage.text == pick.text and passage.above == pick.above
    return passage.text in pick.text and (
        not passage.above or not pick.above or passage.above[-1].text == pick.above[-1].text
    )


def _surroundings(best: Passage, read: set[Passage], scope: Scope, tokens: int) -> Iterator[Passage]:
    """A paraphrase often draws on the sentences beside its best match, which need share no word with it."""
    for beside in (best.following, best.previous):
        if beside and beside not in read and beside.tokens <= tokens and not beside.cells and beside.position in scope:
            tokens -= beside.tokens
            yield beside


def _hints(statements: Sequence[Statement], position: int, question_terms: dict[str, str]) -> dict[str, float]:
    """Terms that the claim does not assert but that point to its evidence, each with its share of a full weight."""
    statement = statements[position]
    # A "Yes" rests on what follows it; other claims tend to go on from the one before.
    is_opening = statement.form == "reply" or position == 0
    neighbour = statements[position + 1 : position + 2] if is_opening else statements[position - 1 : position]
    beside = _BACKGROUND_WEIGHT if statement.form == "reply" else _NEIGHBOUR_WEIGHT
    around = (
        dict.fromkeys(islice(reversed(question_terms), _MOST_QUESTION_TERMS), _QUESTION_WEIGHT)
        | {term: beside for one in neighbour for term in islice(one.terms, _MOST_QUESTION_TERMS)}
        | dict.fromkeys(read_terms(statement.background), _BACKGROUND_WEIGHT)
    )
    # Together they must not outweigh a short claim's own words.
    total = sum(share for term, share in around.items() if term not in statement.all_terms)
    scale = min(1, _MOST_HINTED * max(len(statement.terms), 2) / max(total, 1e-9))
    return {term: share * scale for term, share in around.items()} | dict.fromkeys(statement.all_terms, _CONTEXT_WEIGHT)


class Search:
    """One claim scored against every passage, once; evidence can then be drawn from any set of sources."""

    def __init__(
        self, statements: Sequence[Statement], position: int, index: SourceIndex, question_terms: dict[str, str]
    ) -> None:
        self._index = index
        statement = statements[position]
        self._tokens = _premise_tokens(statement, _MOST_TOKENS)
        self._wide_tokens = _premise_tokens(statement, _MOST_WIDE_TOKENS) + _WIDENING_TOKENS
        # Only a code block or a claim that is too long to check has more, and each term costs a row per passage.
        terms = dict(islice(statement.terms.items(), _MOST_TERMS))
        index.look_up(terms.values())
        rows = [(index.strengths(term, word), index.weight(term)) for term, word in terms.items()]
        rows += [
            (index.figure_strengths(figure), index.weight("") / 2)
            for figure in statement.figures[:_MOST_TERMS]
            if not figure.weak
        ]
        self._claim_rows = len(rows)
        extras = _hints(statements, position, question_terms) | dict.fromkeys(pairs_of(terms), _PAIR_WEIGHT)
        rows += [
            (index.strengths(term), share * index.weight(term))
            for term, share in extras.items()
            if term in index and term not in statement.terms
        ]
        weights = np.array([weight for _, weight in rows], np.float32)
        self._claim_weight = max(float(weights[: self._claim_rows].sum()), 1.0)
        strengths = np.array([row for row, _ in rows], np.float32).reshape(len(rows), len(index.passages))
        self._matches = strengths * (weights / self._claim_weight)[:, None]
        self._relevance = self._matches.sum(axis=0)

    def select(self, scope: Scope) -> Evidence:
        return self._cover(scope, self._tokens, partial(_least_gain, passages=len(scope)))

    def _widened(self, scope: Scope) -> Evidence:
        evidence = self._cover(scope, self._wide_tokens, _least_wide_gain)
        beside = _surroundings(evidence.picks[0], set(evidence.picks), scope, _WIDENING_TOKENS)
        return replace(evidence, picks=(*evidence.picks, *beside))

    def _cover(self, scope: Scope, tokens: int, least_gain: Callable[[float, int], float]) -> Evidence:
        positions = self._candidates(scope)
        candidates = [self._index.passages[position] for position in positions]
        matches, relevance = self._matches[:, positions], self._relevance[positions]
        # Of two passages that match alike, the shorter is more likely to be about the claim.
        appeal = np.array([(1 + passage.tokens / 40) ** -0.25 for passage in candidates], np.float32)
        appeal[[passage in self._index.cut_copies for passage in candidates]] *= _CUT_COPY_SHARE
        ranked = [candidates[at] for at in np.argsort(-relevance * appeal, kind="stable")[:_RANKED] if relevance[at]]
        covered = np.zeros(len(matches), np.float32)
        picks: list[Passage] = []
        needed: list[Passage] = []
        read: set[Passage] = set()
        while len(picks) < _MOST_PICKS and appeal.any():
            gains = (
                np.maximum(matches - covered[:, None], 0).sum(axis=0) + _RELEVANCE_SHARE * relevance + 1e-4
            ) * appeal
            best = int(gains.argmax())
            passage, appeal[best] = candidates[best], 0
            covered_share = float(covered[: self._claim_rows].sum())
            if picks and gains[best] < least_gain(covered_share, len(picks)):
                break
            # Once a row covers the claim, the rows beside it could only be mistaken for it.
            is_idle_row = passage.table and picks and passage.table is picks[0].table and covered_share >= _ALL_COVERED
            if is_idle_row or any(_repeats(passage, pick) for pick in picks):
                continue
            added = set(with_companions(passage, not picks)) - read
            cost = sum(companion.tokens for companion in added)
            if picks and cost > tokens:
                if tokens < 8:
                    break
                continue
            tokens -= cost
            picks.append(passage)
            if np.maximum(matches[: self._claim_rows, best] - covered[: self._claim_rows], 0).sum() >= _LEAST_GAIN:
                needed.append(passage)
            read |= added
            covered = np.maximum(covered, matches[:, best])
            appeal[np.abs(positions - passage.position) == 1] *= _NEIGHBOUR_BONUS
            if len(picks) == 1:
                appeal[[other.source != passage.source for other in candidates]] *= _OTHER_SOURCE_SHARE
        coverage = float(covered[: self._claim_rows].sum())
        if picks and coverage < _WELL_COVERED:
            picks += _surroundings(picks[0], read, scope, tokens)
        return Evidence(
            tuple(picks),
            tuple(needed or picks[:1]),
            tuple(ranked),
            round(coverage, 4),
            partial(self._widened, scope),
            self.select,
            scope,
        )

    def _candidates(self, positions: Scope) -> Scope:
        """The best passages overall, and for each word the best that holds it."""
        if len(positions) <= _MOST_CANDIDATES or not len(self._matches):
            return positions[:_MOST_CANDIDATES]
        relevance = self._relevance[positions]
        best = np.argsort(-relevance, kind="stable")[:_MOST_CANDIDATES]
        holders = (self._matches[: self._claim_rows, positions] * (1 + relevance)).argmax(axis=1)
        return positions[np.union1d(best, holders)]
