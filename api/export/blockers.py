"""Why an answer may not go to a client."""

import re
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field

from upheld.api.export.annotations import in_words, unchecked_parts
from upheld.core.schema.answers import AnswerResult
from upheld.core.schema.result import Result
from upheld.core.schema.service import Decision
from upheld.core.text.blocks import BOLD_HEADING_LEVEL, read_blocks

# Bare "TODO" only in capitals: "todo" is an everyday word in Spanish.
_PLACEHOLDER = re.compile(
    r"\[ ?(?:todo|to do|tbd|tbc|fixme|placeholder|insert)\b[^\[\]\n]{0,200}\]"
    r"|\{\{[^{}]*\}\}|(?<![^\W_])(?:tbd|(?-i:TODO|FIXME))(?![^\W_])",
    re.IGNORECASE,
)


class Blocker(BaseModel):
    """It points at the answer, and never repeats it."""

    code: Literal[
        "not_released",
        "rejected",
        "contradicted",
        "pending",
        "placeholder",
        "empty_section",
        "not_checked",
        "empty_answer",
    ]
    detail: str
    claim: int | None = Field(None, description="The claim's `index`.")
    answer_start: int | None = None
    answer_end: int | None = None


def find_blockers(answer: str, result: Result | None, decision: Decision | None = None) -> list[Blocker]:
    """A reviewer's `release` overrules the check, but does not finish an unfinished text."""
    found = []
    if result is None:
        found.append(Blocker(code="pending", detail="The check has no result."))
    elif not answer:
        found.append(Blocker(code="empty_answer", detail="The answer has no text."))
    elif decision == "reject":
        found.append(Blocker(code="rejected", detail="A reviewer rejected the answer."))
    elif decision is None:
        found += _in_result(result)
    return [*found, *_placeholders(answer), *_empty_sections(answer)]


def _in_result(result: Result) -> Iterator[Blocker]:
    if result.release_recommendation not in ("allow", "cite_required"):
        detail = (
            f"The recommendation is {in_words(result.release_recommendation)}, and no reviewer has released the answer."
        )
        yield Blocker(code="not_released", detail=detail)
    if isinstance(result, AnswerResult) and not result.grounded:
        yield Blocker(code="not_checked", detail="The answer was written without sources, so nothing was checked.")
    for part in unchecked_parts(result):
        detail = f"The text from character {part.answer_start + 1:,} was set aside, and not checked."
        yield Blocker(code="not_checked", detail=detail, answer_start=part.answer_start, answer_end=part.answer_end)
    for claim in result.claims:
        if claim.verdict == "contradicted" or claim.verdict == "pending":
            yield Blocker(
                code=claim.verdict,
                detail=f"Claim {claim.index + 1} is {claim.verdict}.",
                claim=claim.index,
                answer_start=claim.answer_start,
                answer_end=claim.answer_end,
            )


def _placeholders(answer: str) -> Iterator[Blocker]:
    for match in _PLACEHOLDER.finditer(answer):
        start, end = match.span()
        detail = f"A placeholder remains at character {start + 1:,}."
        yield Blocker(code="placeholder", detail=detail, answer_start=start, answer_end=end)


def _empty_sections(answer: str) -> Iterator[Blocker]:
    blocks = read_blocks(answer)
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        # A bold line may be a statement, unless a colon promises more.
        is_statement = block.level == BOLD_HEADING_LEVEL and not block.range.of(answer).rstrip("*_").endswith(":")
        has_content = following and (following.kind != "heading" or following.level > block.level)
        if block.kind == "heading" and not is_statement and not has_content:
            start, end = block.range
            detail = f"The section headed at character {start + 1:,} is empty."
            yield Blocker(code="empty_section", detail=detail, answer_start=start, answer_end=end)
