"""Group effects in the default fit (the testlet model of Bradlow, Wainer and Wang, 1999).

A group is a set of items that share a scenario or a source. On them a subject acts at the level
ability + effect, where effect ~ N(0, group_sd^2), and group_sd is learnt from the matrix. A testlet
is one subject on one group, and its pattern is its responses (see `patterns.py`).

With L_p(v) the likelihood of pattern p at the level v, and K(x, v) the normal probability of that
level given the ability x, a subject's likelihood is

    prod over the patterns p of its testlets of  M_p(x),   M_p(x) = sum_v K(x, v) L_p(v)

Abilities x run over the fit's nodes, a few dozen evenly spaced points, and levels v over a finer
grid. A statistic is a kind of response that is counted, such as a pass or a failure. `log_curves`
(statistics x nodes x items) are the items' expected log probabilities of each, at the nodes.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, blocks
from irt.models.em.patterns import Patterns
from irt.models.em.priors import GROUP_HYPERPRIOR
from irt.models.logistic import normalised_exp
from irt.models.nodes import SPACING_IN_SDS, Nodes
from irt.models.prediction import GroupEffects

SD_BOUNDS = (0.05, 5.0)  # Past either end, the grid of levels would be too fine or too wide.
_FIRST_SD_BOUNDS = (0.2, 1.5)
_LONGEST_STEP = 0.4  # in the log sd
_VALUES_PER_BLOCK = 1 << 17  # So many stay in the processor's cache.
_TESTLETS_PER_BLOCK = 1 << 13


class LevelPosteriors(NamedTuple):
    """What the posteriors of the testlets' levels add up to.

    Attributes:
        weights: The sum of the posteriors of each pattern's testlets (patterns x nodes).
        effect_variance: For each pattern, the mean variance of an effect, given the ability.
        n_testlets: For each pattern, the number of its testlets that count.
        squared_effects: The sum over all those of E[effect^2].
        information: The sum over them of (E[effect^2] / group_sd^2 - 1)^2.
    """

    weights: Floats
    effect_variance: Floats
    n_testlets: Floats
    squared_effects: float
    information: float


class LevelIntegral:
    """The sums over levels in one iteration: first for the subjects, and then for the testlets.

    Arrays have the patterns on their last axis, since NumPy is quickest on long rows.

    Args:
        slope: A typical item's slope.
    """

    def __init__(
        self, patterns: Patterns, log_curves: Floats, nodes: Nodes, group_sd: float, slope: float
    ) -> None:
        self._patterns = patterns
        self._nodes = nodes
        self._group_sd = group_sd
        self._levels = nodes.finer_grid(
            SPACING_IN_SDS * narrowest_level_sd(patterns, group_sd, slope)
        )

        effects = (self._levels - nodes.points[:, None]).astype(np.float32)  # nodes x levels
        density = normalised_exp(-((effects / np.float32(group_sd)) ** 2) / 2, axis=1)
        self._kernel = density / density.sum(axis=1, keepdims=True)  # K
        by_powers = np.concatenate(
            [self._kernel, self._kernel * effects, self._kernel * effects**2]
        )

        self._log_likelihoods = patterns.statistics.totals(log_curves).T  # nodes x patterns
        self._blocks = list(blocks(patterns.count, _VALUES_PER_BLOCK // len(self._levels)))
        sums = np.empty((len(by_powers), patterns.count), np.float32)
        for block in self._blocks:
            self._last_likelihoods = self._likelihoods(block)
            sums[:, block] = by_powers @ self._last_likelihoods
        # M, and the mean and mean square of the effect given the ability (each nodes x patterns).
        self._marginal, self._mean, self._mean_square = sums.reshape(3, nodes.count, -1)
        self._mean /= self._marginal
        self._mean_square /= self._marginal

    def subject_log_likelihoods(self) -> Floats:
        """Return sum_p log M_p(x), less its maximum, for each subject (subjects x nodes)."""
        totals = self._patterns.sum_by_subject(np.log(self._marginal.T, dtype=float))
        return np.asarray((totals - totals.max(axis=1, keepdims=True)).astype(np.float32))

    def posteriors(
        self, subject_weights: Floats, origin: float, unit: float, new_nodes: Nodes
    ) -> LevelPosteriors:
        """Sum the testlets' posteriors, given their subjects' posteriors q(x) (subjects x nodes).

            q_t(v) = L_p(v) sum_x K(x, v) q(x) / M_p(x)

        That is linear in q, so the testlets of one pattern need only the sum of their subjects' q.
        `new_nodes`, at which the weights are given, lie on the scale (v - origin) / unit.
        """
        mass = self._patterns.sum_by_pattern(subject_weights).T  # nodes x patterns
        ratios = mass / self._marginal
        level_weights = new_nodes.weights((self._levels - origin) / unit)  # levels x new nodes
        weights = np.empty((self._patterns.count, new_nodes.count), np.float32)
        for block in self._blocks:
            is_last = block is self._blocks[-1]
            likelihoods = self._last_likelihoods if is_last else self._likelihoods(block)
            weights[block] = (likelihoods * (self._kernel.T @ ratios[:, block])).T @ level_weights

        n_testlets = mass.sum(axis=0)
        squared_effects = np.einsum("kp,kp->p", mass, self._mean_square)
        variances = squared_effects - np.einsum("kp,kp,kp->p", mass, self._mean, self._mean)
        scores = self._mean_square / np.float32(self._group_sd**2) - 1
        return LevelPosteriors(
            weights,
            np.maximum(variances, 0) / np.maximum(n_testlets, 1),
            n_testlets,
            float(squared_effects.sum(dtype=float)),
            float(np.einsum("kp,kp,kp->p", mass, scores, scores).sum(dtype=float)),
        )

    def effects(self, subject_weights: Floats) -> GroupEffects:
        """Return the mean and sd of each testlet's level, which a finished fit keeps."""
        patterns = self._patterns
        points = self._nodes.points[:, None]
        level = points + self._mean
        squared_level = level**2 + self._mean_square - self._mean**2
        moments = np.stack([level.T, squared_level.T], axis=1)  # patterns x 2 x nodes

        mean, mean_square = sums = np.empty((2, len(patterns.subject)), np.float32)
        for block in blocks(len(patterns.subject), _TESTLETS_PER_BLOCK):
            weights = subject_weights[patterns.subject[block]]
            sums[:, block] = np.einsum("tmk,tk->mt", moments[patterns.pattern[block]], weights)
        sd = np.sqrt(np.maximum(mean_square - mean**2, 0))
        return GroupEffects(
            self._group_sd, patterns.group_of_item, patterns.subject, patterns.group, mean, sd
        )

    def _likelihoods(self, block: slice) -> Floats:
        """Return L_p(v) over its maximum, for some patterns (levels x patterns)."""
        at_levels = self._nodes.grid_weights(self._levels) @ self._log_likelihoods[:, block]
        return normalised_exp(at_levels, axis=0)


