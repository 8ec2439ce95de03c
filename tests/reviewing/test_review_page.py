"""The review page records only what the reviewer decided."""

import pytest
from playwright.sync_api import expect

import irt
from tests.reviewing.test_review import press, saved
from tests.support import matrix_of, write
from tests.support.quizzes import quiz

PHONE = {"viewport": {"width": 390, "height": 700}}


@pytest.fixture
def opened(browser, tmp_path):
    """Starts a review, and gives its page and the review."""
    started = []
    context = browser.new_context(**PHONE)

    def start(matrix=None, **options):
        started.append(irt.review(matrix or quiz(), tmp_path / "v.csv", reviewer="me", **options))
        page = context.new_page()
        page.goto(started[-1].url)
        press(page)
        return page, started[-1]

    yield start
    context.close()
    for review in started:
        review.close()


def test_a_double_press_decides_once_and_the_buttons_stay_put(opened):
    page, review = opened()
    places = [button.bounding_box() for button in page.locator(".actions button").all()]
    page.dblclick("#keep", delay=150)
    press(page)
    assert len(saved(review.path)) == 1
    page.keyboard.press("k")
    page.wait_for_function("() => document.querySelector('#status').textContent.includes('q01')")
    page.evaluate("document.querySelector('#keep').click()")  # as a second tap, which has no count
    press(page, "s")
    assert len(saved(review.path)) == 2
    assert [button.bounding_box() for button in page.locator(".actions button").all()] == places


@pytest.mark.parametrize(("opener", "field"), [("n", "#note"), ("c", "#new-key")])
def test_typing_straight_after_a_verdict_is_only_typing(opened, opener, field):
    page, review = opened()
    page.keyboard.type(f"k{opener}a bad kind of task, so drop it", delay=30)
    press(page)
    expect(page.locator(field)).to_have_value("a bad kind of task, so drop it")
    assert saved(review.path) == ["q00 keep me"]


def test_a_past_verdict_is_found_and_changed_after_a_restart(opened):
    page, review = opened()
    press(page, "k", "d", "k")
    page, review = opened()
    page.click("#find")
    expect(page.locator("#matches .tag")).to_have_text(["keep", "drop", "keep"])
    page.fill("#query", "Q01 drop")
    expect(page.locator("#found")).to_have_text("Found: 1 item.")
    page.click("#matches button")
    expect(page.locator("#item")).to_contain_text("You decided: drop.")
    press(page, "c")
    page.fill("#new-key", "D")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#status")).to_have_text("Saved: rekey q01 to D.")
    assert [row.split()[1] for row in saved(review.path)] == ["keep", "rekey", "keep"]


def test_a_search_shows_the_row_that_the_page_would_change(opened, tmp_path):
    write(tmp_path / "v.csv", "item,verdict,note,reviewer\nq05,,first look,\nq05,drop,vague,me\n")
    page, _ = opened()
    press(page, "f")
    expect(page.locator("#matches li")).to_have_text(["q05 dropvague Question 5?"])


def test_a_lost_reply_is_never_called_unsaved(opened):
    page, review = opened()
    page.evaluate(
        """() => {
        const real = fetch;
        window.toLose = 2;
        window.fetch = async (...given) => {
            const reply = await real(...given);
            if (window.toLose-- > 0) throw new TypeError("lost");
            return reply;
        };
    }"""
    )
    press(page, "d")
    expect(page.locator("#status")).to_contain_text("may or may not have been saved")
    page.evaluate("window.toLose = 1")
    press(page, "d")
    expect(page.locator("#status")).to_have_text("Saved: drop q00.")
    assert saved(review.path) == ["q00 drop me"]


def test_an_old_address_says_what_to_do(opened):
    page, review = opened()
    page.evaluate("history.replaceState(null, '', '/an-old-secret/')")
    press(page, "k")
    expect(page.locator("#status")).to_contain_text("a new one each time it starts")
    page.reload()
    expect(page.locator("body")).to_contain_text("Saved verdicts are safe")
    assert not saved(review.path)


def test_text_is_set_whole_and_a_key_without_answers_has_no_votes(opened):
    text = "Use `f` on $x^2$.\n" + "More.\n" * 200
    page, _ = opened(matrix_of([[1], [0]], text=[text], key=["4"]))
    expect(page.locator(".question code, .question math")).to_have_count(2)
    assert page.locator(".question").evaluate("box => box.scrollHeight <= box.clientHeight")
    expect(page.locator("li", has=page.locator(".key")).locator(".n")).to_have_count(0)


@pytest.mark.parametrize("words", ["bad key", "dubious task", "ambiguous"])
def test_words_typed_outside_a_field_decide_nothing(opened, words):
    page, review = opened()
    press(page, "k")
    page.keyboard.type(words, delay=60)
    press(page)
    expect(page.locator("#status")).to_contain_text("press n first")
    assert saved(review.path) == ["q00 keep me"]


def test_a_note_begun_straight_after_a_verdict_is_on_that_item(opened):
    page, review = opened()
    page.keyboard.type("dnvague")
    expect(page.locator("#status")).to_have_text("This note is on q00. Enter saves it.")
    press(page, "Enter", "k")
    assert saved(review.path) == ["q00 drop vague me", "q01 keep me"]


def test_a_typed_key_outlasts_a_second_press_and_enter_opens_a_find(opened):
    page, _ = opened()
    press(page, "f")
    page.keyboard.type("q02\n")
    expect(page.locator("#item .id")).to_have_text("q02")
    press(page, "c", "D")
    page.click("#change")
    press(page, "Enter")
    expect(page.locator("#status")).to_have_text("Saved: rekey q02 to D.")
