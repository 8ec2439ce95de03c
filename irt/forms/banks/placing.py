"""Placing one new subject against a bank's calibration, from its responses to some items.

The calibration holds each item's curve, which is its expected response at each ability, and how
responses vary together. Throughout, `items` are positions in the bank, and `responses` are shares
from 0 to 1 in the same order. Accuracy is the weighted mean response to all of the bank's items.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints
from irt.forms.banks.calibration import PRIOR_SD, Calibration
from irt.forms.banks.covariance import Prediction
from irt.models.prediction import Curves, group_information

_GRID = np.linspace(-8, 8, 161)  # in sds about a centre
_NARROWEST_GRID = 0.05  # the least sd that the grid is scaled by
_NOISE_FLOOR = 0.05  # It keeps the misfit's z finite on a few items that are all but certain.


class Ability(NamedTuple):
    """The posterior mean of a subject's ability, and its standard error."""

    mean: float
    se: float


class Placement(NamedTuple):
    """Where a subject stands.

    Attributes:
        accuracy: Its predicted accuracy.
        sd: The standard deviation of that prediction under the model. `scoring` widens it by what
            the errors on held-out subjects call for.
        ability: Its ability on the bank's scale.
    """

    accuracy: float
    sd: float
    ability: Ability


class Misfit(NamedTuple):
    """How much more a subject's responses stray from the curves than they should.

    Attributes:
        infit: The sum of squared residuals over its expectation, which is near 1 as a rule.
        z: How many standard deviations that sum is above its expectation.
    """

    infit: float
    z: float


def place(calibration: Calibration, items: Ints, responses: Floats) -> Placement:
    """Predict accuracy as the mean of two predictions, which err in different ways.

    One is linear over the whole span of abilities that the bank is made for. The other is local: it
    follows the curves to the subject's own ability, and so leans on their tails. Inside the span
    they count equally. Past either end the local one's share grows, and from one unit of ability
    beyond, it alone counts. The result is kept within `accuracy_bounds`.
    """
    ability = estimate_ability(calibration, items, responses)
    linear = calibration.over_span.predict(items, responses)
    local = calibration.around(ability.mean).predict(items, responses)

    low, _, future = calibration.span
    local_share = np.interp(ability.mean, [low - 1, low, future, future + 1], [1, 0.5, 0.5, 1])
    blended = _blend(linear, local, float(local_share))
    least, most = accuracy_bounds(calibration, items, responses)
    return Placement(float(np.clip(blended.accuracy, least, most)), blended.sd, ability)


def _blend(first: Prediction, second: Prediction, share_of_second: float) -> Prediction:
    """Average two predictions. They rest on the same responses, so their sds are averaged too."""
    share_of_first = 1 - share_of_second
    return Prediction(
        accuracy=share_of_first * first.accuracy + share_of_second * second.accuracy,
        sd=share_of_first * first.sd + share_of_second * second.sd,
    )


def accuracy_bounds(
    calibration: Calibration, items: Ints, responses: Floats
) -> tuple[float, float]:
    """Return the accuracy if every other item is failed, and if every other item is passed."""
    weights = calibration.weights[items]
    least = float(responses @ weights)
    unseen_weight = max(1 - float(weights.sum()), 0)
    return least, least + unseen_weight


def estimate_ability(calibration: Calibration, items: Ints, responses: Floats) -> Ability:
    """Return the posterior of ability, under the prior N(0, 1.5^2) and the frozen curves.

    Items of one group share an effect, so they tell less than as many independent ones. The error
    is widened by sqrt((I + 1.5^-2) / (J + 1.5^-2)), where I is the items' information about
    ability, and J is what the groups' effects leave of it, by `group_information`.
    """
    curves = calibration.curves.of_items(items)
    rough = _posterior_on_grid(curves, responses, _GRID)
    finer_grid = rough.mean + max(rough.se, _NARROWEST_GRID) * _GRID
    ability = _posterior_on_grid(curves, responses, finer_grid)
    if not calibration.group_sd or not len(items):
        return ability

    _, groups = np.unique(calibration.group_of_item[items], return_inverse=True)
    by_item = curves.information(np.array([ability.mean]))[0]
    by_group = np.bincount(groups, by_item)
    kept = group_information(by_group, np.bincount(groups), calibration.group_sd)
    widening = np.sqrt((by_group.sum() + PRIOR_SD**-2) / (kept.sum() + PRIOR_SD**-2))
    return Ability(ability.mean, ability.se * float(widening))


def _posterior_on_grid(curves: Curves, responses: Floats, grid: Floats) -> Ability:
    expected = curves.at(grid).astype(float).clip(1e-4, 1 - 1e-4)
    log_likelihood = curves.family.log_likelihood(responses, expected).sum(axis=1)
    log_density = log_likelihood - (grid / PRIOR_SD) ** 2 / 2
    density = np.exp(log_density - log_density.max())
    mean = float(np.average(grid, weights=density))
    variance = np.average((grid - mean) ** 2, weights=density)
    return Ability(mean, float(np.sqrt(variance)))


def misfit(calibration: Calibration, items: Ints, responses: Floats, ability: float) -> Misfit:
    """Compare the sum of squared residuals S with its expectation, the sum of the variances v.

        infit = S / sum v,   z = (S - sum v) / sqrt(sum u + 0.05 d^2)

    A residual is a response less its curve at `ability`. u is the variance of a squared residual.
    For a pass or failure it is v (1 - 4 v). For a score it is taken as 4 v^2, which is twice a
    normal's. d is the items' largest dispersion: the variance of a response over that of a pass or
    failure with the same mean.
    """
    family = calibration.curves.family.of_items(items)
    expected = calibration.curves_at(ability)[items].astype(float)
    variances = family.variance(expected)
    squares = ((responses - expected) ** 2).sum()

    is_pass_or_fail = family.dispersion == 1  # In a suite, this differs from item to item.
    noise = np.where(is_pass_or_fail, variances * (1 - 4 * variances), 4 * variances**2)
    floor = _NOISE_FLOOR * np.max(family.dispersion, initial=0) ** 2
    z = (squares - variances.sum()) / np.sqrt(noise.sum() + floor + 1e-12)
    return Misfit(float(squares / max(variances.sum(), 1e-9)), float(z))
