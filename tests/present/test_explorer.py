"""The picture of the matrix says what it shows, and keeps what the user has chosen."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import irt
from tests.support import long, matrix_of, simulate
from tests.support.kinds import benchmark

PHONE = {"viewport": {"width": 390, "height": 700}}


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """The stronger a subject is, the harder its items, so that plain means mislead."""
    random = np.random.default_rng(0)
    gaps = np.linspace(-2, 2, 30)[:, None] - np.linspace(-4, 4, 240)
    values = (random.logistic(size=gaps.shape) < gaps).astype(float)
    values[np.abs(np.linspace(0, 239, 30)[:, None] - np.arange(240)) > 70] = np.nan
    matrix = matrix_of(values)
    return matrix, irt.report(matrix, tmp_path_factory.mktemp("uneven") / "r.html")


def rows_of(page):
    return dict(row.split(" ", 1) for row in page.locator("#picture li").all_text_contents())


def falls(figures):
    numbers = [float(figure.replace("−", "-").rstrip("%")) for figure in figures]
    return numbers == sorted(numbers, reverse=True)


def test_the_figure_beside_a_name_is_the_one_that_the_rows_are_sorted_by(visit, uneven):
    matrix, path = uneven
    page = visit(path)
    expect(page.locator("#headings")).to_have_text("ability")
    assert list(rows_of(page)) == list(irt.rank(matrix).index)
    assert falls(rows_of(page).values())
    by_ability = list(rows_of(page))
    page.select_option("[name=rows]", "mean")
    expect(page.locator("#headings")).to_have_text("accuracy")
    assert falls(rows_of(page).values())
    assert list(rows_of(page)) != by_ability


def test_a_bound_at_the_top_of_a_ranking_has_no_bar_and_spares_its_heading(visit, uneven, tmp_path):
    wide = uneven[0].wide().copy()
    wide.iloc[-1] = wide.iloc[-1].replace(0, 1)
    page = visit(irt.report(matrix_of(wide), tmp_path / "r.html"))
    first = page.locator("#ranks td.interval").first
    expect(first).to_have_text("–")
    expect(first.locator("b")).to_have_count(0)
    expect(page.locator("#ranks th.interval")).to_have_text(re.compile(r"axis −[\d.]+ to [\d.]+"))


def test_a_filter_reorders_the_rows_and_drops_the_empty_ones(visit, uneven):
    matrix, path = uneven
    page = visit(path, {"q": "q0120"})
    results = matrix.wide()["q0120"].dropna()
    assert rows_of(page) == results.map("{:.1%}".format).to_dict()
    assert falls(rows_of(page).values())
    expect(page.locator("#showing")).to_have_text(f"1 of 240 items, {len(results)} of 30 subjects")
    page = visit(path, {"who": "s0000"})
    expect(page.locator("#showing")).to_have_text("71 of 240 items, 1 of 30 subjects")
    page.fill("[name=q]", "q0239")
    expect(page.locator("#showing")).to_have_text("None of these subjects ran any of these items.")


def test_a_cell_shows_its_responses_own_columns(visit, tmp_path):
    rows = [("a", "q", 0, 0, 0.0123456, "x" * 900), ("a", "r", 1, 1, 123456.7, None)]
    rows += [("b", "q", 1, 1, None, "short"), ("b", "r", 1, 0, 2.5, None)]
    matrix = long(*rows, columns=("subject", "item", "response", "attempted", "cost", "log"))
    path = irt.report(matrix, tmp_path / "r.html")
    page = visit(path, {"subject": "a", "item": "q"})
    expect(page.locator(".own-column")).to_have_text(
        ["attempted: 0", "cost: 0.01235", f"log: {'x' * 199}…"]
    )
    marker = page.locator("#marker").bounding_box()
    page.mouse.move(marker["x"] + 9, marker["y"] + 9)
    expect(page.locator("#tooltip")).to_contain_text("incorrectattempted: 0")
    page = visit(path, {"subject": "a", "item": "r"})
    expect(page.locator(".own-column")).to_have_text(["attempted: 1", "cost: 123457"])

    protected = irt.report(matrix.with_facts(protected=True), tmp_path / "p.html")
    assert "xxxx" not in protected.read_text()


@pytest.mark.parametrize("options", [{}, PHONE], ids=["wide", "phone"])
def test_a_suites_benchmarks_are_named_in_sight_however_tall_the_picture(visit, tmp_path, options):
    names = ["commonsense", "mathematics", "medicine"]
    parts = [benchmark(np.linspace(-2, 2, 58), 0, name) for name in names]
    page = visit(irt.report(irt.merge(parts, suite=True), tmp_path / "r.html"), **options)
    page.locator("#picture").evaluate("(c) => scrollBy(0, c.getBoundingClientRect().top + 200)")
    headings = page.locator("#headings .benchmark bdi")
    expect(headings).to_have_text(names)
    is_uncut = """(name) => {
        const letters = new Range();
        letters.selectNodeContents(name);
        const { width, height } = letters.getBoundingClientRect();
        const room = name.parentNode.getBoundingClientRect();
        return width <= room.width && height <= room.height;
    }"""
    for heading in headings.all():
        expect(heading).to_be_in_viewport(ratio=1)
        assert heading.evaluate(is_uncut)

    page.emulate_media(media="print")
    page.evaluate("document.querySelector('main').style.width = '300px'")
    last = page.locator("#headings .benchmark").last.bounding_box()
    picture = page.locator("#picture").bounding_box()
    assert last["x"] + last["width"] == pytest.approx(picture["x"] + picture["width"], abs=3)


def test_a_link_keeps_its_view_though_the_selected_cell_is_out_of_sight(visit, report, agents):
    easiest = agents.wide().mean().idxmax()
    page = visit(report, {"item": easiest, "zoom": "8_400_0"})
    expect(page.locator("#details h2 .id")).to_have_text(easiest)
    expect(page.locator("#marker")).to_be_hidden()


def test_sorting_keeps_the_zoom_and_clearing_the_filters_keeps_the_sort(visit, report):
    page = visit(report, {"split": "test_normal"})
    page.click("#zoom-in")
    page.select_option("[name=sort]", "id")
    page.select_option("[name=rows]", "name")
    expect(page.locator("#showing")).to_have_text("168 of 585 items, 84 in view")
    page.click("#clear")
    expect(page.locator("#showing")).to_have_text("585 of 585 items")
    assert page.evaluate("location.hash") == "#sort=id&rows=name"


def test_choosing_a_name_keeps_the_search_of_its_list(visit, report, agents):
    page = visit(report, {"item": agents.items.index[0]})
    subjects = page.locator("#details .subjects")
    name = agents.subjects.index[0]
    subjects.get_by_role("searchbox").fill(f'"{name}"')
    subjects.get_by_role("button", name=name).click()
    expect(page.locator(".attempts h3")).to_have_text(name)
    expect(subjects.locator("tbody tr")).to_have_count(1)


def test_a_tooltip_stays_in_the_window(visit, report):
    page = visit(report, viewport={"width": 1200, "height": 600})
    page.locator("#picture").evaluate("(c) => scrollBy(0, c.getBoundingClientRect().top - 400)")
    page.mouse.move(1100, 595)
    expect(page.locator("#tooltip")).to_be_in_viewport(ratio=1)


def test_long_names_are_whole_on_a_phone(visit, tmp_path):
    names = [f"2025120{k}_foundation-agent_family-large-4-{k}" for k in range(9)]
    wide = pd.DataFrame(simulate(9, 40).matrix.wide().to_numpy(), names)
    page = visit(irt.report(irt.ResponseMatrix.from_wide(wide), tmp_path / "r.html"), **PHONE)
    assert sorted(rows_of(page)) == names


def test_a_search_passes_over_punctuation(visit, tmp_path):
    names = ["claude-opus-4-5", "Claude Opus 4.5", "opus45", "2024-5_opus-3", "gpt5", "GPT 5"]
    names += ["gpt-4.5", "sweagent_x", "SWE-agent", "c++ (v1)", "q1-5", "q15"]
    matrix = matrix_of(np.tri(12)).rename({f"s{k:04}": name for k, name in enumerate(names)})
    page = visit(irt.report(matrix, tmp_path / "r.html"))
    for query, found in {
        "opus 4.5": ["claude-opus-4-5", "Claude Opus 4.5", "opus45"],
        "gpt-5": ["gpt5", "GPT 5"],
        "swe-agent": ["sweagent_x", "SWE-agent"],
        "sweagent": ["sweagent_x", "SWE-agent"],
        '"sweagent"': ["SWE-agent"],
        '"q15"': ["q15"],
        "c++ (": ["c++ (v1)"],
        "[\\^$*?{|": [],
    }.items():
        page.fill("#ranks input", query)
        page.fill("[name=who]", query)
        assert sorted(page.locator("#ranks tbody th").all_text_contents()) == sorted(found), query
        expect(page.locator("#showing")).to_have_text(
            re.compile(f"{len(found)} of 12 s|No subject")
        )
