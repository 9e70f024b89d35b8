"""How sources of each form become passages, and how those are worded for the reader. No model is needed."""

import json
import random

import pytest

from upheld.core.analysis.premise import focused_text, write_premise
from upheld.core.schema.request import Source
from upheld.core.sources.index import SourceIndex
from upheld.core.sources.passage import reading_order
from upheld.core.sources.reader import read_source
from upheld.core.text.words import read_terms


def read(*texts):
    return SourceIndex([Source(id=str(at), text=text) for at, text in enumerate(texts)]).passages


def holding(passages, words):
    return next(passage for passage in passages if words in passage.text)


def premise(text, words, claim=""):
    """Of the passages that hold the words, and what stands over them."""
    picks = [passage for passage in read(text) if words in passage.text]
    together = sorted({one for pick in picks for one in (pick, *pick.above)}, key=reading_order)
    return write_premise(together, {}, lambda passage: focused_text(passage, read_terms(claim), []))


def amounts(row):
    return [figure.quantity for figure in row.figures if figure.cell and figure.quantity.text == figure.cell.value]


RATES = {
    "markdown": "| Size | Zone A | Zone B |\n|---|---|---|\n| Small | $4.10 | $6.30 |\n| Medium | $7.20 | $9.80 |",
    "no delimiter row": "| Size | Zone A | Zone B |\n| Small | $4.10 | $6.30 |\n| Medium | $7.20 | $9.80 |",
    "unframed": "Size | Zone A | Zone B\n--- | --- | ---\nSmall | $4.10 | $6.30\nMedium | $7.20 | $9.80",
    "csv": 'Size,Zone A,Zone B\r\nSmall,$4.10,$6.30\r\n"Medium","$7.20",$9.80',
    "semicolons": "Size;Zone A;Zone B\nSmall;$4.10;$6.30\nMedium;$7.20;$9.80",
    "tsv": "Size\tZone A\tZone B\nSmall\t$4.10\t$6.30\nMedium\t$7.20\t$9.80",
    "aligned": "Size     Zone A   Zone B\n------   ------   ------\nSmall     $4.10    $6.30\nMedium    $7.20    $9.80",
    "html": "<table>\n<tr><th>Size</th><th>Zone&nbsp;A</th><th>Zone B</th></tr>\n<tr><td>Small<td>$4.10<td>$6.30\n"
    "<tr><td><b>Medium</b></td>\n<td>$7.20</td><td>$9.80</td></tr></table>",
    "latex": "\\begin{tabular}{l|rr}\n\\toprule Size & Zone A & Zone B \\\\ \\midrule\nSmall & \\$4.10 & \\$6.30 \\\\\n"
    "\\textbf{Medium} & \\$7.20 & \\$9.80 \\\\\n\\bottomrule\n\\end{tabular}",
}


@pytest.mark.parametrize("form", RATES)
@pytest.mark.parametrize("around", ["{}", "Parcels are weighed. These are the rates:\n{}\n\nRates include tax."])
def test_a_table_reads_the_same_in_every_form(form, around):
    text = around.format(RATES[form])
    row = holding(read(text), "Medium")
    assert [one.text for one in row.table.rows] == [
        "Size: Small; Zone A: $4.10; Zone B: $6.30",
        "Size: Medium; Zone A: $7.20; Zone B: $9.80",
    ]
    assert (row.cells[2].column, row.cells[2].range.of(text).lstrip("\\")) == (2, "$9.80")
    assert row.table.caption == ("" if around == "{}" else "These are the rates:")


@pytest.mark.parametrize(
    "text",
    [
        "The fee is $1,200 a year\nThe deposit is $2,500 in all",
        "We ship fast.  Orders leave daily.\nReturns are always free.  Ask us.",
        "1.  Open the lid\n2.  Pour the water",
        "-\tOpen the lid\n-\tPour the water",
        "Apples, pears, plums\nFigs, dates, limes",
        'Send {"dry_run": true} to try it.',
        "[1] Smith wrote it.",
    ],
)
def test_prose_is_not_taken_for_a_table(text):
    assert {passage.kind for passage in read(text)} == {"sentence"}


def test_a_table_cut_off_from_its_header_keeps_its_first_row():
    assert [row.text for row in read("| North | 1,475 |\n| South | 1,120 |")] == ["North; 1,475", "South; 1,120"]


