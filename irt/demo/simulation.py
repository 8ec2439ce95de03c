"""The made-up language models of the demo's two benchmarks, and how their results are drawn."""

import numpy as np

from irt.arrays import Bools, Floats
from irt.models.logistic import expit

ABILITY_OF_LLM = {
    "sim-aspen": 1.6,
    "sim-birch": 0.9,
    "sim-cedar": 0.4,
    "sim-elm": -0.2,
    "sim-fir": -0.8,
    "sim-hazel": -1.7,
}

_MEAN_OF_LOG_DISCRIMINATION = 0.4
_SD_OF_LOG_DISCRIMINATION = 0.3
_DISCRIMINATION_IF_INVERTED = -4
_LOGIT_OF_CERTAINTY = 20


def draw_passes(
    ability: Floats, difficulty: Floats, n_planted: int, random: np.random.Generator
) -> Bools:
    """Draw whether each subject passes each item, by the two-parameter logistic model.

        P(s passes i) = expit(a_i (ability_si - difficulty_i)),   log a_i ~ N(0.4, 0.3^2)

    Bad items are planted at random, for `irt audit` to find, `n_planted` of each kind:
    - inverted, which the weak pass and the strong fail: P = expit(-4 x the mean ability of s);
    - broken, which nobody passes;
    - trivial, which everybody passes.

    Args:
        ability: Subjects x items, or subjects x 1 if each subject is as able on every item.
        difficulty: A value for each item.
    """
    n_items = len(difficulty)
    discrimination = random.lognormal(
        _MEAN_OF_LOG_DISCRIMINATION, _SD_OF_LOG_DISCRIMINATION, n_items
    )
    logits = discrimination * (ability - difficulty)

    inverted, broken, trivial = random.choice(n_items, (3, n_planted), replace=False)
    logits[:, inverted] = _DISCRIMINATION_IF_INVERTED * ability.mean(axis=1, keepdims=True)
    logits[:, broken] = -_LOGIT_OF_CERTAINTY
    logits[:, trivial] = _LOGIT_OF_CERTAINTY
    return random.random(logits.shape) < expit(logits)
