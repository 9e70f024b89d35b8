"""The page and the one-file report, in a browser."""

import io
import json

import docx
import httpx
import pytest
from llm.scripted_provider import MODEL, ScriptedProvider, claims
from page_cases import ECHO, LOST_SCOPE, MARKUP, POLICY, RIGHT, RULES, WRONG_FIGURE, row
from page_steps import button, evidence, open_check, recommendation
from playwright.sync_api import expect
from support.processes import upheld
from support.service import json_lines
from support.stacks import pointed_at

from upheld.api.page.routes import STATIC
from upheld.store import admin

pytestmark = pytest.mark.browser


def test_a_pasted_answer_is_marked_and_each_claim_opens_its_evidence(signed_in, stack, account):
    page = signed_in
    expect(page).to_have_url(f"{stack.url}/")
    answer = f"{ECHO} {WRONG_FIGURE}\n\n{LOST_SCOPE} {RIGHT}"
    page.get_by_label("Question").fill(f"What about {MARKUP}?")
    page.get_by_role("textbox", name="Answer").fill(answer)
    page.get_by_role("textbox", name="Source 1").fill(POLICY["text"])
    page.get_by_role("combobox", name="Judge").select_option("rules")
    button(page, "Check the answer").click()

    expect(recommendation(page)).to_have_text("Revise")
    assert page.locator(".claim-words").all_text_contents()[-3:] == [WRONG_FIGURE, LOST_SCOPE, RIGHT]
    expect(page.locator(".answer")).to_contain_text("🎉👩‍👩‍👧")
    expect(page.locator(".question")).to_have_text(f"What about {MARKUP}?")
    expect(page.locator("img")).to_have_count(0)

    panel = evidence(page)
    expect(panel.locator(".versus dd")).to_have_text(["9 days", "5 days"])
    expect(panel.locator("mark")).to_have_text("Refunds take 5 days.")
    expect(panel).to_contain_text("figure.number_differs")
    expect(panel.locator(".ledger li.good")).to_have_count(3)

    page.get_by_role("button", name=f"{LOST_SCOPE} Unsupported").first.click()
    expect(panel.locator(".versus")).to_contain_text("only for members")
    expect(panel.locator("mark")).to_have_text("Shipping is free only for members.")

    button(page, "Edit and check again").click()
    expect(page.get_by_role("textbox", name="Answer")).to_have_value(answer)
    account.verify(RIGHT, [POLICY], options=RULES)
    page.get_by_role("link", name="History").click()
    page.get_by_role("combobox", name="Recommendation").select_option("revise")
    expect(page.locator(".preview")).to_have_text([f"What about {MARKUP}?{answer}"])
    page.locator(".preview a").click()
    expect(recommendation(page)).to_have_text("Revise")
    page.reload()
    page.go_back()
    expect(page.locator("tbody .badge")).to_have_text(["Revise"])


def test_the_first_example_runs_with_one_click(signed_in):
    signed_in.get_by_role("button", name="A support reply").click()
    expect(recommendation(signed_in)).to_have_text("Revise")
    expect(evidence(signed_in).locator(".versus dd")).to_have_text(["180 days", "90 days"])


def test_each_example_shows_what_it_promises(account):
    examples = json.loads((STATIC / "examples.json").read_text("utf-8"))
    results = [account.verify(**example["request"]) for example in examples]
    assert [[claim["failure_reason"] for claim in one["claims"] if not claim["passed"]] for one in results] == [
        ["qualifier_loss", "number_mismatch"],
        ["number_mismatch"],
        ["superseded"],
        [],
    ]


def test_claims_show_as_pending_until_the_last_event_even_across_a_lost_connection(signed_in, stack, account):
    page = signed_in
    result = account.verify(f"{RIGHT} {WRONG_FIGURE}", [POLICY], options=RULES)
    decided, undecided = result["claims"]
    so_far = [decided, undecided | {"verdict": "pending", "failure_reason": None, "resolved_by": None}]
    midway = {"request_id": "…", "status": "running", "progress": {"decided": 1, "total": 2}, "claims": so_far}
    page.route("**/events", lambda route: route.fulfill(body=f"event: running\ndata: {json.dumps(midway)}\n\n"))
    page.goto(f"{stack.url}/#/checks/{result['request_id']}")
    expect(recommendation(page)).to_have_text("Checking")
    expect(page.locator(".claim-entry .badge")).to_have_text(["Supported", "Pending"])
    expect(button(page, "Export")).to_have_count(0)
    page.unroute_all(behavior="wait")
    expect(recommendation(page)).to_have_text("Revise")
    expect(page.locator(".claim-entry .badge")).to_have_text(["Supported", "Contradicted"])


