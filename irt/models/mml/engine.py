"""Maximise the marginal likelihood of `marginal.py`, and find the estimates' standard errors.

An item's parameters are a slope, an intercept and any extras (the logits that set its floor and
ceiling, or the log gaps between its grades), held as parameters x items. Entries may be tied, as
all slopes are in the Rasch model. So an array `free`, of the same shape, numbers the free parameter
behind each entry.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize

from irt.arrays import Floats, Ints
from irt.models.engine_output import Estimates
from irt.models.families import Graded
from irt.models.logistic import FAIL, PASS
from irt.models.mml.binary import BinaryLikelihood
from irt.models.mml.graded import GradedLikelihood
from irt.models.mml.marginal import INTERCEPT, NODES, POINTS, SLOPE, MarginalLikelihood
from irt.models.options import Specification
from irt.models.prediction import Curves, Predictor
from irt.models.sufficient_statistics import SufficientStatistics
from irt.stats.linear_algebra import inverted

_SEARCH_OPTIONS = {"maxiter": 2000, "ftol": 1e-13, "gtol": 1e-4, "maxcor": 30}
_DIVERGED_SLOPE = 20  # On points 0.2 apart, so steep a curve is a step.
_FULL_INFORMATION_UP_TO = 2000  # parameters; so many items leave the abilities all but known
_SLOPE_AND_INTERCEPT = slice(2)


class _Maximum(NamedTuple):
    parameters: Floats
    iterations: int
    is_reached: bool


def fit_mml(statistics: SufficientStatistics, specification: Specification) -> Estimates:
    """Fit the items, and give each subject the mean and sd of its posterior under them.

    The scale is that of the population, N(0, 1), and is not standardised again. A subject's sd is
    at least the step between the integral's points / sqrt(12).
    """
    likelihood = _likelihood_of(statistics, specification)
    free = _free_parameters(likelihood.start.shape, specification.common_slope)
    maximum = _maximise(likelihood, free)
    parameters = maximum.parameters

    posterior, log_likelihood = likelihood.posterior(parameters)
    ability = posterior @ POINTS
    least_variance = NODES.step**2 / 12  # that of a uniform over one step
    ability_sd = np.sqrt(np.maximum(posterior @ POINTS**2 - ability**2, least_variance))

    log_means = likelihood.log_means(parameters)
    logits = (log_means[PASS] - log_means[FAIL]).astype(np.float32)
    covariance = _covariance(likelihood, parameters, free)
    return Estimates(
        Predictor(Curves(NODES, logits, statistics.family.of_means), ability, ability_sd),
        items=_item_columns(parameters, covariance) | likelihood.item_columns(parameters),
        subjects={"se": ability_sd},
        advice=_advice(maximum),
        log_likelihood=log_likelihood,
        details={"iterations": maximum.iterations},
    )


def _likelihood_of(
    statistics: SufficientStatistics, specification: Specification
) -> MarginalLikelihood:
    """Choose the objective. A family knows of no engine, so it cannot give this itself."""
    if isinstance(statistics.family, Graded):
        return GradedLikelihood.of(statistics, statistics.family)
    return BinaryLikelihood.of(statistics, 2 + len(specification.asymptotes))


def _free_parameters(shape: tuple[int, ...], common_slope: bool) -> Ints:
    n_parameters, n_items = shape
    free = np.arange(n_parameters * n_items).reshape(shape)
    if common_slope:  # All slopes get the number 0, and the other entries follow from 1.
        free[SLOPE] = n_items - 1
        free -= n_items - 1
    return free


def _maximise(likelihood: MarginalLikelihood, free: Ints) -> _Maximum:
    """Search by L-BFGS, on parameters scaled by their information so that all converge alike.

    Each parameter is kept within the likelihood's `limits`.
    """
    curvature = np.einsum("ppj->pj", likelihood.complete_information(likelihood.start))
    scale = np.sqrt(np.bincount(free.ravel(), curvature.ravel()) + 1)
    start = np.empty(len(scale))
    start[free] = likelihood.start
    limits = np.empty(len(scale))
    limits[free] = likelihood.limits[:, None]

    result = optimize.minimize(
        _loss_and_gradient,
        start * scale,
        args=(likelihood, free, scale),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(-limits * scale, limits * scale),
        options=_SEARCH_OPTIONS,  # type: ignore[call-overload]
    )
    return _Maximum((result.x / scale)[free], int(result.nit), bool(result.success))


def _loss_and_gradient(
    scaled: Floats, likelihood: MarginalLikelihood, free: Ints, scale: Floats
) -> tuple[float, Floats]:
    value, gradient = likelihood.value_and_gradient((scaled / scale)[free])
    return -value, -np.bincount(free.ravel(), gradient.ravel()) / scale


def _covariance(likelihood: MarginalLikelihood, parameters: Floats, free: Ints) -> Floats:
    """Return the covariance of each item's slope and intercept (2 x 2 x items).

    It comes from the inverse of the information, complete - missing (Louis, 1982). The first is the
    expected information if abilities were known, and the second what is lost since they are not.
    With more than 2,000 parameters, the second is left out.
    """
    complete = likelihood.complete_information(parameters)
    if parameters.size > _FULL_INFORMATION_UP_TO:
        return _covariance_given_abilities(complete, has_common_slope=free.max() + 1 < free.size)

    entries = np.arange(free.size).reshape(free.shape)
    information = -likelihood.missing_information(parameters)
    information[entries[:, None], entries] += complete  # into each item's own block
    entries_to_free = np.eye(free.max() + 1)[free.ravel()]
    covariance = np.linalg.pinv(entries_to_free.T @ information @ entries_to_free, hermitian=True)
    pair = free[_SLOPE_AND_INTERCEPT]
    return np.asarray(covariance[pair[:, None], pair])


def _covariance_given_abilities(complete: Floats, has_common_slope: bool) -> Floats:
    """Invert each item's own information.

    A slope that all items share has the sum of their information, and its covariance with the
    intercepts is taken as 0.
    """
    if not has_common_slope:
        return inverted(complete)[_SLOPE_AND_INTERCEPT, _SLOPE_AND_INTERCEPT]
    covariance = np.zeros((2, 2, complete.shape[-1]))
    covariance[SLOPE, SLOPE] = 1 / complete[SLOPE, SLOPE].sum()
    covariance[INTERCEPT, INTERCEPT] = 1 / complete[INTERCEPT, INTERCEPT]
    return covariance


def _item_columns(parameters: Floats, covariance: Floats) -> dict[str, Floats]:
    """Report the slope a and the difficulty b = -c / a, where c is the intercept.

    By the delta method, Var b = (b^2 Var a + 2 b Cov(a, c) + Var c) / a^2.
    """
    slope = np.where(parameters[SLOPE] == 0, 1e-12, parameters[SLOPE])
    difficulty = -parameters[INTERCEPT] / slope
    difficulty_variance = (
        difficulty**2 * covariance[SLOPE, SLOPE]
        + 2 * difficulty * covariance[SLOPE, INTERCEPT]
        + covariance[INTERCEPT, INTERCEPT]
    ) / slope**2
    return {
        "difficulty": difficulty,
        "se": _root_if_positive(difficulty_variance),
        "discrimination": slope,
        "discrimination_se": _root_if_positive(covariance[SLOPE, SLOPE]),
    }


def _root_if_positive(variance: Floats) -> Floats:
    """Away from a maximum a variance can be negative, and then there is no standard error."""
    return np.sqrt(np.where(variance > 0, variance, np.nan))


def _advice(maximum: _Maximum) -> str:
    """Say why the fit failed, if its search stalled or a slope is past 20 in size. Else give ""."""
    n_diverged = int((np.abs(maximum.parameters[SLOPE]) > _DIVERGED_SLOPE).sum())
    if maximum.is_reached and not n_diverged:
        return ""
    cause = f"{n_diverged:,} slopes ran off toward infinity" if n_diverged else "its search stalled"
    return (
        f"Marginal maximum likelihood did not converge: {cause}. It needs hundreds of subjects "
        "for each item. Use the default method."
    )
