"""The numbers behind pictures of a fit, for plots and pages alike."""

from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints
from irt.models import Fit


class Histogram(NamedTuple):
    edges: Floats
    subjects: Ints
    items: Ints
    constant_items: Ints


def ability_range(fit: Fit, n: int = 81) -> Floats:
    ability = fit.subjects["ability"]
    return np.linspace(ability.min() - 1, ability.max() + 1, n)


def difficulty_histogram(fit: Fit, n_bins: int = 36) -> Histogram:
    """The few difficulties past either end are counted in the end bins."""
    ability, items = fit.subjects["ability"].dropna(), fit.items.dropna(subset="difficulty")
    low, high = items["difficulty"].quantile([0.005, 0.995])
    edges = np.linspace(min(low, ability.min()) - 0.1, max(high, ability.max()) + 0.1, n_bins + 1)
    difficulty = items["difficulty"].clip(edges[0], edges[-1])
    return Histogram(
        edges,
        *(np.histogram(v, edges)[0] for v in (ability, difficulty, difficulty[items["on_prior"]])),
    )
