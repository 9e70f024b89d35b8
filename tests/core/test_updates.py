"""Values that a later passage changes, and sources that disagree. No model runs here."""

import json

import pytest
from support.analysis import analyses

from upheld.core.judges.reader_input import reader_input
from upheld.core.rules.order import veto


def call(tool, arguments, **result):
    return json.dumps({"tool": tool, "arguments": arguments, "result": result})


def titled(title, text, **fields):
    return {"title": title, "text": text, **fields}


def vetoes(answer, sources, question=None):
    return [found.rule.id for one in analyses(answer, *sources, question=question) if (found := veto(one))]


PLANS = "| Plan | Price | Seats |\n|---|---|---|\n| Basic | $8 | 3 |\n| Pro | $20 | 10 |"
ORDER = {"order_id": "A17"}
PARKING = ["The parking fee is $10 a month.", "From 1 March the parking fee is $12 a month."]

# The sources, an answer with a gap, the old value and the new one.
CHANGES = [
    (PARKING, "Parking costs {} a month.", "$10", "$12"),
    (
        ["Staff get 25 days of annual leave.", "Annual leave has been increased to 28 days."],
        "You get {} of annual leave.",
        "25 days",
        "28 days",
    ),
    (
        ["Returns are accepted within 30 days.", "Update: the return window is now 14 days."],
        "You can return it within {}.",
        "30 days",
        "14 days",
    ),
    (
        ["The late fee is $15.", "We have raised the late fee from $15 to $25 because of bank charges."],
        "The late fee is {}.",
        "$15",
        "$25",
    ),
    (["The mileage rate has gone up from 40p to 45p."], "The mileage rate is {}.", "40p", "45p"),
    ([PLANS, "Effective 1 June, the Pro plan costs $24."], "The Pro plan is {}.", "$20", "$24"),
    (
        ["# Pool\nThe pool closes at 9 pm.\n# Notices\nPlease note that the pool now closes at 8 pm."],
        "The pool closes at {}.",
        "9 pm",
        "8 pm",
    ),
    (
        ["The application deadline is 14 May.", "The deadline has been extended to 28 May."],
        "The deadline is {}.",
        "14 May",
        "28 May",
    ),
    (
        ["The workshop is on Tuesday.", "Hi all. The workshop has been moved to Thursday. Sorry!"],
        "The workshop is on {}.",
        "Tuesday",
        "Thursday",
    ),
    (
        [titled("Lease", "The monthly rent is £900."), titled("Amendment No. 1", "The monthly rent shall be £975.")],
        "Your rent is {} a month.",
        "£900",
        "£975",
    ),
    (
        [
            "7. Either party may terminate on 30 days' notice.",
            "Clause 7 is amended so that either party may terminate on 60 days' notice.",
        ],
        "Either party can terminate on {} notice.",
        "30 days'",
        "60 days'",
    ),
    (
        [
            titled("Travel policy", "The hotel cap is $150.", version="2"),
            titled("Travel policy", "The hotel cap is $180.", version="3"),
        ],
        "The hotel cap is {}.",
        "$150",
        "$180",
    ),
    (
        ["Last updated 3 May 2025\n\nThe excess is £100.", "Last updated 9 January 2024\n\nThe excess is £75."],
        "The excess is {}.",
        "£75",
        "£100",
    ),
    (
        ["Ana: I booked the review for 3 pm.\nBo: Thanks.\nAna: Actually, make that 4 pm.\nBo: Okay."],
        "The review is at {}.",
        "3 pm",
        "4 pm",
    ),
    (
        ["The budget is $40,000.\n\nCorrection: the budget is $45,000, not $40,000."],
        "The budget is {}.",
        "$40,000",
        "$45,000",
    ),
    (["Adults pay $10 and children pay $5.", "Children now pay $6."], "Children pay {}.", "$5", "$6"),
    (
        ["Uploads are limited to 2 GB.", "v4.1: Increased the upload limit to 5 GB."],
        "The upload limit is {}.",
        "2 GB",
        "5 GB",
    ),
    (
        ["The day pass costs €6.", "A note on the day pass. It will rise to €7 on 1 April."],
        "A day pass is {}.",
        "€6",
        "€7",
    ),
    (["Fibre 500 costs £36.", "From 1 July the price of Fibre 500 will be £39."], "Fibre 500 is {}.", "£36", "£39"),
    (
        ["Submit claims within 60 days.", "Claims must now be submitted within 30 days (previously 60)."],
        "Get the claim in within {}.",
        "60 days",
        "30 days",
    ),
    (
        [
            "The closing date is 31 July.",
            "Update posted 2 July: owing to a fault, the closing date has been put back to 18 August.",
        ],
        "The closing date is {}.",
        "31 July",
        "18 August",
    ),
    (["The kickoff is in Room 4.", "The kickoff has moved to Room 7."], "The kickoff is in Room {}.", "4", "7"),
    (["The saver pays 4.1%.", "As of 1 May 2025, the saver pays 3.6%."], "The saver pays {}.", "4.1%", "3.6%"),
    (["The deposit is $300.", "The deposit rises to $400 on 1 September."], "The deposit is {}.", "$300", "$400"),
    (["The rent is $900.", "The rent has gone up to $950."], "The rent is {}.", "$900", "$950"),
    ([titled("Prices 2024", "A swim is £4."), titled("Prices 2025", "A swim is £5.")], "A swim is {}.", "£4", "£5"),
    (["The new membership fee is $55.", "Membership costs $50."], "Membership costs {}.", "$50", "$55"),
    (
        ["The fee is $10.", "From 1 March 2024 the fee is $12.", "From 1 March 2025 the fee is $15."],
        "The fee is {}.",
        "$12",
        "$15",
    ),
    (
        [call("get_order", ORDER, status="processing"), call("get_order", ORDER, status="shipped")],
        "Your order's status is {}.",
        "processing",
        "shipped",
    ),
    (
        [
            call("get_balance", {}, balance="$420"),
            call("pay", {"amount": "$100"}, ok=True),
            call("get_balance", {}, balance="$320"),
        ],
        "Your balance is {}.",
        "$420",
        "$320",
    ),
    (
        [call("get_booking", {"ref": "K9"}, seat="14C"), call("update_booking", {"ref": "K9", "seat": "2A"}, ok=True)],
        "Your seat is {}.",
        "14C",
        "2A",
    ),
]


