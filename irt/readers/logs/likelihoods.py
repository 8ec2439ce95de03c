"""A model's choice and its confidence, from the log-likelihood that it gave to each choice."""

import math
from collections.abc import Collection, Sequence

from irt.data.columns import CONFIDENCE, KEY_PROBABILITY


def likeliest(scores: Sequence[float]) -> int:
    """Return the index of the highest score. Of equal ones it is the first, as in the harnesses."""
    return scores.index(max(scores))


def confidence_columns(
    likelihoods: Sequence[float], chosen: int, right: Collection[int]
) -> dict[str, float]:
    """Return the probabilities of the `chosen` choice and, if any are known, of the `right` ones.

        p_i = exp(l_i) / sum_j exp(l_j)

    So the model's probability is shared out among the choices alone. There are no columns if a
    log-likelihood is NaN, or if none is finite.
    """
    highest = max(likelihoods)
    weights = [math.exp(likelihood - highest) for likelihood in likelihoods]
    total = sum(weights)
    if math.isnan(total):
        return {}
    columns = {CONFIDENCE: weights[chosen] / total}
    if right:
        columns[KEY_PROBABILITY] = sum(weights[index] for index in right) / total
    return columns
