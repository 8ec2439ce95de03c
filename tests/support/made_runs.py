"""Sequences of runs whose levels and noise are known, for the tests of change points."""

import numpy as np

from irt.stats.change_points import Runs

N_ITEMS = 2000
_ITEM_SD = 0.1
UNIT = _ITEM_SD * np.sqrt(2 / N_ITEMS)  # the standard error of a difference of two runs


def runs_of(table, weights=None, group_starts=None):
    """Make runs of a table of runs x items, in which NaN is an item that was not run."""
    table = np.asarray(table, float)
    n_items = table.shape[1]
    return Runs(
        values=np.nan_to_num(table),
        ran=(~np.isnan(table)).astype(float),
        weights=np.ones(n_items) if weights is None else np.asarray(weights, float),
        group_starts=np.arange(n_items) if group_starts is None else np.asarray(group_starts),
    )


def runs_at(levels):
    """Make runs that lie exactly so many `UNIT`s above one half.

    Each run's noise is a cosine of its own frequency, so it has the mean 0 and is orthogonal to
    every other run's. A step of d units then has z = d / sqrt(1 + d^2 / N_ITEMS), or nearly d.
    """
    angles = 2 * np.pi * np.outer(np.arange(len(levels)) + 1, np.arange(N_ITEMS)) / N_ITEMS
    noise = _ITEM_SD * np.sqrt(2) * np.cos(angles)
    return runs_of(0.5 + UNIT * np.asarray(levels)[:, None] + noise)


def ragged_table(means, seed, sd=0.05):
    """Add noise to a table of runs x items, and leave a tenth of its cells out."""
    random = np.random.default_rng(seed)
    table = means + random.normal(0, sd, means.shape)
    table[random.random(table.shape) < 0.1] = np.nan
    return table


def jackknife_by_hand(values, weights, group_starts):
    """Return a weighted mean, its jackknife variance and its degrees of freedom, skipping NaN."""
    is_known = ~np.isnan(values)
    groups = np.searchsorted(group_starts, np.flatnonzero(is_known), "right")
    values = values[is_known]
    weights = weights[is_known]
    mean = np.average(values, weights=weights)
    shifts = []
    sizes = []
    for group in np.unique(groups):
        is_kept = groups != group
        shifts.append(np.average(values[is_kept], weights=weights[is_kept]) - mean)
        sizes.append(weights[~is_kept].sum())
    variance = (len(sizes) - 1) * np.mean(np.square(shifts))
    return mean, variance, max(sum(sizes) ** 2 / np.square(sizes).sum() - 1, 1)
