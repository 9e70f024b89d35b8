"""Uploading batches, following them, and finding their rows."""

import gzip
import re

import pytest
from llm.scripted_provider import cooperative, status
from page_cases import LOST_SCOPE, MARKUP, RIGHT, WRONG_FIGURE, row
from page_steps import asked, button, evidence, fits_width, go, textbox
from playwright.sync_api import expect
from support.service import json_lines, paraphrased, upload

pytestmark = pytest.mark.browser


def upload_files(page, files):
    chosen = [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    page.get_by_label("Files of rows").set_input_files(chosen)
    button(page, "Upload and check").click()


def tray(page, name):
    return page.locator(".upload").filter(has_text=name)


def test_a_batch_is_charted_searched_and_filtered_and_the_address_keeps_the_place(signed_in):
    page = signed_in
    go(page, "Batches")
    good = [row(RIGHT, id=f"7{number}") for number in range(51)] + [row(RIGHT, id=7)]
    bad = [row(WRONG_FIGURE, id=MARKUP), row(RIGHT, id="between"), row(LOST_SCOPE, id="scope"), row(" ", id="blank")]
    upload_files(page, {"rows.jsonl.gz": gzip.compress(json_lines(good + bad))})
    expect(page.get_by_role("main")).to_contain_text("56 of 56 rows finished")
    expect(page.get_by_role("heading", level=1)).to_have_text("rows.jsonl.gz")
    expect(page.locator(".bar-count")).to_have_text(["53", "0", "0", "2", "1", "1", "1", "1"])
    expect(button(page, "Retry failed and partial rows")).to_have_count(0)
    links, batch = page.get_by_role("table").get_by_role("link"), page.url
    button(page, "Next page").click()
    page.reload()
    expect(links).to_have_count(6)
    page.get_by_role("searchbox").fill("7")
    expect(links.first).to_have_text("7")
    page.get_by_role("searchbox").fill("")
    page.get_by_role("combobox", name="Recommendation").select_option("failing")
    expect(links).to_have_text([MARKUP, "scope", "blank"])
    expect(page.get_by_role("table")).to_contain_text("Line 56")
    page.set_viewport_size({"width": 360, "height": 700})
    assert fits_width(page)

    links.first.click()
    expect(evidence(page).locator("mark")).to_have_text("Refunds take 5 days.")
    page.reload()
    button(page, "Next row").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("scope")
    page.get_by_role("link", name="Filtered rows").click()
    page.get_by_role("button", name="Wrong figure").click()
    expect(links).to_have_text([MARKUP])
    page.goto(f"{batch}/rows/99")
    expect(page.get_by_role("alert")).to_have_text("There is no row 99: the last is row 56.")

    with asked(page, agree=True):
        button(page, "Erase").click()
    expect(page.get_by_role("main")).to_contain_text("The content of this batch was erased")
    expect(links.first).to_have_text("Row 1")
    expect(page.get_by_role("main")).not_to_contain_text("rows.jsonl")


def test_each_file_becomes_one_batch_and_an_upload_never_moves_the_reader(signed_in, account):
    page, uploads = signed_in, re.compile(r"/v1/batches\?name")
    go(page, "Batches")
    page.get_by_role("combobox", name="Judge").select_option("rules")
    table = f"answer,sources\n{RIGHT},{RIGHT}\n".encode()
    files = {"plain.csv": table, "packed.csv.gz": gzip.compress(table), "bad.jsonl": json_lines([row(" ")])}
    upload_files(page, {"empty.jsonl": b"", **files})
    expect(tray(page, "empty.jsonl")).to_contain_text("This file is empty.")
    listed = page.locator("tbody td:nth-child(-n+2)")
    expect(listed).to_have_text(["bad.jsonl", "No row checked", "packed.csv.gz", "Finished", "plain.csv", "Finished"])

    page.get_by_text("Column names and encoding").click()
    textbox(page, "Answer column").fill("Réplique")
    textbox(page, "Encoding").fill("cp1252")
    upload_files(page, {"own.csv": table.decode().replace("answer", "Réplique").encode("cp1252")})
    expect(page.locator("tbody .badge")).to_have_text(["Allow"])
    go(page, "Batches")
    page.get_by_role("combobox", name="Judge").select_option("rules")

    def lose_the_reply(route):
        sent = {"Idempotency-Key": route.request.headers["idempotency-key"]}
        account.http.post(route.request.url, content=table, headers=sent).raise_for_status()
        route.abort()

    page.route(uploads, lose_the_reply, times=1)
    upload_files(page, {"lost.csv": table})
    expect(tray(page, "lost.csv")).to_contain_text("cannot be reached")
    page.reload()
    held = []
    page.route(uploads, lambda route: held.append(route))
    page.get_by_role("combobox", name="Judge").select_option("rules")
    upload_files(page, {"lost.csv": table})
    expect(tray(page, "lost.csv").get_by_role("progressbar")).to_be_visible()
    go(page, "New check")
    textbox(page, "Answer").fill("Typing")
    held[0].continue_()
    expect(tray(page, "lost.csv")).to_contain_text("Open the batch")
    expect(textbox(page, "Answer")).to_be_focused()
    assert [batch["name"] for batch in account.http.get("/v1/batches").json()["items"]].count("lost.csv") == 1


@pytest.mark.usefixtures("downloads")
def test_a_running_batch_stays_usable_and_can_be_cancelled_resumed_and_retried(page, stack, llm_account, provider):
    account, main = llm_account(stack), page.get_by_role("main")
    provider.fallback = provider.held
    url = upload(account, [row(RIGHT), paraphrased(1, judge="llm"), row(WRONG_FIGURE)], name="night.jsonl")
    page.goto(f"{stack.url}/#key={account.key}")
    go(page, "Batches")
    expect(page.locator("tbody td:nth-child(-n+3)")).to_have_text(["night.jsonl", "Checking", "2 of 3"])
    page.get_by_role("link", name="night.jsonl").click()

    def wait_for_a_poll():
        page.wait_for_event("response", lambda response: response.url.endswith("/results?offset=1"))
        page.wait_for_timeout(200)

    page.get_by_role("searchbox").click()
    wait_for_a_poll()
    expect(page.get_by_role("searchbox")).to_be_focused()
    button(page, "Results so far").hover()
    page.mouse.down()
    wait_for_a_poll()
    with page.expect_download() as download:
        page.mouse.up()
    assert download.value.suggested_filename == "night.partial-results.jsonl"

    page.route("**/cancel", lambda route: route.fulfill(status=503, json={"detail": "Not now."}), times=1)
    with asked(page, agree=True):
        button(page, "Cancel").click()
    wait_for_a_poll()
    expect(page.get_by_role("alert")).to_have_text("Not now.")
    page.get_by_role("link", name="1", exact=True).click()
    expect(main).to_contain_text("Row 1 of 3, 1 ready")
    account.http.post(f"{url}/cancel")
    expect(button(page, "Next row")).to_be_enabled()
    page.get_by_role("link", name="All rows").click()
    page.get_by_role("combobox", name="Recommendation").select_option("failing")
    expect(page.locator("tbody .badge")).to_have_text(["Revise"])
    expect(page.locator(".progress")).to_contain_text("Cancelled2 of 3 rows finished, 1 cancelled")

    provider.fallback = status(401)
    button(page, "Resume").click()
    expect(main).to_contain_text("1 row not fully checked")
    provider.fallback = cooperative
    button(page, "Retry failed and partial rows").click()
    expect(page.locator(".progress")).to_contain_text("Finished3 of 3 rows finished")
    expect(page.locator(".bar-count").first).to_have_text("2")
