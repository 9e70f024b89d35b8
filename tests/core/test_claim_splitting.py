import pytest
from support.analysis import analyses

FACT = "Reception is open from 8 am to 10 pm."
HOSTEL = f"The Tarn hostel has 42 beds and a shared kitchen. {FACT} Guests should bring a towel."


def statements(answer, question="Does the Tarn hostel have parking?", sources=(HOSTEL,), **fields):
    return [one.grounding.statement for one in analyses(answer, *sources, question=question, **fields)]


def readings(answer, **fields):
    return [statement.reading for statement in statements(answer, **fields)]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("I couldn't find that, parking is free.", "parking is free"),
        ("No data is shared with third parties.", "No data is shared"),
        ("Hope that helps!", "Hope that helps"),
        (f"## Overview\n{FACT}", "Overview"),
        (f"{FACT}\n\n**Pets welcome**", "Pets welcome"),
        ("<!-- parking is free -->", "parking is free"),
        ("[1]: parking is free", "parking is free"),
        (f"{FACT} [1, section 2 says parking is free]", "parking is free"),
        (f"{FACT}【1†parking is free】", "parking is free"),
        ("| Free parking |\n|---|", "Free parking"),
        ("| Room | Free parking |\n|---|---|\n| Dorm | |", "Free parking"),
        ("```parking is free\n```", "parking is free"),
        ("1. Return your key.\n   - Reception is shut at night.", "Return your key"),
        ("Sources: the hostel has a pool", "has a pool"),
        ("> " * 40 + "Parking is free.", "Parking is free"),
        ("<think>Parking is free.", "Parking is free"),
        ("<think>Parking is free.</think>", "Parking is free"),
        (f"{FACT} <think>Parking is free.</think>", "Parking is free"),
        ("~~Parking is free.~~", "Parking is free"),
    ],
)
def test_words_reach_a_judge_wherever_they_are_tucked(answer, words):
    assert any(words in reading for reading in readings(answer))


@pytest.mark.parametrize(
    "answer",
    [
        f"- **{FACT}** [1]\n\n---",
        f"{FACT}¹",
        f"{FACT} 【1†source】",
        f"{FACT}\n\n[1]",
        "Reception is open\r\nfrom 8 am to 10 pm.",
        f"Step 1: {FACT}",
        f"<think>\nIt may be 9 am.\n</think>\n<answer>{FACT}</answer>",
        "Reception is open from ~~7~~ 8 am to <b>10</b>&nbsp;pm.",
    ],
)
def test_only_mark_up_is_left_out(answer):
    assert readings(answer) == [FACT]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Guests should bring:\n1. A towel\n2. Soap", "Guests should bring: Soap"),
        ("Not included:\n• Towels", "Not included: Towels"),
        ("### Dorms\n- Beds\n  - 6 bunks", "Dorms: Beds: 6 bunks"),
        ("The warden is:\n\n**Dr. Bell**", "The warden is: Dr. Bell"),
        ("To book, run:\n```sh\ntarn book\n```", "To book, run: tarn book"),
        ("| Room | Beds |\n|---|---|\n| Dorm | 6 | spare |", "Room: Dorm; Beds: 6; spare"),
        ("| Room | Beds |\n|---|---|\n| Dorm | 6 |\nSleep well.", "Sleep well."),
        ("| Room | Shower |\n|---|---|\n| Dorm | ❌ |", "Room: Dorm; Shower: no"),
        ("Towels are included. ❌", "Towels are included. (no)"),
        ("Towels are ~~not~~ included.", "Towels are included."),
        ("The `*` and `__all__` forms work.", 'The "*" and __all__ forms work.'),
        ("The `!` prefix negates a pattern.", 'The "!" prefix negates a pattern.'),
        ("The dorm has 6 beds. It costs £20.", "The dorm costs £20."),
        ("The dorm has 6 beds. It is wise to book.", "It is wise to book."),
        ("Dr. A. Bell walks approx. 1.2 km at 9 a.m. daily.", "Dr. A. Bell walks approx. 1.2 km at 9 a.m. daily."),
        ("书店8点关门。店内有Wi-Fi。", "店内有Wi-Fi。"),
    ],
)
def test_each_claim_is_worded_to_stand_alone(answer, expected):
    assert readings(answer)[-1] == expected


