"""Finding things on the page, and steps that several tests take."""

from contextlib import contextmanager

from page_cases import POLICY, RULES
from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def recommendation(page):
    return page.get_by_role("region", name="Recommendation").get_by_role("heading")


def evidence(page):
    return page.get_by_role("complementary", name="Evidence")


def open_check(page, stack, account, answer, sources=(POLICY,)):
    result = account.verify(answer, list(sources), options=RULES)
    page.goto(f"{stack.url}/#/checks/{result['request_id']}")
    expect(evidence(page)).to_contain_text("Ledger")
    return result


def textbox(page, name):
    return page.get_by_role("textbox", name=name)


def go(page, section):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=section).click()


@contextmanager
def asked(page, agree):
    """What is done inside must make the page ask a question."""
    page.once("dialog", lambda dialog: dialog.accept() if agree else dialog.dismiss())
    with page.expect_event("dialog"):
        yield


def fits_width(page):
    """Whether nothing has to be scrolled sideways."""
    frames = page.locator("html, .table-frame")
    return frames.evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)")
