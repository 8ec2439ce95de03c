import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure

import irt
from irt.data import cells_of
from irt.data.scales import PASS_OR_FAIL
from irt.present import pixels
from tests.support import matrix_of, refused, simulate, with_trials


def lightness(colour):
    return np.dot(colour, [0.299, 0.587, 0.114])


def test_the_strongest_and_easiest_gather_at_the_top_left():
    ax = irt.heatmap(matrix_of([[0, 0, 1], [0, 1, 1], [np.nan, 0, 0]]))
    assert [label.get_text() for label in ax.get_yticklabels()] == [
        "s0001  66.7%",
        "s0000  33.3%",
        "s0002  0.0%",
    ]
    right, wrong, none = (
        pixels.shade(1, PASS_OR_FAIL),
        pixels.shade(0, PASS_OR_FAIL),
        pixels.UNOBSERVED,
    )
    np.testing.assert_allclose(
        ax.images[0].get_array() / 255,
        [[right, right, wrong], [right, wrong, wrong], [wrong, wrong, none]],
    )


def test_outcomes_differ_in_grey_with_partly_solved_between():
    cells = cells_of(with_trials(np.array([[[1, 1], [1, 0], [0, 0], [np.nan, np.nan]]])))
    greys = lightness(
        pixels.image(cells, PASS_OR_FAIL, *pixels.sorted_order(cells, -cells.accuracy), 1, 4)[0]
        / 255
    )
    assert np.diff(greys).min() > 0.2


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
    matrix, settings = (
        matrix_of(np.eye(2)).rename({"s0000": r"$\broken{$", "s0001": "模型"}),
        dict(mpl.rcParams),
    )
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
    fit, ranking = irt.fit(agents), irt.rank(agents)
    axes = Figure().subplots(1, 4)
    assert irt.plot_ranking(ranking, ax=axes[0]) is axes[0]
    np.testing.assert_allclose(axes[0].lines[0].get_xdata(), ranking["accuracy"])
    [curve, _] = irt.plot_items(fit, agents, [agents.items.index[0]], ax=axes[1]).lines
    np.testing.assert_allclose(curve.get_ydata(), fit.curves(curve.get_xdata()).iloc[:, 0])
    [line] = irt.plot_information(fit, ax=axes[2]).lines
    np.testing.assert_allclose(line.get_ydata(), fit.information(line.get_xdata()))
    assert sum(
        abs(bar.get_height()) for bar in irt.plot_scale(fit, ax=axes[3]).patches
    ) == pytest.approx(2)
