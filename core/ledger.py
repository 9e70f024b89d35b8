"""What a ledger entry holds, how entries are chained, and the check of an exported chain."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import rfc8785

from upheld.core.hashing import content_hash
from upheld.core.schema.answers import AnswerRequest, AnswerResult
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import Claim, Result
from upheld.core.schema.reviews import Review
from upheld.core.schema.service import LedgerChecks, LedgerEntry, LedgerHead

PAYLOAD_VERSION = 1
NOT_CARRIED = ("partially_supported", "unsupported", "contradicted")
EMPTY_CHAIN = LedgerHead(seq=0, entry_hash=None)


def ledger_id(request_id: str) -> str:
    return "led_" + request_id.removeprefix("req_")


def build_payload(request: VerifyRequest | AnswerRequest, result: Result, salt: str, recorded_at: datetime) -> bytes:
    """Canonical JSON with no text of the caller's in it. Even source ids are text, so sources go by position."""
    positions = {source.id: position for position, source in enumerate(request.sources, 1)}
    payload: dict[str, Any] = {
        "payload_version": PAYLOAD_VERSION,
        "request_id": result.request_id,
        "recorded_at": recorded_at.isoformat(),
        "question_hash": None if request.question is None else content_hash(salt, request.question),
        "source_hashes": [content_hash(salt, source.text) for source in request.sources],
        "status": result.status,
        "overall_status": result.overall_status,
        "release_recommendation": result.release_recommendation,
        "counts": result.counts.model_dump(),
        "verification": result.verification.model_dump(include={"status", "truncated"}),
        "billable_units": result.billable_units,
        "versions": result.versions.model_dump(),
        "claims": [_record_claim(claim, positions) for claim in result.claims],
    }
    if isinstance(result, AnswerResult):
        payload |= {"answer_hash": content_hash(salt, result.text), "grounded": result.grounded}
    elif isinstance(request, VerifyRequest):
        payload["answer_hash"] = content_hash(salt, request.answer_text)
    if result.options:
        # As text, since the canonical form below has no room for fractions.
        payload["options"] = result.options.model_dump_json()
    if result.repair and result.repair.answer:
        payload["repair_hash"] = content_hash(salt, result.repair.answer)
        payload["repair_recommendation"] = result.repair.release_recommendation
    return _canonical(payload)


def build_review_payload(review: Review, salt: str) -> bytes:
    """`salt` is that of the reviewed result."""
    payload = review.model_dump(include={"review_id", "request_id", "revision", "decision", "key_id", "missed"})
    payload |= {
        "payload_version": PAYLOAD_VERSION,
        "recorded_at": review.created_at.isoformat(),
        "reviewed_claims": [claim.model_dump() for claim in review.claims],
        "note_hash": None if review.note is None else content_hash(salt, review.note),
        "reviewer_hash": None if review.reviewer is None else content_hash(salt, review.reviewer),
    }
    return _canonical(payload)


