"""Dots with intervals, one to a row: for what makes items hard, and for a group's advantages."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from irt.io.paths import PathLike
from irt.items.explanation.analysis import ExplainedDifficulty
from irt.present.items.explanation import effect_label
from irt.present.plots import figures
from irt.present.tables.table import rows_of

_MOST_ROWS = 25
_GREY = "#9aa5b4"


def draw_effects(
    explained: ExplainedDifficulty,
    path: PathLike | None,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """Draw the effects of the items' attributes on difficulty: at most 25, by smallest p-value."""
    effects = explained.effects.sort_values("p", kind="stable")
    effects.index = pd.Index([effect_label(explained, row) for row in rows_of(effects)])
    ax = _draw_intervals(effects, "added difficulty: easier ← 0 → harder", path, ax)
    figures.title(ax, f"What makes items hard (held-out correlation {explained.correlation:.2f})")
    return figures.finish(ax, path, force)


def draw_advantages(
    advantages: pd.DataFrame,
    focal_name: str,
    path: PathLike | None,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """Draw how much easier items, or sets of them, are for the focal group at equal ability.

    `advantages` has the smallest p-value first. Its first 25 rows that were tested are drawn.
    """
    effects = advantages.rename(columns={"advantage": "effect", "flagged": "clear"}).dropna()
    axis_label = f"advantage in logits: to the others ← 0 → to {focal_name}"
    ax = _draw_intervals(effects, axis_label, path, ax)
    ax.set_ylabel(figures.label(str(effects.index.name)))
    n_clear = effects["clear"].sum()
    figures.title(ax, f"Advantage at equal ability: {n_clear:,} of {len(effects):,} beyond chance")
    return figures.finish(ax, path, force)


def _draw_intervals(
    effects: pd.DataFrame, axis_label: str, path: PathLike | None, ax: Axes | None
) -> Axes:
    """Draw the first rows' `effect`, `lower` and `upper`, in order of effect.

    A row is blue if it is `clear`, which means beyond chance, and otherwise grey.
    """
    shown = effects.head(_MOST_ROWS).sort_values("effect")
    n_rows = len(shown)
    ax = figures.axes(ax, 9.5, 1.7 + 0.24 * n_rows, path, height_in_print=2.2 + 0.16 * n_rows)

    placed = shown.assign(row=np.arange(n_rows))
    is_clear = shown["clear"].to_numpy(bool)
    _draw_dots(ax, placed[is_clear], figures.BLUE, "clear")
    _draw_dots(ax, placed[~is_clear], _GREY, "not clear")
    ax.axvline(0, color=figures.MUTED, linewidth=0.7)

    ax.set_yticks(placed["row"], [figures.name(ax, str(label)) for label in shown.index])
    caption = "with 95% intervals"
    if n_rows < len(effects):
        caption += f"; the surest {n_rows} of {len(effects):,}"
    ax.set_xlabel(f"{figures.label(axis_label, 90)}\n{caption}", fontsize=9)
    if n_rows:
        figures.legend(ax)
    return ax


def _draw_dots(ax: Axes, effects: pd.DataFrame, colour: str, legend_label: str) -> None:
    if effects.empty:
        return
    rows = effects["row"]
    ax.hlines(rows, effects["lower"], effects["upper"], colour, linewidth=2, alpha=0.5)
    ax.plot(effects["effect"], rows, "o", color=colour, markersize=5, label=legend_label)
