"""The picture of a trend: each run with its interval, the changes, and the level between them.

A series is the runs of one model. Up to three series share the axes, each in its own colour. Of
more, each has a small panel. Throughout, `runs` has rows of `TrendAnalysis.runs`, with the figures
in the scale's own units and each run's date or step in the column `x`.

A change is a step, a drift over several runs, or a shift in which items pass. It is found on all
the items (`OVERALL`) or on a slice, which is a part of them. An outlier is a single run that
departs from its neighbours, and the other runs are called sound. Runs and changes are in the order
of time within a series.
"""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from irt.data.columns.ordering import ordered
from irt.io.paths import PathLike
from irt.present.plots import figures
from irt.subjects.gates.limits import OVERALL
from irt.subjects.trend.analysis import TrendAnalysis
from irt.subjects.trend.changes import MeasuredChange

_COLOURS = (figures.BLUE, figures.ORANGE, figures.TEAL)
_MOST_PANELS = 12
_PANELS_IN_A_ROW = 2
_GAP_BETWEEN_PANELS = 0.04  # as a share of the width
_MANY_RUNS = 150  # So many are drawn with smaller dots.
_BAND = 0.035  # Each series marks its changes in a band at the top, of this share of the height.


def draw_trend(
    trend: TrendAnalysis,
    path: PathLike | None = None,
    ax: Axes | None = None,
    is_narrow: bool = False,
    force: bool = False,
) -> Axes:
    """Draw the twelve longest series, and save the picture if there is a `path`.

    `is_narrow` makes a new figure fit a phone, with its panels in one column.
    """
    scale = trend.scales[OVERALL]
    runs = trend.runs.assign(x=ordered(trend.runs[trend.over]))
    runs[["accuracy", "lower", "upper"]] = scale.scores(runs[["accuracy", "lower", "upper"]])
    names = list(runs["series"].value_counts().index[:_MOST_PANELS].sort_values())
    share_axes = len(names) <= len(_COLOURS)

    n_columns = 1 if is_narrow else _PANELS_IN_A_ROW
    n_rows = 1 if share_axes else math.ceil(len(names) / n_columns)
    height = max(4.6, 1.6 * n_rows)
    height_in_print = max(3.6, 1.2 * n_rows + 1)
    ax = figures.axes(ax, 9, height, path, height_in_print, is_narrow)
    if share_axes:
        leading_panel = ax
        for number, name in enumerate(names):
            _draw_series(ax, name, runs, trend.changes, number)
    else:
        panels = _add_panels(ax, len(names), n_rows, n_columns)
        leading_panel = panels[0]  # The others follow its scales.
        for name, panel in zip(names, panels, strict=True):
            _draw_series(panel, name, runs, trend.changes, number=0)
            panel.set_title(_label(name), loc="left", fontsize=9, color=figures.INK, pad=4)

    leading_panel.yaxis.set_major_formatter(scale.tick)
    leading_panel.yaxis.set_inverted(scale.lower_is_better)
    if pd.api.types.is_datetime64_any_dtype(runs["x"]):
        figures.tick_dates(leading_panel, most_ticks=8 if share_axes else 5)
    ax.set_xlabel(f"{figures.label(trend.over)}\n{_key(trend)}", fontsize=9)
    ax.set_ylabel(_name_of_figure(trend))
    if share_axes and len(names) > 1:
        figures.legend(ax)
    figures.title(ax, _title(trend, n_drawn=len(names)))
    return figures.finish(ax, path, force)


def _name_of_figure(trend: TrendAnalysis) -> str:
    name = trend.scales[OVERALL].words.subject_mean
    return f"adjusted {name}" if trend.runs["adjusted"].any() else name


def _title(trend: TrendAnalysis, n_drawn: int) -> str:
    title = f"{_name_of_figure(trend).capitalize()} over {trend.over}"
    if n_drawn < trend.runs["series"].nunique():
        title += f" (the {n_drawn} longest series)"
    return title


def _key(trend: TrendAnalysis) -> str:
    sentences = []
    if trend.changes:
        sentences.append(
            "A line is the mean between changes. ▼ is a change, which lies somewhere in its band."
        )
    if trend.runs["outlier"].any():
        sentences.append("A cross is an outlier.")
    lines = [" ".join(sentences)]
    if trend.runs["adjusted"].any():
        lines.append("Runs had different items. Results include predictions for those not run.")
    return "\n".join(lines).strip()


def _label(series: str) -> str:
    return figures.label(series, 24) if series else "run"


