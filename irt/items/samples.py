"""Example items, from the hardest to the easiest, with who solves each.

An item's solve rate is the share of all attempts on it that pass. Where responses are scores, it is
their mean, as a share of the way from the worst possible score to the best.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Floats
from irt.data import ResponseMatrix, cells_of
from irt.data.suite import item_scales
from irt.errors import IrtError
from irt.models import Fit
from irt.subjects.standings import standings

# An item's cost is its distance from a target solve rate, plus these penalties.
_NO_TEXT = 0.06  # for an item whose text the matrix does not hold
_NO_TEXT_AMONG_PLENTY = 1000  # in place of that, if plenty of items do have text
_RUN_BY_FEW = 0.06  # for an item that nobody ran, down to 0 for the one that most did
_RATE_TAKEN = 1  # for an item with the same solve rate as one that is already chosen
_TIE_BREAK = 1e-6  # times a random number from 0 to 1

_PLENTY = 3  # Plenty is so many items with text for each example that is asked for.
_WEIGHT_AT_ENDS = 100  # on the distance, so that the hardest and the easiest rates are met exactly


class SampledItem(NamedTuple):
    """An example item. The lists hold subjects' ids, strongest first.

    Attributes:
        item: Its id.
        solve_rate: Its solve rate.
        solved_by, partly_solved_by, failed_by: Who passed every trial, some, and none. On scores,
            who is in the best, the middle and the worst third of the scale.
    """

    item: str
    solve_rate: float
    solved_by: list[str]
    partly_solved_by: list[str]
    failed_by: list[str]


def sample_items(
    matrix: ResponseMatrix, n: int, seed: int, fit: Fit | None = None
) -> list[SampledItem]:
    """Pick `n` items spread evenly over the range of solve rates, lowest rate first.

    Items with text, and those that most subjects ran, are preferred. `seed` breaks ties. An item
    that nobody ran is never picked, so there may be fewer than `n`. The matrix's `fit` saves
    making one to order the subjects.
    """
    if n < 1 or seed < 0:
        raise IrtError(
            f"Cannot sample {n} items with seed {seed}. Ask for 1 or more, with a seed from 0."
        )
    cells = cells_of(matrix)
    n_run = int(np.count_nonzero(cells.subjects_per_item))
    chosen = _spread_over_rates(cells.solve_rate, _penalties(matrix, n, seed), min(n, n_run))

    ranks = standings(matrix, fit)["rank"].to_numpy()
    picked = cells.take(np.isin(cells.item, chosen))
    scales = item_scales(matrix.items.iloc[chosen], matrix.benchmark)
    samples = []
    for position in chosen:
        item = matrix.items.index[position]
        on_item = np.flatnonzero(picked.item == position)
        on_item = on_item[np.argsort(ranks[picked.subject[on_item]], kind="stable")]
        subjects = matrix.subjects.index[picked.subject[on_item]]
        levels = scales[item].levels(picked.means[on_item])
        good, middling, bad = (list(subjects[levels == level]) for level in range(3))
        samples.append(SampledItem(item, float(cells.solve_rate[position]), good, middling, bad))
    return samples


def _penalties(matrix: ResponseMatrix, n: int, seed: int) -> Floats:
    """Return how poor an example each item is, in units of solve rate."""
    items = matrix.items
    n_subjects = cells_of(matrix).subjects_per_item
    has_text = items["text"].notna().to_numpy() if "text" in items else np.ones(len(items), bool)
    has_plenty = np.count_nonzero(has_text & (n_subjects > 0)) >= _PLENTY * n
    for_text = np.where(has_text, 0, _NO_TEXT_AMONG_PLENTY if has_plenty else _NO_TEXT)
    for_coverage = _RUN_BY_FEW * (1 - n_subjects / n_subjects.max())
    noise = _TIE_BREAK * np.random.default_rng(seed).random(len(items))
    return np.asarray(for_text + for_coverage + noise)


def _spread_over_rates(rates: Floats, penalties: Floats, n: int) -> list[int]:
    """Take the cheapest item for each of `n` evenly spaced rates, and return them in order of rate.

    An item costs its distance from the rate, plus its penalty, plus 1 for each chosen item that has
    the same rate. The highest and the lowest rate are filled first, and there the distance counts
    100 times. If `n` is 1, the one rate is midway between those two.
    """
    lowest = np.nanmin(rates)
    highest = np.nanmax(rates)
    ends = [highest, lowest] if n > 1 else [(lowest + highest) / 2]
    between = np.linspace(lowest, highest, n)[1:-1]
    targets = [(rate, _WEIGHT_AT_ENDS) for rate in ends] + [(rate, 1) for rate in between]

    penalties = penalties.copy()
    chosen = []
    for target, weight in targets:
        item = int(np.nanargmin(weight * np.abs(rates - target) + penalties))
        chosen.append(item)
        penalties[rates == rates[item]] += _RATE_TAKEN
        penalties[item] = np.nan  # It cannot be chosen again.
    return sorted(chosen, key=lambda item: rates[item])
