"""What goes with a removed claim, and when nothing may go. ⟦Failed claims⟧ are marked, so no judge is involved."""

import random
import re

import pytest

from upheld.core.deciding.release import assemble
from upheld.core.repair.edits import NoRepair
from upheld.core.repair.layout import Layout
from upheld.core.repair.plan import Plan
from upheld.core.schema.request import Thresholds, VerifyRequest
from upheld.core.schema.result import Claim, Provenance, Span, Versions

REST = "Support replies to every ticket within one working day, all year round."
SPAN = Span(source_id="1", start=0, end=1, quote="x", role="related", source_hash="")


def repaired(marked, question=None):
    answer = re.sub("[⟦⟧]", "", marked)
    places = [(one.start() - 2 * at, one.end() - 2 * at - 2) for at, one in enumerate(re.finditer("⟦[^⟧]*⟧", marked))]
    good = [
        one.range
        for one in Layout(answer).sentences
        if not any(a < one.range.end and one.range.start < b for a, b in places)
    ]
    claims = [
        Claim(
            index=index,
            text=answer[start:end],
            answer_start=start,
            answer_end=end,
            verdict="unsupported" if (start, end) in places else "supported",
            passed=(start, end) not in places,
            explanation="",
            resolved_by="code",
            provenance=Provenance(rule_id="", spans=[SPAN]),
        )
        for index, (start, end) in enumerate(sorted(places + good))
    ]
    result = assemble(claims, [], Thresholds(), request_id="", salt="", versions=Versions(rules=""))
    edited = Plan(VerifyRequest(answer=answer, question=question), result, {}).edited()
    for edit in reversed(edited.edits):
        assert not claims[edit.claim_index].passed
        answer = answer[: edit.start] + edit.replacement + answer[edit.end :]
    assert answer == edited.text
    return answer


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Parking is free. ⟦Towels are free.⟧ Pets are welcome.", "Parking is free. Pets are welcome."),
        ("⟦A spa opened.⟧ It has a sauna. So bring a towel. Pets are welcome.", "Pets are welcome."),
        ("⟦A spa opened.⟧\n\nWith it came a sauna.\n\nPets are welcome.", "Pets are welcome."),
        ("⟦Towels are free.⟧ However, parking costs extra.", "Parking costs extra."),
        ("⟦Towels are free.⟧ That said, parking costs extra.", "Parking costs extra."),
        ("**⟦Towels are free.⟧ Pets are welcome.**", "**Pets are welcome.**"),
        ("Parking is free. ⟦**Towels are free.⟧ Pets are welcome.**", "Parking is free. **Pets are welcome.**"),
        ("- ⟦**Pool:** towels are free.⟧ Lockers cost extra.", "- **Pool:** Lockers cost extra."),
        ("- **Pool.** ⟦Towels are free.⟧\n- Pets are welcome.", "- Pets are welcome."),
        ("## Pool\n\n⟦Towels are free.⟧\n\n## Pets\n\nDogs are welcome.", "## Pets\n\nDogs are welcome."),
        ("**Is there a pool?**\n⟦Towels are free.⟧\n\n**Pets?**\nDogs are welcome.", "**Pets?**\nDogs are welcome."),
        (
            "## Pets\n\nDogs are welcome.\n\n## ⟦Free spa⟧\n\nOpen daily.\n\n## Help",
            "## Pets\n\nDogs are welcome.\n\n## Help",
        ),
        ("Pets are welcome. Guests also get:\n- ⟦towels⟧\n- ⟦robes⟧", "Pets are welcome."),
        ("Pets are welcome. ⟦Gold guests get:⟧\n- towels\n  - large\n- robes", "Pets are welcome."),
        ("Rates:\n\n| Room | Rate |\n|---|---|\n⟦| Twin | $9 |⟧\n\nPets are welcome.", "Pets are welcome."),
        ("| Room | Rate |\n|---|---|\n⟦| Twin | $9 |⟧\n| King | $8 |", "| Room | Rate |\n|---|---|\n| King | $8 |"),
        ("Three options:\n\n1. ⟦Bus⟧\n2. Tram\n3. Taxi", "Two options:\n\n1. Tram\n2. Taxi"),
        ("We have 3 options.\r\na) Bus\r\nb) ⟦Tram⟧\r\nc) Taxi", "We have 2 options.\r\na) Bus\r\nb) Taxi"),
        ("Options:\n1. Bus\n1. ⟦Tram⟧\n1. Taxi", "Options:\n1. Bus\n1. Taxi"),
        ("Take:\n- a bus\n- ⟦a tram⟧\n- a taxi\n\nAll three stop here.", "Take:\n- a bus\n- a taxi"),
        ("⟦Yes.⟧ Monthly plans are not refundable.", "Monthly plans are not refundable."),
        ("⟦**Yes**,⟧ monthly plans are not refundable.", "Monthly plans are not refundable."),
        ("**Short answer:** ⟦yes,⟧ plans renew.", "**Short answer:** Plans renew."),
    ],
)
def test_what_is_left_reads_as_if_the_claim_had_never_been_there(marked, expected):
    assert repaired(f"{marked}\n\n{REST}") == f"{expected}\n\n{REST}"
    if "Yes" not in marked:
        assert repaired(f"{REST}\n\n{marked}") == f"{REST}\n\n{expected}"


