"""The report's matrix and details, in real browsers."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import irt
from tests.support import long, matrix_of, with_trials

HOSTILE = "</script><img src=x onerror=alert(1)>{{ 7 * 7 }} ${1} <!-- \u202eשלום & #?="


def near_top_right(page):
    return {"x": page.locator("#picture").bounding_box()["width"] - 2.2, "y": 25}


def votes_on(page):
    return [
        {
            "label": line.locator(".label").text_content(),
            "text": line.locator(".said").text_content(),
            "votes": line.locator(".n").text_content(),
            "is_key": line.locator(".key").count() == 1,
        }
        for line in page.locator(".answers li").all()
    ]


def test_hover_and_click_name_the_cell_and_keep_it_in_the_address(visit, report, agents):
    page = visit(report)
    best = irt.rank(agents).index[0]
    page.locator("#picture").hover(position=near_top_right(page))
    expect(page.locator("#tooltip strong")).to_have_text(best)
    item = page.locator("#tooltip .id").inner_text()
    assert agents.wide()[item].sum() == 0
    page.locator("#picture").click(position=near_top_right(page))
    for text in (agents.items.loc[item, "text"], "unsolved", "incorrect", "difficulty"):
        expect(page.locator("#details")).to_contain_text(text)
    assert page.url.endswith(f"#subject={best}&item={item}")


def test_a_deep_link_restores_the_filters_and_the_cell(visit, report, agents):
    wide = agents.wide()
    tier = agents.where(tier=2)
    item = tier.items.index[wide[tier.items.index].sum() == 5][0]
    page = visit(report, {"tier": 2, "subject": wide[item].idxmax(), "item": item})
    expect(page.locator("#showing")).to_have_text(f"{len(tier.items)} of 585 items")
    expect(page.locator("#details")).to_contain_text("Solved by 5 of 18 subjects")
    expect(page.locator("#details .attempts li")).to_have_text("correct, score 100%")
    expect(page.locator("#marker")).to_be_in_viewport()


def test_filters_search_and_zoom(visit, report):
    page = visit(report)
    page.select_option("[name=split]", "test_normal")
    expect(page.locator("#showing")).to_have_text("168 of 585 items")
    page.click("#zoom-in")
    expect(page.locator("#showing")).to_contain_text("84 in view")
    page.select_option("[name=split]", "")
    page.select_option("[name=finding]", "inverted")
    expect(page.locator("#showing")).to_have_text("6 of 585 items")
    page.select_option("[name=finding]", "")
    page.fill("[name=q]", "585. task SIMULATED")
    expect(page.locator("#showing")).to_have_text("1 of 585 items")
    page.fill("[name=q]", "nothing like it")
    expect(page.locator("#showing")).to_have_text("No item matches.")


def test_the_keyboard_moves_through_the_chosen_order(visit, report, agents):
    page = visit(report)
    page.select_option("[name=sort]", "suspicion")
    page.locator("#picture").press("ArrowRight")
    assert irt.audit(agents).loc[page.locator("#details h2 .id").inner_text(), "suspicion"] > 0.99
    page.locator("#picture").press("ArrowDown")
    expect(page.locator("#details h3").first).to_have_text(irt.rank(agents).index[1])
    page.locator("#picture").press("Escape")
    expect(page.locator("#details")).to_be_hidden()


def test_figures_order_and_counts_follow_the_filters(visit, report, agents):
    page = visit(report, {"tier": 3, "split": "test_normal"})
    part = agents.where(tier=3, split="test_normal")
    rows = [row.split() for row in page.locator("#picture li").all_text_contents()]
    accuracy = part.wide().mean(axis=1)
    assert dict(rows) == accuracy.map("{:.1%}".format).to_dict()
    assert accuracy[[name for name, _ in rows]].is_monotonic_decreasing
    n_unsolved = (part.wide().sum() == 0).sum()
    expect(page.locator("option[value=unsolved]")).to_have_text(f"unsolved ({n_unsolved})")
    page.fill("[name=who]", rows[0][0])
    page.locator("#picture").press("Enter")
    expect(page.locator("#details dl div").first).to_have_text("solve rate of these subjects100%")


def test_items_and_subjects_are_searched_apart_and_loosely(visit, tmp_path):
    matrix = matrix_of(
        np.tri(3),
        text=["The writer’s\u00a0first  café", "Another", "A third"],
        choices=['["x"]', '["a zebra", "y"]', '["z"]'],
    ).rename({"s0000": "writer_palmyra"})
    page = visit(irt.report(matrix, tmp_path / "r.html"))
    for query in ("writer", "cafe WRITER'S first", "zebra"):
        page.fill("[name=q]", query)
        expect(page.locator("#showing")).to_have_text("1 of 3 items")
    page.fill("[name=who]", "writer")
    expect(page.locator("#showing")).to_have_text("1 of 3 items, 1 of 3 subjects")


@pytest.mark.parametrize(
    ("choices", "key", "answers"),
    [
        ('["red", "two\\nlines", "blue", "B"]', "A | C", ["(a)", "A.", "Red", "B", "c", "none"]),
        ('["one", "two"]', "1", ["two", "0", "1.0"]),
        (None, "18", ["18.0", "18", "18", "17", "17.", "Straße", "STRASSE"]),
        (None, "5", ["4", "4", "6"]),
    ],
    ids=["letters", "numbers", "free answers", "a key that none gave"],
)
def test_details_have_the_votes_of_the_review_page(visit, browser, tmp_path, choices, key, answers):
    rows = [(f"s{k}", "q", 0, answer) for k, answer in enumerate([*answers, None])]
    items = pd.DataFrame({"text": "Which?", "choices": choices, "key": key}, ["q"])
    matrix = long(*rows, columns=("subject", "item", "response", "answer"), items=items)
    with irt.review(matrix, tmp_path / "v.csv") as review, browser.new_page() as review_page:
        review_page.goto(review.url)
        review_page.wait_for_selector("body[data-ready]")
        *votes_in_review, unanswered = votes_on(review_page)
    assert unanswered == {"label": "", "text": "failed", "votes": "1", "is_key": False}

    page = visit(irt.report(matrix, tmp_path / "r.html"), {"item": "q"})
    expect(page.locator("#details .voters")).to_have_text(
        f"{len(answers)} answers in all. 1 other attempt had no answer."
    )
    assert votes_on(page) == votes_in_review
    assert "18.0" not in [line["text"] for line in votes_in_review]
    page.fill("[name=who]", "s0")
    expect(page.locator("#details .voters")).to_have_text("1 answer in all, from these subjects.")


def test_details_and_the_review_page_show_confidence_and_link_only_to_the_web(
    visit, browser, tmp_path
):
    rows = [
        ("a", "q", 0, "C", 0.99999, 0.002, 'https://x.test/a?"b"'),
        ("b", "q", 1, "D", 0.5, 0.5, "javascript:alert(1)"),
    ]
    names = ("subject", "item", "response", "answer", "confidence", "key_probability", "url")
    matrix = long(*rows, columns=names)
    with irt.review(matrix, tmp_path / "v.csv") as review, browser.new_page() as review_page:
        review_page.goto(review.url)
        expect(review_page.locator(".particulars li")).to_have_text(
            [
                "b: D, with 50.0% confidence",
                "a: C, with >99.9% confidence (0.2% for the key) Transcript ↗",
            ]
        )
        expect(review_page.locator(".particulars a")).to_have_attribute("href", rows[0][-1])

    path = irt.report(matrix, tmp_path / "r.html", include_protected=True)
    page = visit(path, {"subject": "a", "item": "q"})
    expect(page.locator(".attempts li")).to_have_text(
        "incorrect, answered “C”, with >99.9% confidence (0.2% for the key) Transcript ↗"
    )
    expect(page.locator(".attempts a")).to_have_attribute("href", rows[0][-1])
    page = visit(path, {"subject": "b", "item": "q"})
    expect(page.locator(".attempts li")).to_have_text(
        "correct, answered “D”, with 50.0% confidence"
    )


def test_counts_show_no_order_of_trials(visit, tmp_path):
    for outcomes, n_lines in (([1, 1, 1, 1, 0], 0), ([1, 0, 1, 1, 1], 5)):
        path = irt.report(with_trials(np.array([[outcomes]])), tmp_path / f"{n_lines}.html")
        page = visit(path, {"subject": "s0000", "item": "q0000"})
        expect(page.locator(".attempts p")).to_have_text("4 of 5 trials correct")
        expect(page.locator(".attempts li")).to_have_count(n_lines)


@pytest.mark.parametrize("size", [(1300, 800), (390, 700)], ids=["wide", "phone"])
def test_details_stay_beside_what_was_clicked_and_back_returns(visit, report, size):
    page = visit(report, viewport=dict(zip(("width", "height"), size, strict=True)))
    links = page.locator("#suspects tbody a")
    links.nth(1).scroll_into_view_if_needed()
    links.nth(1).click()
    for k, action in ((1, "#next"), (2, "#previous")):
        expect(page.locator("#details h2 .id")).to_have_text(links.nth(k).inner_text())
        expect(page.locator("#details h2")).to_be_in_viewport()
        link = links.nth(k).bounding_box()
        panel = page.locator("#details").bounding_box()
        assert link["y"] > 0
        assert link["x"] + link["width"] < panel["x"] or link["y"] + link["height"] < panel["y"]
        page.click(action)
    page.evaluate("history.go(-2)")
    expect(page.locator("#details")).to_be_hidden()
    expect(links.nth(1)).to_be_in_viewport()
    page.select_option("[name=tier]", "2")
    page.evaluate("history.back()")
    expect(page.locator("#showing")).to_have_text("585 of 585 items")


def test_a_link_to_something_unknown_or_hidden_says_so(visit, report, agents):
    page = visit(report, {"item": "nowhere", "tier": "9"})
    expect(page.locator("#details [role=alert]")).to_have_text(
        ["This report has no tier “9”.", "This report has no item “nowhere”."]
    )
    page = visit(report, {"item": agents.where(tier=1).items.index[0], "tier": "2"})
    page.get_by_role("button", name="Clear them").click()
    expect(page.locator("#marker")).to_be_in_viewport()


def test_zooming_keeps_the_selected_cell(visit, tmp_path):
    matrix = irt.simulate(150, 300)
    page = visit(
        irt.report(matrix, tmp_path / "r.html"),
        {"subject": irt.rank(matrix).index[-2], "item": "item-007"},
    )
    expect(page.locator("#picture li").first).to_contain_text(irt.rank(matrix).index[0])
    for _ in range(4):
        page.locator("#picture").press("+")
        expect(page.locator("#marker")).to_be_visible()


@pytest.mark.usefixtures("chromium_only")
def test_fingers_pinch_and_drag_without_selecting(visit, tmp_path):
    names = {
        f"sim-{k:03}": f"same-organisation_long-family-name-v{k}-instruct-turbo" for k in range(150)
    }
    path = irt.report(irt.simulate(150, 300).rename(names), tmp_path / "r.html")
    page = visit(path, viewport={"width": 390, "height": 700}, has_touch=True)
    page.locator("#picture").scroll_into_view_if_needed()
    y = page.locator("#picture").bounding_box()["y"] + 200
    driver = page.context.new_cdp_session(page)

    def swipe(places):
        for k, fingers in enumerate([*places, []]):
            kind = "touchMove" if fingers else "touchEnd"
            if k == 0:
                kind = "touchStart"
            points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(fingers)]
            driver.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    swipe([[(280 - gap, y), (280 + gap, y)] for gap in (15, 30, 45, 60)])
    expect(page.locator("#showing")).to_contain_text("in view")
    rows = page.locator("#picture li").all_text_contents()
    assert all(re.search(r"v\d+", row) for row in rows)
    swipe([[(280, y - up)] for up in (0, 40, 80, 120)])
    expect(page.locator("#picture li").first).not_to_have_text(rows[0])
    expect(page.locator("#details")).to_be_hidden()


def test_constant_items_fold_into_bands(visit, tmp_path):
    matrix = matrix_of(np.hstack([np.ones((4, 300)), np.tri(4, 3, -1)]))
    page = visit(irt.report(matrix, tmp_path / "r.html"), {"item": "q0300"})
    assert page.locator("#marker").bounding_box()["width"] > 100
    page.uncheck("[name=fold]")
    assert page.locator("#marker").bounding_box()["width"] < 10
    assert "fold=0" in page.evaluate("location.hash")
    assert [text.get_text() for text in irt.heatmap(matrix, fold=True).texts] == [
        "300 that all pass"
    ]


def test_code_and_mathematics_are_set_and_money_is_not(visit, tmp_path):
    text = (
        "It costs $5 or $6, and 2*a*b_c. cp $HOME/$USER\n-----Input-----\n$1 \\le a_i < 10^5$, "
        "`f(x)` and "
        "$\\text{<img src=x>}\\href{javascript:1}{y}$\n```python\nprint('$x$')\n```" + "\nmore" * 40
    )
    page = visit(irt.report(matrix_of([[1]], text=[text]), tmp_path / "r.html"))
    box = page.locator("#samples .text")
    expect(box).to_contain_text("It costs $5 or $6, and 2*a*b_c. cp $HOME/$USER")
    expect(box.locator("math").first).to_have_text("1≤ai<105")
    expect(box.locator("code")).to_have_text(["f(x)", "print('$x$')"])
    expect(box.locator("img, [href]")).to_have_count(0)
    short = box.bounding_box()["height"]
    page.locator("#samples").get_by_role("button", name="Show all").click()
    assert box.bounding_box()["height"] > 4 * short


def test_the_picture_follows_the_theme(visit, report):
    page = visit(report)
    picture = "document.getElementById('picture').toDataURL()"
    light = page.evaluate(picture)
    page.click("#theme")
    assert page.evaluate(picture) != light
    page.click("#theme")
    assert page.evaluate(picture) == light


@pytest.mark.parametrize("subjects", [[HOSTILE], [HOSTILE, "x" * 500]])
def test_hostile_text_stays_text_and_fits_a_phone(visit, tmp_path, subjects):
    rows = [
        (name, item, int(item == "q"), HOSTILE, HOSTILE)
        for name in subjects
        for item in (HOSTILE, "q")
    ]
    items = pd.DataFrame(
        {
            "text": [HOSTILE + "y" * 50_000, "?"],
            "tier": [HOSTILE, "2"],
            "url": "javascript:alert(1)",
        },
        [HOSTILE, "q"],
    )
    matrix = long(*rows, columns=("subject", "item", "response", "reason", "answer"), items=items)
    matrix = matrix.with_facts(
        name=HOSTILE, description=HOSTILE, command=HOSTILE, links={"paper": "javascript:alert(1)"}
    )
    path = irt.report(matrix, tmp_path / "report.html")
    page = visit(
        path, {"subject": HOSTILE, "item": HOSTILE}, viewport={"width": 360, "height": 700}
    )
    for selector in ("h1", "#details pre", "#details .text", "#ranks tbody", "#samples"):
        assert HOSTILE in page.locator(selector).text_content()
    expect(page.locator("img:not([src^='data:']), a[href^=javascript]")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_details_give_a_mark_and_a_partial_score_exactly(visit, tmp_path):
    marks = irt.ResponseMatrix.from_wide(
        pd.DataFrame({"q": [2, 10], "r": [1, 7]}, ["a", "b"]), min_score=1, max_score=10
    )
    page = visit(irt.report(marks, tmp_path / "marks.html"), {"subject": "a", "item": "q"})
    expect(page.locator(".attempts p")).to_have_text("score 2.00")

    rows = [("a", "q", 0, 0.0), ("b", "q", 0, None), ("c", "q", 0, 0.25)]
    partial = long(*rows, columns=("subject", "item", "response", "score"))
    page = visit(irt.report(partial, tmp_path / "partial.html"), {"item": "q"})
    lines_of = {"a": ["incorrect, score 0%"], "b": [], "c": ["incorrect, score 25%"]}
    for subject, lines in lines_of.items():
        page.locator("#details").get_by_role("button", name=subject, exact=True).click()
        expect(page.locator(".attempts li")).to_have_text(lines)