def test_a_partial_check_says_so_and_can_be_retried(signed_in, stack, account):
    result = account.verify(f"{RIGHT} {WRONG_FIGURE}", [POLICY], options=RULES | {"budget": {"max_claims": 1}})
    signed_in.goto(first := f"{stack.url}/#/checks/{result['request_id']}")
    expect(recommendation(signed_in)).to_have_text("Human review")
    expect(evidence(signed_in)).to_contain_text("Over the budget")
    button(signed_in, "Retry").click()
    expect(signed_in).not_to_have_url(first)
    expect(evidence(signed_in)).to_contain_text("No. 2")


def test_claims_can_be_read_by_keyboard_alone(signed_in, stack, account):
    page = signed_in
    open_check(page, stack, account, f"{RIGHT} {WRONG_FIGURE} {LOST_SCOPE}")
    marks, heading = page.locator(".claim"), evidence(page).get_by_role("heading", level=2)
    button(page, "Export").focus()
    for key, focused, claim in [
        ("Tab", marks.nth(1), 2),
        ("ArrowRight", marks.nth(2), 3),
        ("Home", marks.nth(0), 1),
        ("Enter", evidence(page), 1),
        ("Tab", button(page, "Previous claim"), 1),
        ("Tab", button(page, "Next claim"), 1),
        ("Enter", button(page, "Next claim"), 2),
        ("Escape", marks.nth(1), 2),
    ]:
        page.keyboard.press(key)
        expect(focused).to_be_focused()
        expect(heading).to_have_text(f"Claim {claim} of 3")
    expect(page.get_by_role("status")).to_contain_text("Claim 2: Contradicted")


