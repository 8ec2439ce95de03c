"""Giving back the uncertainty that variational inference leaves out.

`svi` takes all parameters as independent, so each has the error that it would have if the others
were known. That is far too small in places. An ability trades off against the subject's effects on
groups of items and against the floor, and a slope against the spread of all the slopes.

A testlet is one subject on one group, and its level is the ability + the effect there.
"""

from dataclasses import replace

import numpy as np

from irt.arrays import Floats, Ints, sum_by
from irt.models.bayes.summary import ParameterDraws
from irt.models.engine_output import Estimates

_LEAST_SHARE = 0.01  # of an effect's prior variance that its posterior is taken to keep


def with_wider_abilities(draws: ParameterDraws, subject_of_testlet: Ints) -> ParameterDraws:
    """Stretch each ability's draws about their mean, to allow for its effects being unknown.

    An effect with the prior variance s^2 and the posterior variance v has had the information
    I = 1 / v - 1 / s^2 from its responses. They would give an ability the same if the effect were
    known, and give it I v / s^2 as it is not. With 1 for the ability's prior, the variance grows by

        (1 + sum I) / (1 + sum I v / s^2),   summed over the subject's testlets
    """
    if not len(subject_of_testlet):
        return draws
    ability = draws.values["ability"]
    n_subjects = ability.shape[1]
    prior_variance = float(np.mean(draws.values["group_spread"] ** 2))
    variance = draws.level_sd**2 - ability.var(axis=0)[subject_of_testlet]
    share = np.clip(variance / prior_variance, _LEAST_SHARE, 1)
    information = (1 / share - 1) / prior_variance

    if_known = 1 + sum_by(subject_of_testlet, n_subjects, information)
    as_it_is = 1 + sum_by(subject_of_testlet, n_subjects, information * share)
    return _stretched(draws, np.sqrt(if_known / as_it_is))


def with_abilities_as_wide(draws: ParameterDraws, default_fit: Estimates) -> ParameterDraws:
    """Stretch the draws of any ability that has a smaller error than the default fit gives it.

    Near a floor, an ability trades off against every item's guessing, and its posterior is skewed.
    """
    sd = draws.values["ability"].std(axis=0)
    return _stretched(draws, np.maximum(default_fit.subjects["se"] / sd, 1))


def with_wider_slope_errors(estimates: Estimates, default_fit: Estimates) -> Estimates:
    """Give no slope a smaller relative error than the default fit gives it."""
    items = estimates.items
    relative = default_fit.items["discrimination_se"] / default_fit.items["discrimination"]
    errors = np.maximum(items["discrimination_se"], relative * np.abs(items["discrimination"]))
    return replace(estimates, items=items | {"discrimination_se": errors})


def _stretched(draws: ParameterDraws, factors: Floats) -> ParameterDraws:
    ability = draws.values["ability"]
    mean = ability.mean(axis=0)
    wider = mean + (ability - mean) * factors.astype(np.float32)
    return replace(draws, values=draws.values | {"ability": wider})
