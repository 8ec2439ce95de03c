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

from irt.arrays import Ints
from irt.data import Cells
from irt.models.em.convergence import iterate_to
from irt.models.em.iteration import FitInProgress
from irt.models.em.misfit import better_model
from irt.models.em.summary import final_estimates
from irt.models.engine_output import Estimates
from irt.models.options import Specification
from irt.models.sufficient_statistics import SufficientStatistics

MAX_ITERATIONS = 500
TOLERANCE = 0.15  # in standard errors; it adds about 1% to an estimate's error


def fit_em(
    cells: Cells,
    statistics: SufficientStatistics,
    specification: Specification,
    group_of_item: Ints | None = None,
    correlation: float = 0.0,
    tolerance: float = TOLERANCE,
) -> Estimates:
    """Fit the model, and return it on the scale where the estimated abilities have mean 0 and sd 1.

    Subjects that are all alike keep the prior's unit. After 500 iterations the fit stops, and its
    `advice` says that it had not settled.

    Args:
        cells: The responses. Every subject and every item must have one.
        statistics: The same responses, under the family that is to be fitted.
        specification: The model.
        group_of_item: The code of each item's group, or None for no group effect.
        correlation: The correlation between a cell's trials, as `statistics` was made with.
        tolerance: How near the end to stop, in standard errors.
    """
    fit = FitInProgress(cells, statistics, specification, group_of_item, correlation)
    outcome = iterate_to(tolerance, MAX_ITERATIONS, fit.iterate)
    estimates = final_estimates(fit)

    details = estimates.details | {
        "iterations": outcome.iterations,
        "better_model": better_model(specification, statistics.family, fit.last_item_step),
    }
    advice = ""
    if not outcome.converged:
        advice = (
            f"The fit had not settled after {outcome.iterations} iterations. This happens when "
            "subjects share few items, or the model has more parameters than the data can tell "
            "apart. Try a simpler model (rasch or 2pl), or method nuts."
        )
    return replace(estimates, advice=advice, details=details)
