"""How far the benchmarks of a suite agree on the order of the subjects."""

from itertools import combinations

import numpy as np
import pandas as pd

from irt.subjects.ranking.result import Ranking

LEAST_COMPARED = 5  # subjects, for a correlation


def benchmark_agreement(ranking: Ranking) -> dict[tuple[str, str], float]:
    """Return Spearman's correlation for each pair of benchmarks that has one.

    The ranking must be of a whole suite, by means. Only the benchmarks that have a weight count,
    and only figures that were observed. A correlation needs five subjects.
    """
    observed = observed_figures(ranking)
    correlations = observed.corr("spearman", LEAST_COMPARED).to_numpy()
    return {
        (first, second): float(correlations[j, k])
        for (j, first), (k, second) in combinations(enumerate(observed.columns), 2)
        if not np.isnan(correlations[j, k])
    }


def observed_figures(ranking: Ranking) -> pd.DataFrame:
    """Return subjects x benchmarks, with NaN where a figure is wholly or partly predicted."""
    rows = ranking.frame
    figures = {}
    for name in ranking.weights.index[ranking.weights > 0]:
        is_predicted = np.array([name in predicted for predicted in rows["predicted"]])
        figures[name] = rows[name].mask(is_predicted)
    return pd.DataFrame(figures)