ACCOUNTS = """\
                        Fiscal Years Ended March 31,
                        2019          2018
                        (in thousands, except per share data)
Current assets:
Cash                    $ 7,134       $6,020
Total current assets    9,000         8,000
Net loss                $(26,811)     (1,200)
Margin                  12%           (3)%
Loss per share          $(0.35)       $0.10
"""


def test_accounts_keep_their_years_sections_scale_and_signs():
    passages = read(ACCOUNTS)
    cash, loss = holding(passages, "Cash"), holding(passages, "Net loss")
    assert [cell.name for cell in cash.cells[1:]] == [f"Fiscal Years Ended March 31, {year}" for year in (2019, 2018)]
    assert cash.above[-1].text == "Current assets:"
    assert cash.above[-1] not in loss.above
    assert [amount.value for amount in amounts(loss)] == [-26_811_000, -1_200_000]
    assert [amount.value for amount in amounts(holding(passages, "Margin"))] == [12, -3]
    assert [float(amount.value) for amount in amounts(holding(passages, "Loss per"))] == [-0.35, 0.1]
    assert premise(ACCOUNTS, "Cash").endswith("Current assets: Cash; 2019: $7,134; 2018: $6,020.")


@pytest.mark.parametrize(("header", "value"), [("$'000", 7_000), ("US$000", 7_000), ("£m", 7_000_000), ("Units", 7)])
def test_a_column_may_state_its_scale(header, value):
    row = holding(read(f",2019,2018\n,{header},{header}\nCash,7,6"), "Cash")
    assert amounts(row)[0].value == value


def test_a_scale_stated_elsewhere_is_a_second_reading():
    row = holding(read(',2025\nInventory,"7,134"', "Amounts are in thousands of dollars."), "Inventory")
    assert [reading.value for reading in amounts(row)[0].readings] == [7_134, 7_134_000]
    row = holding(read(',2025\nInventory,"7,134"', "It is sold in thousands of shops."), "Inventory")
    assert amounts(row)[0].alternative is None


def test_html_spans_cover_their_columns_and_rows():
    text = (
        "<table><tr><th rowspan=2>Region</th><th colspan=2>2025</th></tr><tr><th>Q1</th><th>Q2</th></tr>"
        "<tr><td rowspan=2>North</td><td>1</td><td>2</td></tr><tr><td>3</td><td>4</td></tr></table>"
    )
    assert [row.text for row in read(text)] == [
        "Region: North; 2025 Q1: 1; 2025 Q2: 2",
        "Region: North; 2025 Q1: 3; 2025 Q2: 4",
    ]


def test_a_wide_row_is_one_row_of_its_table():
    columns = range(80)
    parts = read(",".join(f"column{at}" for at in columns) + "\n" + ",".join(f"value{at}" for at in columns))
    assert len(parts) > 1
    assert {part.row for part in parts} == set(parts[0].table.rows)
    assert [cell.column for cell in parts[-1].row.cells] == list(columns)


def test_html_keeps_headings_and_items_and_its_offsets():
    text = "<style>p {}</style><h2>Returns</h2><p>We\n accept:</p><ul><li><p>Shoes &amp; <b>boots</b> too</p></li></ul>"
    passages = read(text)
    assert [passage.text for passage in passages] == ["Returns", "We accept:", "Shoes & boots too"]
    assert passages[2].above == tuple(passages[:2])
    assert passages[2].range.of(text) == "Shoes &amp; <b>boots</b> too"


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\n\n"])
@pytest.mark.parametrize("heading", ["Night staff", "NIGHT STAFF", "4.2 Night staff"])
def test_a_heading_needs_no_blank_line_round_it(heading, line_break):
    text = line_break.join(["Day staff", "Lunch is free.", heading, "Taxis are paid for.", "Keep the receipt."])
    day, lunch, night, taxis, receipt = read(text)
    assert (lunch.above, night.above, taxis.above, receipt.above) == ((day,), (), (night,), (night,))
    assert night.range.of(text) == heading


