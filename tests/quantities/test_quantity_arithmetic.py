import random

import pytest

from upheld.core.quantities import Group, derive, read_quantities
from upheld.core.quantities.calendar_sums import derive_from_calendar
from upheld.core.quantities.formulas import read_formula


def derived(claim, source):
    (claimed,) = read_quantities(claim)
    figures = read_quantities(source)
    return derive_from_calendar(claimed, figures) or derive(claimed, [Group(figures, is_direct=True)])


@pytest.mark.parametrize(
    ("claim", "source", "formula"),
    [
        ("$55", "$40 and a fee of $15", "$40 + $15"),
        ("132.5 kg", "41 kg, 44 kg and 47.5 kg", "41 kg + 44 kg + 47.5 kg"),
        ("26 pupils", "12 boys and 14 girls", "12 + 14"),
        ("165 orders", "1,310 orders, then 1,475 orders", "1,475 − 1,310"),
        ("3 percentage points", "rose from 5% to 8%", "8% − 5%"),
        ("$36", "3 tickets at $12 each", "$12 × 3"),
        ("£13,800 a year", "£1,150 a month", "£1,150 a month × 12"),
        ("$10 a month", "$120 a year", "$120 a year ÷ 12"),
        ("£13,800", "£1,150 a month for a year", "£1,150 a month × a year"),
        ("£27,600", "£1,150 a month, paid over two years", "£1,150 a month × over two years"),
        ("$15", "$3 per kg for 5 kg", "$3 per kg × 5 kg"),
        ("$25 per person", "$100 for four guests", "$100 ÷ four"),
        ("$16", "20% of $80", "20% of $80"),
        ("$64", "20% off $80", "$80 less 20%"),
        ("$96", "$80 plus 20% VAT", "$80 plus 20%"),
        ("a 25% increase", "from $80 last year; now $100", "change from $80 to $100"),
        ("37.5%", "15 passed among 40 pupils", "15 ÷ 40"),
        ("three times", "$30; $90", "$90 ÷ $30"),
        ("£135", "£42 and £3, for three tickets", "(£42 + £3) × three"),
        ("$97.20", "3 tickets at $36, less a 10% discount", "($36 × 3) less 10%"),
        ("$1,074", "2 passengers: $161, $192 and $184", "($161 + $192 + $184) × 2"),
        ("roughly doubled", "$13.5 million; $26.8 million", "$26.8 million ÷ $13.5 million"),
        ("15 June 2025", "15 June 2022, for three years", "15 June 2022 + three years"),
        ("13 May 2024", "9 May 2024, plus 2 business days", "9 May 2024 + 2 business days"),
        ("Wednesday", "12 March 2025", "12 March 2025"),
        ("43 years", "1975–2018", "1975–2018"),
        ("69 years", "born 10 June 1950, died 3 May 2020", "10 June 1950 to 3 May 2020"),
        ("14 days", "sent 20 February 2020, due 5 March 2020", "20 February 2020 to 5 March 2020"),
        ("8 hours", "10pm-6am", "10pm-6am"),
        ("five days a week", "Monday to Friday", "Monday to Friday"),
    ],
)
def test_recomputed(claim, source, formula):
    assert derived(claim, source).formula == formula


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("$56", "$40 and a fee of $15"),
        ("$55", "$40 and €15"),
        ("$55", "$40 and 15 kg"),
        ("$55", "up to $40 and a fee of $15"),
        ("$55 a month", "$40 a month and $15 a year"),
        ("$80", "It is $40. Yes, $40."),
        ("$96", "20% off $80"),
        ("£13,800 a week", "£1,150 a month"),
        ("14 rooms", "12 seats and 2 rooms"),
        ("6 rooms", "2 floors and 3 lifts"),
        ("70 years", "born 10 June 1950, died 3 May 2020"),
        ("Thursday", "12 March 2025"),
        ("a 25% decrease", "$80; $100"),
        ("in 2020", "in 2000, with 20 staff"),
    ],
)
def test_not_recomputed(claim, source):
    assert derived(claim, source) is None


@pytest.mark.parametrize(
    ("formula", "value"), [("(24,193 − 20,402) ÷ 2", 1895.5), ("$80 × 25% = 20", 20), ("-3 + 5", 2)]
)
def test_a_formula_is_read(formula, value):
    assert read_formula(formula).value == value


@pytest.mark.parametrize("formula", ["", "9**9**9", "len('ab')", "1/0", "(1", "7 // 2", "1e9", "1+" * 200 + "1", "()"])
def test_anything_but_arithmetic_is_refused(formula):
    assert read_formula(formula) is None


def test_chance_matches_are_rare():
    rng = random.Random(7)
    forms = ["${}", "${}", "${} a month", "{} days", "{} seats", "{} kg", "{} rooms"]
    matches = 0
    for _ in range(300):
        source = "; ".join([*(form.format(rng.randint(2, 500)) for form in forms), f"{rng.randint(2, 40)}%"])
        (claimed,) = read_quantities(rng.choice(forms).format(rng.randint(2, 500)))
        matches += derive(claimed, [Group([]), Group(read_quantities(source))]) is not None
    assert matches <= 6
