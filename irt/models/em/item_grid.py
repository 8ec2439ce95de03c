"""Item posteriors by quadrature, for items with few responses.

These posteriors are wide and often skewed. So one grid of parameters xi_g, laid over the prior,
serves all items, and every item's likelihood at every point of it is one matrix product:

    posterior[g, j]  is proportional to  prior[g] exp(sum_ok log_term_o(x_k, xi_g) counts[o, k, j])

Here `counts` (statistics x nodes x items) are the passes and failures o of item j, counted at the
abilities x_k of `points`, which are called nodes. log_term_o is the log probability of outcome o.
The parameters are the log slope, the difficulty and any asymptotes (a curve's floor and ceiling).
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from irt import threads
from irt.arrays import Bools, Floats, Ints, distinct_columns, even_blocks
from irt.models.em.item_posterior import ItemSummary, ItemUpdate, Moments, Terms
from irt.models.em.priors import STEEPEST_SLOPE, ItemPrior
from irt.models.families import Likelihood
from irt.models.logistic import (
    DIFFICULTY,
    EXTRAS,
    LOG_SLOPE,
    SLOPE_AND_DIFFICULTY,
    linear_predictor,
    normalised_exp,
    probabilities,
)

# Each of these pairs is for the axis of log slope, and then that of difficulty.
_REACH = np.array([3.0, 3.8])  # The grid covers so many of the prior's sds to either side.
_SPACING = np.array([1.3, 1.6])  # Its points are so many of a posterior's sds apart.
_MOST_POINTS = {2: (21, 161), 3: (11, 61), 4: (11, 61)}  # by the number of parameters

_NEGLIGIBLE = 7.5  # Corners where the log prior is this far below its peak leave the grid.
_MOST_EVEN_POINTS_REPLACED = 7
_HERMITE_POINTS = 5
_RESPONSES_QUANTILE = 0.9  # The grid is fine enough for this share of the items.
_FEWEST_POINTS_ASSUMED = 5  # on an axis, when a variance is floored by the spacing

_CELLS_PER_BLOCK = 1 << 17  # So many stay in the processor's cache.
_FEWEST_ITEMS_PER_BLOCK = 256
_FEWEST_ITEMS_FOR_TWINS = 1000
_TWINS_PAY_BELOW = 0.7  # Merging items with equal counts pays if under this share are distinct.


class _Grid(NamedTuple):
    """Points in the space of item parameters, standardised so that they follow a changing prior."""

    standardised: Floats  # (parameter - the prior's mean) / the prior's sd, as parameters x points
    log_prior: Floats  # of each point, up to a constant
    scores: Floats  # u and u^2 - 1 of each standardised parameter u in turn, as those x points
    missing_products: Floats  # E[scores scores'] under a normal prior, less that under the grid's


class GridItems:
    """The posteriors of items that share one grid. `n_responses` is the number that each has."""

    _grid: _Grid
    _last_prior: ItemPrior

    def __init__(self, n_responses: Floats, family: Likelihood) -> None:
        self._family = family
        self._n_responses = float(np.sort(n_responses)[int(_RESPONSES_QUANTILE * len(n_responses))])
        self._sizes: Ints = np.zeros(2, int)  # of the grid's axes of log slope and difficulty
        self._looks_for_twins = len(n_responses) >= _FEWEST_ITEMS_FOR_TWINS

    def update(self, counts: Floats, points: Floats, prior: ItemPrior) -> ItemUpdate:
        """Find the posteriors. That needs no search, so the movement that it reports is 0."""
        self._refine_grid(prior)
        self._last_prior = prior
        log_terms = self._log_terms(points, prior)
        u = self._grid.standardised
        cross_product = (u[LOG_SLOPE] * u[DIFFICULTY])[None]
        (log_curves, first, second, cross), mass = self._posterior_means(
            counts, log_terms, [log_terms, u, u**2, cross_product]
        )
        scores = self._grid.scores
        products = scores * mass @ scores.T + mass.sum() * self._grid.missing_products
        moments = Moments(first, second, cross[0], products)
        return ItemUpdate(log_curves.reshape(counts.shape), moments, 0.0)

    def summarise(
        self, counts: Floats, points: Floats, prior: ItemPrior, curve_points: Floats
    ) -> ItemSummary:
        """Summarise the posteriors, on the grid of the last update.

        The variance of a standardised log slope or difficulty is taken as at least spacing^2 / 6,
        where the spacing is its axis's width / max(its number of points, 5).
        """
        parameters = self._parameters(prior)
        curves = probabilities(linear_predictor(curve_points, parameters), parameters[EXTRAS])
        u = prior.standardised(parameters).astype(np.float32)
        products = (u[SLOPE_AND_DIFFICULTY, None] * u[SLOPE_AND_DIFFICULTY]).reshape(4, -1)
        (passes, fails, mean_u, mean_products), _ = self._posterior_means(
            counts, self._log_terms(points, prior), [*curves, u, products]
        )

        mean_of_pair = mean_u[SLOPE_AND_DIFFICULTY]
        covariance = mean_products.reshape(2, 2, -1) - mean_of_pair[:, None] * mean_of_pair
        # A posterior that is narrower than the grid's spacing would otherwise seem certain.
        spacing = 2 * _REACH / np.maximum(self._sizes, _FEWEST_POINTS_ASSUMED)
        for axis in (LOG_SLOPE, DIFFICULTY):
            covariance[axis, axis] = np.maximum(covariance[axis, axis], spacing[axis] ** 2 / 6)

        sd_of_pair = prior.sd[SLOPE_AND_DIFFICULTY, None]
        return ItemSummary(
            np.log(passes / fails),
            prior.mean[:, None] + prior.sd[:, None] * mean_u,
            covariance * sd_of_pair[:, None] * sd_of_pair,
        )

    def expected_sums(self, counts: Floats, points: Floats, terms: Terms) -> Floats:
        """Sum the terms over each item's responses, averaged over its last posterior."""
        prior = self._last_prior
        parameters = self._parameters(prior)
        at_points = terms(*probabilities(linear_predictor(points, parameters), parameters[EXTRAS]))
        functions = list(at_points.reshape(len(at_points), 2 * len(points), -1))
        means, _ = self._posterior_means(counts, self._log_terms(points, prior), functions)
        flat_counts = counts.reshape(2 * len(points), -1)
        return np.array([np.einsum("kj,kj->j", flat_counts, mean) for mean in means])

    def log_marginal(self, counts: Floats, points: Floats, prior: ItemPrior) -> float:
        """Return the sum over the items of log sum_g prior[g] x the likelihood at xi_g."""
        log_terms = self._log_terms(points, prior)
        counts = counts.reshape(len(log_terms), -1)
        log_prior = self._grid.log_prior - np.log(np.exp(self._grid.log_prior).sum())

        def sum_block(block: slice) -> float:
            log_joint = log_terms.T @ counts[:, block]
            log_joint += log_prior[:, None]
            peak = log_joint.max(axis=0)
            total = normalised_exp(log_joint, axis=0).sum(axis=0)
            return float((peak + np.log(total)).sum(dtype=float))

        return sum(threads.each(sum_block, self._blocks(counts.shape[1])))

    def rescale(self, origin: float, unit: float) -> None:
        """Do nothing, since the grid follows the prior."""

    def _refine_grid(self, prior: ItemPrior) -> None:
        """Keep the spacing near a posterior's width. The grid only grows, so that it settles."""
        needed = _needed_sizes(self._n_responses, prior)
        if (needed > self._sizes).any():
            self._sizes = np.maximum(needed, self._sizes)
            self._grid = _grid_over_prior(tuple(self._sizes), tuple(prior.varies[EXTRAS]))

    def _parameters(self, prior: ItemPrior) -> Floats:
        """Return the item parameters at each point of the grid (parameters x grid).

        A slope past the steepest is taken as the steepest.
        """
        parameters = prior.mean[:, None] + prior.sd[:, None] * self._grid.standardised
        if not prior.common_slope:
            parameters[LOG_SLOPE] = np.minimum(parameters[LOG_SLOPE], np.log(STEEPEST_SLOPE))
        return parameters.astype(np.float32)

    def _log_terms(self, points: Floats, prior: ItemPrior) -> Floats:
        """Return log P(pass) at each node and then log P(fail) at each, by the grid's points."""
        parameters = self._parameters(prior)
        log_terms = self._family.log_terms(linear_predictor(points, parameters), parameters[EXTRAS])
        return log_terms.reshape(2 * len(points), -1)

    def _posterior_means(
        self, counts: Floats, log_terms: Floats, functions: list[Floats]
    ) -> tuple[list[Floats], Floats]:
        """Turn each array of values (rows x grid) into their posterior means (rows x items).

        The sum of all items' posteriors on the grid is returned too.
        """
        counts = counts.reshape(len(log_terms), -1)
        n_twins = np.ones(counts.shape[1], np.float32)
        twins = self._twins(counts)
        if twins:
            examples, twin_of_item = twins
            counts = counts.take(examples, axis=1)
            n_twins = np.bincount(twin_of_item).astype(np.float32)

        # The log prior enters as one more term, with a count of 1. The posterior's total comes out
        # as the mean of one more function, the constant 1. Each saves a pass over the posteriors.
        terms = np.concatenate([log_terms, self._grid.log_prior[None]])
        counts = np.concatenate([counts, np.ones_like(counts[:1])])
        values = np.concatenate([*functions, np.ones_like(log_terms[:1])])

        n_items = counts.shape[1]
        sums = np.empty((len(values), n_items), np.float32)

        def sum_block(block: slice) -> Floats:
            posteriors = normalised_exp(terms.T @ counts[:, block], axis=0)
            sums[:, block] = values @ posteriors
            return np.asarray(posteriors @ (n_twins[block] / sums[-1, block]))

        mass = np.sum(threads.each(sum_block, self._blocks(n_items)), 0, dtype=float)
        means = sums[:-1]
        means /= sums[-1]
        if twins:
            means = means.take(twin_of_item, axis=1)
        ends = accumulate(map(len, functions), initial=0)
        return [means[start:end] for start, end in pairwise(ends)], mass

    def _blocks(self, n_items: int) -> Iterator[slice]:
        items_per_block = _CELLS_PER_BLOCK // len(self._grid.log_prior)
        return even_blocks(n_items, max(items_per_block, _FEWEST_ITEMS_PER_BLOCK))

    def _twins(self, counts: Floats) -> tuple[Ints, Ints] | None:
        """Return the `distinct_columns` of the counts, if under 70% of them are distinct.

        Among few subjects many items are twins, with the same responses and so the same posterior.
        Once too few are found, they are not looked for again.
        """
        if self._looks_for_twins:
            examples, twin_of_item = distinct_columns(counts)
            if len(examples) < _TWINS_PAY_BELOW * len(twin_of_item):
                return examples, twin_of_item
            self._looks_for_twins = False
        return None


