"""Who leads."""

import numpy as np

from irt.data import ResponseMatrix, cells_of
from irt.data.suite import benchmarks_of, checked_weights
from irt.errors import without_notices
from irt.models import Fit
from irt.subjects import headlines
from irt.subjects.ranking import by_metric
from irt.subjects.ranking.result import Ranking


def default_ranking(matrix: ResponseMatrix, fit: Fit | None) -> Ranking:
    weights = checked_weights(matrix.benchmark, None)
    with without_notices():  # A page says these things itself.
        frame, weights = by_metric(matrix, "accuracy", fit, weights, may_reorder=True)
    return Ranking(matrix, frame[frame["n_items"] > 0], "accuracy", fit, weights)


def leaders_of(ranking: Ranking) -> headlines.Leaders | None:
    matrix, frame, weights = ranking.matrix, ranking.frame, ranking.weights
    counted = [cells_of(one) for name, one in benchmarks_of(matrix).items() if weights[name]]
    full = matrix.subjects.index[np.all(list(map(headlines.full_runs, counted)), axis=0)]
    if not len(full):
        return None
    if len(full) < len(frame):
        with without_notices():
            frame = by_metric(matrix.where(subject=full), "accuracy", None, weights)[0]
    return headlines.leaders_in(frame.rename(index=ranking.names))
