"""The rows of a ranking of one matrix or slice: each subject's figure, interval and ranks.

A subject's range of ranks is what the data cannot rule out. Among n ranked subjects:

    rank_best = 1 + the number that are surely better
    rank_worst = n - the number that are surely worse

"Surely" is by a test at the level 0.05 / (n - 1), which for means is in `irt.subjects.separation`.
The range is widened, if need be, to take in the subject's observed rank.
"""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from irt.arrays import sum_by
from irt.data import ResponseMatrix, cells_of
from irt.data.columns import GROUP
from irt.data.history import subjects_that_chose
from irt.data.suite import named_benchmarks
from irt.errors import IrtError
from irt.models import Fit
from irt.stats.all_pairs import Separated, count_separated_by_z
from irt.stats.intervals import Intervals
from irt.stats.multiplicity import bonferroni_z
from irt.subjects.estimator import Estimator
from irt.subjects.floors import floors_of
from irt.subjects.labels import agreement
from irt.subjects.overall import Overall, overall_of
from irt.subjects.ranking.result import RankedSlice
from irt.subjects.separation import count_better_and_worse
from irt.subjects.standings import ranks_of, standings
from irt.subjects.uneven import is_partial
from irt.text.phrases import listing, quoted

_RANKS = ["rank", "rank_best", "rank_worst"]
# Columns that a ranking's table may yet get, so that a user's column cannot have their names.
_ADDED_LATER = (
    "subject",
    "predicted",
    "n_predicted",
    "mean_score",
    "on_frontier",
    "against_coverage",
)


def rank_by_mean(
    matrix: ResponseMatrix,
    metric: str,
    weights: "pd.Series[float]",
    fit: Fit | None,
    *,
    insisted: Collection[str] = (),
    is_corrected: bool = False,
) -> RankedSlice:
    """Rank the subjects by their overall mean of a metric, with paired tests for the ranges.

    `insisted` names the benchmarks to which the user gave a weight. `is_corrected` says to use the
    trusted labels that are attached to the matrix.
    """
    estimator = Estimator.of(matrix, metric, weights, by_labels=is_corrected)
    overall = overall_of(matrix, estimator, fit_that_predicts(fit, metric, is_corrected), insisted)
    rows = _rows(matrix, metric, overall.intervals, count_better_and_worse(estimator, overall))

    rows.insert(list(rows).index("n_items"), "ability", fit.subjects["ability"] if fit else np.nan)
    if GROUP in matrix.items:
        rows["n_groups"] = estimator.n_groups()
    rows["partial"] = is_partial(estimator, overall.figures)
    floors = floors_of(estimator, metric, overall.weights.to_numpy())
    if floors is not None:
        rows.insert(list(rows).index("lower"), "floor", floors)
    if is_corrected:
        as_graded = Estimator.of(matrix, metric, overall.weights).figures()
        rows["uncorrected"] = as_graded.overall(overall.weights.to_numpy()).mean
        rows = rows.join(agreement(matrix))
    if named_benchmarks(matrix.benchmark):
        rows = _with_each_benchmark(rows, overall, asked_weights=estimator.weights)
    return RankedSlice(_best_first(rows), matrix.benchmark, overall.weights)


def rank_by_ability(matrix: ResponseMatrix, fit: Fit) -> pd.DataFrame:
    """Rank the subjects by their abilities, which are taken as independent normal estimates.

    The z-tests for the ranges allow for each subject's comparisons, by Bonferroni's rule.
    """
    ability, se, lower, upper = fit.subjects[["ability", "se", "lower", "upper"]].to_numpy().T
    n_others = np.isfinite(se).sum() - 1
    bound = fit.subjects["bound"].to_numpy()
    separated = count_separated_by_z(ability, se**2, bonferroni_z(n_others), bound)
    rows = _rows(matrix, "ability", Intervals(ability, lower, upper), separated)
    rows["on_prior"] = fit.subjects["on_prior"] & ~np.isnan(ability)
    rows.insert(list(rows).index("n_items"), "accuracy", standings(matrix, fit)["accuracy"])
    n_items_run = np.count_nonzero(cells_of(matrix).subjects_per_item)
    rows["partial"] = rows["n_items"].between(1, n_items_run - 1)
    return _best_first(rows)


