"""Group effects in the default fit (the testlet model of Bradlow, Wainer and Wang, 1999).

A group is a set of items that share a scenario or a source. On them a subject acts at the level
ability + effect, where effect ~ N(0, group_sd^2), and group_sd is learnt from the matrix. A testlet
is one subject on one group.

With L_t(v) the likelihood of testlet t's responses at the level v, and K(x, v) the normal
probability of that level given the ability x, a subject's likelihood is

    prod over its testlets t of  M_t(x),   M_t(x) = sum_v K(x, v) L_t(v)

Abilities x run over the fit's nodes, a few dozen evenly spaced points, and levels v over a finer
grid. A statistic is a kind of response that is counted, such as a pass or a failure. `log_curves`
(statistics x nodes x items) are the items' expected log probabilities of each, at the nodes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints, blocks
from irt.data import Cells
from irt.data.cells import starts_cell
from irt.models.em.convergence import next_damping
from irt.models.em.priors import GROUP_HYPERPRIOR
from irt.models.families import Likelihood
from irt.models.logistic import normalised_exp
from irt.models.nodes import SPACING_IN_SDS, Nodes
from irt.models.prediction import GroupEffects
from irt.models.sufficient_statistics import SufficientStatistics

_FIRST_SD = 0.5  # group_sd starts at the centre of its prior.
_SD_BOUNDS = (0.05, 5.0)  # Past either end, the grid of levels would be too fine or too wide.
_LONGEST_STEP = 0.3  # in the log sd
_CELLS_PER_BATCH = 1 << 16  # This bounds the memory that testlets' likelihoods take.
_FEWEST_SUBJECTS_PER_BATCH = 16


@dataclass(frozen=True, eq=False)
class _Batch:
    """The testlets of some consecutive subjects, ordered by subject and then by group."""

    statistics: SufficientStatistics  # with a row for each testlet
    subject: Ints
    group: Ints


class TestletPosteriors(NamedTuple):
    """The posterior of each testlet's level, and the responses counted by it.

    Attributes:
        counts: The responses, each spread over the nodes by the posterior of its testlet's level,
            and then summed (statistics x nodes x items).
        counts_by_variance: The same, each weighted by the posterior variance of its effect.
        counts_by_squared_variance: The same, each weighted by the square of that variance.
        mean, sd: The posterior mean and standard deviation of each testlet's level.
        squared_effect: The posterior mean of each testlet's squared effect.
    """

    counts: Floats
    counts_by_variance: Floats
    counts_by_squared_variance: Floats
    mean: Floats
    sd: Floats
    squared_effect: Floats


class Groups:
    """The responses by testlet, and the standard deviation of the effects as it is learnt."""

    def __init__(
        self,
        cells: Cells,
        family: Likelihood,
        group_of_item: Ints,
        correlation: float,
        group_sd: float = _FIRST_SD,
    ) -> None:
        self.group_sd = group_sd
        self._last_step = 0.0
        self._damping = 1.0
        self._group_of_item = group_of_item
        self._n_subjects = cells.shape[0]
        self._batches = list(_batches_of_testlets(cells, family, group_of_item, correlation))
        self._most_responses = max(
            float(batch.statistics.per_row.sum(axis=0).max()) for batch in self._batches
        )

    def integral(self, log_curves: Floats, nodes: Nodes, slope: float) -> "LevelIntegral":
        """Prepare to integrate over the levels, given items that are at most about this steep."""
        # A response's information is at most slope^2 / 4, which bounds the narrowest posterior.
        precision = self.group_sd**-2 + 0.25 * slope**2 * self._most_responses
        levels = nodes.finer_grid(SPACING_IN_SDS * precision**-0.5)
        return LevelIntegral(
            self._batches, self._n_subjects, log_curves, nodes, levels, self.group_sd
        )

    def improve_sd(self, squared_effect: Floats, unseen_variance: float) -> float:
        """Take one scoring step on log group_sd, and return its length in standard errors.

            gradient    = sum_t r_t + unseen_variance / group_sd^2 - (log group_sd - c) / w^2
            information = sum_t r_t^2 + 1 / w^2 + 1

        r_t = E[effect_t^2] / group_sd^2 - 1 is testlet t's score, and N(c, w^2) the hyperprior.
        `unseen_variance` is the effects' total variance that their posteriors leave out. The last 1
        is there since a handful of scores can all be near 0 by chance.

        The step, gradient / information, is cut to at most 0.3, and damped after an overshoot.
        group_sd is kept from 0.05 to 5. The length returned is that of the step without damping.
        """
        sd = self.group_sd
        centre, width = GROUP_HYPERPRIOR
        scores = squared_effect.astype(float) / sd**2 - 1
        gradient = scores.sum() + unseen_variance / sd**2 - (np.log(sd) - centre) / width**2
        information = scores @ scores + width**-2 + 1
        step = np.clip(gradient / information, -_LONGEST_STEP, _LONGEST_STEP)

        self._damping = next_damping(self._damping, overshot=step * self._last_step < 0)
        self._last_step = step
        self.group_sd = float(np.clip(sd * np.exp(self._damping * step), *_SD_BOUNDS))
        undamped_step = abs(np.log(self.group_sd / sd)) / self._damping
        return float(undamped_step * np.sqrt(information))

    def effects(self, testlets: TestletPosteriors) -> GroupEffects:
        """Return what a finished fit keeps of the testlets' posteriors."""
        return GroupEffects(
            self.group_sd,
            self._group_of_item,
            np.concatenate([batch.subject for batch in self._batches]),
            np.concatenate([batch.group for batch in self._batches]),
            testlets.mean,
            testlets.sd,
        )


