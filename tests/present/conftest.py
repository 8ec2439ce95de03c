"""Fixtures for the tests that open pages in a browser."""

from urllib.parse import urlencode

import pytest


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test on any console message, error, dialog or request."""
    from playwright.sync_api import expect

    expect.set_options(timeout=15_000)
    faults = []
    contexts = []

    def note_request(request):
        if not request.is_navigation_request():
            faults.append(request.url)

    def open_page(path, address=None, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", note_request)
        page.goto(path.as_uri() + (f"#{urlencode(address)}" if address else ""))
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def report(demo):
    return demo / "gallery/reports/simulated-appworld.html"


@pytest.fixture
def chromium_only(browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("only Chromium's driver can do this")
