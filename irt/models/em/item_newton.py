"""Item posteriors as normals about their modes, for items with many responses.

`LogPosterior` is the objective, and `NewtonItems` climbs it by Fisher scoring, one step in each
iteration of the fit. An item's parameters are its log slope, its difficulty and any extras (the
logits that set its floor and ceiling, or the log gaps between its grades). Arrays of them are
parameters x items.

A statistic o is a kind of response, such as a pass or a failure, and its log term is its log
probability. `counts` (statistics x nodes x items) are the responses of each kind, counted at the
abilities `points`, which are called nodes.
"""

from typing import NamedTuple, Self

import numpy as np

from irt import threads
from irt.arrays import Floats, Ints, even_blocks
from irt.models.em.item_posterior import ItemSummary, ItemUpdate, Moments, Terms
from irt.models.em.priors import STEEPEST_SLOPE, ItemPrior
from irt.models.families import Likelihood
from irt.models.logistic import (
    DIFFICULTY,
    EXTRAS,
    FAIL,
    FLATTENING,
    LOG_SLOPE,
    PASS,
    SLOPE_AND_DIFFICULTY,
    linear_predictor,
    probabilities,
)
from irt.stats.linear_algebra import inverted

_CELLS_PER_BLOCK = 1 << 16  # So many stay in the processor's cache.
_EXCESS_SLOPE_SD = 0.1
_MOST_SHARE_OF_PRIOR = 1.5  # of its variance
_MOVEMENT_QUANTILE = 0.9  # A few restless items do not hold up the fit.

# A parameter's reach is about as far as the quadratic approximation holds. No step goes further.
_REACH_OF_LOG_SLOPE = 0.5
_REACH_OF_DIFFICULTY = 1.5  # in logits
_REACH_OF_EXTRA = 1.0

# A step is taken unchecked if it is within this share of the reach, or promises at most this gain.
_SAFE_SHARE_OF_REACH = 0.1
_SAFE_PROMISE = 1e-3
_ENOUGH_GAIN = 0.2  # of what the gradient promises, by Armijo's rule
_MOST_HALVINGS = 6
_SWING = 0.7  # the share of a step that the next must undo for it to be damped


