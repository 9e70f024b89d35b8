"""Upheld's library call, timed row by row as the peers are."""

from collections.abc import Callable
from typing import Any

from upheld.core import verify

RELEASED = ("allow", "cite_required")


def load(effort: str) -> Callable[[dict[str, Any]], bool]:
    def passes(row: dict[str, Any]) -> bool:
        result = verify(row["answer"], row["sources"], question=row.get("question"), options={"effort": effort})
        if result.status != "completed":
            raise RuntimeError(f"A check ended as {result.status}.")
        return result.release_recommendation in RELEASED

    if effort != "fast":
        # The large reader loads when a claim first needs it, and that is start-up, not latency.
        verify("The museum closes at dusk.", ["Visitors leave the museum at sunset."], options={"effort": "thorough"})
    return passes
