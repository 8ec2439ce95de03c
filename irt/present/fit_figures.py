"""The numbers behind pictures of a fit, for plots and pages alike."""

from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints
from irt.data.scales import Scale
from irt.models import Fit
from irt.text.phrases import count


class Histogram(NamedTuple):
    edges: Floats
    subjects: Ints
    items: Ints
    n_too_easy: int
    n_too_hard: int


def ability_range(fit: Fit, n: int = 81) -> Floats:
    ability = fit.subjects["ability"]
    return np.linspace(ability.min() - 1, ability.max() + 1, n)


def difficulty_histogram(fit: Fit, n_bins: int = 36) -> Histogram:
    """The few difficulties past either end are counted in the end bins.

    Items on the prior have no place, and their guesses would make one bar that flattens the rest.
    """
    ability, items = fit.subjects["ability"].dropna(), fit.items.dropna(subset="difficulty")
    measured, unplaced = items.loc[~items["on_prior"], "difficulty"], items[items["on_prior"]]
    low, high = measured.quantile([0.005, 0.995]).fillna(ability.mean())
    edges = np.linspace(min(low, ability.min()) - 0.1, max(high, ability.max()) + 0.1, n_bins + 1)
    n_easy = int((unplaced["difficulty"] < ability.mean()).sum())
    counts = (np.histogram(v, edges)[0] for v in (ability, measured.clip(edges[0], edges[-1])))
    return Histogram(edges, next(counts), next(counts), n_easy, len(unplaced) - n_easy)


def unplaced_in_words(histogram: Histogram, scale: Scale) -> str:
    counts = (histogram.n_too_easy, scale.words.best), (histogram.n_too_hard, scale.words.worst)
    parts = [f"{count(n, 'item')} {words}" for n, words in counts if n]
    return f"Not drawn, since the data cannot place them: {' and '.join(parts)}." if parts else ""
