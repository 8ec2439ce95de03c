"""A fit on another scale of ability, where each ability t becomes shift + stretch x t.

No prediction changes: difficulties move with the abilities, and slopes are divided by the stretch.
"""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Z95, Floats
from irt.models.draws import Draws
from irt.models.result import Fit, draws_of, predictor_of, with_arrays
from irt.models.tables import estimate_name

# The columns of a fit, and the variables of its draws, by how they change with the scale.
_PLACES = re.compile(r"ability|difficulty|lower|upper|threshold_.*")
_DISTANCES = re.compile(r"se|group_spread|effect_.*")
_SLOPES = re.compile(r"discrimination|discrimination_se")


def rescaled(fit: Fit, shift: float, stretch: float, covariance: Floats | None = None) -> Fit:
    """Return the fit on the new scale.

    The stretch must be above 0. The fits that a suite holds of its benchmarks keep their own
    scales. Give the `covariance` (2 x 2) of the shift and the stretch if they are estimates. It
    widens every error in the fit's tables.
    """
    draws = draws_of(fit)
    if draws:
        variables = draws.variables.items()
        draws = Draws({name: _moved(name, values, shift, stretch) for name, values in variables})
    predictor = predictor_of(fit).rescaled(origin=-shift / stretch, unit=1 / stretch)
    return replace(
        with_arrays(fit, predictor, draws),
        subjects=_rescaled_table(fit.subjects, shift, stretch, covariance),
        items=_rescaled_table(fit.items, shift, stretch, covariance),
    )


def _rescaled_table(
    table: pd.DataFrame, shift: float, stretch: float, covariance: Floats | None
) -> pd.DataFrame:
    """Move each column, and add the uncertainty of the line to each error.

    An estimate that is t on the old scale gains the variance Var(shift) + 2 t Cov(shift, stretch) +
    t^2 Var(stretch). Each end of its interval moves out by 1.96 times the growth of its error. A
    slope that is a on the new scale gains the variance a^2 Var(stretch) / stretch^2.
    """
    moved = table.assign(
        **{name: _moved(name, table[name], shift, stretch) for name in table.columns}
    )
    if covariance is None:
        return moved
    (of_shift, of_both), (_, of_stretch) = covariance
    estimate = table[estimate_name(table)]
    se = np.sqrt(moved["se"] ** 2 + of_shift + 2 * estimate * of_both + estimate**2 * of_stretch)
    widening = Z95 * (se - moved["se"])
    moved = moved.assign(se=se, lower=moved["lower"] - widening, upper=moved["upper"] + widening)
    if "discrimination" in moved:
        from_stretch = moved["discrimination"] * np.sqrt(of_stretch) / stretch
        moved["discrimination_se"] = np.hypot(moved["discrimination_se"], from_stretch)
    return moved


def _moved(name: str, values: Any, shift: float, stretch: float) -> Any:
    if _PLACES.fullmatch(name):
        return shift + stretch * values
    if _DISTANCES.fullmatch(name):
        return stretch * values
    if _SLOPES.fullmatch(name):
        return values / stretch
    return values
