"""Measures `judge: llm` with a model that no gateway reaches: record its requests, have them answered, replay.

python bench/recorded_judge.py record FILE FOLDER [--rows N] [--vetoed-too]
python bench/recorded_judge.py replay FILE FOLDER [--rows N] [--faults]

`record` fills FOLDER/requests: instructions.txt is the system message, and each NAME.json is one call's user message.
Nothing there tells a row's label. The model's reply to NAME.json goes in FOLDER/replies/NAME.json.
One row is drawn for each answer: half are faithful, and half are one faulty twin. Give both steps the same FILE and N.
"""

import argparse
import hashlib
import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from upheld.core import Verifier
from upheld.core.llm.judge import LlmJudge
from upheld.core.llm.protocol import Chat, Reply
from upheld.core.rules import order
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import Claim, Result

Row = dict[str, Any]


def draw_rows(file: Path, count: int) -> list[Row]:
    families = defaultdict(list)
    for row in map(json.loads, file.read_bytes().splitlines()):
        families[row.get("twin_of", row["id"])].append(row)
    draw = random.Random(0)
    paired = [rows for rows in families.values() if len({is_faithful(row) for row in rows}) == 2]
    drawn = enumerate(draw.sample(paired, count))
    picked = [draw.choice([row for row in rows if is_faithful(row) == bool(at % 2)]) for at, rows in drawn]
    # By name, since the order of drawing, and so the files' times, would tell the labels.
    return sorted(picked, key=name_of)


def is_faithful(row: Row) -> bool:
    return row["label"] == "supported"


def name_of(row: Row) -> str:
    return hashlib.sha256(json.dumps([row.get("question"), row["answer"]]).encode()).hexdigest()[:10]


def check(verifier: Verifier, row: Row, answer: Callable[[Chat], list[Row]]) -> Result:
    """The whole check, with `answer` in the provider's place."""

    def complete(chat: Chat, _seconds: float) -> Reply:
        return Reply(json.dumps({"verdicts": answer(chat)}), "complete", None, None)

    gateway = SimpleNamespace(endpoint=SimpleNamespace(model="recorded"), costs=list, complete=complete)
    fields = {name: row.get(name) for name in ("question", "answer", "sources")}
    return verifier.run(VerifyRequest(**fields, options={"judge": "llm"}), remote=LlmJudge(gateway))


def record(verifier: Verifier, row: Row, folder: Path) -> None:
    calls: list[Chat] = []
    check(verifier, row, lambda chat: calls.append(chat) or [])
    for number, chat in enumerate(calls, 1):
        (folder / "instructions.txt").write_text(chat.instructions, "utf-8")
        (folder / f"{name_of(row)}-{number}.json").write_text(chat.data + "\n", "utf-8")


def claims_of(data: Row) -> list[tuple[tuple[str, ...], Row]]:
    """Each claim, under a key that does not depend on which other claims share its call."""
    texts = {source["id"]: source["text"] for source in data["sources"]}
    return [
        ((claim["text"], *(texts[name] for name in claim.get("only_sources", texts))), claim)
        for claim in data["claims"]
    ]


def replay(verifier: Verifier, row: Row, folder: Path) -> Result:
    recorded: dict[tuple[str, ...], dict[str | None, Row]] = defaultdict(dict)
    for reply in sorted((folder / "replies").glob(f"{name_of(row)}-*.json")):
        entries = {entry["id"]: entry for entry in json.loads(reply.read_bytes())["verdicts"]}
        for key, claim in claims_of(json.loads((folder / "requests" / reply.name).read_bytes())):
            if claim["id"] in entries:
                recorded[key][claim.get("context")] = entries[claim["id"]]

    def answer(chat: Chat) -> list[Row]:
        known = ((claim, recorded[key]) for key, claim in claims_of(json.loads(chat.data)) if key in recorded)
        # Context only tells apart two claims with the same words.
        return [
            (entries.get(claim.get("context")) or next(iter(entries.values()))) | {"id": claim["id"]}
            for claim, entries in known
        ]

    return check(verifier, row, answer)


def failures(result: Result) -> list[Claim]:
    return [claim for claim in result.claims if claim.verdict not in ("supported", "pending")]


def outcome(row: Row, result: Result) -> str:
    """A row with a claim that has no reply earns nothing."""
    if result.status != "completed":
        return "unfinished"
    if result.release_recommendation in ("allow", "cite_required"):
        return "passed"
    is_located = any(
        claim.answer_start < span["end"] and span["start"] < claim.answer_end
        for claim in failures(result)
        for span in row.get("spans", ())
    )
    return "located" if is_located else "stopped"


def report(rows: list[Row], results: list[Result], *, faults: bool) -> None:
    good, bad, blockers = Counter[str](), Counter[str](), Counter[str]()
    for row, result in zip(rows, results, strict=True):
        found = outcome(row, result)
        (good if is_faithful(row) else bad)[found] += 1
        if is_faithful(row):
            blockers.update({claim.provenance.rule_id for claim in failures(result)})
        if faults and found != ("passed" if is_faithful(row) else "located"):
            print(f"{name_of(row)} {row['id']} ({row['label']}): {found}")
            for claim in (claim for claim in result.claims if claim.verdict != "supported"):
                print(f"    {claim.provenance.rule_id}: {claim.text!r}: {claim.explanation}")
    for name, hits, total in [
        ("passed", good["passed"], good.total()),
        ("caught", bad["located"] + bad["stopped"], bad.total()),
        ("located", bad["located"], bad.total()),
    ]:
        print(f"{name:8}{100 * hits / total:6.1f}  ({hits} of {total})")
    print(f"rows with a claim that has no usable reply: {good['unfinished'] + bad['unfinished']}")
    print(f"quotes that were not found: {sum(result.discarded_quotes for result in results)}")
    print(f"faithful rows stopped, by rule: {dict(blockers.most_common())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["record", "replay"])
    parser.add_argument("file", type=Path, help="labelled rows, whose twins name their faithful row in `twin_of`")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=104)
    parser.add_argument("--vetoed-too", action="store_true", help="turn vetoes off, so replies outlast changes to them")
    parser.add_argument("--faults", action="store_true", help="list the rows that were decided wrongly")
    arguments = parser.parse_args()
    rows, folder = draw_rows(arguments.file, arguments.rows), arguments.folder
    with Verifier() as verifier, patch.object(order, "VETOES", ()) if arguments.vetoed_too else nullcontext():
        if arguments.step == "replay":
            report(rows, [replay(verifier, row, folder) for row in rows], faults=arguments.faults)
            return
        (folder / "requests").mkdir(parents=True)
        (folder / "replies").mkdir()
        for row in rows:
            record(verifier, row, folder / "requests")


if __name__ == "__main__":
    main()
