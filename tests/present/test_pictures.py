"""The heatmap, and what all plots share."""

from itertools import pairwise

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure

import irt
from tests.support import ROOT, matrix_of, refused, simulate, with_trials

CORRECT = np.array([0x17, 0x45, 0x8F])
INCORRECT = np.array([0xF2, 0xB2, 0x70])
UNOBSERVED = np.array([255, 255, 255])


def lightness(colour):
    return np.dot(colour, [0.299, 0.587, 0.114])


def image_of(ax):
    return np.asarray(ax.images[0].get_array())


def texts_of(labels):
    return [label.get_text() for label in labels]


def test_the_strongest_and_easiest_gather_at_the_top_left():
    ax = irt.heatmap(matrix_of([[0, 0, 1], [0, 1, 1], [np.nan, 0, 0]]))
    assert texts_of(ax.get_yticklabels()) == ["s0001  66.7%", "s0000  33.3%", "s0002  0.0%"]
    expected = [
        [CORRECT, CORRECT, INCORRECT],
        [CORRECT, INCORRECT, INCORRECT],
        [INCORRECT, INCORRECT, UNOBSERVED],
    ]
    np.testing.assert_array_equal(image_of(ax), expected)


def test_of_items_with_one_solve_rate_the_one_that_a_weaker_subject_solves_comes_first():
    ax = irt.heatmap(matrix_of([[1, 0, 1, 1], [0, 1, 1, 0]]))
    assert texts_of(ax.get_xticklabels()) == [
        "q0002\n100%",
        "q0001\n50%",
        "q0000\n50%",
        "q0003\n50%",
    ]


def test_outcomes_differ_in_grey_with_partly_solved_between():
    ax = irt.heatmap(with_trials(np.array([[[1, 1], [1, 0], [0, 0], [np.nan, np.nan]]])))
    [row] = image_of(ax)
    assert np.diff(lightness(row / 255)).min() > 0.2
    legend = ["correct", "partly solved", "incorrect", "unobserved"]
    assert texts_of(ax.get_legend().get_texts()) == legend


def test_a_pixel_of_several_cells_is_as_pale_as_they_are_unobserved():
    values = np.ones((2, 2400))
    values[1, 1:] = np.nan
    ax = irt.heatmap(matrix_of(values))
    np.testing.assert_allclose(image_of(ax)[1, 0], (CORRECT + UNOBSERVED) / 2, atol=0.5)
    assert ax.get_xlabel().endswith("neighbouring cells are averaged")


def test_folded_items_are_counted_in_a_band_at_each_side():
    ax = irt.heatmap(matrix_of([[1, 1, 1, 0, 0, 0], [1, 1, 0, 0, 0, 0]]), fold=True)
    left_band, right_band = ax.texts
    assert texts_of([left_band, right_band]) == ["2 that all pass", "3 that none passes"]
    assert left_band.get_position()[0] < 0
    assert right_band.get_position()[0] > 1
    np.testing.assert_array_equal(image_of(ax), [[CORRECT], [INCORRECT]])


def test_a_band_shows_no_result_for_a_subject_that_did_not_run_its_items():
    ax = irt.heatmap(matrix_of([[1, 1, 0, 0], [0, 1, np.nan, np.nan]]), fold=True)
    _, passed_by_all, passed_by_none = (np.asarray(image.get_array()) for image in ax.images)
    np.testing.assert_array_equal(passed_by_all, [[CORRECT], [CORRECT]])
    np.testing.assert_array_equal(passed_by_none, [[INCORRECT], [UNOBSERVED]])


def test_the_strip_of_tiers_follows_the_sorted_items():
    matrix = matrix_of([[0, 1, 1], [0, 1, 0]], tier=["hard", "easy", None])
    [strip] = irt.heatmap(matrix).child_axes
    [[easy, no_tier, hard]] = lightness(image_of(strip))
    assert hard < easy < no_tier == pytest.approx(1)


def test_a_large_matrix_is_averaged_and_loses_no_cell():
    values = np.zeros((3, 5000))
    values[0, 0] = 1
    picture = irt.heatmap(matrix_of(values)).images[0].get_array()
    assert picture.shape[1] < 5000
    assert lightness(picture[0, 0]) < lightness(picture[0, 1])


