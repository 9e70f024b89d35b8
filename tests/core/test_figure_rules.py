"""Figures, schedules and fields, by code alone. A claim that no rule vetoes is left to a judge."""

import json
import random

import pytest

from upheld.core.analysis.figures.proposals import check_formula
from upheld.core.deciding.claim_check import ClaimCheck
from upheld.core.deciding.reading import read_request
from upheld.core.quantities import arithmetic
from upheld.core.schema.validation import parse_verify_request
from upheld.core.settings import CoreSettings
from upheld.core.sources.index import SourceIndex

ACCOUNTS = """(in thousands of dollars)

| | 2025 | 2024 |
|---|---|---|
| Revenue | 48,200 | 45,100 |
| Cost of sales | 24,193 | 20,402 |
| Net income (loss) | 1,200 | (600) |
| Total assets | 96,400 | 88,000 |"""
ORDERS = "| Region | Q2 orders |\n|---|---|\n| North | 1,475 |\n| South | 1,120 |"
FLIGHTS = json.dumps(
    {
        "flights": [
            {"flight_number": "KT278", "status": "delayed", "price": 214, "paid_with": "gift_card_2559233"},
            {"flight_number": "KT310", "status": "delayed", "price": 187, "paid_with": "gift_card_2559233"},
            {"flight_number": "KT412", "status": "landed", "price": 342, "paid_with": "gift_card_2559233"},
        ]
    }
)
TIERS = "If availability is below 99.9% but at least 99.0%, the credit is 5%; if below 99.0%, 10%."
LOG = "Caretaker's log, 12 March 2025. The boiler failed yesterday. An engineer is coming tomorrow."
CABINS = ['{"name":"Larch cabin","price_per_night":95}', '{"name":"Birch cabin","price_per_night":140}']
HOURS = '{"hours": {"Monday": "9:00-17:00", "Tuesday": "9:00-12:00"}}'
MODELS = [{"brand": "Tarn", "model": f"Tarn {size}", "watts": size, "kg": size * 12 / 1000} for size in (600, 300)]
BASKET = "The lamp costs $40, the bulb costs $15 and the shade costs $20."
FARES = '{"flight": "KT278", "prices": {"basic_economy": 83, "economy": 161}}'
DEADLINE = "The deadline is 03/04/2020. Applications opened on 25/03/2020."
NUMBER, DATE, MISSING = "figure.number_differs", "figure.date_differs", "figure.not_found"


def checks(answer, sources, question=None, **options):
    sources = [sources] if isinstance(sources, str) else sources
    fields = {"answer": answer, "sources": sources, "question": question, "options": {"judge": "rules", **options}}
    request = parse_verify_request(fields, CoreSettings())
    context = read_request(request, SourceIndex(request.sources))
    return [ClaimCheck(position, context).current for position in range(len(context.statements))]


def vetoes(*arguments, **options):
    return [check.finding.rule.id for check in checks(*arguments, **options) if check.finding]


def notes(*arguments):
    return [trace.note for check in checks(*arguments) for trace in check.analysis.traces if trace.note]


