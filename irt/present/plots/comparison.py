"""A comparison as a picture: the change with its 95% interval, overall and in each slice.

A slice is a part of the items, such as a tier or one benchmark of a suite. Under a gate, each may
have a limit, which is the largest drop that is accepted.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from irt.io.paths import PathLike
from irt.present.plots import figures
from irt.present.subjects.comparison import comparison_title
from irt.subjects.comparison.analysis import ComparisonAnalysis
from irt.subjects.gates.limits import OVERALL
from irt.subjects.metrics import metric_name

_MOST_SLICES = 30
_HALF_ROW = 0.5
_TITLE_WIDTH = 58  # in characters. It holds two subjects' ids, which may be long.


class _Look(NamedTuple):
    """How a verdict is drawn. The marker tells verdicts apart without colour."""

    colour: str
    marker: str


_UNSURE = _Look(figures.MUTED, "o")
_LOOKS = {
    "regression": _Look(figures.ORANGE, "X"),
    "worse": _Look(figures.ORANGE, "v"),
    "incomplete": _Look(figures.PURPLE, "s"),
    "inconclusive": _Look(figures.MUTED, "D"),
    "better": _Look(figures.BLUE, "^"),
    "ok": _Look(figures.BLUE, "o"),
}


class _Units(NamedTuple):
    """What a change of the whole scale, from worst to best, is on the axis, and the axis's name."""

    whole_scale: float
    name: str


def draw_comparison(
    comparison: ComparisonAnalysis,
    path: PathLike | None = None,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """Draw the whole at the top, and below it at most 30 slices: those that fell the most."""
    rows = _drawn_rows(comparison.table)
    units = _units_of(comparison)
    n_rows = len(rows)
    ax = figures.axes(ax, 8.5, 2 + 0.28 * n_rows, path, height_in_print=2.2 + 0.18 * n_rows)

    ax.axvline(0, color=figures.MUTED, linewidth=0.7)
    if n_rows > 1:
        ax.axhline(_HALF_ROW, color=figures.RULE, linewidth=0.7)
    for verdict, alike in rows.groupby("verdict", sort=False):
        _draw_changes(ax, alike, str(verdict), units)
    if comparison.gate:
        _draw_limits(ax, rows, comparison.gate.limits.by_slice, units)

    ax.set_yticks(rows["row"], [figures.name(ax, str(label)) for label in rows.index])
    ax.get_yticklabels()[0].set_fontweight("bold")
    ax.set_ylim(n_rows - _HALF_ROW, -_HALF_ROW)
    ax.locator_params(axis="x", nbins=6)
    direction = "better ← 0 → worse" if units.whole_scale < 0 else "worse ← 0 → better"
    caption = f"{direction}, with 95% intervals"
    if n_rows < len(comparison.table):
        caption += f"; the worst {n_rows - 1} of {len(comparison.table) - 1:,} slices"
    ax.set_xlabel(f"{units.name}\n{caption}", fontsize=figures.FONT_SIZE)
    figures.legend(ax)
    figures.title(ax, comparison_title(comparison), width=_TITLE_WIDTH)
    return figures.finish(ax, path, force)


def _drawn_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the table's order, and number its rows. Slices that fail a gate are the last to go."""
    slices = table.drop(index=OVERALL)
    is_failure = slices["verdict"].isin(["regression", "incomplete"])
    worst_first = slices.assign(is_spared=~is_failure).sort_values(["is_spared", "difference"])
    rows = table[table.index.isin([OVERALL, *worst_first.index[:_MOST_SLICES]])]
    return rows.assign(row=np.arange(len(rows)))


def _units_of(comparison: ComparisonAnalysis) -> _Units:
    """Use the scale's own units, unless the rows are on different scales."""
    scale = comparison.scales[OVERALL]
    metric = metric_name(comparison.metric, scale)
    ranges = {(own.width, own.lower_is_better) for own in comparison.scales.values()}
    if len(ranges) > 1:
        return _Units(100, "change, in % of each benchmark's scale")
    if scale.has_scores:
        return _Units(scale.changes(1.0), f"change in {metric}")
    return _Units(100, f"change in {metric}, in points")


def _draw_changes(ax: Axes, rows: pd.DataFrame, verdict: str, units: _Units) -> None:
    """Draw rows that have one verdict. One with no change to show has its verdict written."""
    for row in rows.loc[rows["difference"].isna(), "row"]:
        ax.text(0, row, f" {verdict}", va="center", color=figures.MUTED, size=figures.FONT_SIZE)
    rows = rows.dropna(subset="difference")
    if rows.empty:
        return
    colour, marker = _LOOKS.get(verdict, _UNSURE)
    changes = rows[["difference", "lower", "upper"]] * units.whole_scale
    ax.hlines(rows["row"], changes["lower"], changes["upper"], colour, linewidth=2, alpha=0.5)
    ax.plot(changes["difference"], rows["row"], marker, color=colour, markersize=6, label=verdict)


def _draw_limits(ax: Axes, rows: pd.DataFrame, limits: dict[str, float], units: _Units) -> None:
    """Mark each row's limit across that row. Equal limits join into one line."""
    gated = rows[rows.index.isin(list(limits))]
    if gated.empty:
        return
    ax.vlines(
        [-limits[label] * units.whole_scale for label in gated.index],
        gated["row"] - _HALF_ROW,
        gated["row"] + _HALF_ROW,
        figures.INK,
        linestyles=(0, (3, 2)),
        linewidth=1,
        label="limit",
    )
