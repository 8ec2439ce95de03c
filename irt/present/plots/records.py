"""The best result over time: a dot for each subject, and a line for the best so far.

Each block, which is a set of items that the same subjects ran, has its own colour. Where subjects
ran such different items that they are ranked by ability, that is drawn in place of their means.
"""

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from irt.data.columns.ordering import date_column
from irt.data.scales import Scale
from irt.errors import IrtError, option
from irt.io.paths import PathLike
from irt.items.health import Health, Vitals
from irt.present.plots import figures

_FIRST_COLOURS = [figures.BLUE, figures.ORANGE, figures.TEAL, figures.PURPLE]
_COLOURS = _FIRST_COLOURS + [to_hex(colormaps["tab10"](k)) for k in (3, 5, 6, 7, 8, 9)]
_MOST_WITH_DOTS = 2  # blocks
_LEAST_DATES = 2


def dates_of(health: Health) -> "pd.Series[pd.Timestamp] | None":
    """Return each subject's date, or None if there is nothing to draw."""
    dates = date_column(health.contests.ranking.matrix.subjects, _LEAST_DATES)
    return None if dates is None or not _drawn_blocks(health, dates) else dates


def draw_records(
    health: Health,
    path: PathLike | None = None,
    ax: Axes | None = None,
    is_narrow: bool = False,
    force: bool = False,
) -> Axes:
    """Draw up to ten blocks, and save the picture if there is a `path`."""
    dates = dates_of(health)
    if dates is None:
        raise IrtError(
            "The subjects have no dates to draw their results over. Add a column such as "
            f'"date", with {option("subjects")} when you build the matrix.'
        )
    blocks = _drawn_blocks(health, dates)
    contest = blocks[0].contest
    scale = health.contests.ranking.matrix.benchmark.scale
    ax = figures.axes(ax, 9, 4.2, path, is_narrow=is_narrow)
    for vitals, colour in zip(blocks, _COLOURS, strict=False):
        _draw_block(ax, vitals, dates, scale, colour, has_dots=len(blocks) <= _MOST_WITH_DOTS)

    key = "A line shows the best result so far."
    if contest.is_by_ability:
        ax.set_ylabel("ability")
        key += " Ability allows for the different items that subjects ran."
    else:
        ax.set_ylabel(scale.words.subject_mean)
        ax.set_ylim(*scale.scores(pd.Series([0.0, 1.02])))
        ax.yaxis.set_major_formatter(scale.tick)
        if len(blocks) <= _MOST_WITH_DOTS and any(vitals.solvable < 1 for vitals in blocks):
            key += " Dashes mark the share of the items that is solvable."
    figures.tick_dates(ax, most_ticks=8)
    ax.set_xlabel(f"{figures.label(str(dates.name))}\n{key}", fontsize=9)
    ax.grid(axis="y", color=figures.RULE, linewidth=0.5)
    ax.set_axisbelow(True)
    if len(health.vitals) > 1:
        figures.legend(ax)
    figures.title(ax, "The best result over time")
    return figures.finish(ax, path, force)


def _drawn_blocks(health: Health, dates: "pd.Series[pd.Timestamp]") -> list[Vitals]:
    """Choose the blocks with dated contenders. One ranked by ability is only drawn alone."""
    dated = [
        vitals for vitals in health.vitals.values() if dates[vitals.contest.rows.index].count()
    ]
    by_means = [vitals for vitals in dated if not vitals.contest.is_by_ability]
    return by_means[: len(_COLOURS)] or dated[:1]


def _draw_block(
    ax: Axes,
    vitals: Vitals,
    dates: "pd.Series[pd.Timestamp]",
    scale: Scale,
    colour: str,
    has_dots: bool,
) -> None:
    contest = vitals.contest
    figure = contest.rows["ability" if contest.is_by_ability else "accuracy"]
    points = pd.DataFrame({"date": dates, "figure": figure}).dropna().sort_values("date")
    points["best"] = points["figure"].cummax()
    if not contest.is_by_ability:
        points[["figure", "best"]] = scale.scores(points[["figure", "best"]])

    name = figures.label(contest.name, 30)
    ax.step(points["date"], points["best"], where="post", color=colour, linewidth=1.6, label=name)
    if not has_dots:
        return
    ax.plot(points["date"], points["figure"], "o", color=colour, markersize=3, alpha=0.4)
    if not contest.is_by_ability and vitals.solvable < 1:
        ax.axhline(scale.scores(vitals.solvable), color=colour, linewidth=0.8, linestyle="--")
