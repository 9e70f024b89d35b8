"""The review queue, a person's findings, and the repair as a diff."""

import json

import pytest
from page_cases import ECHO, LOST_SCOPE, MARKUP, POLICY, RIGHT, RULES, WRONG_FIGURE, row
from page_steps import button, evidence, fits_width, go, open_check, textbox
from playwright.sync_api import expect
from support.service import ended, results, upload

pytestmark = pytest.mark.browser


def reviews_of(account, result):
    return account.http.get(f"/v1/verify/{result['request_id']}/reviews").json()["items"]


def test_the_queue_is_cleared_from_the_keyboard_most_doubtful_first(signed_in, account):
    page, press = signed_in, signed_in.keyboard.press
    answer = f"{ECHO} {RIGHT}"
    allowed = account.verify(answer, [POLICY], options=RULES, question="Do cards expire?")
    ended(account, batch := upload(account, [row(WRONG_FIGURE, id="r-1")]))
    doubtful = account.verify(f"{RIGHT} {LOST_SCOPE}", [POLICY], options=RULES | {"budget": {"max_claims": 1}})

    def arrive_at(words):
        expect(page.locator(".answer")).to_contain_text(words)
        expect(page.locator('.claim[aria-pressed="true"]')).to_be_focused()

    go(page, "Review")
    expect(page.locator(".preview")).to_have_text([f"{RIGHT} {LOST_SCOPE}", f"Do cards expire?{answer}", WRONG_FIGURE])
    page.get_by_role("link", name="Start reviewing").press("Enter")
    arrive_at(LOST_SCOPE)
    press("j")
    arrive_at("Welcome")
    for key in ("End", "3", "m"):
        press(key)
    page.keyboard.type("never expire\n")
    press("Escape")
    press("n")
    page.keyboard.type("Tax cards expire.")
    press("Escape")
    press("x")
    arrive_at(WRONG_FIGURE)
    press("a")
    arrive_at(LOST_SCOPE)
    press("k")
    expect(page.locator(".recorded")).to_contain_text("Released")
    arrive_at(WRONG_FIGURE)
    press("x")
    arrive_at(LOST_SCOPE)
    press("a")
    expect(page.get_by_role("main")).to_contain_text("Nothing is waiting for review.")

    (review,) = reviews_of(account, allowed)
    assert (review["decision"], review["note"]) == ("reject", "Tax cards expire.")
    assert review["claims"] == [{"index": allowed["claims"][-1]["index"], "verdict": "unsupported"}]
    assert [answer[fault["start"] : fault["end"]] for fault in review["missed"]] == ["never expire"]
    assert [one["decision"] for one in reviews_of(account, results(account, batch)[0]["result"])] == [
        "reject",
        "release",
    ]
    assert [one["decision"] for one in reviews_of(account, doubtful)] == ["release"]
    expect(page.locator(".headline")).to_contain_text("50% of 2 reviewed checks")
    expect(page.locator(".segment")).to_have_count(3)
    expect(page.locator(".dot")).to_have_count(1)
    go(page, "History")
    expect(page.locator("tbody td:nth-child(3)")).to_have_text(["Released", "Rejected"])


def test_a_reviewer_sees_a_colleagues_review_before_overruling_it(signed_in, stack, account):
    page = signed_in
    result = open_check(page, stack, account, f"{WRONG_FIGURE} {RIGHT}")
    page.locator(".claim-words").last.select_text()
    page.locator(".answer").dispatch_event("click")
    button(page, "Add").click()
    evidence(page).get_by_role("combobox", name="Your verdict").select_option("supported")
    textbox(page, "Note").fill("The policy changed.")
    expect(page.locator(".findings li > span")).to_have_text(["Claim 1 Supported", f"Missed fault: “{RIGHT}”"])
    theirs = {"decision": "reject", "reviewer": "Ann", "note": MARKUP}
    account.http.post(f"/v1/verify/{result['request_id']}/review", json=theirs).raise_for_status()
    button(page, "Release").click()
    expect(page.get_by_role("alert")).to_contain_text("Someone else has just reviewed")
    expect(page.locator(".recorded")).to_contain_text(MARKUP)
    button(page, "Release").click()
    expect(page.locator(".recorded").first).to_contain_text("The policy changed.")
    assert [one["decision"] for one in reviews_of(account, result)] == ["release", "reject"]
    page.set_viewport_size({"width": 360, "height": 700})
    assert fits_width(page)


def test_the_form_asks_for_a_repair_and_gets_its_diff(signed_in):
    page = signed_in
    textbox(page, "Answer").fill(f"{RIGHT} {WRONG_FIGURE}")
    textbox(page, "Source 1").fill(POLICY["text"])
    page.get_by_role("combobox", name="Repair").select_option("true")
    button(page, "Check the answer").click()
    repair = page.get_by_role("region", name="Repair")
    expect(repair.locator("del")).to_contain_text("9")
    expect(repair.locator("ins")).to_contain_text("5")
    expect(repair.locator(".badge")).to_have_text("Allow")


def test_a_repair_shows_as_a_diff_and_unchecked_text_is_marked(signed_in, stack, account):
    page = signed_in
    answer = f"<think>Hello! 🎉</think> {WRONG_FIGURE} {LOST_SCOPE}"
    result = account.verify(answer, [POLICY], options=RULES)
    figure, scope = answer.index("9"), answer.index(LOST_SCOPE)
    edits = [
        {"start": figure, "end": figure + 1, "replacement": "5", "claim_index": 0, "reason": "number_mismatch"},
        {"start": scope, "end": len(answer), "replacement": "", "claim_index": 1, "reason": MARKUP},
    ]
    mended = {
        "answer": "<think>Hello! 🎉</think> Refunds take 5 days. ",
        "edits": edits,
        "release_recommendation": "allow",
    }
    result["repair"] = {"feedback": "Use 5 days.", "refusal": None, **mended}
    page.route("**/events", lambda route: route.fulfill(body=f"data: {json.dumps(result)}\n\n"))
    page.goto(f"{stack.url}/#/checks/{result['request_id']}")
    repair = page.get_by_role("region", name="Repair")
    expect(repair.locator("del")).to_have_text(["Removed: 9", f"Removed: {LOST_SCOPE}"])
    expect(repair.locator("ins")).to_have_text(["Added: 5"])
    expect(repair.locator(".edits li")).to_have_text(["Claim 1: Wrong figure", f"Claim 2: {MARKUP}"])
    expect(repair.locator(".badge")).to_have_text("Allow")
    expect(page.locator(".unchecked")).to_contain_text("Hello!")
    expect(page.get_by_role("main")).to_contain_text("set aside and not checked")

    result["repair"] |= {"answer": None, "edits": [], "refusal": "Nothing would answer the question."}
    page.reload()
    expect(repair).to_contain_text("has no repair. Nothing would answer the question.")
