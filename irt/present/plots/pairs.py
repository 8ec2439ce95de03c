"""The picture of all pairs: a grid with the subjects down the side and, by number, along the foot.

It is drawn from the columns of the frame that `irt.pairs` gives. The rows must keep their order, in
which the subjects first appear from the best to the worst.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from irt.data.columns.naming import short_names
from irt.data.scales import PASS_OR_FAIL
from irt.errors import IrtError
from irt.interface import public
from irt.io.paths import PathLike
from irt.present.plots import figures
from irt.stats.multiplicity import ALPHA

_MOST_SHOWN = 40
_MOST_WITH_LEADS_IN_PRINT = 8  # With more subjects, a cell is too small for its number.
_NEEDED = {"subject", "other", "difference", "p", "p_adjusted"}
# A cell's colour, by how many of its p and adjusted p are under 5%.
_LEVELS = {"within noise": "#eef0f3", "p < 0.05": "#b4c8e8", "also when adjusted": figures.BLUE}
_SUREST = len(_LEVELS) - 1


@public
def plot_pairs(
    pairs: pd.DataFrame,
    path: PathLike | None = None,
    *,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """Draw the result of `irt.pairs`: each row's lead over each column, and how sure it is.

    Only the best 40 subjects are drawn.

    >>> ax = irt.plot_pairs(irt.pairs(irt.simulate(10, 40)))
    """
    if pairs.empty or not _NEEDED.issubset(pairs.columns):
        raise IrtError("This is not the result of irt.pairs. Give that.")
    ids = pd.Index(pd.concat([pairs["subject"], pairs["other"]]).unique())  # best first
    n_shown = min(len(ids), _MOST_SHOWN)
    cells = _cells(pairs, ids[:n_shown])

    width = 4 + 0.33 * max(n_shown, 9)
    ax = figures.axes(ax, width, 1.8 + 0.26 * n_shown, path, height_in_print=1.5 + 0.16 * n_shown)
    _colour_cells(ax, cells, n_shown)
    has_room = n_shown <= _MOST_WITH_LEADS_IN_PRINT or not figures.is_for_print(ax)
    if has_room:
        _write_leads(ax, cells)
    _label_axes(ax, _names(pairs, ids)[:n_shown])

    handles = [Patch(color=colour, label=name) for name, colour in _LEVELS.items()]
    figures.legend(ax, handles=handles)
    title = "Each row's lead over" if has_room else "How surely each row beats"
    title += " each column"
    if n_shown < len(ids):
        title += f" (the best {n_shown} of {len(ids):,})"
    figures.title(ax, title)
    return figures.finish(ax, path, force)


def _cells(pairs: pd.DataFrame, shown: "pd.Index[str]") -> pd.DataFrame:
    """Return the pairs of shown subjects that have a difference, with `row`, `column`, `level`."""
    cells = pairs.assign(
        row=shown.get_indexer(pd.Index(pairs["subject"])),
        column=shown.get_indexer(pd.Index(pairs["other"])),
        level=(pairs[["p", "p_adjusted"]] < ALPHA).sum(axis=1),
    )
    return cells[(cells["row"] >= 0) & (cells["column"] >= 0) & cells["difference"].notna()]


def _colour_cells(ax: Axes, cells: pd.DataFrame, n_shown: int) -> None:
    levels = np.full((n_shown, n_shown), np.nan)
    levels[cells["row"], cells["column"]] = cells["level"]
    edges = np.arange(n_shown + 1)
    ax.pcolormesh(
        edges,
        edges,
        levels,
        cmap=ListedColormap(list(_LEVELS.values())),
        vmin=0,
        vmax=_SUREST,
        edgecolors="white",
        linewidth=0.8,
    )


def _write_leads(ax: Axes, cells: pd.DataFrame) -> None:
    for text, row, column, level in zip(
        _leads(cells), cells["row"], cells["column"], cells["level"], strict=True
    ):
        colour = "white" if level == _SUREST else figures.INK
        ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=7.5, color=colour)


def _leads(cells: pd.DataFrame) -> list[str]:
    """Write each lead: in a score's own units, in units of ability, or in percentage points."""
    if "score_difference" in cells:
        largest = cells["score_difference"].abs().max()
        n_whole_digits = len(f"{largest:.0f}") if largest >= 1 else 0
        places = max(3 - n_whole_digits, 0)
        return [f"{lead:z.{places}f}" for lead in cells["score_difference"]]
    if "metric" in cells and (cells["metric"] == "ability").all():
        return [f"{lead:.2f}" for lead in cells["difference"]]
    return [PASS_OR_FAIL.shown_change(lead).removeprefix("+") for lead in cells["difference"]]


def _names(pairs: pd.DataFrame, ids: "pd.Index[str]") -> list[str]:
    """Return the display name of each of `ids`."""
    if "name" not in pairs or "other_name" not in pairs:
        short = short_names(list(map(str, ids)))
        return [short[str(id_)] for id_ in ids]
    names = dict(zip(pairs["subject"], pairs["name"], strict=True))
    names |= dict(zip(pairs["other"], pairs["other_name"], strict=True))
    return [str(names[id_]) for id_ in ids]


def _label_axes(ax: Axes, names: list[str]) -> None:
    n_shown = len(names)
    labels = [f"{figures.name(ax, name)}  {number:>2}" for number, name in enumerate(names, 1)]
    ax.set_yticks(np.arange(n_shown) + 0.5, labels)
    step = 1 + n_shown // 12 if figures.is_for_print(ax) else 1
    numbers = range(1, n_shown + 1, step)
    ax.set_xticks(np.array(numbers) - 0.5, [str(number) for number in numbers])
    ax.set(ylim=(n_shown, 0))
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
