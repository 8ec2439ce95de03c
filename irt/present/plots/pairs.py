"""The picture of all pairs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from irt.data.scales import from_json
from irt.errors import IrtError
from irt.interface import public
from irt.io.storage import PathLike
from irt.present.plots import figures
from irt.stats.multiplicity import ALPHA

_MOST_SHOWN = 40
_LEVELS = {"within noise": "#eef0f3", "p < 0.05": "#b4c8e8", "also when adjusted": figures.BLUE}


@public
def plot_pairs(
    pairs: pd.DataFrame, path: PathLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """The result of `irt.pairs` as a matrix: each row's lead over each column, and how sure it is.

    >>> ax = irt.plot_pairs(irt.pairs(irt.simulate(10, 40)))
    """
    if (
        not {"subject", "other", "difference", "p", "p_adjusted"} <= set(pairs.columns)
        or pairs.empty
    ):
        raise IrtError("This is not the result of irt.pairs. Give that.")
    ids = pd.Index(pd.concat([pairs["subject"], pairs["other"]]).unique())
    n, names = min(len(ids), _MOST_SHOWN), pairs.attrs.get("names", {})
    rows, others = (ids.get_indexer(pd.Index(pairs[name])) for name in ("subject", "other"))
    is_shown = (np.maximum(rows, others) < n) & pairs["difference"].notna().to_numpy()
    rows, others, pairs = rows[is_shown], others[is_shown], pairs[is_shown]
    levels = np.full((n, n), np.nan)
    levels[rows, others] = (pairs[["p", "p_adjusted"]] < ALPHA).sum(axis=1)
    ax = figures.axes(
        ax, 4 + 0.33 * max(n, 9), 1.8 + 0.26 * n, path, height_in_print=1.5 + 0.16 * n
    )
    ax.pcolormesh(
        np.arange(n + 1),
        np.arange(n + 1),
        levels,
        cmap=ListedColormap(list(_LEVELS.values())),
        vmin=0,
        vmax=2,
        edgecolors="white",
        linewidth=0.8,
    )
    scale, is_ability = (
        from_json(pairs.attrs.get("scale", {})),
        pairs.attrs.get("metric") == "ability",
    )
    has_room = n <= (8 if figures.is_for_print(ax) else _MOST_SHOWN)
    for row, other, lead in zip(rows, others, pairs["difference"], strict=True) if has_room else ():
        text = f"{lead:.2f}" if is_ability else scale.shown_change(lead).removeprefix("+")
        ax.text(
            other + 0.5,
            row + 0.5,
            text,
            ha="center",
            va="center",
            fontsize=7.5,
            color="white" if levels[row, other] == 2 else figures.INK,
        )
    labels = [
        f"{figures.name(ax, names.get(id_, id_))}  {k + 1:>2}" for k, id_ in enumerate(ids[:n])
    ]
    step = 1 + n // 12 * figures.is_for_print(ax)
    ax.set_yticks(np.arange(n) + 0.5, labels)
    ax.set_xticks(np.arange(0, n, step) + 0.5, list(map(str, range(1, n + 1, step))))
    ax.set(ylim=(n, 0))
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    figures.legend(
        ax, handles=[Patch(color=colour, label=name) for name, colour in _LEVELS.items()]
    )
    what = "Each row's lead over" if has_room else "How surely each row beats"
    some = f" (the best {n} of {len(ids):,})" * (n < len(ids))
    figures.title(ax, f"{what} each column{some}")
    return figures.finish(ax, path)
