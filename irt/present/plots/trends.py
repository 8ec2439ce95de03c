"""The picture of a trend."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from irt.data.columns.ordering import ordered
from irt.interface import public
from irt.io.storage import PathLike
from irt.present.plots import figures
from irt.subjects.comparison.rules import OVERALL
from irt.subjects.trend.result import Trend

_COLOURS = (figures.BLUE, "#c2570c", figures.TEAL)
_MOST_PANELS = 12
_BAND = 0.035  # of the height


@public
def plot_trend(result: Trend, path: PathLike | None = None, *, ax: Axes | None = None) -> Axes:
    """The runs of `irt.trend`, with the level between the changes, and where those may lie.

    Up to three series share the axes. Of more, each has a panel inside them.

    >>> ax = irt.plot_trend(irt.trend(irt.simulate(10, 40), over="true_ability"))
    """
    runs, scale = result.table.assign(x=ordered(result.table[result.over])), result._scales[OVERALL]
    runs[["accuracy", "lower", "upper"]] = scale.scores(runs[["accuracy", "lower", "upper"]])
    names = runs["series"].value_counts().index[:_MOST_PANELS].sort_values()
    is_shared = len(names) <= len(_COLOURS)
    n_rows = 1 if is_shared else -(-len(names) // 2)
    ax = figures.axes(ax, 9, max(4.6, 1.6 * n_rows), path, max(3.6, 1.2 * n_rows + 1))
    panels = [ax] * len(names) if is_shared else _panels(ax, len(names), n_rows)
    marker_size = 4 if len(runs) < 150 else 2.2
    for k, (name, panel) in enumerate(zip(names, panels, strict=True)):
        own, place = runs[runs["series"] == name], k if is_shared else 0
        label = figures.label(f"{name} ", 24) if name else "run"
        _draw_runs(panel, own, _COLOURS[place], label, marker_size)
        changes = result.changes[result.changes["series"] == name]
        _draw_changes(panel, own[~own["outlier"]], changes, _COLOURS[place], 1 - place * _BAND)
        if not is_shared:
            panel.set_title(label, loc="left", fontsize=9, color=figures.INK, pad=4)
        panel.grid(axis="y", color=figures.RULE, linewidth=0.5)
        panel.set_axisbelow(True)
    panels[0].yaxis.set_major_formatter(scale.tick)
    panels[0].yaxis.set_inverted(scale.lower_is_better)
    if runs["x"].dtype.kind == "M":
        dates = AutoDateLocator(minticks=2, maxticks=8 if is_shared else 5)  # type: ignore[no-untyped-call]
        panels[0].xaxis.set(major_locator=dates, major_formatter=ConciseDateFormatter(dates))  # type: ignore[no-untyped-call]
    keys = []
    if len(result.changes):
        keys.append(
            "Lines give the level. ▼ marks a change in any slice, and its band where it may lie."
        )
    if runs["outlier"].any():
        keys.append("A cross is a run passed over.")
    ax.set_xlabel(f"{figures.label(result.over)}\n{' '.join(keys)}", fontsize=9)
    ax.set_ylabel(scale.words.subject_mean)
    if is_shared and len(names) > 1:
        figures.legend(ax)
    some = f" (the {len(names)} longest series)" * (len(names) < runs["series"].nunique())
    figures.title(ax, f"{scale.words.subject_mean.capitalize()} over {result.over}{some}")
    return figures.finish(ax, path)


def _panels(ax: Axes, n: int, n_rows: int) -> list[Axes]:
    """In two columns, on the same scales. `ax` keeps only its title and labels."""
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.xaxis.labelpad, ax.yaxis.labelpad = 30, 36
    panels: list[Axes] = []
    for k in range(n):
        row, column = divmod(k, 2)
        first = panels[0] if panels else None
        bounds = (0.52 * column, 1 - (row + 1) / n_rows, 0.48, 0.76 / n_rows)
        panels.append(figures.styled(ax.inset_axes(bounds, sharex=first, sharey=first)))
        panels[k].tick_params(labelleft=not column, labelbottom=k + 2 >= n)
        panels[k].xaxis.offsetText.set_visible(k + 2 >= n)
    panels[0].xaxis.set_major_locator(MaxNLocator(3))
    return panels


def _draw_runs(ax: Axes, runs: pd.DataFrame, colour: str, label: str, size: float) -> None:
    sound, bad = runs[~runs["outlier"]], runs[runs["outlier"]]
    ax.vlines(sound["x"], sound["lower"], sound["upper"], colour, linewidth=1, alpha=0.2)
    ax.plot(
        sound["x"],
        sound["accuracy"],
        "o",
        color=colour,
        markersize=size,
        alpha=0.7,
        label=label,
        clip_on=False,
        in_layout=False,
    )
    ax.plot(bad["x"], bad["accuracy"], "x", color=figures.MUTED, markersize=4, markeredgewidth=0.7)


def _draw_changes(
    ax: Axes, runs: pd.DataFrame, changes: pd.DataFrame, colour: str, top: float
) -> None:
    """The marks hang from `top`, a share of the height."""
    changes = changes[changes[["subject", "earliest", "latest"]].isin(list(runs.index)).all(axis=1)]
    place, x = pd.Series(np.arange(len(runs)), runs.index), runs["x"].to_numpy()
    ax.plot(
        runs["x"][changes["subject"]],
        np.full(len(changes), top - _BAND / 2),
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
        ax.axvspan(x[first - 1], x[last], top - _BAND, top, color=colour, alpha=0.25, linewidth=0)
        edges += [first, last] if one["kind"] == "drift" else [place[one["subject"]]] * 2
    spans = [(min(a, b - 1), b) for a, b in zip(edges[::2], [*edges[1::2], len(runs)], strict=True)]
    levels = [runs["accuracy"].iloc[a:b].mean() for a, b in spans]
    # A drift was fitted over the runs' order, so it bends where they are unevenly spaced.
    corners = [k for a, b in spans for k in (a, b - 1)]
    ax.plot(x, np.interp(place, corners, np.repeat(levels, 2)), color=colour, linewidth=1.5)
