"""The subject-by-group effect.

On the items of one group a subject acts with ability + effect, where the effect is normal with a
sd learnt from the matrix. Each pair of a subject and a group is a testlet: a row of evidence
with its own posterior, whose effect is integrated out to give the subject's likelihood.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints, blocks
from irt.data import Cells
from irt.data.storage.cells import starts_cell
from irt.models.em.priors import GROUP_HYPERPRIOR, Caution
from irt.models.families import Likelihood
from irt.models.logistic import normalised_exp
from irt.models.nodes import SPACING_IN_SDS, Nodes
from irt.models.sufficient_statistics import SufficientStatistics

SD_BOUNDS = (0.05, 5.0)  # Past either end, the grid of effects would be too fine or too wide.
_LONGEST_STEP = 0.3  # in the log sd
PLAIN, BY_VARIANCE, BY_SQUARED_VARIANCE = range(3)  # how `TestletPosteriors.counts` are weighted
_CELLS_PER_BLOCK = 1 << 16


@dataclass(frozen=True, eq=False)
class _Block:
    statistics: SufficientStatistics  # testlets x items
    subject: Ints
    group: Ints


class TestletPosteriors(NamedTuple):
    counts: Floats  # 3 x outcomes x nodes x items
    subject: Ints
    group: Ints
    mean: Floats  # of ability + effect
    sd: Floats
    squared_effect: Floats


class Groups:
    def __init__(
        self,
        cells: Cells,
        family: Likelihood,
        group_of_item: Ints,
        correlation: float,
        group_sd: float,
    ) -> None:
        self.group_sd, self._last_step, self._caution = group_sd, 0.0, Caution()
        self._n_subjects = cells.shape[0]
        self._blocks = list(_split(cells, family, group_of_item, correlation))
        self._largest = max(float(b.statistics.per_row.sum(axis=0).max()) for b in self._blocks)

    def log_likelihood(self, log_curves: Floats, nodes: Nodes, slope: float) -> Floats:
        """Each subject's log-likelihood at the nodes, with its effects integrated out."""
        grid, kernel = self._quadrature(nodes, slope)
        interpolation = nodes.interpolation(grid)
        total = np.zeros((self._n_subjects, nodes.count))
        for block in self._blocks:
            likelihood = _likelihood(block, log_curves, interpolation)
            self._last = block, log_curves, likelihood  # `posteriors` comes next, and needs it too.
            subjects, starts = np.unique(block.subject, return_index=True)
            marginal = np.log(kernel @ likelihood)
            total[subjects] += np.add.reduceat(marginal, starts, axis=1, dtype=float).T
        return np.asarray((total - total.max(axis=1, keepdims=True)).astype(np.float32))

    def posteriors(
        self,
        log_curves: Floats,
        nodes: Nodes,
        slope: float,
        weights: Floats,
        scale: tuple[float, float],
        target: Nodes,
    ) -> TestletPosteriors:
        """Testlets' posteriors given the subjects' `weights`, carried to a new scale and nodes."""
        (grid, kernel), (origin, unit) = self._quadrature(nodes, slope), scale
        interpolation, moved = nodes.interpolation(grid), (grid - origin) / unit
        readout, powers = target.weights(moved), np.array([moved, moved**2], np.float32)
        ability = weights @ ((nodes.points - origin) / unit).astype(np.float32)
        squared_kernel = kernel * (grid - nodes.points[:, None]).astype(np.float32) ** 2
        n_statistics, _, n_items = log_curves.shape
        counts, parts = np.zeros((3, n_statistics, target.count, n_items), np.float32), []
        for block in self._blocks:
            last_block, last_curves, likelihood = self._last
            if block is not last_block or log_curves is not last_curves:
                likelihood = _likelihood(block, log_curves, interpolation)
            share = weights.T.take(block.subject, axis=1) / (kernel @ likelihood)
            posterior = likelihood * (kernel.T @ share)
            mean, second = powers @ posterior
            squared = np.einsum("ku,ku->u", squared_kernel @ likelihood, share)
            sd = np.sqrt(np.maximum(second - mean**2, 0))
            variance = np.maximum(squared - (mean - ability[block.subject]) ** 2, 0)
            for own in counts:
                own += block.statistics.counts(posterior.T @ readout)
                posterior *= variance
            parts.append((block.subject, block.group, mean, sd, squared))
        return TestletPosteriors(
            counts,
            *map(np.concatenate, zip(*parts, strict=True)),
        )

    def improve(self, squared_effect: Floats, unseen: float) -> float:
        """One scoring step on the log sd. Gives its length in standard errors.

        Each effect e scores E[e^2] / sd^2 - 1.
        `unseen` is the variance of the effects, in all, that their posteriors leave out.
        """
        scores = squared_effect.astype(float) / self.group_sd**2 - 1
        centre, width = GROUP_HYPERPRIOR
        information = scores @ scores + width**-2 + 1
        gradient = (
            scores.sum() + unseen / self.group_sd**2 - (np.log(self.group_sd) - centre) / width**2
        )
        step = np.clip(gradient / information, -_LONGEST_STEP, _LONGEST_STEP)
        self._caution = self._caution.after(overshot=step * self._last_step < 0)
        old, self._last_step = self.group_sd, step
        self.group_sd = float(np.clip(old * np.exp(self._caution.factor * step), *SD_BOUNDS))
        return float(abs(np.log(self.group_sd / old)) / self._caution.factor * np.sqrt(information))

    def _quadrature(self, nodes: Nodes, slope: float) -> tuple[Floats, Floats]:
        """A grid of ability + effect, and its probabilities given each node (nodes x grid)."""
        # A response's information is at most slope^2 / 4, which bounds the narrowest posterior.
        grid = nodes.finer(
            SPACING_IN_SDS * (self.group_sd**-2 + 0.25 * slope**2 * self._largest) ** -0.5
        )
        kernel = normalised_exp(
            -(((grid - nodes.points[:, None]) / self.group_sd) ** 2) / 2, axis=1
        )
        return grid, (kernel / kernel.sum(axis=1, keepdims=True)).astype(np.float32)


def _likelihood(block: _Block, log_curves: Floats, interpolation: Floats) -> Floats:
    """Grid x testlets, since NumPy is quickest along the long side."""
    return normalised_exp(interpolation @ block.statistics.totals(log_curves).T, axis=0)


def _split(
    cells: Cells, family: Likelihood, group_of_item: Ints, correlation: float
) -> Iterator[_Block]:
    per_block = _CELLS_PER_BLOCK * cells.shape[0] // len(cells)
    for subjects in blocks(cells.shape[0], max(per_block, 16)):
        rows = np.arange(cells.row_starts[subjects.start], cells.row_starts[subjects.stop])
        group = group_of_item[cells.item[rows]]
        order = np.lexsort((group, cells.subject[rows]))
        rows, group = rows[order], group[order]
        own = cells.take(rows)
        starts = np.flatnonzero(starts_cell(own.subject, group))
        statistics = SufficientStatistics.sparse(
            own, family, np.append(starts, len(rows)), correlation
        )
        yield _Block(statistics, own.subject[starts], group[starts])
