"""The stages in which the default fit builds its model up.

    1. The 2PL, or the curve that the model names, without groups. Choices imply a floor.
    2. For the model `auto`: a floor, a ceiling or both. Each that the responses hint at is fitted
       on trial, and kept if it clearly raises the objective.
    3. The group effects, if items have groups.

Asymptotes take many iterations to learn, and a few thousand items tell enough of them. So with many
more, stages 1 and 2 run on a sample of the items, the pilot, whose prior then serves for all.
Subjects that would mislead it are left out of the pilot (see `misleading.py`).
"""

from functools import partial

import numpy as np

from irt.models.em.asymptotes import corner, first_size, is_credible, worth_a_trial
from irt.models.em.grouped import GroupedFit
from irt.models.em.iteration import FitInProgress
from irt.models.em.misleading import without_misleading
from irt.models.em.sample import Sample
from irt.models.em.start import Start, rough_start, with_asymptotes
from irt.models.logistic import DIFFICULTY, GUESS
from irt.models.options import SPECIFICATIONS, Specification

MAX_ITERATIONS = 500  # of the last stage

# A stage that only leads to another stops at this tolerance, or after so many iterations.
_ROUGH_TOLERANCE = 0.5
_MOST_ROUGH_ITERATIONS = 10
_MOST_TRIAL_ITERATIONS = 100  # An asymptote that has not settled by then is left out.
_LARGE_ASYMPTOTE = 0.1

# Gains in the objective F, which is a log-likelihood.
_CLEAR_GAIN = 3.0  # A needless asymptote gains so much in about one matrix of a hundred.
_DECISIVE_GAIN = 30.0  # A rough fit is seldom so far below its end.


def settled_fit(sample: Sample, specification: Specification, tolerance: float) -> FitInProgress:
    """Go through the stages, and stop the last within `tolerance` standard errors of its end."""
    if specification.learns_asymptotes or specification.asymptotes:
        fit = _with_curve_learnt(sample, specification, tolerance)
    else:
        fit = FitInProgress(sample, rough_start(sample, specification))
    if sample.patterns:
        _iterate_roughly(fit, tolerance)
        fit = GroupedFit(fit, sample.patterns)
    fit.iterate_to(tolerance, MAX_ITERATIONS)
    return fit


def _with_curve_learnt(
    sample: Sample, specification: Specification, tolerance: float
) -> FitInProgress:
    """Make stages 1 and 2, on a pilot if there is one."""
    pilot = sample.pilot()
    if pilot is None:
        fit = FitInProgress(sample, _first_start(sample, specification))
        _iterate_roughly(fit, tolerance)
        pilot = without_misleading(fit)
    if pilot:
        return _after_pilot(sample, settled_fit(pilot, specification, tolerance))
    return _with_asymptotes_shown(fit, tolerance) if specification.learns_asymptotes else fit


def _first_start(sample: Sample, specification: Specification) -> Start:
    """Start with the asymptotes that the model names, or with the floor that choices imply."""
    asymptotes = specification.asymptotes
    if specification.learns_asymptotes and sample.chance is not None:
        asymptotes = (GUESS,)
    plain = rough_start(sample, specification)
    if not asymptotes:
        return plain
    sizes = {
        kind: first_size(sample, kind, corner(sample, plain.ability, kind)) for kind in asymptotes
    }
    return rough_start(sample, specification, sizes)


def _with_asymptotes_shown(fit: FitInProgress, tolerance: float) -> FitInProgress:
    """Add asymptotes for as long as they make the fit clearly better, and it settles with them."""
    for addition in worth_a_trial(fit):
        trial = FitInProgress(fit.sample, _start_of_trial(fit, addition))
        if _is_clearly_better(trial, fit, tolerance):
            richest = _with_asymptotes_shown(trial, tolerance)
            if _settles(richest, fit, tolerance):
                return richest
    return fit


def _is_clearly_better(trial: FitInProgress, simpler: FitInProgress, tolerance: float) -> bool:
    """Compare two fits by their objectives. Only in a close case are both taken to their ends."""
    _iterate_roughly(trial, tolerance)
    if _is_pointless(trial, simpler):
        return False
    gain = trial.lower_bound() - simpler.lower_bound()
    if 0 < gain < _DECISIVE_GAIN:
        if not _settles(trial, simpler, tolerance):
            return False
        simpler.iterate_to(tolerance, _MOST_TRIAL_ITERATIONS)
        gain = trial.lower_bound() - simpler.lower_bound()
    return gain > _CLEAR_GAIN


def _settles(trial: FitInProgress, simpler: FitInProgress, tolerance: float) -> bool:
    """Take a trial to its end, and say whether it got there with the asymptotes that it added."""
    return trial.iterate_to(
        tolerance, _MOST_TRIAL_ITERATIONS, partial(_is_pointless, trial, simpler)
    )


def _is_pointless(trial: FitInProgress, simpler: FitInProgress) -> bool:
    added = trial.prior.asymptotes.keys() - simpler.prior.asymptotes.keys()
    return not all(is_credible(trial, kind) for kind in added)


def _start_of_trial(fit: FitInProgress, addition: dict[int, float]) -> Start:
    """Go on from the fit if the addition is small, and otherwise start afresh.

    A large one moves every ability and difficulty. From the old ones, it would only shrink away.
    """
    if max(addition.values()) < _LARGE_ASYMPTOTE:
        return with_asymptotes(fit.as_start(), fit.sample, addition)
    start = rough_start(fit.sample, SPECIFICATIONS["2pl"], fit.prior.asymptotes | addition)
    return start._replace(n_iterations=fit.n_iterations)


def _after_pilot(sample: Sample, pilot: FitInProgress) -> FitInProgress:
    """Start on all the items, with the prior of a pilot that has asymptotes, or else as the 2PL."""
    start = rough_start(sample, SPECIFICATIONS["2pl"])
    if not pilot.prior.asymptotes:
        return FitInProgress(sample, start)
    parameters = np.repeat(pilot.prior.mean[:, None], sample.cells.shape[1], axis=1)
    parameters[DIFFICULTY] = start.item_parameters[DIFFICULTY]
    start = pilot.as_start()._replace(item_parameters=parameters, is_prior_settled=True)
    return FitInProgress(sample, start)


def _iterate_roughly(fit: FitInProgress, tolerance: float) -> None:
    fit.iterate_to(max(_ROUGH_TOLERANCE, tolerance), _MOST_ROUGH_ITERATIONS)
