"""Pictures of what makes items hard, of which subjects are alike, and of DIF."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from irt.data import ResponseMatrix
from irt.data.columns.naming import display_names
from irt.errors import IrtError
from irt.interface import public
from irt.io.storage import PathLike
from irt.items.explanation import Explanation
from irt.items.explanation.wording import effects_table
from irt.items.similarity import ResidualCorrelations, residual_correlations
from irt.models import Fit
from irt.present import pixels
from irt.present.plots import figures

_MOST_ROWS, _MOST_NAMED = 25, 90


@public
def plot_effects(
    result: Explanation | pd.DataFrame,
    path: PathLike | None = None,
    *,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """The surest effects of `irt.explain`, or advantages of `irt.dif`, with their intervals.

    >>> ax = irt.plot_effects(irt.explain(irt.simulate(20, 100)))
    """
    figures.check_format(path)
    if isinstance(result, Explanation):
        described = effects_table(result)
        table = described.frame.set_axis(
            pd.Index([row[0] for row in described.cells()], name="label")
        )
        axis = "added difficulty: easier ← 0 → harder"
        title = f"What makes items hard (held-out correlation {result.correlation:.2f})"
    elif "advantage" in result:
        table = result.rename(columns={"advantage": "effect", "flagged": "clear"}).dropna()
        axis = (
            "advantage in logits: to the others ← 0 → to "
            f"{result.attrs.get('focal', 'the focal group')}"
        )
        title = (
            f"Advantage at equal ability: {table['clear'].sum():,} of {len(table):,} beyond chance"
        )
    else:
        raise IrtError("This is not the result of irt.explain or irt.dif. Give one of those.")
    shown = table.head(_MOST_ROWS).sort_values("effect")
    ax = figures.axes(
        ax, 9.5, 1.7 + 0.24 * len(shown), path, height_in_print=2.2 + 0.16 * len(shown)
    )
    rows, is_clear = np.arange(len(shown)), shown["clear"].to_numpy(bool)
    for marked, colour, name in (
        (is_clear, figures.BLUE, "clear"),
        (~is_clear, "#9aa5b4", "could be chance"),
    ):
        if marked.any():
            ax.hlines(
                rows[marked],
                shown["lower"][marked],
                shown["upper"][marked],
                colour,
                linewidth=2,
                alpha=0.5,
            )
            ax.plot(
                shown["effect"][marked], rows[marked], "o", color=colour, markersize=5, label=name
            )
    ax.axvline(0, color=figures.MUTED, linewidth=0.7)
    ax.set_yticks(rows, [figures.name(ax, str(name)) for name in shown.index])
    ax.set_ylabel("" if table.index.name == "label" else figures.label(str(table.index.name)))
    some = f"; the surest {len(shown)} of {len(table):,}" * (len(shown) < len(table))
    ax.set_xlabel(f"{figures.label(axis, 90)}\nwith 95% intervals{some}", fontsize=9)
    if len(shown):
        figures.legend(ax)
    figures.title(ax, title)
    return figures.finish(ax, path, force)


@public
def plot_similarity(
    matrix: ResponseMatrix,
    path: PathLike | None = None,
    *,
    fit: Fit | None = None,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """The correlations of `irt.similar`, with like subjects side by side.

    >>> ax = irt.plot_similarity(irt.simulate(10, 40))
    """
    figures.check_format(path)
    return draw_correlations(
        residual_correlations(matrix, fit), display_names(matrix.subjects), path, ax, force
    )


def draw_correlations(
    found: ResidualCorrelations,
    shown: dict[str, str],
    path: PathLike | None,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    picture, order = pixels.clustered(found.correlations, 1000)
    names = [shown[id_] for id_ in found.ids[order]]
    side = float(np.clip(4.5 + 0.11 * len(names), 7, 14)) if len(names) <= _MOST_NAMED else 8
    ax = figures.axes(ax, side + 1, side, path, height_in_print=4.3)
    most, length = (18, 22) if figures.is_for_print(ax) else (_MOST_NAMED, 36)
    is_named = len(names) <= most
    extent = (0, len(names), len(names), 0)
    image = ax.imshow(
        picture, pixels.CORRELATION_COLOURS, vmin=-1, vmax=1, extent=extent, interpolation="none"
    )
    # Of many, only the copies are named, as far as there is room.
    is_copy = (np.bincount(found.original)[found.original] > 1)[order]
    apart = np.diff(np.flatnonzero(is_copy), prepend=-len(names)) > len(names) / min(most, 50)
    named = np.arange(len(names)) if is_named else np.flatnonzero(is_copy)[apart]
    ticks = named + 0.5
    labels, size = (
        [figures.label(name, length) for name in np.array(names)[named]],
        8 if len(named) < 40 else 6.5,
    )
    ax.set_yticks(ticks, labels, fontsize=size)
    ax.set_xticks(ticks, labels, fontsize=size, rotation=90)
    if not is_named:
        ax.set_xlabel(
            f"{len(names):,} subjects, in one order both ways; only some near copies are named"
        )
    ax.figure.colorbar(image, ax=ax, shrink=0.5, label="correlation of residuals")
    figures.title(ax, "Agreement beyond what ability explains")
    return figures.finish(ax, path, force)
