"""From the last iteration of the default fit to estimates and their standard errors.

The iterations work on the scale where the population of abilities is N(0, 1). Users get the scale
where the estimated abilities have mean 0 and standard deviation 1. Nodes are the evenly spaced
abilities at which the items' curves are held.
"""

from dataclasses import replace

import numpy as np

from irt.arrays import Bools, Floats
from irt.models.em.coupling import lost_information, mixed_derivatives, widened_covariance
from irt.models.em.item_posterior import ItemSummary
from irt.models.em.iteration import FitInProgress
from irt.models.em.sandwich import sandwich_sd_from_log_terms, sandwich_sd_from_means
from irt.models.engine_output import Estimates
from irt.models.logistic import DIFFICULTY, LOG_SLOPE
from irt.models.nodes import Nodes
from irt.models.prediction import Curves, Predictor

# Saved curves reach past these subjects' abilities, for plots, and so that better subjects can
# later be scored on the same items.
_CURVE_MARGIN = 1.2  # in sds of ability
_MOST_MARGIN_NODES = 32

_ALIKE_WITHIN = 1e-2  # Abilities whose sd is under this share of their errors are all alike.
_MOST_LEVERAGE = 0.5


def final_estimates(fit: FitInProgress) -> Estimates:
    """Return the estimates on the users' scale, with their standard errors.

    An ability's error is the larger of its posterior's sd and a sandwich estimate. The sandwich is
    noisy on few items and takes the items of a group as independent, so it may only widen an
    interval. `_error_on_fixed_scale` then shrinks the result, the more so with few subjects.
    """
    raw = raw_estimates(fit)
    estimates = _standardised(raw, fit.sample.is_counted)
    predictor = estimates.predictor
    if fit.statistics.family.depends_on_mean_alone:
        sandwich_sd = sandwich_sd_from_means(fit.statistics, predictor, estimates.items["se"])
    else:
        # Grades need the log probability of each. The predictor holds only the expected response,
        # so those of the last iteration must serve.
        step = fit.last_item_step
        log_curves = step.update.log_curves
        sandwich_sd = sandwich_sd_from_log_terms(
            fit.statistics, log_curves, step.nodes, fit.ability, raw.items["se"]
        )
        sandwich_sd *= predictor.ability_sd / fit.ability_sd  # onto the users' scale
        log_likelihood = float((step.counts * log_curves).sum(dtype=float))
        estimates = replace(estimates, log_likelihood=log_likelihood)

    sd = np.maximum(predictor.ability_sd, sandwich_sd)
    se = _error_on_fixed_scale(predictor.ability, sd, fit.sample.is_counted)
    return replace(estimates, subjects={"se": se})


def raw_estimates(fit: FitInProgress) -> Estimates:
    """Return the curves and the items' columns, on the scale that the iterations work on."""
    n_margin = int(np.clip(np.ceil(_CURVE_MARGIN / fit.nodes.step), 1, _MOST_MARGIN_NODES))
    first = fit.nodes.first - n_margin * fit.nodes.step
    wider_nodes = Nodes(first, fit.nodes.step, fit.nodes.count + 2 * n_margin)
    summary = fit.items.summarise(fit.counts, fit.nodes.points, fit.prior, wider_nodes.points)

    covariance = _item_covariance(fit, summary, summary.logits[n_margin:-n_margin])
    curves = Curves(wider_nodes, summary.logits, fit.statistics.family.of_means)
    return Estimates(
        Predictor(curves, fit.ability, fit.ability_sd, fit.effects()),
        _item_columns(fit, summary, covariance),
        details={"prior": fit.prior.in_logits().tolist()},
        hyperprior=fit.prior.hyperprior,
    )


