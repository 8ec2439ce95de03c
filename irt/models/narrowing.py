"""The fit of a whole matrix, cut down to serve a selection of it.

Nothing is estimated again. Abilities, curves and their errors stay those of the whole. Only infit
and outfit, which describe responses, are worked out anew from those that were selected. As in any
fit, a subject or an item that has no response is left without estimates.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data import ResponseMatrix, cells_of
from irt.data.contents import fingerprint_of
from irt.data.suite import benchmarks_of, named_benchmarks
from irt.models.design import NoScaleError
from irt.models.details import Details
from irt.models.residuals import Residuals, summarise_residuals
from irt.models.result import (
    WHOLE_MATRIX,
    Fit,
    blank_runs_of,
    fits_of,
    predictor_of,
    trial_correlation_of,
    with_arrays,
    with_benchmarks,
)
from irt.models.sufficient_statistics import SufficientStatistics
from irt.text.phrases import listing


def narrowed(fit: Fit, selection: ResponseMatrix) -> Fit:
    """Return the rows of a fit that a selection of its matrix has.

    One benchmark of a suite gets its own fit, from before that was linked with the others.

    Raises:
        NoScaleError: If the selection has only benchmarks that could not be fitted.
    """
    whole_fits = fits_of(fit)
    if WHOLE_MATRIX in whole_fits:
        return _with_own_residuals(_rows_of(fit, selection), selection)

    benchmarks = benchmarks_of(selection)
    fits = {
        name: narrowed(whole_fits[name], benchmark)
        for name, benchmark in benchmarks.items()
        if name in whole_fits
    }
    if not fits:
        raise NoScaleError(f"The fit left out {listing(benchmarks)}. Select another benchmark.")
    if not named_benchmarks(selection.benchmark):
        return next(iter(fits.values()))

    suite_fit = with_benchmarks(_rows_of(fit, selection), fits)
    residuals = pd.concat(own.items[["infit", "outfit"]] for own in fits.values())
    return replace(suite_fit, items=suite_fit.items.assign(**residuals))


def residuals_under(fit: Fit, matrix: ResponseMatrix) -> Residuals:
    """Compare one benchmark's responses with a fit that has the same subjects and items."""
    predictor = predictor_of(fit)
    statistics = SufficientStatistics.of(
        cells_of(matrix), predictor.curves.family, trial_correlation_of(fit)
    )
    is_blank = fit.subjects.index.isin(blank_runs_of(fit))
    with np.errstate(invalid="ignore"):  # An item without responses has 0 / 0.
        return summarise_residuals(statistics, predictor, ~is_blank)


def _rows_of(fit: Fit, selection: ResponseMatrix) -> Fit:
    """Keep the selection's subjects and items. No analysis uses the posterior draws, so they go."""
    subjects = fit.subjects.index.get_indexer(selection.subjects.index)
    items = fit.items.index.get_indexer(selection.items.index)
    cells = cells_of(selection)
    return replace(
        with_arrays(fit, predictor_of(fit).restricted(subjects, items), draws=None),
        subjects=_blank_unless(fit.subjects.iloc[subjects], cells.items_per_subject > 0),
        items=_blank_unless(fit.items.iloc[items], cells.subjects_per_item > 0),
        details=_details_of(fit, selection),
    )


def _blank_unless(table: pd.DataFrame, has_responses: Bools) -> pd.DataFrame:
    estimates = [name for name in table.columns if table[name].dtype.kind == "f"]
    figures = {name: table[name].where(has_responses) for name in estimates}
    return table.assign(
        **figures,
        on_prior=table["on_prior"] | ~has_responses,
        bound=table["bound"].where(has_responses, 0),
    )


def _details_of(fit: Fit, selection: ResponseMatrix) -> Details:
    """Keep the whole's size and reliability, and drop what is said of anything not selected."""
    details = fit.details.copy()
    details["responses"] = fingerprint_of(selection)
    details["reliability"] = fit.reliability
    details.setdefault("whole", (len(fit.subjects), len(fit.items)))
    subjects = selection.subjects.index
    if "blank_runs" in details:
        details["blank_runs"] = [run for run in details["blank_runs"] if run in subjects]
    if "unusual" in details:
        details["unusual"] = [
            (subject, benchmark, z)
            for subject, benchmark, z in details["unusual"]
            if subject in subjects and benchmark in selection.benchmark.benchmarks
        ]
    return details


def _with_own_residuals(fit: Fit, selection: ResponseMatrix) -> Fit:
    residuals = residuals_under(fit, selection)
    return replace(
        fit,
        subjects=fit.subjects.assign(**residuals.subjects),
        items=fit.items.assign(**residuals.items),
    )
