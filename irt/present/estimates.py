"""A fit's estimates as tables.

A subject or an item with only the best result, or only the worst, has no measured value. Nor
has a subject that is at the floor or the ceiling of the curves. The data give only a bound on it,
and its column `bound` is 1 (it lies above `lower`) or -1 (below `upper`).
"""

import math
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from irt.arrays import Bools, Ints
from irt.models import Fit
from irt.models.tables import estimate_name, with_bounds
from irt.present.tables import Column, Table, columns
from irt.present.tables.columns import DECIMAL

_LONGEST_LISTED_WHOLE = 60
_ROWS_FROM_EACH_END = 15  # of a longer table
# People do not get these columns. `upper` is shown with `lower`, as one interval.
_ONLY_FOR_PROGRAMS = re.compile("upper|discrimination_se|outfit|on_prior|bound|threshold_.*")

_ONE_SIDED = "only the best result or only the worst, so the estimate is just a bound (< or >)."
_AT_AN_END = (
    "only a bound, for doing no better than guessing (<) or reaching the ceiling of the curves (>)."
)


def subjects_table(fit: Fit, names: Mapping[str, str], is_whole: bool = False) -> Table:
    """Describe a fit's subjects, the best first. `names` may stand in for ids."""
    best_first = fit.subjects.sort_values("ability", ascending=False)
    why_bound = _AT_AN_END if "floor" in fit.items else _ONE_SIDED
    return estimates_table(best_first, names, why_bound, is_whole)


def estimates_table(
    estimates: pd.DataFrame,
    names: Mapping[str, str],
    why_bound: str = _ONE_SIDED,
    is_whole: bool = False,
) -> Table:
    """Describe a fit's subjects or items, in the order given. `names` may stand in for ids.

    Of a table of over 60 rows, people see only the two ends, unless it `is_whole`.
    """
    is_bound = estimates["bound"] != 0
    listed = with_bounds(estimates)
    listed.loc[is_bound, ["lower", "upper"]] = np.nan  # The bound is shown in the estimate's place.

    notes = []
    if len(listed) > _LONGEST_LISTED_WHOLE and not is_whole:
        listed = _two_ends(listed)
        notes.append(
            f"The table shows {len(listed)} of {len(estimates):,} rows, from the top and the "
            "bottom. CSV and JSON have them all."
        )
    if any(name.startswith("threshold_") for name in estimates.columns):
        notes.append("CSV has each grade's threshold too.")
    n_bound = is_bound.sum()
    if n_bound:
        have = "has" if n_bound == 1 else "have"
        notes.append(f"{n_bound:,} of {len(estimates):,} {have} {why_bound}")
    return Table("Estimates", estimates, _columns(estimates, names), notes=notes, listed=listed)


def loadings_table(mean_loadings: pd.DataFrame, by: str) -> Table:
    """Describe the mean loading on each dimension, for each value of the items' column `by`."""
    figures = [columns.figure(name, name) for name in mean_loadings.columns]
    return Table("Loadings", mean_loadings, [columns.words(by), *figures])


def shown_estimates(table: pd.DataFrame) -> dict[str, str]:
    """Return the text of each subject's or item's estimate, or of its bound, such as "> 1.20"."""
    rows = with_bounds(table)[[estimate_name(table), "lower", "upper"]].itertuples()
    return {id_: _estimate_or_bound(value, lower, upper) for id_, value, lower, upper in rows}


def _columns(estimates: pd.DataFrame, names: Mapping[str, str]) -> list[Column]:
    role = str(estimates.index.name)  # "subject" or "item"
    estimate = estimate_name(estimates)
    texts = shown_estimates(estimates)
    special = {
        estimate: Column(estimate, estimate, lambda row: texts[row[role]]),
        "lower": columns.interval(estimate),
        "drifted": columns.mark("drifted", "drifted"),
    }
    shown = [Column(role, role, lambda row: names.get(row[role], row[role]), "name")]
    for name in estimates.columns:
        if not _ONLY_FOR_PROGRAMS.fullmatch(name):
            shown.append(special.get(name) or columns.figure(name, name))
    return shown


def _two_ends(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the first and the last 15 measured rows, and any bounds that lie among or beyond them.

    Where one end has more than 15 bounds, only its outermost row is kept to stand for them.
    """
    is_measured = (table["bound"] == 0).to_numpy()
    is_kept = _at_start(is_measured) | _at_start(is_measured[::-1])[::-1]
    return table[is_kept]


def _at_start(is_measured: Bools) -> Bools:
    """Mark the rows that `_two_ends` keeps at the start of a table."""
    n_measured_before: Ints = np.cumsum(is_measured) - is_measured
    is_kept: Bools = n_measured_before < _ROWS_FROM_EACH_END
    if np.count_nonzero(is_kept & ~is_measured) > _ROWS_FROM_EACH_END:
        is_kept[1:] &= is_measured[1:]
    return is_kept


def _estimate_or_bound(value: float, lower: float, upper: float) -> str:
    if math.isnan(upper) and not math.isnan(lower):
        return f"> {lower:z.2f}"
    if math.isnan(lower) and not math.isnan(upper):
        return f"< {upper:z.2f}"
    return DECIMAL.shown(value)
