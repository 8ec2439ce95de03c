"""An item's results test by test, in a report's details."""

import pytest
from playwright.sync_api import expect

import irt
from tests.support.programs import programs


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """60 subjects on 90 tests, and one that did not compile.

    The last 17 give wrong answers on tests 85 to 90, and s00 crashes on the first six.
    """
    results = {f"s{k:02}": [True] * 84 + [k < 43] * 6 for k in range(60)}
    results["s00"] = ["crash"] * 6 + [True] * 84
    matrix = programs(results, unlisted=["uncompiled"])
    return irt.report(matrix, tmp_path_factory.mktemp("crowded") / "r.html")


def test_the_selected_attempt_is_marked_under_the_tests_numbers(visit, crowded):
    page = visit(crowded, {"item": "p", "subject": "s59"})
    expect(page.locator(".failed-tests")).to_have_text(
        "It fails 6 of 90 tests: 85, 86, 87, 88, 89 and 90."
    )
    marked = page.locator(".grid-of-tests [aria-current]")
    expect(marked.locator("th")).to_have_text("s59")
    heading = page.locator(".grid-of-tests .chosen")
    expect(heading).to_have_text("85")
    for seen in (heading, marked.locator("th"), marked.locator(".fail").first):
        expect(seen).to_be_in_viewport()

    place = heading.bounding_box()
    assert marked.bounding_box()["y"] == pytest.approx(place["y"] + place["height"], abs=2)
    page.locator(".grid-of-tests").evaluate("box => (box.scrollTop = 9999)")
    assert heading.bounding_box()["y"] == pytest.approx(place["y"], abs=1)


def test_the_most_failed_tests_count_failures_with_no_recorded_cause(visit, crowded):
    page = visit(crowded, {"item": "p"})
    expect(page.locator(".most-failed")).to_have_text(
        "The most failed tests are 85 (17 failures), 86 (17), 87 (17), 88 (17), 89 (17) and "
        "90 (17)."
    )
    expect(page.locator(".test-card")).to_contain_text("17 attempts did not give the expected")


def test_every_test_and_every_attempt_can_be_reached(visit, crowded):
    page = visit(crowded, {"item": "p"})
    expect(page.locator(".grid-of-tests thead th")).to_have_count(1 + 90)
    page.get_by_role("button", name="Show all 61 attempts").click()
    rows = page.locator(".grid-of-tests tbody tr")
    expect(rows).to_have_count(61)
    expect(rows.last.locator("bdi")).to_have_text(["uncompiled", "compile error"])


def test_a_tests_details_open_by_the_keyboard_and_by_a_tap(visit, crowded):
    page = visit(crowded, {"item": "p"})
    page.locator(".tests select").press("Home")
    expect(page.locator(".test-card pre")).to_have_text(["1", "2"])
    expect(page.locator(".test-card .failure")).to_have_text("1 attempt failed: runtime errors00")
    page.locator(".grid-of-tests tbody td").nth(2).click()
    expect(page.locator(".test-card pre")).to_have_text(["3", "6"])


def test_an_item_with_one_test_has_its_card_and_no_grid(visit, crowded):
    page = visit(crowded, {"item": "single"})
    expect(page.locator(".test-card")).to_contain_text("No attempt fails this test.")
    expect(page.locator(".grid-of-tests, .tests select")).to_have_count(0)


def test_trials_have_a_row_each_and_the_review_page_has_the_same_grid(visit, browser, tmp_path):
    results = {("a", 1): [True, "7"], ("a", 2): [True, True], ("a", 3): ["0", "7"], "b": [True] * 2}
    matrix = programs(results)
    page = visit(irt.report(matrix, tmp_path / "r.html"), {"item": "p"})
    rows = sorted(page.locator(".grid-of-tests tbody tr").all_text_contents())
    assert rows == ["a (trial 1)✓×", "a (trial 2)✓✓", "a (trial 3)××", "b✓✓"]
    card = page.locator(".test-card").text_content()
    assert "2 attempts gave7a (trial 1) and a (trial 3)" in card

    with irt.review(matrix, tmp_path / "v.csv") as review, browser.new_page() as review_page:
        review_page.goto(review.url)
        expect(review_page.locator(".test-card")).to_have_text(card)
        assert sorted(review_page.locator(".tests tbody tr").all_text_contents()) == rows

    page.locator("#details .subjects").get_by_role("button", name="a", exact=True).click()
    expect(page.locator(".grid-of-tests [aria-current]")).to_have_count(3)
    expect(page.locator(".failed-tests")).to_have_text(
        ["It fails 1 of 2 tests: 2.", "It fails all 2 tests."]
    )
