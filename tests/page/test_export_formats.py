"""What the three formats make of an answer. Each file is read back by a parser of that format."""

import io
import random
import zipfile

import docx
import lxml.html
import pytest
from markdown_it import MarkdownIt
from page_cases import LOST_SCOPE, MARKUP, POLICY, RIGHT, WRONG_FIGURE, row

from upheld.api.export.answer_reader import read_answer
from upheld.api.export.blockers import find_blockers
from upheld.api.export.compose import Export
from upheld.api.export.document import Document, Heading, Item, ItemList, Paragraph, Table, one_line
from upheld.api.export.formats import html, markdown, word
from upheld.core.schema.request import VerifyRequest
from upheld.core.verifier import Verifier

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
AWKWARD = [*"*_`[]()<>&#|~\\!-+=:.1a é😀\"'\0\x1b\f\u202e\ufffe", "&amp;", "1. ", "<b>", "](", "[^1]", "---", "]]>"]


@pytest.fixture(scope="module")
def export_of(pulled_model):
    def export(answer, **fields):
        request = VerifyRequest.model_validate(row(answer, **fields))
        return Export("req_1", "completed", request, verifier.run(request))

    with Verifier() as verifier:
        yield export


def as_markdown(document):
    return markdown.write(document).decode()


def parsed_markdown(document):
    return lxml.html.fromstring(f"<main>{RENDERER.render(as_markdown(document))}</main>")


def parsed_html(document):
    return lxml.html.fromstring(html.write(document)).find("body/main")


def parsed_word(document):
    return docx.Document(io.BytesIO(word.write(document))).element.body


def texts(document):
    """The visible text of each format, without its white space."""
    in_word = "".join(node.text or "" for node in parsed_word(document).iter("{*}t"))
    visible = [
        parsed_markdown(document).text_content().replace("\u200b", ""),
        parsed_html(document).text_content(),
        in_word,
    ]
    return ["".join(text.split()) for text in visible]


def test_any_text_stays_text_wherever_it_stands():
    chance = random.Random(6)
    for _ in range(300):
        text = one_line("".join(chance.choices(AWKWARD, k=chance.randint(1, 8)))) or "x"
        lines = Paragraph([f"{text}\n{text}"])
        table = Table([[text]], [[[text]]])
        document = Document(text, [Heading(2, [text]), lines, table, ItemList([Item(None, [lines])])])
        in_markdown, in_html, in_word = texts(document)
        assert in_markdown == in_html == in_word == "".join(text.split()) * 7, text
        tags = {node.tag for node in parsed_markdown(document).iter()}
        assert tags == {"main", "h2", "p", "br", "table", "thead", "tbody", "tr", "th", "td", "ul", "li"}, text


def test_no_word_of_an_answer_is_lost_and_none_becomes_active():
    chance = random.Random(7)
    pieces = [*AWKWARD, "\n", "\n\n", "\n> ", "\n- ", "\n```\n", "**", "~~", "\n|a|\n|-|\n|", "![", "\n    ", "\r"]
    for _ in range(300):
        answer = "".join(chance.choice(pieces) + chance.choice(["", " Q", "Q"]) for _ in range(12))
        document = Document("", read_answer(answer))
        for tree in parsed_markdown(document), parsed_html(document):
            assert not tree.xpath("//main//*[self::a or self::img or self::b]"), answer
        assert [text.count("Q") for text in texts(document)] == [answer.count("Q")] * 3, answer


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("It is 5*3*2 metres.", "Itis5*3*2metres."),
        ("[Terms](https://example.com/a%20b) ![logo](x.png)", "Terms(https://example.com/a%20b)logo(x.png)"),
        ("| a |\n|---|\n| b | extra |", "|a||---||b|extra|"),
        ("> " * 30 + "deep", ">" * 30 + "deep"),
        ("*a " * 2000 + "b* " * 2000, "*a" * 2000 + "b*" * 2000),
        ("\ufeff# Title\r\nA\0B\fC \u202e03", "TitleA\ufffdBC\ufffd03"),
        ("- [x] Done\n- [ ] ~~Not~~ yet\n\n[x] marks it", "☑Done☐Notyet[x]marksit"),
        ("**Note:**text, **Note: **text, a**(b)**c, **注意：**文本", "Note:text,Note:text,a(b)c,注意：文本"),
        ("It is 2**3 + 4**5, or 2 ** 3 ** 4: `**a**`", "Itis2**3+4**5,or2**3**4:**a**"),
    ],
    ids=["product", "links", "extra cell", "deep quote", "deep emphasis", "controls", "tasks", "bold", "powers"],
)
def test_what_markdown_would_hide_or_change_is_shown(answer, shown):
    assert texts(Document("", read_answer(answer))) == [shown] * 3


