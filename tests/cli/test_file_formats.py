import bz2
import contextlib
import csv
import datetime
import gzip
import io
import json
import os
import pickle
import random
import tracemalloc

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.saved import as_parquet, as_workbook
from support.saved import read_records as read

from upheld.cli.errors import InputError
from upheld.cli.files.row_files import open_rows
from upheld.core.rowfiles.cells import read_cell
from upheld.core.rowfiles.reading import Reading
from upheld.core.schema.rows import read_row
from upheld.core.settings import CoreSettings

SETTINGS = CoreSettings()
ROWS = [
    {"id": "a", "answer": 'She said "no", twice; then left.', "sources": ["One,\ntwo.", "Zoë's café 👩‍🎨"]},
    {"id": "b", "answer": "Second.", "sources": ["Three."]},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def as_csv(rows=ROWS, spell=json.dumps, **dialect):
    out = io.StringIO()
    writer = csv.writer(out, **dialect)
    writer.writerow(rows[0])
    writer.writerows([*list(row.values())[:-1], spell(row["sources"])] for row in rows)
    return out.getvalue()


CELLS = [list(ROWS[0]), *([row["id"], row["answer"], repr(row["sources"])] for row in ROWS)]
DEEP = "[" * 120 + '{"a":' * 100 + "1" + "}" * 100 + "]" * 120
TWICE = '{"answer": "A", "sources": ["S"], "answer": "B"}'


def between(row):
    return f"[{json.dumps(ROWS[0])},\n{row},\n{json.dumps(ROWS[1])}]"


SAME = {
    "plain.jsonl": LINES,
    "windows.JSONL": "\ufeff" + LINES.replace("\n", "\r\n"),
    "old-mac.jsonl": LINES.replace("\n", "\r"),
    "gaps.jsonl": "\n  \n" + LINES.replace("\n", "\n\n").rstrip(),
    "lines.json": LINES,
    "array.jsonl": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2),
    "from-jq.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "rows.jsonl.gz": gzip.compress(LINES.encode()),
    "unnamed-gzip": gzip.compress(as_csv().encode()),
    "json-cells.csv": as_csv(),
    "pandas.csv": as_csv(spell=repr),
    "numpy.csv": as_csv(spell=lambda texts: "[" + "\n ".join(map(repr, texts)) + "]"),
    "excel.csv": "\ufeffsep=;\r\n" + as_csv(delimiter=";") + ";;\r\n;;\r\n",
    "tabs.tsv": as_csv(delimiter="\t"),
    "titled.csv": "Answers, March\n\nExported by,me\n" + as_csv(quoting=csv.QUOTE_ALL),
    "joined.csv": as_csv(ROWS[:1]) + as_csv(ROWS[1:]),
    "wrapped.json": json.dumps({"tags": ["x"], "metrics": [{"name": "m"}], "run": {"cases": ROWS}, "passed": 1}),
    "splits.json": json.dumps({"train": ROWS[:1], "test": ROWS[1:]}, indent=2),
    "wrapped.jsonl": json.dumps({"results": ROWS}) + "\n",
    "rows.parquet": as_parquet(ROWS, row_group_size=1),
    "text-cells.parquet.gz": gzip.compress(as_parquet([row | {"sources": repr(row["sources"])} for row in ROWS])),
    "titled.xlsx": as_workbook([["Notes"]], [["Answers, March"], [], *CELLS, [None, " "]]),
    "sheets.xlsx.gz": gzip.compress(as_workbook(CELLS[:2], [["question", "answer"], ["Q", "A"]], CELLS[::2])),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_same_rows(tmp_path, name):
    assert [(record.columns, record.error) for record in read(tmp_path, name, SAME[name])] == [(r, None) for r in ROWS]


TEXT = st.text(st.characters(codec="utf-8"), min_size=1).filter(str.strip)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.fixed_dictionaries({"answer": TEXT, "sources": st.lists(TEXT, min_size=1)}), min_size=1, max_size=3))
def test_any_text_comes_through_every_format_unchanged(tmp_path_factory, rows):
    rows = [{"answer": row["answer"], "sources": row["sources"]} for row in rows]
    folder = tmp_path_factory.getbasetemp()
    files = {
        "any.csv": as_csv(rows, repr),
        "any.parquet": as_parquet(rows),
        "any.json": json.dumps(rows, ensure_ascii=False, indent=1),
        "any.jsonl": "\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
    }
    for name, content in files.items():
        assert [record.columns for record in read(folder, name, content)] == rows


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("One text.", "One text."),
        ("[1] Smith says so. [2] Jones too.", "[1] Smith says so. [2] Jones too."),
        ('{"name": "Inn", "parking": false}', '{"name": "Inn", "parking": false}'),
        ('{"text": "Old.", "superseded": true}', {"text": "Old.", "superseded": True}),
        (
            "[{'text': 'A', 'superseded': True}\n {'text': \"B's\"}]",
            [{"text": "A", "superseded": True}, {"text": "B's"}],
        ),
        ("['a\r\nb',\xa0'c\td']", ["a\r\nb", "c\td"]),
        ("['__import__(\"os\")']", ['__import__("os")']),
    ],
)
def test_a_sources_cell_is_a_list_only_where_it_spells_one(cell, expected):
    assert read_cell("sources", cell, Reading("", 1_000)) == expected


