"""Commands that check files of rows."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer()

NOT_ALL_ALLOWED = 1
# A result can be many times the size of its request.
RESULT_LINE_BYTES = 1 << 28


class Judge(StrEnum):
    local = "local"
    rules = "rules"
    llm = "llm"
    cascade = "cascade"


class Effort(StrEnum):
    fast = "fast"
    standard = "standard"
    thorough = "thorough"


class Strictness(StrEnum):
    lenient = "lenient"
    balanced = "balanced"
    strict = "strict"


EffortOption = Annotated[Effort | None, typer.Option(help="How much the local judge reads. Default: standard.")]
StrictnessOption = Annotated[Strictness | None, typer.Option(help="How readily it stops a claim. Default: balanced.")]
JudgeOption = Annotated[Judge | None, typer.Option(help="The judge, for rows that name none. Default: local.")]
OptionsOption = Annotated[
    str | None, typer.Option(metavar="JSON", help="Default options, such as '{\"require_citations\": true}'.")
]
Server = Annotated[str | None, typer.Option(metavar="URL", help="Send the rows there as a batch, with UPHELD_API_KEY.")]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Processes, each with its own model. Default: one a core, if they fit.")
]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The text encoding of the input.")]
Mapped = Annotated[
    list[str] | None,
    typer.Option(
        "--map", metavar="FIELD=COLUMN", help="Where a field is, such as answer=result.text; may be repeated."
    ),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="Write results: JSON Lines, or .csv, .json or .gz by name; - for stdout."),
]


@app.command()
def verify(
    file: Annotated[Path, typer.Argument(help="JSON Lines, JSON, CSV, xlsx or Parquet; - for standard input.")],
    output: Output = None,
    judge: JudgeOption = None,
    effort: EffortOption = None,
    strictness: StrictnessOption = None,
    repair: Annotated[bool, typer.Option("--repair", help="Add a mended answer to results that fail.")] = False,
    options: OptionsOption = None,
    server: Server = None,
    workers: Workers = None,
    encoding: Encoding = "utf-8",
    mapped: Mapped = None,
    html: Annotated[Path | None, typer.Option(help="Write a one-file evidence report.")] = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML.")] = None,
    markdown: Annotated[Path | None, typer.Option(help="Write the summary as Markdown.")] = None,
    annotations: Annotated[Path | None, typer.Option(help="Write GitHub Actions annotations.")] = None,
) -> None:
    """Check every row of a file.

    Exits with 0 if all rows are allowed, 1 if not, and 2 if it could not run.
    A stopped run that writes to a file goes on when the same command is run again.
    """
    from upheld.cli.checking.run import check_rows, choose_checker
    from upheld.cli.files.row_files import STANDARD_STREAM, open_rows
    from upheld.cli.reports.outcome import read_outcomes
    from upheld.cli.reports.outputs import Outputs
    from upheld.cli.reports.summary import summarise
    from upheld.cli.reports.terminal import plain_console, show_summary
    from upheld.core.rowfiles.mapping import parse_mapping

    outputs = Outputs(output, html, junit, markdown, annotations)
    defaults = _default_options(options, judge=judge, effort=effort, strictness=strictness)
    if repair:
        defaults["repair"] = defaults.get("repair") or True
    with open_rows([file], encoding, mapping=parse_mapping(mapped or [])) as rows:
        outputs.check(rows)
        checker = choose_checker(defaults, server, workers, gate=bool(junit or annotations))
        with check_rows(rows, checker, outputs.journal_path) as journal:
            summary = summarise(read_outcomes(rows, journal), rows.ignored)
            outputs.write(rows, journal, summary)
    outputs.remove_journal()
    show_summary(plain_console(stderr=STANDARD_STREAM in outputs.paths), summary)
    raise typer.Exit(NOT_ALL_ALLOWED if summary.stopped else 0)


@app.command("eval")
def evaluate(
    files: Annotated[list[Path], typer.Argument(help="Rows as for verify, each with a label.")],
    results: Annotated[Path | None, typer.Option(help="Score these JSON Lines results instead of checking.")] = None,
    pool: Annotated[
        list[str] | None, typer.Option(metavar="PREFIX", help="Add a line for all data sets whose names start so.")
    ] = None,
    pass_at_least: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", min=1, max=100, help="Recommend a strictness that passes so many good rows."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    html: Annotated[Path | None, typer.Option(help="Write a one-file report, with the curve and wrong rows.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Keep the results, as JSON Lines.")] = None,
    judge: JudgeOption = None,
    effort: EffortOption = None,
    strictness: StrictnessOption = None,
    options: OptionsOption = None,
    server: Server = None,
    workers: Workers = None,
    encoding: Encoding = "utf-8",
    mapped: Mapped = None,
) -> None:
    """Measure how often Upheld agrees with your labels."""
    from upheld.cli.checking.run import check_rows, choose_checker
    from upheld.cli.files.row_files import STANDARD_STREAM, open_rows
    from upheld.cli.reports.outputs import Outputs
    from upheld.cli.scoring.labels import read_labels
    from upheld.cli.scoring.run import Evaluation
    from upheld.core.rowfiles.mapping import parse_mapping
    from upheld.core.schema.rows import decode_row

    if results and (output or judge or effort or strictness or options or server):
        raise typer.BadParameter("--results checks nothing, so it takes no -o, --server or options of a check.")
    outputs = Outputs(output, html)
    with open_rows(files, encoding, mapping=parse_mapping(mapped or []), of_requests=not results) as rows:
        evaluation = Evaluation(rows, read_labels(rows, pool or []), pass_at_least, html)
        outputs.check(rows)
        if results:
            with open_rows([results], "utf-8", RESULT_LINE_BYTES, of_requests=False) as lines:
                outputs.check(lines)
                evaluation.score(lambda: (record.columns for record in lines))
        else:
            defaults = _default_options(options, judge=judge, effort=effort, strictness=strictness)
            checker = choose_checker(defaults, server, workers)
            with check_rows(rows, checker, outputs.journal_path) as journal:
                evaluation.score(lambda: map(decode_row, journal))
                outputs.write_results(rows, journal)
            outputs.remove_journal()
    evaluation.show(as_json=as_json, stderr=html == STANDARD_STREAM)


def _default_options(text: str | None, **flags: StrEnum | None) -> dict[str, Any]:
    from upheld.core.errors import RequestError
    from upheld.core.schema.options import stated
    from upheld.core.schema.request import Options
    from upheld.core.schema.validation import parse

    try:
        options = stated(parse(Options, (text or "{}").encode(errors="replace")))
    except RequestError as error:
        raise typer.BadParameter(error.detail, param_hint="--options") from None
    return options | {name: flag.value for name, flag in flags.items() if flag}
