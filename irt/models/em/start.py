"""Where the default fit starts: a rough guess from each subject's and each item's totals."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from irt.arrays import Floats
from irt.models.em.priors import (
    CENTRE,
    GAP_HYPERPRIOR,
    HYPERPRIOR,
    LOG_SD,
    MEAN,
    ItemPrior,
)
from irt.models.em.sample import Sample
from irt.models.logistic import (
    DIFFICULTY,
    EXTRAS,
    FAIL,
    GUESS,
    LOG_SLOPE,
    PASS,
    SLIP,
    SLOPE_AND_DIFFICULTY,
    logit,
)
from irt.models.options import Specification

_FLATTENING = 0.35  # It is 1 / 1.7^2, since a logistic curve is near the normal one at z / 1.7.
_LEAST_SLOPE = 0.2
_LEAST_DIFFICULTY_SD = 0.5  # in logits
_SD_FROM_ONE_RESPONSE = 2.5  # in logits: a typical response has a variance of 0.16 = 1 / 2.5^2


class Start(NamedTuple):
    """A first guess, on the scale where abilities have mean 0 and standard deviation 1."""

    ability: Floats
    ability_sd: Floats
    prior: ItemPrior
    item_parameters: Floats  # parameters x items
    n_iterations: int = 0  # that it took to get here
    is_prior_settled: bool = False  # If so, it only follows the scale.


def rough_start(
    sample: Sample, specification: Specification, asymptotes: Mapping[int, float] | None = None
) -> Start:
    """Guess abilities and difficulties in logits, and then divide them by the abilities' sd.

    That sd, taken as at least 0.2, becomes every item's slope. A difficulty in logits is the item's
    log odds of a failure, times `_undo_flattening` of that slope^2. With grades, all logits and the
    slope are stretched by 1 + (the sum of the gaps between grades) / 4.

    `asymptotes` has the chance of a `GUESS`, and of a `SLIP`, if the curves are to have them.
    """
    asymptotes = asymptotes or {}
    statistics = sample.statistics
    ability, difficulty = _log_odds_of_totals(sample, asymptotes)
    slope = max(float(ability[sample.is_counted].std()), _LEAST_SLOPE)
    difficulty = difficulty * _undo_flattening(slope**2)

    # With ordered grades, the logit of the mean grade moves less with ability than the logit of
    # reaching any one grade does, so the guesses are stretched. Without grades the stretch is 1.
    log_gaps = statistics.family.rough_log_gaps(sample.per_item)
    stretch = 1 + float(np.exp(log_gaps).sum()) / 4
    slope *= stretch
    difficulty = difficulty * stretch
    ability = ability * stretch

    prior = _first_prior(specification, slope, difficulty, log_gaps)
    item_parameters = np.repeat(prior.mean[:, None], len(difficulty), axis=1)
    item_parameters[DIFFICULTY] = difficulty / slope
    n_responses = statistics.per_row.sum(axis=0)
    ability_sd = np.minimum(_SD_FROM_ONE_RESPONSE / prior.slope / np.sqrt(n_responses), 1)
    start = Start(ability / slope, ability_sd, prior, item_parameters)
    return with_asymptotes(start, sample, asymptotes)


def with_asymptotes(start: Start, sample: Sample, asymptotes: Mapping[int, float]) -> Start:
    """Add a floor (`GUESS`), a ceiling (`SLIP`) or both, each with its chance to start at."""
    prior = start.prior
    if GUESS in asymptotes:
        expected = None if sample.chance is None else sample.typical_guess
        prior = prior.with_floor(float(logit(np.array(asymptotes[GUESS]))), expected)
    if SLIP in asymptotes:
        prior = prior.with_ceiling(float(logit(np.array(asymptotes[SLIP]))))
    parameters = np.repeat(prior.mean[:, None], start.item_parameters.shape[1], axis=1)
    parameters[: len(start.item_parameters)] = start.item_parameters
    for kind in asymptotes:
        parameters[EXTRAS][kind] = prior.mean[EXTRAS][kind]
    return start._replace(prior=prior, item_parameters=parameters)


def _log_odds_of_totals(sample: Sample, asymptotes: Mapping[int, float]) -> tuple[Floats, Floats]:
    """Return each subject's ability, centred on 0, and each item's log odds of a failure.

    An ability is the subject's log odds of a pass, times `_undo_flattening` of the difficulties'
    variance, plus the mean difficulty of what it ran.
    """
    statistics = sample.statistics
    by_item = _without_flukes(statistics.family.margins(sample.per_item), asymptotes)
    by_subject = _without_flukes(statistics.family.margins(statistics.per_row), asymptotes)
    difficulty = np.log(by_item[FAIL] / by_item[PASS])

    for_each_statistic = [difficulty[None]] * len(statistics.matrices)
    difficulty_faced = statistics.totals(for_each_statistic)[:, 0] / statistics.per_row.sum(axis=0)
    log_odds = np.log(by_subject[PASS] / by_subject[FAIL])
    ability = log_odds * _undo_flattening(difficulty.var()) + difficulty_faced
    return ability.astype(float) - ability[sample.is_counted].mean(), difficulty


def _without_flukes(margins: Floats, asymptotes: Mapping[int, float]) -> Floats:
    """Take the expected guesses from the counts of passes, and the slips from those of failures.

    Of n responses, with a chance c of such a fluke, what is left of a count k is

        max(k - c n, 0) + sqrt(c (1 - c) n) / 4 + 1 / 2

    The last two terms keep the odds moderate where k is no more than flukes could give.
    """
    n_responses = margins.sum(axis=0)
    left = margins.copy()
    for asymptote, chance in asymptotes.items():
        outcome = PASS if asymptote == GUESS else FAIL
        noise = np.sqrt(chance * (1 - chance) * n_responses)
        left[outcome] = np.maximum(margins[outcome] - chance * n_responses, 0) + noise / 4
    return left + 0.5


def _undo_flattening(variance: "float | np.floating") -> "np.floating":
    """Return the factor that turns the log odds of a pass rate into the mean logit behind it.

    It is sqrt(1 + 0.35 variance). Averaging probabilities whose logits have this variance draws the
    log odds toward 0 by it.
    """
    factor: np.floating = np.sqrt(1 + _FLATTENING * variance)
    return factor


def _first_prior(
    specification: Specification, slope: float, difficulty: Floats, log_gaps: Floats
) -> ItemPrior:
    """Take what the totals show, and the centre of the hyperprior for all else."""
    of_gaps = np.tile(GAP_HYPERPRIOR, (len(log_gaps), 1, 1))
    hyperprior = np.concatenate([HYPERPRIOR[SLOPE_AND_DIFFICULTY], of_gaps])
    values = hyperprior[:, :, CENTRE].copy()
    values[LOG_SLOPE, MEAN] = np.log(slope)
    values[DIFFICULTY, MEAN] = difficulty.mean() / slope
    values[DIFFICULTY, LOG_SD] = np.log(max(difficulty.std(), _LEAST_DIFFICULTY_SD) / slope)
    values[EXTRAS, MEAN] = log_gaps
    return ItemPrior(values, specification.common_slope, hyperprior)
