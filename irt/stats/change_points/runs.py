"""A sequence of runs of the same items, and how much the runs vary when nothing changes.

A run is one evaluation of a model, such as one night's. Items may come in groups that tend to
change together. The formulas in this folder write y_ti for run t's value on item i, from 0 to 1,
and w_i for the item's weight.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from irt.arrays import Bools, Floats, Ints, ratio
from irt.stats.groups import GroupSpread, jackknife, totals_by_group

OUTLYING = 4.0  # So many standard deviations are not luck.

_MEDIAN_OF_Z_SQUARED = 0.455  # for a standard normal z
_WORTH_OF_A_DIFFERENCE = 2 / 3  # in degrees of freedom, since neighbouring differences share a run
# Neighbouring runs do not show a group's slow drift, so the variance that they lend has a cap.
_MOST_BORROWED_DEGREES = 20
# Until the runs show otherwise, they are taken to have little luck.
_PRIOR_RUNS = 2
_PRIOR_DEGREES = 6
_TINY = 1e-30


class Span(NamedTuple):
    """The consecutive runs from position `start` up to, but not including, `stop`."""

    start: int
    stop: int

    @property
    def n_runs(self) -> int:
        return self.stop - self.start

    @property
    def rows(self) -> slice:
        return slice(self.start, self.stop)


class Luck(NamedTuple):
    """The noise that all of a run's items share, as when a server has a slow night.

    Attributes:
        inflation: The variance of a run's mean, as a multiple of what its items explain. It is 1
            where runs have no luck, and never less.
        degrees: The degrees of freedom of that estimate.
    """

    inflation: float
    degrees: float


class Successive(NamedTuple):
    """The difference between each run and the next, or NaN where it cannot be told.

    With d_i the change on an item that both ran:

        z = sum w_i d_i / sqrt(sum (w_i d_i)^2)
        variance = sum (w_i d_i)^2 / (sum w_i)^2

    The second is the variance of the difference between the two runs' means.
    """

    z: Floats
    variance: Floats


@dataclass(frozen=True, eq=False)
class Runs:
    """The results of runs in order of time.

    Attributes:
        values: Runs x items. It is 0 where an item was not run.
        ran: Runs x items. It is 1 where an item was run, and otherwise 0.
        weights: Each item's weight. Only their ratios matter.
        group_starts: The first column of each group. A group's items are adjacent.
    """

    values: Floats
    ran: Floats
    weights: Floats
    group_starts: Ints

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Bools | slice) -> Self:
        """Keep only some of the runs."""
        return replace(self, values=self.values[rows], ran=self.ran[rows])

    @property
    def has_groups(self) -> bool:
        """Whether there are several groups, and not simply one for each item."""
        return 1 < len(self.group_starts) < len(self.weights)

    def item_means(self, span: Span) -> Floats:
        """Return each item's mean over some runs, or NaN if none of them ran it."""
        totals = self.values[span.rows].sum(axis=0, dtype=float)
        return ratio(totals, self.ran[span.rows].sum(axis=0, dtype=float))

    @cached_property
    def levels(self) -> Floats:
        """Each run's level: the weighted mean that it would get on all of the items.

        Items come and go, so plain means of runs are not comparable. Instead

            y_ti = a_t + b_i

        is fitted to the items that were run, by least squares with the weights w_i. Run t's level
        is a_t plus the weighted mean of the b_i. Where every run has every item, that is its mean.
        """
        weighted_ran = self.ran * self.weights
        item_totals = self.values.sum(axis=0, dtype=float)
        runs_per_item = np.maximum(self.ran.sum(axis=0), 1)

        # These are the normal equations for a, after b_i = mean_t (y_ti - a_t) is put into them.
        overlaps = (weighted_ran / runs_per_item).astype(float) @ self.ran.T
        left_side = np.diag(weighted_ran.sum(axis=1, dtype=float)) - overlaps
        run_totals = self.values @ self.weights.astype(float)
        right_side = run_totals - weighted_ran @ (item_totals / runs_per_item)
        run_effects, *_ = np.linalg.lstsq(left_side, right_side, rcond=1e-6)

        item_effects = (item_totals - run_effects @ self.ran) / runs_per_item
        was_run = self.ran.any(axis=0)
        mean_item = np.average(item_effects[was_run], weights=self.weights[was_run])
        return np.asarray(run_effects + mean_item)

    @cached_property
    def successive(self) -> Successive:
        """The differences between neighbouring runs."""
        is_shared = self.ran[1:] * self.ran[:-1]
        changes = np.diff(self.values, axis=0) * is_shared * self.weights
        squares = (changes**2).sum(axis=1, dtype=float)
        return Successive(
            z=ratio(changes.sum(axis=1), np.sqrt(squares)),
            variance=ratio(squares, (is_shared @ self.weights) ** 2),
        )

    def luck(self, change_at: int | None = None) -> Luck:
        """Estimate the runs' luck from the z of `successive`, whose variance is 1 without any.

        True changes are no luck. So the step into the run `change_at` is left out, and so is any z
        that is further from the middle than both 4 and 4 robust standard deviations, one of which
        is sqrt(median squared distance / 0.455). With s^2 the variance of the m that are left, and
        f = 2 (m - 1) / 3 its degrees of freedom:

            inflation = max(1, (2 + f s^2) / (2 + f)),   degrees = f + 6

        The added 2 and 6 are a prior for no luck. With under two differences, the inflation is 1
        and the degrees are infinite.
        """
        z = self.successive.z
        if change_at is not None:
            z = np.delete(z, change_at - 1)
        z = z[~np.isnan(z)]
        if len(z) < 2:
            return Luck(inflation=1.0, degrees=np.inf)

        # Where runs go up and down in turn, the median of z itself would be one of the two.
        z = z - np.median((z[1:] + z[:-1]) / 2)
        robust_variance = max(np.median(z**2) / _MEDIAN_OF_Z_SQUARED, 1)
        z = z[z**2 <= OUTLYING**2 * robust_variance]
        variance = z.var(ddof=1) if len(z) > 1 else 0.0
        degrees = _WORTH_OF_A_DIFFERENCE * (len(z) - 1)
        pooled = (_PRIOR_RUNS + degrees * variance) / (_PRIOR_RUNS + degrees)
        return Luck(inflation=max(float(pooled), 1.0), degrees=degrees + _PRIOR_DEGREES)

    def between_groups(self, before: Span, after: Span) -> tuple[float, GroupSpread]:
        """Return the mean change from some runs to later ones, and its variance between groups.

        The jackknife over groups gives a variance v on f degrees of freedom. A few groups say
        little, but other pairs of successive runs show that variance too: the m that share two
        groups or more, apart from the step into `after`. If their mean variance is u, then between
        n1 runs and n2 runs they lend

            v' = u (1 / n1 + 1 / n2) / 2,   on   f' = min(2 m f / 3, 20)   degrees of freedom.

        The variance returned is (f v + f' v') / (f + f'), on f + f' degrees of freedom.
        """
        changes = self.item_means(after) - self.item_means(before)
        sizes = self.weights * ~np.isnan(changes)
        totals = np.nan_to_num(changes) * sizes
        mean_change = float(totals.sum() / max(sizes.sum(), _TINY))
        direct = jackknife(
            totals_by_group(totals, self.group_starts), totals_by_group(sizes, self.group_starts)
        )
        # In single precision, Student's quantile is NaN far out in the tail.
        direct = direct._replace(degrees=np.asarray(direct.degrees, float))

        others = np.delete(self._successive_group_variances, after.start - 1)
        others = others[~np.isnan(others)]
        if not len(others):
            return mean_change, direct
        lent_variance = others.mean() / 2 * (1 / before.n_runs + 1 / after.n_runs)
        lent_degrees = np.minimum(
            _WORTH_OF_A_DIFFERENCE * len(others) * direct.degrees, _MOST_BORROWED_DEGREES
        )
        degrees = direct.degrees + lent_degrees
        variance = (direct.degrees * direct.variance + lent_degrees * lent_variance) / degrees
        return mean_change, GroupSpread(variance, degrees)

    @cached_property
    def _successive_group_variances(self) -> Floats:
        """The jackknife's variance between each two runs, or NaN if they share under two groups."""
        item_sizes = self.ran[1:] * self.ran[:-1] * self.weights.astype(float)
        totals = totals_by_group(np.diff(self.values, axis=0) * item_sizes, self.group_starts)
        sizes = totals_by_group(item_sizes, self.group_starts)
        shares_several_groups = np.count_nonzero(sizes, axis=1) > 1
        return np.where(shares_several_groups, jackknife(totals, sizes).variance, np.nan)
