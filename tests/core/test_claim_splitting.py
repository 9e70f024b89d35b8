import pytest

from upheld.core.deciding.reading import read_request
from upheld.core.sources.index import SourceIndex
from upheld.core.schema.request import VerifyRequest

FACT = "Reception is open from 8 am to 10 pm."
HOSTEL = f"The Tarn hostel has 42 beds and a shared kitchen. {FACT} Guests should bring a towel."


def statements(answer, question="Does the Tarn hostel have parking?", sources=(HOSTEL,)):
    request = VerifyRequest(answer=answer, question=question, sources=list(sources))
    return read_request(request, SourceIndex(request.sources))[0]


def readings(answer, **fields):
    return [statement.reading for statement in statements(answer, **fields)]


@pytest.mark.parametrize(
    "answer",
    [
        "I'm sorry, but I don't have information about parking.",
        "I don't know.",
        "N/A",
        "No, the documents do not mention parking.",
        "The provided context doesn't say whether the hostel has parking. You may want to contact the hostel directly.",
        "I'm not able to answer that from the documents provided. Could you tell me more about what you need?",
        "Parking isn't mentioned in the documents.",
        "The passages do not give details on cars, vans, or motorbikes.",
        "I can't tell from these documents whether parking is free.",
        "I couldn't find this in the knowledge base. Would you like me to connect you with a human agent?",
        "As an AI, I can't book rooms.",
        "Hi Noor, thanks for getting in touch!",
        "An accurate answer cannot be provided based on these passages.",
        "Hi there! 👋 Thanks for reaching out. Have a great day!",
    ],
)
def test_courtesies_and_honest_refusals_are_not_claims(answer):
    assert readings(answer) == []


@pytest.mark.parametrize(
    ("answer", "fact"),
    [
        ("I couldn't find that, parking is free.", "parking is free"),
        ("The documents do not mention parking and parking is free.", "parking is free"),
        ("I cannot find details (parking is free).", "parking is free"),
        ("No parking information is available, so park on the street.", "park on the street"),
        ("I have no doubt that parking is free.", "parking is free"),
        ("I can't say enough about the free parking.", "free parking"),
        ("I couldn't find the price, but it is included.", "included"),
        ("We are unable to provide refunds.", "refunds"),
        ("Hope that helps, and enjoy the free parking!", "free parking"),
        ("Thanks for asking about our rooftop pool!", "rooftop pool"),
        ("Would you like to book our rooftop spa?", "rooftop spa"),
        ("Please contact Dr. Smith in Berlin.", "Dr. Smith"),
        ("Let me know if you want the discount code SAVEBIG.", "SAVEBIG"),
        ("## Rooftop pool available", "pool available"),
        ("**Pets welcome**", "Pets welcome"),
        ("<!-- parking is free -->", "parking is free"),
        ("[1]: parking is free", "parking is free"),
        ("| Free parking |\n|---|", "Free parking"),
        ("```parking is free\n```", "parking is free"),
        ("The kitchen is shared and has:\n- Thanks!", "kitchen is shared"),
        ("Sources: the hostel has a pool", "has a pool"),
        ("> " * 40 + "Parking is free.", "Parking is free"),
    ],
)
def test_a_fact_is_a_claim_wherever_it_is_tucked(answer, fact):
    assert any(fact in reading for reading in readings(answer))


@pytest.mark.parametrize(
    "answer",
    [
        f"Great question! Here's what I found:\n\n- **{FACT}** [1]\n\nLet me know if you need anything else.",
        f"## Overview\n\n{FACT}\n\n---\n\nSources: [1]",
        f"{FACT}[^1]\n\n[^1]: Source 1",
        f"{FACT}¹",
        f"{FACT} 【1†source】\n\n**References**\n1. Tarn hostel guide",
        f"No problem! {FACT}\n\nBest regards,\nThe Tarn Team",
        "According to passage 1, Reception is open\r\nfrom 8 am to 10 pm.",
    ],
)
def test_framing_and_markers_are_stripped(answer):
    assert readings(answer) == [FACT]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Guests should bring:\n1. A towel\n2. Soap", ["Guests should bring: A towel", "Guests should bring: Soap"]),
        ("Not included:\n• Towels", ["Not included: Towels"]),
        ("### Dorms\n- Beds\n  - 6 bunks", ["Dorms: Beds: 6 bunks"]),
        ("| Room | Beds |\n|---|---|\n| Dorm | 6 | spare |", ["Room: Dorm; Beds: 6; spare"]),
        ("The dorm has 6 beds. It costs £20.", ["The dorm has 6 beds.", "The dorm costs £20."]),
        ("The dorm has 6 beds. It is wise to book.", ["The dorm has 6 beds.", "It is wise to book."]),
        ("Dr. A. Bell walks approx. 1.2 km at 9 a.m. daily.", ["Dr. A. Bell walks approx. 1.2 km at 9 a.m. daily."]),
        ("书店8点关门。店内有Wi-Fi。", ["Does the Tarn hostel have parking? 书店8点关门。", "店内有Wi-Fi。"]),
    ],
)
def test_each_claim_is_worded_to_stand_alone(answer, expected):
    assert readings(answer) == expected


@pytest.mark.parametrize(
    ("answer", "denied"),
    [("Yes.", False), ("Yes, it does.", False), ("No.", True), ("Of course!", False), ("👎", True)],
)
def test_a_bare_reply_is_read_with_the_question(answer, denied):
    (statement,) = statements(answer)
    assert (statement.text, statement.denied) == ("The Tarn hostel does have parking.", denied)


def test_a_reply_is_a_claim_unless_the_answer_says_the_same():
    assert readings("Yes. The hostel has parking.") == ["The hostel has parking."]
    assert len(readings(f"Yes. {FACT}")) == 2
    assert len(readings("Yes, the Tarn hostel has no parking.")) == 2


def test_a_bare_name_is_read_with_the_question():
    assert readings("Dr. Bell.", question="Who runs the hostel?") == ["Who runs the hostel? Dr. Bell."]


@pytest.mark.parametrize(
    ("marker", "ids", "positions"),
    [
        ("[1, 3]", "123", [0, 2]),
        ("[1-3]", "123", [0, 1, 2]),
        ("[^2]", "123", [1]),
        ("(passage 2)", "123", [1]),
        ("[kb-12]", ["kb-7", "kb-12"], [1]),
        ("[2]", ["kb-7", "kb-12"], [1]),
        ("[2]", ["7", "12"], [None]),
        ("[kb-9]", ["kb-7"], [None]),
        ("(3)", "123", []),
        ("[sic]", "123", []),
    ],
)
def test_markers_resolve_by_id_and_by_position_only_where_ids_are_not_numbers(marker, ids, positions):
    (statement,) = statements(f"Beds are cheap {marker}.", sources=[{"id": name, "text": HOSTEL} for name in ids])
    assert [found.source for found in statement.markers] == positions


def test_a_sentence_with_nothing_to_strip_is_left_as_it_is():
    sentence = "The hostel does not have a garage, but there is a bike shed."
    assert readings(sentence) == [sentence]