@pytest.mark.parametrize(
    ("name", "content", "code", "line"),
    [
        ("cut.jsonl", LINES.replace("\n", '\n\n{"id": "x", "ans\n', 1), "invalid_json", 3),
        ("twice.jsonl", LINES.replace("\n", '\n{"id": "a"}\n', 1), "duplicate_custom_id", 2),
        ("large.jsonl", LINES.replace("\n", "\n" + json.dumps({"answer": "x" * 900}) + "\n", 1), "body_too_large", 2),
        ("keys.jsonl", LINES.replace("\n", f"\n{TWICE}\n", 1), "duplicate_key", 2),
        ("keys.json", between(TWICE), "duplicate_key", 2),
        ("deep.json", between(DEEP), "invalid_json", 2),
        ("broken.json", between('{"answer": A}'), "invalid_json", 2),
        ("deep-wrapped.json", '{"results": ' + between(DEEP) + "}", "invalid_json", 2),
        ("ansi.jsonl", LINES.encode().replace(b"\n", b'\n{"answer": "Caf\xe9"}\n', 1), "invalid_json", 2),
        ("large.xlsx", as_workbook([*CELLS[:2], ["x", "A", "s" * 1_000], CELLS[2]]), "body_too_large", 3),
        ("cut.xlsx", as_workbook([*CELLS[:2], ["x", "a" * 32_767, "S"], CELLS[2]]), "invalid_file", 3),
        ("number.json", json.dumps([ROWS[0], 5, ROWS[1]], indent=0), "invalid_request", 10),
        ("comma.csv", "id,answer,sources\na,A,S\nx,Yes, it is,S\nb,A,S\n", "invalid_csv", 3),
        ("cut.csv", "id,answer,sources\na,\"A\nA\",S\nx,A,['one text' 'cut of\nb,A,S\n", "invalid_csv", 4),
        ("large.csv", f"id,answer,sources\na,A,S\nx,A,{'s' * 900}\nb,A,S\n", "body_too_large", 3),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_row_fails_alone_with_its_line(tmp_path, name, content, code, line):
    first, bad, last = read(tmp_path, name, content, limit=900)
    assert (first.error, last.error, last.custom_id) == (None, None, "b")
    assert (bad.error.code, bad.line) == (code, line)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.jsonl", "", "is empty"),
        ("empty.json", "[]", "no rows"),
        ("header.csv", "answer,sources\n", "no rows"),
        ("prose.jsonl", "Hello.\n", "No row can be read. Line 1"),
        ("cut.json", json.dumps(ROWS, indent=0)[:-9], "Line 1. is not valid JSON"),
        ("deep.json", "[" * 100_000, "bracket or quote is not closed"),
        ("other.csv", "reply,documents\nA,S\n", "gives the answer. The columns are: reply, documents.*--map answer="),
        ("other.jsonl", '{"answer": "A", "docs": ["S"]}\n' * 9, "gives the sources. The columns are: answer, docs"),
        ("other.json", '{"results": [{"reply": "A", "docs": ["S"]}]}', "columns are: reply, docs"),
        ("other.xlsx", as_workbook([["Title"], ["reply", "docs"], ["A", "S"]]), "columns are: reply, docs"),
        ("cut.xlsx", as_workbook(CELLS)[:-99], "damaged or cut off"),
        ("cut.parquet", as_parquet(ROWS)[:-9], "damaged or cut off"),
        ("report.csv", "%PDF-1.7\n", "is a PDF"),
        ("picture.jsonl", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "png format"),
        ("frame.pkl", pickle.dumps(ROWS), "pickle"),
        ("rows.bz2", bz2.compress(LINES.encode()), "bz2 format"),
        ("other.dat", bytes(range(32)), r"binary \(.dat\)"),
        ("twice.csv", "answer,answer,sources\nA,B,S\n", "'answer' 2 times"),
        ("quote.csv", 'answer,sources\nA,S\nA,"open\nB,S\n', "line 3 is not valid CSV"),
        ("ansi.csv", "answer,sources\nCafé,S\n".encode("cp1252"), "--encoding"),
        ("wide.jsonl", LINES.encode("utf-16"), "--encoding"),
        ("cut.gz", gzip.compress(LINES.encode())[:-9], "damaged or cut off"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_file_is_refused_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(tmp_path, name, content)


def test_another_encoding_can_be_named(tmp_path):
    assert read(tmp_path, "wide.csv", as_csv(spell=repr).encode("utf-16"), "utf-16")[0].columns == ROWS[0]


def test_a_stray_control_character_does_not_make_text_binary(tmp_path):
    assert read(tmp_path, "stray.csv", "answer,sources\nA,from a\0PDF\n")[0].columns["sources"] == "from a\0PDF"


def test_excel_figures_read_as_they_were_typed(tmp_path):
    workbook = openpyxl.Workbook()
    for cells in (["id", "answer", "sources"], [1, 0.15, "a_x000D_\nb"], [2, datetime.date(2026, 3, 1), "S"]):
        workbook.active.append(cells)
    workbook.active["B2"].number_format = "0%"
    workbook.save(content := io.BytesIO())
    assert [list(record.columns.values()) for record in read(tmp_path, "typed.xlsx", content.getvalue())] == [
        ["1", "15%", "a\r\nb"],
        ["2", "2026-03-01", "S"],
    ]


def test_only_ids_that_rows_give_can_be_repeated(tmp_path):
    lines = [json.dumps(ROWS[0] | {"id": custom_id}) for custom_id in (0, 1, 2, None, 4)]
    lines[1] = lines[1][:20]
    records = read(tmp_path, "ids.jsonl", "\n".join(lines))
    assert [record.error and record.error.code for record in records] == [None, "invalid_json", None, None, None]


@pytest.mark.parametrize("name", SAME)
def test_a_damaged_file_gives_rows_or_a_refusal_and_never_a_crash(tmp_path, name):
    whole, chance = SAME[name] if isinstance(SAME[name], bytes) else SAME[name].encode(), random.Random(name)
    pieces = [b"", b"\0", b"\xff", b"\\ud800", b"1e999", b"null", *(bytes([mark]) for mark in b"\"'\\[]{},:;|\r\n")]
    for _ in range(int(os.environ.get("FUZZ_EXAMPLES", 25))):
        content = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(content) + 1)
            content[at : at + chance.choice([0, 1, 1, 9])] = chance.choice(pieces) * chance.choice([1, 1, 2, 300])
        with contextlib.suppress(InputError):
            for record in read(tmp_path, name, bytes(content)):
                row = read_row(record.columns, record.number, SETTINGS)
                assert (row.request is None) != (row.error is None)


@pytest.mark.parametrize("layout", ["%s", '{"results": %s}'])
def test_json_on_one_line_is_not_held_in_memory(tmp_path, layout):
    path = tmp_path / "large.json"
    path.write_text(layout % json.dumps([{"answer": "a" * 5_000, "sources": ["s" * 5_000]}] * 1_000))
    tracemalloc.start()
    with open_rows([path], "utf-8", 20_000) as rows:
        peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows.count == 1_000
    assert peak < path.stat().st_size / 10
