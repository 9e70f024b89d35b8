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

    # The table of units and the large reader load when a claim first needs them, and that is start-up, not latency.
    verify("The path is 2 km long.", ["The path is 2,000 metres long."], options={"judge": "rules"})
    if effort != "fast":
        verify("The museum closes at dusk.", ["Visitors leave the museum at sunset."], options={"effort": "thorough"})
    return passes
