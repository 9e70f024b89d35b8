"""One evaluation: from labels and results to what is printed and written."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from upheld.cli.files.row_files import RowFiles
from upheld.cli.reports.outputs import opened
from upheld.cli.reports.terminal import plain_console, show_table
from upheld.cli.scoring import findings
from upheld.cli.scoring.decisions import Json, ScoredRow, score_rows
from upheld.cli.scoring.labels import Label
from upheld.cli.scoring.page import write_page


@dataclass
class Evaluation:
    files: RowFiles
    labels: Mapping[str, Label]
    goal: float | None
    html: Path | None
    rows: list[ScoredRow] = field(default_factory=list)

    def score(self, read_lines: Callable[[], Iterable[Json]]) -> None:
        """The page reads the results a second time, so that only those of wrong rows are ever held."""
        self.rows = score_rows(self.labels, read_lines())
        if self.html:
            with opened(self.html) as out:
                write_page(out, findings.as_tables(self.rows, self.goal), self.rows, self.files, read_lines())

    def show(self, *, as_json: bool, stderr: bool) -> None:
        if as_json:
            print(json.dumps(findings.as_json(self.rows, self.goal), indent=2), file=sys.stderr if stderr else None)
            return
        console = plain_console(stderr=stderr)
        for position, table in enumerate(findings.as_tables(self.rows, self.goal)):
            if position:
                console.print()
            show_table(console, table.header, table.rows)
            if table.notes:
                console.print("", *table.notes, sep="\n")
