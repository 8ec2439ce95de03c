"""The criterion by which a bank's items are chosen, for its short form and for proposals.

A bank predicts a subject's accuracy on all items from a few. Its form is a fixed list of those, and
a proposal is the next few for one subject, given its responses so far.

An item is worth as much as it lowers the variance of the predicted accuracy. But the items that
look best tend to be those whose worth is most overestimated, and a form of only those is biased for
a subject unlike the ones that the bank was made from. So the items are cut into bands by solve
rate, a few candidates are drawn by lot from each band, and the best candidate of each band goes
first. That is nearer to a stratified sample, which has no such bias.

Items are chosen in bundles (see `irt.forms.choosing`), which are single items or whole groups.
"""

import numpy as np
import pandas as pd

from irt.arrays import Floats, Ints
from irt.forms.banks.calibration import Calibration
from irt.forms.banks.covariance import Conditioning, Covariance
from irt.forms.choosing import Pool, choose

_CANDIDATES_PER_PLACE = 4
# A place is room for one bundle. A form has half as many bands as places, so half of its places go
# to the best candidates of any band. That suits subjects like those that the bank was made from.
_BANDS_PER_PLACE_IN_A_FORM = 0.5
_LEAST_PLACES = 20  # Bands are cut as if at least this many items were to be chosen.
_LEAST_VARIANCE = 0.02  # so that items that all pass or all fail still take up a little of a band


def choose_form(calibration: Calibration, pool: Pool) -> Ints:
    """Choose a form for abilities from the bank's weaker subjects to well past its strongest."""
    low, top, future = calibration.span
    criterion = VarianceReduction(
        calibration.between(low, future),
        solve_rates=calibration.curves_at(top),
        pool=pool,
        bands_per_place=_BANDS_PER_PLACE_IN_A_FORM,
    )
    return choose(pool, criterion)


class VarianceReduction:
    """A criterion: first a candidate from a band with no item yet, then any candidate, then others.

    Within each of those three classes, bundles go by the mean fall in the variance of accuracy
    that one of their items would bring. `solve_rates` has each item's expected response from the
    subjects that matter most, and `bands_per_place` how many bands are cut for each bundle to be
    chosen, as if that were at least 20 items. Each band has up to 4 / `bands_per_place` candidates.
    """

    def __init__(
        self, covariance: Covariance, solve_rates: Floats, pool: Pool, bands_per_place: float
    ) -> None:
        self._pool = pool
        self._conditioning = Conditioning(covariance)

        weights = np.bincount(pool.bundle, covariance.weights * pool.is_allowed).astype(float)
        lots = np.random.default_rng(0).random(len(weights))
        lots[weights == 0] += 1  # Those that cannot be chosen draw last.
        n_bands = bands_per_place * max(pool.size, _LEAST_PLACES) / pool.bundle_sizes.mean()
        self._band = _bands(pool.bundle_means(solve_rates), weights, lots, n_bands)

        draw_in_band = pd.Series(lots).groupby(self._band).rank().to_numpy()
        self._is_candidate = draw_in_band <= _CANDIDATES_PER_PLACE / bands_per_place
        self._is_band_empty = np.ones(self._band.max() + 1, bool)

    def merits(self) -> Floats:
        """Return each bundle's gain plus a bonus for its class, which outweighs any gain."""
        gains = self._pool.bundle_means(self._conditioning.gains())
        would_fill_a_band = self._is_candidate & self._is_band_empty[self._band]
        bonus = np.select([would_fill_a_band, self._is_candidate], [2, 1], default=0)
        return np.asarray(gains + bonus)

    def note_chosen(self, items: Ints) -> None:
        for item in items:
            self._conditioning.observe(item)
        self._is_band_empty[self._band[self._pool.bundle[items]]] = False


def _bands(solve_rates: Floats, weights: Floats, lots: Floats, n_bands: float) -> Ints:
    """Give each bundle a band, from the hardest. Ties in solve rate go by lot.

    Bands hold about equal sums of weight x sqrt(p (1 - p) + 0.02). p is a bundle's solve rate, and
    its weight is its allowed items' share of the accuracy. That is Neyman's allocation, which
    samples most where responses vary most.
    """
    order = np.lexsort((lots, solve_rates.round(5)))
    masses = weights * np.sqrt(solve_rates * (1 - solve_rates) + _LEAST_VARIANCE)
    midpoints = np.empty(len(masses))
    midpoints[order] = np.cumsum(masses[order]) - masses[order] / 2
    return np.asarray(midpoints / masses.sum() * n_bands).astype(int)
