"""Reports and galleries say true things, and explain their words."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import irt
from irt.items.audit import FINDING_NAMES
from irt.present.pages.glossary import FINDING_MEANINGS, TERMS
from tests.support import matrix_of, simulate
from tests.support.kinds import KINDS, benchmark

ABILITY = np.linspace(-1.5, 1.5, 12)


def passing(counts):
    return matrix_of(np.arange(100) < np.array(counts)[:, None])


@pytest.fixture(scope="module")
def dated_report(tmp_path_factory):
    matrix = simulate(20, 80).matrix
    dates = pd.date_range("2025-01-01", periods=20).astype(str)
    matrix = matrix.with_columns(subjects=pd.DataFrame({"date": dates}, matrix.subjects.index))
    return irt.report(matrix, tmp_path_factory.mktemp("dated") / "r.html")


def test_a_card_names_a_winner_only_if_there_is_one_and_gives_licence_and_scale(visit, tmp_path):
    marks = irt.ResponseMatrix.from_wide(pd.DataFrame([[2, 9]]), min_score=1, max_score=10)
    matrices = [
        passing([90, 20]).with_facts(licence="mit"),
        passing([81, 80, 20]),
        passing([82, 81, 81, 80, 20]),
        marks,
    ]
    cards = visit(irt.gallery(matrices, tmp_path / "site")).locator(".cards li")
    expect(cards.locator(".best")).to_contain_text(
        [
            "s0000 leads, with 90.0%.",
            "There is no clear leader: s0000 or s0001 may be first. The best result is 81.0%.",
            "There is no clear leader: any of 4 models may be first. The best result is 82.0%.",
        ]
    )
    expect(cards.first).to_contain_text("Responses: passes and failures Licence: mit")
    expect(cards.last).to_contain_text("Responses: scores from 1 to 10 Licence: not stated")


def test_a_selection_says_where_it_came_from(visit, tmp_path):
    whole = simulate(12, 60).matrix.with_facts(name="quiz", command="irt build table all.csv")
    index = irt.gallery([whole, irt.select(whole, 20)], tmp_path / "site")
    expect(visit(index).locator(".edition")).to_have_text("A selection of its items")
    page = visit(index.parent / "reports/quiz.html")
    expect(page.locator(".command, .version")).to_have_text("Built with irt build table all.csv")
    page = visit(index.parent / "reports/quiz-2.html")
    expect(page.locator(".version")).to_contain_text("not the original benchmark, but a selection")
    expect(page.locator("header .command")).to_contain_text(
        ["The original was built with irt build table all.csv", "Chose from the 60 items of quiz"]
    )


def test_each_warning_of_a_command_is_in_its_section(visit, cli):
    apart = benchmark(ABILITY[:5], 2, "apart")
    apart = apart.rename({subject: f"other-{subject}" for subject in apart.subjects.index})
    suite = irt.merge([benchmark(ABILITY, 0, "a"), benchmark(ABILITY, 1, "b"), apart], suite=True)
    rare = pd.DataFrame({"constant": "same"}, suite.items.index)
    suite.with_columns(items=rare).save("m")
    cli("report", "m", "-o", "r.html")
    page = visit(Path("r.html").resolve())
    for section, words in {"ranking": ["rank"], "fit": ["fit", "-o", "f"]}.items():
        warnings = re.findall(r"^Note: (.*)$", cli(words[0], "m", *words[1:]).err, re.MULTILINE)
        assert warnings
        assert set(page.locator(f"#{section} .caveat").all_text_contents()) == set(warnings)
    warnings = re.findall(r"^Note: (Some columns.*)$", cli("explain", "m").err, re.MULTILINE)
    expect(page.locator("#analyses .caveat")).to_contain_text(warnings)
    assert warnings


def test_a_list_goes_back_to_its_first_order_and_keeps_its_state_in_the_address(visit, report):
    page = visit(report)
    names = page.locator("#ranks tbody th")
    first_order = names.all_text_contents()
    by_name = page.locator("#ranks").get_by_role("button", name="Subject")
    by_name.click()
    by_name.click()
    page.fill("#ranks input", "e")
    page.select_option("[name=tier]", "2")
    chosen = names.all_text_contents()
    assert chosen == sorted(chosen, reverse=True)

    page.reload()
    expect(names).to_have_text(chosen)
    expect(page.locator("[name=tier]")).to_have_value("2")
    page.fill("#ranks input", "")
    by_name.click()
    expect(names).to_have_text(first_order)
    assert page.evaluate("location.hash") == "#tier=2"
    page.evaluate("history.go(-2)")
    expect(names).to_have_text(chosen)
    page.locator("#ranks").get_by_role("button", name="Undo the sort").click()
    assert "sort" not in page.evaluate("location.hash")


def test_a_list_is_searched_by_its_words_and_not_its_figures(visit, tmp_path):
    matrix = passing([45, 30]).rename({"s0000": "opus-4.6", "s0001": "opus-4.5"})
    page = visit(irt.report(matrix, tmp_path / "r.html"), {"ranks.q": "opus 4.5"})
    expect(page.locator("#ranks tbody th")).to_have_text(["opus-4.5"])
    expect(page.locator("#ranks tbody th")).to_be_in_viewport()


def test_a_section_is_in_the_address_until_something_else_is_chosen(visit, report):
    page = visit(report, {"tier": 2})
    page.get_by_role("link", name="Audit").click()
    assert page.evaluate("location.hash") == "#tier=2&section=audit"
    page = visit(report, {"tier": 2, "section": "audit"})
    expect(page.locator("#audit h2")).to_be_in_viewport()
    page.select_option("[name=tier]", "1")
    assert page.evaluate("location.hash") == "#tier=1"


def test_ranges_of_ranks_sort_by_both_ends(visit, tmp_path):
    page = visit(irt.report(simulate(24, 60).matrix, tmp_path / "r.html"))
    for is_reversed in (False, True):
        page.locator("#ranks").get_by_role("button", name="Ranks").click()
        texts = page.locator("#ranks td[data-heading=Ranks]").all_text_contents()
        ranges = [[int(end) for end in text.split("–")] for text in texts]
        assert ranges == sorted(ranges, reverse=is_reversed)


def test_a_plot_is_drawn_for_a_phone_and_for_the_dark(visit, dated_report):
    drawn_widths = []
    for width in (1300, 390):
        page = visit(dated_report, viewport={"width": width, "height": 700})
        plot = page.locator("#trend img")
        drawn_widths.append(plot.evaluate("(image) => image.naturalWidth"))
    assert drawn_widths[1] == drawn_widths[0] / 2
    expect(plot).to_have_css("filter", "none")
    page.click("#theme")
    expect(plot).to_have_css("filter", re.compile("invert"))
    opacity_of_corner = """(image) => {
        const context = new OffscreenCanvas(1, 1).getContext("2d");
        context.drawImage(image, 0, 0);
        return context.getImageData(0, 0, 1, 1).data[3];
    }"""
    assert plot.evaluate(opacity_of_corner) == 0


def test_paper_has_whole_cards_and_the_references(visit, tmp_path):
    texts = [f"start{k}\n" + "A line.\n" * 22 + f"end{k}" for k in range(60)]
    page = visit(
        irt.report(matrix_of(simulate(12, 60).matrix.wide(), text=texts), tmp_path / "r.html")
    )
    page.pdf(path=tmp_path / "r.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", tmp_path / "r.pdf", "-"], text=True)
    assert "@article{wilson1927" in text
    samples = text[text.index("Sample items") : text.index("Ranking")]
    assert samples.count("start") == 6
    for sheet in samples.split("\f"):
        assert re.findall(r"start(\d+)", sheet) == re.findall(r"end(\d+)", sheet)
    expect(page.locator("#methods details")).not_to_have_attribute("open", "")


def test_the_picture_of_alike_subjects_names_them_among_many(visit, tmp_path):
    wide = simulate(80, 300).matrix.wide()
    originals = list(wide.mean(axis=1).sub(0.5).abs().nsmallest(2).index)
    copies = wide.loc[originals].set_axis(["twin-a", "twin-b"])
    matrix = irt.ResponseMatrix.from_wide(pd.concat([wide, copies]))
    page = visit(irt.report(matrix, tmp_path / "r.html"), viewport={"width": 360, "height": 700})
    names = page.locator(".correlations th bdi").all_text_contents()
    assert set(names) == {*originals, "twin-a", "twin-b"}
    row = page.locator(".correlations tr", has_text="twin-a").locator("td")
    expect(row.nth(names.index(originals[0]))).to_have_text("1.00")
    assert len({cell.bounding_box()["y"] for cell in row.all()}) == 1


def test_a_sample_of_scores_says_who_scored_what(visit, tmp_path):
    marks = pd.DataFrame({"q": [2, 3, 5, 10]}, list("abcd"))
    matrix = irt.ResponseMatrix.from_wide(marks, min_score=1, max_score=10)
    page = visit(irt.report(matrix, tmp_path / "r.html"))
    expect(page.locator("#samples .who")).to_have_text(
        [
            "1 model scored 7 or better: d",
            "1 model scored between 4 and 7: c",
            "2 models scored 4 or worse: b, a",
        ]
    )


@pytest.mark.parametrize("kind", ["trials", "groups", "mixed suite", "scores"])
def test_the_glossary_has_the_jargon_that_a_reader_can_see(visit, tmp_path, kind):
    page = visit(irt.report(KINDS[kind](ABILITY, 0), tmp_path / "r.html"))
    seen = " ".join(page.locator("header, section:not(#glossary, #methods)").all_inner_texts())
    glossary = page.inner_text("#glossary").lower()
    jargon = "ability coverage dispersion held-out infit pass@ reliability saturated solvable tau"
    jargon += " logit outgrown trivial unsolved tier trial suspect interval correlation floor"
    used = [word for word in jargon.split() if re.search(rf"\b{word}", seen.lower())]
    assert len(used) > 5
    assert [word for word in used if word not in glossary] == []
    assert "r-hat" not in glossary


def test_every_finding_is_explained_and_the_manual_has_every_term():
    assert set(FINDING_MEANINGS) == set(FINDING_NAMES)
    manual = Path(__file__).parents[2].joinpath("docs/glossary.md").read_text("utf-8").lower()
    headings = " ".join(re.findall(r"^(.+)\n: ", manual, re.MULTILINE))
    assert [term.name for term in TERMS if term.name.lower() not in headings] == []
