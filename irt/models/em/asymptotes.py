"""Whether the responses show a floor or a ceiling, and how a fit takes one on.

A floor is the chance of passing by a guess, and a ceiling falls short of 1 by the chance of a slip.
The test for each is Neyman's (1959) score test. With y a response and P its probability under the
present curve, an item's scores are the posterior means of

    floor:    sum (y - P) / (P + e)         ceiling:    sum (P - y) / (1 - P + e)

At e = 0 these are the derivatives of its log-likelihood by a small floor and by a small fall of the
ceiling. e = 0.01 keeps one fluke from deciding, and leaves the mean at 0 if the curve is right. A
curve without asymptotes mimics them in part, through the prior of its slopes and difficulties. So
what the prior's own scores explain is taken out, which leaves r_j for item j, and

    z = sum r_j / sqrt(sum r_j^2),   size = sum r_j / sum r_j^2
"""

import numpy as np

from irt.arrays import Bools, Floats
from irt.models.em.iteration import FitInProgress
from irt.models.em.prior_step import item_scores
from irt.models.em.sample import Sample
from irt.models.em.start import Start
from irt.models.logistic import DIFFICULTY, EXTRAS, GUESS, SLIP, expit, logit

_CLEAR_Z = 2.33  # one-sided, at 1%
_LEAST_SIZE = 0.015  # A smaller asymptote changes no estimate enough to be worth its cost.
_EASING = 0.01  # e
_BEST_SHARE_FOR_CEILING = 0.6
_SMALLEST_START = 0.002
FEWEST_ITEMS = 20  # for a sum over items to be about normal
_FIRST_SIZES = (0.02, 0.2)  # A new asymptote starts at its estimated size, within these.


def evidence(fit: FitInProgress) -> tuple[Floats, Floats]:
    """Return z and the size, each for the floor and then for the ceiling."""
    step = fit.last_item_step
    counts = step.counts
    is_backward = _backward_subjects(fit)
    if is_backward.any():
        weights = step.nodes.weights(fit.ability) * is_backward[:, None]
        counts = counts - fit.statistics.counts(weights)
    scores = fit.items.expected_sums(counts, step.nodes.points, _score_terms).T
    of_prior = item_scores(step.prior, step.update.moments).T
    centred = of_prior - of_prior.mean(axis=0)
    coefficients, *_ = np.linalg.lstsq(centred.T @ centred, centred.T @ scores, rcond=1e-8)
    rest = scores - of_prior @ coefficients
    information = len(rest) * rest.var(axis=0) + 1
    return rest.sum(axis=0) / np.sqrt(information), rest.sum(axis=0) / information


def possible_asymptotes(fit: FitInProgress) -> list[int]:
    """Return the asymptotes that the fit lacks, and that its responses could show.

    A ceiling takes a subject that gains over 60%. It says what much stronger subjects would score,
    and far below it, it cannot be told from an uneven spread of difficulties.
    """
    if fit.counts.shape[-1] < FEWEST_ITEMS:
        return []
    asymptotes = [] if fit.prior.has_floor else [GUESS]
    gained, _ = _shares(fit.sample)
    if gained.max() > _BEST_SHARE_FOR_CEILING:
        asymptotes.append(SLIP)
    return asymptotes


def most_lacking(fit: FitInProgress, candidates: list[int]) -> tuple[int, float] | None:
    """Return the candidate that the fit most clearly lacks, and a size for it to start at.

    It is None unless its z is over 2.33, and its size at least half of a negligible one.
    """
    z, size = evidence(fit)
    asymptote = max(candidates, key=lambda candidate: z[candidate])
    if z[asymptote] <= _CLEAR_Z or size[asymptote] < _LEAST_SIZE / 2:
        return None
    return asymptote, float(np.clip(size[asymptote], *_FIRST_SIZES))


def is_negligible(fit: FitInProgress, asymptote: int) -> bool:
    """Whether the typical item's floor, or chance of a slip, has come out under 0.015."""
    return bool(expit(fit.prior.mean[EXTRAS][asymptote]) < _LEAST_SIZE)


def with_asymptote(start: Start, sample: Sample, asymptote: int, size: float) -> Start:
    """Add a floor (`GUESS`) or a ceiling (`SLIP`) of this size, unless the items' choices give it.

    It starts within the results of nine subjects in ten. From beyond them, a fit can end at a poor
    peak, where all of those subjects are taken to be guessing.
    """
    gained, lost = _shares(sample)
    nearest = float(np.quantile(gained if asymptote == GUESS else lost, 0.1))
    size = max(min(size, nearest), _SMALLEST_START)
    if asymptote == SLIP:
        prior = start.prior.with_ceiling(float(logit(np.array(size))))
    elif sample.chance is None:
        prior = start.prior.with_floor(float(logit(np.array(size))))
    else:
        prior = start.prior.with_floor_near(sample.typical_guess)
    parameters = np.repeat(prior.mean[:, None], start.item_parameters.shape[1], axis=1)
    is_kept = np.arange(len(start.item_parameters)) != EXTRAS.start + asymptote
    parameters[: len(is_kept)][is_kept] = start.item_parameters[is_kept]
    return start._replace(prior=prior, item_parameters=parameters)


def _backward_subjects(fit: FitInProgress) -> Bools:
    """Mark the subjects that clearly pass harder items than they fail, as if graded upside down.

    No rising curve explains such a run, so it is no evidence of guesses or slips. With g passes and
    l failures, whose difficulties sum to G and L and have the sd s, it is clear if

        (G / g - L / l) / (s sqrt(1 / g + 1 / l)) > 2.33
    """
    difficulty = fit.last_item_step.means[DIFFICULTY].astype(np.float32)
    zeros = np.zeros_like(difficulty)
    of_passes, of_failures = fit.statistics.totals(
        [np.array([difficulty, zeros]), np.array([zeros, difficulty])]
    ).T
    passes, failures = fit.statistics.family.margins(fit.statistics.per_row)
    # Both sides are multiplied by g l, which may be 0.
    error = difficulty.std() * np.sqrt(passes * failures * (passes + failures))
    return np.asarray(of_passes * failures - of_failures * passes > _CLEAR_Z * error)


def _shares(sample: Sample) -> Floats:
    """Return the shares of the scale that each subject that counts has gained and has lost."""
    margins = sample.statistics.family.margins(sample.statistics.per_row)[:, sample.is_counted]
    return np.asarray(margins / margins.sum(axis=0))


def _score_terms(passes: Floats, fails: Floats) -> Floats:
    """Return what a pass and a failure add to each score (asymptotes x outcomes x ...)."""
    residuals = np.array([fails, -passes])
    terms = np.empty((2, *residuals.shape), residuals.dtype)
    terms[GUESS] = residuals / (passes + _EASING)
    terms[SLIP] = -residuals / (fails + _EASING)
    return terms
