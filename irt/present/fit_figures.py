"""The numbers behind pictures of a fit, for the plots and the report's charts alike."""

from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints
from irt.data.scales import Scale
from irt.models import Fit
from irt.text.phrases import count

_DIFFICULTY_QUANTILES = [0.005, 0.995]  # A histogram spans these, so that no outlier stretches it.
_HISTOGRAM_MARGIN = 0.1


class Histogram(NamedTuple):
    """Abilities and difficulties, counted in the same bins.

    Attributes:
        edges: The bins' edges, which are one more than the bins.
        subjects, items: How many of each lie in each bin.
        n_too_easy: The items left out since they have only the best result, and so no place.
        n_too_hard: Those left out since they have only the worst.
    """

    edges: Floats
    subjects: Ints
    items: Ints
    n_too_easy: int
    n_too_hard: int


def ability_range(fit: Fit, n: int = 81) -> Floats:
    """Return n evenly spaced abilities, from 1 below the weakest subject to 1 above the best."""
    ability = fit.subjects["ability"]
    return np.linspace(ability.min() - 1, ability.max() + 1, n)


def difficulty_histogram(fit: Fit, n_bins: int = 36) -> Histogram:
    """Count abilities and difficulties, in bins that span all abilities and 99% of difficulties.

    A difficulty past an end counts in its last bin. An item with only the best result, or only the
    worst, is left out. It is marked `on_prior`, since its estimate comes mostly from the prior.
    Such items would pile up in one tall bar, which would flatten the rest.
    """
    ability = fit.subjects["ability"].dropna()
    items = fit.items.dropna(subset="difficulty")
    measured = items.loc[~items["on_prior"], "difficulty"]

    easiest, hardest = measured.quantile(_DIFFICULTY_QUANTILES).fillna(ability.mean())
    low = min(easiest, ability.min()) - _HISTOGRAM_MARGIN
    high = max(hardest, ability.max()) + _HISTOGRAM_MARGIN
    edges = np.linspace(low, high, n_bins + 1)
    n_subjects, _ = np.histogram(ability, edges)
    n_items, _ = np.histogram(measured.clip(low, high), edges)

    n_too_easy = int((items["bound"] < 0).sum())  # The data show only that it is below a figure.
    n_too_hard = int((items["bound"] > 0).sum())
    return Histogram(edges, n_subjects, n_items, n_too_easy, n_too_hard)


def unplaced_in_words(histogram: Histogram, scale: Scale) -> str:
    """Say which items the histogram leaves out. The text is empty if it leaves out none."""
    kinds = []
    if histogram.n_too_easy:
        kinds.append(f"{count(histogram.n_too_easy, 'item')} {scale.words.best}")
    if histogram.n_too_hard:
        kinds.append(f"{count(histogram.n_too_hard, 'item')} {scale.words.worst}")
    if not kinds:
        return ""
    return f"This leaves out {' and '.join(kinds)}, whose difficulty cannot be measured."
