"""The method `plot` of results, the picture of a comparison, and the order that all plots share."""

import inspect

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import irt

pytestmark = pytest.mark.filterwarnings("ignore::irt.Notice")

PLOTS = [name for name in irt.__all__ if name.startswith("plot_") or name == "heatmap"]


@pytest.fixture(scope="module")
def matrix():
    simulated = irt.simulate(12, 60)
    subjects = simulated.subjects.assign(date=pd.date_range("2025-01-01", periods=12))
    items = simulated.items.assign(topic=list("xyz") * 20, fine=np.arange(60) % 40)
    return simulated.with_columns(items=items, subjects=subjects)


def pair(**scale):
    """Two subjects on 20 items. The new one's score is 2 higher on average."""
    wide = pd.DataFrame([[3] * 20, [4, 6] * 10], ["old", "new"])
    return irt.ResponseMatrix.from_wide(wide, min_score=0, max_score=10, **scale)


def changes_in(ax):
    """Return the change that is drawn on each row, from the top."""
    points = [point for line in ax.lines if line.get_ls() == "None" for point in line.get_xydata()]
    return [change for change, _ in sorted(points, key=lambda point: point[1])]


def limits_in(ax):
    marks = [lines for lines in ax.collections if lines.get_label() == "limit"]
    return [segment[0, 0] for lines in marks for segment in lines.get_segments()]


@pytest.mark.parametrize("name", PLOTS)
def test_all_plots_take_their_arguments_in_one_order(name):
    _, path, *options = inspect.signature(getattr(irt, name)).parameters.values()
    assert (path.name, path.default) == ("path", None)
    assert all(option.kind is option.KEYWORD_ONLY for option in options)
    assert [option.name for option in options[-2:]] == ["ax", "force"]


def test_every_plot_replaces_a_foreign_file_only_by_force(matrix, tmp_path):
    fit = irt.fit(matrix)
    results = {
        "plot_comparison": irt.compare(matrix, *matrix.subjects.index[:2]),
        "plot_effects": irt.explain(matrix, ["topic"]),
        "plot_pairs": irt.pairs(matrix),
        "plot_ranking": irt.rank(matrix),
        "plot_trend": irt.trend(matrix),
    } | dict.fromkeys(["plot_information", "plot_items", "plot_scale"], fit)
    path = tmp_path / "mine.svg"
    for name in PLOTS:
        path.write_text("mine")
        with pytest.raises(irt.IrtError, match="force=True"):
            getattr(irt, name)(results.get(name, matrix), path)
        getattr(irt, name)(results.get(name, matrix), path, force=True)
        assert "<svg" in path.read_text()


def test_a_result_draws_itself(matrix, tmp_path):
    results = {
        irt.plot_scale: irt.fit(matrix),
        irt.plot_comparison: irt.compare(matrix, *matrix.subjects.index[:2]),
        irt.plot_trend: irt.trend(matrix),
        irt.plot_effects: irt.explain(matrix, ["topic"]),
    }
    for plot, result in results.items():
        ax = Figure().add_subplot()
        assert result.plot(ax=ax) is ax
        (tmp_path / "method.svg").write_text("mine")
        result.plot(tmp_path / "method.svg", force=True)
        plot(result, tmp_path / "function.svg")
        assert (tmp_path / "method.svg").read_text() == (tmp_path / "function.svg").read_text()


def test_a_matrix_in_the_place_of_the_path_is_refused(matrix):
    fit = irt.fit(matrix)
    with pytest.raises(TypeError, match="by name, as matrix="):
        irt.plot_items(fit, matrix)
    with pytest.raises(TypeError, match="It takes fit, path, matrix=, items="):
        irt.plot_items(fit, matrix, ["item-00"])
    with pytest.raises(TypeError, match="matrix="):
        irt.plot_items(fit, matrix, path="curves.pdf")


def test_a_comparison_has_a_row_for_each_slice(matrix):
    result = irt.compare(matrix, *matrix.subjects.index[:2], by="topic", max_drop={"y": 0.05})
    ax = result.plot()
    assert [label.get_text() for label in ax.get_yticklabels()] == list(result.table.index)
    assert changes_in(ax) == pytest.approx(list(100 * result.table["difference"]))
    assert limits_in(ax) == [-5]
    intervals = [
        segment[:, 0]
        for lines in ax.collections[:-1]
        for segment in lines.get_segments()
        if segment[0, 1] == 0
    ]
    assert list(intervals[0]) == pytest.approx(list(100 * result.table.iloc[0][["lower", "upper"]]))


@pytest.mark.parametrize(
    ("lower_is_better", "limit", "direction"),
    [(False, -1, "worse ← 0 → better"), (True, 1, "better ← 0 → worse")],
)
def test_scores_are_drawn_in_their_own_units(lower_is_better, limit, direction):
    ax = irt.compare(pair(lower_is_better=lower_is_better), "old", "new", max_drop=0.1).plot()
    assert changes_in(ax) == pytest.approx([2])
    assert limits_in(ax) == pytest.approx([limit])
    assert direction in ax.get_xlabel()


def test_a_suite_of_mixed_scales_has_better_to_the_right():
    parts = [pair().with_facts(name="gain"), pair(lower_is_better=True).with_facts(name="loss")]
    ax = irt.compare(irt.merge(parts, suite=True), "old", "new").plot()
    assert changes_in(ax) == pytest.approx([0, 20, -20], abs=1e-4)
    assert not limits_in(ax)
    assert "% of each benchmark's scale" in ax.get_xlabel()


def test_of_many_slices_the_worst_are_drawn(matrix):
    result = irt.compare(matrix, *matrix.subjects.index[:2], by="fine")
    ax = result.plot()
    assert "the worst 30 of 40 slices" in ax.get_xlabel()
    assert min(changes_in(ax)) == 100 * result.table["difference"].min()


def test_a_trend_without_changes_shows_its_runs_in_a_notebook(matrix):
    first = matrix.wide().iloc[0]
    steady = irt.ResponseMatrix.from_wide(
        pd.DataFrame(dict.fromkeys(matrix.subjects.index, first)).T, subjects=matrix.subjects
    )
    assert matrix.subjects.index[3] in irt.trend(steady)._repr_html_()
