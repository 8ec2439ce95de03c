"""How far the benchmarks of a suite agree on the order of the subjects."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.subjects.ranking.result import Ranking

LEAST_COMPARED = 5  # subjects, for a correlation


class BenchmarkAgreement(NamedTuple):
    """Correlations over the subjects, from figures that were observed and not predicted.

    A figure is a subject's mean on one benchmark. A correlation needs five subjects.

    Attributes:
        between_pairs: Spearman's correlation between two benchmarks, for each pair that has one.
        with_the_rest: By benchmark, Pearson's correlation with the mean of the other benchmarks'
            figures that a subject has, once each benchmark is standardised. The benchmark with the
            highest adds least to what the others say.
    """

    between_pairs: dict[tuple[str, str], float]
    with_the_rest: "pd.Series[float]"


def benchmark_agreement(ranking: Ranking) -> BenchmarkAgreement:
    """Correlate the benchmarks that have a weight, in a ranking of a whole suite by means."""
    observed = _observed_figures(ranking)
    correlations = observed.corr("spearman", LEAST_COMPARED).to_numpy()
    between_pairs = {
        (first, second): float(correlations[j, k])
        for (j, first), (k, second) in combinations(enumerate(observed.columns), 2)
        if not np.isnan(correlations[j, k])
    }

    standardised = (observed - observed.mean()) / observed.std()
    with_the_rest = {}
    for name in observed.columns:
        others = standardised.drop(columns=name).mean(axis=1)
        with np.errstate(invalid="ignore"):  # A constant has no correlation.
            with_the_rest[name] = observed[name].corr(others, min_periods=LEAST_COMPARED)
    return BenchmarkAgreement(between_pairs, pd.Series(with_the_rest, dtype=float))


def _observed_figures(ranking: Ranking) -> pd.DataFrame:
    """Return subjects x benchmarks, with NaN where a figure is wholly or partly predicted."""
    rows = ranking.frame
    figures = {}
    for name in ranking.weights.index[ranking.weights > 0]:
        is_predicted = np.array([name in predicted for predicted in rows["predicted"]])
        figures[name] = rows[name].mask(is_predicted)
    return pd.DataFrame(figures)
