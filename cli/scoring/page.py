"""The one-file report of `upheld eval --html`. It has no script, and loads nothing."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from typing import TextIO

from upheld.cli.scoring.decisions import Json, ScoredRow, failed_claims
from upheld.cli.scoring.findings import Table
from upheld.cli.scoring.tuning import is_tunable, rates_at
from upheld.core.rowfiles.records import Record
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import DOUBT_LIMITS
from upheld.core.schema.rows import read_row
from upheld.core.settings import CoreSettings
from upheld.store.settings import load

MOST_WRONG_ROWS = 200
CURVE_STEPS = 50
# Units of the drawing to one percent.
SCALE = 4
KINDS = {True: "Good answers that were not let through", False: "Bad answers that were not caught"}
HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Upheld against your labels</title><style>{style}</style><h1>Upheld against your labels</h1>
"""


def write_page(
    out: TextIO, tables: Sequence[Table], rows: Sequence[ScoredRow], records: Iterable[Record], lines: Iterable[Json]
) -> None:
    out.write(HEAD.format(style=files(__package__).joinpath("page.css").read_text("utf-8")))
    out.writelines(map(_table, tables))
    out.writelines(_curve(rows))
    wrong = {good: [row for row in rows if row.label.good == good and not row.is_right()] for good in KINDS}
    shown = {row.id for kind in wrong.values() for row in kind[:MOST_WRONG_ROWS]}
    results = {str(line["custom_id"]): line for line in lines if str(line.get("custom_id")) in shown}
    settings = load(CoreSettings)
    requests = {
        record.custom_id: read_row(record.columns, record.number, settings).request
        for record in records
        if record.custom_id in shown
    }
    for good, kind in wrong.items():
        out.write(f"<h2>{KINDS[good]}: {len(kind):,}</h2>\n")
        if len(kind) > MOST_WRONG_ROWS:
            out.write(f"<p>These are the first {MOST_WRONG_ROWS}.</p>\n")
        for row in kind[:MOST_WRONG_ROWS]:
            request = requests[row.id]
            out.writelines(
                _wrong_row(row, request if isinstance(request, VerifyRequest) else None, results.get(row.id, {}))
            )


def _table(table: Table) -> str:
    header = "".join(f'<th scope="col">{escape(name)}' for name in table.header)
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}" for cell in row) for row in table.rows)
    notes = "".join(f"<p>{escape(note)}</p>" for note in table.notes)
    return f'<h2>{table.title}</h2><div class="wide"><table><tr>{header}{body}</table></div>{notes}\n'


def _curve(rows: Sequence[ScoredRow]) -> Iterator[str]:
    def point(limit: float) -> tuple[float, float] | None:
        caught, passed = rates_at(rows, limit)
        return (round(passed.value * SCALE, 1), round((100 - caught.value) * SCALE, 1)) if caught and passed else None

    points = list(filter(None, (point(step / CURVE_STEPS) for step in range(1, CURVE_STEPS + 1))))
    if not (points and is_tunable(rows)):
        return
    side = 100 * SCALE
    yield f'<h2>Caught against passed</h2><svg viewBox="-55 -20 {side + 140} {side + 70}" role="img" '
    yield 'aria-label="Caught against passed, as the limit of doubt moves. The table of strictness has the figures.">'
    for percent in range(0, 101, 20):
        x, y = percent * SCALE, side - percent * SCALE
        yield f'<path class="grid" d="M{x} 0V{side}M0 {y}H{side}"/>'
        yield f'<text class="axis" x="{x}" y="{side + 18}">{percent}</text>'
        yield f'<text class="axis" x="-18" y="{y + 4}">{percent}</text>'
    yield f'<text class="axis" x="{side // 2}" y="{side + 42}">good answers passed, %</text>'
    yield f'<text class="axis" transform="translate(-42 {side // 2}) rotate(-90)">bad answers caught, %</text>'
    yield f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}"/>'
    for place, names in itertools.groupby(DOUBT_LIMITS, lambda name: point(DOUBT_LIMITS[name])):
        if place:
            yield f'<circle cx="{place[0]}" cy="{place[1]}" r="5"/>'
            yield f'<text x="{place[0] + 9}" y="{place[1] - 5}">{", ".join(names)}</text>'
    yield "</svg>\n"


def _wrong_row(row: ScoredRow, request: VerifyRequest | None, line: Json) -> Iterator[str]:
    result = line.get("result") or {}
    outcome = result.get("release_recommendation") if row.decision.let_through is not None else "unfinished"
    answer = request.answer_text if request else ""
    yield f"<details><summary><b>{escape(row.id)}</b> <i>{escape(str(outcome))}</i> {escape(answer[:200])}</summary>"
    if error := line.get("error"):
        yield f"<p>{escape(str(error.get('detail')))}</p>"
    if request and request.question:
        yield f'<h3>Question</h3><p class="text">{escape(request.question)}</p>'
    failed = failed_claims(result)
    flagged = [(claim.get("answer_start", 0), claim.get("answer_end", 0)) for claim in failed]
    marked = "the failed claims" if row.label.good else "the labelled faults"
    if answer:
        places = flagged if row.label.good else row.label.spans
        yield f'<h3>Answer, with {marked} marked</h3><p class="text">{_marked(answer, places)}</p>'
    for claim in failed if row.label.good else result.get("claims", []):
        yield from _claim(claim)
    for source in request.sources if request else ():
        yield f"<details><summary>Source {escape(source.id)}</summary>"
        yield f'<p class="text">{escape(source.text)}</p></details>'
    yield "</details>\n"


def _claim(claim: Json) -> Iterator[str]:
    provenance = claim.get("provenance", {})
    doubt = None if claim.get("doubt") is None else f"doubt {claim['doubt']}"
    facts = ", ".join(filter(None, (claim.get("verdict"), provenance.get("rule_id"), doubt)))
    yield f'<div class="claim"><p>{escape(claim.get("text", ""))}</p>'
    yield f"<p><i>{escape(facts)}</i> {escape(claim.get('explanation', ''))}</p>"
    for span in provenance.get("spans", []):
        yield f"<blockquote>[{escape(span['source_id'])}] {escape(span['quote'])}</blockquote>"
    yield "</div>"


def _marked(text: str, places: Iterable[tuple[int, int]]) -> str:
    parts, done = [], 0
    for start, end in sorted(places):
        if end > done:
            parts.append(f"{escape(text[done:start])}<mark>{escape(text[max(start, done) : end])}</mark>")
            done = end
    return "".join(parts) + escape(text[done:])
