"""The fit behind an analysis: the caller's own if one is given, and else the default one.

A suite is a matrix of several benchmarks. An analysis of one benchmark runs on each of them with
that benchmark's own fit, and a single benchmark is a suite of one.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from irt.data import ResponseMatrix
from irt.data.contents import wholes_of
from irt.data.suite import benchmarks_of, each_benchmark, named_benchmarks
from irt.errors import IrtError, notify, option, without_notices
from irt.models.design import NoScaleError
from irt.models.estimation import estimate
from irt.models.narrowing import narrowed, residuals_under
from irt.models.options import SPECIFICATIONS
from irt.models.result import (
    WHOLE_MATRIX,
    Fit,
    blank_runs_of,
    fits_of,
    model_asked_for,
)

T = TypeVar("T")


def fit_of(matrix: ResponseMatrix, given: Fit | None) -> Fit:
    """Return the given fit, once it is checked against the matrix, or else make the default one.

    If the matrix is a selection of the one that was fitted, the fit is cut down to it.
    """
    if given is None:
        return estimate(matrix)
    wholes = wholes_of(matrix)
    fitted = given.details.get("responses", "")
    if fitted in wholes:
        is_of_subjects_only = wholes[fitted]
        if not is_of_subjects_only:
            notify(
                "The fit is of the matrix from which this was selected, so its abilities may rest "
                "on responses that were left out. For those of the selection alone, leave out "
                f"{option('fit')}."
            )
        return narrowed(given, matrix)
    has_same_subjects = given.subjects.index.equals(matrix.subjects.index)
    if not (has_same_subjects and given.items.index.equals(matrix.items.index)):
        advice = f"To use it on a part, select that from the fitted matrix with {option('where')}."
        if not fitted:
            advice = "It is from an earlier version of irt, and so cannot serve a selection."
        raise IrtError(
            "The fit has other subjects or items than the matrix. Fit this matrix, or leave the fit"
            f" out. {advice}"
        )
    if not _is_fit_of(matrix, given):
        raise IrtError(
            "The fit is of other responses than this matrix holds. Fit this matrix, or leave the "
            "fit out."
        )
    return given


def fit_if_possible(matrix: ResponseMatrix, given: Fit | None, consequence: str) -> Fit | None:
    """Return `fit_of`, or None if the subjects have no common scale.

    A notice then gives `consequence`, a sentence on what the analysis lacks, and the cause.
    """
    try:
        return fit_of(matrix, given)
    except NoScaleError as error:
        notify(f"{consequence} {error.message}")
        return None


def fit_like(part: ResponseMatrix, fit: Fit | None) -> Fit | None:
    """Fit a part of a benchmark by the default method, with the model that `fit` has, if any.

    The result is None if the part allows no fit.
    """
    try:
        with without_notices():
            return estimate(part, _plain_model(fit)) if fit else estimate(part)
    except NoScaleError:
        return None


def own_fits(matrix: ResponseMatrix, fit: Fit | None) -> dict[str, Fit]:
    """Return the fit of each benchmark that could be fitted, under the benchmark's name.

    If `fit` took a suite as one benchmark, each is fitted anew here, with a notice. That is by the
    default method, in one dimension, and with the 2pl in place of partial credit. Without a `fit`,
    the result is empty.
    """
    if fit is None:
        return {}
    if not named_benchmarks(matrix.benchmark):
        return dict.fromkeys(matrix.benchmark.benchmarks, fit)
    if WHOLE_MATRIX in fits_of(fit):  # Partial credit and several dimensions take a suite as one.
        notify("This fit takes the suite as one, so each benchmark was fitted anew.")
        fit = estimate(matrix, _plain_model(fit))
    return fits_of(fit)


def by_benchmark(
    matrix: ResponseMatrix,
    fit: Fit,
    analyse: Callable[[ResponseMatrix, Fit], T],
    excused: type[IrtError] | None = None,
) -> dict[str, T]:
    """Run an analysis of one benchmark on each that was fitted, with its own fit.

    A benchmark on which it raises an `excused` error is left out with a notice, unless all are.
    """
    benchmarks = benchmarks_of(matrix)
    fits = own_fits(matrix, fit)

    def analyse_named(name: str) -> T:
        return analyse(benchmarks[name], fits[name])

    return each_benchmark({name: name for name in fits}, analyse_named, excused)


def _plain_model(fit: Fit) -> str:
    """Return the model asked for, or the 2pl in place of one that the default method cannot fit."""
    return "2pl" if SPECIFICATIONS[fit.model].partial_credit else model_asked_for(fit)


def _is_fit_of(matrix: ResponseMatrix, fit: Fit) -> bool:
    matrices = benchmarks_of(matrix) | {WHOLE_MATRIX: matrix}
    return all(
        name in matrices and _has_same_residuals(matrices[name], benchmark_fit)
        for name, benchmark_fit in fits_of(fit).items()
    )


def _has_same_residuals(matrix: ResponseMatrix, fit: Fit) -> bool:
    """Whether this matrix gives the items' outfits that the fit records, to about 0.1%.

    An outfit is the mean squared standardised residual. A fit keeps no responses, so this stands in
    for comparing them. Runs that gained nothing have no part in the items', so their own are used.
    """
    residuals = residuals_under(fit, matrix)
    is_blank = fit.subjects.index.isin(blank_runs_of(fit))
    found = np.concatenate([residuals.items["outfit"], residuals.subjects["outfit"][is_blank]])
    recorded = np.concatenate([fit.items["outfit"], fit.subjects["outfit"][is_blank]])
    return np.allclose(found, recorded, rtol=1e-3, atol=1e-4, equal_nan=True)
