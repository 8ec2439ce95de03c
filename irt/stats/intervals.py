"""95% intervals for the means of values from 0 to 1.

Every interval is Wilson's, which keeps an honest width at 0 and at 1. It is made for independent
passes and failures. For scores, repeated trials and groups of related items, it is taken at the
number of independent passes and failures that would be as uncertain.

Each array has an entry for each subject.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Z95, Floats
from irt.stats.groups import degrees_of_freedom, student_quantile

_NO_VARIANCE = 1e-12


class Intervals(NamedTuple):
    """Means, with the two ends of their 95% intervals."""

    mean: Floats
    lower: Floats
    upper: Floats


class Sample(NamedTuple):
    """What an interval needs to know of each subject's values.

    Attributes:
        mean: The mean over items.
        n_items: How many items it is a mean of.
        item_variance: The variance of the mean, were the items independent.
        n_groups: How many groups of related items there are, by Kish's count.
        group_variance: The variance of the mean, with the groups as the independent units.
    """

    mean: Floats
    n_items: Floats
    item_variance: Floats
    n_groups: Floats
    group_variance: Floats

    @property
    def small_sample_factor(self) -> Floats:
        """What a variance seen between groups is multiplied by, to allow for their being few.

        It is (t for the groups / t for the items)^2, as in Korn and Graubard (1998).
        """
        t_of_groups = student_quantile(degrees_of_freedom(self.n_groups))
        t_of_items = student_quantile(degrees_of_freedom(self.n_items))
        return np.asarray((t_of_groups / t_of_items) ** 2)


def wilson(mean: Floats, n: Floats) -> Intervals:
    """Return Wilson's (1927) interval for a mean m of n passes and failures. With s = 1.96^2 / n:

    ends = (m + s / 2 +- sqrt(s m (1 - m) + s^2 / 4)) / (1 + s)
    """
    shrinkage = Z95**2 / n
    centre = (mean + shrinkage / 2) / (1 + shrinkage)
    margin = np.sqrt(shrinkage * mean * (1 - mean) + shrinkage**2 / 4) / (1 + shrinkage)
    # Only rounding can put an end outside 0 to 1, or on the wrong side of the mean.
    return Intervals(mean, np.clip(centre - margin, 0, mean), np.clip(centre + margin, mean, 1))


def effective_size(sample: Sample, is_binary: bool) -> Floats:
    """Return how many independent passes and failures would be as uncertain as each mean.

    It is worked out twice, with the items as the units and with the groups, and the smaller holds.
    For n items in k units, a mean m and its variance v:

        size = k / min(effect, 1),   effect = f (k^2 v + r h) / (k m (1 - m) + h),   h = k / (2 n)

    At heart, the design effect is the variance of one unit, k v, over that of a pass or failure,
    m (1 - m). It is capped at 1, since no value from 0 to 1 can vary more than that. The terms in h
    draw it toward r where there is little variation to judge by, so that 0% and 100% get intervals
    of an honest width.

    For passes and failures (`is_binary`), r is 1. Scores may vary far less, so their r is the
    effect of all subjects together. f allows for a variance that is itself estimated. For scores it
    is (t / 1.96)^2, with Student's critical t on n + 1 degrees of freedom, and otherwise it is 1.
    For groups it is then multiplied by `small_sample_factor`.
    """
    if is_binary:
        usual_effect = 1.0
        factor = np.ones(len(sample.mean))
    else:
        usual_effect = _effect_of_all_subjects(sample)
        factor = (student_quantile(sample.n_items + 1) / Z95) ** 2
    by_items = _size(sample, sample.n_items, sample.item_variance, usual_effect, factor)
    group_factor = factor * sample.small_sample_factor
    by_groups = _size(sample, sample.n_groups, sample.group_variance, usual_effect, group_factor)
    return np.asarray(np.minimum(by_items, by_groups))


def _effect_of_all_subjects(sample: Sample) -> float:
    """Return r = (sum k^2 v + c) / (sum k m (1 - m) + c), over subjects with two items or more.

    k, m and v are those of `effective_size`, with the items as the units.
    """
    c = 0.05  # It makes r 1 where nothing varies.
    has_variance = sample.n_items > 1
    observed = sample.n_items**2 * sample.item_variance
    if_binary = sample.n_items * sample.mean * (1 - sample.mean)
    return float((observed[has_variance].sum() + c) / (if_binary[has_variance].sum() + c))


def _size(
    sample: Sample, n_units: Floats, variance: Floats, usual_effect: float, factor: Floats
) -> Floats:
    """Work out the formula of `effective_size` for one kind of unit."""
    pull = n_units / sample.n_items / 2  # h
    observed = n_units**2 * variance + pull * usual_effect
    if_binary = n_units * sample.mean * (1 - sample.mean) + pull
    effect = factor * observed / if_binary
    return np.asarray(n_units / np.minimum(effect, 1))


def wilson_for_variance(sample: Sample, extra_variance: Floats) -> Intervals:
    """Return intervals for the means of values that may lie outside 0 to 1.

    `prediction_powered.py` makes such values, when it corrects a grader by trusted labels. They can
    vary more than passes and failures do, so the design effect is not capped as it is in
    `effective_size`. The interval is Wilson's, about the mean clipped to 0 to 1, at

        n = m (1 - m) / v

    v is `extra_variance` plus the larger of two: the variance between items, and that between
    groups times `small_sample_factor`. In this formula the mean m is kept sqrt(v) away from 0 and
    1, where n would vanish, and is 1/2 if there is no room for that. If v is 0, n counts the
    groups.
    """
    mean = sample.mean.clip(0, 1)
    between_groups = sample.group_variance * sample.small_sample_factor
    variance = np.maximum(sample.item_variance, between_groups) + extra_variance
    edge = np.minimum(np.sqrt(variance), 0.5)
    inner_mean = mean.clip(edge, 1 - edge)
    n = inner_mean * (1 - inner_mean) / (variance + 1e-18)
    return wilson(mean, np.where(variance > _NO_VARIANCE, n, sample.n_groups))


def weighted_mean(
    parts: Intervals, weights: Floats, extra_variance: Floats | float = 0
) -> Intervals:
    """Combine the independent columns of each row into their weighted mean, with its interval.

        mean = sum_k w_k m_k,   arm = sqrt(sum_k (w_k arm_k)^2 + 1.96^2 extra_variance)

    `parts` has the means m, as subjects x benchmarks, and the weights w add up to 1. An arm is the
    distance from a mean to an end of its interval, and the lower and upper arms are combined apart
    (Zou and Donner, 2008). So a single column keeps its own interval. A column with the weight 0 is
    passed over, and may be unknown. The interval is kept within 0 to 1.
    """
    has_weight = weights > 0
    means = parts.mean[:, has_weight] * weights[has_weight]
    lower_arms = means - parts.lower[:, has_weight] * weights[has_weight]
    upper_arms = parts.upper[:, has_weight] * weights[has_weight] - means
    below = np.sqrt((lower_arms**2).sum(axis=1) + Z95**2 * extra_variance)
    above = np.sqrt((upper_arms**2).sum(axis=1) + Z95**2 * extra_variance)
    mean = means.sum(axis=1)
    return Intervals(mean, np.maximum(mean - below, 0), np.minimum(mean + above, 1))
