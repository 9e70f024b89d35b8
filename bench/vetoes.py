"""How often code alone vetoes a faithful answer, how many faults it locates, and how often it recomputes by chance.

    python bench/vetoes.py FILE… [--trials 2]

A file has a JSON row on each line: `answer`, `sources` and `label`, and if it has them, `question`, `area`, `kind`
and `spans`. A fault is located when a vetoed claim overlaps one of its spans. No model is used.
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from upheld.cli.reports.terminal import plain_console, show_table
from upheld.core.analysis.figures.tracing import Trace
from upheld.core.analysis.grounding import RequestContext
from upheld.core.deciding.claim_check import ClaimCheck
from upheld.core.deciding.reading import read_request
from upheld.core.schema.request import Source
from upheld.core.schema.validation import parse_verify_request
from upheld.core.settings import CoreSettings
from upheld.core.sources.index import SourceIndex
from upheld.core.text.ranges import Range

Row = dict[str, Any]

FAITHFUL = "faithful"
ALL = "all"
FEWEST_OF_A_KIND = 5
NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.(\d+))?")
SETTINGS = CoreSettings()


@dataclass
class Tally:
    """Rows by area and kind, and those of them that were vetoed, by area and by rule."""

    rows: Counter[tuple[str, str]] = field(default_factory=Counter)
    by_area: Counter[tuple[str, str]] = field(default_factory=Counter)
    by_rule: Counter[tuple[str, str]] = field(default_factory=Counter)
    wrong_figures: Counter[str] = field(default_factory=Counter)
    recomputed: Counter[str] = field(default_factory=Counter)

    def add_row(self, area: str, kind: str, rules: set[str]) -> None:
        for place in {area, ALL}:
            self.rows[place, kind] += 1
            self.by_area[place, kind] += bool(rules)
        self.by_rule.update((rule, kind) for rule in rules)

    def add_wrong_figure(self, origin: str, trace: Trace) -> None:
        """One that stands somewhere in the sources or the question is not recomputed at all."""
        if not (trace.matches or trace.bounded or trace.given or trace.is_wording):
            self.wrong_figures[origin] += 1
            self.recomputed[origin] += bool(trace.derivation or trace.is_counted)


@lru_cache(maxsize=4)
def index_of(sources: tuple[str, ...]) -> SourceIndex:
    return SourceIndex([Source.model_validate_json(source) for source in sources])


def read(row: Row, answer: str) -> RequestContext:
    fields = {"answer": answer, "sources": row["sources"], "question": row.get("question")}
    request = parse_verify_request(fields, SETTINGS)
    return read_request(request, index_of(tuple(source.model_dump_json() for source in request.sources)))


def checks(row: Row, answer: str, spans: list[Range]) -> Iterator[ClaimCheck]:
    """Of the claims that overlap these spans, or of all claims if there are none."""
    request = read(row, answer)
    for position, statement in enumerate(request.statements):
        if not spans or any(span.start < statement.range.end and statement.range.start < span.end for span in spans):
            yield ClaimCheck(position, request)


def measure(row: Row, kind: str, tally: Tally, trials: int) -> None:
    is_faithful = kind == FAITHFUL
    spans = [] if is_faithful else [Range(span["start"], span["end"]) for span in row.get("spans") or ()]
    found = list(checks(row, row["answer"], spans))
    findings = filter(None, (check.current.finding for check in found))
    tally.add_row(row.get("area") or row.get("dataset") or ALL, kind, {finding.rule.id for finding in findings})
    if is_faithful:
        try_wrong_figures(row, found, tally, trials)
    for check in found if kind == "number" else ():
        changed = [number[0] for span in spans for number in NUMBER.finditer(span.of(row["answer"]))]
        for trace in traces_of(check, changed[0]) if len(changed) == 1 else ():
            tally.add_wrong_figure("labelled number faults", trace)


def traces_of(check: ClaimCheck, digits: str) -> list[Trace]:
    traces = check.current.analysis.traces
    return [one for one in traces if digits in (number[0] for number in NUMBER.finditer(one.claimed.text))][:1]


def try_wrong_figures(row: Row, found: list[ClaimCheck], tally: Tally, trials: int) -> None:
    """Moves one amount of a faithful answer by 10% to 50%, and keeps the way that it is written."""
    answer, draw = row["answer"], random.Random(row["answer"])
    places = [
        number
        for check in found
        for number in NUMBER.finditer(answer, *check.statement.range)
        if any(not trace.claimed.is_temporal and not trace.claimed.code for trace in traces_of(check, number[0]))
    ]
    for number in draw.sample(places, min(trials, len(places))):
        value = float(number[0].replace(",", "")) * (1 + draw.choice((-1, 1)) * draw.uniform(0.1, 0.5))
        wrong = f"{value:{',' * (',' in number[0])}.{len(number[1] or '')}f}"
        altered = answer[: number.start()] + wrong + answer[number.end() :]
        for check in checks(row, altered, [Range(*number.span())]) if wrong != number[0] else ():
            for trace in traces_of(check, wrong):
                tally.add_wrong_figure("amounts moved at random", trace)


def share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}" if whole else ""


def report(path: Path, tally: Tally) -> None:
    console = plain_console()
    kinds = sorted({kind for _, kind in tally.rows}, key=lambda kind: (kind != FAITHFUL, kind != "number", kind))
    areas = sorted({area for area, _ in tally.rows}, key=lambda area: (area == ALL, area))
    console.print(f"\n{path.name}: % of faithful answers vetoed, and of faults located, by code alone")
    lines = [[area, *(share(tally.by_area[area, kind], tally.rows[area, kind]) for kind in kinds)] for area in areas]
    show_table(console, ["area", *kinds], [*lines, ["rows", *(str(tally.rows[ALL, kind]) for kind in kinds)]])
    rules = sorted({rule for rule, _ in tally.by_rule})
    lines = [[rule, *(share(tally.by_rule[rule, kind], tally.rows[ALL, kind]) for kind in kinds)] for rule in rules]
    show_table(console, ["rule", *kinds], lines)
    for origin, count in sorted(tally.wrong_figures.items()):
        console.print(f"Recomputed, of {count} wrong figures from {origin}: {share(tally.recomputed[origin], count)}%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--trials", type=int, default=2, help="wrong figures to try in each faithful answer")
    arguments = parser.parse_args()
    for path in arguments.files:
        tally = Tally()
        rows = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]
        kinds = Counter(row.get("kind") for row in rows)
        for row in sorted(rows, key=lambda row: json.dumps(row["sources"])):
            kind = row.get("kind") if kinds[row.get("kind")] >= FEWEST_OF_A_KIND else None
            measure(row, FAITHFUL if row["label"] == "supported" else kind or "other", tally, arguments.trials)
        report(path, tally)


if __name__ == "__main__":
    main()
