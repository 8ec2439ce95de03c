"""What the review page shows of an item: its text, its tests, and the judges' opinions."""

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import irt
from tests.support import matrix_of
from tests.support.programs import programs
from tests.support.quizzes import HOSTILE, quiz
from tests.support.reviews import open_item, saved, type_in

# Nobody passes test 3, and d also fails test 2.
NEAR_MISSES = {
    "a": [True, True, "9", True],
    "b": [True, True, "9", True],
    "c": [True, True, "", True],
    "d": [True, "crash", "9", True],
    "e": [True, True, HOSTILE, True],
}


def judges(n_doubting, n_trusting):
    doubt = {"flawed": 0.9, "kind": "wrong_key", "suggested_key": "B", "reason": "It is south."}
    trust = {"flawed": 0.3, "kind": "none", "suggested_key": "", "reason": "It is fine."}
    table = pd.DataFrame([doubt] * n_doubting + [trust] * n_trusting)
    return table.assign(item="q00", judge=[f"j{k}" for k in table.index])


def test_text_stays_text_and_votes_are_counted(opened):
    page, _ = opened()
    expect(page.locator(".question")).to_contain_text(HOSTILE)
    expect(page.locator(".answers li", has_text="south").locator(".n")).to_have_text("12")


def test_text_is_set_whole_and_a_key_without_answers_has_no_votes(opened):
    text = "Use `f` on $x^2$.\n" + "More.\n" * 200
    page, _ = opened(matrix_of([[1], [0]], text=[text], key=["4"]))
    expect(page.locator(".question code, .question math")).to_have_count(2)
    assert page.locator(".question").evaluate("box => box.scrollHeight <= box.clientHeight")
    expect(page.locator("li", has=page.locator(".key")).locator(".n")).to_have_count(0)


def test_the_failing_test_shows_its_input_and_what_was_expected_and_given(opened):
    page, _ = opened(programs(NEAR_MISSES, text="A long statement.\n" * 80))
    card = page.locator(".test-card")
    expect(card.locator("figcaption")).to_have_text(
        ["Input", "Expected output", "3 attempts gave", "1 attempt gave"]
    )
    expect(card.locator("pre")).to_have_text(["3", "6", "9", HOSTILE])
    expect(card).to_contain_text("1 attempt gave no output.")
    expect(card.locator("pre").nth(2)).to_be_in_viewport()


def test_a_test_is_dropped_and_keeping_the_item_afterwards_contradicts_nothing(opened, tmp_path):
    matrix = programs(NEAR_MISSES)
    page, review = opened(matrix)
    type_in(page, "5")
    expect(page.locator("#test")).to_have_value("3")
    type_in(page, "\n")
    expect(page.locator("#status")).to_have_text("Saved “drop test 3” for p.")
    first = irt.revise(matrix, review.path)
    assert first.wide()["p"].tolist() == [1, 1, 1, 0, 1]

    review.path.unlink()
    page, review = opened(first)
    open_item(page, "p")
    expect(page.locator("#item")).to_contain_text("revised (test 3 dropped)")
    type_in(page, "1\n")
    page.goto(irt.report(irt.revise(first, review.path), tmp_path / "r.html").as_uri())
    expect(page.locator("#errata [data-heading=Change] bdi")).to_have_text(
        ["Change", "test 3 dropped", "kept as revision 1 left it"]
    )
    expect(page.locator(".version")).to_contain_text(
        "not the original benchmark, but revision 2. The verdicts so far come to 1 test dropped."
    )
    expect(page.locator(".version")).to_be_in_viewport()


def test_what_a_revision_has_applied_stays_in_the_file(opened):
    matrix = programs(NEAR_MISSES)
    page, review = opened(matrix)
    type_in(page, "5\n")
    page, review = opened(irt.revise(matrix, review.path))
    open_item(page, "p")
    type_in(page, "1\n")
    assert saved(review.path) == ["p drop me 3"]
    open_item(page, "p")
    page.locator(".tests select").press("End")  # The keys still work from the menu of tests.
    type_in(page, "52 4\n")
    assert saved(review.path) == ["p drop me 3 | 2 | 4"]


@pytest.mark.parametrize(
    ("item", "text", "why"),
    [("p", "If there are several, print any.", "needs a checker"), ("single", "", "only one test")],
)
def test_no_test_is_offered_for_dropping_where_that_is_no_remedy(opened, item, text, why):
    page, review = opened(programs(NEAR_MISSES, text))
    open_item(page, item)
    expect(page.locator("#trim")).to_be_disabled()
    type_in(page, "5\n")
    expect(page.locator("#status")).to_contain_text(why)
    assert not saved(review.path)


def test_many_opinions_are_summed_up_here_and_in_the_report(opened, tmp_path):
    summary = (
        "18 of the 27 model judges think that it is flawed. On average they put the chance of a "
        'flaw at 70%. They call the flaw "wrong key" (18 judges). As its key they suggest "B" (18 '
        "judges)."
    )
    page, _ = opened(opinions=judges(18, 9))
    expect(page.locator(".opinion:visible")).to_have_text(f"model-labelled {summary}")
    page.get_by_text("27 model judges' opinions").click()
    expect(page.locator(".opinions .opinion:visible")).to_have_count(27)

    page.goto(
        irt.report(quiz(), tmp_path / "r.html", opinions=judges(18, 9)).as_uri() + "#item=q00"
    )
    for place in ("#details", "#suspects"):
        expect(page.locator(place)).to_contain_text(summary)
        assert "It is south" not in page.inner_text(place)


@pytest.mark.parametrize("kind", ["quiz", "programs"])
def test_the_page_fits_a_phone_and_axe_finds_no_fault(opened, kind):
    wide_grid = {f"{'long-name-' * 6}{k}": [True] * 50 + ["x" * 300] for k in range(5)}
    matrix = quiz() if kind == "quiz" else programs(wide_grid)
    page, _ = opened(matrix, size=(340, 640))
    page.click("#change" if kind == "quiz" else "#trim")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.locator("#desk").bounding_box()["height"] < 640 / 3
    for control in page.locator("#desk :is(button, input):visible").all():
        expect(control).to_be_in_viewport(ratio=1)
    faults = Axe().run(page).response["violations"]
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == []
