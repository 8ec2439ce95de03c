"""The review page records only what the reviewer meant, and loses none of it."""

import pytest
from playwright.sync_api import expect

import irt
from tests.support import write
from tests.support.quizzes import quiz
from tests.support.reviews import SKIP, UNDO, open_item, ready, saved, type_in


def status(page):
    return page.locator("#status")


def test_a_key_chooses_a_verdict_and_enter_records_it_with_the_note(opened):
    page, review = opened()
    type_in(page, "3")
    expect(page.locator("[aria-pressed=true]")).to_have_text("3 Rekey to B")
    expect(status(page)).to_have_text("Save will record “rekey to B” for q00.")
    assert saved(review.path) == []
    type_in(page, "\n" + "2so vague\n")
    assert saved(review.path) == ["q00 rekey B me", "q01 drop so vague me"]
    expect(status(page)).to_have_text("Saved “drop” for q01.")
    expect(page.locator("#progress")).to_contain_text("2 of the last 2 flawed")


@pytest.mark.parametrize(
    "words",
    [
        "answer is ambiguous",
        "add a figure",
        "keep",
        "2 are right",
        "3.5 too",
        "1/2",
        "4 or 5",
        "2nd one",
        "4th too",
    ],
)
def test_words_typed_outside_a_field_are_a_note_and_never_a_verdict(opened, words):
    page, review = opened()
    type_in(page, words)
    assert saved(review.path) == []
    type_in(page, "\n")
    assert saved(review.path) == [f"q00 {words} me"]
    expect(page.locator("h2 .id")).to_have_text("q00")


@pytest.mark.parametrize(
    ("keys", "row"),
    [
        ("21\n", "keep"),
        ("1x\b2\n", "drop"),
        ("2stuck\n", "drop stuck"),
        ("4a\n", "rekey A"),
        ("4B\tsouth\n", "rekey B south"),
        ("2bad question\n", "drop bad question"),
        ("key is wrong\n3\n", "rekey B key is wrong"),
    ],
)
def test_what_follows_a_digit_is_its_key_its_note_or_a_change_of_mind(opened, keys, row):
    page, review = opened()
    type_in(page, keys)
    assert saved(review.path) == [f"q00 {row} me"]


def test_a_note_typed_a_while_after_a_verdict_is_on_the_same_item(opened):
    page, review = opened()
    type_in(page, "2")
    page.wait_for_timeout(800)
    type_in(page, "vague\n")
    page.click("#keep")
    type_in(page, "as is\n")
    assert saved(review.path) == ["q00 drop vague me", "q01 keep as is me"]


def test_escape_takes_back_a_choice_and_closes_the_search(opened):
    page, review = opened()
    type_in(page, "2")
    page.keyboard.press("Escape")
    type_in(page, "\n/q0")
    page.keyboard.press("Escape")
    expect(page.locator("#finder")).to_be_hidden()
    assert saved(review.path) == []


def test_a_change_to_an_applied_key_can_be_undone(opened):
    page, review = opened()
    type_in(page, "3\n")
    page, review = opened(irt.revise(quiz(), review.path))
    open_item(page, "q00")
    type_in(page, "1")
    expect(status(page)).to_contain_text("Save will leave that as it is.")
    type_in(page, f"2\n{UNDO}")
    assert saved(review.path) == ["q00 rekey B me"]


def test_keys_that_come_before_the_next_item_are_refused_aloud(opened):
    page, review = opened()
    page.evaluate(
        """() => {
        const real = fetch;
        const gate = new Promise((resolve) => (window.openGate = resolve));
        window.fetch = (...given) => gate.then(() => real(...given));
    }"""
    )
    page.keyboard.type("1\n2\n")
    page.evaluate("openGate()")
    expect(status(page)).to_have_text(
        "Saved “keep” for q00. Keys that came meanwhile were ignored."
    )
    assert saved(review.path) == ["q00 keep me"]


def test_quick_clicks_all_count_but_a_double_one_decides_once(opened):
    page, review = opened()
    places = [button.bounding_box() for button in page.locator("#desk button").all()]
    for _ in range(3):
        page.click("#keep")
        page.dblclick("#save")
        ready(page)
    assert len(saved(review.path)) == 3
    type_in(page, "\n\n")
    assert len(saved(review.path)) == 3
    assert [button.bounding_box() for button in page.locator("#desk button").all()] == places


@pytest.mark.parametrize("leave", ["#skip", "#find"])
def test_a_note_on_an_undecided_item_is_saved_on_leaving_it(opened, leave):
    page, review = opened()
    type_in(page, "look again")
    if leave == "#skip":
        page.click(leave)
    else:
        open_item(page, "q07")
    ready(page)
    assert saved(review.path) == ["q00 look again me"]
    open_item(page, "q00")
    expect(page.locator("#note")).to_have_value("look again")


def test_an_unsaved_note_outlasts_an_undo(opened):
    page, review = opened()
    type_in(page, "1\nhalf a thought")
    page.click("#undo")
    type_in(page, "2\n")
    expect(page.locator("#note")).to_have_value("half a thought")
    assert saved(review.path) == ["q00 drop me"]


def test_undo_names_each_step_and_leaves_no_row_behind(opened):
    page, review = opened()
    untouched = review.path.read_bytes()
    type_in(page, "3\n" + SKIP)
    open_item(page, "q00")
    type_in(page, "2\n")
    open_item(page, "q05")
    type_in(page, "odd\n")
    for report in (
        "Undid the note on q05.",
        "Undid “drop” for q00. It is “rekey to B” again.",
        "Undid the skip of q01.",
        "Undid “rekey to B” for q00.",
    ):
        type_in(page, UNDO)
        expect(status(page)).to_have_text(report)
    assert review.path.read_bytes() == untouched
    expect(page.locator("#undo")).to_be_disabled()


