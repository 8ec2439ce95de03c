"""The default fit's item step: every item's posterior, each by the method that suits it.

An item with few responses has a wide, skewed posterior, which is found on a grid (`item_grid.py`).
One with many has a nearly normal one, which is found by Newton's method (`item_newton.py`).
`GRID_UP_TO` draws the line. Items of the graded model always take Newton's method.

A block is a large set of items that only some subjects ran. It may have been chosen for being easy
or hard, so each block has its own offset in the prior of difficulty. Otherwise the prior would draw
the blocks together, and credit their difference to the subjects who ran them. Likewise, an item's
number of choices sets its offset in the prior of the floor.

`counts` (statistics x nodes x items) are the responses of each kind, such as passes and failures,
counted at the abilities `points`.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from irt.arrays import Bools, Floats
from irt.models.em.item_grid import GridItems
from irt.models.em.item_newton import NewtonItems
from irt.models.em.item_posterior import ItemSummary, ItemUpdate, Moments, Terms
from irt.models.em.priors import ItemPrior
from irt.models.em.sample import Sample
from irt.models.logistic import DIFFICULTY

GRID_UP_TO = 200  # responses; past it the posterior is nearly normal, and a grid would be large

_OFFSET_PRIOR_SD = 2.0  # in logits
_LONGEST_OFFSET_STEP = 0.5  # in logits
_LEAST_RELIABILITY = 0.1


class _Batch(NamedTuple):
    """The items that have one prior, and whose posteriors are found by one method."""

    method: GridItems | NewtonItems
    members: slice | Bools  # a slice if they are all the items, which saves copying their counts
    block: int
    guess_offset: float


class Items:
    """The posteriors of all items.

    Args:
        sample: The responses.
        start: A first guess at the parameters (parameters x items).

    Attributes:
        offset_of_block: What each block adds to the prior mean of difficulty.
        offset_errors: The standard error of each, at the last update.
    """

    def __init__(self, sample: Sample, start: Floats) -> None:
        self._block_of_item = sample.block_of_item
        self.offset_of_block = np.zeros(self._block_of_item.max() + 1)
        self.offset_errors = np.zeros(len(self.offset_of_block))

        # The grid serves only a likelihood that depends on the expected response alone. Graded
        # items take Newton's method even on few responses, and must then average their objective
        # over the difficulty's posterior, so as not to overfit.
        family = sample.statistics.family
        has_grid = family.depends_on_mean_alone
        n_responses = sample.per_item.sum(axis=0)
        is_on_grid = n_responses <= (GRID_UP_TO if has_grid else -1)
        self._batches: list[_Batch] = []
        for block, guess_offset in product(
            range(len(self.offset_of_block)), np.unique(sample.guess_offsets).tolist()
        ):
            has_prior = (self._block_of_item == block) & (sample.guess_offsets == guess_offset)
            on_grid = has_prior & is_on_grid
            if on_grid.any():
                grid = GridItems(n_responses[on_grid], family)
                self._batches.append(_Batch(grid, _members(on_grid), block, guess_offset))
            by_newton = has_prior & ~is_on_grid
            if by_newton.any():
                newton = NewtonItems(start[:, by_newton], family, averages=not has_grid)
                self._batches.append(_Batch(newton, _members(by_newton), block, guess_offset))

        items = np.arange(len(n_responses))
        in_order_of_batches = np.concatenate([items[batch.members] for batch in self._batches])
        self._place_of_item = np.argsort(in_order_of_batches)

    @property
    def offsets(self) -> Floats:
        """What each item's block adds to the prior mean of its difficulty."""
        return self.offset_of_block[self._block_of_item]

    def update(self, counts: Floats, points: Floats, prior: ItemPrior) -> ItemUpdate:
        """Update each item's posterior, and then the blocks' offsets."""
        updates = [
            batch.method.update(counts[..., batch.members], points, self._prior_of(batch, prior))
            for batch in self._batches
        ]
        if len(updates) == 1:
            return updates[0]
        moments = Moments(
            self._joined([update.moments.first for update in updates]),
            self._joined([update.moments.second for update in updates]),
            self._joined([update.moments.cross for update in updates]),
            np.sum([update.moments.score_products for update in updates], axis=0),
        )
        movement = max(update.movement for update in updates)
        if len(self.offset_of_block) > 1:
            self._improve_offsets(moments, prior)
        log_curves = self._joined([update.log_curves for update in updates])
        return ItemUpdate(log_curves, moments, movement)

    def summarise(
        self, counts: Floats, points: Floats, prior: ItemPrior, curve_points: Floats
    ) -> ItemSummary:
        """Summarise the posteriors, with the items' curves at the abilities `curve_points`."""
        summaries = [
            batch.method.summarise(
                counts[..., batch.members], points, self._prior_of(batch, prior), curve_points
            )
            for batch in self._batches
        ]
        return ItemSummary(
            self._joined([summary.logits for summary in summaries]),
            self._joined([summary.mean for summary in summaries]),
            self._joined([summary.covariance for summary in summaries]),
        )

    def expected_sums(self, counts: Floats, points: Floats, terms: Terms) -> Floats:
        """Sum some terms over each item's responses, averaged over its last posterior.

        The result is kinds of term x items.
        """
        return self._joined(
            [
                batch.method.expected_sums(counts[..., batch.members], points, terms)
                for batch in self._batches
            ]
        )

    def log_marginal(self, counts: Floats, points: Floats, prior: ItemPrior) -> float:
        """Sum the items' log-likelihoods, each with its parameters integrated over their prior."""
        return sum(
            batch.method.log_marginal(
                counts[..., batch.members], points, self._prior_of(batch, prior)
            )
            for batch in self._batches
        )

    def rescale(self, origin: float, unit: float) -> None:
        """Move to the scale where an ability x is (x - origin) / unit."""
        self.offset_of_block = self.offset_of_block / unit
        for batch in self._batches:
            batch.method.rescale(origin, unit)

    def _prior_of(self, batch: _Batch, prior: ItemPrior) -> ItemPrior:
        return prior.shifted(self.offset_of_block[batch.block], batch.guess_offset)

    def _improve_offsets(self, moments: Moments, prior: ItemPrior) -> None:
        """Take one scoring step on each block's offset, which is worked out in logits.

            gradient    = sum_j E[u_j] / sd  -  offset / 2^2
            information = sum_j (1 - Var[u_j]) / sd^2  +  1 / 2^2

        The sums are over the block's items. u_j is the difficulty standardised by its prior, and sd
        is that prior's, in logits. 1 - Var[u_j] is taken as at least 0.1. The step is gradient /
        information, less the same ratio of their sums over the blocks, which is left to the prior's
        own mean. It is cut to at most 0.5.
        """
        sd = prior.sd[DIFFICULTY] * prior.slope
        gradient = np.bincount(self._block_of_item, moments.first[DIFFICULTY]) / sd
        gradient -= self.offset_of_block * prior.slope / _OFFSET_PRIOR_SD**2
        reliability = np.clip(1 - moments.variance[DIFFICULTY], _LEAST_RELIABILITY, 1)
        information = np.bincount(self._block_of_item, reliability) / sd**2 + _OFFSET_PRIOR_SD**-2

        shared_step = gradient.sum() / information.sum()
        step = gradient / information - shared_step
        step = np.clip(step, -_LONGEST_OFFSET_STEP, _LONGEST_OFFSET_STEP)
        self.offset_of_block = self.offset_of_block + step / prior.slope
        self.offset_errors = information**-0.5 / prior.slope

    def _joined(self, of_batches: list[Floats]) -> Floats:
        """Join the batches' arrays along their last axis, in the order of the items."""
        if len(of_batches) == 1:
            return of_batches[0]
        return np.concatenate(of_batches, axis=-1).take(self._place_of_item, axis=-1)


def _members(is_member: Bools) -> slice | Bools:
    return slice(None) if is_member.all() else is_member
