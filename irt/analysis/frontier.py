"""A ranking against a cost, a size or a date."""

from typing import Any

import numpy as np
import pandas as pd

from irt.errors import IrtError, notify
from irt.io.labels import TEXT, is_number
from irt.matrix import ResponseMatrix
from irt.matrix.columns.ordering import ordered
from irt.matrix.suites import benchmarks_of
from irt.text.phrases import listing, quoted


def cost_of(matrix: ResponseMatrix, column: str, weights: "pd.Series[float]") -> "pd.Series[Any]":
    """A column of the subjects, or each one's mean of a column of the responses.

    A suite's benchmarks count by their `weights`, as they do in its overall figure.
    """
    if column in matrix.subjects:
        values = ordered(matrix.subjects[column])
        return matrix.subjects[column] if values.dtype.kind == "M" else values
    further = matrix.responses.columns[4:]
    if column not in further:
        usable = [
            *matrix.subjects.columns,
            *(name for name in further if is_number(matrix.responses[name])),
        ]
        raise IrtError(
            f"Neither subjects nor responses have a column {quoted(column)}. They have "
            f"{listing(usable, 12)}."
        )
    parts = benchmarks_of(matrix) if matrix.benchmark.is_suite else {"": matrix}
    means = pd.DataFrame({
        name: ordered(own[column]).groupby(own["subject"], observed=False).mean()
        for name, part in parts.items()
        if column in (own := part.responses) and weights.get(name, 1)
    })  # fmt: skip
    if (is_partial := means.isna().any(axis=1) & means.notna().any(axis=1)).any():
        notify(f"The mean {column} lacks some benchmarks for {listing(means.index[is_partial])}.")
    shares = means.notna() * weights.reindex(means.columns, fill_value=1)
    mean = (means * shares).sum(axis=1) / shares.sum(axis=1)
    return mean.set_axis(mean.index.astype(TEXT)).reindex(matrix.subjects.index).rename(column)


def with_frontier(table: pd.DataFrame, metric: str, cost: "pd.Series[Any]") -> pd.DataFrame:
    """On the frontier, no other subject does better at the same or a lower cost."""
    if cost.name in (*table.columns, "on_frontier"):
        raise IrtError(f"The ranking has its own column {quoted(cost.name)}. Rename the other.")
    order, value = ordered(cost).reindex(table.index), table[metric].round(12)
    if len(lacking := table.index[order.isna()]):
        notify(f"No {cost.name}, and so no place on the frontier, for {listing(lacking)}.")
    best = value.groupby(order).max().fillna(-np.inf).cummax()
    return table.assign(
        **{str(cost.name): cost, "on_frontier": value >= order.map(best).astype(float)}
    )
