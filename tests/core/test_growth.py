"""A seeded search for requests whose cost grows faster than their size. Cost is counted in calls, never timed."""

import cProfile
import pstats
import random

import pytest

from upheld.core import Verifier
from upheld.core.schema.request import VerifyRequest

PIECES = [
    *["fee price plan ", "It costs $12. ", "7, ", "| a ", "|\n|-|\n", "|a|\n", "|1|2|\n", "- x:\n", "  - y\n", "# H\n"],
    *["[1] ", "`a` ", "```\n", "\n", "Ann: yes\n", '{"a": 1},', "<td>1</td>", "1,2\n", "www.a.b/c ", "~~a~~", "❌\n\n"],
]
TIMES_LARGER = 4
# A request four times the size may cost this many times as much.
MOST_GROWTH = 6.5


def calls(answer, source):
    request = VerifyRequest(answer=answer, sources=[source], options={"judge": "rules"})
    with cProfile.Profile() as profile, Verifier() as verifier:
        verifier.run(request)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("growing", ["answer", "source"])
def test_cost_is_linear_in_the_request(growing, seed):
    chance = random.Random(f"{growing} {seed}")
    shapes = [
        [(chance.choice(PIECES), part == growing and chance.random() < 0.7) for _ in range(4)]
        for part in ("answer", "source")
    ]

    def cost(size):
        return calls(*("x " + "".join(piece * (size if grows else 1) for piece, grows in one) for one in shapes))

    cost(1)  # fills the caches
    assert cost(50 * TIMES_LARGER) < MOST_GROWTH * cost(50), shapes


def test_a_long_header_is_not_paid_for_in_every_row():
    def cost(size):
        return calls("| " + "fee price plan " * 100 * size + "|\n|-|\n" + "|a|\n" * 100 * size, "The fee is $5.")

    assert cost(TIMES_LARGER) < MOST_GROWTH * cost(1)
