"""Plots of a fit: its items' curves, its information, and its abilities against its difficulties.

Each draws on `ax` or on a new figure, returns the axes, and saves the figure if given a `path`.
"""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from irt.arrays import Z95
from irt.data import ResponseMatrix
from irt.errors import IrtError, without_notices
from irt.interface import public
from irt.io.ids import texts_of
from irt.io.paths import PathLike
from irt.models import Fit
from irt.models.fitting import fit_of
from irt.models.result import scale_of
from irt.present.fit_figures import ability_range, difficulty_histogram, unplaced_in_words
from irt.present.plots import figures
from irt.text.phrases import listing

# Observed means are taken over bins of subjects with like abilities.
_MOST_BINS = 8
_FEWEST_BINS = 2
_SUBJECTS_PER_BIN = 3  # at least, unless that leaves too few bins

_DEFAULT_QUANTILES = np.linspace(0.05, 0.95, 5)  # of difficulty, for the items that are drawn
_LONGEST_LABEL = 28
_CAPTION_WIDTH = 52


@public
def plot_items(
    fit: Fit,
    path: PathLike | None = None,
    *,
    matrix: ResponseMatrix | None = None,
    items: Sequence[str] = (),
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """Draw the curves of `items`, by default up to five from easy to hard.

    With the `matrix` that was fitted, or a selection of it, dots show the means that were observed
    in bins of ability. A fitted curve can only rise. So where the results clearly fall with
    ability, the dots are joined, and the curve is drawn faintly.

    >>> matrix = irt.simulate(10, 40)
    >>> ax = irt.plot_items(irt.fit(matrix), matrix=matrix, items=["item-00", "item-01"])
    """
    if matrix is not None:
        with without_notices():  # That the curves are the whole's is the point of the picture.
            fit = fit_of(matrix, fit)
    ids = texts_of(items) or _items_from_easy_to_hard(fit)
    _check_items(ids, fit)
    scale = scale_of(fit) if matrix is None else matrix.benchmark.scale
    curves = scale.scores(fit.curves(ability_range(fit)))
    observed = None if matrix is None else matrix.where(item=ids).wide()
    ability = fit.subjects["ability"].dropna()

    ax = figures.axes(ax, 8.5, 4.4, path)
    colours = colormaps["viridis"](np.linspace(0.8, 0, len(ids)))
    for item, colour in zip(ids, colours, strict=True):
        # Matplotlib leaves a label out of the legend if it begins with an underscore.
        label = figures.label(item, _LONGEST_LABEL).lstrip("_")
        [curve] = ax.plot(curves.index, curves[item], color=colour, label=label)
        if observed is None:
            continue
        means = _means_by_bin(ability, scale.scores(observed[item]))
        [dots] = ax.plot(
            means["ability"], means["response"], "o", color=colour, markersize=4.5, alpha=0.75
        )
        if _falls_with_ability(ability, observed[item]):
            curve.set(linestyle=":", alpha=0.5, label=None)
            dots.set(linestyle="-", label=f"{label}\n(weaker subjects do better)")
    ax.set(xlabel="ability", ylabel=scale.words.expected)
    ax.set_ylim(scale.scores(-0.03), scale.scores(1.03))
    ax.yaxis.set_major_formatter(scale.tick)
    figures.legend(ax)
    title = "Item curves" if observed is None else "Item curves, with observed means as dots"
    figures.title(ax, title)
    return figures.finish(ax, path, force)


@public
def plot_information(
    fit: Fit, path: PathLike | None = None, *, ax: Axes | None = None, force: bool = False
) -> Axes:
    """Draw where on the scale the benchmark measures well, with a tick for each subject.

    >>> ax = irt.plot_information(irt.fit(irt.simulate(10, 40)))
    """
    ax = figures.axes(ax, 7.5, 4, path)
    information = fit.information(ability_range(fit))
    ax.plot(information.index, information, color=figures.TEAL)
    ax.fill_between(information.index, information, color=figures.TEAL, alpha=0.1)
    tick_height = information.max() / 20
    ax.vlines(fit.subjects["ability"], 0, tick_height, figures.PURPLE, linewidth=1)
    ax.set(
        xlabel="ability (ticks mark the subjects)",
        ylabel="information, 1 / standard error²",
        ylim=(0, None),
    )
    figures.title(ax, "Test information")
    return figures.finish(ax, path, force)


@public
def plot_scale(
    fit: Fit, path: PathLike | None = None, *, ax: Axes | None = None, force: bool = False
) -> Axes:
    """Draw abilities above the line and difficulties below it, on their common scale.

    >>> ax = irt.plot_scale(irt.fit(irt.simulate(10, 40)))
    """
    histogram = difficulty_histogram(fit)
    left_edges = histogram.edges[:-1]
    bar_width = 0.9 * (histogram.edges[1] - histogram.edges[0])
    subject_shares = histogram.subjects / histogram.subjects.sum()
    item_shares = histogram.items / max(histogram.items.sum(), 1)

    ax = figures.axes(ax, 7.5, 4.2, path)
    for heights, colour, label in (
        (subject_shares, figures.PURPLE, "subjects, by ability"),
        (-item_shares, figures.TEAL, "items, by difficulty"),
    ):
        ax.bar(left_edges, heights, bar_width, align="edge", color=colour, label=label)
    ax.axhline(0, color=figures.MUTED, linewidth=0.6)
    ax.yaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10]))  # 2.5% would be labelled 2%.
    ax.yaxis.set_major_formatter(lambda share, _: f"{abs(share):.0%}")
    ax.use_sticky_edges = False
    caption = textwrap.fill(unplaced_in_words(histogram, scale_of(fit)), _CAPTION_WIDTH)
    ax.set(xlabel=f"ability and difficulty\n{caption}".strip(), ylabel="share")
    ax.legend(frameon=False, fontsize=9, loc="best")
    figures.title(ax, "Abilities against difficulties")
    return figures.finish(ax, path, force)


