"""Subjects that ran different items: which figures are partial, and when means mislead.

A subject's figure is its mean over the items that it ran, so easier items flatter it. Its ability,
from the item response fit, allows for that. A run is full if it has at least 95% of the items that
anyone ran, and otherwise partial. A suite is a matrix of several benchmarks.
"""

import numpy as np

from irt.arrays import Bools, Floats, blocks, sum_by
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.blocks import full_runs
from irt.data.storage.trials import has_lost_trials
from irt.data.suite import named_benchmarks
from irt.models import Fit
from irt.models.logistic import expit
from irt.models.result import predictor_of
from irt.subjects.estimator import Estimator, Figures
from irt.subjects.metrics import Values

_WIDE_MARGIN = 0.05  # of the scale


def is_partial(estimator: Estimator, figures: Figures) -> Bools:
    """Mark each subject that ran a benchmark, but lacks items or trials there that others have.

    One missing item is enough, even in a full run. A benchmark does not count if the subject's
    figure on it is predicted.
    """
    # A slice may hold only benchmarks with the weight 0, and then they all count.
    names = estimator.counted if estimator.weights.any() else list(estimator.values)
    marks = np.zeros(estimator.n_subjects, bool)
    for name in names:
        lacks = _lacks_items(estimator.values[name]) | _lacks_trials(estimator.benchmarks[name])
        is_predicted = figures.is_predicted[:, estimator.weights.index.get_loc(name)]
        marks |= lacks & ~is_predicted
    return marks


def needs_fit_to_rank(matrix: ResponseMatrix) -> bool:
    """Say whether a fit could change any subject's overall figure or rank.

    In a suite it predicts gaps. On a single benchmark it may put partial runs in order.
    """
    if named_benchmarks(matrix.benchmark):
        return matrix.share_observed < 1
    return _has_partial_runs(cells_of(matrix))


def means_mislead(matrix: ResponseMatrix, fit: Fit) -> bool:
    """Say whether the subjects ran such different items that ability must give their order.

    That is so if some subject has as high a mean as another that would beat it, had both run every
    item, and their items move the gap between them by over 5% of the scale. It is never so of a
    suite, whose means allow for their gaps.
    """
    cells = cells_of(matrix)
    if named_benchmarks(matrix.benchmark) or not _has_partial_runs(cells):
        return False
    has_run = cells.items_per_subject > 0
    observed = cells.accuracy.round(12)[has_run]
    completed = _completed_means(cells, fit)[has_run]
    flattery = observed - completed
    for subject in np.flatnonzero(flattery > flattery.min() + _WIDE_MARGIN):
        is_overtaken = (observed <= observed[subject]) & (completed > completed[subject])
        if (flattery[subject] - flattery[is_overtaken] > _WIDE_MARGIN).any():
            return True
    return False


def _has_partial_runs(cells: Cells) -> bool:
    return bool((~full_runs(cells) & (cells.items_per_subject > 0)).any())


def _completed_means(cells: Cells, fit: Fit) -> Floats:
    """Return each subject's mean, with a partial run completed by what the fit expects.

        completed = (sum over all items of P + sum over the items run of (response - P)) / n_items

    P is the fit's expected response at the subject's ability. "All items" are the n_items that
    anyone ran. A full run keeps its own mean.
    """
    predictor = predictor_of(fit)
    curves = predictor.marginal_curves
    is_full = full_runs(cells)
    is_run_by_anyone = cells.subjects_per_item > 0

    total_at_nodes = expit(curves.logits[:, is_run_by_anyone]).sum(axis=1)
    totals = np.interp(predictor.ability, curves.nodes.points, total_at_nodes)
    partial = cells.take(~is_full[cells.subject])
    responses = partial.means
    for block in blocks(len(partial)):
        subject = partial.subject[block]
        expected = expit(curves.logits_of(predictor.ability[subject], partial.item[block]))
        totals += sum_by(subject, len(totals), responses[block] - expected)
    return np.asarray(np.where(is_full, cells.accuracy, totals / is_run_by_anyone.sum()))


def _lacks_items(values: Values) -> Bools:
    """Mark each subject that has values for some, but not all, of the items that anyone has."""
    n_values = sum_by(values.subject, values.n_subjects)
    n_items = np.count_nonzero(sum_by(values.item, int(values.item.max(initial=0)) + 1))
    return np.asarray((n_values > 0) & (n_values < n_items))


def _lacks_trials(benchmark: ResponseMatrix) -> Bools:
    """Mark each subject that has lost trials that another subject has."""
    cells = cells_of(benchmark)
    is_short = has_lost_trials(benchmark.responses, cells, np.ones(len(cells), bool))
    return np.bincount(cells.subject[is_short], minlength=cells.shape[0]) > 0