@pytest.mark.parametrize(
    ("sources", "right", "wrong", "rule"),
    [
        (ACCOUNTS, "Revenue was $48.2 million in 2025.", "Revenue was $45.1 million in 2025.", NUMBER),
        (ACCOUNTS, "Revenue was $48.2 million in 2025.", "Revenue was $48.2 billion in 2025.", NUMBER),
        (ACCOUNTS.partition("\n\n")[2], "Revenue was $48.2 million.", "Revenue was $48.2 billion.", NUMBER),
        (
            ACCOUNTS,
            "Take 2025. Cost of sales was $24.2 million.",
            "Take 2025. Cost of sales was $20.4 million.",
            NUMBER,
        ),
        (ACCOUNTS, "Margin: 24,193 ÷ 48,200 = 50.2%", "Margin: 24,193 ÷ 45,100 = 50.2%", NUMBER),
        (ORDERS, "There were 2,595 (1,475 + 1,120).", "There were 355 (1,475 + 1,120).", NUMBER),
        (ACCOUNTS, "Cost of sales: +3,791 (18.6%)", "Cost of sales: +3,791 (15.7%)", MISSING),
        ("The liability was $1,221,000.", "It was $1.2 million.", "It was $1.3 million.", MISSING),
        ("Walk at least 5 times a week, for 2 miles.", "Walk 2 miles.", "Walk at least 3 times a week.", MISSING),
        (BASKET, "The total is $75.", "The total is $55.", NUMBER),
        (BASKET, "The lamp and the bulb total $55.", "The lamp and the bulb total $58.", MISSING),
        (FARES, "KT278 is $161 in economy.", "KT278 is $83 in economy.", NUMBER),
        (FARES, "KT278 is $83 in basic economy.", "KT278 is $161 in basic economy.", NUMBER),
        (DEADLINE, "The deadline is 3 April 2020.", "The deadline is 4 March 2020.", DATE),
        (
            "Prices are in Canadian dollars. The plan costs $20.",
            "The plan costs CA$20.",
            "The plan costs US$20.",
            NUMBER,
        ),
        ("It is run by doctors Amin, Berg and Cole.", "It has three doctors.", "It has two doctors.", NUMBER),
        (ACCOUNTS, "Cost of sales: $24,193 in 2025", "Cost of sales: $24.2 million in 2024", NUMBER),
        (ACCOUNTS, "Cost of sales: 24,193 in 2025", "Cost of sales: 48,200 in 2025", NUMBER),
        (ACCOUNTS, "The net loss was $0.6 million in 2024.", "Net income was $0.6 million in 2024.", NUMBER),
        (ACCOUNTS, "Cost of sales rose by $3.8 million.", "Cost of sales rose by $2.9 million.", MISSING),
        (
            ACCOUNTS,
            "Cost of sales rose 18.6%, from $20.4 million to $24.2 million.",
            "Cost of sales rose 15.7%, from $20.4 million to $24.2 million.",
            NUMBER,
        ),
        (
            ACCOUNTS,
            "Revenue grew by $3.1 million, from $45.1 million to $48.2 million.",
            "Revenue grew by $1.2 million, from $45.1 million to $48.2 million.",
            NUMBER,
        ),
        (
            ORDERS,
            "North and South had 1,475 and 1,120 orders in Q2, respectively.",
            "North and South had 1,120 and 1,475 orders in Q2, respectively.",
            NUMBER,
        ),
        (
            "Fees were $6,589 and $5,805 in 2019 and 2018, respectively.",
            "Fees were $5,805 in 2018.",
            "Fees were $5,805 in 2019.",
            NUMBER,
        ),
        (
            "In version 4 the default timeout has been raised from 30 to 90 seconds.",
            "The default timeout is now 90 seconds.",
            "The default timeout is now 30 seconds.",
            NUMBER,
        ),
        (CABINS, "The Larch cabin costs $95 a night.", "The Larch cabin costs $140 a night.", NUMBER),
        (FLIGHTS, "KT310 costs $187.", "KT310 costs $214.", NUMBER),
        (FLIGHTS, "KT310 is delayed.", "KT301 is delayed.", MISSING),
        (FLIGHTS, "You paid with the card ending in 9233.", "You paid with the card ending in 9323.", MISSING),
        (FLIGHTS, "There are three flights.", "There are four flights.", NUMBER),
        (FLIGHTS, "KT278 is $214 and KT310 is $187. That is $401 in all.", "That is $411 in all.", MISSING),
        (LOG, "The boiler failed on 11 March 2025.", "The boiler failed on 12 March 2025.", DATE),
        ("The call is at 3 pm ET.", "The call is at noon PT.", "The call is at 3 pm PT.", DATE),
        ("Give 30 days' notice.", "Give at least 30 days' notice.", "Give at least 14 days' notice.", NUMBER),
        (
            "It cuts bills by up to 12%.",
            "It cuts bills by as much as 12%.",
            "It cuts bills by 12%.",
            "figure.bound_dropped",
        ),
        ("Samples are stored at −18.5°C.", "They are stored at -18.5 °C.", "Samples are stored at 18.5°C.", NUMBER),
        (
            "The API returns all durations in nanoseconds.",
            "All durations are returned in nanoseconds.",
            "All durations are returned in milliseconds.",
            NUMBER,
        ),
        (
            "The grant is worth $9,600 a year, paid in four equal instalments.",
            "Each instalment is $2,400.",
            "Each instalment is $3,200.",
            MISSING,
        ),
        (
            "Pay by card or by cheque.",
            "Here are 2 options:\n- Pay by card\n- Pay by cheque",
            "Here are 3 options:\n- Pay by card\n- Pay by cheque",
            NUMBER,
        ),
        (
            HOURS,
            "It opens 9 am to 5 pm on Monday.",
            "It opens 9 am to 5 pm on Monday and Tuesday.",
            "record.schedule_differs",
        ),
        (
            "The marina tows abandoned dinghies after a 3-day written warning period. Towing lasts 2 days.",
            "Abandoned dinghies get hauled away following a written warning period of 3 days.",
            "Abandoned dinghies get hauled away following a written warning period of 5 days.",
            NUMBER,
        ),
        (
            "One third of hillside beekeepers have moved hives for fear of frost.",
            "A third of hillside beekeepers have carried off hives for fear of frost.",
            "Two thirds of hillside beekeepers have carried off hives for fear of frost.",
            NUMBER,
        ),
        (
            "| Plan | Storage |\n|---|---|\n| Starter | 20 GB |\n| Scale | 5 TB |",
            "The Scale plan includes 5 TB of storage.",
            "The Starter plan includes 5 TB of storage.",
            NUMBER,
        ),
        (
            "| Post | Delivery |\n|---|---|\n| Courier | 90 minutes |\n| Economy | 2 weeks |",
            "Economy delivery takes 2 weeks.",
            "Courier delivery takes 2 weeks.",
            NUMBER,
        ),
        ('{"wifi": false}', "The café has no Wi-Fi.", "The café has Wi-Fi.", "record.field_differs"),
        ('{"wifi": null}', "Wi-Fi is not mentioned.", "The café has no Wi-Fi.", "record.field_null"),
    ],
)
def test_the_right_figure_is_left_alone_and_the_wrong_one_vetoed(sources, right, wrong, rule):
    assert vetoes(right, sources) == []
    assert vetoes(wrong, sources) == [rule]


