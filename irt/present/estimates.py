"""A fit's estimates as tables, and the sentences that say when not to trust them.

A subject or an item with only the best result, or only the worst, has no measured value. The data
give only a bound on it, and its column `bound` is 1 (it lies above `lower`) or -1 (below `upper`).
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from irt.errors import option
from irt.models.result import WHOLE_MATRIX, Fit, better_model_of, fits_of, predictor_of
from irt.models.tables import estimate_name, with_bounds
from irt.present.tables import Column, Table, columns
from irt.present.tables.columns import DECIMAL
from irt.text.phrases import listing

_LONGEST_LISTED_WHOLE = 60
_ROWS_FROM_EACH_END = 15  # of a longer table
# People do not get these columns. `upper` is shown with `lower`, as one interval.
_ONLY_FOR_PROGRAMS = re.compile("upper|discrimination_se|outfit|on_prior|bound|threshold_.*")

# A group effect is a subject's own gain or loss of ability on one group of related items. It is
# strong if its sd, times the median discrimination, is over this many logits. In simulations, the
# intervals of discriminations then cover under 90% of the true values.
_STRONG_GROUP_EFFECT = 0.6

# For each model, the pattern in the responses that suggests that it would fit better.
_SIGN_OF_MODEL = {
    "2pl": "Items differ in how sharply they separate subjects",
    "3pl": "Hard items have flatter curves than easy ones, as when subjects guess",
    "4pl": "Easy items have flatter curves than hard ones, as when strong subjects slip",
}


def estimates_table(estimates: pd.DataFrame, names: Mapping[str, str]) -> Table:
    """Describe a fit's subjects or items, in the order given. `names` may stand in for ids.

    Of a table of over 60 rows, people see only the two ends. Programs get every row.
    """
    is_bound = estimates["bound"] != 0
    listed = with_bounds(estimates)
    listed.loc[is_bound, ["lower", "upper"]] = np.nan  # The bound is shown in the estimate's place.

    notes = []
    if len(listed) > _LONGEST_LISTED_WHOLE:
        listed = _two_ends(listed)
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
    return Table("Estimates", estimates, _columns(estimates, names), notes=notes, listed=listed)


def loadings_table(mean_loadings: pd.DataFrame, by: str) -> Table:
    """Describe the mean loading on each dimension, for each value of the items' column `by`."""
    figures = [columns.figure(name, name) for name in mean_loadings.columns]
    return Table("Loadings", mean_loadings, [columns.words(by), *figures])


def shown_estimates(table: pd.DataFrame) -> dict[str, str]:
    """Return the text of each subject's or item's estimate, or of its bound, such as "> 1.20"."""
    rows = with_bounds(table)[[estimate_name(table), "lower", "upper"]].itertuples()
    return {id_: _estimate_or_bound(value, lower, upper) for id_, value, lower, upper in rows}


def doubt_of_model(fit: Fit) -> str:
    """Say which benchmarks' responses call for a richer model. The text is empty if none do."""
    benchmarks_by_advice = defaultdict(list)
    for name, benchmark_fit in fits_of(fit).items():
        better = better_model_of(benchmark_fit)
        if better:
            advice = (
                f"{_SIGN_OF_MODEL[better]}. So the {better} probably fits better, and the "
                f"{benchmark_fit.model}'s abilities may be off by more than their intervals. To "
                "compare the two, run irt validate."
            )
            benchmarks_by_advice[advice].append(name)
    return " ".join(
        advice if names == [WHOLE_MATRIX] else f"{listing(names)}: {advice}"
        for advice, names in benchmarks_by_advice.items()
    )


def narrow_errors(fit: Fit) -> str:
    """Say which standard errors are known to be too small. The text is empty if none are."""
    if fit.method == "svi":
        return (
            "The intervals of svi are too narrow, above all for discriminations. Where they "
            f"matter, use {option('method', 'nuts')}."
        )
    if fit.method == "em" and any(_has_strong_group_effect(each) for each in fits_of(fit).values()):
        return (
            "With so strong a group effect, discrimination_se is too small. Where "
            f"discriminations matter, use {option('method', 'nuts')}."
        )
    return ""


def _has_strong_group_effect(fit: Fit) -> bool:
    effects = predictor_of(fit).effects
    if not effects:
        return False
    return bool(effects.group_sd * fit.items["discrimination"].median() > _STRONG_GROUP_EFFECT)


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
    """Keep the first and the last 15 measured rows, and the very first and last row.

    Either end may be a long run of rows that have only a bound. The outermost stands for them all.
    """
    measured = table.index[table["bound"] == 0]
    kept = [
        table.index[0],
        *measured[:_ROWS_FROM_EACH_END],
        *measured[-_ROWS_FROM_EACH_END:],
        table.index[-1],
    ]
    return table[table.index.isin(kept)]


def _estimate_or_bound(value: float, lower: float, upper: float) -> str:
    if math.isnan(upper) and not math.isnan(lower):
        return f"> {lower:z.2f}"
    if math.isnan(lower) and not math.isnan(upper):
        return f"< {upper:z.2f}"
    return DECIMAL.shown(value)
