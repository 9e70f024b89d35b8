"""How the cost of one check grows: each shape of input at one size and at ten times that size.

python bench/scaling.py [--judge rules] [--no-memory] [SHAPE…]

Times are CPU seconds, the readers' included. A ratio over 12 is marked: cost should grow no faster than the job.
"""

import argparse
import json
import random
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import psutil
from rich.console import Console
from rich.table import Table

from upheld.core import Verifier
from upheld.core.model.provision import pull
from upheld.core.schema.validation import parse_verify_request

Request = dict[str, Any]
Cells = list[list[str]]

GOODS = ["lamps", "kettles", "chairs", "blankets", "mirrors", "baskets", "clocks", "rugs", "vases", "shelves"]
SOURCE_CHARS = 100_000
COLUMNS = ["Depot", "Q1 orders", "Q2 orders", "Returns"]
WORST_RATIO = 12


def place(number: int) -> str:
    chance = random.Random(number)
    return "".join(chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(3)).title()


def facts(count: int) -> list[str]:
    return [
        f"The {place(n)} depot shipped {n + 11} {GOODS[n % 10]} to its shops during the spring." for n in range(count)
    ]


def claims(count: int) -> str:
    return "\n".join(f"{place(n)} sent {n + 11} {GOODS[n % 10]} in spring." for n in range(count))


def as_sources(lines: list[str], separator: str = " ") -> list[str]:
    each = SOURCE_CHARS // (max(map(len, lines)) + len(separator))
    return [separator.join(lines[at : at + each]) for at in range(0, len(lines), each)]


def depots(count: int) -> Cells:
    return [[place(n), str(n + 11), str(n * 3 + 5), str(n % 97)] for n in range(count)]


def as_lines(rows: Cells, between: str, before: str = "", after: str = "") -> str:
    return "\n".join(before + between.join(row) + after for row in rows)


def records(rows: Cells) -> list[dict[str, str]]:
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]


TABLE_FORMS: dict[str, Callable[[Cells], str]] = {
    "Markdown": lambda rows: as_lines([COLUMNS, ["---"] * len(COLUMNS), *rows], " | ", "| ", " |"),
    "CSV": lambda rows: as_lines([COLUMNS, *rows], ","),
    "tabs": lambda rows: as_lines([COLUMNS, *rows], "\t"),
    "aligned": lambda rows: as_lines([[cell.ljust(9) for cell in row] for row in (COLUMNS, *rows)], "  "),
    "HTML": lambda rows: "<table>" + as_lines([COLUMNS, *rows], "</td><td>", "<tr><td>", "</td></tr>") + "</table>",
    "LaTeX": lambda rows: "\\begin{tabular}{lrrr}\n" + as_lines([COLUMNS, *rows], " & ", "", r" \\") + r"\end{tabular}",
    "JSON": lambda rows: json.dumps(records(rows)),
    "JSON Lines": lambda rows: "\n".join(map(json.dumps, records(rows))),
    "records": lambda rows: "\n\n".join(as_lines(list(map(list, one.items())), ": ") for one in records(rows)),
}


def table(form: str, size: int) -> Request:
    answer = " ".join(f"The {place(n)} depot had {n + 11} orders in Q1." for n in range(3))
    return {"answer": answer, "sources": [TABLE_FORMS[form](depots(120 * size))]}


