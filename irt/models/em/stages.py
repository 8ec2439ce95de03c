"""The stages of the default fit, each of which starts where a simpler one ended.

    1. The 2PL, or the curve that the model names, without groups. Choices imply a floor.
    2. For the model `auto`: a floor, a ceiling or both, where the responses show them.
    3. The group effects, if items have groups.

Asymptotes take many iterations to learn, and a few thousand items tell enough of them. So with many
more, stages 1 and 2 run on a sample of the items, the pilot, whose prior then serves for all.
Where many subjects copy another, the pilot is without them (see `copies.py`).
"""

from functools import partial

import numpy as np

from irt.models.em.asymptotes import (
    is_negligible,
    most_lacking,
    possible_asymptotes,
    with_asymptote,
)
from irt.models.em.copies import without_copies
from irt.models.em.grouped import GroupedFit
from irt.models.em.iteration import FitInProgress
from irt.models.em.sample import Sample
from irt.models.em.start import Start, rough_start
from irt.models.logistic import DIFFICULTY, GUESS, SLIP
from irt.models.options import SPECIFICATIONS, Specification

MAX_ITERATIONS = 500  # of the last stage

# A stage that only leads to another stops at this tolerance, or after so many iterations.
_ROUGH_TOLERANCE = 0.5
_MOST_ROUGH_ITERATIONS = 10
_MOST_TRIAL_ITERATIONS = 100  # An asymptote that has not settled by then is left out.
_FIRST_SIZES = {GUESS: 0.1, SLIP: 0.03}  # where the asymptotes of a named model start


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
        pilot = without_copies(fit)
    if pilot:
        return _after_pilot(sample, settled_fit(pilot, specification, tolerance))
    return _with_asymptotes_shown(fit, tolerance) if specification.learns_asymptotes else fit


def _first_start(sample: Sample, specification: Specification) -> Start:
    asymptotes = specification.asymptotes
    if specification.learns_asymptotes and sample.chance is not None:
        asymptotes = (GUESS,)
    start = rough_start(sample, specification)
    for asymptote in asymptotes:
        start = with_asymptote(start, sample, asymptote, _FIRST_SIZES[asymptote])
    return start


def _with_asymptotes_shown(fit: FitInProgress, tolerance: float) -> FitInProgress:
    """Add each asymptote that the fit clearly lacks, and take it back if it comes to nothing."""
    candidates = possible_asymptotes(fit)
    fits = [fit]
    added = []
    while candidates:
        lacking = most_lacking(fit, candidates)
        if lacking is None:
            break
        asymptote, size = lacking
        candidates.remove(asymptote)
        fit = FitInProgress(fit.sample, with_asymptote(fit.as_start(), fit.sample, asymptote, size))
        _iterate_roughly(fit, tolerance)
        fits.append(fit)
        added.append(asymptote)

    for asymptote in reversed(added):
        has_vanished = partial(is_negligible, fits[-1], asymptote)
        if fits[-1].iterate_to(tolerance, _MOST_TRIAL_ITERATIONS, has_vanished):
            break
        fits.pop()
    return fits[-1]


def _after_pilot(sample: Sample, pilot: FitInProgress) -> FitInProgress:
    """Start on all the items, with the prior of a pilot that has asymptotes, or else as the 2PL."""
    start = rough_start(sample, SPECIFICATIONS["2pl"])
    if not (pilot.prior.has_floor or pilot.prior.has_ceiling):
        return FitInProgress(sample, start)
    parameters = np.repeat(pilot.prior.mean[:, None], sample.cells.shape[1], axis=1)
    parameters[DIFFICULTY] = start.item_parameters[DIFFICULTY]
    start = pilot.as_start()._replace(item_parameters=parameters, is_prior_settled=True)
    return FitInProgress(sample, start)


def _iterate_roughly(fit: FitInProgress, tolerance: float) -> None:
    fit.iterate_to(max(_ROUGH_TOLERANCE, tolerance), _MOST_ROUGH_ITERATIONS)