def _canonical(payload: Mapping[str, Any]) -> bytes:
    # With ASCII keys, small integers and no floats, this is RFC 8785, many times faster than the general encoder.
    return json.dumps(payload, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def _record_claim(claim: Claim, positions: Mapping[str, int]) -> dict[str, Any]:
    return {
        "verdict": claim.verdict,
        "failure_reason": claim.failure_reason,
        "passed": claim.passed,
        "resolved_by": claim.resolved_by,
        "rule_id": claim.provenance.rule_id,
        "answer_start": claim.answer_start,
        "answer_end": claim.answer_end,
        "spans": [
            {
                "source": positions[span.source_id],
                "start": span.start,
                "end": span.end,
                "role": span.role,
                "match_type": span.match_type,
            }
            for span in claim.provenance.spans
        ],
    }


def result_without_content(recorded: bytes) -> Result:
    """What a payload still tells of a result once the content is erased: verdicts and offsets."""
    payload = json.loads(recorded)
    claims, counts = payload["claims"], payload["counts"]
    for index, claim in enumerate(claims):
        for span in claim["spans"]:
            source = span["source"]
            span.update(source_id=str(source), quote="", source_hash=payload["source_hashes"][source - 1])
        model_used = claim["resolved_by"] in ("model", "llm")
        provenance = {"spans": claim["spans"], "rule_id": claim["rule_id"], "model_used": model_used}
        claim.update(index=index, text="", explanation="", provenance=provenance)
    payload["verification"]["coverage"] = counts["supported"] / (counts["total"] or 1)
    payload.update(
        content_expired=True,
        options=json.loads(payload.get("options", "null")),
        evidence_ledger_id=ledger_id(payload["request_id"]),
        release_reasons=[],
        non_claims=[],
        material_unsupported_claims=[claim["index"] for claim in claims if claim["verdict"] in NOT_CARRIED],
        qualifier_loss_detected=any(claim["failure_reason"] == "qualifier_loss" for claim in claims),
    )
    if "grounded" in payload:
        return AnswerResult.model_validate(payload | {"text": "", "citations": [], "unsupported": []})
    return Result.model_validate(payload)


def hash_payload(canonical: bytes) -> str:
    return hashlib.sha256(canonical).hexdigest()


def hash_entry(prev_hash: str | None, payload_hash: str, seq: int, request_id: str) -> str:
    return hashlib.sha256(f"{prev_hash or 'GENESIS'}|{payload_hash}|{seq}|{request_id}".encode()).hexdigest()


def check_entry(entry: LedgerEntry, before: LedgerHead | None) -> LedgerChecks:
    return LedgerChecks(
        payload_hash=hash_payload(rfc8785.dumps(entry.payload)) == entry.payload_hash,
        entry_hash=hash_entry(entry.prev_hash, entry.payload_hash, entry.seq, entry.request_id) == entry.entry_hash,
        prev_hash=before is not None and (before.seq + 1, before.entry_hash) == (entry.seq, entry.prev_hash),
    )


@dataclass(slots=True)
class ChainReport:
    """`entries` counts those that passed, up to the first problem."""

    entries: int = 0
    first_seq: int | None = None
    last_seq: int | None = None
    problem: str | None = None

    @property
    def ok(self) -> bool:
        return self.problem is None


FAULTS = {
    "prev_hash": "it does not follow the entry before it",
    "payload_hash": "its payload does not match payload_hash",
    "entry_hash": "its fields do not match entry_hash",
}


def check_export(lines: Iterable[bytes | str], tip: LedgerHead | None = None) -> ChainReport:
    """Checks an export from its start or checkpoint. Only a saved `tip` shows a chain rewritten or cut at its end."""
    report = ChainReport()
    head = EMPTY_CHAIN
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            if head is EMPTY_CHAIN and "checkpoint" in record:
                head = LedgerHead.model_validate(record["checkpoint"])
                if tip and 0 < tip.seq < head.seq:
                    report.problem = f"The saved tip, entry {tip.seq}, was pruned: the export starts after {head.seq}."
                    return report
            else:
                entry = LedgerEntry.model_validate(record)
                checks = check_entry(entry, head)
                if fault := next((text for name, text in FAULTS.items() if not getattr(checks, name)), None):
                    report.problem = f"Entry {entry.seq} (line {number}): {fault}."
                    return report
                head = LedgerHead(seq=entry.seq, entry_hash=entry.entry_hash)
                report.entries += 1
                report.first_seq, report.last_seq = report.first_seq or entry.seq, entry.seq
        except (ValueError, TypeError, RecursionError):
            report.problem = f"Line {number} is not a ledger entry."
            return report
        if tip and tip.seq == head.seq and tip.entry_hash != head.entry_hash:
            report.problem = f"Entry {head.seq} differs from the saved tip."
            return report
    if tip and tip.seq > head.seq:
        report.problem = f"The export ends at entry {head.seq}, before the saved tip, entry {tip.seq}."
    return report