@pytest.mark.parametrize(
    "text",
    [
        "Ola Brandt\nMill Lane\nNorth Tarrow\nWe open at nine.",
        "Bring these.\nTowel\nGoggles\nPadlock\nLockers are free.",
        "Send it to the\nHarbour Office before noon.",
    ],
)
def test_a_line_of_an_address_a_list_or_a_wrapped_sentence_is_no_heading(text):
    assert {passage.kind for passage in read(text)} == {"sentence"}


def test_a_heading_in_capitals_may_end_in_brackets():
    heading, item = read("UPPER FLOORS (ROOMS 20-32)\n- Pets are not allowed.")
    assert item.above == (heading,)


def test_code_keeps_its_characters_and_its_introduction():
    passages = read("Clean up with this.\n```sh\nrm *.tmp __cache__ <b>x</b>. Now\ncurl -s \\\n  --fail\n```\nDone.")
    code = [passage for passage in passages if passage.kind == "code"]
    assert [line.text for line in code] == ["rm *.tmp __cache__ <b>x</b>. Now", "curl -s --fail"]
    assert all(line.above == (passages[0],) for line in code)
    assert passages[-1].above == ()


def test_code_cut_off_from_its_opening_fence_is_still_code():
    assert [passage.kind for passage in read("run(x)\n```\n\nThat is all.")] == ["code", "sentence"]


def test_fields_keep_their_whole_names():
    text = '{"name":"Oak Lodge","no_smoking":true,"no_pets":true,"no_parties":true}'
    assert premise(text, "pets") == "name: Oak Lodge; no smoking: yes; no pets: yes; no parties: yes."


ORDER = {"items": [{"sku": "A1", "price": {"net": 5}}, {"price": {"net": 7}, "sku": "B2"}], "order_id": "W17"}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ORDER),
        json.dumps(ORDER, indent=2),
        json.dumps(ORDER)[:-2],
        repr(ORDER),
        json.dumps({"body": json.dumps(ORDER)}),
        f"```json\n{json.dumps(ORDER)}\n```",
        f"Found {json.dumps(ORDER)} in the shop.",
    ],
)
def test_a_nested_record_says_whose_it_is(text):
    row = holding(read(text), "B2")
    assert [one.text for one in row.table.rows] == ["sku: A1; price net: 5", "sku: B2; price net: 7"]
    assert row.above[-1].text == "order id: W17"
    assert "B2" in row.cells[0].range.of(text)
    assert premise(text, "B2").index("W17") < premise(text, "B2").index("B2")


def test_json_cut_off_at_its_start_keeps_records_apart():
    rows = [
        passage.text for passage in read('ce": 5, "stock": 0}, {"sku": "B2", "price": 7}, {"sku": "C') if passage.cells
    ]
    assert rows == ["stock: 0", "sku: B2; price: 7", "sku: C"]


def test_json_lines_and_objects_under_ids_make_tables():
    assert len(read('{"a": 1}\n{"a": 2}')[0].table.rows) == 2
    rows = read('{"cards": {"card_123": {"balance": 5}, "card_456": {"balance": 9}}}')[0].table.rows
    assert [row.text for row in rows] == ["id: card_123; balance: 5", "id: card_456; balance: 9"]


@pytest.mark.parametrize(
    ("outcome", "error"),
    [
        ({"result": {"ok": True, "error": None}}, ""),
        ({"result": {"ok": False, "error": "needs approval"}}, "needs approval"),
        ({"result": {"success": False}}, "not successful"),
        ({"result": {"status": "declined"}}, "status declined"),
        ({"result": "Error: no such order"}, "Error: no such order"),
        ({"error": {"code": 7, "message": "timed out"}}, "timed out"),
    ],
)
def test_every_passage_of_a_tool_call_carries_its_outcome(outcome, error):
    text = json.dumps({"tool": "issue_refund", "arguments": {"amount": 49}, **outcome})
    assert {(passage.tool_call.name, passage.tool_call.error) for passage in read(text)} == {("issue_refund", error)}
    assert premise(text, "49").startswith(f"Tool issue refund {f'failed ({error})' if error else 'succeeded'}:")


def test_a_call_without_a_result_has_not_succeeded():
    assert not read('{"tool": "issue_refund", "arguments": {"amount": 49}}')[0].tool_call.succeeded


