"""Score tests for a richer model, from what an iteration has already worked out."""

import numpy as np

from irt.arrays import Floats
from irt.models.em.item_posterior import ItemUpdate
from irt.models.families import Family
from irt.models.logistic import FAIL, PASS
from irt.models.options import Specification

# Far past any usual level, since subjects are not independent and the advice should be safe.
_CLEAR_Z = 5.0
_LEAST_ITEMS = 30
_SIGNS = {
    "2pl": "Items differ in how sharply they separate subjects",
    "3pl": "Hard items have flatter curves than easy ones, as when subjects guess",
    "4pl": "Easy items have flatter curves than hard ones, as when strong subjects slip",
}


def better_model(
    specification: Specification, update: ItemUpdate, counts: Floats, points: Floats, family: Family
) -> str | None:
    """The model that these responses clearly call for in place of `rasch` or `2pl`, if any."""
    if counts.shape[2] < _LEAST_ITEMS:
        return None
    if specification.common_slope:
        return (
            "2pl" if _z(_slope_variance_scores(update, counts, points, family)) > _CLEAR_Z else None
        )
    if specification.is_2pl and abs(z := _z(_correlation_scores(update))) > _CLEAR_Z:
        return "3pl" if z < 0 else "4pl"
    return None


def misfit_advice(model: str, better: str) -> str:
    return (
        f"{_SIGNS[better]}. So the {better} probably fits better, and the {model}'s abilities may "
        "be off by more than their intervals. To compare the two, run irt validate."
    )


def _correlation_scores(update: ItemUpdate) -> Floats:
    """Each item's score for a correlation of log slope and difficulty in the prior.

    A 2PL absorbs a floor by flattening its hard items, and a ceiling by flattening its easy ones.
    The score is E[z_slope z_difficulty], less what the prior's own scores explain of it.
    """
    first, second = update.moments
    own = np.vstack([first, second]).T.astype(float)
    own -= own.mean(axis=0)
    slopes = np.linalg.lstsq(own.T @ own, own.T @ update.cross_moment)[0]
    return np.asarray(update.cross_moment - own @ slopes)


def _slope_variance_scores(
    update: ItemUpdate, counts: Floats, points: Floats, family: Family
) -> Floats:
    """Each item's score for a variance of slopes: u^2 - I, with u the score of its own slope."""
    residual, weight = family.score(counts, update.log_curves[PASS] - update.log_curves[FAIL])
    centred = points[:, None] - points @ weight / (weight.sum(axis=0) + 1e-9)
    return np.asarray((residual * centred).sum(axis=0) ** 2 - (weight * centred**2).sum(axis=0))


def _z(scores: Floats) -> float:
    return float(scores.mean() / (scores.std() + 1e-9) * np.sqrt(len(scores)))
