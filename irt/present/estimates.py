"""A fit's estimates, as a table."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from irt.models.fitted import shown_estimates, with_bounds
from irt.present.tables import Column, Table, columns

_ENDS = 15  # rows shown from each end of a long table
_UNLISTED = "^(upper|discrimination_se|outfit|on_prior|bound|threshold_.*)$"


def estimates_table(estimates: pd.DataFrame, names: Mapping[str, str]) -> Table:
    """Of the subjects or the items of a fit, in the order given."""
    first, role, shown = estimates.columns[0], str(estimates.index.name), shown_estimates(estimates)
    listed, is_bound = with_bounds(estimates), estimates["bound"] != 0
    listed.loc[is_bound, ["lower", "upper"]] = np.nan
    own = {
        first: Column(first, first, lambda row: shown[row[role]]),
        "lower": columns.interval(first),
        "drifted": columns.mark("drifted", "drifted"),
    }
    described = [
        Column(role, role, lambda row: names.get(row[role], row[role]), "name"),
        *(
            own.get(name) or columns.figure(name, name)
            for name in estimates.columns
            if not re.match(_UNLISTED, name)
        ),
    ]
    notes = []
    if (
        len(listed) > 4 * _ENDS
    ):  # Its ends would be nothing but bounds, so one stands for each kind.
        measured = listed.index[~is_bound]
        listed = listed[
            listed.index.isin([*listed.index[[0, -1]], *measured[:_ENDS], *measured[-_ENDS:]])
        ]
        notes.append(
            f"These are {len(listed)} from the two ends, of {len(estimates):,}. CSV has them all."
        )
    if any(name.startswith("threshold_") for name in estimates.columns):
        notes.append("CSV has each grade's threshold too.")
    if listed["bound"].any():
        notes.append(
            f"{is_bound.sum():,} of {len(estimates):,} have only the best result or only the "
            "worst, which give a bound (< or >) and no value."
        )
    return Table("Estimates", estimates, described, notes=notes, listed=listed)
