"""The columns in which people see a ranking. A row has the fields that `irt.rank` describes.

A slice is a part of the items that is ranked on its own. A figure's marks are the signs before it,
which say that it is partly predicted, that it lacks items, or that it is biased since the items
were selected by its subject's results.
"""

from collections.abc import Collection
from functools import partial

import pandas as pd

from irt.data import Benchmark
from irt.data.columns.ordering import ordered
from irt.data.scales import Scale
from irt.data.suite import named_benchmarks
from irt.io.ids import text_of
from irt.present.estimates import shown_estimates
from irt.present.subjects.marks import PARTIAL_SIGN, signs_before
from irt.present.tables import Column, Row, columns
from irt.present.tables.columns import DECIMAL, PERCENT, RANKS, WHOLE, Unit, share_of
from irt.subjects.metrics import metric_name, scale_of_metric
from irt.subjects.ranking import Ranking
from irt.subjects.ranking.result import RankedSlice
from irt.text.phrases import BLANK, percent


def columns_of_ranking(ranking: Ranking, ranked: RankedSlice) -> list[Column]:
    """Return the columns for one slice: the figure that orders it, and then what bears on that."""
    metric = ranking.ordered_by
    facts = ranked.facts
    benchmarks = [] if metric == "ability" else named_benchmarks(facts)
    label = "overall" if benchmarks else metric_name(metric, scale_of_metric(facts, metric))
    shown = [
        columns.figure("rank", "#", WHOLE),
        columns.subject(ranking.names),
        _main_figure(ranking, facts, label),
        _main_interval(metric, facts),
        *([floor_column("floor", ranking.metric, facts)] if "floor" in ranked.frame else []),
        RANKS,
        *(_of_benchmark(name, unit_of(metric, facts.benchmarks[name])) for name in benchmarks),
    ]
    if ranking.is_corrected:
        shown += _of_grader(facts.scale, ranking.has_unchecked)
    elif metric == "ability":
        label = metric_name("accuracy", facts.scale)
        shown.append(Column("accuracy", label, partial(_plain_mean, unit=share_of(facts.scale))))
    elif ranking.fit:
        abilities = shown_estimates(ranking.fit.subjects)
        label = "overall ability" if ranking.by else "ability"  # It is not fitted to each slice.
        shown.append(Column("ability", label, lambda row: abilities[row["subject"]]))
    has_gaps = (ranked.frame["coverage"] < 1).any()
    if has_gaps and not (benchmarks or ranking.is_corrected):
        shown.append(columns.figure("coverage", "coverage", Unit(_coverage)))
    if ranking.against:
        shown += _of_frontier(ranking.frame, ranking.against)
    return shown


def columns_of_metric(metric: str, facts: Benchmark) -> list[Column]:
    """Return the figure and the interval of a metric that stands beside the first."""
    unit = unit_of(metric, facts)
    label = metric_name(metric, scale_of_metric(facts, metric))
    return [
        Column(metric, label, partial(marked_figure, field=metric, unit=unit)),
        columns.interval(metric, unit, (f"{metric} lower", f"{metric} upper")),
    ]


def floor_column(field: str, metric: str, facts: Benchmark) -> Column:
    """Return the column of what doing nothing gets, by a metric that gives partial credit."""
    return columns.figure(field, "doing nothing", unit_of(metric, facts))


def unit_of(metric: str, facts: Benchmark) -> Unit:
    """Return how a metric's figures, or abilities, are written."""
    return DECIMAL if metric == "ability" else share_of(scale_of_metric(facts, metric))


def marked_figure(row: Row, field: str, unit: Unit) -> str:
    """Write a figure whose marks are in the fields "<field> predicted" and "<field> partial"."""
    signs = signs_before(
        row,
        is_predicted=row.get(f"{field} predicted") is True,
        is_partial=row.get(f"{field} partial") is True,
    )
    return signs + unit.shown(row[field])


def _main_figure(ranking: Ranking, facts: Benchmark, label: str) -> Column:
    metric = ranking.ordered_by
    unit = unit_of(metric, facts)
    # An ability that has only a bound is written as that bound.
    abilities = shown_estimates(ranking.fit.subjects) if ranking.fit and metric == "ability" else {}

    def text(row: Row) -> str:
        if metric == "ability":
            return signs_before(row) + abilities[row["subject"]]
        is_predicted = _is_predicted(row, metric, facts.benchmarks)
        signs = signs_before(row, is_predicted=is_predicted, is_partial=row.get("partial") is True)
        return signs + unit.shown(row[metric])

    return Column(metric, label, text, "number main")


def _main_interval(metric: str, facts: Benchmark) -> Column:
    """Make the interval's column. An ability that is written as a bound has no interval."""
    interval = columns.interval(metric, unit_of(metric, facts))
    if metric != "ability":
        return interval
    return interval._replace(text=lambda row: BLANK if row["on_prior"] else interval.text(row))


def _plain_mean(row: Row, unit: Unit) -> str:
    """Write the mean that stands beside an ability, marked if it is on fewer items."""
    return (PARTIAL_SIGN if row.get("partial") is True else "") + unit.shown(row["accuracy"])


def _of_benchmark(name: str, unit: Unit) -> Column:
    def text(row: Row) -> str:
        signs = signs_before(row, is_predicted=_is_predicted(row, name, [name]))
        return signs + unit.shown(row[name])

    return Column(name, name, text, is_users_label=True)


def _is_predicted(row: Row, field: str, benchmarks: Collection[str]) -> bool:
    """Say whether a figure is known, and rests on a prediction of any of these benchmarks."""
    predicted = row.get("predicted")
    if not isinstance(predicted, list) or pd.isna(row[field]):
        return False
    return any(name in benchmarks for name in predicted)


def _of_grader(scale: Scale, has_unchecked: bool) -> list[Column]:
    """Return the columns that say how far trusted labels agree with the grader.

    `unchecked` is the share of the responses that are of a kind of which none was labelled.
    """
    shown = [
        columns.figure("uncorrected", "uncorrected", share_of(scale)),
        columns.figure("n_labels", "labels", WHOLE),
    ]
    if scale.has_scores:
        shown += [
            columns.figure("false_passes", "too kind", Unit(scale.shown_gap)),
            columns.figure("false_failures", "too harsh", Unit(scale.shown_gap)),
        ]
    else:
        shown += [
            columns.figure("agreement", "agreement", PERCENT),
            columns.figure("false_passes", "false passes", PERCENT),
            columns.figure("false_failures", "false failures", PERCENT),
        ]
    if has_unchecked:
        shown.append(columns.figure("unchecked", "unchecked", PERCENT))
    return shown


def _of_frontier(rows: pd.DataFrame, against: str) -> list[Column]:
    is_date = ordered(rows[against]).dtype.kind == "M"
    cost = columns.figure(against, against, Unit(text_of if is_date else _amount))
    shown = [cost._replace(is_users_label=True), columns.mark("on_frontier", "frontier")]
    if (rows["against_coverage"] < 1).any():
        shown.append(columns.figure("against_coverage", "known for", PERCENT))
    return shown


def _coverage(share: float) -> str:
    return percent(share, places=1 if share < 1 else 0)


def _amount(value: float) -> str:
    """Write a user's own number to three significant digits or, from 1,000, as a whole number."""
    return format(value, ",.0f" if round(abs(value)) >= 1000 else ".3g")
