"""What shape each item's curve has, with no assumption that it rises to 1.

An item's curve is the chance of passing it, as a function of a subject's ability. A fitted slope
must be positive, so the fit cannot show an item on which weaker subjects do better, or one that
even the strongest fail. Here abilities are taken from the fit, and the curves are estimated anew.
A subject is a model or an agent, and a sound item is one with no flaw.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from irt import threads
from irt.arrays import Floats, Ints, blocks, distinct_columns
from irt.data import Cells
from irt.models import Fit
from irt.models.logistic import expit, normalised_exp
from irt.models.nodes import Nodes
from irt.models.result import predictor_of, trial_correlation_of
from irt.models.sufficient_statistics import SufficientStatistics


class _Sigmoid(NamedTuple):
    """A kind of S-shaped curve, with the share of items expected to have it.

    Its ends are the chances of a pass at very low and at very high ability.
    """

    weak_end: float
    strong_end: float
    prior_share: float


_SIGMOIDS = [
    # Sound items, without and with guessing.
    _Sigmoid(0.0, 1.0, 0.35),
    _Sigmoid(0.2, 1.0, 0.35),
    # Items that even the strongest often fail.
    _Sigmoid(0.0, 0.9, 0.035),
    _Sigmoid(0.0, 0.7, 0.035),
    _Sigmoid(0.0, 0.45, 0.035),
    _Sigmoid(0.2, 0.9, 0.035),
    _Sigmoid(0.2, 0.7, 0.035),
    _Sigmoid(0.2, 0.45, 0.035),
    _Sigmoid(0.0, 0.2, 0.035),
    # Items on which weaker subjects do better.
    _Sigmoid(1.0, 0.0, 0.01),
    _Sigmoid(0.5, 0.0, 0.01),
]
_FLAT_PRIOR_SHARE = 0.035
_PRIOR_ITEMS = 50  # The prior shares weigh as much as this many items.
_EM_STEPS = 200  # at most
_SETTLED_STEP = 1e-5  # of any share

_LOG_SLOPE_SD = 0.4
_LEAST_TYPICAL_SLOPE = 0.1
_LEAST_PROBABILITY = 1e-3  # No curve rules out a pass, or a failure.
_TOP_QUANTILE = 0.95  # of the abilities, which stands for the strongest subjects
# Subjects are not independent (many share a base model), so an item's evidence is capped.
_MOST_RESPONSES = 150
_ITEMS_AT_A_TIME = 512


class CurveShapes(NamedTuple):
    """Two posterior probabilities for each item.

    Attributes:
        top_failure: That a top subject, of those that ran it, fails it.
        falling: That its curve falls, so that weaker subjects do better.
    """

    top_failure: Floats
    falling: Floats


class _Kind(NamedTuple):
    """The curves of one kind. Integrals over a kind's curves are weighted sums over these.

    Attributes:
        curves: Abilities x curves, of the chance to pass. The last abilities are the top ones.
        weights: Each curve's prior probability within the kind.
        prior_share: The share of items expected to be of this kind.
        is_falling: Whether its curves fall.
    """

    curves: Floats
    weights: Floats
    prior_share: float
    is_falling: bool


def estimate_shapes(cells: Cells, fit: Fit) -> CurveShapes:
    """Estimate each item's curve under a mixture of kinds of curve, by empirical Bayes.

    An item is of one kind k: flat, or one of `_SIGMOIDS`, whose curves are

        p(ability) = weak_end + (strong_end - weak_end) expit(slope (ability - difficulty))

    With m_ik for the likelihood of item i's responses, averaged over the curves of kind k, and s_k
    for the kind's share of the items, which is learnt from the matrix,

        P(k | i)      = s_k m_ik / sum_j s_j m_ij
        falling_i     = sum of P(k | i) over the kinds that fall
        top_failure_i = 1 - sum_k P(k | i) E[p(top ability) | i, k]

    The top ability is the subjects' 95th percentile or, if it is lower, that of the strongest one
    that ran the item. A flat curve is at any level from 0.01 to 0.99, and every p is kept from
    0.001 to 0.999. An item's responses count as at most 150.
    """
    nodes, counts = _counts_at_nodes(cells, fit)
    top_abilities, top_of_item = np.unique(_top_abilities(cells, fit), return_inverse=True)
    kinds = _kinds_at(np.append(nodes.points, top_abilities), fit)

    # Among few subjects many items have the same responses, and need only one integral.
    examples, twin_of_item = distinct_columns(np.vstack([counts, top_of_item], dtype=np.float32))
    integrate = partial(
        _integrate_over_curves, counts=counts.take(examples, 1), top_of_item=top_of_item[examples]
    )
    with threads.taken_from_blas():
        integrals = np.take(threads.each(integrate, kinds), twin_of_item, axis=-1)
    log_marginal, top_success = integrals.swapaxes(0, 1)

    membership = _memberships(log_marginal, np.array([kind.prior_share for kind in kinds]))
    is_falling = np.array([kind.is_falling for kind in kinds])
    return CurveShapes(
        top_failure=1 - (membership * top_success).sum(axis=0),
        falling=membership[is_falling].sum(axis=0),
    )


def _top_abilities(cells: Cells, fit: Fit) -> Floats:
    """Return each item's top ability. An item that nobody ran gets the 95th percentile."""
    abilities = fit.subjects["ability"].to_numpy()
    percentile = np.nanquantile(abilities, _TOP_QUANTILE)
    tops = np.full(cells.shape[1], percentile)
    for subject in np.argsort(abilities):  # Each stronger subject writes over the weaker.
        tops[cells.item[cells.row(subject)]] = min(abilities[subject], percentile)
    return tops


