"""Subjects in order, with what the data can and cannot tell apart."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from irt.analysis import inference
from irt.analysis.fitting import fit_if_possible, fit_of
from irt.analysis.frontier import cost_of, with_frontier
from irt.analysis.metrics import check_metric, metric_name, scale_of_metric, values_of
from irt.analysis.slices import slices
from irt.analysis.suite_ranking import agreement, suite_figures, unusual
from irt.analysis.units import in_own_units
from irt.arrays import Ints, sum_by
from irt.errors import IrtError, notify, option, without_notices
from irt.interface import public
from irt.matrix import ResponseMatrix, cells_of
from irt.matrix.columns.naming import display_names
from irt.matrix.suites import Weights, checked_weights
from irt.models import Fit
from irt.models.design import ENOUGH_GROUPS
from irt.stats.intervals import Intervals
from irt.text.phrases import listing, quoted

FEW_GROUPS = (
    f"With under {ENOUGH_GROUPS} groups, they are taken as fixed and the items as the draws, so "
    "the intervals say nothing of other groups."
)


@public
def rank(
    matrix: ResponseMatrix,
    metric: str = "accuracy",
    by: str | None = None,
    *,
    fit: Fit | None = None,
    weight: Weights = None,
    against: str | None = None,
) -> pd.DataFrame:
    """Rank the subjects, best first, whole or within each value of the item column `by`.

    `metric` is `accuracy`, `ability`, `group_accuracy`, `score`, `compiled` or `pass@K`. `lower`
    and `upper` are its 95% interval, and `rank_best` to `rank_worst` the ranks that the data cannot
    rule out. `ability` comes from `fit`, by default the 2PL fit of the whole matrix. On scores,
    `accuracy` is a share of the scale, and `mean_score` with its interval is in the scale's units.

    A suite's figure is the mean over its benchmarks, each of which has a column and, unless
    `weight` says otherwise by name, the weight 1. `predicted` lists those that are wholly or partly
    predicted, and `n_predicted` counts those that the subject did not run.

    `against` is a column of the subjects, or one of the responses to average, such as a cost or a
    date. It adds that column, and `on_frontier`.

    >>> irt.rank(irt.simulate(10, 40))["accuracy"].is_monotonic_decreasing
    True
    """
    weights = checked_weights(matrix.benchmark, weight)
    if weight and fit is None and metric != "ability" and 1 < (weights > 0).sum() < len(weights):
        matrix = matrix.where(benchmark=weights.index[weights > 0])
        weight = {name: value for name, value in weight.items() if value}
    cost = None if against is None else cost_of(matrix, against, weights)
    if metric == "ability":
        if by is not None or weight:
            raise IrtError(
                f"Ability comes from the whole matrix, so it goes with neither {option('by')} nor "
                f"{option('weight')}. Select a part with {option('where')}."
            )
        fit = fit_of(matrix, fit)
        tables = [_by_ability(matrix, fit)]
    else:
        check_metric(matrix, metric)
        parts = list(slices(matrix, by)) if by is not None else [("", matrix)]
        fit = fit_if_possible(matrix, fit, "Ability is left empty.")
        tables = []
        for label, part in parts:
            table = ranking_table(part, metric, fit if part is matrix else None, weight)
            table.insert(
                list(table).index("n_items"), "ability", fit.subjects["ability"] if fit else np.nan
            )
            if by is not None:
                if by in (*table.columns, "subject"):
                    raise IrtError(
                        f"The ranking has its own column {quoted(by)}. Rename the items' column."
                    )
                table.insert(1, by, label)
            tables.append(table)
    ranking = pd.concat(t if cost is None else with_frontier(t, metric, cost) for t in tables)
    scale, names = scale_of_metric(matrix, metric), display_names(matrix.subjects)
    ranking.attrs |= {
        "metric": metric,
        "by": by,
        "against": against,
        "scale": asdict(scale),
        "names": names,
    }
    if not matrix.benchmark.is_suite:
        _notice_uneven(matrix, ranking, metric, by, has_ability=fit is not None)
    elif by is None and metric != "ability":
        benchmarks = [part.name for part in matrix.benchmark.parts if weights[part.name]]
        ranking.attrs["findings"] = (*agreement(ranking, benchmarks), *unusual(fit, names))
    return ranking


def _notice_uneven(
    matrix: ResponseMatrix, ranking: pd.DataFrame, metric: str, by: str | None, has_ability: bool
) -> None:
    cells = cells_of(matrix)
    per_subject = cells.items_per_subject[cells.items_per_subject > 0]
    if metric != "ability" and per_subject.min() < np.count_nonzero(cells.subjects_per_item):
        remedy = f" {option('metric', 'ability')} allows for that." if has_ability else ""
        notify(
            f"Subjects ran different items (as few as {per_subject.min():,} of {cells.shape[1]:,}),"
            f" so their {metric_name(metric, scale_of_metric(matrix, metric))} is not like for "
            f"like, and only shared items tell two apart.{remedy}"
        )
    if len(unranked := ranking.index[ranking[metric].isna()].unique()):
        notify(f"No {metric}{f' in some {by}' if by else ''} for {listing(unranked)}.")


def ranking_table(
    matrix: ResponseMatrix, metric: str, fit: Fit | None = None, weight: Weights = None
) -> pd.DataFrame:
    """A suite is fitted if it has gaps to predict, unless given its `fit`."""
    if matrix.benchmark.is_suite:
        table = _of_suite(matrix, metric, fit, weight)
    else:
        values = values_of(matrix, metric)
        found = inference.intervals(values)
        if values.has_few_groups:
            notify(FEW_GROUPS)
        if not inference.can_pair(values):
            notify(
                "The matrix is too large to pair every two subjects, so rank ranges are wider "
                "than they need be."
            )
        table = _table(matrix, metric, found, *inference.count_separated(values, found))
    return in_own_units(table, metric, scale_of_metric(matrix, metric))


def _of_suite(
    matrix: ResponseMatrix, metric: str, fit: Fit | None, weight: Weights
) -> pd.DataFrame:
    names = [part.name for part in matrix.benchmark.parts]
    weights = checked_weights(
        matrix.benchmark, {k: v for k, v in (weight or {}).items() if k in names}
    )
    figures, found, separated = suite_figures(
        matrix,
        metric,
        weights.to_numpy(),
        lambda: fit or fit_if_possible(matrix, None, "Nothing is predicted."),
    )
    table = _table(matrix, metric, found, *separated)
    further = pd.DataFrame(figures.mean, matrix.subjects.index, names).assign(
        n_predicted=(figures.is_predicted & (figures.coverage == 0)).sum(axis=1),
        predicted=pd.Series(
            [list(np.array(names, object)[marks]) for marks in figures.is_predicted],
            matrix.subjects.index,
        ),
    )
    if taken := {*names} & {
        *table.columns,
        "subject",
        "ability",
        "predicted",
        "n_predicted",
        "mean_score",
    }:
        raise IrtError(
            f"The ranking has its own column {listing(map(quoted, taken))}. Rename that benchmark."
        )
    return table.join(further)


def _by_ability(matrix: ResponseMatrix, fit: Fit) -> pd.DataFrame:
    ability, se, lower, upper = fit.subjects[["ability", "se", "lower", "upper"]].to_numpy().T
    separated = inference.count_separated_by_z(ability, se**2)
    table = _table(matrix, "ability", Intervals(ability, lower, upper), *separated)
    if len(bounded := fit.subjects.index[fit.subjects["on_prior"] & ~np.isnan(ability)]):
        notify(
            "With only the best result or only the worst, the ability is the prior's guess: "
            f"{listing(bounded)}."
        )
    if not matrix.benchmark.is_suite:
        accuracy = pd.Series(cells_of(matrix).accuracy, matrix.subjects.index)
        table.insert(list(table).index("n_items"), "accuracy", accuracy)
    return table


def _table(
    matrix: ResponseMatrix, metric: str, found: Intervals, better: Ints, worse: Ints
) -> pd.DataFrame:
    cells = cells_of(matrix)
    # Rounding keeps equal means equal whatever the order of summation.
    place = pd.Series(found.mean).round(12).rank(method="min", ascending=False).to_numpy()
    n_subjects, n_ranked = cells.shape[0], np.count_nonzero(~np.isnan(place))
    table = pd.DataFrame(
        {
            "rank": place,
            metric: found.mean,
            "lower": found.lower,
            "upper": found.upper,
            "rank_best": np.minimum(1 + better, place),
            "rank_worst": np.maximum(n_ranked - worse, place),
            "n_items": cells.items_per_subject,
            "coverage": cells.items_per_subject / cells.shape[1],
            "n_successes": sum_by(cells.subject, n_subjects, cells.successes).astype(int),
            "n_responses": sum_by(cells.subject, n_subjects, cells.trials).astype(int),
        },
        matrix.subjects.index,
    )
    if cells.has_scores:
        del table["n_successes"]
    whole = "int64" if n_ranked == n_subjects else "Int64"
    return table.astype(dict.fromkeys(("rank", "rank_best", "rank_worst"), whole)).sort_values(
        "rank", kind="stable"
    )


def before_and_after(old: ResponseMatrix, new: ResponseMatrix) -> pd.DataFrame:
    """Each subject's accuracy and rank in two versions of a matrix, in the new order."""
    with without_notices():
        before, after = (ranking_table(one, "accuracy")[["accuracy", "rank"]] for one in (old, new))
    table = before.add_suffix("_before").join(after.add_suffix("_after"))
    return table.sort_index(axis=1, key=lambda names: names.str[0], kind="stable").sort_values(
        "rank_after", kind="stable"
    )
