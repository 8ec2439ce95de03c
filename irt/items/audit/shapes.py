"""What shape each item's curve has, with no assumption that it rises to 1.

A fitted slope must be positive, so it cannot show an item on which weaker subjects do better. Here
each item is one of several kinds: rising to one of several ceilings, flat, or falling. The share of
each kind is learnt from the matrix, and each item's kind and curve are integrated out.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from irt.arrays import Floats, blocks
from irt.data import Cells
from irt.models import Fit
from irt.models.fitted import predictor_of
from irt.models.logistic import expit, normalised_exp
from irt.models.nodes import Nodes
from irt.models.sufficient_statistics import SufficientStatistics

# (floor, ceiling, prior share). A floor above the ceiling is a falling curve.
_KINDS = [
    *((floor, 1.0, 0.35) for floor in (0.0, 0.2)),
    *((floor, top, 0.035) for floor in (0.0, 0.2) for top in (0.9, 0.7, 0.45)),
    (0.0, 0.2, 0.035),
    (1.0, 0.0, 0.01),
    (0.5, 0.0, 0.01),
]
_FLAT_SHARE = 0.035
_PRIOR_ITEMS = 50  # the weight of the prior shares
# Subjects are not independent (many share a base model), so an item's evidence is capped.
_MOST_RESPONSES = 150


class Shapes(NamedTuple):
    top_failure: Floats  # the probability that the strongest subjects fail the item
    falling: Floats  # the probability that its curve falls


def item_shapes(cells: Cells, fit: Fit) -> Shapes:
    ability = predictor_of(fit).ability
    nodes = Nodes.spanning(
        ability.min() - 0.1, ability.max() + 0.1, 0.5 / max(fit.items["discrimination"].median(), 1)
    )
    statistics = SufficientStatistics.of(
        cells, predictor_of(fit).curves.family, fit.details.get("trial_correlation", 0.0)
    )
    counts = statistics.counts(nodes.weights(ability)).reshape(2 * nodes.count, -1)
    counts /= np.maximum(statistics.per_item.sum(axis=0) / _MOST_RESPONSES, 1)
    strongest = np.quantile(fit.subjects["ability"].dropna(), 0.95)
    kinds = _curves(np.append(nodes.points, strongest), fit)
    log_marginal, top_success = np.empty((2, len(kinds), cells.shape[1]))
    for kind, (curves, weights) in enumerate(kinds):
        table = np.log(np.concatenate([curves[:-1], 1 - curves[:-1]])).astype(np.float32)
        for block in blocks(cells.shape[1], 1024):
            logs = table.T @ counts[:, block] + np.log(weights[:, None], dtype=np.float32)
            peak = logs.max(axis=0)
            posterior = normalised_exp(logs, axis=0)
            total = posterior.sum(axis=0)
            log_marginal[kind, block] = peak + np.log(total)
            top_success[kind, block] = curves[-1] @ posterior / total
    membership = _memberships(log_marginal)
    is_falling = np.array([floor > ceiling for floor, ceiling, _ in _KINDS] + [False])
    return Shapes(1 - (membership * top_success).sum(axis=0), membership[is_falling].sum(axis=0))


def _curves(abilities: Floats, fit: Fit) -> list[tuple[Floats, Floats]]:
    """For each kind, its curves (abilities x curves) and their prior probabilities."""
    items = fit.items.dropna(subset="difficulty")
    typical = max(float(items["discrimination"].median()), 0.1)
    sd = np.sqrt(items["difficulty"].var(ddof=0) + (items["se"] ** 2).median())
    log_slope, place = (
        axis.ravel() for axis in np.meshgrid(np.linspace(-2, 2, 5), np.linspace(-3.5, 3.5, 71))
    )
    weights = np.exp(-(log_slope**2 + place**2) / 2)
    difficulty = items["difficulty"].median() + sd * place
    rise = expit(typical * np.exp(0.4 * log_slope) * (abilities[:, None] - difficulty))
    kinds = [(floor + (ceiling - floor) * rise, weights) for floor, ceiling, _ in _KINDS]
    levels = np.linspace(0.01, 0.99, 50)
    kinds.append((np.broadcast_to(levels, (len(abilities), len(levels))), np.ones(len(levels))))
    return [(curves.clip(1e-3, 1 - 1e-3), weights / weights.sum()) for curves, weights in kinds]


def _memberships(log_marginal: Floats) -> Floats:
    """Each item's probability of each kind (kinds x items), with the kinds' shares found by EM."""
    prior = np.array([share for *_, share in _KINDS] + [_FLAT_SHARE])
    marginal, shares = np.exp(log_marginal - logsumexp(log_marginal, axis=0)), prior
    for _ in range(200):
        shares = shares * (marginal @ (1 / (shares @ marginal))) + _PRIOR_ITEMS * prior
        shares /= shares.sum()
    membership: Floats = shares[:, None] * marginal / (shares @ marginal)
    return membership