class LogPosterior(NamedTuple):
    """The log posterior of each item's parameters xi, up to a constant.

        sum_ok counts[o, k] x log_term_o(points[k], xi)  -  sum_p ((xi_p - mu_p) / sigma_p)^2 / 2

    mu and sigma are the prior's means and sds. A log slope that is past the steepest by e also
    costs (e / 0.1)^2 / 2. Given `difficulty_sd`, each log term is the mean of its values at
    difficulties that far to either side, which stands for its posterior mean.
    """

    counts: Floats
    points: Floats
    prior: ItemPrior
    family: Likelihood
    difficulty_sd: Floats | None = None

    def of_items(self, items: Ints | slice) -> Self:
        """Return the objective of the items at these positions."""
        sd = None if self.difficulty_sd is None else self.difficulty_sd[items]
        return self._replace(counts=self.counts[:, :, items], difficulty_sd=sd)

    def value(self, parameters: Floats) -> Floats:
        """Return the objective for each item."""
        log_likelihood = np.einsum("okj,okj->j", self.counts, self.log_terms(parameters))
        standardised = self.prior.standardised(parameters)
        penalty = (standardised**2).sum(axis=0) + _excess_slope(parameters) ** 2
        return np.asarray(log_likelihood - penalty / 2)

    def log_terms(self, parameters: Floats) -> Floats:
        """Return the log terms (statistics x nodes x items)."""
        return _mean(
            [
                self.family.log_terms(linear_predictor(self.points, side), side[EXTRAS])
                for side in self._sides(parameters)
            ]
        )

    def gradient_and_information(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return the gradient, and the expected information (parameters x parameters x items)."""
        derivatives = [
            self.family.item_derivatives(self.counts, self.points, side)
            for side in self._sides(parameters)
        ]
        gradient = _mean([gradient for gradient, _ in derivatives])
        information = _mean([information for _, information in derivatives])

        gradient = gradient - (parameters - self.prior.mean[:, None]) / self.prior.sd[:, None] ** 2
        for row, sd in enumerate(self.prior.sd):
            # Interpolation can make counts, and so the information, slightly negative.
            information[row, row] = np.maximum(information[row, row], 0) + sd**-2
        excess = _excess_slope(parameters)
        gradient[LOG_SLOPE] -= excess / _EXCESS_SLOPE_SD
        information[LOG_SLOPE, LOG_SLOPE] += (excess > 0) / _EXCESS_SLOPE_SD**2
        return gradient, information

    def _sides(self, parameters: Floats) -> list[Floats]:
        if self.difficulty_sd is None:
            return [parameters]
        shift = np.zeros_like(parameters)
        shift[DIFFICULTY] = self.difficulty_sd
        return [parameters - shift, parameters + shift]


class NewtonItems:
    """Normal posteriors, each with its mode as the mean and the inverse information as covariance.

    With few responses the mode overfits, which steepens every curve. With `averages`, the objective
    is therefore averaged over each difficulty's posterior.
    """

    def __init__(self, start: Floats, family: Likelihood, averages: bool = False) -> None:
        self._family = family
        self._averages = averages
        self._mode = start.astype(np.float32)
        self._last_mode = self._mode.copy()
        self._last_step = np.zeros_like(self._mode)
        self._damping = np.ones(start.shape[1], np.float32)
        self._covariance = np.zeros((len(start), *start.shape), np.float32)

    def update(self, counts: Floats, points: Floats, prior: ItemPrior) -> ItemUpdate:
        """Move each item one step toward its mode.

        The movement is the 90th percentile of the changes since the last update. It is not that of
        the steps, which may only be undoing a change of scale.
        """
        self._mode[~prior.varies] = prior.mean[~prior.varies, None]
        objective = LogPosterior(counts, points, prior, self._family)
        if self._averages:
            sd = np.sqrt(self._covariance[DIFFICULTY, DIFFICULTY])
            objective = objective._replace(difficulty_sd=sd)

        mode = np.empty_like(self._mode)
        covariance = np.empty_like(self._covariance)
        log_curves = np.empty_like(counts)
        squared_changes = np.empty(counts.shape[-1])

        def move(block: slice) -> None:
            of_block = objective.of_items(block)
            step = _scoring_step(of_block, self._mode[:, block])
            mode[:, block] = self._mode[:, block] + self._damped(step, block)
            covariance[:, :, block] = step.covariance
            log_curves[:, :, block] = of_block.log_terms(mode[:, block])
            change = (mode[:, block] - self._last_mode[:, block]) * prior.varies[:, None]
            squared_changes[block] = np.einsum("pj,pqj,qj->j", change, step.information, change)

        threads.each(move, even_blocks(counts.shape[-1], _CELLS_PER_BLOCK // len(points)))
        self._mode = self._last_mode = mode
        self._covariance = self._last_covariance = covariance
        self._last_objective = objective
        movement = float(np.sqrt(np.quantile(np.abs(squared_changes), _MOVEMENT_QUANTILE)))
        return ItemUpdate(log_curves, self._moments(prior), movement)

    def summarise(
        self, counts: Floats, points: Floats, prior: ItemPrior, curve_points: Floats
    ) -> ItemSummary:
        """Summarise the posteriors as the last update left them.

        An item's curve, its expected response at `curve_points`, is averaged over the posterior by
        dividing z = a (ability - b) by sqrt(1 + pi / 8 x Var z). By the delta method:

            Var z = z^2 Var(log a) - 2 z a Cov(log a, b) + a^2 Var(b)
        """
        z = linear_predictor(curve_points, self._mode)
        slope = np.exp(self._mode[LOG_SLOPE])
        covariance = self._covariance[SLOPE_AND_DIFFICULTY, SLOPE_AND_DIFFICULTY]
        of_log_slope = covariance[LOG_SLOPE, LOG_SLOPE]
        of_both = covariance[LOG_SLOPE, DIFFICULTY]
        of_difficulty = covariance[DIFFICULTY, DIFFICULTY]
        z_variance = z * (z * of_log_slope - 2 * slope * of_both) + slope**2 * of_difficulty

        flattened = z / np.sqrt(1 + FLATTENING * z_variance)
        log_means = self._family.log_means(flattened, self._mode[EXTRAS])
        return ItemSummary(log_means[PASS] - log_means[FAIL], self._mode, covariance)

    def expected_sums(self, counts: Floats, points: Floats, terms: Terms) -> Floats:
        """Sum the terms over each item's responses, averaged over its last posterior.

        The mode alone fits the responses too well. So the average is over four points with the
        posterior's covariance C. They lie about its mean, which a skewed posterior has off its mode
        by C x the mean gradient at such points.
        """
        objective = self._last_objective
        mode = self._last_mode
        covariance = self._last_covariance
        offsets = _sigma_offsets(covariance)
        gradients = [objective.gradient_and_information(mode + offset)[0] for offset in offsets]
        shift = (covariance * _mean(gradients)).sum(axis=1)
        shift /= np.maximum(_share_of_reach(shift, objective.prior), 1)
        sums = []
        for parameters in (mode + shift + offsets).astype(np.float32):
            z = linear_predictor(points, parameters)
            at_points = terms(*probabilities(z, parameters[EXTRAS]))
            sums.append(np.einsum("okj,sokj->sj", counts, at_points))
        return _mean(sums)

    def log_marginal(self, counts: Floats, points: Floats, prior: ItemPrior) -> float:
        """Return the sum over the items of Laplace's approximation,

            the objective at its mode + log det(C / sigma sigma') / 2

        C is the posterior's covariance. The mode is found by one more step.
        """
        objective = LogPosterior(counts, points, prior, self._family)
        mode = np.where(prior.varies[:, None], self._mode, prior.mean[:, None]).astype(np.float32)
        step = _scoring_step(objective, mode)
        at_mode = objective.value((mode + step.change).astype(np.float32))
        _, log_volume = np.linalg.slogdet(step.covariance.T / np.outer(prior.sd, prior.sd))
        return float((at_mode + log_volume / 2).sum(dtype=float))

    def rescale(self, origin: float, unit: float) -> None:
        """Move to the scale where an ability x is (x - origin) / unit."""
        self._mode = self._mode.copy()
        self._mode[LOG_SLOPE] += np.log(unit)
        self._mode[DIFFICULTY] = (self._mode[DIFFICULTY] - origin) / unit
        self._covariance = self._covariance.copy()
        self._covariance[DIFFICULTY] /= unit
        self._covariance[:, DIFFICULTY] /= unit

    def _damped(self, step: "_Step", block: slice) -> Floats:
        """Shorten the steps of items that swing to and fro.

        An item's share of its step is halved if that would undo most of its last one. Otherwise the
        share grows by a half, up to 1.
        """
        last = self._last_step[:, block]
        pull = (step.information * last).sum(axis=1)
        swings = (step.change * pull).sum(axis=0) < -_SWING * (last * pull).sum(axis=0)
        self._damping[block] = np.minimum(self._damping[block] * np.where(swings, 0.5, 1.5), 1)
        self._last_step[:, block] = step.change * self._damping[block]
        return self._last_step[:, block]

    def _moments(self, prior: ItemPrior) -> Moments:
        mean = prior.standardised(self._mode)
        covariance = self._covariance / np.outer(prior.sd, prior.sd)[:, :, None]
        variance = np.einsum("ppj->pj", covariance)
        return Moments(
            mean,
            mean**2 + variance,
            mean[LOG_SLOPE] * mean[DIFFICULTY] + covariance[LOG_SLOPE, DIFFICULTY],
            _score_products(mean, covariance),
        )


def _sigma_offsets(covariance: Floats) -> Floats:
    """Return four offsets (4 x parameters x items) with the covariance of log slope and difficulty.

    They are the columns of its Cholesky factor, times plus and minus sqrt(2).
    """
    columns = np.zeros((2, *covariance.shape[1:]), np.float32)
    sd = np.sqrt(covariance[LOG_SLOPE, LOG_SLOPE])
    columns[LOG_SLOPE, SLOPE_AND_DIFFICULTY] = covariance[LOG_SLOPE, SLOPE_AND_DIFFICULTY] / sd
    rest = covariance[DIFFICULTY, DIFFICULTY] - columns[LOG_SLOPE, DIFFICULTY] ** 2
    columns[DIFFICULTY, DIFFICULTY] = np.sqrt(np.maximum(rest, 0))
    return np.float32(np.sqrt(2)) * np.concatenate([columns, -columns])


def _score_products(mean: Floats, covariance: Floats) -> Floats:
    """Return `Moments.score_products`, where each item's u is normal with the mean m.

    With C its covariance, Cov(u_p, u_q^2) = 2 m_q C_pq, and Cov(u_p^2, u_q^2) = 2 C_pq^2 +
    4 m_p m_q C_pq.
    """
    n_parameters, n_items = mean.shape
    with_squares = 2 * covariance * mean
    covariances = np.empty((n_parameters, 2, n_parameters, 2))
    covariances[:, 0, :, 0] = covariance.sum(axis=-1)
    covariances[:, 0, :, 1] = with_squares.sum(axis=-1)
    covariances[:, 1, :, 0] = covariances[:, 0, :, 1].T
    covariances[:, 1, :, 1] = 2 * (covariance**2 + with_squares * mean[:, None]).sum(axis=-1)
    squares = mean**2 + np.einsum("ppj->pj", covariance)
    scores = np.stack([mean, squares - 1], axis=1).reshape(-1, n_items)
    return np.asarray(scores @ scores.T + covariances.reshape(len(scores), -1))


class _Step(NamedTuple):
    change: Floats  # parameters x items
    information: Floats  # before the change
    covariance: Floats  # its inverse


def _scoring_step(objective: LogPosterior, mode: Floats) -> _Step:
    """Return the step I^-1 g, cut to the reach of the approximation, and halved if it gains little.

    g is the gradient, and I the information. The gain that g promises is step . g. A step that is
    over a tenth of the reach, and promises over 0.001, is halved, up to six times, until it gains a
    fifth of what it promises. A parameter that all items share has its gradient set to 0.
    """
    gradient, information = objective.gradient_and_information(mode)
    gradient[~objective.prior.varies] = 0
    covariance = inverted(information)
    # Counts that interpolation has made negative can leave less information than the prior has.
    variance = np.einsum("ppj->pj", covariance) / objective.prior.sd[:, None] ** 2
    is_unsound = ~((variance > 0) & (variance < _MOST_SHARE_OF_PRIOR)).all(axis=0)
    if is_unsound.any():
        information[..., is_unsound] *= np.eye(len(mode))[..., None]
        covariance[..., is_unsound] = inverted(information[..., is_unsound])
    change = (covariance * gradient).sum(axis=1)
    change /= np.maximum(_share_of_reach(change, objective.prior), 1)
    promised = (change * gradient).sum(axis=0)

    # Nearly all steps are short ones on items that fit well, and are not checked.
    is_long = _share_of_reach(change, objective.prior) > _SAFE_SHARE_OF_REACH
    doubtful = np.flatnonzero(is_long & (promised > _SAFE_PROMISE))
    before = objective.of_items(doubtful).value(mode[:, doubtful])
    for _ in range(_MOST_HALVINGS):
        moved = (mode[:, doubtful] + change[:, doubtful]).astype(np.float32)
        gain = objective.of_items(doubtful).value(moved) - before
        is_poor = gain < _ENOUGH_GAIN * promised[doubtful]
        if not is_poor.any():
            break
        doubtful = doubtful[is_poor]
        before = before[is_poor]
        change[:, doubtful] /= 2
        promised[doubtful] /= 2
    return _Step(change, information, covariance)


def _excess_slope(parameters: Floats) -> Floats:
    excess = np.maximum(parameters[LOG_SLOPE] - np.log(STEEPEST_SLOPE), 0)
    return np.asarray(excess / _EXCESS_SLOPE_SD)


def _share_of_reach(change: Floats, prior: ItemPrior) -> Floats:
    """Return each item's largest change in a parameter, as a share of that parameter's reach."""
    reach = np.full(len(change), _REACH_OF_EXTRA)
    reach[LOG_SLOPE] = _REACH_OF_LOG_SLOPE
    reach[DIFFICULTY] = _REACH_OF_DIFFICULTY / prior.slope
    return np.asarray(np.abs(change / reach[:, None]).max(axis=0))


def _mean(arrays: list[Floats]) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.mean(arrays, axis=0)
