"""Files as tools save them."""

import io
from pathlib import Path

import openpyxl
import pyarrow.parquet

from upheld.cli.files.row_files import open_rows

# Look-alikes of what evaluation tools save. In each, the first answer is right and the second has a wrong hour.
SAVED = sorted(Path(__file__).parents[1].joinpath("cli", "saved").iterdir())


def as_workbook(*sheets):
    workbook, out = openpyxl.Workbook(), io.BytesIO()
    for lines in sheets:
        sheet = workbook.create_sheet()
        for cells in lines:
            sheet.append(cells)
    workbook.save(out)
    return out.getvalue()


def as_parquet(rows, **options):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), out, **options)
    return out.getvalue()


def read_records(folder, name, content, encoding="utf-8", limit=None, mapping=None):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with open_rows([folder / name], encoding, limit, mapping) as rows:
        records = list(rows)
        assert rows.count == len(records)
    return records
