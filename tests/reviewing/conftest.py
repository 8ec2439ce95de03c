"""A fixture for the tests of the review page."""

import pytest

import irt
from tests.support.quizzes import quiz
from tests.support.reviews import ready


@pytest.fixture
def opened(browser, tmp_path):
    """Starts a review into v.csv, and gives its page and the review.

    The test fails on any error of the script, and on any request that leaves this machine.
    """
    from playwright.sync_api import expect

    expect.set_options(timeout=15_000)
    reviews = []
    contexts = []
    faults = []

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:")):
            faults.append(request.url)

    def start(matrix=None, size=(1200, 800), **options):
        reviews.append(
            irt.review(matrix or quiz(), tmp_path / "v.csv", **{"reviewer": "me"} | options)
        )
        contexts.append(browser.new_context(viewport={"width": size[0], "height": size[1]}))
        contexts[-1].on("weberror", lambda fault: faults.append(fault.error))
        contexts[-1].on("request", note_request)
        page = contexts[-1].new_page()
        page.goto(reviews[-1].url)
        ready(page)
        return page, reviews[-1]

    yield start
    for context in contexts:
        context.close()
    for review in reviews:
        review.close()
    assert not faults