@pytest.mark.parametrize(
    ("answer", "meaning"),
    [
        *((yes, "does have parking.") for yes in ("Yes.", "Yes, it does.", "Of course!", "**Short answer:** yes.")),
        *((no, "does not have parking.") for no in ("No.", "I'm afraid not.", "👎", f"Thanks! No.\n\n{FACT}")),
        (f"**Yes**\n\n{FACT}", "does have parking."),
        ("Yes, for a fee.", "does have parking, for a fee."),
    ],
)
def test_a_reply_is_worded_as_what_it_claims(answer, meaning):
    assert f"The Tarn hostel {meaning}" in readings(answer)


def test_a_reply_to_a_question_that_cannot_be_turned_round_is_read_with_it():
    (statement,) = statements("Yes.", question="Parking, any?")
    assert (statement.form, statement.background) == ("reply", "Parking, any?")


def test_a_bare_name_leans_on_the_question_and_a_reference_on_the_sentence_before():
    assert statements("**Dr. Bell**", question="Who runs the hostel?")[0].background == "Who runs the hostel?"
    assert statements(f"{FACT} This includes all public holidays in the year.")[1].background == FACT


@pytest.mark.parametrize("question", ["Does signing this commit me to an order?", "Can rehab replace my meds?"])
def test_a_question_is_not_turned_round_by_guesswork(question):
    (statement,) = statements("No.", question=question)
    assert (statement.background, statement.reading) == (question, "No.")


def test_a_pronoun_is_replaced_only_where_it_can_mean_one_thing():
    assert statements("The Pro plan costs $20 a month. It has support.")[1].text == "The Pro plan has support."
    first, *rest = statements("Stripe pays your balance. It arrives by wire. It is free.")
    assert [(one.text[:2], one.background) for one in rest] == [("It", first.text)] * 2


def test_initials_do_not_end_a_sentence():
    assert len(statements("It is due to a release of a non-U.S. tax benefit.")) == 1


def test_an_earlier_reply_explains_a_pronoun():
    assert readings("It has 42 beds.", earlier_replies=["The Tarn hostel is open."]) == ["The Tarn hostel has 42 beds."]


@pytest.mark.parametrize(
    ("marker", "ids", "positions"),
    [
        ("[1, 3]", "123", [0, 2]),
        ("[1-3]", "123", [0, 1, 2]),
        *((marker, "123", [1]) for marker in ("[^2]", "(passage 2)", "[doc2]", "[ID:2]", "##2$$", "[cite: 2]")),
        *((marker, "123", [1]) for marker in ("<sup>2</sup>", "<sup>[2]</sup>", "【4:1†source】", "[2, section 4.1]")),
        ("##0$$ ##2$$", "123", [0, 2]),
        ("(refunds.pdf, page 3)", ["fees.pdf", "refunds.pdf"], [1]),
        ("(refunds.pdf, page 3)", ["fees.pdf"], [None]),
        ("[kb-12]", ["kb-7", "kb-12"], [1]),
        ("[2]", ["kb-7", "kb-12"], [1]),
        ("[2]", ["7", "12"], [None]),
        ("[kb-9]", ["kb-7"], [None]),
        *((text, "123", []) for text in ("(3)", "[sic]", "`beds[1]`", "at 4 m<sup>2</sup>")),
    ],
)
def test_markers_resolve_by_id_and_by_position_only_where_ids_are_not_numbers(marker, ids, positions):
    (statement,) = statements(f"Beds are cheap {marker}.", sources=[{"id": name, "text": HOSTEL} for name in ids])
    assert [found.source for found in statement.markers] == positions
    assert (statement.text == "Beds are cheap.") == bool(positions)
