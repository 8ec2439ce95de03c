"""Classical marginal maximum likelihood, as in R's mirt and ltm.

It maximises  sum_i log sum_k w_k prod_j P(y_ij | item j, point k)  over the items' slopes and
intercepts, with standard normal weights w on 61 points from -6 to 6. Items have no prior, except
that one with a single outcome, whose estimate would be infinite, gets a weak one.
"""

import numpy as np

from irt.arrays import Floats, Ints
from irt.models.estimates import Estimates
from irt.models.families import Graded
from irt.models.logistic import FAIL, PASS
from irt.models.mml.binary import BinaryMarginal
from irt.models.mml.graded import GradedMarginal
from irt.models.mml.marginal import INTERCEPT, NODES, POINTS, SLOPE, Marginal
from irt.models.options import Specification
from irt.models.prediction import Curves, Predictor
from irt.models.sufficient_statistics import SufficientStatistics
from irt.stats.linear_algebra import inverted

_DIVERGED_SLOPE = 20  # a step, on points 0.2 apart
_FULL_INFORMATION_UP_TO = 2000  # parameters


def fit_mml(statistics: SufficientStatistics, specification: Specification) -> Estimates:
    likelihood = (
        GradedMarginal.of(statistics, statistics.family)
        if isinstance(statistics.family, Graded)
        else BinaryMarginal.of(statistics, specification.n_parameters)
    )
    start = likelihood.start
    free = np.arange(start.size).reshape(start.shape)  # the free parameter behind each entry
    if specification.common_slope:
        free = np.maximum(free - (start.shape[1] - 1), 0)
    parameters, result = likelihood.maximum(start, free, likelihood.limits)
    posterior, log_likelihood = likelihood.posterior(parameters)
    ability = posterior @ POINTS
    sd = np.sqrt(np.maximum(posterior @ POINTS**2 - ability**2, NODES.step**2 / 12))
    logs = likelihood.log_means(parameters)
    curves = Curves(NODES, (logs[PASS] - logs[FAIL]).astype(np.float32), statistics.family.of_means)
    predictor = Predictor(curves, ability, sd)
    n_diverged = int((np.abs(parameters[SLOPE]) > _DIVERGED_SLOPE).sum())
    cause = f"{n_diverged:,} slopes ran off toward infinity" if n_diverged else "its search stalled"
    advice = (
        f"Marginal maximum likelihood did not converge: {cause}. It needs hundreds of subjects "
        "for each item. Use the default method."
    )
    return Estimates(
        predictor,
        _item_columns(parameters, _covariance(likelihood, parameters, free))
        | likelihood.item_columns(parameters),
        {"se": sd},
        advice if n_diverged or not result.success else "",
        log_likelihood,
        {"iterations": int(result.nit)},
    )


def _covariance(likelihood: Marginal, parameters: Floats, free: Ints) -> Floats:
    """Of each item's slope and intercept (2 x 2 x items)."""
    complete = likelihood.complete_information(parameters)
    if parameters.size > _FULL_INFORMATION_UP_TO:  # So many items leave abilities all but known.
        if free.max() + 1 == free.size:
            return inverted(complete)[:2, :2]
        zeros = np.zeros(free.shape[1])
        return np.array(
            [
                [zeros + 1 / complete[SLOPE, SLOPE].sum(), zeros],
                [zeros, 1 / complete[INTERCEPT, INTERCEPT]],
            ]
        )
    entries = np.arange(free.size).reshape(free.shape)
    information = -likelihood.missing_information(parameters)
    information[entries[:, None], entries] += complete
    tying = np.eye(free.max() + 1)[free.ravel()]
    covariance = np.linalg.pinv(tying.T @ information @ tying, hermitian=True)
    return np.asarray(covariance[free[:2, None], free[:2]])


def _item_columns(parameters: Floats, covariance: Floats) -> dict[str, Floats]:
    """Difficulty is -intercept / slope, with its variance by the delta method."""
    slope = np.where(parameters[SLOPE] == 0, 1e-12, parameters[SLOPE])
    difficulty = -parameters[INTERCEPT] / slope
    (of_slope, cross), (_, of_intercept) = covariance
    variance = (difficulty**2 * of_slope + 2 * difficulty * cross + of_intercept) / slope**2
    se, slope_se = (np.sqrt(np.where(v > 0, v, np.nan)) for v in (variance, of_slope))
    return {
        "difficulty": difficulty,
        "se": se,
        "discrimination": slope,
        "discrimination_se": slope_se,
    }
