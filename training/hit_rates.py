"""Measures how often each rule and each band of doubt is right, on labelled rows that nothing was fitted on.

python -m training.hit_rates NAME core/deciding/hit_rates.json RESULTS.jsonl LABELLED.jsonl…
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from training.rows import Row, read_labelled
from upheld.core.deciding.confidence import measured_as
from upheld.core.judges.score import shipped_fit
from upheld.core.schema.result import DOUBT_LIMITS, Claim, Result

FEWEST_CLAIMS = 30


def labelled_claims(row: Row, result: Result) -> Iterator[tuple[Claim, bool]]:
    """Each claim whose own label can be told, and whether it is faithful."""
    for claim in result.claims:
        if row.faults:
            yield claim, not any(start < claim.answer_end and claim.answer_start < end for start, end, _ in row.faults)
        elif row.is_good or len(result.claims) == 1:
            yield claim, row.is_good


def show_cascade(claims: list[tuple[Claim, bool]]) -> None:
    least, most = shipped_fit().gateway
    judged = [(claim.doubt, is_good) for claim, is_good in claims if claim.doubt is not None]
    sent = [least <= doubt <= most for doubt, _ in judged]
    errors = [least <= doubt <= most for doubt, is_good in judged if (doubt < DOUBT_LIMITS["balanced"]) != is_good]
    print(
        f"A cascade sends {sum(sent) / len(claims):.1%} of claims, with {sum(errors) / len(errors):.1%} of the errors."
    )


def main(benchmark: str, out: Path, results_path: Path, labelled: list[Path]) -> None:
    lines = map(json.loads, results_path.read_text("utf-8").splitlines())
    results = {line["custom_id"]: Result.model_validate(line["result"]) for line in lines}
    (rules_version,) = {result.versions.rules for result in results.values()}
    claims, faithful = [], defaultdict(dict)
    for row in (row for path in labelled for row in read_labelled(path)):
        for claim, is_good in labelled_claims(row, results[row.id]):
            claims.append((claim, is_good))
            # A claim that twins share counts once.
            kind = measured_as(claim.provenance.rule_id, claim.doubt, claim.provenance.models)
            faithful[kind][row.group, claim.text] = is_good
    kinds = {
        kind: {"faithful": round(sum(outcomes.values()) / len(outcomes), 3), "rows": len(outcomes)}
        for kind, outcomes in sorted(faithful.items())
        if len(outcomes) >= FEWEST_CLAIMS
    }
    models = sorted({model for claim, _ in claims for model in claim.provenance.models})
    table = {"benchmark": benchmark, "rules_version": rules_version, "models": models, "kinds": kinds}
    out.write_text(json.dumps(table, indent=2) + "\n")
    show_cascade(claims)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), [Path(name) for name in sys.argv[4:]])