def reordered_by_ability(rows: pd.DataFrame, matrix: ResponseMatrix, fit: Fit) -> pd.DataFrame:
    """Give the rows of a ranking by means the order and the ranks of one by ability."""
    by_ability = rank_by_ability(matrix, fit)
    return rows.loc[by_ability.index].assign(
        **by_ability[_RANKS],
        ability_lower=by_ability["lower"],
        ability_upper=by_ability["upper"],
        on_prior=by_ability["on_prior"],
        ranked_by="ability",
    )


def fit_that_predicts(fit: Fit | None, metric: str, is_corrected: bool) -> Fit | None:
    """Return the fit if it can predict gaps. It knows only accuracy, as the grader gave it."""
    return fit if metric == "accuracy" and not is_corrected else None


def check_free(names: Iterable[str], rows: pd.DataFrame, owner: str) -> None:
    """Refuse a user's names for new columns, if the ranking needs any of them for itself.

    `owner` says what the user should rename, such as "that benchmark".
    """
    taken = {*rows.columns, *_ADDED_LATER}.intersection(names)
    if taken:
        raise IrtError(
            f"The ranking has its own column {listing(map(quoted, taken))}. Rename {owner}."
        )


def _rows(
    matrix: ResponseMatrix, metric: str, figures: Intervals, separated: Separated
) -> pd.DataFrame:
    """Return the columns that every ranking has, in the order of `matrix.subjects`."""
    cells = cells_of(matrix)
    n_subjects, n_items = cells.shape
    rank = ranks_of(figures.mean)
    n_ranked = np.count_nonzero(~np.isnan(rank))
    rows = pd.DataFrame(
        {
            "rank": rank,
            metric: figures.mean,
            "lower": figures.lower,
            "upper": figures.upper,
            "rank_best": np.minimum(1 + separated.n_better, rank),
            "rank_worst": np.maximum(n_ranked - separated.n_worse, rank),
            "n_items": cells.items_per_subject,
            "coverage": cells.items_per_subject / n_items,
        },
        matrix.subjects.index,
    )
    if cells.is_binary:  # A sum of scores counts nothing.
        rows["n_successes"] = sum_by(cells.subject, n_subjects, cells.successes).astype(int)
    rows["n_responses"] = sum_by(cells.subject, n_subjects, cells.trials).astype(int)
    chose_items = rows.index.isin(subjects_that_chose(matrix.benchmark.history))
    if chose_items.any():
        rows["chose_items"] = chose_items
    rank_type = "int64" if n_ranked == n_subjects else "Int64"  # The second can be unknown.
    return rows.astype(dict.fromkeys(_RANKS, rank_type))


def _with_each_benchmark(
    rows: pd.DataFrame, overall: Overall, asked_weights: "pd.Series[float]"
) -> pd.DataFrame:
    """Add a column for each benchmark of a suite, and say which are predicted or left out."""
    names = overall.weights.index
    figures = overall.figures
    check_free(names, rows, "that benchmark")
    rows = rows.join(pd.DataFrame(figures.intervals.mean, rows.index, list(names)))
    rows["n_predicted"] = (figures.is_predicted & (figures.coverage == 0)).sum(axis=1)
    rows["predicted"] = pd.Series([list(names[row]) for row in figures.is_predicted], rows.index)
    left_out = list(names[(asked_weights > 0) & (overall.weights == 0)])
    if left_out:
        rows["left_out"] = [left_out] * len(rows)
    return rows


def _best_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("rank", kind="stable")
