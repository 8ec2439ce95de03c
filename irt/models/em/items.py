"""The default fit's item step: every item's posterior, each by the method that suits it.

An item with few responses has a wide, skewed posterior, which is found on a grid (`item_grid.py`).
One with many has a nearly normal one, which is found by Newton's method (`item_newton.py`).
`GRID_UP_TO` draws the line. Items of the graded model always take Newton's method.

A block is a large set of items that only some subjects ran. It may have been chosen for being easy
or hard, so each block has its own offset in the prior of difficulty. Otherwise the prior would draw
the blocks together, and credit their difference to the subjects who ran them.

`counts` (statistics x nodes x items) are the responses of each kind, such as passes and failures,
counted at the abilities `points`.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Bools, Floats, Ints
from irt.models.em.item_grid import GridItems
from irt.models.em.item_newton import NewtonItems
from irt.models.em.item_posterior import ItemSummary, ItemUpdate, Moments
from irt.models.em.priors import ItemPrior
from irt.models.families import Likelihood
from irt.models.logistic import DIFFICULTY

# The most responses for which a grid is used, by the number of parameters. Past these the posterior
# is nearly normal, and a grid would be large.
GRID_UP_TO = {2: 200, 3: 100, 4: 60}

_OFFSET_PRIOR_SD = 2.0  # in logits
_LONGEST_OFFSET_STEP = 0.5  # in logits
_LEAST_RELIABILITY = 0.1


class _Batch(NamedTuple):
    """The items of one block whose posteriors are found by one method."""

    method: GridItems | NewtonItems
    members: slice | Bools  # a slice if they are all the items, which saves copying their counts
    block: int


class Items:
    """The posteriors of all items.

    Args:
        n_responses: The number of responses to each item.
        start: A first guess at the parameters (parameters x items).
        block_of_item: The code of each item's block, from 0.
        family: The likelihood of the responses.
    """

    def __init__(
        self, n_responses: Floats, start: Floats, block_of_item: Ints, family: Likelihood
    ) -> None:
        self._block_of_item = block_of_item
        self._offset_of_block = np.zeros(block_of_item.max() + 1)

        # The grid serves only a likelihood that depends on the expected response alone. Graded
        # items take Newton's method even on few responses, and must then average their objective
        # over the difficulty's posterior, so as not to overfit.
        has_grid = family.depends_on_mean_alone
        is_on_grid = n_responses <= (GRID_UP_TO[len(start)] if has_grid else 0)
        self._batches: list[_Batch] = []
        for block in range(len(self._offset_of_block)):
            on_grid = (block_of_item == block) & is_on_grid
            if on_grid.any():
                self._add_batch(GridItems(n_responses[on_grid], family), on_grid, block)
            by_newton = (block_of_item == block) & ~is_on_grid
            if by_newton.any():
                method = NewtonItems(start[:, by_newton], family, averages=not has_grid)
                self._add_batch(method, by_newton, block)

        items = np.arange(len(n_responses))
        in_order_of_batches = np.concatenate([items[batch.members] for batch in self._batches])
        self._place_of_item = np.argsort(in_order_of_batches)

    @property
    def offsets(self) -> Floats:
        """What each item's block adds to the prior mean of its difficulty, in logits."""
        return self._offset_of_block[self._block_of_item]

    def update(self, counts: Floats, points: Floats, prior: ItemPrior) -> ItemUpdate:
        """Update each item's posterior, and then the blocks' offsets."""
        updates = [
            batch.method.update(counts[..., batch.members], points, self._prior_of(batch, prior))
            for batch in self._batches
        ]
        moments = Moments(
            self._joined([update.moments.first for update in updates]),
            self._joined([update.moments.second for update in updates]),
            self._joined([update.moments.cross for update in updates]),
        )
        movement = max(update.movement for update in updates)
        if len(self._offset_of_block) > 1:
            movement = max(movement, self._improve_offsets(moments, prior))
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

    def _add_batch(self, method: GridItems | NewtonItems, is_member: Bools, block: int) -> None:
        members = slice(None) if is_member.all() else is_member
        self._batches.append(_Batch(method, members, block))

    def _prior_of(self, batch: _Batch, prior: ItemPrior) -> ItemPrior:
        return prior.shifted(self._offset_of_block[batch.block])

    def _improve_offsets(self, moments: Moments, prior: ItemPrior) -> float:
        """Take one scoring step on each block's offset, and return the longest in standard errors.

            gradient    = sum_j E[u_j] / sd  -  offset / 2^2
            information = sum_j (1 - Var[u_j]) / sd^2  +  1 / 2^2

        The sums are over the block's items. u_j is the difficulty standardised by its prior, and sd
        is that prior's, in logits. 1 - Var[u_j] is taken as at least 0.1. The step is gradient /
        information, less the same ratio of their sums over the blocks, which is left to the prior's
        own mean. It is cut to at most 0.5.
        """
        sd = prior.sd[DIFFICULTY] * prior.slope
        gradient = np.bincount(self._block_of_item, moments.first[DIFFICULTY]) / sd
        gradient -= self._offset_of_block / _OFFSET_PRIOR_SD**2
        reliability = np.clip(1 - moments.variance[DIFFICULTY], _LEAST_RELIABILITY, 1)
        information = np.bincount(self._block_of_item, reliability) / sd**2 + _OFFSET_PRIOR_SD**-2

        shared_step = gradient.sum() / information.sum()
        step = gradient / information - shared_step
        step = np.clip(step, -_LONGEST_OFFSET_STEP, _LONGEST_OFFSET_STEP)
        self._offset_of_block += step
        return float(np.abs(step * np.sqrt(information)).max())

    def _joined(self, of_batches: list[Floats]) -> Floats:
        """Join the batches' arrays along their last axis, in the order of the items."""
        if len(of_batches) == 1:
            return of_batches[0]
        return np.concatenate(of_batches, axis=-1).take(self._place_of_item, axis=-1)
