"""Plots of a fit. Each takes an optional `ax`, returns it, and saves to `path`."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from irt.data import ResponseMatrix
from irt.errors import IrtError
from irt.interface import public
from irt.io.labels import texts_of
from irt.io.storage import PathLike
from irt.models import Fit
from irt.models.fitted import scale_of
from irt.models.fitting import fit_of
from irt.present.fit_figures import ability_range, difficulty_histogram, unplaced_in_words
from irt.present.plots import figures
from irt.text.phrases import listing

_BINS = 8


@public
def plot_items(
    fit: Fit,
    matrix: ResponseMatrix,
    items: Sequence[str] = (),
    path: PathLike | None = None,
    *,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """Item curves, over the rates observed in bins of ability. By default, five of them.

    >>> matrix = irt.simulate(10, 40)
    >>> ax = irt.plot_items(irt.fit(matrix), matrix, ["item-00", "item-01"])
    """
    fit_of(matrix, fit)
    ids = texts_of(items) or _spread_of_items(fit)
    if unknown := [item for item in ids if item not in fit.items.index]:
        raise IrtError(
            f"There is no item {listing(unknown, last='or')}. Ids look like "
            f"{listing(fit.items.index[:2])}."
        )
    ax = figures.axes(ax, 8.5, 4.4, path)
    ability, curves = fit.subjects["ability"].dropna(), fit.curves(ability_range(fit))
    bins = (
        (ability.rank(method="first") - 1) * min(_BINS, max(len(ability) // 3, 2)) // len(ability)
    )
    scale = matrix.benchmark.scale
    observed, curves = scale.scores(matrix.where(item=ids).wide()), scale.scores(curves)
    for item, colour in zip(ids, colormaps["viridis"](np.linspace(0.8, 0, len(ids))), strict=True):
        ax.plot(curves.index, curves[item], color=colour, label=figures.label(item, 28).lstrip("_"))
        points = (
            pd.DataFrame({"ability": ability, "rate": observed[item]}).dropna().groupby(bins).mean()
        )
        ax.plot(points["ability"], points["rate"], "o", color=colour, markersize=4.5, alpha=0.75)
    ax.set(xlabel="ability", ylabel=scale.words.expected)
    ax.set_ylim(scale.scores(-0.03), scale.scores(1.03))
    ax.yaxis.set_major_formatter(scale.tick)
    figures.legend(ax)
    figures.title(ax, "Item curves, with observed means as dots")
    return figures.finish(ax, path, force)


@public
def plot_information(
    fit: Fit, path: PathLike | None = None, *, ax: Axes | None = None, force: bool = False
) -> Axes:
    """Where on the scale the benchmark measures well, with a tick for each subject.

    >>> ax = irt.plot_information(irt.fit(irt.simulate(10, 40)))
    """
    ax = figures.axes(ax, 7.5, 4, path)
    information = fit.information(ability_range(fit))
    ax.plot(information.index, information, color=figures.TEAL)
    ax.fill_between(information.index, information, color=figures.TEAL, alpha=0.1)
    ax.vlines(fit.subjects["ability"], 0, information.max() / 20, figures.PURPLE, linewidth=1)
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
    """Abilities above the line and difficulties below it, on their common scale.

    >>> ax = irt.plot_scale(irt.fit(irt.simulate(10, 40)))
    """
    ax = figures.axes(ax, 7.5, 4.2, path)
    edges, subjects, items, *_ = histogram = difficulty_histogram(fit)
    bars = {"x": edges[:-1], "width": 0.9 * (edges[1] - edges[0]), "align": "edge"}
    ax.bar(
        height=subjects / subjects.sum(), color=figures.PURPLE, label="subjects, by ability", **bars
    )
    ax.bar(
        height=-items / max(items.sum(), 1),
        color=figures.TEAL,
        label="items, by difficulty",
        **bars,
    )
    ax.axhline(0, color=figures.MUTED, linewidth=0.6)
    ax.yaxis.set_major_formatter(lambda share, _: f"{abs(share):.0%}")
    ax.use_sticky_edges = False
    unplaced = unplaced_in_words(histogram, scale_of(fit))
    ax.set(
        xlabel=f"ability and difficulty\n{textwrap.fill(unplaced, 52)}".strip(),
        ylabel="share",
    )
    ax.legend(frameon=False, fontsize=9, loc="best")
    figures.title(ax, "Abilities against difficulties")
    return figures.finish(ax, path, force)


def _spread_of_items(fit: Fit) -> list[str]:
    varied = fit.items[~fit.items["on_prior"]]
    by_difficulty = (varied if len(varied) else fit.items)["difficulty"].sort_values().index
    return list(
        by_difficulty[(np.linspace(0.05, 0.95, 5) * len(by_difficulty)).astype(int)].unique()
    )
