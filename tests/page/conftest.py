"""A real browser, and a fresh profile for each test. It is Chromium, or Firefox with `TEST_BROWSER=firefox`."""

import os
import shutil

import pytest

BROWSER = os.environ.get("TEST_BROWSER", "chromium")
PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox", "firefox-esr")}
LAUNCH = {
    "chromium": {"args": ["--disable-gpu", "--disable-quic"]},
    # This channel drives a stock Firefox over WebDriver BiDi, in place of Playwright's patched build.
    "firefox": {"channel": "moz-firefox"},
}
PATIENCE_MS = 60_000


def pytest_configure(config):
    config.addinivalue_line("markers", "browser: drives a real browser")


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, no other test can start an event loop."""
    program = next(filter(None, map(shutil.which, PROGRAMS[BROWSER])), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{BROWSER} is not on PATH.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright[BROWSER].launch(executable_path=program, **LAUNCH[BROWSER])


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the content policy, or a request to another host."""
    faults = []

    def on_console(message):
        # The browser logs every 4xx, and some tests ask for one.
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def on_request(request):
        if not request.url.removeprefix("blob:").startswith(("http://127.0.0.1:", "file:")):
            faults.append(request.url)

    with browser.new_context(viewport={"width": 1280, "height": 900}) as profile:
        profile.set_default_timeout(PATIENCE_MS)
        opened = profile.new_page()
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", on_console)
        opened.on("request", on_request)
        yield opened
    assert faults == []


@pytest.fixture
def downloads():
    if BROWSER == "firefox":
        pytest.skip("Playwright is not told of a stock Firefox's downloads.")


@pytest.fixture
def signed_in(page, stack, account):
    page.goto(f"{stack.url}/#key={account.key}")
    return page
