"""The pairs of subjects that agree most beyond their abilities: the analysis of `irt.similar`.

A subject is a model or an agent, and its residuals are its responses less what the fit expects.
`irt.items.similarity` defines the correlation of two subjects' residuals, and its tests. Thousands
of subjects have too many pairs to test them all, so only the most correlated are listed and tested.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from irt.arrays import Floats, Ints, ratio
from irt.errors import notify
from irt.items.similarity import COPY_CORRELATION, LEAST_SHARED_ITEMS, ResidualCorrelations
from irt.stats.multiplicity import ALPHA, benjamini_hochberg
from irt.text.phrases import count

_LEAST_LISTED = 2_000
_MOST_LISTED = 200_000
_MOST_CELLS_TESTED = 100_000_000  # pairs x items
_PROMISING = 0.6  # of the critical z
_END_OF_LIST = 200  # pairs


@dataclass(frozen=True, eq=False)
class AlikePairs:
    """The closest pairs of subjects.

    Attributes:
        pairs: A row for each, closest first. `subject` and `other` are their ids, and `n_items`
            the number that both ran. `agreement` is 1 less the mean absolute gap between their
            responses. `near_copy` marks a `correlation` that is above 0.5 at Bonferroni's 5%
            level over all pairs, or identical responses that are as unlikely by chance. `alike`
            marks those, and any correlation above 0 at a false discovery rate of 5% over all
            pairs. Pairs that share under 10 items are left out.
        residuals: What the pairs were found from.
    """

    pairs: pd.DataFrame
    residuals: ResidualCorrelations

    @property
    def n_independent(self) -> float:
        """How many independent subjects these are worth, at most: sum_s 1 / (1 + R_s).

        The sum is over the subjects with responses. R_s adds up the correlations of subject s
        in the listed pairs that are marked `alike`.
        """
        ids = self.residuals.ids
        alike = self.pairs[self.pairs["alike"]]
        summed_correlations = np.zeros(len(ids))
        for side in ("subject", "other"):
            subjects = ids.get_indexer(pd.Index(alike[side]))
            summed_correlations += np.bincount(subjects, alike["correlation"], len(ids))
        return float(np.sum(1 / (1 + summed_correlations[self.residuals.has_responses])))

    @property
    def lists_all(self) -> bool:
        return len(self.pairs) == self.residuals.n_pairs

    @property
    def is_cut_short(self) -> bool:
        """Whether pairs past the end of the list may be alike too, since one of its last 200 is."""
        return not self.lists_all and bool(self.pairs["alike"].tail(_END_OF_LIST).any())

    def notice_unlisted(self) -> None:
        """Tell a user who gets the whole list that it leaves pairs out, if it does."""
        if self.lists_all:
            return
        if self.is_cut_short:
            unlisted = "more may be alike"
        else:
            unlisted = "the rest are less alike, or share too few items"
        n_pairs = count(self.residuals.n_pairs, "pair")
        notify(f"Listed the closest {len(self.pairs):,} of {n_pairs}; {unlisted}.")


def find_alike_pairs(residuals: ResidualCorrelations) -> AlikePairs:
    """List the closest pairs of subjects, and test whether each is alike or a near copy."""
    first, second = _closest_pairs(residuals, _n_to_list(residuals))
    correlations = residuals.correlations[first, second].astype(float)
    n_items, agreement = _agreement(residuals, first, second)

    is_high = correlations > COPY_CORRELATION
    is_copy = np.zeros(len(first), bool)
    is_copy[is_high] = residuals.are_near_copies(first[is_high], second[is_high])
    p_values = ndtr(-residuals.score_z(first, second, correlation=0))
    is_above_zero = benjamini_hochberg(p_values, ALPHA, residuals.n_pairs)

    pairs = pd.DataFrame(
        {
            "subject": residuals.ids[first],
            "other": residuals.ids[second],
            "n_items": n_items,
            "agreement": agreement,
            "correlation": correlations,
            "alike": is_copy | is_above_zero,
            "near_copy": is_copy,
        }
    )
    return AlikePairs(pairs[n_items >= LEAST_SHARED_ITEMS].reset_index(drop=True), residuals)


def _n_to_list(residuals: ResidualCorrelations) -> int:
    """Count the pairs that are worth testing, up to 200,000 and up to 10^8 / items.

    A correlation r has a z of about r sqrt(items). Its pair is worth testing if that reaches 0.6 of
    the critical z, which is Bonferroni's one-sided 5% value for all pairs. The count is then raised
    to 2,000, or to all pairs if there are fewer.
    """
    least_correlation = _PROMISING * residuals.critical_z / np.sqrt(residuals.n_items)
    n_promising = int(residuals.pairs_reaching(least_correlation).sum())
    n_affordable = min(_MOST_LISTED, _MOST_CELLS_TESTED // residuals.n_items)
    n_wanted = max(min(n_promising, n_affordable), _LEAST_LISTED)
    return min(n_wanted, residuals.n_pairs)


def _closest_pairs(residuals: ResidualCorrelations, n_pairs: int) -> tuple[Ints, Ints]:
    """Return the positions of the two subjects in each of the closest pairs, closest first."""
    all_correlations = residuals.correlations[residuals.pairs_reaching(-np.inf)]
    cutoff = np.partition(all_correlations, -n_pairs)[-n_pairs]
    first, second = np.nonzero(residuals.pairs_reaching(cutoff))
    order = np.argsort(-residuals.correlations[first, second], kind="stable")[:n_pairs]
    return first[order], second[order]


def _agreement(residuals: ResidualCorrelations, first: Ints, second: Ints) -> tuple[Ints, Floats]:
    """Return how many items both of each pair ran, and 1 less their mean absolute gap on those."""
    n_items = np.zeros(len(first), int)
    total_gaps = np.zeros(len(first))
    for block in residuals.pair_blocks(len(first)):
        both_ran = residuals.both_ran(first[block], second[block])
        gaps = np.abs(residuals.means[first[block]] - residuals.means[second[block]])
        n_items[block] = both_ran.sum(axis=1)
        total_gaps[block] = (gaps * both_ran).sum(axis=1)
    return n_items, 1 - ratio(total_gaps, n_items)