def _needed_sizes(n_responses: float, prior: ItemPrior) -> Ints:
    """Return how many points the axes of log slope and difficulty need for so many responses.

    They are `_SPACING` typical posterior sds apart, unless that takes over `_MOST_POINTS`. A slope
    that all items share gets one point.
    """
    # These are typical amounts of information in one response. That about difficulty grows with the
    # square of the slope, but only with the slope once a curve is narrower than the abilities.
    steep = prior.steep_slope(1)
    about_log_slope = 0.15
    about_difficulty = min(0.13 * steep**2, 0.3 * steep)
    information = n_responses * np.array([about_log_slope, about_difficulty])

    # A posterior's sd, as a share of the prior's.
    posterior_sd = (1 + information * prior.sd[SLOPE_AND_DIFFICULTY] ** 2) ** -0.5
    sizes = np.ceil(2 * _REACH / (_SPACING * posterior_sd)) + 1
    sizes = np.minimum(sizes, _MOST_POINTS[len(prior.mean)]).astype(int)
    if prior.common_slope:
        sizes[LOG_SLOPE] = 1
    return np.asarray(sizes)


@lru_cache(maxsize=32)
def _grid_over_prior(sizes: tuple[int, ...], asymptote_varies: tuple[bool, ...]) -> _Grid:
    """Cross the axes of log slope and difficulty with a few points for the asymptotes.

    Pairs whose log prior is 7.5 or more below its peak are dropped. Each axis is then scaled to a
    variance of 1 under the prior.
    """
    (slopes, of_slopes), (difficulties, of_difficulties) = map(_axis, _REACH, sizes)
    pairs = np.array(np.meshgrid(slopes, difficulties, indexing="ij")).reshape(2, -1)
    of_pairs = np.add.outer(of_slopes, of_difficulties).ravel()
    is_plausible = of_pairs > of_pairs.max() - _NEGLIGIBLE
    pairs = pairs[:, is_plausible]

    asymptotes, weights = _asymptote_points(np.array(asymptote_varies, bool))
    points = np.vstack([pairs.repeat(len(weights), axis=1), np.tile(asymptotes, pairs.shape[1])])
    log_prior = np.add.outer(of_pairs[is_plausible], np.log(weights)).ravel()

    # With any variance but exactly 1, thousands of items would each nudge the prior's sd one way.
    variance = np.average(points**2, axis=1, weights=np.exp(log_prior))
    points = points / np.sqrt(np.maximum(variance, 1e-9))[:, None]  # An axis of one point has none.
    scores = np.stack([points, points**2 - 1], axis=1).reshape(2 * len(points), -1)
    prior = np.exp(log_prior) / np.exp(log_prior).sum()
    missing = np.diag(np.tile([1.0, 2.0], len(points))) - scores * prior @ scores.T
    return _Grid(points.astype(np.float32), log_prior.astype(np.float32), scores, missing)


def _axis(reach: float, size: int) -> tuple[Floats, Floats]:
    """Return `size` evenly spaced points of a standard normal, and their log weights.

    Seven or fewer are asked for where the posterior is nearly the prior. Five of Gauss and
    Hermite's then do better.
    """
    if size > _MOST_EVEN_POINTS_REPLACED:
        points = np.linspace(-reach, reach, size)
        return points, -(points**2) / 2
    points, weights = np.polynomial.hermite_e.hermegauss(min(size, _HERMITE_POINTS))
    return points, np.log(weights)


def _asymptote_points(varies: Bools) -> tuple[Floats, Floats]:
    """Return standardised asymptotes (asymptotes x points), and the weight of each point.

    Few responses say little of an asymptote, so the centre and a point sqrt(3) to either side along
    each axis serve. With a weight of 1/6 on each of those, every axis has a normal's first five
    moments.
    """
    sides = np.sqrt(3) * np.eye(len(varies))[:, varies]
    points = np.hstack([np.zeros((len(varies), 1)), sides, -sides])
    n_sides = 2 * sides.shape[1]
    return points, np.append(1 - n_sides / 6, np.full(n_sides, 1 / 6))
