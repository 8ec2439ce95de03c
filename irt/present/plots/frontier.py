"""A ranking against a cost, a size or a date."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.patheffects import withStroke
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from matplotlib.transforms import Bbox

from irt.data.columns.ordering import ordered
from irt.present.plots import figures

_LOG_FROM = 20  # times the least cost
_MOST_NAMED = 30
# Where a name is tried, in points from its dot.
_PLACES = [(x, y) for y in (7, -7, 18, -18, 30, -30, 44) for x in (-6, 6)]


def draw_frontier(
    ax: Axes, table: pd.DataFrame, cost: "pd.Series[Any]", names: dict[str, str]
) -> int:
    """`table` has `value`, `lower`, `upper` and `on_frontier`. Gives how many are named."""
    x = ordered(cost)
    if x.dtype.kind == "M":
        ax.xaxis.set_major_locator(locator := AutoDateLocator())  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        x = pd.Series(date2num(x.to_numpy()), x.index)  # type: ignore[no-untyped-call]
    elif x.min() > 0 and x.max() > _LOG_FROM * x.min():
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(
            LogLocator(
                subs=(1, 2, 5)
                if x.max() < (50 if figures.is_for_print(ax) else 1e3) * x.min()
                else (1,)
            )
        )
        ax.xaxis.set_major_formatter(
            FuncFormatter(lambda v, _: f"{v:,.10g}" if v < 1e7 else f"{v:.0e}")
        )
        ax.xaxis.set_minor_formatter(NullFormatter())
    points = table.assign(x=x).dropna(subset=["x", "value"])
    front = points[points["on_frontier"]].sort_values("x")
    for rows, colour, label in (
        (points[~points["on_frontier"]], "#8a94a3", "others"),
        (front, figures.BLUE, "frontier"),
    ):
        ax.vlines(rows["x"], rows["lower"], rows["upper"], colour, linewidth=1, alpha=0.5)
        ax.plot(rows["x"], rows["value"], "o", color=colour, markersize=4.5, label=label)
    ax.step(front["x"], front["value"], where="post", color=figures.BLUE, linewidth=1, alpha=0.6)
    ax.margins(x=0.14, y=0.08 if len(points) <= _MOST_NAMED else 0.2)
    ax.legend(frameon=False, fontsize=9, loc="lower right", reverse=True)
    ax.figure.draw_without_rendering()  # type: ignore[union-attr]
    if len(points) > _MOST_NAMED:
        if figures.is_for_print(ax):
            return _name_points(ax, front[::-1], names)
        return _name_frontier(ax, front, names)
    return _name_points(
        ax, points.sort_values("on_frontier", ascending=False, kind="stable"), names
    )


def _name_frontier(ax: Axes, front: pd.DataFrame, names: dict[str, str]) -> int:
    """Slanting up and left, where no point can be. One too near a later one is left out."""
    across = ax.transData.transform(front[["x", "value"]].to_numpy(float)).sum(axis=1) / np.sqrt(2)
    last, n_named = np.inf, 0
    for (subject, row), place in zip(front[::-1].iterrows(), across[::-1], strict=True):
        if last - place >= 8 * ax.figure.dpi / 72:
            name = figures.label(names.get(str(subject), str(subject)), 24)
            style: dict[str, Any] = {
                "ha": "right",
                "va": "center",
                "rotation": -45,
                "rotation_mode": "anchor",
            }
            ax.annotate(
                name,
                (row["x"], row["value"]),
                (-4, 4),
                textcoords="offset points",
                fontsize=8,
                **style,
            )
            last, n_named = place, n_named + 1
    return n_named


def _name_points(ax: Axes, points: pd.DataFrame, names: dict[str, str]) -> int:
    """Each name goes in the first place where it covers no other, or else is left out."""
    dots, frame = (
        ax.transData.transform(points[["x", "value"]].to_numpy(float)),
        ax.get_window_extent(),
    )
    taken: list[Bbox] = []
    for subject, row in points.iterrows():
        for x, y in _PLACES:
            text = ax.annotate(
                figures.label(names.get(str(subject), str(subject)), 30),
                (row["x"], row["value"]),
                (x, y),
                textcoords="offset points",
                ha="right" if x < 0 else "left",
                va="center",
                fontsize=8,
                color=figures.INK if row["on_frontier"] else figures.MUTED,
                arrowprops={
                    "arrowstyle": "-",
                    "linewidth": 0.4,
                    "color": figures.MUTED,
                    "relpos": (x < 0, 0.5),
                    "shrinkA": 0,
                }
                if abs(y) > 7
                else None,
            )
            text.set(in_layout=False, path_effects=[withStroke(linewidth=3, foreground="white")])
            text.get_window_extent()  # This places it; the next leaves out its leader line.
            box = Text.get_window_extent(text).padded(1)
            is_inside = np.all(box.min >= frame.min) and np.all(box.max <= frame.max)
            if (
                is_inside
                and not box.count_overlaps(taken)
                and not box.padded(3).count_contains(dots)
            ):
                taken.append(box)
                break
            text.remove()
    return len(taken)
