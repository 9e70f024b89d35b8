"""Edits an answer, checks it again from scratch, and tries another way where that fails."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import regex

from upheld.core.judges.remote import RemoteJudge
from upheld.core.repair.edits import NoRepair
from upheld.core.repair.feedback import feedback
from upheld.core.repair.plan import Plan
from upheld.core.schema.request import VerifyRequest
from upheld.core.schema.result import Repair, Result
from upheld.core.settings import CoreSettings

MOST_CHECKS = 3
_JSON = regex.compile(r'\s*(?:\[\s*)?\{\s*"|\s*\[\s*"')


@dataclass(frozen=True)
class Repairer:
    """`verify` is `Verifier.run`, bound to the job's judge and account. `ends_at` is the job's deadline."""

    verify: Callable[..., Result]
    settings: CoreSettings
    ends_at: float
    remote: RemoteJudge | None = None
    on_round: Callable[[Result], None] | None = None

    def add_to(self, request: VerifyRequest, result: Result) -> Result:
        if not request.options.repair or result.release_recommendation == "allow":
            return result
        repair = Repair(feedback=feedback(result))
        try:
            self._attempt(request, result, repair)
        except NoRepair as refusal:
            repair = Repair(feedback=repair.feedback, refusal=str(refusal))
        costs = self.remote.costs() if self.remote else []
        return result.model_copy(update={"repair": repair, "provider_cost_breakdown": costs})

    def _attempt(self, request: VerifyRequest, result: Result, repair: Repair) -> None:
        if result.status != "completed":
            raise NoRepair("The check did not finish, so not every fault is known.")
        if request.answer is None or _JSON.match(request.answer):
            raise NoRepair("Only text or Markdown can be repaired, not JSON or supplied claims.")

        def on_round(_: Result | None = None) -> None:
            # Progress is saved to resume from, so it must be the original's.
            if self.on_round:
                self.on_round(result)

        rewrites: dict[int, str] = {}
        if request.options.repair == "llm":
            if self.remote is None:
                raise ValueError("repair 'llm' needs `remote`")
            on_round()
            # Half of the time is kept for checking what it writes.
            rewrites = self.remote.rewrite(request, result, (self.ends_at - time.monotonic()) / 2)
        plan = Plan(request, result, rewrites)
        for checks_left in reversed(range(MOST_CHECKS)):
            edited = plan.edited()
            if edited.text in (request.answer, repair.answer) or not edited.text.strip():
                raise NoRepair("No edit mends what failed.")
            checked = self.verify(self._request_for(request, edited.text), on_round=on_round)
            if checked.status != "completed":
                raise NoRepair("The repaired answer could not be checked in full within the budget.")
            repair.answer, repair.edits = edited.text, edited.edits
            repair.release_recommendation = checked.release_recommendation
            if checked.release_recommendation == "allow" or not checks_left:
                return
            plan.revise(edited, checked, last=checks_left == 1)

    def _request_for(self, request: VerifyRequest, answer: str) -> VerifyRequest:
        seconds = self.ends_at - time.monotonic()
        if seconds <= 0 or len(answer) > self.settings.max_answer_chars:
            raise NoRepair("The repaired answer could not be checked in full within the budget.")
        budget = request.options.budget.model_copy(update={"max_seconds": seconds})
        options = request.options.model_copy(update={"budget": budget, "repair": False})
        return request.model_copy(update={"answer": answer, "options": options})