def test_a_long_source_opens_at_its_span_and_fits_a_phone(signed_in, stack, account):
    page = signed_in
    page.set_viewport_size({"width": 360, "height": 700})
    filler = "The 🌍 garden is lovely. " * 60
    open_check(page, stack, account, WRONG_FIGURE, [f"Opening words. {filler}Refunds take 5 days. {'x' * 500}"])
    page.locator(".claim").press("Enter")
    expect(evidence(page).locator(".versus")).to_be_in_viewport(ratio=1)
    text = evidence(page).locator(".source-text")
    expect(text.locator("mark")).to_have_text("Refunds take 5 days.")
    expect(text).not_to_contain_text("Opening words")
    button(page, "Show the whole source").first.click()
    expect(text).to_contain_text("Opening words")
    expect(text.locator("mark")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_hung_service_and_a_wrong_address_are_named(signed_in, stack):
    page = signed_in
    page.clock.install()
    page.route("**/v1/verify", lambda route: None)
    with page.expect_request("**/v1/verify"):
        page.get_by_role("link", name="History").click()
    page.clock.fast_forward(21_000)
    expect(page.get_by_role("alert")).to_contain_text("has not answered for 20 seconds")
    page.unroute_all()
    page.clock.fast_forward(21_000)
    expect(page.get_by_role("main")).to_contain_text("No checks to show.")
    page.goto(f"{stack.url}/#/batches/batch_1/ro")
    expect(page.get_by_role("alert")).to_contain_text("mistyped or cut short")


def test_the_ledger_check_notices_a_text_that_is_not_the_recorded_one(signed_in, stack, account):
    altered = row(RIGHT, sources=[POLICY | {"text": POLICY["text"] + " Added later."}])
    signed_in.route("**/request", lambda route: route.fulfill(json=altered))
    open_check(signed_in, stack, account, RIGHT)
    expect(evidence(signed_in).locator(".ledger li.bad")).to_contain_text("Its hashes are of other texts.")


@pytest.mark.usefixtures("downloads")
def test_export_downloads_or_says_why_not_and_erasing_leaves_the_verdicts(signed_in, stack, account):
    page = signed_in
    open_check(page, stack, account, f"{WRONG_FIGURE} [TODO]")
    button(page, "Export").click()
    page.get_by_role("radio", name="For a client").check()
    button(page, "Word").click()
    expect(page.get_by_role("alert")).to_contain_text("Claim 1 is contradicted.")
    expect(page.get_by_role("alert")).to_contain_text("A placeholder remains")
    page.get_by_role("radio", name="For review").check()
    with page.expect_download() as download:
        button(page, "Word").click()
    assert WRONG_FIGURE in docx.Document(io.BytesIO(download.value.path().read_bytes())).paragraphs[0].text

    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Erase").click()
    for _ in ("at once", "after a reload"):
        expect(page.get_by_role("main")).to_contain_text("The content of this check was erased")
        expect(page.get_by_role("main")).not_to_contain_text("Refunds")
        expect(evidence(page)).to_contain_text("It records these verdicts.")
        page.reload()


def test_a_generated_answer_shows_and_exports_like_any_other(signed_in, stack, account):
    with ScriptedProvider() as provider:
        with pointed_at(stack):
            admin.set_gateway(account.name, {"base_url": provider.url, "model": MODEL})
        provider.script(claims((RIGHT, RIGHT, "kb-7"), (WRONG_FIGURE, "Refunds take 5 days.", "kb-7")))
        body = {"question": "What are the terms?", "sources": [POLICY], "options": RULES}
        request_id = account.http.post("/v1/answers", json=body, headers={"Prefer": "wait=60"}).json()["request_id"]
    signed_in.goto(f"{stack.url}/#/checks/{request_id}")
    expect(evidence(signed_in).locator("mark")).to_have_text(RIGHT)
    expect(evidence(signed_in).locator(".ledger li.good")).to_have_count(3)
    expect(signed_in.locator(".left-out")).to_contain_text(WRONG_FIGURE)
    exported = account.http.get(f"/v1/answers/{request_id}/export?mode=client").text
    assert "[^1]: Refunds" in exported and WRONG_FIGURE not in exported


def test_signing_in_by_hand_errors_and_a_revoked_key(page, stack, account):
    page.goto(stack.url)
    for link, cause in [(account.key[:40], "cut short: it has 40 of 63"), (f"uk_{'0' * 60}", "does not accept")]:
        page.goto(f"{stack.url}/#key={link}")
        expect(page.get_by_role("alert")).to_contain_text(cause)
    page.get_by_label("API key").fill("my password")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("not a key")
    page.get_by_label("API key").fill(f" {account.key} ")
    button(page, "Sign in").click()

    page.get_by_role("textbox", name="Answer").fill(RIGHT)
    button(page, "Check the answer").click()
    expect(page.get_by_role("alert")).to_contain_text("source")
    expect(page.get_by_role("textbox", name="Answer")).to_have_value(RIGHT)

    with pointed_at(stack):
        admin.revoke_key(account.key)
    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("alert")).to_contain_text("mistyped or revoked")


def test_the_report_is_one_file_with_the_same_views(page, tmp_path):
    rows, report = tmp_path / "rows.jsonl", tmp_path / "report.html"
    secret = {"metadata": {"customer": "not for the report"}}
    rows.write_bytes(json_lines([row(RIGHT, **secret), row(f"{ECHO} {WRONG_FIGURE}", id=MARKUP)]) + b"{broken\n")
    run = upheld("verify", str(rows), "--judge", "rules", "--html", str(report))
    assert "not for the report" not in report.read_text("utf-8"), run.stderr

    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator("tbody .badge")).to_have_text(["Allow", "Revise", "Not checked"])
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator(".claim-words").last).to_have_text(WRONG_FIGURE)
    expect(evidence(page).locator("mark")).to_have_text("Refunds take 5 days.")
    expect(evidence(page)).to_contain_text("no ledger entry")
    expect(page.locator("img")).to_have_count(0)
    assert fetched == [report.as_uri()]

    cut = tmp_path / "cut.html"
    cut.write_bytes(report.read_bytes()[:-120])
    page.goto(cut.as_uri())
    expect(page.get_by_role("alert")).to_contain_text("cut short")


def test_the_page_needs_no_key_and_serves_only_its_own_files(stack):
    with httpx.Client(base_url=stack.url, trust_env=False) as http:
        policy = http.get("/").headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert http.get("/page/app.js").headers["content-type"].startswith("text/javascript")
        assert http.get("/page/%2e%2e/routes.py").status_code == 404
