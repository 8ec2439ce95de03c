"""All items' posteriors, each by the method that suits its number of responses."""

import numpy as np

from irt.arrays import Bools, Floats
from irt.models.item_grid import GridItems
from irt.models.item_newton import NewtonItems
from irt.models.item_posterior import ItemSummary, ItemUpdate
from irt.models.priors import ItemPrior

# By number of parameters. Past these the posterior is nearly normal, and a grid would be large.
GRID_UP_TO = {2: 200, 3: 100, 4: 60}


class Items:
    def __init__(self, n_responses: Floats, start: Floats) -> None:
        is_thin = n_responses <= GRID_UP_TO[len(start)]
        self._order = np.argsort(np.argsort(~is_thin, kind="stable"))
        self._parts: list[tuple[GridItems | NewtonItems, slice | Bools]] = []
        if is_thin.any():
            self._parts.append(
                (GridItems(n_responses[is_thin]), slice(None) if is_thin.all() else is_thin)
            )
        if not is_thin.all():
            self._parts.append(
                (NewtonItems(start[:, ~is_thin]), ~is_thin if is_thin.any() else slice(None))
            )

    def update(self, counts: Floats, points: Floats, prior: ItemPrior) -> ItemUpdate:
        parts = [part.update(counts[..., own], points, prior) for part, own in self._parts]
        *arrays, movements = zip(*parts, strict=True)
        return ItemUpdate._make([*map(self._joined, arrays), max(movements)])

    def summarise(
        self, counts: Floats, points: Floats, prior: ItemPrior, at: Floats
    ) -> ItemSummary:
        """With the curves given at the abilities `at`."""
        parts = [part.summarise(counts[..., own], points, prior, at) for part, own in self._parts]
        return ItemSummary(*map(self._joined, zip(*parts, strict=True)))

    def _joined(self, parts: tuple[Floats, ...]) -> Floats:
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1).take(self._order, -1)