def _add_panels(ax: Axes, n_panels: int, n_rows: int, n_columns: int) -> list[Axes]:
    """Fill `ax` with panels that share their scales. It keeps only its labels."""
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.xaxis.labelpad = 30
    ax.yaxis.labelpad = 36
    width = (1 + _GAP_BETWEEN_PANELS) / n_columns - _GAP_BETWEEN_PANELS
    panels: list[Axes] = []
    for number in range(n_panels):
        row, column = divmod(number, n_columns)
        left = column * (width + _GAP_BETWEEN_PANELS)
        bottom = 1 - (row + 1) / n_rows
        first = panels[0] if panels else None
        panel = ax.inset_axes((left, bottom, width, 0.76 / n_rows), sharex=first, sharey=first)
        figures.styled(panel)
        is_lowest = number + n_columns >= n_panels
        panel.tick_params(labelleft=column == 0, labelbottom=is_lowest)
        panel.xaxis.offsetText.set_visible(is_lowest)
        panels.append(panel)
    panels[0].xaxis.set_major_locator(MaxNLocator(3))
    return panels


def _draw_series(
    ax: Axes, name: str, all_runs: pd.DataFrame, all_changes: list[MeasuredChange], number: int
) -> None:
    """Draw one series. Its `number` among those on these axes chooses its colour and its band."""
    colour = _COLOURS[number]
    runs = all_runs[all_runs["series"] == name]
    sound = runs[~runs["outlier"]]
    # A slice may change at a run that is an outlier overall. Such a change is not drawn.
    changes = [
        change
        for change in all_changes
        if change.place.series == name
        and all(run in sound.index for run in (change.run, change.earliest, change.latest))
    ]
    overall_changes = [change for change in changes if change.place.slice == OVERALL]

    dot_size = 4 if len(all_runs) < _MANY_RUNS else 2.2
    _draw_runs(ax, sound, colour, _label(name), dot_size)
    _draw_outliers(ax, runs[runs["outlier"]])
    band_top = 1 - number * _BAND
    _mark_changes(ax, sound, changes, colour, band_top)
    _shade_likely_places(ax, sound, overall_changes, colour, band_top)
    _draw_level(ax, sound, overall_changes, colour)
    ax.grid(axis="y", color=figures.RULE, linewidth=0.5)
    ax.set_axisbelow(True)


def _draw_runs(ax: Axes, runs: pd.DataFrame, colour: str, label: str, dot_size: float) -> None:
    ax.vlines(runs["x"], runs["lower"], runs["upper"], colour, linewidth=1, alpha=0.2)
    ax.plot(
        runs["x"],
        runs["accuracy"],
        "o",
        color=colour,
        markersize=dot_size,
        alpha=0.7,
        label=label,
        clip_on=False,
        in_layout=False,
    )


def _draw_outliers(ax: Axes, runs: pd.DataFrame) -> None:
    ax.plot(
        runs["x"], runs["accuracy"], "x", color=figures.MUTED, markersize=4, markeredgewidth=0.7
    )


def _mark_changes(
    ax: Axes, runs: pd.DataFrame, changes: list[MeasuredChange], colour: str, band_top: float
) -> None:
    ax.plot(
        runs["x"].loc[[change.run for change in changes]],
        np.full(len(changes), band_top - _BAND / 2),
        "v",
        color=colour,
        markersize=5,
        transform=ax.get_xaxis_transform(),
        clip_on=False,
        in_layout=False,
    )


def _shade_likely_places(
    ax: Axes, runs: pd.DataFrame, changes: list[MeasuredChange], colour: str, band_top: float
) -> None:
    """Shade from the last run that is surely before each change to the first surely after it.

    The first run of the new level lies from a change's `earliest` run to its `latest`.
    """
    x = runs["x"].to_numpy()
    place = _places(runs)
    for change in changes:
        left = x[place[change.earliest] - 1]
        right = x[place[change.latest]]
        ax.axvspan(left, right, band_top - _BAND, band_top, color=colour, alpha=0.25, linewidth=0)


def _draw_level(ax: Axes, runs: pd.DataFrame, changes: list[MeasuredChange], colour: str) -> None:
    """Draw a flat line at the mean of each stretch of runs between changes, and join the lines.

    A stretch ends before a change's `run`, where it begins, and the next starts at its `settled`,
    the first run that has the new level. The two differ only in a drift.
    """
    place = _places(runs)
    starts = [0, *(place[change.settled] for change in changes)]
    stops = [*(place[change.run] for change in changes), len(runs)]
    corners = []
    heights = []
    for start, stop in zip(starts, stops, strict=True):
        first = min(start, stop - 1)  # A drift may reach as far as the next change.
        level = runs["accuracy"].iloc[first:stop].mean()
        corners += [first, stop - 1]
        heights += [level, level]
    # A drift was fitted over the runs' order, so it bends where they are unevenly spaced.
    line = np.interp(np.arange(len(runs)), corners, heights)
    ax.plot(runs["x"].to_numpy(), line, color=colour, linewidth=1.5)


def _places(runs: pd.DataFrame) -> dict[str, int]:
    return {run: place for place, run in enumerate(runs.index)}
