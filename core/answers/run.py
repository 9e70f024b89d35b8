"""One answer, from request to result."""

import time
import uuid
from collections.abc import Callable
from functools import partial

from upheld.core.answers.assembly import Shown, answer_result, joined, progress
from upheld.core.answers.vetting import Vetting
from upheld.core.answers.writer import Writer
from upheld.core.hashing import new_salt
from upheld.core.llm.gateway import Gateway
from upheld.core.llm.judge import LlmJudge
from upheld.core.schema.answers import AnswerRequest, AnswerResult, OutputSchema, StructuredOutput
from upheld.core.schema.result import AppliedOptions, Result
from upheld.core.verifier import Verifier

ANSWER_FIELD = "answer"


def run_answer(
    request: AnswerRequest,
    verifier: Verifier,
    gateway: Gateway,
    *,
    request_id: str | None = None,
    salt: str | None = None,
    on_round: Callable[[AnswerResult], None] | None = None,
    account: str = "",
) -> AnswerResult:
    """Raises `GatewayError` if the model gives nothing to check, and `RateLimited` if the gateway defers.

    `on_round` sees progress before each gateway call and each round, and may raise to stop the run.
    """
    request_id, salt, limits = request_id or str(uuid.uuid4()), salt or new_salt(), verifier.settings
    deadline = time.monotonic() + (request.options.budget.max_seconds or limits.max_seconds)

    def result(shown: Shown) -> AnswerResult:
        return answer_result(shown, vetting, gateway.costs(), request_id=request_id, salt=salt)

    def report(so_far: Result | None = None) -> None:
        if on_round:
            on_round(progress(result(Shown()), so_far))

    verify = partial(verifier.run, salt=salt, on_round=report, remote=LlmJudge(gateway), account=account)
    vetting = Vetting(request, verify, deadline, limits.max_answer_chars)
    writer = Writer(request, gateway, deadline, report)
    if request.has_sources:
        shown, output = joined(vetting.survivors(writer.propose_claims(limits.max_answer_chars))), None
        if request.output_schema:
            shown, output = _structured(request.output_schema, shown, writer, vetting)
    else:
        shown, output = _ungrounded(request.output_schema, writer)
    made = {"structured_output": output, "prompt_versions": writer.prompt_versions}
    return result(shown).model_copy(update=made | {"options": AppliedOptions(**dict(request.options))})


def _structured(wanted: OutputSchema, prose: Shown, writer: Writer, vetting: Vetting) -> tuple[Shown, StructuredOutput]:
    if not prose.claims:
        return _evidence_lost(StructuredOutput(status="failed", attempts=0, input_tokens=0, output_tokens=0))
    output = writer.structured_value(wanted, [claim.text for claim in prose.claims])
    if not (answer := _answer_field(output)):
        return prose, output
    if not (claims := vetting.whole_answer(answer)):
        return _evidence_lost(output)
    verified = output.model_copy(update={"verified_fields": [ANSWER_FIELD]})
    return Shown(answer, claims), verified


def _ungrounded(wanted: OutputSchema | None, writer: Writer) -> tuple[Shown, StructuredOutput | None]:
    output = writer.structured_value(wanted, None) if wanted else None
    answer = _answer_field(output) if output else None
    return Shown(answer or writer.ungrounded_text(), grounded=False), output


def _answer_field(output: StructuredOutput) -> str | None:
    answer = output.value.get(ANSWER_FIELD) if isinstance(output.value, dict) else None
    return answer if isinstance(answer, str) and answer.strip() else None


def _evidence_lost(output: StructuredOutput) -> tuple[Shown, StructuredOutput]:
    return Shown(), output.model_copy(update={"status": "failed", "value": None, "error": "evidence_unavailable"})
