"""Fix the axes of a fit with several dimensions.

A skill is a subject's ability on one dimension, and a loading is an item's slope on it. The logit
of a pass holds sum_d skill_d x loading_d, which stays the same if the skills and the loadings are
rotated together. So the likelihood leaves the axes free, and they must be chosen.
"""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from irt.arrays import Floats

# The search has several random starts. A single one can stall at a stationary point, as where all
# items load on one dimension, and a second sets half of them against the other half.
_N_STARTS = 8
_MOST_ITERATIONS = 300
_TOLERANCE = 1e-6


def aligned_means(skills: Floats, loadings: Floats) -> tuple[Floats, Floats]:
    """Return the means of both over the draws, with each draw first turned to match the first.

    `skills` is draws x subjects x dimensions, and `loadings` draws x items x dimensions.
    """
    rotations = np.array([orthogonal_procrustes(draw, skills[0])[0] for draw in skills])
    return (skills @ rotations).mean(axis=0), (loadings @ rotations).mean(axis=0)


def varimax(loadings: Floats) -> Floats:
    """Return the rotation R under which each item loads mostly on one dimension.

    It maximises the sum over the dimensions of the variance of the squares of loadings @ R, where
    `loadings` is items x dimensions. The best of 8 local searches is taken. Signs and order are
    then fixed, so that every run agrees.
    """
    n_dimensions = loadings.shape[1]
    normals = np.random.default_rng(0).normal(size=(_N_STARTS, n_dimensions, n_dimensions))
    rotations = _climb(loadings, np.linalg.qr(normals).Q)
    criteria = [((loadings @ rotation) ** 2).var(axis=0).sum() for rotation in rotations]
    return _with_fixed_signs_and_order(rotations[int(np.argmax(criteria))], loadings)


def _climb(loadings: Floats, rotations: Floats) -> Floats:
    """Take each start up to a local maximum, each time to the rotation nearest the gradient."""
    for _ in range(_MOST_ITERATIONS):
        turned = rotations.swapaxes(1, 2) @ loadings.T  # starts x dimensions x items
        squares = turned * turned
        means = squares.mean(axis=2, keepdims=True)
        # Adding the overall mean moves no maximum, and keeps the steps from swinging to and fro.
        centred = squares - (means - means.mean(axis=1, keepdims=True))
        gradients = ((turned * centred) @ loadings).swapaxes(1, 2)
        left, _, right = np.linalg.svd(gradients)
        previous = rotations
        rotations = left @ right
        if np.abs(rotations - previous).max() < _TOLERANCE:
            break
    return rotations


def _with_fixed_signs_and_order(rotation: Floats, loadings: Floats) -> Floats:
    """Point each dimension the way of its loadings' sum, and order them by their first clear item.

    An item is clear for a dimension if it loads more on that one than on any other, and at least as
    much as the median item does there. A dimension with none is placed as if the first item were
    clear.
    """
    rotation = rotation * np.where((loadings @ rotation).sum(axis=0) < 0, -1, 1)
    turned = loadings @ rotation
    is_main = turned == turned.max(axis=1, keepdims=True)
    is_clear = is_main & (turned >= np.median(turned, axis=0))
    first_clear_item = is_clear.argmax(axis=0)
    return rotation[:, np.argsort(first_clear_item, kind="stable")]
