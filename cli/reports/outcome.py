"""A row with its result, in the terms that the reports share."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from upheld.core.rowfiles.records import Record
from upheld.core.schema.result import Claim, Result
from upheld.core.schema.service import BatchLine, Problem

# Control codes, lone surrogates, what XML forbids, and marks that reorder the text around them.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
LONGEST_QUOTE = 300
MOST_CLAIMS_SHOWN = 20


def one_line(text: str, longest: int = LONGEST_QUOTE) -> str:
    """Fit for a terminal, a log or an XML file."""
    plain = " ".join(UNPRINTABLE.sub(" ", text).split())
    return plain if len(plain) <= longest else f"{plain[: longest - 1]}…"


def reason_of(claim: Claim) -> str:
    return claim.failure_reason or claim.verdict


@dataclass(frozen=True, slots=True)
class Outcome:
    record: Record
    result: Result | None
    error: Problem | None

    @property
    def recommendation(self) -> str:
        """`error` for a row that could not be checked."""
        return self.result.release_recommendation if self.result else "error"

    @property
    def allowed(self) -> bool:
        return self.recommendation == "allow"

    @property
    def failed_claims(self) -> list[Claim]:
        return [claim for claim in self.result.claims if not claim.passed] if self.result else []

    @property
    def reasons(self) -> list[str]:
        """Why the row was stopped, each reason once."""
        if self.result is None:
            return [self.error.code if self.error else "error"]
        if self.allowed:
            return []
        return list(dict.fromkeys(map(reason_of, self.failed_claims))) or self.result.release_reasons

    @property
    def findings(self) -> list[str]:
        """A printable line for each thing to mend."""
        if self.result is None:
            return [one_line(self.error.detail)] if self.error else []
        failed = self.failed_claims
        lines = [
            f'{claim.verdict}: "{one_line(claim.text)}" {one_line(claim.explanation)}'
            for claim in failed[:MOST_CLAIMS_SHOWN]
        ]
        if len(failed) > MOST_CLAIMS_SHOWN:
            lines.append(f"and {len(failed) - MOST_CLAIMS_SHOWN:,} more claims")
        return lines or self.reasons


def read_outcomes(records: Iterable[Record], lines: Iterable[bytes]) -> Iterator[Outcome]:
    for record, text in zip(records, lines, strict=True):
        line = BatchLine.model_validate_json(text)
        yield Outcome(record, line.result, line.error)
