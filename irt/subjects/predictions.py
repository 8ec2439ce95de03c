"""Figures for the benchmarks that a subject skipped, or only began.

A suite is a matrix of several benchmarks, and a subject's figure on one is its mean there. A mean
over just the benchmarks that a subject ran would reward it for skipping the hard ones. The suite's
item response fit knows its ability from the others, and so can predict what it did not run.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Z95, Bools, Floats, Ints
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.blocks import FULL_RUN
from irt.data.suite import benchmark_codes
from irt.models import Fit
from irt.models.prediction import NORMAL_POINTS
from irt.models.result import links_benchmarks, predictable_benchmarks, predictor_of
from irt.stats.intervals import Intervals
from irt.subjects.estimator import Figures


class _Unrun(NamedTuple):
    """By subject: what the items that it did not run would add to its figure on one benchmark.

    Attributes:
        mean: R, their expected total divided by the number of all the benchmark's items.
        variance: The variance of R, as the subject's level on the benchmark is uncertain.
        shared_sd: The part of R's standard error that is due to the subject's overall ability.
    """

    mean: Floats
    variance: Floats
    shared_sd: Floats


def with_predictions(figures: Figures, matrix: ResponseMatrix, fit: Fit) -> Figures:
    """Complete the figures of subjects that ran none of a benchmark, or under 95% of it.

    A subject that ran a share c of the benchmark, with the mean m, gets

        figure = c m + R

    where R is what the fit expects of the other items. The interval is the normal one, with the
    variance that `_variances` gives. The fit may be of more items than the matrix, or of fewer
    benchmarks.

    A figure stays as it is if the fit lacks the subject's ability or its effect on that benchmark.
    So does that of a wholly skipped benchmark, if too few subjects tie it to the others.
    """
    if not links_benchmarks(fit) or predictor_of(fit).effects is None:
        return figures
    cells = cells_of(matrix)
    benchmark_of_item = benchmark_codes(matrix.items, matrix.benchmark)
    has_ability = fit.subjects["ability"].notna().to_numpy()

    mean = figures.intervals.mean.copy()
    variance = figures.variance
    is_predicted = figures.is_predicted.copy()
    shared_sd = figures.shared_sd.copy()
    for k, name in enumerate(matrix.benchmark.benchmarks):
        coverage = figures.coverage[:, k]
        # A skipped benchmark can be predicted only if enough subjects tie it to the others.
        is_wanted = np.where(coverage > 0, coverage < FULL_RUN, name in predictable_benchmarks(fit))
        subjects = np.flatnonzero(is_wanted & has_ability)
        items = np.flatnonzero((benchmark_of_item == k) & (cells.subjects_per_item > 0))
        if not (len(subjects) and len(items) and f"effect_{name}" in fit.subjects):
            continue
        unrun = _expected_of_unrun(matrix, fit, subjects, items)
        share_run = coverage[subjects]
        mean[subjects, k] = share_run * np.nan_to_num(mean[subjects, k]) + unrun.mean
        variance[subjects, k] = _variances(figures, k, subjects, unrun)
        shared_sd[subjects, k] = np.where(share_run == 0, unrun.shared_sd, 0)
        is_predicted[subjects, k] = True

    margin = Z95 * np.sqrt(variance)
    lower = np.where(is_predicted, mean - margin, figures.intervals.lower)
    upper = np.where(is_predicted, mean + margin, figures.intervals.upper)
    return figures._replace(
        intervals=Intervals(mean, lower, upper), is_predicted=is_predicted, shared_sd=shared_sd
    )


def _expected_of_unrun(matrix: ResponseMatrix, fit: Fit, subjects: Ints, items: Ints) -> _Unrun:
    """Average the unrun items' expected responses over each subject's level on one benchmark.

    That level, its ability plus its effect on the benchmark, is normal. The mean and the variance
    of R over it are taken by Gauss-Hermite quadrature. R is taken as linear in the level, so

        shared_sd = sd(R) sd(ability) / sd(level)
    """
    predictor = predictor_of(fit)
    effects = predictor.effects
    assert effects is not None
    items_in_fit = fit.items.index.get_indexer(matrix.items.index[items])
    # All of a benchmark's items share one effect, so its first item finds it.
    position = effects.find(subjects, items_in_fit[:1].repeat(len(subjects)))
    level = effects.mean[position]
    level_sd = effects.sd[position]

    curves = predictor.curves.of_items(items_in_fit)
    is_unrun = _is_unrun(cells_of(matrix), subjects, items)
    offsets, masses = np.array(NORMAL_POINTS).T
    at_each_offset = np.array(
        [(curves.at(level + offset * level_sd) * is_unrun).mean(axis=1) for offset in offsets]
    )
    mean = masses @ at_each_offset
    variance = masses @ (at_each_offset - mean) ** 2
    shared_sd = np.sqrt(variance) * predictor.ability_sd[subjects] / level_sd
    return _Unrun(mean, variance, shared_sd)


def _is_unrun(cells: Cells, subjects: Ints, items: Ints) -> Bools:
    """Mark, as these subjects x these items, where there is no response."""
    return np.array([~np.isin(items, cells.item[cells.row(subject)]) for subject in subjects])


def _variances(figures: Figures, column: int, subjects: Ints, unrun: _Unrun) -> Floats:
    """Return the variance of each predicted figure on one benchmark.

    With R as in `_Unrun`, and v the variance of an observed figure, it is

        var(R) + the median v of all subjects     if the subject ran none of the benchmark
        max(var(R), its own v)                    if it ran some

    The median stands for the sampling error that a real run would have had. A partial run with no
    failure in it may have lost just its failures. So its variance is at least (R / 1.96)^2, which
    takes its interval down to where all of the unrun items fail.
    """
    observed_variance = figures.variance[:, column]
    variance = np.where(
        figures.coverage[subjects, column] > 0,
        np.fmax(observed_variance[subjects], unrun.variance),
        unrun.variance + np.nanmedian(observed_variance),
    )
    has_no_failure = figures.intervals.mean[subjects, column] == 1
    if_all_failed = np.where(has_no_failure, (unrun.mean / Z95) ** 2, 0)
    return np.asarray(np.fmax(variance, if_all_failed))
