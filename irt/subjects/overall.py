"""The one mean: each subject's overall figure, across the benchmarks of a matrix.

    overall = sum_k w_k figure_k

figure_k is the subject's mean on benchmark k, and the weights w add up to 1. A figure that the
subject lacks is predicted, where a fit (the item response model) can do that. Otherwise the subject
has no overall figure, since a mean over fewer benchmarks is not comparable.

With several benchmarks there are two more rules. One on which most subjects have no figure may be
left out for all. And a subject that ran under a quarter of the weight has no overall figure. The
weight that it ran is sum_k w_k times its share of benchmark k's items.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.errors import command, notify, option
from irt.models import Fit
from irt.models.linking import LEAST_LINKING
from irt.stats.intervals import Intervals
from irt.subjects.estimator import Estimator, Figures
from irt.subjects.predictions import with_predictions
from irt.text.phrases import listing

LEAST_RUN = 0.25  # of the weight. With less, an overall figure would be mostly prediction.


class Overall(NamedTuple):
    """Each subject's overall figure, and what it is made of.

    Attributes:
        intervals: By subject, the figure with its 95% interval; NaN if it has none.
        figures: Its figure on each benchmark, observed or predicted.
        weights: By benchmark, the weights that were used, adding up to 1.
    """

    intervals: Intervals
    figures: Figures
    weights: "pd.Series[float]"


def overall_of(
    matrix: ResponseMatrix, estimator: Estimator, fit: Fit | None, insisted: Collection[str] = ()
) -> Overall:
    """Combine each subject's figures on the benchmarks.

    `fit` predicts the gaps, and is None if they cannot be predicted. `insisted` names benchmarks
    to which the user gave a weight, which therefore count however few subjects ran them. If every
    weight is 0, as a slice's may be, the benchmarks count equally.
    """
    figures = estimator.figures()
    weights = estimator.weights
    if not weights.any():  # This is a slice, and all of its benchmarks have the weight 0.
        weights = weights + 1
    weights = weights / weights.sum()
    if len(weights) == 1:  # Only other benchmarks can stand in for a gap.
        return Overall(figures.overall(weights.to_numpy()), figures, weights)

    if fit:
        figures = with_predictions(figures, matrix, fit)
    weights = _without_rare_benchmarks(weights, figures, insisted)
    return Overall(_where_known(figures, weights, matrix.subjects.index), figures, weights)


def _without_rare_benchmarks(
    weights: "pd.Series[float]", figures: Figures, insisted: Collection[str]
) -> "pd.Series[float]":
    """Give the weight 0 to a benchmark on which most subjects have no figure.

    It would leave all of those with no overall figure. "Most" is of the subjects that ran at least
    half of the weight or, if none did, of those that ran the most. The `insisted` benchmarks are
    kept, and nothing changes unless over half of the weight would remain.
    """
    share_run = figures.coverage @ weights.to_numpy()
    has_a_say = share_run >= min(0.5, share_run.max())
    is_rare = np.isnan(figures.intervals.mean[has_a_say]).mean(axis=0) > 0.5
    is_rare &= (weights.to_numpy() > 0) & ~weights.index.isin(insisted)
    if not 0 < weights[is_rare].sum() < 0.5:
        return weights
    notify(
        f"The overall figure leaves out {listing(weights.index[is_rare])}, which most subjects "
        f"did not run and which cannot be predicted. To count a benchmark anyway, give "
        f"{command('rank')} a {option('weight')} for it."
    )
    return weights.mask(is_rare, 0).div(weights[~is_rare].sum())


def _where_known(figures: Figures, weights: "pd.Series[float]", ids: "pd.Index[str]") -> Intervals:
    """Return the overall figures, with none for a subject that ran too little. Say who has none."""
    overall = figures.overall(weights.to_numpy())
    ran_too_little = figures.coverage @ weights.to_numpy() < LEAST_RUN - 1e-9
    if ran_too_little.any():
        notify(
            "There is no overall figure for subjects that ran under a quarter of the suite: "
            f"{listing(ids[ran_too_little])}."
        )
    lacks_a_figure = np.isnan(overall.mean) & ~ran_too_little
    if lacks_a_figure.any():
        is_lacked = np.isnan(figures.intervals.mean[lacks_a_figure]).any(axis=0)
        lacked = weights.index[is_lacked & (weights.to_numpy() > 0)]
        notify(
            f"No overall figure for {listing(ids[lacks_a_figure])}, for want of "
            f"{listing(lacked, last='or')}. Only accuracy is predicted, and for "
            f"that {LEAST_LINKING} or more subjects must tie a benchmark to the rest. To leave one "
            f"out, give it a {option('weight')} of 0."
        )
    return Intervals(*np.where(ran_too_little, np.nan, overall))
