"""From a user's request to rankings: which metrics, on which slices, with which fit.

A slice is a part of the items, such as a tier. The fit is the item response model, which gives
each subject's ability and predicts the benchmarks that it skipped.
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.suite import Weights, checked_weights
from irt.errors import IrtError, collecting_notices, option, without_notices
from irt.io.ids import texts_of
from irt.models import Fit
from irt.models.fitting import fit_if_possible, fit_of
from irt.subjects.labels import Labels, with_labels
from irt.subjects.metrics import check_metric
from irt.subjects.ranking.frontier import cost_of, with_frontier
from irt.subjects.ranking.result import WHOLE_MATRIX, RankedSlice, Ranking
from irt.subjects.ranking.rows import (
    check_free,
    rank_by_ability,
    rank_by_mean,
    reordered_by_ability,
)
from irt.subjects.slices import column_names, heading_for, slices_by
from irt.subjects.uneven import means_mislead


def rankings_of(
    matrix: ResponseMatrix,
    metrics: str | Sequence[str] | None = None,
    *,
    by: str | Sequence[str] | None = None,
    fit: Fit | None = None,
    weight: Weights = None,
    against: str | None = None,
    labels: Labels = None,
) -> list[Ranking]:
    """Rank the subjects by each metric. The arguments are those of `irt.rank`.

    With no metric they are ranked by accuracy. If there are no slices or labels either, and they
    ran such different items that `means_mislead`, they are then put in order of ability. Only the
    first ranking is set `against` a cost.
    """
    columns = column_names(by)
    is_corrected = labels is not None
    rankings: list[Ranking] = []
    for metric in _metric_names(metrics):
        labelled = with_labels(matrix, labels, metric)
        if metric == "ability":
            ranking = _by_ability(labelled, columns, fit, weight)
        else:
            ranking = _by_mean(labelled, metric, columns, fit, weight, is_corrected)
        rankings.append(ranking)
        if fit is None and weight is None:  # With weights, the fit may be of some benchmarks only.
            fit = rankings[0].fit

    if metrics is None and not columns and not is_corrected:
        rankings[0] = _in_fair_order(rankings[0])
    if against is not None:
        rankings[0] = _with_frontier(rankings[0], against)
    return rankings


def default_ranking(matrix: ResponseMatrix, fit: Fit | None) -> Ranking:
    """Rank the subjects that have responses as `irt.rank` does by default, for a page or a card.

    It makes no fit of its own. It keeps its notices in the result, for a page to show.
    """
    with without_notices(), collecting_notices() as notices:
        ranked = rank_by_mean(matrix, "accuracy", checked_weights(matrix.benchmark, None), fit)
        ranking = Ranking(matrix, "accuracy", {WHOLE_MATRIX: ranked}, fit, ranked.weights)
        ranking = of_those_that_ran(_in_fair_order(ranking))
    return replace(ranking, notices=tuple(notices))


def of_those_that_ran(ranking: Ranking) -> Ranking:
    """Leave the subjects with no responses out of a ranking that is not sliced."""
    return _with_rows(ranking, ranking.frame[ranking.frame["n_items"] > 0])


def _metric_names(metrics: str | Sequence[str] | None) -> list[str]:
    if metrics is None:
        return ["accuracy"]
    names = list(dict.fromkeys(texts_of(metrics)))
    if not names:
        raise IrtError(f"{option('metric')} has no metric in it. Name one, or leave it out.")
    return names


def _by_ability(
    matrix: ResponseMatrix, columns: list[str], fit: Fit | None, weight: Weights
) -> Ranking:
    weights = checked_weights(matrix.benchmark, weight)
    if columns or weight:
        raise IrtError(
            f"Ability comes from the whole matrix, so it goes with neither {option('by')} nor "
            f"{option('weight')}. Select a part with {option('where')}."
        )
    fit = fit_of(matrix, fit)
    ranked = RankedSlice(rank_by_ability(matrix, fit), matrix.benchmark, weights)
    return Ranking(matrix, "ability", {WHOLE_MATRIX: ranked}, fit, weights)


def _by_mean(
    matrix: ResponseMatrix,
    metric: str,
    columns: list[str],
    fit: Fit | None,
    weight: Weights,
    is_corrected: bool,
) -> Ranking:
    weights = checked_weights(matrix.benchmark, weight)
    parts = slices_by(matrix, columns) if columns else {WHOLE_MATRIX: matrix}
    check_metric(matrix, metric)
    fit = _fit_of_counted(matrix, fit, weights)
    slices = {
        label: rank_by_mean(
            part, metric, weights, fit, insisted=weight or (), is_corrected=is_corrected
        )
        for label, part in parts.items()
    }
    if not columns:
        weights = slices[WHOLE_MATRIX].weights
        return Ranking(matrix, metric, slices, fit, weights, is_corrected=is_corrected)

    heading = heading_for(columns)
    for label, ranked in slices.items():
        check_free([heading], ranked.frame, "the items' column")
        ranked.frame.insert(1, heading, label)
    return Ranking(matrix, metric, slices, fit, weights, by=heading, is_corrected=is_corrected)


def _fit_of_counted(
    matrix: ResponseMatrix, fit: Fit | None, weights: "pd.Series[float]"
) -> Fit | None:
    """Return the user's fit, or else fit the benchmarks that have a weight, if they can be."""
    if fit is None and not weights.all():
        matrix = matrix.where(benchmark=weights.index[weights > 0])
    return fit_if_possible(matrix, fit, "Ability is left empty.")


def _in_fair_order(ranking: Ranking) -> Ranking:
    """Order the subjects by ability, if they ran such different items that their means mislead."""
    if ranking.fit and means_mislead(ranking.matrix, ranking.fit):
        return _with_rows(ranking, reordered_by_ability(ranking.frame, ranking.matrix, ranking.fit))
    return ranking


def _with_rows(ranking: Ranking, rows: pd.DataFrame) -> Ranking:
    """Replace the rows of a ranking that is not sliced."""
    ranked = ranking.slices[WHOLE_MATRIX]._replace(frame=rows)
    return replace(ranking, slices={WHOLE_MATRIX: ranked})


def _with_frontier(ranking: Ranking, against: str) -> Ranking:
    cost = cost_of(ranking.matrix, against, ranking.weights)
    check_free([against], ranking.frame, "the other")
    slices = {}
    for label, ranked in ranking.slices.items():
        rows = with_frontier(ranked.frame, ranking.ordered_by, cost)
        slices[label] = ranked._replace(frame=rows)
    return replace(ranking, slices=slices, against=against)
