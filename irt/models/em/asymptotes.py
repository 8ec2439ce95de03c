"""Whether the responses hint at a floor or a ceiling, so that a fit with one is worth a trial.

A floor is the chance of passing by a guess, and a ceiling falls short of 1 by the chance of a slip.
These are a curve's asymptotes. There are two hints, since each sees what the other misses.

**The corners** of the sorted matrix bound them. The floor can be no higher than the share that the
weakest subjects pass of the hardest items. Nor can slips be commoner than the strongest subjects'
failures on the easiest items. A high corner may be an asymptote, or only a lack of hard items.

**Neyman's (1959) score test** finds a small asymptote, but is blind to one of a third or more,
under which no curve of the present fit comes near 0. With y a response and P its probability under
the present curve, an item's scores are the posterior means of

    floor:    sum (y - P) / (P + e)         ceiling:    sum (P - y) / (1 - P + e)

At e = 0 these are the derivatives of its log-likelihood by a small floor and by a small fall of the
ceiling. e = 0.01 keeps one fluke from deciding, and leaves the mean at 0 if the curve is right. A
curve without asymptotes mimics them in part, through the prior of its slopes and difficulties. So
what the prior's own scores explain is taken out, which leaves r_j for item j, and

    z = sum r_j / sqrt(sum r_j^2)
"""

import numpy as np

from irt.arrays import Floats
from irt.models.em.iteration import FitInProgress
from irt.models.em.prior_step import item_scores
from irt.models.em.sample import Sample
from irt.models.logistic import FAIL, GUESS, PASS, SLIP

FEWEST_ITEMS = 20  # for a sum over items to be about normal

# Which asymptotes are believed.
_LEAST_SIZE = 0.015  # A smaller one changes no estimate enough to be worth its cost.
_HIGH_FLOOR = 0.3
_SHARE_NEAR_FLOOR = 0.4
_BEST_SHARE_FOR_CEILING = 0.6

# The two hints.
_SHARE_IN_CORNER = 0.15  # of the subjects, and of the items
_HIGH_CORNER = 0.2
_HIGH_CORNER_OF_PAIR = 0.1
_FEWEST_SUBJECTS_FOR_CORNERS = 5  # Among fewer, an uneven spread of difficulties fits as well.
_HINTING_Z = 1.645  # one-sided, at 5%
_EASING = 0.01  # e

# Where a new asymptote starts.
_SHARE_OF_CORNER_AT_START = 0.9
_SMALL_START = 0.02  # A fit is slow to climb from below this.
_SMALLEST_START = 0.002


def worth_a_trial(fit: FitInProgress) -> list[dict[int, float]]:
    """Return the additions to try, in order. Each has its asymptotes, with a size to start at.

    An asymptote is hinted at if its corner is 0.2 or more, among five subjects or more, or if its z
    is over 1.645 and its corner leaves room for more than a negligible one. The one with the higher
    corner comes first.

    A floor and a ceiling together look much like flatter slopes, and then neither helps by itself.
    So after any hint the two are tried together too, if both corners are 0.1 or more.
    """
    corners = {kind: corner(fit.sample, fit.ability, kind) for kind in _possible_asymptotes(fit)}
    with_room = [kind for kind in corners if corners[kind] >= _LEAST_SIZE]
    if not with_room:
        return []
    z = _score_test(fit)
    has_corners = np.count_nonzero(fit.sample.is_counted) >= _FEWEST_SUBJECTS_FOR_CORNERS
    hinted = [
        kind
        for kind in with_room
        if z[kind] > _HINTING_Z or (has_corners and corners[kind] >= _HIGH_CORNER)
    ]
    hinted.sort(key=corners.__getitem__, reverse=True)

    sizes = {kind: first_size(fit.sample, kind, corners[kind]) for kind in with_room}
    additions = [{kind: sizes[kind]} for kind in hinted]
    if hinted and len(sizes) > 1 and min(corners.values()) >= _HIGH_CORNER_OF_PAIR:
        additions.append(sizes)
    return additions


def is_credible(fit: FitInProgress, asymptote: int) -> bool:
    """Whether an asymptote, as it has come out, is neither negligible nor a floor out of reach.

    Far above a floor, it cannot be told from hard items that anyone may happen to solve. So one
    over 0.3 needs a subject that gains under 40% of what lies above it.
    """
    size = fit.prior.asymptotes[asymptote]
    if asymptote == GUESS and size > _HIGH_FLOOR:
        gained, _ = _shares(fit.sample)
        return bool(gained.min() - size < _SHARE_NEAR_FLOOR * (1 - size))
    return size >= _LEAST_SIZE


def corner(sample: Sample, ability: Floats, asymptote: int) -> float:
    """Return what the weakest gain of the hardest items, or the strongest lose of the easiest.

    The first is for the asymptote `GUESS`, and the second for `SLIP`. Each takes 15% of the
    subjects and of the items. The items are picked by the results of the far half of the subjects,
    so that no response both picks an item and is counted on it.
    """
    outward = -ability if asymptote == GUESS else ability
    middle, edge = np.quantile(outward[sample.is_counted], [0.5, 1 - _SHARE_IN_CORNER])
    members = np.column_stack([outward >= edge, outward < middle]).astype(np.float32)
    margins = sample.statistics.family.margins(sample.statistics.counts(sample.counted(members)))
    flukes_at_edge, flukes_afar = margins[PASS if asymptote == GUESS else FAIL]
    n_at_edge, n_afar = margins.sum(axis=0)

    was_run = n_at_edge > 0
    share_afar = (flukes_afar + 0.5) / (n_afar + 1)
    is_in_corner = was_run & (share_afar <= np.quantile(share_afar[was_run], _SHARE_IN_CORNER))
    return float(flukes_at_edge[is_in_corner].sum() / n_at_edge[is_in_corner].sum())


def first_size(sample: Sample, asymptote: int, bound: float) -> float:
    """Return a size to start an asymptote at, a little within its bound.

    It is within the results of nine subjects in ten too. From beyond them, a fit can end at a poor
    peak, where all of those subjects are taken to be guessing.
    """
    gained, lost = _shares(sample)
    nearest = float(np.quantile(gained if asymptote == GUESS else lost, 0.1))
    size = max(_SHARE_OF_CORNER_AT_START * bound, _SMALL_START)
    return max(min(size, nearest), _SMALLEST_START)


def _score_test(fit: FitInProgress) -> Floats:
    """Return z for the floor, and then for the ceiling."""
    step = fit.last_item_step
    scores = fit.items.expected_sums(step.counts, step.nodes.points, _score_terms).T
    of_prior = item_scores(step.prior, step.update.moments).T
    centred = of_prior - of_prior.mean(axis=0)
    coefficients, *_ = np.linalg.lstsq(centred.T @ centred, centred.T @ scores, rcond=1e-8)
    rest = scores - of_prior @ coefficients
    return np.asarray(rest.sum(axis=0) / np.sqrt(len(rest) * rest.var(axis=0) + 1))


def _possible_asymptotes(fit: FitInProgress) -> list[int]:
    """Return the asymptotes that the fit lacks, and that its responses could show.

    A ceiling takes a subject that gains over 60%. It says what much stronger subjects would score,
    and far below it, it cannot be told from an uneven spread of difficulties.
    """
    if fit.counts.shape[-1] < FEWEST_ITEMS:
        return []
    gained, _ = _shares(fit.sample)
    possible = [GUESS, SLIP] if gained.max() > _BEST_SHARE_FOR_CEILING else [GUESS]
    return [kind for kind in possible if kind not in fit.prior.asymptotes]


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
