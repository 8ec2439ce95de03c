"""All items' posteriors, each by the method that suits its number of responses.

A block of items that only some subjects ran may have been chosen for being easy or hard. So each
large block has its own offset in the prior of difficulty. Otherwise the prior would draw the blocks
together, and credit their difference to the subjects who ran them.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Bools, Floats, Ints
from irt.models.em.item_grid import GridItems
from irt.models.em.item_newton import NewtonItems
from irt.models.em.item_posterior import ItemSummary, ItemUpdate
from irt.models.em.priors import ItemPrior
from irt.models.families import Graded, Likelihood
from irt.models.logistic import DIFFICULTY

# By number of parameters. Past these the posterior is nearly normal, and a grid would be large.
GRID_UP_TO = {2: 200, 3: 100, 4: 60}
_OFFSET_SD = 2.0  # in logits


class _Part(NamedTuple):
    engine: GridItems | NewtonItems
    members: slice | Bools
    block: int


class Items:
    def __init__(
        self, n_responses: Floats, start: Floats, block_of_item: Ints, family: Likelihood
    ) -> None:
        self._block, self._offsets = block_of_item, np.zeros(block_of_item.max() + 1)
        most = 0 if isinstance(family, Graded) else GRID_UP_TO[len(start)]
        kinds = 2 * block_of_item + (n_responses > most)
        self._order = np.argsort(np.argsort(kinds, kind="stable"))
        self._parts = []
        for kind in np.flatnonzero(np.bincount(kinds)):
            own = kinds == kind
            engine = (
                NewtonItems(start[:, own], family, averages=not most)
                if kind % 2
                else GridItems(n_responses[own], family)
            )
            self._parts.append(_Part(engine, slice(None) if own.all() else own, int(kind // 2)))

    def update(self, counts: Floats, points: Floats, prior: ItemPrior) -> ItemUpdate:
        parts = [
            engine.update(counts[..., own], points, prior.shifted(self._offsets[block]))
            for engine, own, block in self._parts
        ]
        log_curves, moments, cross, movements = zip(*parts, strict=True)
        update = ItemUpdate(
            self._joined(log_curves), self._joined(moments), self._joined(cross), max(movements)
        )
        return self._with_offsets_improved(update, prior) if len(self._offsets) > 1 else update

    def summarise(
        self, counts: Floats, points: Floats, prior: ItemPrior, at: Floats
    ) -> ItemSummary:
        """With the curves given at the abilities `at`."""
        parts = [
            engine.summarise(counts[..., own], points, prior.shifted(self._offsets[block]), at)
            for engine, own, block in self._parts
        ]
        return ItemSummary(*map(self._joined, zip(*parts, strict=True)))

    @property
    def offsets(self) -> Floats:
        """Of each item's prior mean difficulty, in logits."""
        return self._offsets[self._block]

    def _with_offsets_improved(self, update: ItemUpdate, prior: ItemPrior) -> ItemUpdate:
        """One scoring step. What all blocks share is left to the prior's own mean."""
        sd, (first, second) = (
            prior.sd[DIFFICULTY] * prior.slope,
            update.moments[:, DIFFICULTY],
        )
        reliability = np.clip(1 - (second - first**2), 0.1, 1)
        gradient = np.bincount(self._block, first) / sd - self._offsets / _OFFSET_SD**2
        information = np.bincount(self._block, reliability) / sd**2 + _OFFSET_SD**-2
        step = np.clip(gradient / information - gradient.sum() / information.sum(), -0.5, 0.5)
        self._offsets += step
        movement = float(np.abs(step * np.sqrt(information)).max())
        return update._replace(movement=max(update.movement, movement))

    def _joined(self, parts: tuple[Floats, ...]) -> Floats:
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1).take(self._order, -1)
