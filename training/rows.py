"""Reads the labelled rows that the readers are fitted on."""

import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from upheld.core.schema.request import VerifyRequest

CASES = Path(__file__).parent / "cases"
ANSWERS = Path(__file__).parent / "answers"

Labels = tuple[str, ...]
"""The labels that a claim may have: several, where its row does not say which."""
SUPPORTED, NEUTRAL, CONTRADICTED = ("entailment",), ("neutral",), ("contradiction",)
QUALIFIER, NO_CLAIM = ("qualifier_loss",), ("no_claim",)
FAITHFUL, UNFAITHFUL = SUPPORTED + NO_CLAIM, NEUTRAL + CONTRADICTED

_CASE_CODES = {"S": SUPPORTED, "N": NEUTRAL, "C": CONTRADICTED, "Q": QUALIFIER}
_FINE_LABELS = {"contradicted": CONTRADICTED, "unsupported": NEUTRAL, "partially_supported": NEUTRAL}
_FAULT_KINDS = {
    "qualifier": QUALIFIER,
    "overstated": QUALIFIER + UNFAITHFUL,
    "invented": NEUTRAL,
    **dict.fromkeys(("action", "code"), UNFAITHFUL),
    **dict.fromkeys(("number", "swap", "flip", "logic"), CONTRADICTED),
}
_DOCUMENT = re.compile(r"(?P<slug>[^\n]*)\n(?P<sources>.*?)\n>>>(?P<cases>.*)", re.DOTALL)
_MARK = re.compile(r"⟦(?P<faithful>[^⟦⟧]*?)⇒(?P<faulty>[^⟦⟧]*?)@(?P<kind>\w+)⟧|⟪(?P<chatter>[^⟪⟫⟦⟧]*)⟫")
CALIBRATION_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Row:
    id: str
    dataset: str
    group: str
    fields: dict[str, Any]
    """The question, answer and sources."""
    labels: Labels
    faults: tuple[tuple[int, int, Labels], ...] = ()
    """Where known, the unfaithful parts of the answer."""
    non_claims: tuple[tuple[int, int], ...] | None = None
    """Where known, the parts that assert nothing."""
    twin_of: str | None = None
    """The faithful row that this one differs from in one place."""
    area: str = ""

    @cached_property
    def request(self) -> VerifyRequest:
        return VerifyRequest.model_validate(self.fields)

    @property
    def is_good(self) -> bool:
        return self.labels == SUPPORTED

    @property
    def calibrates(self) -> bool:
        """A fifth of the source documents is kept from the adapters, so that the score is fitted on unseen text."""
        return zlib.crc32(self.group.encode()) % 1000 < 1000 * CALIBRATION_SHARE


def read_set(name: str, folder: Path) -> list[Row]:
    """One of the project's own sets, or else the file of that name in the folder."""
    own = {"cases": read_cases, "answers": read_answers}
    return list(own[name]() if name in own else read_labelled(folder / f"{name}.jsonl"))


def read_labelled(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            yield _labelled_row(json.loads(line))


def _labelled_row(row: dict[str, Any]) -> Row:
    labels = SUPPORTED if row["label"] == "supported" else _FINE_LABELS.get(row.get("fine_label") or "", UNFAITHFUL)
    planted = _FAULT_KINDS.get(row.get("kind") or "") if row.get("twin_of") else None
    faults = tuple((one["start"], one["end"], planted or _FINE_LABELS[one["kind"]]) for one in row.get("spans") or ())
    chatter = tuple((one["start"], one["end"]) for one in row["non_claims"]) if "non_claims" in row else None
    return Row(
        row["id"],
        row["dataset"],
        row.get("group", row["id"]),
        {name: row.get(name) for name in ("question", "answer", "sources")},
        QUALIFIER if row.get("reason") == "qualifier_loss" else labels,
        faults,
        chatter,
        row.get("twin_of"),
        row.get("area") or "",
    )


def _documents(path: Path) -> list[re.Match[str]]:
    documents = [_DOCUMENT.fullmatch(text) for text in re.split(r"(?m)^=== ", path.read_text("utf-8"))[1:]]
    if None in documents:
        raise ValueError(f"{path.name}: document {documents.index(None) + 1} is malformed")
    return list(filter(None, documents))


def read_cases(folder: Path = CASES) -> Iterator[Row]:
    """Reads the format described in README.md."""
    for path in sorted(folder.glob("*.txt")):
        area, documents = path.stem.partition("-")[0], _documents(path)
        for position, document in enumerate(documents):
            sources, group = document["sources"].split("\n---\n"), f"cases_{area}-{document['slug']}"
            # Retrieval brings unrelated passages too, so every other document gets a neighbour's text as well.
            if position % 2:
                sources.insert(position // 2 % 2 * len(sources), documents[position - 1]["sources"].split("\n---\n")[0])
            for number, case in enumerate(filter(str.strip, document["cases"].splitlines())):
                code, question, marked = (part.strip() for part in case.split("|", 2))
                answer, faults = _unmark(marked.replace("\\n", "\n"), _CASE_CODES[code])
                fields = {"question": question or None, "answer": answer, "sources": sources}
                yield Row(f"{group}-{number}", "cases", group, fields, _CASE_CODES[code], faults, area=area)


def _unmark(marked: str, labels: Labels) -> tuple[str, tuple[tuple[int, int, Labels], ...]]:
    matches = enumerate(re.finditer("«[^«»]*»", marked))
    faults = tuple((match.start() - 2 * before, match.end() - 2 * before - 2, labels) for before, match in matches)
    return re.sub("[«»]", "", marked), faults


def read_answers(folder: Path = ANSWERS) -> Iterator[Row]:
    """Each faithful answer, and a twin for each fault marked in it. README.md describes the format."""
    for document in (document for path in sorted(folder.glob("*.txt")) for document in _documents(path)):
        sources, group = document["sources"].split("\n---8<---\n"), f"answers-{document['slug']}"
        for number, exchange in enumerate(document["cases"].split("\n>>>")):
            question, _, marked = exchange.partition("\n")
            marks, name = list(_MARK.finditer(marked := marked.strip())), f"{group}-{number}"
            for planted in (None, *(mark for mark in marks if mark["kind"])):
                answer, places = _render(marked, marks, planted)
                fields = {"question": question.strip() or None, "answer": answer, "sources": sources}
                chatter = tuple(place for mark, place in places.items() if mark["chatter"])
                if planted is None:
                    yield Row(name, "answers", group, fields, SUPPORTED, (), chatter)
                elif answer.strip():
                    (start, end), labels = places[planted], _FAULT_KINDS[planted["kind"]]
                    # A deletion is placed at the characters around it.
                    fault = (start, end, labels) if start < end else (max(start - 2, 0), start + 2, labels)
                    yield Row(f"{name}-{planted.start()}", "answers", group, fields, labels, (fault,), chatter, name)


def _render(
    marked: str, marks: list[re.Match[str]], planted: re.Match[str] | None
) -> tuple[str, dict[re.Match[str], tuple[int, int]]]:
    text, done, places = "", 0, {}
    for mark in marks:
        text += marked[done : mark.start()]
        words = mark["chatter"] or mark["faulty" if mark is planted else "faithful"] or ""
        places[mark] = len(text), len(text) + len(words)
        text, done = text + words, mark.end()
    return text + marked[done:], places
