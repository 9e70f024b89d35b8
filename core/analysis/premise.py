"""Words the selected evidence for a judge to read."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from upheld.core.sources.passage import LINK_TARGET, Cell, Passage
from upheld.core.text.words import estimate_tokens, read_terms

_NAME_TOKENS = 6
_LINK_TERMS = frozenset(read_terms("http https www"))


def write_premise(passages: Iterable[Passage], titles: Mapping[int, str], word: Callable[[Passage], str]) -> str:
    """Passages in reading order, with "…" where text is skipped and "|" between sources."""
    parts: list[str] = []
    last: Passage | None = None
    for passage in _after_their_context(list(passages)):
        is_skip = last is not None and last.following is not passage
        if last is None or last.source != passage.source:
            parts += ["|"] * bool(last) + ([f"{titles[passage.source]}:"] if passage.source in titles else [])
        elif is_skip and last.kind in ("sentence", "code") and last not in passage.above:
            parts.append("…")
        if passage.label and (last is None or last.label != passage.label or passage.cells):
            parts.append(f"{passage.label}:")
        turn = _turn(passage)
        if turn and last and not is_skip and _turn(last) is turn:
            parts[-1] = f'{parts[-1][:-1]} {word(passage)}"'
        else:
            parts.append(f'{word(turn)} "{word(passage)}"' if turn else word(passage))
        last = passage
    return " ".join(parts)


def _turn(passage: Passage) -> Passage | None:
    """The label of the turn in which the passage is spoken."""
    return next(filter(_is_turn, passage.above), None)


def _is_turn(passage: Passage) -> bool:
    return passage.kind == "heading" and bool(passage.speaker)


def _after_their_context(passages: list[Passage]) -> Iterator[Passage]:
    """A record's name may come after its fields in the source, and is not needed beside the row that holds it."""
    given = set(passages)
    first_parts = {passage.row: passage for passage in reversed(passages) if len(passage.cells) > 1}
    written: set[Passage] = set()
    for passage in passages:
        for one in (*filter(given.__contains__, passage.above), passage):
            shown = first_parts.get(one.row, one) if len(one.cells) == 1 else one
            if shown not in written and not _is_turn(shown):
                written.add(shown)
                yield shown


def focused_text(passage: Passage, claim_terms: Collection[str], traced: Collection[Cell]) -> str:
    """Without what could only distract from the claim. `traced` are the cells that its figures stand in."""
    if _is_turn(passage):
        details = passage.terms.keys() - read_terms(passage.speaker).keys()
        return f"{passage.speaker if details.isdisjoint(claim_terms) else passage.text} said:"
    if passage.kind == "code":
        return passage.text
    text = passage.text
    if passage.cells:
        text = _row_text(_shown_cells(passage, claim_terms, traced), passage, claim_terms).removesuffix(".") + "."
    elif passage.kind == "heading" and not text.endswith((":", "?")):
        text += ":"
    return LINK_TARGET.sub("", text) if _LINK_TERMS.isdisjoint(claim_terms) else text


def _shown_cells(row: Passage, claim_terms: Collection[str], traced: Collection[Cell]) -> list[Cell]:
    """The row's name, the cells that the claim touches, and as many others as there is room for."""
    first, *rest = row.cells
    # A word over every column, such as "year", names none of them.
    telling = set(claim_terms) - (set.intersection(*(set(cell.name_terms) for cell in rest)) if rest[1:] else set())
    named = {cell for cell in rest if not telling.isdisjoint(cell.name_terms)}
    shown = {
        first,
        *named,
        *(cell for cell in rest if cell in traced or not telling.isdisjoint(read_terms(cell.value))),
    }
    # Where the claim touches no cell, it may be a paraphrase of any.
    room = row.cell_budget * (1 if len(shown) > 1 else 2) - sum(map(_cost, shown - {first})) - _NAME_TOKENS
    for cell in sorted(rest, key=lambda cell: any(map(str.isdigit, cell.value))):
        if cell not in shown and _cost(cell) <= room and not (named and cell.flag in ("false", "null")):
            shown.add(cell)
            room -= _cost(cell)
    return [cell for cell in row.cells if cell in shown]


def _cost(cell: Cell) -> int:
    return estimate_tokens(f"{cell.headers[-1] if cell.headers else cell.name}: {cell.value};")


def _row_text(cells: Sequence[Cell], row: Passage, claim_terms: Collection[str]) -> str:
    """A header that spans columns is written once; one that spans them all, only if the claim uses its words."""
    spanning = [set(cell.headers[:-1]) for cell in row.row.cells[1:]]
    over_all = set.intersection(*spanning) if spanning[1:] else set()
    idle = {header for header in over_all if _is_idle(header, claim_terms)}
    fields = []
    before: tuple[str, ...] = ()
    for cell in cells:
        headers = cell.headers or (cell.name,)
        new = [header for header in headers[:-1] if header not in idle and headers[:-1] != before]
        name = " ".join([*new, headers[-1]])
        if (
            cell is cells[0]
            and len(cells) > 1
            and cell.headers
            and not cell.column
            and cell.value[0].isalpha()
            and _is_idle(name, claim_terms)
        ):
            name = ""  # a row's name speaks for itself
        fields.append(f"{name}: {cell.value}" if name else cell.value)
        before = headers[:-1]
    return "; ".join(fields)


def _is_idle(header: str, claim_terms: Collection[str]) -> bool:
    """A header with a year is never idle: the claim may give another."""
    terms = read_terms(header).keys()
    return terms.isdisjoint(claim_terms) and not any(term.isdigit() and len(term) == 4 for term in terms)