@pytest.mark.parametrize(
    "answer",
    [
        "Here is a summary in about 100 words.",
        "Step 2 is to ask for the refund.",
        "Section 4.1 covers refunds.",
        "One of the two ways is a refund, and both are simple.",
        "Ask about refunds 24/7.",
        "| # | Topic |\n|---|---|\n| 7 | Refunds |",
    ],
)
def test_digits_that_measure_nothing_are_not_vetoed(answer):
    assert vetoes(answer, "Refunds take 5 days.") == []


@pytest.mark.parametrize(
    ("answer", "sources", "note"),
    [
        ("Cost of sales rose by $3.8 million.", ACCOUNTS, "24,193 − 20,402 = 3,791 ≈ $3.8 million"),
        ("2 flights are delayed.", FLIGHTS, "2 rows have status delayed"),
        ("KT278 is the cheapest.", FLIGHTS, "lowest price: KT310 (187)"),
        ("North had more orders than South.", ORDERS, "Q2 orders: North (1,475) > South (1,120)"),
        ("The boiler failed on 11 March 2025.", LOG, "yesterday = 11 March 2025"),
    ],
)
def test_what_code_worked_out_is_noted(answer, sources, note):
    assert notes(answer, sources) == [note]


@pytest.mark.parametrize(
    ("question", "sources", "answer"),
    [
        ("My book is four days late. What do I owe?", "Late books cost 3 marks a day.", "You owe 12 marks."),
        (
            "It takes me 12 seconds. Is that OK?",
            "You must reply in 8 seconds or less.",
            "You are about 4 seconds over.",
        ),
        ("I'm 200 lb. How much?", "Losing 3 to 5 percent of your weight helps.", "Dropping 6 to 10 lb helps."),
        (None, "Franchisees pay a 6% royalty, plus 2% for advertising.", "Together they take 8% of sales."),
        (None, "The audit found 31 issues, of which nine were serious.", "The other 22 were minor."),
        (None, ACCOUNTS, "Cost of sales took 50.2% of revenue in 2025, up from about 45% in 2024."),
        (None, ACCOUNTS, "Cost of sales grew fastest. It was up about 19%."),
        (None, ACCOUNTS, "Revenue rose from $45.1 million to $48.2 million, yet net income rose by $1.8 million."),
        (None, "An adult ticket to the maritime museum costs $15.", "Two adult maritime museum tickets cost $30."),
        (None, "Salt should be limited to1500 mg a day.", "Keep salt to 1,500 mg a day."),
        (
            None,
            "Bins go out by 6.30am, and come in at 11 pm.",
            "Bins go out by half past six, and come in at 11 at night.",
        ),
        (None, "It must cost twelve Euros fifty at most.", "It must cost at most €12.50."),
        (None, "It is free if you stay at or above $1,500.", "It is free if you never go below $1,500."),
        (None, [json.dumps(one) for one in MODELS], "The Tarn 600 weighs 7.2 kg."),
        (
            None,
            ["This policy is withdrawn. The limit is 100 MB.", "The limit is 250 MB."],
            "It went from 100 MB to 250 MB.",
        ),
        (None, "| | 2025 |\n|---|---|\n| Tax on prior years | 142 |", "Tax on prior years was $142."),
        (None, "| | 2025 | 2024 |\n|---|---|---|\n| Fees | $17 | $8 |", "Fees roughly doubled to $17."),
        (None, ACCOUNTS, "Net income rose to $1.2 million in 2025 because of the cost of sales."),
        ("I have three tools, four days late. What do I owe?", "Late tools cost $2 per tool per day.", "You owe $24."),
        (None, "A pass is $19. Shoes are $4. Chalk is $2.", "All in, a pass, shoes and chalk are $25."),
        (None, "She was jailed for over five years. The term is 64 months.", "She was jailed for 64 months."),
        (None, "The band was active 1995-2014.", "The band was active in the 1990s."),
        (None, "All twenty - five people came.", "All 25 people came."),
        (None, "Trades settle on the next business day.", "They settle after one business day."),
        (None, "It is set in the file.", "Two things:\n1. Open the file.\n   - It is small.\n2. Set it."),
    ],
)
def test_a_figure_that_follows_from_the_request_is_left_to_the_judge(question, sources, answer):
    assert vetoes(answer, sources, question) == []