def conversation(turns: int) -> Request:
    """Each turn is a question, a tool's call and result, and a reply."""
    messages: list[object] = []
    for n, (fact, reply) in enumerate(zip(facts(turns), claims(turns).splitlines(), strict=True)):
        call = {"id": f"c{n}", "type": "function", "function": {"name": "shipments", "arguments": f'{{"depot": {n}}}'}}
        messages += [
            {"role": "user", "content": f"What did {place(n)} send?"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": json.dumps({"notes": [fact] + ["On time."] * 9})},
            {"role": "assistant", "content": reply},
        ]
    return {"messages": messages}


def faulty(count: int) -> Request:
    """One claim in five has a wrong figure, and one in ten has no source."""
    stated = [fact if n % 5 else fact.replace(f" {n + 11} ", f" {n + 5000} ") for n, fact in enumerate(facts(count))]
    stated[3::10] = [f"Visitors may borrow bicycles at {place(-n - 1000)} harbour." for n in range(count // 10)]
    return {"answer": " ".join(stated), "sources": as_sources(facts(count)), "options": {"repair": True}}


def chinese(count: int) -> list[str]:
    return [f"{chr(0x4E00 + n * 7 % 9000)}{chr(0x5E00 + n % 3000)}书店每天接待{n + 11}位顾客。" for n in range(count)]


# Each takes 1 or 10. At 10, "largest request" is near every limit at once.
SHAPES: dict[str, Callable[[int], Request]] = {
    "sources": lambda size: {"answer": claims(10), "sources": as_sources(facts(520 * size))},
    "claims": lambda size: {"answer": claims(200 * size), "sources": as_sources(facts(2000))},
    "largest request": lambda size: {"answer": claims(200 * size), "sources": as_sources(facts(520 * size))},
    "unbroken source": lambda size: {"answer": claims(3), "sources": ["lamps and kettles " * 555 * size]},
    "unbroken answer": lambda size: {"answer": "lamps and kettles " * 555 * size, "sources": facts(3)},
    "one long word": lambda size: {"answer": "x" * 10_000 * size, "sources": ["y" * 10_000 * size]},
    "numbers": lambda size: {"answer": claims(10), "sources": [", ".join(map(str, range(1000, 1000 + 1400 * size)))]},
    "numbers claimed": lambda size: {
        "answer": ", ".join(map(str, range(1000, 1000 + 300 * size))),
        "sources": [", ".join(map(str, range(1000, 4000)))],
    },
    **{f"table, {form}": partial(table, form) for form in TABLE_FORMS},
    "table claimed": lambda size: {
        "answer": TABLE_FORMS["Markdown"](depots(5 * size)),
        "sources": [TABLE_FORMS["CSV"](depots(5 * size))],
    },
    "messages": lambda size: conversation(9 * size),
    "repair": lambda size: faulty(10 * size),
    "Chinese sources": lambda size: {"answer": "".join(chinese(20)), "sources": as_sources(chinese(600 * size), "")},
    "Chinese, both": lambda size: {
        "answer": "".join(chinese(20 * size)),
        "sources": as_sources(chinese(600 * size), ""),
    },
}


def cpu_seconds() -> float:
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def check(verifier: Verifier, fields: Request, judge: str) -> tuple[float, str]:
    """CPU seconds and status. Each check is a new account's, so that it finds no source indexed."""
    started = cpu_seconds()
    options = fields.get("options", {}) | {"judge": judge}
    result = verifier.run(parse_verify_request(fields | {"options": options}, verifier.settings), account=str(started))
    return cpu_seconds() - started, result.status


def peak_megabytes(verifier: Verifier, fields: Request) -> float:
    """With rules alone, since tracing is slow."""
    tracemalloc.start()
    check(verifier, fields, "rules")
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--judge", default="local")
    parser.add_argument("--memory", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    report = Table("shape", "status", "1× s", "10× s", "time ratio", *("10× MB", "memory ratio") * arguments.memory, "")
    with Verifier() as verifier:
        pull(verifier.model_settings)
        check(verifier, table("Markdown", 1) | {"options": {"effort": "thorough", "repair": True}}, arguments.judge)
        for name in arguments.shapes:
            sizes = SHAPES[name](1), SHAPES[name](10)
            (small, _), (large, status) = (check(verifier, fields, arguments.judge) for fields in sizes)
            figures = [small, large, large / small]
            if arguments.memory:
                least, most = (peak_megabytes(verifier, fields) for fields in sizes)
                figures += [most, most / least]
            mark = "!" * (max(figures[2::2]) > WORST_RATIO)
            report.add_row(name, status, *(f"{figure:.2f}" for figure in figures), mark)
    Console(width=120).print(report)


if __name__ == "__main__":
    main()
