"""Item posteriors by quadrature, for items with few responses.

These posteriors are wide and often skewed, so one grid, laid over the prior, serves all items,
and every item's likelihood at every point is one matrix product.
"""

import numpy as np

from irt.arrays import Floats, Ints, blocks
from irt.models.em.item_posterior import ItemSummary, ItemUpdate
from irt.models.em.priors import ItemPrior
from irt.models.families import Likelihood
from irt.models.logistic import (
    DIFFICULTY,
    EXTRAS,
    LOG_SLOPE,
    SLOPE_AND_DIFFICULTY,
    normalised_exp,
    probabilities,
)

_REACH = (3.0, 3.8)  # prior standard deviations covered, in log slope and in difficulty
_MOST_POINTS = {2: (21, 161), 3: (13, 71), 4: (9, 45)}  # by number of parameters
_SPACING_IN_SDS = np.array([1.3, 1.6])  # of the posterior, in log slope and in difficulty
_NEGLIGIBLE = 9  # Corners of the grid with e^-9 of the peak's prior are dropped.
_ASYMPTOTE_POINTS = 4  # Few responses say little of an asymptote, so Gauss-Hermite serves.
_CACHED_CELLS = 1 << 17


class GridItems:
    def __init__(self, n_responses: Floats, family: Likelihood) -> None:
        self._family = family
        self._n_responses = float(np.quantile(n_responses, 0.9))
        self._sizes, self._has_twins = (0, 0), True

    def update(self, counts: Floats, points: Floats, prior: ItemPrior) -> ItemUpdate:
        self._refine(prior)
        table = self._log_terms(points, prior)
        features = np.concatenate(
            [
                table,
                self._standard,
                self._standard**2,
                [self._standard[LOG_SLOPE] * self._standard[DIFFICULTY]],
            ]
        )
        expected = self._expect(counts, table, features)
        moments = expected[len(table) : -1].reshape(2, len(self._standard), -1)
        return ItemUpdate(expected[: len(table)].reshape(counts.shape), moments, expected[-1], 0.0)

    def summarise(
        self, counts: Floats, points: Floats, prior: ItemPrior, at: Floats
    ) -> ItemSummary:
        arguments, standard = self._curve_arguments(at, prior), self._standard
        table = self._log_terms(points, prior)
        products = (standard[:2, None] * standard[:2]).reshape(4, -1)
        expected = self._expect(
            counts, table, np.concatenate([*probabilities(*arguments), standard, products])
        )
        passes, fails, first, second = np.split(expected, [len(at), 2 * len(at), -4])
        sd = prior.sd[:, None]
        covariance = second.reshape(2, 2, -1) - first[:2, None] * first[:2]
        # A posterior narrower than the grid's spacing would otherwise seem certain.
        for axis, (size, reach) in enumerate(zip(self._sizes, _REACH, strict=True)):
            covariance[axis, axis] = np.maximum(
                covariance[axis, axis], (2 * reach / max(size, 5)) ** 2 / 6
            )
        mean = prior.mean[:, None] + sd * first
        return ItemSummary(np.log(passes / fails), mean, covariance * sd[:2, None] * sd[:2])

    def _refine(self, prior: ItemPrior) -> None:
        """Keep the spacing near the posterior's width. The grid only grows, so that it settles."""
        steep = prior.steep_slope(1)
        # Typical information of a response, about log slope and about difficulty. The second
        # grows only with the slope once a curve is narrower than the spread of abilities.
        information = self._n_responses * np.array([0.15, min(0.13 * steep**2, 0.3 * steep)])
        widths = (1 + information * prior.sd[SLOPE_AND_DIFFICULTY] ** 2) ** -0.5
        needed = np.minimum(
            np.ceil(2 * np.array(_REACH) / (_SPACING_IN_SDS * widths)) + 1,
            _MOST_POINTS[len(prior.mean)],
        )
        sizes = 1 if prior.common_slope else int(needed[0]), int(needed[1])
        if sizes[0] <= self._sizes[0] and sizes[1] <= self._sizes[1]:
            return
        self._sizes = max(sizes[0], self._sizes[0]), max(sizes[1], self._sizes[1])
        axes = [
            np.linspace(-r, r, n) if n > 1 else np.zeros(1)
            for r, n in zip(_REACH, self._sizes, strict=True)
        ]
        weights = [np.exp(-(axis**2) / 2) for axis in axes]
        for _ in prior.mean[EXTRAS]:
            axis, weight = np.polynomial.hermite_e.hermegauss(_ASYMPTOTE_POINTS)
            axes.append(axis)
            weights.append(weight)
        standard = np.array(np.meshgrid(*axes, indexing="ij")).reshape(len(axes), -1)
        log_prior = np.log(np.array(np.meshgrid(*weights, indexing="ij"))).sum(axis=0).ravel()
        is_plausible = log_prior > log_prior.max() - _NEGLIGIBLE
        standard, log_prior = standard[:, is_plausible], log_prior[is_plausible]
        # With any variance but 1, thousands of items would each nudge the prior's sd one way.
        variance = np.average(standard**2, axis=1, weights=np.exp(log_prior))
        self._standard = (standard / np.sqrt(np.maximum(variance, 1e-9))[:, None]).astype(
            np.float32
        )
        self._log_prior = log_prior[None].astype(np.float32)

    def _log_terms(self, points: Floats, prior: ItemPrior) -> Floats:
        """(outcomes x nodes) x grid."""
        return self._family.log_terms(*self._curve_arguments(points, prior)).reshape(
            2 * len(points), -1
        )

    def _curve_arguments(self, points: Floats, prior: ItemPrior) -> tuple[Floats, Floats]:
        grid = (prior.mean[:, None] + prior.sd[:, None] * self._standard).astype(np.float32)
        return np.exp(grid[LOG_SLOPE]) * (points[:, None] - grid[DIFFICULTY]), grid[EXTRAS]

    def _expect(self, counts: Floats, table: Floats, features: Floats) -> Floats:
        """Each item's posterior mean (features x items) of functions given on the grid."""
        counts, twin = self._distinct(counts.reshape(len(table), -1))
        # A count of 1 for the prior and a feature of 1 for the total each save a pass.
        counts, features = (np.concatenate([a, np.ones_like(a[:1])]) for a in (counts, features))
        table = np.concatenate([table, self._log_prior])
        sums = np.empty((len(features), counts.shape[1]), np.float32)
        for block in blocks(counts.shape[1], max(_CACHED_CELLS // table.shape[1], 128)):
            sums[:, block] = features @ normalised_exp(table.T @ counts[:, block], axis=0)
        sums[:-1] /= sums[-1]
        return sums[:-1, twin]

    def _distinct(self, counts: Floats) -> tuple[Floats, Ints | slice]:
        """Among few subjects many items have the same responses, and so the same posterior."""
        if self._has_twins:
            marks = np.sqrt(np.arange(len(counts)) + np.pi) % 1 @ counts
            _, first, twin = np.unique(marks, return_index=True, return_inverse=True)
            self._has_twins = len(first) < 0.7 * len(twin)
            if self._has_twins:
                return counts[:, first], twin
        return counts, slice(None)
