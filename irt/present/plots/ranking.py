"""The picture of a ranking: each subject's figure with its interval, or against its cost.

It is drawn from the columns of the frame that `irt.rank` gives, so a user may first filter that
frame, or save it and read it back. A slice is a part of the items that was ranked on its own. A
share is a result on the range from 0, the worst of its scale, to 1, the best.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from irt.data.columns.naming import short_names
from irt.data.scales import PASS_OR_FAIL, SHARES, Scale
from irt.errors import IrtError, option
from irt.interface import public
from irt.io.paths import PathLike
from irt.present.plots import figures
from irt.present.plots.frontier import draw_frontier
from irt.present.subjects import marks
from irt.subjects.metrics import is_metric, metric_name
from irt.subjects.ranking.result import as_ordered_by, order_over_slices

_MOST_RANKED = 60
_IN_OWN_UNITS = ["mean_score", "score_lower", "score_upper"]


class _Drawn(NamedTuple):
    """The figures that go on the axis.

    Attributes:
        table: `value`, `lower` and `upper`, for each row of the ranking.
        name: What they are, such as "accuracy".
        ticks: The scale that labels the axis, or None for abilities.
        lower_is_better: Whether the best subjects have the smallest values.
    """

    table: pd.DataFrame
    name: str
    ticks: Scale | None
    lower_is_better: bool = False


class _Mark(NamedTuple):
    """A sign before some subjects' names, and what the title says that it means."""

    sign: str
    meaning: str
    subjects: "pd.Index[str]"


@public
def plot_ranking(
    ranking: pd.DataFrame,
    path: PathLike | None = None,
    *,
    ax: Axes | None = None,
    force: bool = False,
) -> Axes:
    """Draw the result of `irt.rank`, with its intervals, and a colour for each value of `by`.

    Only the best 60 subjects are drawn. But a ranking `against` a column, such as a cost, is drawn
    whole against that column, with its frontier: those that none beats at the same cost or less.

    >>> ax = irt.plot_ranking(irt.rank(irt.simulate(10, 40)), "ranking.svg")
    """
    ranking, metric = as_ordered_by(ranking, _metric_of(ranking))
    if "n_items" not in ranking:  # The user kept only some columns. Slices then count alike.
        ranking = ranking.assign(n_items=1)
    draw = _draw_against_cost if "on_frontier" in ranking else _draw_in_order
    return figures.finish(draw(ranking, metric, ax, path), path, force)


def _metric_of(ranking: pd.DataFrame) -> str:
    """Find the column that `lower` and `upper` are the interval of."""
    # The column `on_prior` comes with any order by ability. If ability only reordered a ranking by
    # another metric, there is a column `ranked_by` too.
    is_of_ability = "on_prior" in ranking and "ranked_by" not in ranking
    # Any metric after the first has its interval in columns such as "pass@4 lower".
    metrics = [name for name in ranking if is_metric(name) and f"{name} lower" not in ranking]
    metric = "ability" if is_of_ability else next(iter(metrics), None)
    if metric is None or not {metric, "lower", "upper"} <= set(ranking.columns):
        raise IrtError(
            "This is not a ranking: it needs a metric's column, lower and upper. Give the result "
            "of irt.rank."
        )
    return str(metric)


def _drawn_figures(ranking: pd.DataFrame, metric: str) -> _Drawn:
    """Return the figures in their scale's own units, if all rows have one scale, or as shares.

    The frame does not name its scales. They are taken for one if they agree in direction and, to
    0.1%, in width, which is an interval's length in scores over its length in shares.
    """
    headings = ["value", "lower", "upper"]
    shares = ranking[[metric, "lower", "upper"]].astype(float).set_axis(headings, axis=1)
    if metric == "ability":
        return _Drawn(shares, metric, ticks=None)
    if not set(_IN_OWN_UNITS) <= set(ranking.columns):
        return _Drawn(shares, metric, PASS_OR_FAIL)

    name = metric_name(metric, SHARES)
    scores = ranking[_IN_OWN_UNITS].astype(float).set_axis(headings, axis=1)
    scale_widths = (scores["upper"] - scores["lower"]) / (shares["upper"] - shares["lower"])
    scale_widths = scale_widths[shares["value"].notna()]
    is_reversed = ranking.get("lower_is_better", pd.Series([False]))
    has_one_width = np.allclose(scale_widths, scale_widths.mean(), rtol=1e-3)
    if not has_one_width or is_reversed.nunique() > 1:  # The slices' scales differ.
        return _Drawn(shares, name, SHARES)
    return _Drawn(scores, name, SHARES, bool(is_reversed.any()))