@pytest.mark.parametrize("n_subjects", [1, 3, 40, 400])
def test_everything_stays_inside_the_picture(n_subjects):
    matrix = matrix_of(simulate(n_subjects, 30).matrix.wide(), tier=["easy", "hard"] * 15).rename(
        {"s0000": "long " * 40}
    )
    figure = irt.heatmap(matrix).figure
    figure.draw_without_rendering()
    drawn = figure.get_tightbbox()
    assert figure.bbox_inches.padded(0.01).contains(*drawn.min)
    assert figure.bbox_inches.padded(0.01).contains(*drawn.max)


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_each_format_repeats_and_takes_any_name(tmp_path, suffix, start):
    matrix = matrix_of(np.eye(2)).rename({"s0000": r"$\broken{$", "s0001": "模型"})
    settings = dict(mpl.rcParams)
    first, second = (tmp_path / f"{name}.{suffix}" for name in "ab")
    irt.heatmap(matrix, first)
    irt.heatmap(matrix, second)
    assert first.read_bytes().startswith(start)
    assert first.read_bytes() == second.read_bytes()
    assert dict(mpl.rcParams) == settings


def test_an_unknown_format_is_refused(tmp_path):
    with refused("must end in .png, .svg or .pdf"):
        irt.heatmap(matrix_of([[1]]), tmp_path / "x.doc")


def test_plots_draw_the_numbers_on_the_axes_given(agents):
    fit = irt.fit(agents)
    ranking = irt.rank(agents)
    axes = Figure().subplots(1, 4)
    assert irt.plot_ranking(ranking, ax=axes[0]) is axes[0]
    np.testing.assert_allclose(axes[0].lines[0].get_xdata(), ranking["accuracy"])
    [curve, _] = irt.plot_items(fit, matrix=agents, items=[agents.items.index[0]], ax=axes[1]).lines
    np.testing.assert_allclose(curve.get_ydata(), fit.curves(curve.get_xdata()).iloc[:, 0])
    [line] = irt.plot_information(fit, ax=axes[2]).lines
    np.testing.assert_allclose(line.get_ydata(), fit.information(line.get_xdata()))
    assert sum(
        abs(bar.get_height()) for bar in irt.plot_scale(fit, ax=axes[3]).patches
    ) == pytest.approx(2)


def test_an_item_failed_by_the_one_weak_subject_that_ran_it_is_not_said_to_be_passed_by_all():
    random = np.random.default_rng(0)
    logits = np.linspace(-1.5, 1.5, 20)[:, None] - random.normal(-3, 0.7, 60)
    responses = (random.random(logits.shape) < 1 / (1 + np.exp(-logits))).astype(float)
    responses[:, 0] = np.nan
    responses[0, 0] = 0
    fit = irt.fit(matrix_of(responses))
    assert fit.items["difficulty"].iloc[0] < 0  # The other items are easy, and so is its prior.

    caption = " ".join(irt.plot_scale(fit).get_xlabel().split())
    n_passed_by_all = responses.all(axis=0).sum()
    assert f"{n_passed_by_all} items that all pass and 1 item that none passes," in caption


def test_names_do_not_overlap_on_low_axes_of_your_own():
    figure = Figure((8, 3), layout="constrained")
    ax = irt.heatmap(irt.simulate(60, 40), ax=figure.subplots())
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert len(boxes) > 5
    assert not any(upper.overlaps(lower) for upper, lower in pairwise(boxes))


def test_an_item_whose_results_fall_is_not_drawn_as_rising():
    matrix = irt.read(ROOT / "matrices/swebench-verified")
    falling, rising = "sympy__sympy-18763", "sympy__sympy-13878"
    ax = irt.plot_items(irt.fit(matrix), matrix=matrix, items=[falling, rising])
    lines, labels = ax.get_legend_handles_labels()
    assert labels == [f"{falling}\n(weaker subjects do better)", rising]
    assert [line.get_ydata()[-1] > line.get_ydata()[0] for line in lines] == [False, True]


def test_a_ranking_is_drawn_from_only_its_figures_and_intervals():
    ranking = irt.rank(irt.simulate(5, 40))
    ax = irt.plot_ranking(ranking[["accuracy", "lower", "upper"]])
    assert [label.get_text() for label in ax.get_yticklabels()] == list(ranking.index)
