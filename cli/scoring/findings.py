"""All that `upheld eval` found, as JSON or as tables that the terminal and the page both show."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from upheld.cli.scoring.decisions import ScoredRow
from upheld.cli.scoring.tally import Estimate, Score, by_group, rule_counts
from upheld.cli.scoring.tuning import FOLDS, Advice, advise, by_strictness, is_tunable

ALL_ROWS = "(all rows)"


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = field(default_factory=list)


def as_json(rows: Sequence[ScoredRow], goal: float | None) -> dict[str, Any]:
    groups = by_group(rows) | ({} if goal is None else {ALL_ROWS: list(rows)})
    found = {
        name: Score.of(group).figures() | {"strictness": by_strictness(group), "rules": rule_counts(group)}
        for name, group in groups.items()
    }
    if goal is not None:
        found[ALL_ROWS]["advice"] = asdict(advise(rows, goal))
    return {name: _plain(figures) for name, figures in found.items()}


def as_tables(rows: Sequence[ScoredRow], goal: float | None) -> list[Table]:
    scores = [[name, *map(_cell, Score.of(group).figures().values())] for name, group in by_group(rows).items()]
    legend = "Percent, with 95% intervals. caught: bad answers stopped. passed: good answers let through."
    tables = [Table("Accuracy", ["dataset", *Score().figures()], scores, [legend])]
    if rules := [[rule, *map(str, count)] for rule, count in rule_counts(rows).items()]:
        legend = "Stopped rows in which the rule failed a claim. alone: false alarms that no other rule raised."
        tables.append(Table("False alarms of each rule", ["rule", "false alarms", "alone", "caught"], rules, [legend]))
    if is_tunable(rows) or goal is not None:
        levels = [[name, *map(_cell, rates)] for name, rates in by_strictness(rows).items()]
        notes = [] if is_tunable(rows) else ["Strictness changes nothing here, since the local judge decided no row."]
        notes += [] if goal is None else _in_words(advise(rows, goal))
        tables.append(Table("Each strictness", ["strictness", "caught", "passed"], levels, notes))
    return tables


def _in_words(advice: Advice) -> list[str]:
    goal = f"at least {advice.pass_at_least:g}% of good answers"
    if advice.strictness is None:
        return [f"No strictness passes {goal} on these rows.", *advice.warnings]
    caught, passed = map(_cell, advice.held_out)
    return [
        f"To pass {goal}, use strictness {advice.strictness}.",
        f"Choosing so, on rows held out in {FOLDS} folds: caught {caught}, passed {passed}.",
        *advice.warnings,
    ]


def _plain(value: Any) -> Any:
    """Named tuples as objects."""
    fields = value._asdict() if isinstance(value, tuple) and hasattr(value, "_asdict") else value
    return {name: _plain(part) for name, part in fields.items()} if isinstance(fields, dict) else value


def _cell(figure: int | Estimate | None) -> str:
    if isinstance(figure, Estimate):
        return f"{figure.value:.1f} ({figure.low:.0f}-{figure.high:.0f})"
    return "-" if figure is None else str(figure)
