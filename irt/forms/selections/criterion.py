"""The criterion of a selection: items whose plain mean tells strong subjects apart.

A subject's total is its mean on all items, with every benchmark of a suite counting alike. The
stronger half are the subjects with the higher totals. Item j has the worth

    worth_j = signal_j (seen_j + 0.01) exp(tilt x failure rate_j)

which is then scaled so that it averages 1 over the n best allowed items, if n are to be chosen. The
signal is the item's covariance with the standardised total among all subjects, plus that among the
stronger half, each over those who ran it. A sum below 0 counts as 0, and 0.001 is added. seen_j is
the share of the strongest quarter that ran the item, since nothing shows that one which they
skipped tells them apart. The failure rate is that of the stronger half, so a tilt above 0 gives a
harder benchmark. As items are chosen, each other one is marked down by its overlap with them:

    merit_j = worth_j (1 - 0.2 overlap_j / max(worth_j, 0.25))
    overlap_j = sum over the m chosen items k of (r_j . r_k) / sqrt(m)

r_j holds item j's residuals from its regression on the total, in which the weaker half of the
subjects has half the weight. They are scaled so that r_j . r_j averages 1 over the items. Items
whose residuals go together measure some second skill, which would bias their mean, while
independent residuals average out.

`irt.forms.choosing` makes the choice, in 20 rounds, under the rules that a `Pool` holds. Items that
must be taken together go by their mean merit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irt.arrays import Bools, Floats, Ints, ratio
from irt.forms.choosing import Criterion, Pool, choose
from irt.forms.selections.panel import Panel

_ROUNDS = 20  # Overlap is worked out anew in each.
_OVERLAP_PENALTY = 0.2
# Below this worth, overlap counts for less, so that no poor item is taken just for being unlike.
_LOW_WORTH = 0.25
_LEAST_SIGNAL = 1e-3  # so that a tilt can still order the items that have none
_LEAST_SEEN = 0.01  # so that the items that the strongest skipped still have an order
_WEAKER_HALF_WEIGHT = 0.5  # in the residuals
# A steeper tilt picks items that the known subjects failed by chance, and new ones find no harder.
_STEEPEST_TILT = 8.0
_BISECTIONS = 9
_CLOSE_ENOUGH = 0.004  # to the target


@dataclass(frozen=True, eq=False)
class Selector:
    """Chooses items under a pool's rules, by a panel's subjects x items table of responses.

    It keeps whatever does not depend on the tilt, so that many tilts are quick to try.
    """

    panel: Panel
    pool: Pool

    def select(self, tilt: float) -> Bools:
        """Mark the items that are chosen under this tilt."""
        worth = self._signals * np.exp(tilt * self._failure_rates)
        best_allowed = np.sort(worth * self.pool.is_allowed)[-self.pool.size :]
        worth /= best_allowed.mean() + 1e-30
        return marked_choice(self.pool, _LessOverlap(worth, self._residuals, self.pool), _ROUNDS)

    def tilt_for(self, target: float) -> float:
        """Find the tilt at which the strongest quarter's mean on the selection nears `target`.

        It is the best of at most nine steps of bisection between -8 and 8, and so may miss.
        It stops as soon as the mean is within 0.004.
        """
        low = -_STEEPEST_TILT
        high = _STEEPEST_TILT
        best_tilt = 0.0
        least_miss = np.inf
        for _ in range(_BISECTIONS):
            tilt = (low + high) / 2
            excess = self.panel.top_quarter_mean(self.select(tilt)) - target
            if abs(excess) < least_miss:
                best_tilt = tilt
                least_miss = abs(excess)
            if least_miss < _CLOSE_ENOUGH:
                break
            if excess > 0:
                low = tilt
            else:
                high = tilt
        return best_tilt

    @cached_property
    def _is_in_stronger_half(self) -> Bools:
        return self.panel.is_strongest(0.5)

    @cached_property
    def _failure_rates(self) -> Floats:
        """Each item's, among the stronger half. The top quarter's are too noisy to choose by."""
        return np.asarray(1 - self.panel.responses[self._is_in_stronger_half].mean(axis=0))

    @cached_property
    def _signals(self) -> Floats:
        among_all = _covariances_with_total(self.panel)
        among_strong = _covariances_with_total(self.panel.of_subjects(self._is_in_stronger_half))
        signals = np.maximum(among_all + among_strong, 0) + _LEAST_SIGNAL
        return signals * (self.panel.observed_by_top_quarter() + _LEAST_SEEN)

    @cached_property
    def _residuals(self) -> Floats:
        """Subjects x items: what a weighted regression of each item on the total leaves.

        Subjects of the weaker half have half the weight. The residuals are scaled so that r_j . r_j
        averages 1 over the items.
        """
        weights = np.where(self._is_in_stronger_half, 1, _WEAKER_HALF_WEIGHT)
        root_weights = np.sqrt(weights)[:, None].astype(np.float32)
        design = np.column_stack([np.ones(len(weights)), self.panel.totals])
        basis = np.linalg.qr(design * root_weights).Q.astype(np.float32)
        residuals = self.panel.responses * root_weights
        residuals -= basis @ (basis.T @ residuals)
        typical_length = np.sqrt((residuals**2).sum() / residuals.shape[1])
        return np.asfortranarray(residuals / (typical_length + 1e-6))  # Columns are picked often.


def marked_choice(pool: Pool, criterion: Criterion, n_rounds: int) -> Bools:
    """Run the chooser, and mark the items that it takes."""
    is_chosen = np.zeros(len(pool.bundle), bool)
    is_chosen[choose(pool, criterion, n_rounds)] = True
    return is_chosen


class _LessOverlap:
    """The criterion: each item's worth, less a penalty for its overlap with the chosen ones."""

    def __init__(self, worth: Floats, residuals: Floats, pool: Pool) -> None:
        self._worth = worth
        self._residuals = residuals
        self._pool = pool
        self._n_chosen = 0
        self._chosen_residuals = np.zeros_like(residuals[:, 0])  # their sum, by subject

    def merits(self) -> Floats:
        overlap = self._chosen_residuals @ self._residuals / np.sqrt(max(self._n_chosen, 1))
        penalty = _OVERLAP_PENALTY * overlap / np.maximum(self._worth, _LOW_WORTH)
        return self._pool.bundle_means(self._worth * (1 - penalty))

    def note_chosen(self, items: Ints) -> None:
        self._n_chosen += len(items)
        self._chosen_residuals += self._residuals[:, items].sum(axis=1)


def _covariances_with_total(panel: Panel) -> Floats:
    """Return each item's covariance with the standardised totals, among those who ran it."""
    centred = panel.totals - panel.totals.mean()
    standardised = (centred / (centred.std() + 1e-9)).astype(np.float32)
    if not panel.has_gaps:  # This gives the same, with no copy of the table.
        return np.asarray(standardised @ panel.responses / len(centred), float)
    n_ran = panel.is_observed.sum(axis=0)
    observed = panel.responses * panel.is_observed
    item_means = np.nan_to_num(ratio(observed.sum(axis=0), n_ran))
    products = standardised @ observed - item_means * (standardised @ panel.is_observed)
    return np.nan_to_num(ratio(products, n_ran))
