"""The report's lists, on a screen, on paper and on a phone; and the gallery."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import irt
from tests.support import matrix_of, simulate


@pytest.fixture(scope="module")
def long_report(tmp_path_factory):
    """134 subjects, and 120 items that none passes."""
    wide = np.hstack([simulate(134, 60).matrix.wide(), np.zeros((134, 120))])
    texts = [f"=Question {k}, " + "and so on " * 40 + f"end{k}." for k in range(180)]
    matrix = matrix_of(wide, text=texts, tier=["easy", "middling", "hard"] * 60)
    return matrix, irt.report(matrix, tmp_path_factory.mktemp("long") / "r.html")


def test_lists_are_sorted_searched_and_read_to_the_end(visit, long_report):
    matrix, path = long_report
    page = visit(path, {"item": "q0000"})
    ranking = irt.rank(matrix)
    ranks = page.locator("#ranks")
    names = page.locator("#ranks tbody th")
    expect(ranks.get_by_role("status")).to_have_text("The first 25 of 134.")
    ranks.get_by_role("button", name="Show all").click()
    assert names.all_text_contents() == list(ranking.index)
    for _ in range(2):
        ranks.get_by_role("button", name="Accuracy").click()
    expect(ranks.locator("td.main").first).to_have_text(f"{ranking['accuracy'].min():.1%}")
    ranks.get_by_role("searchbox").fill("s013")
    expect(ranks.get_by_role("status")).to_have_text("Found 4 of 134.")
    expect(ranks.locator("th.interval")).to_contain_text(
        f"{ranking['lower'].min():.1%} to {ranking['upper'].max():.1%}"
    )
    page.locator("#suspects").get_by_role("searchbox").fill("end179 question")
    expect(page.locator("#suspects tbody th")).to_have_text(["q0179"])
    expect(page.locator("#details circle")).to_have_count(134)
    page.locator("#details .subjects").get_by_role("button", name="Show all").click()
    expect(page.locator("#details tbody tr")).to_have_count(134)


@pytest.mark.usefixtures("chromium_only")
def test_a_list_is_saved_whole_with_no_formula(visit, long_report):
    page = visit(long_report[1])
    with page.expect_download() as download:
        page.locator("#suspects").get_by_role("button", name="Save as CSV").click()
    saved = pd.read_csv(download.value.path())
    assert set(saved["Item"]) >= set(long_report[0].items.index[60:])
    assert saved["text"].str.startswith("'=Question").all()


def test_paper_has_every_row_in_dark_ink(visit, long_report, tmp_path):
    page = visit(long_report[1])
    page.click("#theme")
    page.pdf(path=tmp_path / "r.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "r.pdf", "-"], text=True)
    assert len(re.findall(r"\d+ +s\d{4} +[\d.]+% .*% .*%", text)) == 134
    assert all(f"end{k}." in text for k in range(60, 180))
    picture = subprocess.check_output(
        ["pdftoppm", "-gray", "-r", "50", "-l", "1", tmp_path / "r.pdf"]
    )
    _, size, _, pixels = picture.split(b"\n", 3)
    title = np.frombuffer(pixels, np.uint8).reshape(-1, int(size.split()[0]))[30:70]
    assert title.min() < 60
    assert np.median(title) > 240


def test_nothing_is_cut_at_a_phones_edge(visit, report):
    page = visit(report, viewport={"width": 340, "height": 700})
    past_the_edge = """[...document.querySelectorAll("nav a, th, td, select, svg")]
      .filter((node) => node.getBoundingClientRect().right > innerWidth)
      .map((node) => node.textContent)"""
    assert page.evaluate(past_the_edge) == []


@pytest.mark.parametrize("is_dark", [False, True])
def test_axe_finds_no_fault(visit, report, demo, agents, is_dark):
    for page in (
        visit(report, {"item": agents.items.index[3], "subject": agents.subjects.index[0]}),
        visit(demo / "gallery/index.html"),
    ):
        if is_dark:
            page.click("#theme")
        assert [
            (fault["id"], fault["nodes"][0]["html"])
            for fault in Axe().run(page).response["violations"]
        ] == []


def test_a_suite_shows_each_benchmark_in_its_own_units(visit, tmp_path):
    truth = simulate(12, 60)
    marks = irt.ResponseMatrix.from_wide(
        pd.DataFrame(1 + 9 * truth.probability, truth.matrix.subjects.index).round(),
        min_score=1,
        max_score=10,
    )
    suite = irt.merge(
        [truth.matrix.with_facts(name="quiz"), marks.with_facts(name="essay")], suite=True
    )
    page = visit(irt.report(suite, tmp_path / "r.html"), {"benchmark": "essay"})
    best = marks.wide().mean(axis=1).max()
    expect(page.locator("#picture li").first).to_contain_text(f"{1 + 9 * best:.2f}")
    expect(page.locator("#ranks td[data-heading=essay]").first).to_have_text(
        re.compile(r"^\d\.\d\d$")
    )


def test_the_theme_goes_along_between_the_gallery_and_its_reports(visit, demo):
    page = visit(demo / "gallery/index.html")
    page.click("#theme")
    page.get_by_role("link", name="Simulated AppWorld").click()
    expect(page.locator("#showing")).to_have_text("585 of 585 items")
    page.get_by_role("link", name="Gallery").click()
    expect(page.locator(".cards li")).to_have_count(5)
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_large_gallery_is_searched_and_filtered(visit, tmp_path):
    matrices = [
        matrix_of([[1, 0]]).with_facts(domains=["code" if k < 4 else 'a "b"']) for k in range(13)
    ]
    page = visit(irt.gallery(matrices, tmp_path / "site"))
    page.select_option("[name=domain]", 'a "b"')
    expect(page.locator(".cards li:visible")).to_have_count(9)
    page.fill("[name=q]", "13 matrix")
    expect(page.locator(".cards li:visible h2")).to_have_text(["Matrix 13"])