@pytest.mark.parametrize(("sources", "answer", "old", "new"), CHANGES)
def test_only_the_old_value_is_stopped(sources, answer, old, new):
    assert vetoes(answer.format(old), sources)
    assert vetoes(answer.format(new), sources) == []
    assert vetoes(f"{answer.format(old)} That has since changed to {new}.", sources) == []


@pytest.mark.parametrize(
    ("answer", "sources"),
    [
        ("Your ticket is assigned to Omar.", ["Your ticket is assigned to Lena.", "It has been reassigned to Omar."]),
        (
            "The library is open until 6 pm on weekdays.",
            ["The library is open until 8 pm on weekdays.", "From Monday the library will close at 6 pm on weekdays."],
        ),
    ],
)
def test_the_new_value_may_be_put_in_the_old_words(answer, sources):
    assert vetoes(answer, sources) == []


def test_asking_for_an_age_is_not_asking_how_things_stood():
    sources = ["The minimum age for drivers is 21.", "The minimum age for drivers has been raised to 25."]
    assert vetoes("The minimum age for drivers is 21.", sources, "How old must I be?") == ["sources.superseded"]
    assert vetoes("The minimum age for drivers is 21.", sources, "What did the old rule say?") == []


def test_a_change_supersedes_only_once_it_is_made():
    assert vetoes("The fee is $10.", ["The fee is $10.", "The fee is now $12."]) == ["sources.superseded"]
    assert vetoes("Parking costs $10 a month.", PARKING) == ["sources.conflict"]
    assert vetoes("Parking costs $10 a month.", PARKING, "What do I pay for 5 August?") == ["sources.conflict"]


@pytest.mark.parametrize(
    ("sources", "old", "new"),
    [
        (["We accept cheques.", "We no longer accept cheques."], "We accept cheques.", "We do not accept cheques."),
        (
            ["A shuttle runs to the airport.", "The airport shuttle has been discontinued."],
            "There is a shuttle to the airport.",
            "The airport shuttle no longer runs.",
        ),
    ],
)
def test_what_has_ended_is_stopped(sources, old, new):
    assert (vetoes(old, sources), vetoes(new, sources)) == (["sources.superseded"], [])


@pytest.mark.parametrize(
    ("answer", "sources"),
    [
        ("Priya leads the Atlas project.", ["Priya leads the Atlas project.", "Tom now leads the Atlas project."]),
        (
            "The induction is in the Oak Room.",
            ["The induction is in the Oak Room.", "The induction has moved to the Annex."],
        ),
        ("Masks are required.", ["Masks are required.", "Masks are now optional."]),
        ("Parking is free.", ["Parking is free.", "From 1 May parking costs $3 an hour."]),
        ("Having it on paper adds £2.", ["Paper bills are £2 each.", "The charge for paper bills is withdrawn."]),
        ("The parking fee is $10.", ["The parking fee is $10.", "The parking fee is now $12 for visitors."]),
        ("The review was set for 3 pm.", ["The review is at 3 pm.", "The review has been moved to 4 pm."]),
    ],
)
def test_a_doubtful_change_is_marked_for_the_reader(answer, sources):
    (analysis,) = analyses(answer, *sources)
    assert veto(analysis) is None
    assert f"«{sources[1]}»" in reader_input(analysis).premise


