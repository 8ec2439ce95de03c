"""How noisy the responses are. It is learnt from rough fits of the 2PL, before the fit proper.

A cell is the trials of one subject on one item. Two numbers describe the noise:

    dispersion    A score with the mean m has the variance dispersion x m (1 - m). For passes and
                  failures it is 1.
    correlation   That between the trials of one cell, beyond what the model explains. It is 0 if
                  trials are independent, and 1 if they are copies.
"""

import math
from typing import NamedTuple

import numpy as np

from irt.arrays import Bools, Ints, sum_by
from irt.data import Cells
from irt.models.design import has_groups
from irt.models.em.iteration import FitInProgress
from irt.models.em.sample import Sample
from irt.models.em.stages import settled_fit
from irt.models.em.summary import raw_estimates
from irt.models.families import PASS_FAIL, Continuous, Family
from irt.models.families.pass_fail import trial_weights
from irt.models.logistic import FAIL, PASS, expit
from irt.models.options import SPECIFICATIONS
from irt.models.prediction import Predictor
from irt.models.sufficient_statistics import SufficientStatistics

_ROUGH_MODEL = SPECIFICATIONS["2pl"]
_ROUGH_TOLERANCE = 1.0  # in standard errors

_FIRST_CORRELATION = 0.5  # midway between independent trials and copies
_CELLS_FOR_CORRELATION = 100_000

_CELLS_FOR_DISPERSION = 60_000
_FEWEST_SAMPLED_ITEMS = 100
_FEWEST_SAMPLED_PER_SUBJECT = 50
_LEAST_DISPERSION = 1e-3  # Below it, sums in single precision would lose the residuals.
_TYPICAL_DISPERSION = 0.25  # that of one imagined response, which steadies a very small matrix
_MOST_ROUNDS = 12
_SETTLED = 0.03  # A relative change of this much moves a standard error by half as much.


class Noise(NamedTuple):
    """The responses' family, which holds their dispersion, and the correlation between trials."""

    family: Family
    correlation: float


def learn_noise(cells: Cells, group_of_item: Ints | None) -> Noise:
    """Choose the family, or likelihood, that suits the responses, and learn their noise.

    For passes and failures, only the correlation is learnt. Without repeated trials it is 0.
    """
    if not cells.is_binary:
        return _noise_of_scores(*_sample(cells, group_of_item))
    if not cells.repeated:
        return Noise(PASS_FAIL, 0.0)
    fit = _rough_fit(cells, group_of_item, Noise(PASS_FAIL, _FIRST_CORRELATION))
    return Noise(PASS_FAIL, _trial_correlation(cells, raw_estimates(fit).predictor, PASS_FAIL))


def _rough_fit(cells: Cells, group_of_item: Ints | None, noise: Noise) -> FitInProgress:
    statistics = SufficientStatistics.of(cells, noise.family, noise.correlation)
    sample = Sample(cells, statistics, group_of_item, noise.correlation)
    return settled_fit(sample, _ROUGH_MODEL, _ROUGH_TOLERANCE)


def _noise_of_scores(cells: Cells, group_of_item: Ints | None) -> Noise:
    """Fit under a guess at the noise, and estimate the noise from that fit, for up to 12 rounds.

    It stops once the log dispersion and the correlation each change by less than 0.03.
    """
    dispersion = _first_dispersion(cells)
    correlation = _FIRST_CORRELATION if cells.repeated else 0.0
    for _ in range(_MOST_ROUNDS):
        fit = _rough_fit(cells, group_of_item, Noise(Continuous(dispersion), correlation))
        weights = trial_weights(cells, correlation) * fit.sample.is_counted[cells.subject]
        n_responses = float((cells.trials * weights).sum(dtype=float))
        new_dispersion = _pearson_dispersion(fit, n_responses)
        new_correlation = correlation
        if cells.repeated:
            predictor = raw_estimates(fit).predictor
            new_correlation = _trial_correlation(cells, predictor, Continuous(new_dispersion))

        change = max(abs(math.log(new_dispersion / dispersion)), abs(new_correlation - correlation))
        dispersion = new_dispersion
        correlation = new_correlation
        if change < _SETTLED:
            break
    return Noise(Continuous(dispersion), correlation)


