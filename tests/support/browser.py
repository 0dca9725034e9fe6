"""Opens pages in headless Chromium."""

from contextlib import contextmanager

import pytest

from tests.support.shared import need_program


@contextmanager
def chromium():
    program = need_program("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # No name resolves, so neither a page nor Chromium itself can reach the network.
        yield playwright.chromium.launch(executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def open_page(browser):
    """A function from a file to its Playwright page. The test fails on a console error, a dialog or a request."""
    faults = []

    def open_file(path):
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        own = (path.as_uri(), "data:", "blob:")
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(path.as_uri(), timeout=120_000)
        return page

    yield open_file
    assert not faults