def _item_covariance(fit: FitInProgress, summary: ItemSummary, logits: Floats) -> Floats:
    """Widen the covariance of log slope and difficulty, for abilities that are uncertain too.

    `logits` are those of the items' means at the fit's nodes. `coupling.py` has the formula.
    Nothing is widened if items have no groups and the abilities are precise. The widening takes
    no log slope's variance past its prior's.
    """
    covariance = summary.covariance.astype(float)
    counts_by_variance = fit.counts_by_variance()
    if counts_by_variance is None:
        return covariance

    points = fit.nodes.points
    log_curves = fit.statistics.family.fitted_log_terms(logits, points, summary.mean)
    derivatives = mixed_derivatives(log_curves, summary.mean, fit.nodes)
    lost = lost_information(derivatives, counts_by_variance)
    widened = widened_covariance(covariance, lost)
    widest = np.maximum(covariance[LOG_SLOPE, LOG_SLOPE], fit.prior.sd[LOG_SLOPE] ** 2)
    widened[LOG_SLOPE, LOG_SLOPE] = np.minimum(widened[LOG_SLOPE, LOG_SLOPE], widest)
    return widened


def _item_columns(
    fit: FitInProgress, summary: ItemSummary, covariance: Floats
) -> dict[str, Floats]:
    """Report each item's posterior means and errors.

    A log slope of mean m and variance v gives the slope exp(m + v / 2), a lognormal's mean. Its
    error is the slope x the root of a sum of three variances: that of the log of the scale's unit,
    that of the item's own log slope, and what the uncertainty of the learnt prior adds. A slope
    that all items share has only the first.
    """
    mean = summary.mean.astype(float)
    posterior_variance = summary.covariance[LOG_SLOPE, LOG_SLOPE]
    slope = np.exp(mean[LOG_SLOPE] + posterior_variance / 2)

    log_slope_variance: float | Floats = fit.log_unit_variance
    if not fit.prior.common_slope:
        log_slope_variance += covariance[LOG_SLOPE, LOG_SLOPE]
        log_slope_variance += fit.prior.added_variance(mean[LOG_SLOPE], posterior_variance)

    parameters = mean.copy()
    parameters[LOG_SLOPE] = np.log(slope)
    extras = fit.statistics.family.item_columns(parameters)
    if fit.prior.has_ceiling and not fit.prior.has_floor:
        extras["floor"] = np.zeros(len(slope))
    return {
        "difficulty": mean[DIFFICULTY],
        "se": np.sqrt(covariance[DIFFICULTY, DIFFICULTY]),
        "discrimination": slope,
        "discrimination_se": slope * np.sqrt(log_slope_variance),
        **extras,
    }


def _standardised(estimates: Estimates, is_counted: Bools) -> Estimates:
    """Move to the scale where the abilities that count have mean 0 and standard deviation 1.

    If their sd is under 1% of the smallest error, the subjects are all alike, and the unit stays.
    """
    predictor = estimates.predictor
    origin = float(predictor.ability[is_counted].mean())
    unit = float(predictor.ability[is_counted].std())
    if unit < _ALIKE_WITHIN * predictor.ability_sd.min():
        unit = 1.0

    items = dict(estimates.items)
    for name, values in estimates.items.items():
        if name.startswith(("difficulty", "threshold_")):
            items[name] = (values - origin) / unit
        elif name == "se":
            items[name] = values / unit
        elif name.startswith("discrimination"):
            items[name] = values * unit
    return replace(estimates, predictor=predictor.rescaled(origin, unit), items=items)


def _error_on_fixed_scale(ability: Floats, sd: Floats, is_counted: Bools) -> Floats:
    """Take out of each error the part that only shifts or stretches all n abilities together.

        se = sd x sqrt(1 - h),   h = (1 + ability^2) / n

    h is the subject's leverage on the origin and the unit. With a handful of subjects it nears 1,
    which would hide the noise in their differences, so it is capped at a half.
    """
    leverage = np.minimum((1 + ability**2) / is_counted.sum(), _MOST_LEVERAGE) * is_counted
    se: Floats = sd * np.sqrt(1 - leverage)
    return se