def _trial_correlation(cells: Cells, predictor: Predictor, family: Family) -> float:
    """Return 1 - the variance seen within cells / the family's variance of a response.

    Both are summed over the cells with several trials, or an even sample of them. The result is
    kept from 0 to 1.
    """
    repeated = np.flatnonzero(cells.trials > 1)
    sample = cells.take(repeated[:: 1 + len(repeated) // _CELLS_FOR_CORRELATION])
    seen = (sample.scatter / (sample.trials - 1)).sum()
    expected = family.variance(predictor.cells(sample.subject, sample.item)).sum()
    return float(np.clip(1 - seen / expected, 0, 1))


def _pearson_dispersion(fit: FitInProgress, n_responses: float) -> float:
    """Return (N R + 0.25) / (N - k + 1), where R = sum (y - m)^2 / sum m (1 - m).

    That is Pearson's estimate over the N responses y with means m, and one imagined response.
    Correlated trials count for less in N and in the sums. k counts the item parameters that the
    data determine: each adds 1 - its posterior variance / its prior variance. Abilities need no
    count, since the sums are averaged over their posteriors. N - k is taken as at least 0, and the
    result is kept from 0.001 to 1.
    """
    counts = fit.last_item_step.counts
    update = fit.last_item_step.update
    mean = expit(update.log_curves[PASS] - update.log_curves[FAIL]).astype(float)
    squared = (counts * fit.statistics.family.of_means.squared_residuals(mean)).sum()
    squared -= fit.statistics.interior.sum(dtype=float)
    variance = (counts.sum(axis=0) * mean * (1 - mean)).sum()

    degrees_of_freedom = max(n_responses - fit.last_item_step.n_determined, 0)
    dispersion = (n_responses * squared / variance + _TYPICAL_DISPERSION) / (degrees_of_freedom + 1)
    return float(np.clip(dispersion, _LEAST_DISPERSION, 1))


def _first_dispersion(cells: Cells) -> float:
    """Return sum (y - m)^2 / sum m (1 - m) over the cells' means y, kept from 0.001 to 1.

    m is the item's mean plus the subject's lead, which is how far on average it scores above the
    means of the items that it ran. m is kept from 0.01 to 0.99.
    """
    item_mean = cells.solve_rate[cells.item]
    lead = sum_by(cells.subject, cells.shape[0], cells.means - item_mean) / cells.items_per_subject
    mean = np.clip(item_mean + lead[cells.subject], 0.01, 0.99)
    dispersion = ((cells.means - mean) ** 2).sum() / (mean * (1 - mean)).sum()
    return float(np.clip(dispersion, _LEAST_DISPERSION, 1))


def _sample(cells: Cells, group_of_item: Ints | None) -> tuple[Cells, Ints | None]:
    """Cut a matrix of over 60,000 cells down to some of its items, as `_sample_items` chooses.

    If that leaves out any, and yet keeps over 120,000 cells, the subjects are thinned evenly too.
    """
    if len(cells) <= _CELLS_FOR_DISPERSION:
        return cells, group_of_item
    groups = np.arange(cells.shape[1]) if group_of_item is None else group_of_item
    is_sampled = _sample_items(cells, groups)
    sample = cells.take(np.flatnonzero(is_sampled[cells.item]))

    stride = math.ceil(len(sample) / (2 * _CELLS_FOR_DISPERSION))
    if stride > 1 and not is_sampled.all():
        sample = sample.take(sample.subject % stride == 0)

    has_item = sample.subjects_per_item > 0
    groups = groups[has_item]
    sample = sample.restricted(sample.items_per_subject > 0, has_item)
    return sample, groups if has_groups(groups) else None


def _sample_items(cells: Cells, group_of_item: Ints) -> Bools:
    """Mark a random share of the items, in whole groups, and from at least two groups.

    The share is that which holds about 60,000 cells, or 100 items if that is more. All are marked
    if it would leave the average subject fewer than 50 cells.
    """
    n_subjects, n_items = cells.shape
    share = max(_CELLS_FOR_DISPERSION / len(cells), _FEWEST_SAMPLED_ITEMS / n_items)
    if len(cells) * share < _FEWEST_SAMPLED_PER_SUBJECT * n_subjects:
        return np.ones(n_items, bool)  # Subjects with few responses would be left with hardly any.
    turn_of_item = np.random.default_rng(0).permutation(group_of_item.max() + 1)[group_of_item]
    second_turn = np.unique(turn_of_item)[1]
    return np.asarray(turn_of_item <= max(np.quantile(turn_of_item, min(share, 1)), second_turn))