def _counts_at_nodes(cells: Cells, fit: Fit) -> tuple[Nodes, Floats]:
    """Gather the responses at a few evenly spaced abilities, the nodes, by interpolation.

    The counts have a column for each item: its passes at each node, and then its failures at each.
    An item with over `_MOST_RESPONSES` has them scaled down to that many.
    """
    predictor = predictor_of(fit)
    ability = predictor.ability
    step = 0.5 / max(fit.items["discrimination"].median(), 1)  # Steep curves need closer nodes.
    nodes = Nodes.spanning(ability.min() - 0.1, ability.max() + 0.1, step)
    statistics = SufficientStatistics.of(cells, predictor.curves.family, trial_correlation_of(fit))
    counts = statistics.counts(nodes.weights(ability)).reshape(2 * nodes.count, -1)
    counts /= np.maximum(statistics.per_item.sum(axis=0) / _MOST_RESPONSES, 1)
    return nodes, counts


def _kinds_at(abilities: Floats, fit: Fit) -> list[_Kind]:
    """Return each kind's curves at these abilities: the sigmoids first, and then the flat kind."""
    rise, weights = _logistic_curves(abilities, fit)
    kinds = []
    for weak_end, strong_end, prior_share in _SIGMOIDS:
        curves = weak_end + (strong_end - weak_end) * rise
        kinds.append(_Kind(curves, weights, prior_share, is_falling=weak_end > strong_end))
    levels = np.linspace(0.01, 0.99, 50)
    flat_curves = np.tile(levels, (len(abilities), 1))
    even_weights = np.full(len(levels), 1 / len(levels))
    return [*kinds, _Kind(flat_curves, even_weights, _FLAT_PRIOR_SHARE, is_falling=False)]


def _logistic_curves(abilities: Floats, fit: Fit) -> tuple[Floats, Floats]:
    """Return a grid of curves from 0 to 1 (abilities x curves), and their prior probabilities.

        log slope  ~ Normal(log of the fit's median slope, 0.4^2)
        difficulty ~ Normal(the fit's median difficulty, their variance + the median squared se)

    Here se is a difficulty's standard error, and the median slope is taken as at least 0.1. The
    grid spans 2 sds each way of the first, and 3.5 of the second.
    """
    items = fit.items.dropna(subset="difficulty")
    typical_slope = max(float(items["discrimination"].median()), _LEAST_TYPICAL_SLOPE)
    difficulty_sd = np.sqrt(items["difficulty"].var(ddof=0) + (items["se"] ** 2).median())

    z_grid = np.meshgrid(np.linspace(-2, 2, 5), np.linspace(-3.5, 3.5, 71))
    slope_z, difficulty_z = (axis.ravel() for axis in z_grid)
    slope = typical_slope * np.exp(_LOG_SLOPE_SD * slope_z)
    difficulty = items["difficulty"].median() + difficulty_sd * difficulty_z
    density = np.exp(-(slope_z**2 + difficulty_z**2) / 2)
    return expit(slope * (abilities[:, None] - difficulty)), density / density.sum()


def _integrate_over_curves(kind: _Kind, counts: Floats, top_of_item: Ints) -> tuple[Floats, Floats]:
    """Return each item's log m_ik, and its E[p(top ability) | i, k], for this kind k.

    `top_of_item` says which of the top abilities is each item's.
    """
    n_nodes = len(counts) // 2
    curves = kind.curves.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    at_nodes = curves[:n_nodes]
    at_tops = curves[n_nodes:]
    log_chances = np.log(np.concatenate([at_nodes, 1 - at_nodes])).astype(np.float32)
    log_weights = np.log(kind.weights[:, None], dtype=np.float32)

    n_items = counts.shape[1]
    log_marginal = np.empty(n_items)
    top_success = np.empty(n_items)
    for block in blocks(n_items, _ITEMS_AT_A_TIME):
        log_joint = log_chances.T @ counts[:, block]  # curves x items
        log_joint += log_weights
        peak = log_joint.max(axis=0)
        joint_over_peak = normalised_exp(log_joint, axis=0)
        total = joint_over_peak.sum(axis=0)
        log_marginal[block] = peak + np.log(total)
        tops, top_in_block = np.unique(top_of_item[block], return_inverse=True)
        at_each_top = at_tops[tops] @ joint_over_peak
        top_success[block] = at_each_top[top_in_block, np.arange(len(total))] / total
    return log_marginal, top_success


def _memberships(log_marginal: Floats, prior_shares: Floats) -> Floats:
    """Return P(k | i) as kinds x items, with the kinds' shares found by EM.

    Each step sets s_k in proportion to sum_i P(k | i) + `_PRIOR_ITEMS` x the prior share of k.
    """
    marginal = np.exp(log_marginal - logsumexp(log_marginal, axis=0))
    shares = prior_shares
    for _ in range(_EM_STEPS):
        n_members = shares * (marginal @ (1 / (shares @ marginal)))
        last_shares = shares
        shares = n_members + _PRIOR_ITEMS * prior_shares
        shares /= shares.sum()
        if np.abs(shares - last_shares).max() < _SETTLED_STEP:
            break
    membership: Floats = shares[:, None] * marginal / (shares @ marginal)
    return membership