@pytest.mark.parametrize(
    ("answer", "sources", "question"),
    [
        (
            "Rooms cost $100.",
            [titled("Alder Inn", "Rooms cost $100."), titled("Birch Lodge", "Rooms now cost $120.")],
            "How much is the Alder Inn?",
        ),
        (
            "Rooms at the Alder Inn cost $100.",
            ["Rooms at the Alder Inn cost $100.", "Rooms at Birch Lodge now cost $120."],
            None,
        ),
        (
            "Rooms at Alder cost $100.",
            ["Alder is a hotel. Rooms cost $100.", "Birch is a hotel. Rooms now cost $120."],
            None,
        ),
        ("Fibre 100 is £27.", ["Fibre 100 costs £27.", "From 1 July the price of Fibre 500 will be £39."], None),
        ("Parking costs $10 a month.", PARKING, "What do I pay for 3 February?"),
        ("The Basic plan is $8.", [PLANS, "The Pro plan is now $24."], None),
        ("Basic costs $5.", ["# Basic\nThe price is $5.\n# Pro\nThe price is now $12."], None),
        ("Adults pay $10.", ["Adults pay $10 and children pay $5.", "Children now pay $6."], None),
        ("Standard delivery costs $4.", ["Standard delivery costs $4.", "Express delivery now costs $9."], None),
        ("The late fee is $15.", ["The late fee is $15.", "The joining fee has been raised from $20 to $25."], None),
        ("The fee is $10.", ["The fee is $10. It rises to $20 after 30 days."], None),
        ("The dose is 10 mg.", ["The dose is 10 mg. The dose can be increased to 20 mg."], None),
        ("The fee is $10.", ["The fee is $10.", "Should the fee be raised to $12 now?"], None),
        (
            "Revenue in 2018 was $10 million.",
            ["Revenue has increased from $10 million in 2018 to $12 million in 2019."],
            None,
        ),
        ("Until March, parking costs $10 a month.", PARKING, None),
        ("It was $10 a month.", PARKING, "What did parking cost before the rise?"),
        ("We accept cards.", ["We accept cards and cheques.", "We no longer accept cheques."], None),
        (
            "The review is at 3 pm.",
            ["Ana: I booked the review for 3 pm.\nBo: I have lunch at 1 pm.\nBo: Actually, make that 2 pm."],
            None,
        ),
        (
            "Order A17 is processing.",
            [call("get_order", ORDER, status="processing"), call("get_order", {"order_id": "B2"}, status="shipped")],
            None,
        ),
        (
            "Your order is delivered.",
            [call("get_order", ORDER, status="delivered"), call("get_refund", ORDER, status="pending")],
            None,
        ),
        (
            "The cap is $150.",
            [titled("Travel policy v2", "The cap is $150."), titled("Travel policy v3", "The cap is $180.")],
            "What is the cap in v2?",
        ),
        ("Fibre 100 includes a router.", ["Fibre 100 includes a router.", "Fibre 500 includes a router."], None),
        ("Refunds take 5 days.", ["Refunds take 5 days.", "Deliveries take 3 days."], None),
        (
            "Members can return items within 60 days.",
            ["Members can return items within 60 days.", "You have 30 days to return an item."],
            None,
        ),
    ],
)
def test_another_thing_or_time_is_no_change(answer, sources, question):
    assert vetoes(answer, sources, question) == []
    assert all(one.update is None for one in analyses(answer, *sources, question=question))


@pytest.mark.parametrize(
    ("answer", "sources"),
    [
        (
            "You can return items within 30 days.",
            ["Returns are accepted within 30 days.", "You have 14 days to return an item."],
        ),
        ("Check-out is at 11 am.", ["Check-out is at 11 am.", "The check-out time for guests is 10 am."]),
        ("A replacement card costs $5.", ["A replacement card costs $5.", "The fee for a replacement card is $8."]),
        ("The Pro plan is $20.", [PLANS, "The Pro plan costs $24."]),
        ("The warranty lasts two years.", ["The warranty lasts two years.", "It comes with a 12-month warranty."]),
    ],
)
def test_sources_that_disagree_in_other_words_conflict(answer, sources):
    assert vetoes(answer, sources) == ["sources.conflict"]
