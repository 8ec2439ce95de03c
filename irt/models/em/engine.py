"""The default fit: items and abilities both integrated out, under priors learnt from the matrix.

The model, for subject s and item j in group g(j):

    y_sj      ~  the family's likelihood, at  z = a_j (theta_s + e_sg(j) - b_j)
    theta_s   ~  N(0, 1)                      the ability
    e_sg      ~  N(0, group_sd^2)             the group effect, if items have groups
    xi_j      ~  N(mu, diag(sigma^2))         log slope a_j, difficulty b_j and any extras

The family is the likelihood of one response: Bernoulli for passes, and others for scores and
grades. The extras are the logits that set an item's floor and ceiling, or the log gaps between its
grades. A group is a set of items that share a scenario or a source. A large set of items that only
some subjects ran has its own mean difficulty in mu.

Benchmarks have tens of subjects and thousands of items, where a free slope for each item diverges.
So the items are random effects too. The fit takes items and subjects as independent in the
posterior, q = prod_j q(xi_j) prod_s q(theta_s, e_s), with each factor on a grid or, for some items,
normal (see `items.py`). It climbs

    F = E_q[log p(y, xi, theta, e | mu, sigma, group_sd)] - E_q[log q] + log p(mu, sigma, group_sd)

which is a lower bound on the log posterior of the priors' parameters. `iteration.py` gives the
steps, and `coupling.py` corrects for what the independence hides. See also docs/methods.md.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from irt.models.em.asymptotes import (
    is_negligible,
    most_lacking,
    possible_asymptotes,
    with_asymptote,
)
from irt.models.em.grouped import GroupedFit
from irt.models.em.iteration import FitInProgress
from irt.models.em.sample import Sample
from irt.models.em.start import Start, rough_start
from irt.models.em.summary import final_estimates
from irt.models.engine_output import Estimates
from irt.models.logistic import DIFFICULTY, GUESS, SLIP
from irt.models.options import SPECIFICATIONS, Specification

MAX_ITERATIONS = 500
TOLERANCE = 0.15  # in standard errors; it adds about 1% to an estimate's error

# A stage that only leads to another stops at this tolerance, or after so many iterations.
_ROUGH_TOLERANCE = 0.5
_MOST_ROUGH_ITERATIONS = 10
_MOST_TRIAL_ITERATIONS = 100  # An asymptote that has not settled by then is left out.
_FIRST_ASYMPTOTES = {GUESS: 0.1, SLIP: 0.03}  # where those of a named model start


def fit_em(sample: Sample, specification: Specification, tolerance: float = TOLERANCE) -> Estimates:
    """Fit the model, and return it on the scale where the estimated abilities have mean 0 and sd 1.

    Subjects that are all alike keep the prior's unit. `tolerance` is how near the end to stop, in
    standard errors. After 500 iterations the fit stops, and its `advice` says that it had not
    settled.
    """
    fit = settled_fit(sample, specification, tolerance)
    estimates = final_estimates(fit)
    advice = ""
    if not fit.remaining <= tolerance:
        advice = (
            f"The fit had not settled after {fit.n_iterations} iterations. This happens when "
            "subjects share few items, or the model has more parameters than the data can tell "
            "apart. Try a simpler model (rasch or 2pl), or method nuts."
        )
    details = estimates.details | {"iterations": fit.n_iterations}
    return replace(estimates, advice=advice, details=details)


def settled_fit(sample: Sample, specification: Specification, tolerance: float) -> FitInProgress:
    """Go through the stages, and stop the last within `tolerance` of its end."""
    has_asymptotes = specification.learns_asymptotes or specification.n_parameters > 2
    pilot = sample.pilot() if has_asymptotes else None
    if pilot:
        fit = _after_pilot(sample, settled_fit(pilot, specification, tolerance))
    else:
        fit = FitInProgress(sample, _first_start(sample, specification))
        if specification.learns_asymptotes:
            fit = _with_asymptotes_shown(fit, tolerance)
    if sample.patterns:
        fit.iterate_to(max(_ROUGH_TOLERANCE, tolerance), _MOST_ROUGH_ITERATIONS)
        fit = GroupedFit(fit, sample.patterns)
    fit.iterate_to(tolerance, MAX_ITERATIONS)
    return fit


def _after_pilot(sample: Sample, pilot: FitInProgress) -> FitInProgress:
    """Start on all the items, with the prior of a pilot that has asymptotes, or else as the 2PL."""
    start = rough_start(sample, SPECIFICATIONS["2pl"])
    prior = pilot.prior
    if prior.has_floor or prior.has_ceiling:
        parameters = np.repeat(prior.mean[:, None], sample.cells.shape[1], axis=1)
        parameters[DIFFICULTY] = start.item_parameters[DIFFICULTY]
        start = Start(
            pilot.ability,
            pilot.ability_sd,
            prior,
            parameters,
            pilot.n_iterations,
            is_prior_settled=True,
        )
    return FitInProgress(sample, start)


def _with_asymptotes_shown(fit: FitInProgress, tolerance: float) -> FitInProgress:
    """Add each asymptote that the fit clearly lacks, and keep it unless it shrinks to nothing."""
    candidates = possible_asymptotes(fit)
    stages = [fit]
    added = []
    while candidates:
        fit.iterate_to(max(_ROUGH_TOLERANCE, tolerance), _MOST_ROUGH_ITERATIONS)
        lacking = most_lacking(fit, candidates)
        if lacking is None:
            break
        asymptote, size = lacking
        candidates.remove(asymptote)
        fit = FitInProgress(fit.sample, with_asymptote(fit.as_start(), fit.sample, asymptote, size))
        stages.append(fit)
        added.append(asymptote)

    while added:
        has_vanished = partial(is_negligible, stages[-1], added.pop())
        if stages[-1].iterate_to(tolerance, _MOST_TRIAL_ITERATIONS, has_vanished):
            break
        stages.pop()
    return stages[-1]


def _first_start(sample: Sample, specification: Specification) -> Start:
    """Start with the asymptotes that the model names, and with a floor if choices imply one."""
    start = rough_start(sample, specification)
    asymptotes = [GUESS, SLIP][: specification.n_parameters - 2]
    if specification.learns_asymptotes and sample.chance is not None:
        asymptotes = [GUESS]
    for asymptote in asymptotes:
        start = with_asymptote(start, sample, asymptote, _FIRST_ASYMPTOTES[asymptote])
    return start
