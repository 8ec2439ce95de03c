"""A ranking against a cost, which may be any figure to keep low: a price, a size or a date.

A subject is on the frontier if no other does better at the same cost or a lower one.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.data.blocks import FULL_RUN
from irt.data.columns import KEY
from irt.data.columns.ordering import as_iso, as_ordered, ordered
from irt.data.suite import benchmarks_of, each_benchmark
from irt.errors import IrtError
from irt.subjects.labels.correction import LABEL_COLUMNS
from irt.text.phrases import listing, quoted


class Cost(NamedTuple):
    """Each subject's cost, and the share of its responses that the cost rests on."""

    values: "pd.Series[Any]"
    coverage: "pd.Series[float]"


class _CostByBenchmark(NamedTuple):
    """A `Cost` on each benchmark, as subjects x benchmarks."""

    values: pd.DataFrame
    coverage: pd.DataFrame


def cost_of(matrix: ResponseMatrix, column: str, weights: "pd.Series[float]") -> Cost:
    """Return each subject's cost, from a `column` of the subjects or of the responses.

    A column of the responses is averaged over each subject's responses on each benchmark. The
    subject has no cost there unless 95% of them have a value.

    Where the cost differs by benchmark, it is their mean by `weights`, as the overall figure is. A
    benchmark that gives no cost for anybody is passed over. A subject needs one for all the others.
    """
    subjects = matrix.subjects
    _check_column(matrix, column)
    counted = weights[weights > 0]
    if column not in subjects:
        return _weighted(_from_responses(matrix, column, counted.index), counted, column)
    # A suite keeps a column on which its benchmarks disagree as "benchmark/column".
    if any(f"{name}/{column}" in subjects for name in weights.index):
        values = subjects.reindex(columns=counted.index + f"/{column}")
        values = values.set_axis(counted.index, axis=1)
        return _weighted(_CostByBenchmark(values, values.notna().astype(float)), counted, column)

    costs = ordered(subjects[column])
    coverage = costs.notna().astype(float)
    is_date = costs.dtype.kind == "M"
    return Cost(as_iso(subjects[column]) if is_date else costs, coverage)


def with_frontier(rows: pd.DataFrame, metric: str, cost: Cost) -> pd.DataFrame:
    """Add to a ranking's rows the cost, `on_frontier`, and its coverage as `against_coverage`.

    A subject with no cost, or with no figure, is not on the frontier.
    """
    costs = ordered(cost.values).reindex(rows.index)
    figures = rows[metric].round(12)  # so that equal means are equal
    best_up_to_cost = figures.groupby(costs).max().fillna(-np.inf).cummax()
    return rows.assign(
        **{str(cost.values.name): cost.values},
        on_frontier=figures >= costs.map(best_up_to_cost).astype(float),
        against_coverage=cost.coverage.round(12),
    )


def _check_column(matrix: ResponseMatrix, column: str) -> None:
    responses = matrix.responses
    of_responses = responses.columns.drop([*KEY, "response", *LABEL_COLUMNS], errors="ignore")
    if column in matrix.subjects or column in of_responses:
        return
    if column in matrix.items:
        raise IrtError(
            f"{quoted(column)} is a column of the items, so it is the same for every subject. Give "
            "one of the subjects or of the responses."
        )
    with_order = [name for name in of_responses if as_ordered(responses[name]) is not None]
    raise IrtError(
        f"Neither subjects nor responses have a column {quoted(column)}. They have "
        f"{listing([*matrix.subjects.columns, *with_order], 12)}."
    )


def _from_responses(
    matrix: ResponseMatrix, column: str, names: "pd.Index[str]"
) -> _CostByBenchmark:
    benchmarks = {name: part for name, part in benchmarks_of(matrix).items() if name in names}
    costs = each_benchmark(benchmarks, partial(_mean_cost, column=column))
    return _CostByBenchmark(
        values=pd.DataFrame({name: cost.values for name, cost in costs.items()}),
        coverage=pd.DataFrame({name: cost.coverage for name, cost in costs.items()}),
    )


def _mean_cost(benchmark: ResponseMatrix, column: str) -> Cost:
    """Average a column over each subject's responses, if at least 95% of them have a value."""
    responses = benchmark.responses
    values = responses.get(column, pd.Series(np.nan, responses.index))
    by_subject = ordered(values).groupby(responses["subject"], observed=False)
    coverage = (by_subject.count() / by_subject.size()).set_axis(benchmark.subjects.index)
    means = by_subject.mean().set_axis(benchmark.subjects.index)
    return Cost(means.where(coverage >= FULL_RUN), coverage)


def _weighted(costs: _CostByBenchmark, weights: "pd.Series[float]", column: str) -> Cost:
    with_cost = weights[costs.values.columns[costs.values.notna().any()]]
    weighted = costs.values[with_cost.index] * with_cost / with_cost.sum()
    return Cost(
        values=weighted.sum(axis=1, skipna=False, min_count=1).rename(column),
        coverage=(costs.coverage * weights / weights.sum()).sum(axis=1),
    )
