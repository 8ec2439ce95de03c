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
    own = irt.report(protected, tmp_path / "own.html", include_protected=True).read_text()
    public = irt.report(protected, tmp_path / "public.html").read_text()
    assert "secret task 2" in own
    assert "Do not post" in own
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
        reason in html for reason in ("Only one subject", "no item text", "nothing to compare")
    )


def test_past_the_limit_it_shows_a_binned_overview(tmp_path, monkeypatch):
    monkeypatch.setattr(payload, "INTERACTIVE_CELLS", 10)
    html = irt.report(matrix_of(np.tri(4)), tmp_path / "r.html").read_text()
    assert "binned overview" in html
    assert "<canvas" not in html


def test_notebook_summaries_escape_names():
    matrix = matrix_of(np.tri(4)).rename({"s0000": "<img src=x>"})
    for shown in (matrix, irt.fit(matrix)):
        assert "&lt;img src=x&gt;" in shown._repr_html_()