@pytest.mark.parametrize(
    "label",
    [
        "{}: ",
        "[00:12] {}: ",
        "{} (sales): ",
        "**{}**: ",
        "**{}:** ",
        "{}  0:12\n",
        "\n7\n00:00:01.000 --> 00:00:04.000\n<v {}>",
    ],
)
@pytest.mark.parametrize("name", ["Bram", "bram", "Dr Bram de Vries"])
def test_every_sentence_of_a_turn_keeps_its_speaker(label, name):
    if label.endswith("\n") and name.islower():
        name = name.title()
    text = f"{label.format('Ysolde')}Who calls?\n{label.format(name)}Fine. Um, I'll {{disfmarker}} phone them .\nToday."
    assert [passage.speaker for passage in read(text)] == ["Ysolde", name, name, name]
    assert premise(text, "phone") == f'{name} said: "I\'ll phone them."'


def test_labels_of_fields_are_not_speakers():
    assert not any(passage.speaker for passage in read("Shipping: We ship daily.\nReturns: You have 30 days."))


def test_a_link_is_spelt_out_only_for_a_claim_with_a_link():
    text = "See the [guide](https://example.com/guide) first."
    assert premise(text, "guide", "Read the guide.") == "See the guide first."
    assert "https://example.com/guide" in premise(text, "guide", "Read https://example.com/help.")


def test_a_list_flattened_into_a_line_keeps_its_lead_in():
    text = "Do not take it with the following: - Warfarin. - Aspirin for 2 - 3 days. - Alcohol."
    assert premise(text, "Aspirin") == "Do not take it with the following: Aspirin for 2 - 3 days."


SCRAPS = [
    *(
        "|",
        "| --- |",
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        ",",
        ";",
        "\t",
        "   ",
        " ",
        '"',
        "'",
        ": ",
        " - ",
        "```",
        "\\",
        "\\n",
        "&",
    ),
    *(
        "{",
        "}",
        "[",
        "]",
        '{"k": ',
        '"k": "',
        '"tool": "t", "result": ',
        "\\ud83d",
        "12",
        "(3)",
        "2019",
        "in thousands",
    ),
    *("<table>", "<tr>", "<td>", "<td colspan=3 rowspan=2>", "</td>", "<li>", "</p>", "<pre>", "&amp;", "# ", "\ufeff"),
    *("Ann: I ", "[00:12] ", "\\begin{tabular}{l}", "\\\\", "\\end{tabular}", "word", "Word.", "é", "\0"),
]


def test_any_text_gives_passages_within_it():
    chance = random.Random(1)
    for _ in range(1500):
        text = "".join(chance.choices(chance.sample(SCRAPS, 12), k=chance.randint(1, 40)))
        passages = read_source(0, text)
        for passage in passages:
            for place in (passage.range, *(cell.range for cell in passage.cells)):
                assert 0 <= place.start < place.end <= len(text), text
            assert all(figure.passage is passage for figure in passage.figures)
        write_premise(passages, {}, lambda passage: focused_text(passage, {"word"}, []))


def test_no_word_of_a_source_is_lost():
    chance = random.Random(2)
    forms = [*RATES.values(), ACCOUNTS, json.dumps(ORDER), "```\nrun it\n```", "Ann: I agree.", "# Title", "- item"]
    for _ in range(150):
        scraps = [form[: chance.randint(1, len(form))].rpartition("\n")[0] or form for form in chance.sample(forms, 3)]
        text = "\n\n".join(f"{scrap}\n\nMarker{'abc'[at]} stands here." for at, scrap in enumerate(scraps))
        found = {term for passage in read_source(0, text) for one in (passage, *passage.above) for term in one.terms}
        markup = read_terms("table tr th td b nbsp begin end tabular l rr toprule midrule bottomrule textbf")
        assert read_terms(text.replace("_", " ")).keys() - markup.keys() <= found, text


@pytest.mark.parametrize(
    "unit",
    ['"a": ', "{", "[", "<a ", "<td colspan=99 rowspan=99>a<tr>", '{"tool":"a","result":', "|", "a,", "a  ", "```\n"],
)
def test_repeated_mark_up_gives_no_more_text_than_a_multiple_of_itself(unit):
    text = unit * (30_000 // len(unit))
    assert sum(len(passage.text) for passage in read_source(0, text)) < 5 * len(text)
