"""A ranking against a cost, a size or a date."""

from typing import Any

import numpy as np
import pandas as pd

from irt.analysis.headlines import FULL_RUN
from irt.errors import IrtError, notify
from irt.io.labels import is_number
from irt.matrix import ResponseMatrix
from irt.matrix.columns.ordering import as_iso, ordered
from irt.matrix.suite import benchmarks_of, each_benchmark
from irt.text.phrases import listing, quoted


def cost_of(matrix: ResponseMatrix, column: str, weights: "pd.Series[float]") -> "pd.Series[Any]":
    """A column of the subjects, or each one's mean of a column of the responses.

    Benchmarks count by their `weights`. A subject needs the value for nearly all that it ran.
    """
    subjects, further = matrix.subjects, matrix.responses.columns[4:]
    if column in subjects and not any(f"{name}/{column}" in subjects for name in weights.index):
        if (values := ordered(subjects[column])).dtype.kind == "M":
            return as_iso(subjects[column])
        if matrix.benchmark.is_suite:
            notify(f"The benchmarks do not each give their own {column}, so one holds for all.")
        return values
    if column not in subjects and column not in further:
        usable = [
            *subjects.columns,
            *(name for name in further if is_number(matrix.responses[name])),
        ]
        raise IrtError(
            f"Neither subjects nor responses have a column {quoted(column)}. They have "
            f"{listing(usable, 12)}."
        )

    def own_cost(one: ResponseMatrix) -> "pd.Series[float]":
        values = one.responses.get(column, pd.Series(np.nan, one.responses.index))
        by_subject = ordered(values).groupby(one.responses["subject"], observed=False)
        is_partial = by_subject.count().between(1, FULL_RUN * by_subject.size(), "left")
        if is_partial.any():
            notify(
                f"Only some responses have a {column}, of {listing(subjects.index[is_partial])}."
            )
        return by_subject.mean().mask(is_partial).set_axis(subjects.index)

    weights = weights[weights > 0]
    if column in subjects:
        costs = subjects.reindex(columns=weights.index + f"/{column}").set_axis(
            weights.index, axis=1
        )
    else:
        counted = {name: one for name, one in benchmarks_of(matrix).items() if name in weights}
        costs = pd.DataFrame(each_benchmark(counted, own_cost)).reindex(columns=weights.index)
    if (is_known := costs.notna().any()).any() and not is_known.all():
        notify(
            f"The mean {column} leaves out {listing(costs.columns[~is_known])}, which give none."
        )
    counted_costs = costs.loc[:, is_known] * weights[is_known] / weights[is_known].sum()
    return counted_costs.sum(axis=1, skipna=False, min_count=1).rename(column)


def with_frontier(table: pd.DataFrame, metric: str, cost: "pd.Series[Any]") -> pd.DataFrame:
    """On the frontier, no other subject does better at the same or a lower cost."""
    order, value = ordered(cost).reindex(table.index), table[metric].round(12)
    if len(lacking := table.index[order.isna()]):
        notify(f"No {cost.name}, and so no place on the frontier, for {listing(lacking)}.")
    best = value.groupby(order).max().fillna(-np.inf).cummax()
    return table.assign(
        **{str(cost.name): cost, "on_frontier": value >= order.map(best).astype(float)}
    )
