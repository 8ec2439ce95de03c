"""The default fit: items and abilities both integrated out, under priors learnt from the matrix.

Each iteration turns the subjects' posteriors into counts at the nodes, the counts into item
posteriors, and those into expected log curves, from which the subjects' posteriors follow. That is
variational EM with posteriors of free form. The scale is fixed anew each time, and the priors move
by scoring steps, which removes the two slow directions of plain EM. See docs/methods.md.
"""

from dataclasses import replace

import numpy as np

from irt.arrays import Ints
from irt.data import Cells
from irt.models.design import block_codes
from irt.models.em.convergence import iterate_to
from irt.models.em.groups import Groups
from irt.models.em.iteration import State
from irt.models.em.sandwich import graded_sandwich_sd, sandwich_sd
from irt.models.estimates import Estimates, error_on_fixed_scale
from irt.models.nodes import Nodes
from irt.models.options import Specification
from irt.models.sufficient_statistics import SufficientStatistics

MAX_ITERATIONS = 500
TOLERANCE = 0.15  # in standard errors; it adds about 1% to an estimate's error
_FIRST_GROUP_SD = 0.5  # the centre of its prior


def fit_em(
    cells: Cells,
    statistics: SufficientStatistics,
    specification: Specification,
    group_of_item: Ints | None = None,
    correlation: float = 0.0,
    tolerance: float = TOLERANCE,
) -> Estimates:
    state = start_of(cells, statistics, specification, group_of_item, correlation)
    iterations, converged = iterate_to(tolerance, MAX_ITERATIONS, state.iterate)
    raw = state.estimates(group_of_item)
    estimates = raw.standardised()
    predictor = estimates.predictor
    if specification.is_graded:
        update, counts, points = state.last
        estimates = replace(
            estimates, log_likelihood=float((counts * update.log_curves).sum(dtype=float))
        )
        nodes = Nodes(float(points[0]), float(points[1] - points[0]), len(points))
        sandwich = graded_sandwich_sd(
            statistics, update.log_curves, nodes, state.mean, raw.items["se"]
        )
        sandwich *= predictor.ability_sd / state.sd
    else:
        sandwich = sandwich_sd(statistics, predictor, estimates.items["se"])
    # The sandwich is noisy on few items and blind to groups, so it may only widen an interval.
    sd = np.maximum(predictor.ability_sd, sandwich)
    advice = (
        f"The fit had not settled after {iterations} iterations. This happens when subjects share "
        "few items, or the model has more parameters than the data can tell apart. Try a simpler "
        "model (rasch or 2pl), or method nuts."
    )
    return replace(
        estimates,
        subjects={"se": error_on_fixed_scale(predictor.ability, sd)},
        advice="" if converged else advice,
        details=estimates.details
        | {"iterations": iterations, "better_model": state.better_model()},
    )


def start_of(
    cells: Cells,
    statistics: SufficientStatistics,
    specification: Specification,
    group_of_item: Ints | None,
    correlation: float,
) -> State:
    groups = None
    if group_of_item is not None:
        groups = Groups(cells, statistics.family, group_of_item, correlation, _FIRST_GROUP_SD)
    return State(statistics, specification, groups, block_codes(cells))
