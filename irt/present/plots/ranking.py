"""The picture of a ranking."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from irt.data.scales import Scale, from_json
from irt.errors import IrtError, option
from irt.interface import public
from irt.io.storage import PathLike
from irt.present.plots import figures
from irt.present.plots.frontier import draw_frontier
from irt.subjects.metrics import is_metric, metric_name
from irt.subjects.ranking.result import overall_order
from irt.subjects.ranking.uneven import as_ordered_by

_MOST_RANKED = 60


@public
def plot_ranking(
    ranking: pd.DataFrame, path: PathLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """The result of `irt.rank`, with its intervals, and a colour for each value of `by`.

    A ranking `against` a column is drawn against it, with its frontier.

    >>> ax = irt.plot_ranking(irt.rank(irt.simulate(10, 40)), "ranking.svg")
    """
    metrics = (
        ranking.attrs.get("metric"),
        *filter(is_metric, ranking.select_dtypes("float").columns),
    )
    metric = next((name for name in metrics if name in ranking), None)
    if metric is None or not {"lower", "upper", "n_items"} <= set(ranking.columns):
        raise IrtError(
            "This is not a ranking: it needs a metric's column, lower, upper and n_items. Give "
            "the result of irt.rank."
        )
    ranking, metric = as_ordered_by(ranking, metric)
    scale = from_json({} if metric == "ability" else ranking.attrs.get("scale", {}))
    names = ranking.attrs.get("names", {})
    for mark in _marks(ranking):
        names = names | {id_: f"{mark.sign}{names.get(id_, id_)}" for id_ in mark.subjects}
    ranking = ranking.copy(deep=False)
    ranking.attrs["names"] = names
    if "on_frontier" in ranking:
        return figures.finish(_against(ranking, metric, scale, ax, path), path)
    named = ranking.attrs.get("by"), *ranking.select_dtypes(exclude=["number", "bool"]).columns
    by = [str(name) for name in named if name in ranking][: int(ranking.index.has_duplicates)]
    order = overall_order(ranking.dropna(subset=metric), metric)
    direction = " (lower is better)" * scale.lower_is_better
    shown = order[:_MOST_RANKED]
    parts = list(ranking.groupby(by[0], sort=False)) if by else [("", ranking)]
    height = 1.3 + len(shown) * min(0.17 + 0.09 * len(parts), 0.7)
    ax = figures.axes(ax, 8.5, height, path, height_in_print=0.65 * height + 0.5 + 0.5 * bool(by))
    colours = colormaps["viridis"](np.linspace(0.75, 0, len(parts))) if by else [figures.BLUE]
    for number, ((name, part), colour) in enumerate(zip(parts, colours, strict=True)):
        rows = scale.scores(part.reindex(shown)[[metric, "lower", "upper"]].astype(float))
        y = np.arange(len(shown)) + 0.7 * ((number + 0.5) / len(parts) - 0.5)
        ax.hlines(y, rows["lower"], rows["upper"], color=colour, linewidth=1.4)
        ax.plot(
            rows[metric],
            y,
            "o",
            color=colour,
            markersize=4.5,
            label=figures.label(f"{name!s} ", 24),
            clip_on=False,
        )
    ax.set_yticks(
        range(len(shown)),
        [figures.name(ax, ranking.attrs.get("names", {}).get(id_, id_)) for id_ in shown],
    )
    ax.set(
        ylim=(len(shown) - 0.5, -0.5),
        xlabel=f"{metric_name(metric, scale)}{direction}, with 95% interval",
        axisbelow=True,
    )
    if metric != "ability":
        ax.xaxis.set_major_formatter(scale.tick)
    ax.grid(axis="x", color=figures.RULE, linewidth=0.5)
    if by:
        figures.legend(ax, title=figures.label(by[0]))
    title = (
        "Ranking" + ", corrected by labels" * ("uncorrected" in ranking)
        if len(shown) == len(order)
        else f"The best {len(shown)} of {len(order):,}"
    )
    figures.title(ax, title + _key_to_marks(ranking))
    return figures.finish(ax, path)


class _Mark(NamedTuple):
    sign: str
    key: str  # for the title
    subjects: list[str]


def _marks(ranking: pd.DataFrame) -> list[_Mark]:
    """For the names of subjects whose figures are not like the others'."""
    marks = []
    ids = ranking.index
    if "predicted" in ranking and ranking["predicted"].str.len().any():
        is_predicted = ranking["predicted"].str.len() > 0
        marks.append(_Mark("*", "; * is partly predicted", list(ids[is_predicted])))
    elif "partial" in ranking and "ranked_by" not in ranking and ranking["partial"].any():
        marks.append(_Mark("†", "; † lacks items", list(ids[ranking["partial"]])))
    if "chose_items" in ranking:
        key = "; ‡ helped to select the items"
        marks.append(_Mark("‡", key, list(ids[ranking["chose_items"]])))
    return marks


def _key_to_marks(ranking: pd.DataFrame) -> str:
    return "".join(mark.key for mark in _marks(ranking))


def _against(
    ranking: pd.DataFrame, metric: str, scale: Scale, ax: Axes | None, path: PathLike | None
) -> Axes:
    if ranking.index.has_duplicates:
        raise IrtError(f"One picture can show one frontier. Choose a slice with {option('where')}.")
    cost = ranking.iloc[:, list(ranking).index("on_frontier") - 1]
    ends = scale.scores(ranking[[metric, "lower", "upper"]].astype(float))
    table = ends.set_axis(["value", "lower", "upper"], axis=1).assign(
        on_frontier=ranking["on_frontier"]
    )
    ax = figures.axes(ax, 9, 5.5, path, height_in_print=4.5)
    name = metric_name(metric, scale)
    ax.set(
        xlabel=figures.label(str(cost.name)), ylabel=f"{name}, with 95% interval", axisbelow=True
    )
    ax.yaxis.set_inverted(scale.lower_is_better)
    if metric != "ability":
        ax.yaxis.set_major_formatter(scale.tick)
    ax.grid(color=figures.RULE, linewidth=0.5)
    figures.title(ax, title := f"{name.capitalize()} against {cost.name}{_key_to_marks(ranking)}")
    if (n_named := draw_frontier(ax, table, cost, ranking.attrs.get("names", {}))) < len(table):
        figures.title(ax, f"{title} ({n_named} of {len(table):,} named)")
    return ax
