"""Who leads, for a headline. Only a subject with a full run can be named.

A full run has at least 95% of the items that anyone ran, on every benchmark that has a weight.
"""

from typing import NamedTuple

import numpy as np

from irt.data import cells_of
from irt.data.blocks import full_runs
from irt.data.suite import benchmarks_of
from irt.errors import without_notices
from irt.subjects.ranking import Ranking
from irt.subjects.ranking.rows import rank_by_mean


class Leaders(NamedTuple):
    """The best of the full runs.

    Attributes:
        names: The display names of those that tie for first. Usually there is one.
        accuracy: Their figure, as a share of the scale.
        lower: The lower end of the 95% interval of the first of them.
        upper: Its upper end.
        n_rivals: How many full runs, besides those in `names`, are not surely worse than that one.
        n_full_runs: How many subjects have a full run.
    """

    names: list[str]
    accuracy: float
    lower: float
    upper: float
    n_rivals: int
    n_full_runs: int


def leaders_of(ranking: Ranking) -> Leaders | None:
    """Find the leaders in a `default_ranking`, or None if no subject has a full run."""
    matrix = ranking.matrix
    is_full = np.ones(len(matrix.subjects), bool)
    for name, benchmark in benchmarks_of(matrix).items():
        if ranking.weights[name] > 0:
            is_full &= full_runs(cells_of(benchmark))
    if not is_full.any():
        return None

    rows = ranking.frame
    if is_full.sum() < len(rows):  # Rank the full runs among themselves.
        with without_notices():
            among_full = matrix.where(subject=matrix.subjects.index[is_full])
            rows = rank_by_mean(among_full, "accuracy", ranking.weights, fit=None).frame
    names = [ranking.names[id_] for id_ in rows.index[rows["rank"] == 1]]
    first = rows.iloc[0]
    return Leaders(
        names=names,
        accuracy=first["accuracy"],
        lower=first["lower"],
        upper=first["upper"],
        n_rivals=max(int(first["rank_worst"]) - len(names), 0),
        n_full_runs=len(rows),
    )
