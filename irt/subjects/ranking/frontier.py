"""A ranking against a cost, a size or a date."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns.ordering import as_iso, ordered
from irt.data.suite import benchmarks_of, each_benchmark
from irt.errors import IrtError
from irt.io.labels import is_number
from irt.subjects.headlines import FULL_RUN
from irt.subjects.labels.correction import LABEL_COLUMNS
from irt.text.phrases import listing, quoted


class Cost(NamedTuple):
    """By subject: its value, and the share of its responses that the value rests on."""

    values: "pd.Series[Any]"
    coverage: "pd.Series[float]"


def cost_of(matrix: ResponseMatrix, column: str, weights: "pd.Series[float]") -> Cost:
    """A column of the subjects, or each one's mean of a column of the responses.

    Benchmarks count by their `weights`, but for any that gives the value for nobody. A subject
    needs the value for nearly all that it ran of the others.
    """
    subjects = matrix.subjects
    further = matrix.responses.columns[4:].drop(LABEL_COLUMNS, errors="ignore")
    if column in subjects and not any(f"{name}/{column}" in subjects for name in weights.index):
        values = ordered(subjects[column])
        is_known = values.notna().astype(float)
        return Cost(as_iso(subjects[column]) if values.dtype.kind == "M" else values, is_known)
    if column not in subjects and column not in further:
        usable = [
            *subjects.columns,
            *(name for name in further if is_number(matrix.responses[name])),
        ]
        raise IrtError(
            f"Neither subjects nor responses have a column {quoted(column)}. They have "
            f"{listing(usable, 12)}."
        )

    weights = weights[weights > 0]
    if column in subjects:
        costs = subjects.reindex(columns=weights.index + f"/{column}")
        costs = costs.set_axis(weights.index, axis=1)
        coverage = costs.notna().astype(float)
    else:
        counted = {name: one for name, one in benchmarks_of(matrix).items() if name in weights}
        found = each_benchmark(counted, lambda benchmark: _mean_cost(benchmark, column))
        costs = pd.DataFrame({name: cost.values for name, cost in found.items()})
        coverage = pd.DataFrame({name: cost.coverage for name, cost in found.items()})
    known = weights[costs.columns[costs.notna().any()]]
    weighted = costs[known.index] * known / known.sum()
    return Cost(
        weighted.sum(axis=1, skipna=False, min_count=1).rename(column),
        (coverage * weights / weights.sum()).sum(axis=1),
    )


def with_frontier(table: pd.DataFrame, metric: str, cost: Cost) -> pd.DataFrame:
    """On the frontier, no other subject does better at the same or a lower cost."""
    order = ordered(cost.values).reindex(table.index)
    value = table[metric].round(12)
    best = value.groupby(order).max().fillna(-np.inf).cummax()
    return table.assign(
        **{str(cost.values.name): cost.values},
        on_frontier=value >= order.map(best).astype(float),
        against_coverage=cost.coverage.round(12),
    )


def _mean_cost(benchmark: ResponseMatrix, column: str) -> Cost:
    responses = benchmark.responses
    values = responses.get(column, pd.Series(np.nan, responses.index))
    by_subject = ordered(values).groupby(responses["subject"], observed=False)
    coverage = (by_subject.count() / by_subject.size()).set_axis(benchmark.subjects.index)
    means = by_subject.mean().set_axis(benchmark.subjects.index)
    return Cost(means.where(coverage >= FULL_RUN), coverage)
