"""Subjects as points, with a cost, a size or a date on the x axis and their result on the y.

The frontier joins those that no other beats at the same cost or a lower one. Most of this module
finds room for the subjects' names.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import Bbox

from irt.data.columns.ordering import ordered
from irt.present.plots import figures

_LOG_FROM = 20  # The axis is logarithmic if the highest cost is over so many times the lowest.
_MOST_NAMED = 30  # With more subjects, only the frontier is named.
_OTHERS_COLOUR = "#8a94a3"
_NAME_SIZE = 8  # points
_BESIDE_DOT = 7  # A name further than this above or below its dot gets a line to it.
# Where a name is tried, in points from its dot, nearest first.
_OFFSETS = [(x, y) for y in (_BESIDE_DOT, -_BESIDE_DOT, 18, -18, 30, -30, 44) for x in (-6, 6)]


def draw_frontier(
    ax: Axes, table: pd.DataFrame, cost: "pd.Series[Any]", names: dict[str, str]
) -> int:
    """Draw the subjects and their frontier, and return how many of them found room for a name.

    `table` has `value`, `lower`, `upper` and `on_frontier`. It, `cost` and `names` are by subject.
    One that lacks a cost or a value is not drawn. Of over 30 subjects, only the frontier is named.
    """
    points = table.assign(x=_set_up_cost_axis(ax, cost)).dropna(subset=["x", "value"])
    points["name"] = points.index.map(names)
    frontier = points[points["on_frontier"]].sort_values("x")
    _draw_points(ax, points[~points["on_frontier"]], _OTHERS_COLOUR, "others")
    _draw_points(ax, frontier, figures.BLUE, "frontier")
    ax.step(
        frontier["x"], frontier["value"], where="post", color=figures.BLUE, linewidth=1, alpha=0.6
    )
    is_crowded = len(points) > _MOST_NAMED
    ax.margins(x=0.14, y=0.2 if is_crowded else 0.08)
    ax.legend(frameon=False, fontsize=9, loc="lower right", reverse=True)

    ax.figure.draw_without_rendering()  # type: ignore[union-attr]  # This settles the layout.
    if not is_crowded:
        return _name_where_free(
            ax, points.sort_values("on_frontier", ascending=False, kind="stable")
        )
    if figures.is_for_print(ax):
        return _name_where_free(ax, frontier[::-1])
    return _name_on_a_slant(ax, frontier[::-1])


def _set_up_cost_axis(ax: Axes, cost: "pd.Series[Any]") -> "pd.Series[Any]":
    """Make the x axis one of dates, a logarithmic one or a plain one. Return the costs on it."""
    x = ordered(cost)
    if x.dtype.kind == "M":
        locator = AutoDateLocator()  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        return pd.Series(date2num(x.to_numpy()), x.index)  # type: ignore[no-untyped-call]
    if x.min() > 0 and x.max() > _LOG_FROM * x.min():
        widest_for_fine_ticks = 50 if figures.is_for_print(ax) else 1000
        has_room = x.max() < widest_for_fine_ticks * x.min()
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if has_room else (1,)))
        ax.xaxis.set_major_formatter(FuncFormatter(_cost_tick))
        ax.xaxis.set_minor_formatter(NullFormatter())
    return x


def _cost_tick(cost: float, position: int) -> str:
    return f"{cost:,.10g}" if cost < 1e7 else f"{cost:.0e}"


def _draw_points(ax: Axes, points: pd.DataFrame, colour: str, label: str) -> None:
    ax.vlines(points["x"], points["lower"], points["upper"], colour, linewidth=1, alpha=0.5)
    ax.plot(points["x"], points["value"], "o", color=colour, markersize=4.5, label=label)


def _name_on_a_slant(ax: Axes, dearest_first: pd.DataFrame) -> int:
    """Write the frontier's names slanting up and left, where no point can be.

    A name that would touch the one before is left out.
    """
    pixels = ax.transData.transform(dearest_first[["x", "value"]].to_numpy(float))
    places_across_slant = pixels.sum(axis=1) / np.sqrt(2)
    line_height = _NAME_SIZE * ax.figure.dpi / 72  # pixels
    last_place = np.inf
    n_named = 0
    for (_, point), place in zip(dearest_first.iterrows(), places_across_slant, strict=True):
        if last_place - place < line_height:
            continue
        ax.annotate(
            figures.label(point["name"], 24),
            (point["x"], point["value"]),
            (-4, 4),
            textcoords="offset points",
            fontsize=_NAME_SIZE,
            ha="right",
            va="center",
            rotation=-45,
            rotation_mode="anchor",
        )
        last_place = place
        n_named += 1
    return n_named


def _name_where_free(ax: Axes, points: pd.DataFrame) -> int:
    """Put each name in turn at the first offset where it covers nothing, or else leave it out."""
    dots = ax.transData.transform(points[["x", "value"]].to_numpy(float))
    plot_area = ax.get_window_extent()
    taken: list[Bbox] = []
    for _, point in points.iterrows():
        for offset in _OFFSETS:
            name = _write_name(ax, point, offset)
            name.get_window_extent()  # This places it. The next call leaves out its line.
            box = Text.get_window_extent(name).padded(1)
            is_inside = np.all(box.min >= plot_area.min) and np.all(box.max <= plot_area.max)
            covers_something = box.count_overlaps(taken) or box.padded(3).count_contains(dots)
            if is_inside and not covers_something:
                taken.append(box)
                break
            name.remove()
    return len(taken)


def _write_name(ax: Axes, point: "pd.Series[Any]", offset: tuple[int, int]) -> Annotation:
    x, y = offset
    is_to_the_left = x < 0
    line_to_dot = {
        "arrowstyle": "-",
        "linewidth": 0.4,
        "color": figures.MUTED,
        "relpos": (1 if is_to_the_left else 0, 0.5),  # from the name's nearer end
        "shrinkA": 0,
    }
    name = ax.annotate(
        figures.label(point["name"], 30),
        (point["x"], point["value"]),
        offset,
        textcoords="offset points",
        ha="right" if is_to_the_left else "left",
        va="center",
        fontsize=_NAME_SIZE,
        color=figures.INK if point["on_frontier"] else figures.MUTED,
        arrowprops=line_to_dot if abs(y) > _BESIDE_DOT else None,
    )
    name.set(in_layout=False, path_effects=[withStroke(linewidth=3, foreground="white")])
    return name
