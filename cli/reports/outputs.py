"""The files that a run was asked to write."""

import gzip
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from upheld.cli.checking.journal import Journal
from upheld.cli.errors import InputError
from upheld.cli.files.private import private
from upheld.cli.files.row_files import STANDARD_STREAM, RowFiles
from upheld.cli.reports.github import write_annotations, write_markdown
from upheld.cli.reports.junit import write_junit
from upheld.cli.reports.outcome import Outcome, read_outcomes
from upheld.cli.reports.spreadsheet import write_csv
from upheld.cli.reports.summary import Summary
from upheld.core.rowfiles.formats import format_suffix
from upheld.core.schema.request import SourcedRequest
from upheld.core.schema.rows import read_row
from upheld.core.schema.service import BatchLine
from upheld.core.settings import CoreSettings
from upheld.store.settings import load


@dataclass(frozen=True)
class Outputs:
    results: Path | None = None
    html: Path | None = None
    junit: Path | None = None
    markdown: Path | None = None
    annotations: Path | None = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in vars(self).values() if path]

    @property
    def journal_path(self) -> Path | None:
        """Plain JSON Lines results are written as they come. For other outputs, a file beside the first is."""
        files = [path for path in self.paths if _is_file(path)]
        if not files:
            return None
        if files[0] is self.results and files[0].suffix.lower() not in (".csv", ".json", ".gz"):
            return files[0]
        return files[0].with_name(f"{files[0].name}.partial")

    def check(self, rows: RowFiles) -> None:
        """Refuses now what would otherwise fail after hours, or destroy an input."""
        files = [path for path in self.paths if _is_file(path) or path.is_dir()]
        for path in files:
            if rows.come_from(path):
                raise InputError(f"{path} is the input. Write the results to another file.")
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
                raise InputError(f"{path} cannot be written as a file.")
        if len({path.resolve() for path in files}) < len(files):
            raise InputError("Two outputs name the same file.")

    def write(self, rows: RowFiles, journal: Journal, summary: Summary) -> None:
        self.write_results(rows, journal)
        if self.html:
            from upheld.api.page.report import write_report

            with opened(self.html) as out:
                write_report(_with_requests(read_outcomes(rows, journal)), out)
        if self.junit:
            with opened(self.junit) as out:
                write_junit(read_outcomes(rows, journal), summary, out)
        for path, write in ((self.markdown, write_markdown), (self.annotations, write_annotations)):
            if path:
                with opened(path) as out:
                    write(summary, out)

    def write_results(self, rows: RowFiles, journal: Journal) -> None:
        if self.results is None or self.results == self.journal_path:
            return
        suffix = format_suffix(self.results.name)
        with opened(self.results) as out:
            if suffix == ".csv":
                write_csv(read_outcomes(rows, journal), out)
            elif suffix == ".json":
                out.writelines(f"{',' if number else '['}{line.decode()}" for number, line in enumerate(journal))
                out.write("]\n")
            else:
                out.writelines(line.decode() for line in journal)

    def remove_journal(self) -> None:
        if (path := self.journal_path) and path != self.results:
            path.unlink(missing_ok=True)


def _with_requests(outcomes: Iterable[Outcome]) -> Iterator[tuple[SourcedRequest | None, BatchLine]]:
    settings = load(CoreSettings)
    for outcome in outcomes:
        record = outcome.record
        request = read_row(record.columns, record.number, settings).request
        yield request, BatchLine(custom_id=record.custom_id, result=outcome.result, error=outcome.error)


def _is_file(path: Path) -> bool:
    """Standard output, pipes and devices are not: they cannot be read back."""
    if path == STANDARD_STREAM or path.is_relative_to("/dev/fd") or path.parent == Path("/dev"):
        return False
    return path.is_file() or not path.exists()


def opened(path: Path) -> AbstractContextManager[TextIO]:
    if path == STANDARD_STREAM:
        return open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False)
    if path.suffix.lower() == ".gz":
        return gzip.open(private(path), "wt", encoding="utf-8", newline="")
    return private(path).open("w", encoding="utf-8", newline="")
