"""The two tables of a fit, `Fit.subjects` and `Fit.items`, which have one layout.

The first column is the estimate, `ability` or `difficulty`, and `se`, `lower` and `upper` follow.
A subject or an item with only the best result, or only the worst, has an estimate that rests on the
prior. Its row is marked `on_prior`, and the data show only that its value lies above `lower`
(`bound` is 1) or below `upper` (-1). A row that was not fitted is `on_prior` too, with `bound` 0.
"""

import numpy as np
import pandas as pd

from irt.arrays import Z95, Bools, Floats, Ints

# Beside the estimate, these columns mean nothing where there is only a bound.
_UNMEASURED = "^(se$|discrimination|threshold_)"


def estimate_name(table: pd.DataFrame) -> str:
    """Return `ability` for a table of subjects, and `difficulty` for one of items."""
    return str(table.columns[0])


def labelled_table(
    columns: dict[str, Floats], bound: Ints, ids: "pd.Index[str]", is_fitted: Bools
) -> pd.DataFrame:
    """Make a table with a row for each id, from columns that hold only the fitted rows.

    The first column is the estimate, and one is its `se`. Unless the columns have their own `lower`
    and `upper`, these are the normal 95% interval. `bound` too holds only the fitted rows, and
    `is_fitted` marks them among the ids.
    """
    name, estimate = next(iter(columns.items()))
    margin = Z95 * columns["se"]
    leading = {
        name: estimate,
        "se": columns["se"],
        "lower": estimate - margin,
        "upper": estimate + margin,
    }
    columns = leading | columns
    figures = np.full((len(columns), len(ids)), np.nan)
    for row, values in zip(figures, columns.values(), strict=True):
        row[is_fitted] = values
    table = dict(zip(columns, figures, strict=True))

    all_bounds = np.zeros(len(ids), np.int8)
    all_bounds[is_fitted] = bound
    marks = {"on_prior": ~is_fitted | (all_bounds != 0), "bound": all_bounds}
    return pd.DataFrame(table | marks, ids, copy=False)


def with_bounds(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table for people to read, with what a bound leaves unmeasured blanked out.

    A row with a bound loses its estimate, its `se`, the other end of its interval, and any
    discrimination and thresholds.
    """
    bound = table["bound"]
    unmeasured = [estimate_name(table), *table.filter(regex=_UNMEASURED).columns]
    return table.assign(
        **{name: table[name].where(bound == 0) for name in unmeasured},
        lower=table["lower"].where(bound >= 0),
        upper=table["upper"].where(bound <= 0),
    )
