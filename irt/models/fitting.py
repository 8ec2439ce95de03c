"""The fit behind an analysis, and each benchmark's part of it."""

from collections.abc import Callable
from typing import TypeVar

from irt import models
from irt.data import ResponseMatrix
from irt.data.suite import benchmarks_of, each_benchmark
from irt.errors import IrtError, notify
from irt.models import Fit
from irt.models.design import NoScaleError
from irt.models.fitted import fits_of
from irt.models.residuals import is_fit_of

T = TypeVar("T")


def fit_of(matrix: ResponseMatrix, given: Fit | None) -> Fit:
    """The caller's fit, checked against the matrix, or else the default one."""
    if given is None:
        return models.estimate(matrix)
    if not (
        given.subjects.index.equals(matrix.subjects.index)
        and given.items.index.equals(matrix.items.index)
    ):
        raise IrtError(
            "The fit has other subjects or items than the matrix. Fit this matrix, or leave the fit"
            " out."
        )
    if not is_fit_of(matrix, given):
        raise IrtError(
            "The fit is of other responses than this matrix holds. Fit this matrix, or leave the "
            "fit out."
        )
    return given


def fit_if_possible(matrix: ResponseMatrix, given: Fit | None, consequence: str) -> Fit | None:
    try:
        return fit_of(matrix, given)
    except NoScaleError as error:
        notify(f"{consequence} {error.message}")
        return None


def own_fits(matrix: ResponseMatrix, fit: Fit | None) -> dict[str, Fit]:
    """By benchmark, of those that could be fitted."""
    if fit is None or not matrix.benchmark.is_suite:
        return dict.fromkeys(matrix.benchmark.benchmarks, fit) if fit else {}
    if not fits_of(fit):
        model = "2pl" if fit.model == "partial" else fit.model
        notify(f"This fit of the suite has none of each benchmark, so each was given a {model}.")
        fit = models.estimate(matrix, model)
    return fits_of(fit)


def by_benchmark(
    matrix: ResponseMatrix,
    fit: Fit,
    analyse: Callable[[ResponseMatrix, Fit], T],
    excused: type[IrtError] | None = None,
) -> dict[str, T]:
    """Run an analysis of one benchmark on each that was fitted, with its own fit."""
    benchmarks = benchmarks_of(matrix)
    fitted = {name: (benchmarks[name], one) for name, one in own_fits(matrix, fit).items()}
    return each_benchmark(fitted, lambda both: analyse(*both), excused)