def narrowest_level_sd(patterns: Patterns, group_sd: float, slope: float) -> float:
    """Return the sd of a level whose every response has the most information, slope^2 / 4."""
    return float((group_sd**-2 + slope**2 / 4 * patterns.most_responses) ** -0.5)


def first_sd(patterns: Patterns, log_curves: Floats, nodes: Nodes, mass: Floats) -> float:
    """Guess group_sd from how the residuals of a fit without groups agree within each testlet.

        group_sd^2 = sum_t (l'^2 + l'') / sum_t l''^2 (1 - 1 / n)

    l is the log-likelihood of a testlet's n responses, and is differentiated at the subject's
    ability. `mass` (patterns x nodes) spreads each pattern's testlets over those abilities. The
    result is kept from 0.2 to 1.5.
    """
    rise = patterns.statistics.totals(log_curves) @ nodes.differences.T
    bend = rise @ nodes.differences.T
    agreement = (mass * (rise**2 + bend)).sum()
    of_pairs = (mass * bend**2).sum(axis=1) @ (1 - 1 / patterns.sizes)
    return float(np.sqrt(np.clip(agreement / max(of_pairs, 1e-9), *np.square(_FIRST_SD_BOUNDS))))


def improved_sd(group_sd: float, levels: LevelPosteriors, unseen: float) -> tuple[float, float]:
    """Take one scoring step on log group_sd. Return the new sd, and the error of its log.

        gradient    = sum_t r_t + unseen / group_sd^2 - (log group_sd - c) / w^2
        information = sum_t r_t^2 + 1 / w^2 + 1

    r_t = E[effect_t^2] / group_sd^2 - 1 is testlet t's score, N(c, w^2) the hyperprior, and
    `unseen` the variance that the posteriors leave out. The last 1 is there since a handful of
    scores can all be near 0 by chance. The step, gradient / information, is cut to at most 0.4.
    """
    centre, width = GROUP_HYPERPRIOR
    gradient = (levels.squared_effects + unseen) / group_sd**2 - levels.n_testlets.sum(dtype=float)
    gradient -= (np.log(group_sd) - centre) / width**2
    information = max(levels.information, 0) + width**-2 + 1
    step = np.clip(gradient / information, -_LONGEST_STEP, _LONGEST_STEP)
    return float(group_sd * np.exp(step)), float(information**-0.5)
