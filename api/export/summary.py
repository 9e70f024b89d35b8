"""The verification summary at the end of a review export."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC

from upheld.api.export.annotations import describe_source, in_words, tone_of
from upheld.api.export.answer_reader import read_excerpt
from upheld.api.export.blockers import Blocker
from upheld.api.export.document import (
    Block,
    Divider,
    Flag,
    Heading,
    Inlines,
    Item,
    ItemList,
    Paragraph,
    Quote,
    Styled,
    Table,
    one_line,
)
from upheld.core.schema.answers import AnswerResult
from upheld.core.schema.request import Source
from upheld.core.schema.result import Claim, Result
from upheld.core.schema.reviews import Review

_ROLES = {"supports": "Supported by", "contradicts": "Contradicted by", "qualifies": "Qualified by", "related": "See"}


def summarise(
    request_id: str,
    status: str,
    result: Result | None,
    sources: Sequence[Source],
    blockers: Sequence[Blocker],
    review: Iterable[Block],
) -> Iterator[Block]:
    yield Divider()
    yield Heading(1, ["Verification summary"])
    facts = [*(_facts(result) if result else [("Recommendation", "None")]), ("Status", status), ("Check", request_id)]
    yield Table([["Item"], ["Finding"]], [[[name], [one_line(value)]] for name, value in facts if value])
    if result and result.content_expired:
        yield Paragraph(["The content of this check was erased. The verdicts below come from its ledger entry."])
    yield from review
    yield from _listed("Before it can go to a client", [blocker.detail for blocker in blockers])
    if result and result.claims:
        yield Heading(2, ["Claims"])
        for claim in result.claims:
            yield from _claim(claim)
    if isinstance(result, AnswerResult):
        left_out = [f"“{one.text}” {one.explanation}" if one.text else one.explanation for one in result.unsupported]
        yield from _listed("Left out of the answer", left_out)
    yield from _listed("Sources", [describe_source(source) for source in sources])
    if result:
        yield Paragraph([Styled("em", [result.disclaimer])])


def describe_review(review: Review, answer: str) -> Iterator[Block]:
    yield Heading(2, ["Review"])
    decision = Flag("Released", "passed") if review.decision == "release" else Flag("Rejected", "contradicted")
    author = one_line(review.reviewer or "") or f"the holder of key {review.key_id}"
    moment = f"{review.created_at.astimezone(UTC):%Y-%m-%d at %H:%M} UTC"
    yield Paragraph([decision, f" by {author} on {moment}. Ledger entry: {review.review_id}."])
    findings: list[Inlines] = [[f"Claim {claim.index + 1}: {in_words(claim.verdict)}"] for claim in review.claims]
    findings += [["Missed fault: ", *_quoted(answer[fault.start : fault.end])] for fault in review.missed]
    if findings:
        yield ItemList([Item(None, [Paragraph(finding)]) for finding in findings])
    if note := "\n".join(filter(None, map(one_line, (review.note or "").splitlines()))):
        yield Quote([Paragraph([note])])


def _quoted(words: str) -> Inlines:
    return ["“", *read_excerpt(words), "”"]


def _facts(result: Result) -> list[tuple[str, str]]:
    counts = result.counts.model_dump(exclude={"total", "resolved_by_code"})
    return [
        ("Recommendation", in_words(result.release_recommendation).capitalize()),
        ("Reasons", "; ".join(map(in_words, result.release_reasons))),
        ("Claims", ", ".join(f"{count:,} {in_words(name)}" for name, count in counts.items() if count) or "None"),
        ("Ledger entry", result.evidence_ledger_id or ""),
        ("Rules version", result.versions.rules),
        ("Model", result.versions.model or ""),
    ]


def _claim(claim: Claim) -> Iterator[Block]:
    reason = f" ({in_words(claim.failure_reason)})" if claim.failure_reason else ""
    yield Heading(3, [f"Claim {claim.index + 1}: ", Flag(in_words(claim.verdict) + reason, tone_of(claim))])
    if claim.text:
        yield Paragraph(_quoted(claim.text))
    yield Paragraph([one_line(f"{claim.explanation} Rule: {claim.provenance.rule_id}.")])
    for span in claim.provenance.spans:
        place = f"{_ROLES[span.role]} source {span.source_id}, characters {span.start + 1:,} to {span.end:,}"
        content: Inlines = [Styled("strong", [one_line(place)]), f": {one_line(span.quote)}" if span.quote else "."]
        yield Quote([Paragraph(content)])


def _listed(title: str, lines: Sequence[str]) -> Iterator[Block]:
    if lines:
        yield Heading(2, [title])
        yield ItemList([Item(None, [Paragraph([one_line(line)])]) for line in lines])
