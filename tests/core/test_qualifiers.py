"""Which qualifiers are marked for the reader. No model runs here."""

import pytest
from support.analysis import analyses

from upheld.core.judges.reader_input import reader_input
from upheld.core.rules.order import veto

PERKS = "| Perk | Value | Conditions |\n|---|---|---|\n| Gym | $40 | After probation |\n| Phone | $20 | None |"
FARES = "| Route | Fare |\n|---|---|\n| Airport | $9* |\n| Harbour | $4 |\n\n*Weekdays only, with a travel card."
ENTERPRISE = {"title": "Enterprise plan: limits", "text": "Backups are kept for 90 days."}
FEED = "Give the missed feed as soon as you notice. If the next one is due within an hour, skip it instead."


def marked(answer, *sources, **fields):
    return [one.text for analysis in analyses(answer, *sources, **fields) for one in analysis.dropped_qualifiers]


@pytest.mark.parametrize(
    ("answer", "source", "qualifier"),
    [
        ("Backups are kept for 90 days.", ENTERPRISE, "Enterprise plan"),
        ("You get 12 days of leave.", "For part-time staff:\n- Leave is 12 days.", "For part-time staff"),
        (
            "Unused tickets are refunded.",
            "These apply to Flexi fares:\n- Unused tickets are refunded.",
            "to Flexi fares",
        ),
        (
            "Leave is 12 days.",
            "This section applies to seasonal staff. Pay is weekly. Leave is 12 days.",
            "This section applies to seasonal staff.",
        ),
        (
            "Tuesday tickets are half price.",
            "Tuesday tickets are half price. Book in the app. Not valid in December.",
            "Not valid in December.",
        ),
        (FEED.partition(" If")[0], FEED, "If the next one is due within an hour, skip it instead."),
        ("The gym perk is $40.", PERKS, "After probation"),
        ("The airport fare is $9.", FARES, "Weekdays only, with a travel card."),
        ("You can leave and come back.", "Can I leave and come back?\nYes, if you get a stamp.", "if you get a stamp"),
        ("Use is free.", "Use is free if revenue is under $50,000.", "if revenue is under $50,000"),
        ("We notify you.", "We notify you to the extent the law allows.", "to the extent the law allows"),
        (
            "If the firm is sold, options vest.",
            "If the firm is sold and you are let go, options vest.",
            "and you are let go",
        ),
        (
            "The frame warranty lasts ten years.",
            "The frame warranty lasts ten years for the original buyer.",
            "for the original buyer",
        ),
        (
            "The first service is free at dealers.",
            "The first service is free at participating dealers.",
            "participating",
        ),
        (
            "Pay within 45 days of the invoice date.",
            "Pay within 45 days after receipt of the invoice.",
            "after receipt",
        ),
        ("You get three free tickets.", "Shareholders get three free tickets.", "Shareholders"),
        (
            "Alerts stop, whatever option you choose.",
            "Alerts stop unless you choose that option.",
            "unless you choose that option",
        ),
        ("All donation centres do it free.", "Many donation centres do it free.", "Many donation centres"),
        ("Sessions can be added late.", "Sessions can sometimes be added late.", "sometimes"),
        ("The council will close the pool.", "The council is considering closing the pool.", "is considering"),
        ("The launch moves to May.", "Dana proposed moving the launch to May.", "proposed"),
        (
            "You can hire a kayak.",
            "You can hire a kayak. You must hold a swimming badge to do so.",
            "You must hold a swimming badge to do so.",
        ),
        (
            "The kiln can be booked overnight.",
            "The kiln can be booked overnight. This requires a tutor's signature.",
            "This requires a tutor's signature.",
        ),
        (
            "Lockers are free.",
            "The terms that follow are reserved for club coaches. Towels cost $2. Lockers are free.",
            "The terms that follow are reserved for club coaches.",
        ),
        ("Hand-wash it.", "## Wool hats\nHand-wash it.\n## Straw hats\nWipe it clean.", "Wool"),
        ("Parking is free.", "Book desks online.\nPORTO CAMPUS\nParking is free.", "PORTO CAMPUS"),
        ("Descale it monthly.", "# Care\n## Cleaning for the Orla model\nDescale it monthly.", "the Orla model"),
    ],
)
def test_a_missing_qualifier_is_marked_in_the_premise(answer, source, qualifier):
    assert f"«{qualifier}»" in reader_input(analyses(answer, source)[0]).premise


@pytest.mark.parametrize(
    ("answer", "source", "question"),
    [
        ("Backups are kept for 90 days.", ENTERPRISE, "How long does the Enterprise plan keep backups?"),
        ("Backups are kept for 90 days.", ENTERPRISE | {"title": "Help centre"}, None),
        ("The phone perk is $20.", PERKS, None),
        ("The harbour fare is $4.", FARES, None),
        ("The gym perk is $40 after probation.", PERKS, None),
        ("Good luck!", "Jobs are open only to current staff.", None),
        (
            "Dental work is covered provided a vet saw the teeth.",
            "Dental work is covered if your pet had a check.",
            None,
        ),
        ("Pay within 45 days of receiving the invoice.", "Pay within 45 days after receipt of the invoice.", None),
        ("You can keep one cat.", "The tenant may keep one cat.", None),
        ("The marathon starts at 9 am.", "The Dunmere Marathon starts at 9 am.", None),
        ("The studio pays 3% of sales.", "The studio pays 3% of sales. The studio must credit the composer.", None),
        ("Dana suggested moving the launch to May.", "Dana proposed moving the launch to May.", None),
        ("The porter signs for parcels.", "With immediate effect, the porter signs for parcels.", None),
        ("Cards are free.", "# Pellwick Everyday Account\nCards are free.", None),
        ("Hand-wash it.", "## Wool hats\nHand-wash it.\n## Straw hats\nWipe it clean.", "How do I clean a wool hat?"),
        ("Hand-wash it.", "## Routine care\nHand-wash it.\n## Late delivery\nWrite to us.", None),
    ],
)
def test_what_is_kept_or_beside_the_point_is_not_marked(answer, source, question):
    assert marked(answer, source, question=question) == []


@pytest.mark.parametrize(
    ("answer", "source"),
    [
        ("You can pay by card.", "You can pay by card but not in cash."),
        ("Old routers are recycled.", "Old routers are recycled at our depot."),
        ("Backups are kept for 90 days.", ENTERPRISE),
    ],
)
def test_a_doubtful_qualifier_is_no_veto(answer, source):
    assert veto(analyses(answer, source)[0]) is None