def test_a_table_is_not_padded_to_many_times_its_size():
    (block,) = read_answer("|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "b\n" * 250)
    assert isinstance(block, Paragraph)


def test_the_structure_of_an_answer_is_kept():
    answer = "# Plans\n\n7. **One** `a|b`\n9. ~~Two~~\n   - *Inner*\n\nA|B\n--|--\n1|2\n\n```py\nx < 1\n```\n"
    document = Document("", read_answer(answer))
    assert read_answer(as_markdown(document)) == document.blocks
    page = parsed_html(document)
    assert page.xpath("ol/li/p/del/text()") == parsed_word(document).xpath("//w:r[.//w:strike]/w:t/text()") == ["Two"]
    assert page.xpath("ol/li/@value") == ["7", "9"]
    assert page.xpath("ol/li/ul/li/p/em/text()") == ["Inner"]
    file = docx.Document(io.BytesIO(word.write(document)))
    assert (file.paragraphs[0].style.name, file.paragraphs[1].text) == ("Heading 1", "7.\tOne a|b")
    assert [cell.text for cell in file.tables[0].rows[1].cells] == ["1", "2"]


def test_citations_become_footnotes_that_name_the_source_and_its_version(export_of):
    sources = [
        {"id": "kb-7", "title": "Refunds", "version": "4.2", "text": POLICY["text"]},
        {"id": "kb-2", "text": "The shop is in Leeds."},
    ]
    answer = "🎉 Refunds take 5 days [kb-7]. The shop is in Leeds [kb-2]. Gift cards never expire [kb-7]."
    document = export_of(answer, sources=sources).for_client()
    assert as_markdown(document) == (
        "🎉 Refunds take 5 days[^1]. The shop is in Leeds[^2]. Gift cards never expire[^1].\n\n"
        "[^1]: Refunds (source kb-7), version 4.2\n\n[^2]: Source kb-2, no version given\n"
    )
    assert parsed_html(document).xpath("p/sup/a/@href") == ["#note-1", "#note-2", "#note-1"]
    both = export_of("Refunds take 5 days [kb-7, kb-2].", sources=sources).for_client()
    assert parsed_html(both).text_content().strip() == "Refunds take 5 days1,2."
    body = parsed_word(document)
    assert body.xpath("//w:footnoteReference/@w:id") == ["1", "2"]
    assert body.xpath("//w:fldSimple//w:t/text()") == ["1"]
    assert b"Refunds (source kb-7), version 4.2" in zipfile.ZipFile(io.BytesIO(word.write(document))).read(
        "word/footnotes.xml"
    )


@pytest.mark.parametrize("ids", [("1", "2", "3"), ("gifts", "shop", "pool")], ids=["by id", "by position"])
def test_an_answer_that_cites_by_number_keeps_its_numbers(export_of, ids):
    facts = (RIGHT, "The shop is in Leeds.", "The pool is heated.")
    sources = [{"id": name, "text": text} for name, text in zip(ids, facts, strict=True)]
    answer = "The pool is heated [3]. Gift cards never expire [1].\n\nSources:\n\n[1] Gifts\n[3] Pool"
    document = export_of(answer, sources=sources).for_client()
    rendered = parsed_markdown(document).text_content()
    assert "heated[3]. Gift cards never expire[1]." in rendered and f"[3] Source {ids[2]}," in rendered
    page = parsed_html(document)
    mark = page.xpath("p/sup/a")[0]
    assert mark.text == "3" and page.getparent().get_element_by_id(mark.get("href")[1:]).text_content().startswith(
        f"3 Source {ids[2]},"
    )
    assert parsed_word(document).xpath("//w:r[w:footnoteReference/@w:customMarkFollows]/w:t/text()")[:2] == ["3", "1"]


def test_a_failed_citation_is_not_in_the_colour_of_a_pass(export_of):
    document = export_of("Gift cards never expire [2].", sources=[RIGHT, "The shop is in Leeds."]).for_review()
    assert parsed_html(document).xpath("//span/@class") == ["flag flagged"] * 2
    assert "Supported" not in parsed_word(document).xpath("//w:rStyle/@w:val")


@pytest.mark.parametrize(
    "answer", [f"**{RIGHT} {WRONG_FIGURE}**", "Refunds take **9 days**.", "~~Refunds take 9 days.~~"]
)
def test_the_summary_quotes_claims_without_their_markup(export_of, answer):
    assert not any("**" in text or "~~" in text for text in texts(export_of(answer).for_review()))


def test_text_that_was_set_aside_unchecked_is_flagged_and_kept_from_a_client(export_of):
    export = export_of(f"<think>Hm</think> {RIGHT}")
    assert [(blocker.code, blocker.answer_start) for blocker in export.blockers()] == [("not_checked", 0)]
    assert all(text.startswith("<think>Hm</think>[notchecked]") for text in texts(export.for_review()))


@pytest.mark.parametrize(
    ("answer", "exported"),
    [
        (RIGHT, RIGHT),
        ("Gift cards never expire [kb-9].", r"Gift cards never expire \[kb-9\]."),
        ("Gift cards never expire [kb-7, page 4].", r"Gift cards never expire \[kb-7, page 4\][^1]."),
        ("Refunds take 10 [kb-7].", "Refunds take 10 [^1]."),
        ("- [kb-7] Gift cards never expire.", "- [^1] Gift cards never expire."),
        ("**Gift cards never expire** [kb-7].", "**Gift cards never expire**[^1]."),
    ],
)
def test_a_marker_gives_way_only_to_a_footnote_that_says_as_much(export_of, answer, exported):
    assert as_markdown(export_of(answer).for_client()).splitlines()[0] == exported


def test_a_review_flags_failed_claims_and_ends_with_a_summary(export_of):
    document = export_of(f"{RIGHT} **{WRONG_FIGURE}** {LOST_SCOPE}", question=f"{MARKUP}\0?").for_review()
    for text in texts(document):
        body, summary = text.split("Verificationsummary")
        assert body.endswith("expire.Refundstake9days.[claim2:contradicted]Shippingisfree.[claim3:unsupported]")
        assert MARKUP.replace(" ", "") in body
        assert "RecommendationRevise" in summary and "Refundstake5days." in summary and "version4.2" in summary
    assert not parsed_html(document).xpath("//img | //script")
    assert not parsed_markdown(document).xpath("//img | //script")


def test_a_job_with_no_result_can_be_reviewed_but_not_sent():
    queued = Export("req_1", "queued", VerifyRequest.model_validate(row(RIGHT)), None)
    assert [blocker.code for blocker in queued.blockers()] == ["pending"]
    review = as_markdown(queued.for_review())
    assert RIGHT in review and "| Recommendation | None |" in review


def test_flags_do_not_break_a_table_or_a_code_block(export_of):
    answer = "| Item | Time |\n|---|---|\n| Refunds | 9 days |\n\n```sh\nrefund --all\n```\n\nGift cards never expire."
    page = parsed_html(export_of(answer).for_review())
    assert page.xpath("table[1]/tbody/tr/td[2]/span/text()")[0].startswith("[claim 1:")
    assert page.xpath("pre/code/text()") == ["refund --all"]


@pytest.mark.parametrize(
    ("answer", "codes"),
    [
        ("Price: [TODO]", ["placeholder"]),
        ("Price: [todo: ask Ann], date _TBD_, dear {{ first\nname }}", ["placeholder"] * 3),
        ("# Fees\n\n# Terms\nNone.", ["empty_section"]),
        ("# Fees\nNone.\n## Late fees\n", ["empty_section"]),
        ("Intro.\n\n**Fees:**", ["empty_section"]),
        ("# Fees\n## Late fees\nNone.", []),
        ('Todo está incluido; see {"a": {"b": 1}} and OUTBDOOR.\n\n**No fees apply**', []),
    ],
)
def test_placeholders_and_empty_sections_are_found(answer, codes):
    assert [blocker.code for blocker in find_blockers(answer, None)] == ["pending", *codes]