def _draw_in_order(
    ranking: pd.DataFrame, metric: str, ax: Axes | None, path: PathLike | None
) -> Axes:
    """Draw a row for each of the best 60 subjects, with a dot and a line for each slice."""
    drawn = _drawn_figures(ranking, metric)
    order = order_over_slices(ranking.dropna(subset=metric), metric)
    shown = order[:_MOST_RANKED]
    by = _column_of_slices(ranking)
    slices = [("", drawn.table)]
    if by is not None:
        groups = drawn.table.groupby(ranking[by].to_numpy(), sort=False)
        slices = [(str(label), rows) for label, rows in groups]

    row_height = min(0.17 + 0.09 * len(slices), 0.7)  # inches
    height = 1.3 + len(shown) * row_height
    margin_in_print = 0.5 if by is None else 1.0  # There the legend goes below.
    ax = figures.axes(ax, 8.5, height, path, height_in_print=0.65 * height + margin_in_print)
    _draw_slices(ax, slices, shown, has_colours=by is not None)

    names = _marked_names(ranking)
    ax.set_yticks(range(len(shown)), [figures.name(ax, names[id_]) for id_ in shown])
    direction = " (lower is better)" if drawn.lower_is_better else ""
    ax.set(
        ylim=(len(shown) - 0.5, -0.5),
        xlabel=f"{drawn.name}{direction}, with 95% interval",
        axisbelow=True,
    )
    _label_ticks(ax.xaxis, drawn)
    ax.grid(axis="x", color=figures.RULE, linewidth=0.5)
    if by is not None:
        figures.legend(ax, title=figures.label(by))

    if len(shown) < len(order):
        title = f"The best {len(shown)} of {len(order):,}"
    else:
        title = "Ranking, corrected by labels" if "uncorrected" in ranking else "Ranking"
    figures.title(ax, title + _key_to_marks(ranking))
    return ax


def _column_of_slices(ranking: pd.DataFrame) -> str | None:
    """Find the column of slices, if a subject has several rows. It is the first column of text."""
    if not ranking.index.has_duplicates:
        return None
    labels = ranking.select_dtypes(exclude=["number", "bool"]).columns
    return str(labels[0]) if len(labels) else None


def _draw_slices(
    ax: Axes, slices: list[tuple[str, pd.DataFrame]], shown: "pd.Index[str]", has_colours: bool
) -> None:
    shades = colormaps["viridis"](np.linspace(0.75, 0, len(slices)))
    for number, (label, table) in enumerate(slices):
        colour = shades[number] if has_colours else figures.BLUE
        rows = table.reindex(shown)
        offset_in_row = 0.7 * ((number + 0.5) / len(slices) - 0.5)
        y = np.arange(len(shown)) + offset_in_row
        ax.hlines(y, rows["lower"], rows["upper"], color=colour, linewidth=1.4)
        ax.plot(
            rows["value"],
            y,
            "o",
            color=colour,
            markersize=4.5,
            label=figures.label(label, 24),
            clip_on=False,
        )


def _draw_against_cost(
    ranking: pd.DataFrame, metric: str, ax: Axes | None, path: PathLike | None
) -> Axes:
    if ranking.index.has_duplicates:
        raise IrtError(f"One picture can show one frontier. Choose a slice with {option('where')}.")
    drawn = _drawn_figures(ranking, metric)
    cost = ranking.iloc[:, list(ranking).index("on_frontier") - 1]  # `irt.rank` puts it there.

    ax = figures.axes(ax, 9, 5.5, path, height_in_print=4.5)
    ax.set(
        xlabel=figures.label(str(cost.name)),
        ylabel=f"{drawn.name}, with 95% interval",
        axisbelow=True,
    )
    ax.yaxis.set_inverted(drawn.lower_is_better)
    _label_ticks(ax.yaxis, drawn)
    ax.grid(color=figures.RULE, linewidth=0.5)

    # The title is set first, since where a name fits depends on the layout.
    title = f"{drawn.name.capitalize()} against {cost.name}{_key_to_marks(ranking)}"
    figures.title(ax, title)
    points = drawn.table.assign(on_frontier=ranking["on_frontier"])
    n_named = draw_frontier(ax, points, cost, _marked_names(ranking))
    if n_named < len(points):
        figures.title(ax, f"{title} ({n_named} of {len(points):,} named)")
    return ax


def _label_ticks(axis: Axis, drawn: _Drawn) -> None:
    if drawn.ticks is not None:
        axis.set_major_formatter(drawn.ticks.tick)


def _marked_names(ranking: pd.DataFrame) -> dict[str, str]:
    """Return each subject's name for display, after the signs that its figure carries."""
    if "name" in ranking:
        names = {id_: str(name) for id_, name in zip(ranking.index, ranking["name"], strict=True)}
    else:
        short = short_names([str(id_) for id_ in ranking.index.unique()])
        names = {id_: short[str(id_)] for id_ in ranking.index}
    for mark in _marks(ranking):
        for id_ in mark.subjects.unique():
            names[id_] = mark.sign + names[id_]
    return names


def _marks(ranking: pd.DataFrame) -> list[_Mark]:
    ids = ranking.index
    in_use = []
    if "predicted" in ranking and ranking["predicted"].str.len().any():
        is_predicted = ranking["predicted"].str.len() > 0
        in_use.append(_Mark(marks.PREDICTED_SIGN, "is partly predicted", ids[is_predicted]))
    elif "partial" in ranking and "ranked_by" not in ranking and ranking["partial"].any():
        in_use.append(_Mark(marks.PARTIAL_SIGN, "lacks items", ids[ranking["partial"]]))
    if "chose_items" in ranking:
        meaning = "helped to select the items"
        in_use.append(_Mark(marks.CHOSE_ITEMS_SIGN, meaning, ids[ranking["chose_items"]]))
    return in_use


def _key_to_marks(ranking: pd.DataFrame) -> str:
    return "".join(f"; {mark.sign} {mark.meaning}" for mark in _marks(ranking))
