"""New check: what is shown is what is sent, and what is typed is neither lost nor left behind."""

import pytest
from page_cases import POLICY, RIGHT, RULES, WRONG_FIGURE
from page_steps import asked, button, go, open_check, recommendation, textbox
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
LEEDS = "The shop is in Leeds."


def send(page, account):
    """The request as the service stored it."""
    button(page, "Check the answer").click()
    expect(button(page, "Export")).to_be_visible()
    return account.http.get(f"/v1/verify/{page.url.split('/')[-1]}/request").json()


def test_an_edited_check_is_sent_as_shown_and_leaves_a_new_form(signed_in, stack, account):
    page = signed_in
    old = {"text": "Gift cards expire.", "title": "Old terms", "superseded": True}
    options = RULES | {"match": "lenient", "strictness": "strict"}
    result = account.verify("Gift cards never expire [2].", [LEEDS, RIGHT, old], options=options)
    page.goto(f"{stack.url}/#/checks/{result['request_id']}")
    button(page, "Edit and check again").click()
    expect(page.get_by_role("combobox", name="Match")).to_have_value("lenient")
    expect(page.get_by_role("combobox", name="Strictness")).to_have_value("strict")
    expect(page.get_by_role("checkbox", name="Superseded")).to_be_checked()
    page.get_by_role("combobox", name="Effort").select_option("fast")
    button(page, "Remove Source 1").click()
    button(page, "Add a source").click()
    textbox(page, "Source 3 cited as [3]").fill(LEEDS)
    textbox(page, "Answer").fill("Gift cards never expire [1]. The shop is in Leeds [3].")
    sent = send(page, account)
    assert [(one["id"], one["text"]) for one in sent["sources"]] == [("1", RIGHT), ("2", old["text"]), ("3", LEEDS)]
    assert (options | {"effort": "fast"}).items() <= sent["options"].items()
    expect(recommendation(page)).to_have_text("Allow")

    account.http.put("/v1/options", json={"require_citations": True} | RULES).raise_for_status()
    go(page, "New check")
    expect(page.get_by_role("combobox", name="Require citations")).to_have_value("true")
    expect(textbox(page, "Answer")).to_be_empty()
    textbox(page, "Answer").fill(RIGHT)
    button(page, "Add a source").click()
    textbox(page, "Source 2").fill("%PDF-1.7")
    button(page, "Check the answer").click()
    expect(page.get_by_role("alert")).to_contain_text("Source 2 is a PDF")
    textbox(page, "Source 2").fill(RIGHT)
    page.get_by_role("combobox", name="Require citations").select_option("false")
    sent = send(page, account)
    assert [(one["id"], one["title"], one["superseded"]) for one in sent["sources"]] == [("2", None, False)]
    assert (sent["options"]["match"], sent["options"]["require_citations"]) == ("strict", False)


def test_a_draft_is_dropped_only_after_a_question_or_with_its_check_or_key(signed_in, stack, account, new_account):
    page, answer = signed_in, textbox(signed_in, "Answer")
    answer.click()
    answer.fill("A draft.")
    with asked(page, agree=False):
        button(page, "Clear").click()
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    open_check(page, stack, account, WRONG_FIGURE)
    with asked(page, agree=False):
        button(page, "Edit and check again").click()
    go(page, "New check")
    expect(answer).to_have_value("A draft.")

    page.go_back()
    with asked(page, agree=True):
        button(page, "Edit and check again").click()
    expect(textbox(page, "Source 1")).to_have_value(POLICY["text"])
    page.go_back()
    with asked(page, agree=True):
        button(page, "Erase").click()
    expect(page.get_by_role("main")).to_contain_text("was erased")
    page.go_forward()
    expect(answer).to_be_empty()
    expect(textbox(page, "Source 1")).to_be_empty()

    answer.fill("Another draft.")
    other = new_account(stack)
    page.goto(f"{stack.url}/#key={other.key}")
    expect(page.get_by_role("banner").first).to_contain_text(other.key[:15])
    expect(answer).to_be_empty()
