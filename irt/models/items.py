"""All items' posteriors, each by the method that suits its number of responses."""

import numpy as np

from irt.arrays import Bools, Floats
from irt.models.item_grid import GridItems
from irt.models.item_newton import NewtonItems, inverted
from irt.models.item_posterior import ItemSummary, ItemUpdate
from irt.models.logistic import expit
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
        log_curves, moments, movements = zip(*parts, strict=True)
        return ItemUpdate(self._joined(log_curves), self._joined(moments), max(movements))

    def summarise(
        self, counts: Floats, points: Floats, prior: ItemPrior, at: Floats
    ) -> ItemSummary:
        """With the curves given at the abilities `at`."""
        parts = [part.summarise(counts[..., own], points, prior, at) for part, own in self._parts]
        return ItemSummary(*map(self._joined, zip(*parts, strict=True)))

    def _joined(self, parts: tuple[Floats, ...]) -> Floats:
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1).take(self._order, -1)


def widened(
    summary: ItemSummary, counts: Floats, points: Floats, ability_variance: Floats
) -> Floats:
    """The covariance, allowing for abilities that are themselves uncertain.

    The counts treat abilities as known. By Louis's identity, the information that this overstates
    is the variance of the item's score over the abilities' posterior, taken here to first order.
    """
    if ability_variance.max() < 0.005:
        return summary.covariance
    slope, passes = np.exp(summary.mean[0]), expit(summary.logits)
    variance = passes * (1 - passes)
    weight = (counts[0] + counts[1]) * variance
    z, squared = slope * (points[:, None] - summary.mean[1]), weight * variance
    cross = -slope * (squared * z).sum(axis=0)
    lost = np.array(
        [[(squared * z**2 + weight).sum(axis=0), cross], [cross, slope**2 * squared.sum(axis=0)]]
    )
    lost *= ability_variance * slope**2
    shares = np.einsum("pqj,qrj->prj", summary.covariance, lost)
    half_trace = (shares[0, 0] + shares[1, 1]) / 2
    determinant = shares[0, 0] * shares[1, 1] - shares[0, 1] * shares[1, 0]
    largest = half_trace + np.sqrt(np.maximum(half_trace**2 - determinant, 0))
    return inverted(inverted(summary.covariance) - lost / np.maximum(largest / 0.85, 1))