@pytest.mark.parametrize(
    ("question", "marked", "refusal"),
    [
        ("Can I bring a dog?", "Yes. ⟦Pets are welcome.⟧", "answer to the question"),
        ("Do you have a sauna?", "⟦The sauna is on the roof.⟧", "answer to the question"),
        ("How much is parking?", "⟦Parking is $9.⟧ Parking is behind the hotel.", "answer to the question"),
        ("Rules for dogs and bikes. Any?", "- **Dogs:** welcome.\n- ⟦**Bikes:** banned.⟧", "answer to the question"),
        (None, "Pets are welcome. ⟦This only applies to small dogs.⟧", "condition"),
        (None, "Pets are welcome. ⟦Pets must be under 9 kg.⟧", "condition"),
        (None, "You get a refund if:\n- you have a receipt\n- ⟦the box is sealed⟧", "condition"),
        (None, "To reset it:\n1. Unplug it.\n2. ⟦Hold the button.⟧\n3. Plug it in.", "step"),
        (None, "⟦Unplug the router.⟧ Then hold the button.", "step"),
        (None, "Run:\n\n```sh\n⟦make reset⟧\n```", "step"),
        (None, "| Item | Fee |\n|---|---|\n⟦| Tax | 1 |⟧\n| Room | 8 |\n| **Total** | 9 |", "total"),
        (None, "You have two options:\n- a bus\n- ⟦a tram⟧", "introduced as several"),
    ],
)
def test_a_removal_that_would_mislead_is_refused(question, marked, refusal):
    with pytest.raises(NoRepair, match=refusal):
        repaired(f"{marked}\n\n{REST}", question)


def test_nothing_is_removed_from_a_language_whose_pronouns_are_unknown():
    with pytest.raises(NoRepair, match="English"):
        repaired("Das Hotel liegt nicht weit von der Stadt. ⟦Es gibt auch eine Sauna.⟧ Sie ist auf dem Dach.")


def test_no_failed_text_survives_any_layout_and_none_is_invented():
    draw, made = random.Random(0), 0
    forms = [
        "{}",
        "{} It is new.",
        "- {}",
        "  - {}",
        "1. {}",
        "## {}",
        "> {}",
        "**{}**",
        "Options: {}",
        "Yes. {}",
        "Get:",
    ]
    for _ in range(300):
        texts = [draw.choice(["Pets are welcome.", "Parking is free.", "⟦Zebras graze.⟧"]) for _ in range(6)]
        marked = "".join(draw.choice(forms).format(text) + draw.choice(["\n", "\n\n", "\r\n"]) for text in texts)
        try:
            answer = repaired(marked)
        except NoRepair:
            continue
        made += 1
        assert "Zebras" not in answer and answer.count("**") % 2 == 0, marked
        assert set(re.findall(r"\w+", answer)) <= set(re.findall(r"\w+", marked)), marked
    assert made > 100
