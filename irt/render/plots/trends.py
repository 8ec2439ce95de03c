"""The picture of a trend."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from irt.analysis.comparison.result import OVERALL
from irt.analysis.trend.result import Trend
from irt.interface import public
from irt.io.storage import PathLike
from irt.matrix.columns.ordering import ordered
from irt.render.plots import figures

_COLOURS = (
    figures.BLUE,
    "#c2570c",
    figures.TEAL,
    figures.PURPLE,
    "#b3265e",
    "#6b7a0f",
    "#0f8fc4",
    "#7a5230",
)
_MOST_WITH_INTERVALS = 3


@public
def plot_trend(result: Trend, path: PathLike | None = None, *, ax: Axes | None = None) -> Axes:
    """The runs of `irt.trend`, with the level between the changes, and where those may lie.

    >>> ax = irt.plot_trend(irt.trend(irt.simulate(10, 40), over="true_ability"))
    """
    ax, scale = figures.axes(ax, 9, 4.6, path), result._scales[OVERALL]
    runs = result.table.assign(x=ordered(result.table[result.over]))
    runs[["accuracy", "lower", "upper"]] = scale.scores(runs[["accuracy", "lower", "upper"]])
    names = runs["series"].value_counts().index[: len(_COLOURS)].sort_values()
    for name, colour in zip(names, _COLOURS, strict=False):
        own = runs[runs["series"] == name]
        if len(names) <= _MOST_WITH_INTERVALS:
            ax.vlines(own["x"], own["lower"], own["upper"], colour, linewidth=1, alpha=0.25)
        sound, size = own[~own["outlier"]], 4 if len(runs) < 150 else 2.2
        ax.plot(
            sound["x"],
            sound["accuracy"],
            "o",
            color=colour,
            markersize=size,
            alpha=0.7,
            label=figures.label(f"{name} ", 24) if name else "run",
            clip_on=False,
            in_layout=False,
        )
        _draw_changes(ax, sound, result.changes[result.changes["series"] == name], colour)
    bad = runs[runs["outlier"] & runs["series"].isin(names)]
    if len(bad):
        ax.plot(
            bad["x"],
            bad["accuracy"],
            "x",
            color=figures.MUTED,
            markersize=4,
            markeredgewidth=0.7,
            label="passed over",
        )
    if runs["x"].dtype.kind == "M":
        ax.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))  # type: ignore[no-untyped-call]
    ax.yaxis.set_major_formatter(scale.tick)
    ax.yaxis.set_inverted(scale.lower_is_better)
    key = "Lines give the level. ▼ marks a change in any slice, and its band where it may lie."
    ax.set_xlabel(f"{figures.label(result.over)}\n{key * bool(len(result.changes))}", fontsize=9)
    ax.set(ylabel=scale.words.subject_mean, axisbelow=True)
    ax.grid(axis="y", color=figures.RULE, linewidth=0.5)
    if len(names) > 1 or len(bad):
        figures.legend(ax)
    some = f" (the {len(names)} longest series)" * (len(names) < runs["series"].nunique())
    figures.title(ax, f"{scale.words.subject_mean.capitalize()} over {result.over}{some}")
    return figures.finish(ax, path)


def _draw_changes(ax: Axes, runs: pd.DataFrame, changes: pd.DataFrame, colour: str) -> None:
    changes = changes[changes[["subject", "earliest", "latest"]].isin(list(runs.index)).all(axis=1)]
    place, x = pd.Series(np.arange(len(runs)), runs.index), runs["x"].to_numpy()
    ax.plot(
        runs["x"][changes["subject"]],
        np.ones(len(changes)),
        "v",
        color=colour,
        markersize=5,
        transform=ax.get_xaxis_transform(),
        clip_on=False,
        in_layout=False,
    )
    edges = [0]
    for _, one in changes[changes["slice"] == OVERALL].iterrows():
        first, last = place[one["earliest"]], place[one["latest"]]
        ax.axvspan(x[first - 1], x[last], 0.97, color=colour, alpha=0.25, linewidth=0)
        edges += [first, last] if one["kind"] == "drift" else [place[one["subject"]]] * 2
    spans = [(min(a, b - 1), b) for a, b in zip(edges[::2], [*edges[1::2], len(runs)], strict=True)]
    levels = [runs["accuracy"].iloc[a:b].mean() for a, b in spans]
    ax.plot(
        [x[k] for a, b in spans for k in (a, b - 1)],
        np.repeat(levels, 2),
        color=colour,
        linewidth=1.5,
    )
