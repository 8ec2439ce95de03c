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

which is a lower bound on the log posterior of the priors' parameters. `stages.py` builds the model
up, `iteration.py` gives the steps, and `coupling.py` corrects for what the independence hides. See
also docs/methods.md.
"""

from dataclasses import replace

from irt.models.em.asymptotes import FEWEST_ITEMS
from irt.models.em.sample import Sample
from irt.models.em.stages import settled_fit
from irt.models.em.summary import final_estimates
from irt.models.engine_output import Estimates
from irt.models.options import Specification

TOLERANCE = 0.15  # in standard errors; it adds about 1% to an estimate's error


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
    if specification.learns_asymptotes and sample.cells.shape[1] >= FEWEST_ITEMS:
        details["asymptotes_sought"] = True
    return replace(estimates, advice=advice, details=details)
