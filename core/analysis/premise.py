"""Words the selected evidence for a judge to read."""

from collections.abc import Callable, Collection, Iterable, Mapping

from upheld.core.sources.passage import Cell, Passage
from upheld.core.sources.rows import cells_text


def write_premise(passages: Iterable[Passage], titles: Mapping[int, str], word: Callable[[Passage], str]) -> str:
    """Passages in reading order, with "…" where text is skipped and "|" between sources."""
    parts: list[str] = []
    last: Passage | None = None
    for passage in passages:
        if last is None or last.source != passage.source:
            parts += ["|"] * bool(last) + ([f"{titles[passage.source]}:"] if passage.source in titles else [])
        elif last.kind == "sentence" and last.following is not passage and last not in passage.above:
            parts.append("…")
        if passage.label and (last is None or last.label != passage.label or passage.cells):
            parts.append(f"{passage.label}:")
        parts.append(word(passage))
        last = passage
    return " ".join(parts)


def focused_text(passage: Passage, claim_terms: Collection[str], traced: Collection[Cell]) -> str:
    """A row without the cells that could only distract: `traced` are those that the claim's figures stand in."""
    if passage.kind == "heading":
        return passage.text if passage.text.endswith((":", "?")) else f"{passage.text}:"
    if not passage.cells:
        return passage.text
    named = [cell for cell in passage.cells if not cell.name_terms.keys().isdisjoint(claim_terms)]
    shown = [cell for cell in passage.cells if not named or cell in named or cell.flag not in ("false", "null")]
    if not passage.label and (own := [cell for cell in shown if cell in traced]):
        unexplained = set(claim_terms).difference(*(cell.name_terms for cell in own))
        shown = [cell for at, cell in enumerate(shown) if not at or cell in own or _may_matter(cell, unexplained)]
    return cells_text(shown).removesuffix(".") + "."


def _may_matter(cell: Cell, unexplained: set[str]) -> bool:
    return not any(map(str.isdigit, cell.value)) or not unexplained.isdisjoint(cell.name_terms)
