"""What the files of a report and a gallery hold, read without a browser."""

import re

import numpy as np
import pytest

import irt
from irt.present.pages import payload
from tests.support import contents, matrix_of, refused, write


@pytest.fixture
def protected():
    return matrix_of(
        np.tri(4), text=[f"secret task {k}" for k in range(4)], hint=["secret hint"] * 4
    ).with_facts(protected=True)


def test_protected_text_is_marked_or_left_out(protected, tmp_path):
    private = irt.report(protected, tmp_path / "own.html", include_protected=True).read_text()
    public = irt.report(protected, tmp_path / "public.html").read_text()
    assert "secret task 2" in private
    assert "Do not post" in private
    assert "secret" not in public
    assert "Do not post" not in public


def test_a_gallery_leaves_protected_text_out_and_drops_old_reports(protected, tmp_path):
    irt.gallery([protected, protected], tmp_path / "site", include_protected=True)
    assert len(list((tmp_path / "site/reports").iterdir())) == 2
    irt.gallery([protected], tmp_path / "site")
    assert not any(b"secret" in content for content in contents(tmp_path / "site").values())
    with refused("not known as irt's own gallery"):
        irt.gallery([protected], write(tmp_path / "own/index.html", "mine").parent)


def test_sections_that_cannot_be_filled_say_why(tmp_path):
    html = irt.report(matrix_of([[1, 0]]), tmp_path / "r.html").read_text()
    assert all(
        reason in html for reason in ("Only one subject", "To see their text", "do not allow")
    )


def test_past_the_limit_it_shows_a_binned_overview(tmp_path, monkeypatch):
    monkeypatch.setattr(payload, "INTERACTIVE_CELLS", 10)
    html = irt.report(matrix_of(np.tri(4)), tmp_path / "r.html").read_text()
    assert "too many to explore" in html
    assert "<canvas" not in html


def test_notebook_summaries_escape_names():
    matrix = matrix_of(np.tri(4)).rename({"s0000": "<img src=x>"})
    for shown in (matrix, irt.fit(matrix)):
        assert "&lt;img src=x&gt;" in shown._repr_html_()


@pytest.mark.parametrize(
    ("n_subjects", "n_constant", "n_varied", "is_folded"),
    [
        (3, 101, 201, True),
        (3, 100, 10, False),
        (3, 101, 202, False),
        (3, 101, 0, False),
        (2, 101, 10, False),
    ],
    ids=["over a third", "only 100", "only a third", "all", "two subjects"],
)
def test_constant_items_start_folded_if_they_crowd_the_others(
    tmp_path, n_subjects, n_constant, n_varied, is_folded
):
    values = np.ones((n_subjects, n_constant + n_varied))
    values[0, :n_varied] = 0
    html = irt.report(matrix_of(values), tmp_path / "r.html").read_text()
    assert ('name="fold" checked' in html) == is_folded


def test_the_histograms_count_each_subject_above_the_line_and_the_items_below(tmp_path):
    html = irt.report(irt.simulate(10, 40), tmp_path / "r.html").read_text()
    bar = r'<rect class="(\w+)" x="\S+" y="(\S+)"\s+width="\S+" height="(\S+)".*\s+<title>(\d+)'
    n_drawn = {"subject": 0, "item": 0}
    edges_at_line = set()
    for kind, top, height, size in re.findall(bar, html):
        n_drawn[kind] += int(size)
        bottom = float(top) + float(height)
        edges_at_line.add(round(bottom if kind == "subject" else float(top)))
    assert len(edges_at_line) == 1
    assert n_drawn["subject"] == 10
    assert f"Of the {n_drawn['item']} items drawn" in html


def test_a_gallery_numbers_the_reports_that_would_share_a_name(tmp_path):
    unnamed = matrix_of([[1, 0]])
    named = unnamed.with_facts(name="My Quiz")
    irt.gallery([named, named, unnamed, named], tmp_path / "site")
    names = {path.stem for path in (tmp_path / "site/reports").iterdir()}
    assert names == {"my-quiz", "my-quiz-2", "matrix-3", "my-quiz-3"}
