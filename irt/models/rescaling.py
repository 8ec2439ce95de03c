"""A fit on another scale of ability."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Z95, Floats
from irt.models.draws import Draws
from irt.models.fitted import Fit, predictor_of

_PLACES = r"^(ability|difficulty|lower|upper|threshold_.*)$"
_SDS = r"^(se|group_spread|effect_.*)$"
_SLOPES = r"^discrimination"


def rescaled(fit: Fit, shift: float, stretch: float, covariance: Floats | None = None) -> Fit:
    """Each ability x becomes shift + stretch x. The `covariance` of those two widens the errors."""
    tables = [_rescaled(table, shift, stretch, covariance) for table in (fit.subjects, fit.items)]
    draws = fit._draws and Draws(
        {name: _moved(name, v, shift, stretch) for name, v in fit._draws.variables.items()}
    )
    predictor = predictor_of(fit).rescaled(-shift / stretch, 1 / stretch)
    return replace(fit, subjects=tables[0], items=tables[1], _predictor=predictor, _draws=draws)


def _rescaled(
    table: pd.DataFrame, shift: float, stretch: float, covariance: Floats | None
) -> pd.DataFrame:
    moved = table.assign(
        **{name: _moved(name, table[name], shift, stretch) for name in table.columns}
    )
    if covariance is None:
        return moved
    old = table.iloc[:, 0]
    se = np.sqrt(
        moved["se"] ** 2 + covariance[0, 0] + 2 * old * covariance[0, 1] + old**2 * covariance[1, 1]
    )
    wider = Z95 * (se - moved["se"])
    moved = moved.assign(se=se, lower=moved["lower"] - wider, upper=moved["upper"] + wider)
    if "discrimination" in moved:
        of_link = moved["discrimination"] * np.sqrt(covariance[1, 1]) / stretch
        moved["discrimination_se"] = np.hypot(moved["discrimination_se"], of_link)
    return moved


def _moved(name: str, values: Any, shift: float, stretch: float) -> Any:
    if re.match(_PLACES, name):
        return shift + stretch * values
    if re.match(_SDS, name):
        return stretch * values
    return values / stretch if re.match(_SLOPES, name) else values