class LevelIntegral:
    """The sums over levels in one iteration: first for the subjects, and then for the testlets."""

    def __init__(
        self,
        batches: list[_Batch],
        n_subjects: int,
        log_curves: Floats,
        nodes: Nodes,
        levels: Floats,
        group_sd: float,
    ) -> None:
        self._batches = batches
        self._n_subjects = n_subjects
        self._log_curves = log_curves
        self._nodes = nodes
        self._levels = levels
        self._effects = levels - nodes.points[:, None]  # nodes x levels
        density = normalised_exp(-((self._effects / group_sd) ** 2) / 2, axis=1)
        self._kernel = (density / density.sum(axis=1, keepdims=True)).astype(np.float32)  # K
        self._remembered: tuple[_Batch, Floats] | None = None

    def subject_log_likelihoods(self) -> Floats:
        """Return sum_t log M_t(x), less its maximum, for each subject (subjects x nodes)."""
        totals = np.zeros((self._n_subjects, self._nodes.count))
        for batch in self._batches:
            log_marginals = np.log(self._kernel @ self._likelihoods(batch))  # nodes x testlets
            subjects, first_testlets = np.unique(batch.subject, return_index=True)
            totals[subjects] += np.add.reduceat(log_marginals, first_testlets, 1, dtype=float).T
        return np.asarray((totals - totals.max(axis=1, keepdims=True)).astype(np.float32))

    def posteriors(
        self, subject_weights: Floats, origin: float, unit: float, new_nodes: Nodes
    ) -> TestletPosteriors:
        """Find each testlet's posterior, given its subject's posterior q(x) (subjects x nodes).

            q_t(v) = L_t(v) sum_x K(x, v) q(x) / M_t(x)

        Levels are reported as (v - origin) / unit, and `new_nodes` lie on that scale. Squared
        effects stay on the old one, since `unit` nears 1 as the fit settles.
        """
        levels = (self._levels - origin) / unit
        level_powers = np.array([levels, levels**2], np.float32)
        level_weights = new_nodes.weights(levels)  # levels x new nodes
        ability = subject_weights @ ((self._nodes.points - origin) / unit).astype(np.float32)
        squared_effect_kernel = self._kernel * self._effects.astype(np.float32) ** 2

        n_statistics, _, n_items = self._log_curves.shape
        counts_by_power = np.zeros((3, n_statistics, new_nodes.count, n_items), np.float32)
        means = []
        sds = []
        squared_effects = []
        for batch in self._batches:
            likelihoods = self._likelihoods(batch)
            ratios = subject_weights.T.take(batch.subject, axis=1) / (self._kernel @ likelihoods)
            posterior = likelihoods * (self._kernel.T @ ratios)  # levels x testlets

            mean, mean_square = level_powers @ posterior
            squared_effect = np.einsum("kt,kt->t", squared_effect_kernel @ likelihoods, ratios)
            means.append(mean)
            sds.append(np.sqrt(np.maximum(mean_square - mean**2, 0)))
            squared_effects.append(squared_effect)

            # The counts are weighted by the effect's variance to the powers 0, 1 and 2.
            effect_variance = np.maximum(squared_effect - (mean - ability[batch.subject]) ** 2, 0)
            for counts in counts_by_power:
                counts += batch.statistics.counts(posterior.T @ level_weights)
                posterior *= effect_variance

        counts, by_variance, by_squared_variance = counts_by_power
        return TestletPosteriors(
            counts,
            by_variance,
            by_squared_variance,
            np.concatenate(means),
            np.concatenate(sds),
            np.concatenate(squared_effects),
        )

    def _likelihoods(self, batch: _Batch) -> Floats:
        """Return L_t(v) over its maximum, as levels x testlets: NumPy is quickest on long rows.

        The last result is remembered, so a matrix of one batch works it out once for both sums.
        """
        if self._remembered:
            remembered_batch, likelihoods = self._remembered
            if remembered_batch is batch:
                return likelihoods
        at_nodes = batch.statistics.totals(self._log_curves)
        likelihoods = normalised_exp(self._nodes.grid_weights(self._levels) @ at_nodes.T, axis=0)
        self._remembered = (batch, likelihoods)
        return likelihoods


def _batches_of_testlets(
    cells: Cells, family: Likelihood, group_of_item: Ints, correlation: float
) -> Iterator[_Batch]:
    n_subjects = cells.shape[0]
    per_batch = max(_CELLS_PER_BATCH * n_subjects // len(cells), _FEWEST_SUBJECTS_PER_BATCH)
    for subjects in blocks(n_subjects, per_batch):
        positions = np.arange(cells.row_starts[subjects.start], cells.row_starts[subjects.stop])
        group = group_of_item[cells.item[positions]]
        by_testlet = np.lexsort((group, cells.subject[positions]))
        group = group[by_testlet]
        ordered = cells.take(positions[by_testlet])

        first_cells = np.flatnonzero(starts_cell(ordered.subject, group))
        row_starts = np.append(first_cells, len(ordered))
        statistics = SufficientStatistics.sparse(ordered, family, row_starts, correlation)
        yield _Batch(statistics, ordered.subject[first_cells], group[first_cells])