def _items_from_easy_to_hard(fit: Fit) -> list[str]:
    """Choose up to five items, at evenly spaced quantiles of difficulty from 5% to 95%.

    Items marked `on_prior` have only the best result or only the worst, so their difficulty is not
    measured. They are chosen only if there are no others.
    """
    measured = fit.items[~fit.items["on_prior"]]
    candidates = fit.items if measured.empty else measured
    easiest_first = candidates["difficulty"].sort_values().index
    positions = (_DEFAULT_QUANTILES * len(easiest_first)).astype(int)
    return list(easiest_first[positions].unique())


def _check_items(ids: list[str], fit: Fit) -> None:
    unknown = [item for item in ids if item not in fit.items.index]
    if unknown:
        raise IrtError(
            f"There is no item {listing(unknown, last='or')}. Ids look like "
            f"{listing(fit.items.index[:2])}."
        )


def _falls_with_ability(ability: "pd.Series[float]", shares: "pd.Series[float]") -> bool:
    """Say whether the rank correlation is clearly below 0. Its error is about 1 / sqrt(n)."""
    ranks = pd.DataFrame({"ability": ability, "share": shares}).dropna().rank()
    if ranks.nunique().min() < 2:
        return False
    return bool(ranks["ability"].corr(ranks["share"]) < -Z95 / np.sqrt(len(ranks)))


def _means_by_bin(ability: "pd.Series[float]", responses: "pd.Series[float]") -> pd.DataFrame:
    """Return the mean `ability` and `response` in bins that hold about equally many subjects.

    There is a bin for every three subjects, but never fewer than 2 bins or more than 8. Those that
    did not run the item are left out after the bins are made.
    """
    n_bins = min(max(len(ability) // _SUBJECTS_PER_BIN, _FEWEST_BINS), _MOST_BINS)
    bin_of_subject = (ability.rank(method="first") - 1) * n_bins // len(ability)
    pairs = pd.DataFrame({"ability": ability, "response": responses}).dropna()
    return pairs.groupby(bin_of_subject).mean()