def test_skips_and_steps_outlast_a_reload(opened):
    page, review = opened()
    type_in(page, "1\n" + SKIP)
    page.reload()
    ready(page)
    assert page.inner_text("h2 .id") != "q01"
    type_in(page, UNDO + UNDO)
    assert saved(review.path) == []


def test_a_typed_key_is_checked_and_can_be_corrected(opened):
    page, review = opened()
    type_in(page, "4\n")
    expect(page.locator("#new-key")).to_be_focused()
    type_in(page, "F\n")
    expect(status(page)).to_contain_text("Give one of A, B, C or D")
    page.keyboard.press("Backspace")
    type_in(page, "a|c\n")
    assert saved(review.path) == ["q00 rekey A | C me"]


def test_a_past_verdict_is_found_and_changed_after_a_restart(opened):
    page, review = opened()
    type_in(page, "1\n2\n1\n")
    page, review = opened()
    type_in(page, "/")
    expect(page.locator("#matches .tag")).to_have_text(["keep", "drop", "keep"])
    page.fill("#query", "Q01 drop")
    expect(page.locator("#found")).to_have_text("Found 1 item.")
    page.click("#matches button")
    expect(page.locator("#item")).to_contain_text("You decided “drop”.")
    expect(page.locator("[aria-pressed=true]")).to_have_id("drop")
    ready(page)
    page.click("#change")
    type_in(page, "D\n")
    assert [row.split()[1] for row in saved(review.path)] == ["keep", "rekey", "keep"]


def test_a_search_shows_the_row_that_the_page_would_change(opened, tmp_path):
    write(tmp_path / "v.csv", "item,verdict,note,reviewer\nq05,,first look,\nq05,drop,vague,me\n")
    page, _ = opened()
    page.click("#find")
    expect(page.locator("#matches li")).to_have_text(["q05 drop“vague” Question 5?"])


def test_other_reviewers_verdicts_are_shown_and_left_alone(opened, tmp_path):
    write(tmp_path / "v.csv", "item,verdict,note,reviewer\nq00,drop,vague,ann\n")
    page, review = opened(verdicts=write(tmp_path / "o.csv", "item,verdict,reviewer\nq03,keep,bo"))
    page.click("#find")
    expect(page.locator("#matches .tag")).to_have_text(["drop (ann)", "keep (bo)"])
    page.locator("#matches button").first.click()
    expect(page.locator("#item")).to_contain_text("ann decided “drop”, and noted: vague")
    type_in(page, "1\n")
    open_item(page, "q00")
    expect(page.locator("#item")).to_contain_text("The reviewers disagree")
    expect(page.locator("#progress")).to_contain_text("1 in dispute")
    assert saved(review.path) == ["q00 drop vague ann", "q00 keep me"]


@pytest.mark.parametrize("row", ["q05,Drop,,,", "q05, DROP ,NA,NA,NA"])
def test_a_verdict_as_people_type_it_takes_a_note_and_an_undo(opened, tmp_path, row):
    write(tmp_path / "v.csv", f"item,verdict,new_key,note,reviewer\n{row}\n")
    page, review = opened()
    open_item(page, "q05")
    type_in(page, "vague\n")
    expect(status(page)).to_have_text("Saved the note on q05.")
    assert saved(review.path) == ["q05 drop vague me"]
    type_in(page, UNDO)
    assert saved(review.path) == ["q05 drop me"]


def test_an_unknown_verdict_is_named_and_the_page_recovers(opened):
    page, review = opened()
    write(review.path, "item,verdict\nq05,maybe\n")
    page.reload()
    expect(status(page)).to_contain_text('the verdict on q05 is "maybe". Write keep, rekey or drop')
    type_in(page, "1\nsome words\n")
    assert saved(review.path) == ["q05 maybe"]
    write(review.path, "item,verdict\nq05,drop\n")
    page.click("#again")
    expect(page.locator("h2 .id")).to_have_text("q00")


def test_a_second_tab_and_edits_to_the_file_lose_nothing(opened):
    first, review = opened()
    second, _ = opened()
    type_in(first, "2\n")
    type_in(second, "1my note\n")
    expect(status(second)).to_contain_text("Nothing was saved")
    expect(second.locator("#note")).to_have_value("my note")
    write(review.path, "Item;Verdict;Mine\nq00;drop;007\nq20;keep;NA\n")
    type_in(first, "1\n")
    assert review.path.read_text("utf-8-sig").splitlines() == [
        "Item,Verdict,Mine,new_key,note,reviewer",
        "q00,drop,007,,,",
        "q20,keep,NA,,,",
        "q01,keep,,,,me",
    ]


def test_the_page_never_claims_what_it_could_not_save(opened):
    page, review = opened()
    review.close()
    type_in(page, "1\n")
    expect(status(page)).to_contain_text("may or may not have been saved")
    assert not saved(review.path)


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
    type_in(page, "2\n")
    expect(status(page)).to_contain_text("may or may not have been saved")
    page.evaluate("window.toLose = 1")
    type_in(page, "\n")
    expect(status(page)).to_have_text("Saved “drop” for q00.")
    assert saved(review.path) == ["q00 drop me"]


def test_an_old_address_says_what_to_do(opened):
    page, review = opened()
    page.evaluate("history.replaceState(null, '', '/an-old-secret/')")
    type_in(page, "1\n")
    expect(status(page)).to_contain_text("a new one each time it starts")
    page.reload()
    expect(page.locator("body")).to_contain_text("Saved verdicts are safe")
    assert not saved(review.path)