def test_a_superseded_starting_price_is_not_taken_for_the_start_of_a_change():
    assert vetoes("Plans start from $45.", ["This policy is withdrawn. Plans start from $45.", "Plans vary."])


def test_a_figure_that_the_asker_only_guesses_is_no_fact():
    source = "A fee is charged for late payment."
    assert vetoes("The fee is $50.", source, "Is the fee $50?") == [MISSING]
    assert vetoes("The policy does not say that the fee is $50.", source, "Is the fee $50?") == []
    assert vetoes("A fee is charged on your $50.", source, "I paid $50 late. Is there a fee?") == []


def test_the_askers_figure_picks_the_tier():
    question = "We had 98.7%. What credit do we get?"
    assert notes("At 98.7% availability, the credit is 10%.", TIERS, question) == ["98.7% is below 99.0%"]
    assert vetoes("At 98.7% availability, the credit is 10%.", TIERS, question) == []
    assert vetoes("At 98.7% availability, the credit is 5%.", TIERS, question) == [NUMBER]


def test_a_figure_is_sought_in_every_source():
    sources = [*(f"Refund rule {letter} applies to orders." for letter in "abcdefghijklmnop"), "Allow 17 days."]
    assert vetoes("A refund rule applies to orders after 17 days.", sources) == []


def test_a_wrong_figure_establishes_nothing():
    assert vetoes("A surcharge is $77. Together that comes to $117.", "A seat is $40.") == [MISSING, MISSING]


def test_a_failed_check_has_both_texts_for_a_repair():
    (check,) = checks("Revenue grew by $1.2 million, from $45.1 million to $48.2 million.", ACCOUNTS)
    assert (check.finding.checks[0].claim_text, check.finding.checks[0].source_text) == ("$1.2 million", "$3.1 million")


def test_check_numbers_and_numeric_tolerance():
    assert vetoes("South had 1,475 orders in Q2.", ORDERS) == [NUMBER]
    assert vetoes("South had 1,475 orders in Q2.", ORDERS, check_numbers=True) == []
    assert vetoes("South had 1,999 orders in Q2.", ORDERS, check_numbers=True) != []
    assert vetoes("South had 1,999 orders in Q2.", ORDERS, check_numbers=False) == []
    assert vetoes("Sales were $48.2 million.", "Sales were $48,230,000.") == []
    assert vetoes("Sales were $48.2 million.", "Sales were $48,230,000.", numeric_tolerance=0) == [NUMBER]


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("(48,200 - 24,193) / 48,200 - (45,100 - 20,402) / 45,100", True),
        ("(48,200 - 24,193) / 48,200", False),
        ("(48,200 - 45,790) / 48,200", False),
        ("5", False),
        ("12 - 7", False),
        ("48,200 * 0 + 5", False),
    ],
)
def test_a_proposed_formula_must_give_the_figure_from_located_ones(formula, holds):
    (check,) = checks("The gross margin narrowed by 5%.", ACCOUNTS)
    grounding = check.analysis.grounding
    assert bool(check_formula(grounding, grounding.statement.figures[0], formula)) is holds


def test_the_search_for_arithmetic_grows_no_faster_than_the_answer(monkeypatch):
    draw = random.Random(1)
    lines = [
        [f"Item {row}x", *(str(draw.randrange(1_000, 99_999)) for _ in range(24))] for row in ["name", *range(100)]
    ]
    table = "\n".join("| " + " | ".join(line) + " |" for line in [lines[0], ["---"] * 25, *lines[1:]])
    made = []
    combined = arithmetic.combined
    monkeypatch.setattr(arithmetic, "combined", lambda *pair: made.append(1) or combined(*pair))

    def work(claims):
        made.clear()
        answer = " ".join(
            f"Item {at}x rose by {draw.randrange(10**6, 10**7)} to {lines[at + 1][1]}." for at in range(claims)
        )
        assert len(vetoes(answer, table)) == claims
        return len(made)

    assert work(100) < 2 * work(50)
