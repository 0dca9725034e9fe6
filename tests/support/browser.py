"""Opens pages in headless Chromium and Firefox."""

import os
from contextlib import contextmanager

import pytest

from tests.support.shared import need_program

DESKTOP = {"width": 1200, "height": 900}
PHONE = {"width": 390, "height": 844}
# No name resolves, and Firefox's own services, which would go on trying, are off.
_FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


@contextmanager
def chromium():
    program = need_program("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # No name resolves, so neither a page nor Chromium itself can reach the network.
        yield playwright.chromium.launch(executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@contextmanager
def firefox():
    """A Selenium driver of Debian's own build, which Playwright cannot drive."""
    program = need_program("firefox-esr")
    geckodriver = os.environ.get("HPC_INSIGHT_GECKODRIVER") or need_program("geckodriver")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.enable_bidi = True  # Only that makes a viewport narrower than a window.
    options.add_argument("-headless")
    for name, value in _FIREFOX_OFFLINE.items():
        options.set_preference(name, value)
    # With a path, Selenium downloads no driver. With this variable, Firefox would stop rather than leave loopback.
    service = webdriver.FirefoxService(geckodriver, env=os.environ | {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"})
    with webdriver.Firefox(options, service) as driver:
        yield driver


def faults_of(page, path):
    """A list that gets each console error, dialog and request for anything but the page at `path`."""
    faults = []
    own = (path.as_uri(), "data:", "blob:")
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    return faults


@pytest.fixture
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def open_page(browser):
    """A function from a file to its Playwright page. The test fails on a console error, a dialog or a request."""
    fault_lists = []

    def open_file(path):
        page = browser.new_page(viewport=DESKTOP)
        fault_lists.append(faults_of(page, path))
        page.goto(path.as_uri(), timeout=120_000)
        return page

    yield open_file
    assert not any(fault_lists), fault_lists
