"""Subjects in order, with what the data can and cannot tell apart."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints, sum_by
from irt.data import cells_of
from irt.data.columns import GROUP
from irt.data.history import subjects_that_chose
from irt.data.response_matrix import ResponseMatrix
from irt.data.suite import Weights, checked_weights
from irt.errors import IrtError, option, without_notices
from irt.interface import public
from irt.io.labels import texts_of
from irt.models.fitted import Fit
from irt.models.fitting import fit_if_possible, fit_of
from irt.present.tables.units import in_own_units
from irt.stats.all_pairs import count_separated_by_z
from irt.stats.intervals import Intervals
from irt.stats.multiplicity import bonferroni_z
from irt.subjects.estimator import Estimator, Figures
from irt.subjects.labels import Labels, agreement, with_labels
from irt.subjects.metrics import check_metric, scale_of_metric
from irt.subjects.ranking import suites
from irt.subjects.ranking.frontier import cost_of, with_frontier
from irt.subjects.ranking.result import Ranking
from irt.subjects.ranking.uneven import as_ordered_by, has_partial_runs, lacks_trials, means_mislead
from irt.subjects.slices import heading_for, slices_by
from irt.text.phrases import listing, quoted


class _Default(str):
    """Equal to its text, yet told apart from the same text given on purpose."""


DEFAULT_METRIC = _Default("accuracy")


@public
def rank(
    matrix: ResponseMatrix,
    metric: str | Sequence[str] = DEFAULT_METRIC,
    by: str | Sequence[str] | None = None,
    *,
    fit: Fit | None = None,
    weight: Weights = None,
    against: str | None = None,
    labels: Labels = None,
) -> pd.DataFrame:
    """Rank the subjects, best first, whole or within each value of the item columns `by`.

    `metric` is `accuracy`, `ability`, `group_accuracy`, `score`, `compiled`, `pass@K` or `pass^K`.
    `lower` and `upper` are its 95% interval, and `rank_best` to `rank_worst` the ranks that the
    data cannot rule out. `ability` comes from `fit`, by default the 2PL fit of the whole matrix. On
    scores, `accuracy` is a share of the scale, and `mean_score` with its interval is in the scale's
    units. Of several metrics the first gives the order. Each other adds a column, and its own
    interval and ranks under names such as `pass^4 lower`.

    A figure is `partial` if the subject lacks items that others have, so that it is not like for
    like. Where items have groups, `n_groups` counts those that its interval rests on. On items from
    `select`, `chose_items` marks the subjects that it used, whose figures are biased.

    `labels` is a table of trusted verdicts, or a list of such tables: `subject`, `item`, `label`
    and perhaps `trial`. They may have any mix of the grader's passes and failures. They correct
    `accuracy` and its ranks, and add `uncorrected`, `n_labels` and the grader's `agreement`,
    `false_passes` and `false_failures`, as shares of all responses. `unchecked` is the share that
    no label speaks for, as when only failures were labelled. The interval spans all that they
    could be.

    If no metric is given, and subjects ran such different items that plain means mislead, the order
    and the ranks follow ability, and `ranked_by` says so. Its interval is `ability_lower` to
    `ability_upper`. An ability is `on_prior` if the subject has only the best result or the worst.

    A suite's figure is the mean over its benchmarks, each of which has a column and, unless
    `weight` says otherwise by name, the weight 1. `predicted` lists those that are wholly or partly
    predicted, and `n_predicted` counts those that the subject did not run. A benchmark that most
    subjects lack, and that cannot be predicted, is `left_out` of the figure.

    `against` is a column of the subjects, or one of the responses to average, such as a cost or a
    date. It adds that column, `on_frontier`, and `against_coverage`, which is the share of the
    subject's responses that have a value.

    >>> irt.rank(irt.simulate(10, 40))["accuracy"].is_monotonic_decreasing
    True
    """
    return joined(rankings_of(matrix, metric, by, fit, weight, against, labels))


def rankings_of(
    matrix: ResponseMatrix,
    metrics: str | Sequence[str] = DEFAULT_METRIC,
    by: str | Sequence[str] | None = None,
    fit: Fit | None = None,
    weight: Weights = None,
    against: str | None = None,
    labels: Labels = None,
) -> list[Ranking]:
    """One for each metric, from one fit."""
    if not (
        names := [metrics] if isinstance(metrics, str) else list(dict.fromkeys(texts_of(metrics)))
    ):
        raise IrtError(f"{option('metric')} has no metric in it. Name one, or leave it out.")
    found: list[Ranking] = []
    for name in names:
        labelled = with_labels(matrix, labels, name)
        found.append(
            ranking_of(
                labelled, name, by, fit, weight, None if found else against, labels is not None
            )
        )
        fit = fit or (found[0].fit if weight is None else None)
    return found


def joined(rankings: Sequence[Ranking]) -> pd.DataFrame:
    frame = rankings[0].to_frame()
    for one in rankings[1:]:
        keys = [one.by] if one.by else []
        own = (
            one.frame.set_index(keys, append=True).reindex(frame.set_index(keys, append=True).index)
            if keys
            else one.frame.reindex(frame.index)
        )
        frame[one.metric] = own[one.metric].to_numpy()
        for name in ("lower", "upper", "rank", "rank_best", "rank_worst"):
            frame[f"{one.metric} {name}"] = own[name].array
        if "partial" in own and own["partial"].any():
            frame[f"{one.metric} partial"] = own["partial"].array
    return frame


def ranking_of(
    matrix: ResponseMatrix,
    metric: str = DEFAULT_METRIC,
    by: str | Sequence[str] | None = None,
    fit: Fit | None = None,
    weight: Weights = None,
    against: str | None = None,
    by_labels: bool = False,
) -> Ranking:
    weights = checked_weights(matrix.benchmark, weight)
    names = list(dict.fromkeys(texts_of(() if by is None else by)))
    sliced, by = (slices_by(matrix, names), heading_for(names)) if names else ({"": matrix}, None)
    may_reorder, metric = metric is DEFAULT_METRIC and not (by or by_labels), "".join(metric)
    if metric == "ability":
        if by is not None or weight:
            raise IrtError(
                f"Ability comes from the whole matrix, so it goes with neither {option('by')} nor "
                f"{option('weight')}. Select a part with {option('where')}."
            )
        fit = fit_of(matrix, fit)
        frames = [_by_ability(matrix, fit)]
    else:
        check_metric(matrix, metric)
        counted = (
            matrix if fit or weights.all() else matrix.where(benchmark=weights.index[weights > 0])
        )
        fit, frames = fit_if_possible(counted, fit, "Ability is left empty."), []
        for label, part in sliced.items():
            frame, used = by_metric(
                part, metric, fit, weights, weight or (), may_reorder, by_labels
            )
            if by is None:
                weights = used
            else:
                check_free([by], frame, "the items' column")
                frame.insert(1, by, label)
            frames.append(frame)
    if against is not None:
        cost = cost_of(matrix, against, weights)
        check_free([against], frames[0], "the other")
        frames = [with_frontier(one, as_ordered_by(one, metric)[1], cost) for one in frames]
    facts = {label: part.benchmark for label, part in sliced.items()}
    return Ranking(matrix, pd.concat(frames), metric, fit, weights, by, against, facts)


def by_metric(
    matrix: ResponseMatrix,
    metric: str,
    fit: Fit | None,
    weights: "pd.Series[float]",
    named: Collection[str] = (),
    may_reorder: bool = False,
    by_labels: bool = False,
) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    """The ranking of a matrix or of a slice, and the weights that its overall figure has."""
    estimator = Estimator.of(matrix, metric, weights, by_labels)
    is_wanted = estimator.weights > 0
    figures, weights, overall = overall_of(
        matrix, estimator, fit if metric == "accuracy" and not by_labels else None, named
    )
    frame = _frame(
        matrix, metric, overall, *estimator.separated(figures, weights.to_numpy(), overall)
    )
    frame.insert(
        list(frame).index("n_items"), "ability", fit.subjects["ability"] if fit else np.nan
    )
    if GROUP in matrix.items:
        frame["n_groups"] = pd.Series(estimator.n_groups(), matrix.subjects.index)
    frame["partial"] = pd.Series(_is_partial(estimator, figures), matrix.subjects.index)
    if by_labels:
        graded = Estimator.of(matrix, metric, weights).figures().overall(weights.to_numpy()).mean
        frame = frame.assign(uncorrected=pd.Series(graded, matrix.subjects.index)).join(
            agreement(matrix)
        )
    if matrix.benchmark.is_suite:
        check_free(weights.index, frame, "that benchmark")
        frame = frame.join(suites.benchmark_columns(figures, matrix))
        left_out = list(weights.index[is_wanted & (weights == 0)])
        if left_out:
            frame["left_out"] = [left_out] * len(frame)
    elif may_reorder and fit and means_mislead(cells_of(matrix), fit):
        ordered = _by_ability(matrix, fit)
        frame = frame.loc[ordered.index].assign(
            **ordered[["rank", "rank_best", "rank_worst"]],
            ability_lower=ordered["lower"],
            ability_upper=ordered["upper"],
            on_prior=ordered["on_prior"],
            ranked_by="ability",
        )
    return in_own_units(frame, metric, scale_of_metric(matrix.benchmark, metric)), weights


def overall_of(
    matrix: ResponseMatrix, estimator: Estimator, fit: Fit | None, named: Collection[str] = ()
) -> tuple[Figures, "pd.Series[float]", Intervals]:
    """Only other benchmarks can stand in for a gap, so one benchmark is taken as it was run."""
    figures, weights = estimator.figures(), estimator.weights + (not estimator.weights.any())
    weights /= weights.sum()
    if len(weights) == 1:
        return figures, weights, figures.overall(weights.to_numpy())
    figures = suites.completed(figures, matrix, fit) if fit else figures
    weights = suites.usable_weights(figures, weights, named)
    return figures, weights, suites.overall_where_known(figures, weights, matrix.subjects.index)


def standings(matrix: ResponseMatrix, fit: Fit | None = None) -> pd.DataFrame:
    """Just `accuracy` and `rank`, as by default, in silence. It fits only to fill gaps."""
    cells, is_suite = cells_of(matrix), matrix.benchmark.is_suite
    with without_notices():
        if not fit and (matrix.share_observed < 1 if is_suite else has_partial_runs(cells)):
            fit = fit_if_possible(matrix, None, "")
        estimator = Estimator.of(matrix, "accuracy", checked_weights(matrix.benchmark, None))
        accuracy = overall_of(matrix, estimator, fit)[2].mean
    by_ability = fit and not is_suite and means_mislead(cells, fit)
    places = _places(fit.subjects["ability"].to_numpy() if fit and by_ability else accuracy)
    return pd.DataFrame({"accuracy": accuracy, "rank": places}, matrix.subjects.index)


def _places(figures: Floats) -> Floats:
    """Rounding keeps equal means equal whatever the order of summation."""
    return pd.Series(figures).round(12).rank(method="min", ascending=False).to_numpy()


def check_free(names: Iterable[str], frame: pd.DataFrame, owner: str) -> None:
    own = {*frame.columns, "subject", "predicted", "n_predicted", "mean_score"}
    own |= {"on_frontier", "against_coverage"}
    if taken := own.intersection(names):
        raise IrtError(
            f"The ranking has its own column {listing(map(quoted, taken))}. Rename {owner}."
        )


def _is_partial(estimator: Estimator, figures: Figures) -> Bools:
    """By subject, whether it lacks items or trials that others have, and that are not predicted."""
    is_partial = np.zeros(estimator.n_subjects, bool)
    for name, values in estimator.values.items():
        n_values = sum_by(values.subject, values.n_subjects)
        n_items = np.count_nonzero(sum_by(values.item, int(values.item.max(initial=0)) + 1))
        lacks_items = (n_values > 0) & (n_values < n_items)
        is_predicted = figures.is_predicted[:, estimator.weights.index.get_loc(name)]
        if estimator.weights[name] or not estimator.weights.any():
            lacks = lacks_items | lacks_trials(estimator.benchmarks[name])
            is_partial |= lacks & ~is_predicted
    return is_partial


def _by_ability(matrix: ResponseMatrix, fit: Fit) -> pd.DataFrame:
    ability, se, lower, upper = fit.subjects[["ability", "se", "lower", "upper"]].to_numpy().T
    separated = count_separated_by_z(ability, se**2, bonferroni_z(np.isfinite(se).sum() - 1))
    frame = _frame(matrix, "ability", Intervals(ability, lower, upper), *separated)
    frame["on_prior"] = fit.subjects["on_prior"] & ~np.isnan(ability)
    frame.insert(list(frame).index("n_items"), "accuracy", standings(matrix, fit)["accuracy"])
    return frame


def _frame(
    matrix: ResponseMatrix, metric: str, found: Intervals, better: Ints, worse: Ints
) -> pd.DataFrame:
    cells = cells_of(matrix)
    place = _places(found.mean)
    n_subjects, n_ranked = cells.shape[0], np.count_nonzero(~np.isnan(place))
    frame = pd.DataFrame(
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
    if not cells.is_binary:
        del frame["n_successes"]
    chose_items = frame.index.isin(subjects_that_chose(matrix.benchmark.history))
    if chose_items.any():
        frame["chose_items"] = chose_items
    whole = "int64" if n_ranked == n_subjects else "Int64"
    frame = frame.astype(dict.fromkeys(("rank", "rank_best", "rank_worst"), whole))
    return frame.sort_values("rank", kind="stable")
