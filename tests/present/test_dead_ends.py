"""The report leads somewhere from every click and search."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import irt
from tests.support import matrix_of, simulate
from tests.support.kinds import KINDS, benchmark
from tests.support.quizzes import quiz

ABILITY = np.linspace(-1.5, 1.5, 12)


def saved_csv(page, name):
    page.evaluate(
        "() => { URL.createObjectURL = (file) => { window.saved = file; return '#'; };"
        "HTMLAnchorElement.prototype.click = () => {}; }"
    )
    page.locator(f"#{name}").get_by_role("button", name="Save as CSV").click()
    return pd.read_csv(io.StringIO(page.evaluate("window.saved.text()")), dtype=str)


def test_a_saved_list_has_the_figures_that_it_shows(visit, tmp_path):
    page = visit(irt.report(KINDS["scores"](ABILITY, 0), tmp_path / "r.html"))
    table = saved_csv(page, "ranks")
    assert list(table["Mean score"]) == page.locator("#ranks td.main").all_inner_texts()
    assert (
        list(table["lower"] + " to " + table["upper"])
        == page.locator("#ranks td.interval span:not([style])").all_inner_texts()
    )


def test_a_wide_suite_keeps_its_marks_and_names(visit, tmp_path):
    parts = [benchmark(ABILITY, 0, f"a-long-name-{k}") for k in range(9)]
    parts[0] = parts[0].where(subject=parts[0].subjects.index[1:])
    parts[1] = parts[1].without(parts[1].items.index[:81])
    page = visit(
        irt.report(irt.merge(parts, suite=True), tmp_path / "r.html"),
        viewport={"width": 900, "height": 700},
    )
    assert saved_csv(page, "ranks")["a-long-name-0"].str.startswith("*").sum() == 1
    expect(page.locator("#ranks .sideways")).to_be_visible()
    page.locator("#ranks .scroller").evaluate("box => box.scrollTo(9999, 0)")
    assert page.locator("#ranks tbody .name").first.bounding_box()["x"] > 0
    expect(page.locator("#headings")).to_contain_text("mean over benchmarks")
    for _ in range(2):
        page.locator("#benchmarks").get_by_role("button", name="Items").click()
    expect(page.locator("#benchmarks tbody .name").first).to_have_text("a-long-name-1")


def test_one_search_with_an_exact_match(visit, tmp_path):
    names = ["GPT-5", "GPT-5 (high)", "SWE-agent + gpt_5"]
    matrix = matrix_of(np.tri(3)).rename({f"s000{k}": name for k, name in enumerate(names)})
    page = visit(irt.report(matrix, tmp_path / "r.html"))
    for query, n in {"gpt-5": 3, '"gpt-5"': 1, "swe-agent": 1, '"5 (high"': 1}.items():
        page.fill("[name=who]", query)
        page.fill("#ranks input", query)
        expect(page.locator("#picture li")).to_have_count(n)
        expect(page.locator("#ranks tbody tr")).to_have_count(n)


def test_a_search_opens_the_folded_bands(visit, tmp_path):
    matrix = matrix_of(
        np.hstack([np.tri(8), np.ones((8, 600))]), text=["sought"] * 10 + ["other"] * 598
    )
    page = visit(irt.report(matrix, tmp_path / "r.html"), {"fold": 1, "q": "sought"})
    page.locator("#picture").press("Enter")
    assert page.locator("#marker").bounding_box()["width"] > 40  # A band is narrower.
    expect(page.locator("#position")).to_have_text("1 of 10")


def test_zoom_outlasts_a_reload_and_back(visit, report):
    page = visit(report)
    page.click("#zoom-in")
    page.wait_for_function("() => location.hash.includes('zoom')")
    page.reload()
    expect(page.locator("#showing")).to_contain_text("293 in view")
    page.select_option("[name=split]", "test_normal")
    page.evaluate("history.back()")
    expect(page.locator("#showing")).to_contain_text("293 in view")


@pytest.mark.parametrize("width", [1300, 390])
def test_a_double_click_opens_what_was_under_it_and_tab_reaches_it(visit, report, width):
    page = visit(report, viewport={"width": width, "height": 700})
    items = []
    picture = page.locator("#picture")
    position = {"x": 0.7 * width, "y": 200}
    for click in (picture.click, picture.dblclick):
        click(position=position)
        items.append(page.locator("#details h2 .id").inner_text())
        picture.press("Tab")
        expect(page.locator("#previous")).to_be_focused()
        page.keyboard.press("Escape")
    assert items[0] == items[1]


def test_every_row_is_named_and_samples_have_their_choices(visit, tmp_path):
    matrix = matrix_of(
        simulate(134, 20).matrix.wide(),
        text=["Which?\nA. up\nB. down"] * 20,
        choices=['["up", "down"]'] * 20,
    )
    page = visit(irt.report(matrix, tmp_path / "r.html"))
    expect(page.locator("#picture li")).to_have_count(134)
    card = page.locator("#samples article").first
    expect(card.locator(".text")).to_have_text("Which?")
    expect(card.locator(".choices li")).to_have_text(["A up", "B down"])


def test_an_effect_that_adjusting_turns_round_says_so(cli):
    random = np.random.default_rng(0)
    steps = random.normal(size=600)
    length = steps + random.normal(0, 0.5, 600)
    logits = random.normal(size=(60, 1)) - 2 * steps + 0.8 * length
    matrix_of(random.logistic(size=logits.shape) < logits, steps=steps, length=length).save("m")
    row = cli("explain", "m", "--format", "json").table.set_index("attribute").loc["length"]
    assert row["effect"] < 0 < row["plain_effect"]
    assert "only with the others held equal" in cli("explain", "m").out


def test_identical_subjects_are_copies_among_many():
    wide = simulate(1500, 80).matrix.wide()
    middling = wide.mean(axis=1).sub(0.5).abs().idxmin()
    pairs = irt.similar(
        irt.ResponseMatrix.from_wide(pd.concat([wide, wide.loc[[middling]].set_axis(["twin"])]))
    )
    assert pairs.loc[pairs["near_copy"], "other"].tolist() == ["twin"]


def test_back_undoes_a_zoom_and_keeps_the_filter(visit, report):
    page = visit(report)
    page.select_option("[name=split]", "test_normal")
    page.click("#zoom-in")
    page.wait_for_function("() => location.hash.includes('zoom')")
    page.evaluate("history.back()")
    expect(page.locator("#showing")).to_have_text("168 of 585 items")


def test_an_exact_search_finds_one_of_several_findings_and_a_sample_marks_its_key(visit, tmp_path):
    matrix = quiz()
    findings = irt.audit(matrix)["findings"]
    assert any(len(names) > 1 and "disputed_key" in names for names in findings)
    page = visit(irt.report(matrix, tmp_path / "r.html"))
    page.fill("#suspects input", '"disputed key"')
    expect(page.locator("#suspects tbody tr")).to_have_count(
        sum("disputed_key" in names for names in findings)
    )
    expect(page.locator("#samples .key")).to_have_count(6)
