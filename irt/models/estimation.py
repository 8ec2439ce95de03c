"""From a matrix to a `Fit`: the steps that all models and engines share.

`irt.fit` and every analysis that needs a fit come here. A cell is the trials of one subject on one
item. A suite is a matrix of several benchmarks, which are fitted one by one and then linked.

An engine is a method of estimation: `em` (variational EM, the default), `mml` (marginal maximum
likelihood), or the Bayesian `nuts` and `svi`. A family is the likelihood of one response.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt import threads
from irt.arrays import Bools, Floats
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.contents import fingerprint_of
from irt.data.suite import benchmarks_of, each_benchmark, named_benchmarks
from irt.errors import notify
from irt.extras import require
from irt.models.bounds import item_bounds, subject_bounds
from irt.models.curve import Curve, curve_for, name_of_curve
from irt.models.design import NoScaleError, check_linked, group_codes, has_groups
from irt.models.details import scale_details
from irt.models.em import TOLERANCE, Sample, fit_em
from irt.models.engine_output import Estimates
from irt.models.families import Graded
from irt.models.linking import linked
from irt.models.noise import learn_noise
from irt.models.options import (
    SPECIFICATIONS,
    Sampling,
    Specification,
    check_responses,
    is_bayesian_only,
)
from irt.models.residuals import Residuals, summarise_residuals
from irt.models.result import Fit
from irt.models.sufficient_statistics import SufficientStatistics
from irt.models.tables import labelled_table


class _Responses(NamedTuple):
    """One benchmark's responses, as the engines take them.

    Attributes:
        has_subject, has_item: Which of the matrix's subjects and items have any. The fields below
            hold only those.
        sample: The responses, under the likelihood that is fitted.
        of_means: The same under a likelihood that needs only the expected response. That differs
            only for the graded model.
    """

    has_subject: Bools
    has_item: Bools
    sample: Sample
    of_means: SufficientStatistics


class _Request(NamedTuple):
    """The arguments of `estimate` that hold for every benchmark."""

    model: str
    engine: str
    sampling: Sampling
    tolerance: float
    anchor: Fit | None


def estimate(
    matrix: ResponseMatrix,
    model: str = "auto",
    engine: str = "em",
    sampling: Sampling | None = None,
    tolerance: float = TOLERANCE,
    anchor: Fit | None = None,
) -> Fit:
    """Fit a model by an engine. The caller checks that they go together, with `choose_engine`.

    A suite is fitted as one benchmark if the model has partial credit or several dimensions.
    Otherwise a benchmark that has no scale of its own is left out with a notice, unless all are.
    `tolerance` is how near its end `em` stops, in standard errors. `anchor` is an earlier fit that
    this one is to be linked to, and whose curves `auto` therefore takes.

    Raises:
        NoScaleError: If the responses cannot place the subjects on one scale.
    """
    request = _Request(model, engine, sampling or Sampling(), tolerance, anchor)
    fit_benchmark = partial(_fit_benchmark, request=request)
    if is_bayesian_only(model, request.sampling):
        if named_benchmarks(matrix.benchmark):
            notify("This model has no effect for each benchmark, so it takes the suite as one.")
        fit = fit_benchmark(matrix)
    else:
        fit = linked(matrix, each_benchmark(benchmarks_of(matrix), fit_benchmark, NoScaleError))
    return replace(fit, details=fit.details | {"responses": fingerprint_of(matrix)})


@threads.taken_from_blas()
def _fit_benchmark(matrix: ResponseMatrix, request: _Request) -> Fit:
    model, engine, sampling, _, anchor = request
    cells = cells_of(matrix)
    curve = curve_for(matrix.items, model, engine, sampling, anchor)
    check_responses("2pl" if model == "auto" else model, engine, cells, matrix.benchmark.scale)
    responses = _prepare(matrix, cells, curve, engine)
    estimates = _run_engine(matrix, responses.sample, curve.specification, request)
    if estimates.advice:
        notify(estimates.advice)

    is_counted = responses.sample.is_counted
    residuals = summarise_residuals(responses.of_means, estimates.predictor, is_counted)
    subjects, items = _tables(matrix, responses, estimates, residuals)
    family = estimates.predictor.curves.family
    details = estimates.details | scale_details(matrix.benchmark.scale, family)
    if cells.repeated:
        details["trial_correlation"] = responses.sample.correlation
    if not is_counted.all():
        fitted = matrix.subjects.index[responses.has_subject]
        details["blank_runs"] = list(fitted[~is_counted])
    if model == "auto":
        details["automatic"] = True
        model = name_of_curve(estimates.items)
    predictor = estimates.predictor.embedded(
        responses.has_subject, responses.has_item, group_codes(matrix.items)
    )
    converged = not estimates.advice
    log_likelihood = estimates.log_likelihood or residuals.log_likelihood
    return Fit(
        subjects,
        items,
        model,
        engine,
        converged,
        log_likelihood,
        details,
        predictor,
        estimates.draws,
    )


def _prepare(matrix: ResponseMatrix, cells: Cells, curve: Curve, engine: str) -> _Responses:
    """Leave out what has no responses, and check that shared items tie the subjects together.

    Then learn the noise: the correlation between a cell's trials and, of scores, their variance.
    """
    has_subject = cells.items_per_subject > 0
    has_item = cells.subjects_per_item > 0
    cells = cells.restricted(has_subject, has_item)
    ids = matrix.subjects.index
    check_linked(cells, ids if has_subject.all() else ids[has_subject])

    groups = group_codes(matrix.items)[has_item]
    group_of_item = groups if has_groups(groups) else None
    if engine == "mml" and group_of_item is not None:
        notify("mml has no group effect, so its errors take the items of a group as independent.")

    family, correlation = learn_noise(cells, group_of_item)
    of_means = SufficientStatistics.of(cells, family, correlation)
    statistics = of_means
    if curve.specification.is_graded:
        graded = Graded.of(matrix, family)
        cells = graded.counted(cells, matrix)
        statistics = SufficientStatistics.of(cells, graded, correlation)

    chance = None if curve.chance is None else curve.chance[has_item]
    # The other engines take every run as it is.
    sample = Sample(cells, statistics, group_of_item, correlation, chance, engine == "em")
    return _Responses(has_subject, has_item, sample, of_means)


def _run_engine(
    matrix: ResponseMatrix, sample: Sample, specification: Specification, request: _Request
) -> Estimates:
    _, engine, sampling, tolerance, _ = request
    if engine == "mml":
        from irt.models.mml import fit_mml  # SciPy's optimiser is slow to import.

        return fit_mml(sample.statistics, specification)

    bayes = None if engine == "em" else require("irt.models.bayes", "bayes")
    estimates = fit_em(sample, specification, tolerance)
    if bayes:  # Its engines start from the default fit, and take the curve that it found.
        if request.model == "auto":
            specification = SPECIFICATIONS[name_of_curve(estimates.items)]
            estimates = fit_em(sample, specification)
        data = bayes.observations_of(
            matrix,
            sample.cells,
            sample.statistics.family,
            specification,
            sample.group_of_item,
            sample.correlation,
        )
        estimates = bayes.fit_bayesian(data, specification, engine, sampling, estimates)

    # The unit of these engines is the sd of this sample's abilities, so their slopes' errors must
    # allow for its difference from the population's sd. That of mml is the population's already.
    estimates.items["discrimination_se"] = _slope_errors_in_population(estimates, sample)
    return estimates


def _slope_errors_in_population(estimates: Estimates, sample: Sample) -> Floats:
    """Return the root mean squared error of each slope, per sd of the abilities' population.

    The fit's unit is the sd of n estimated abilities, each with an error se. The population's sd is
    u times that, where log u is about normal:

        log u ~ N(2 v + log(1 + mean se^2) / 2, v),   v = 1 / (2 n - 2)

    For a slope a with the estimate e and the error se_a in the fit's unit, that gives

        E[(u a - e)^2] = E[u^2] se_a^2 + (E[u^2] - 2 E[u] + 1) e^2
    """
    ability_se = estimates.subjects["se"][sample.is_counted]
    log_variance = 1 / (2 * len(ability_se) - 2)
    log_mean = 2 * log_variance + np.log1p(np.mean(ability_se**2)) / 2
    mean = np.exp(log_mean + log_variance / 2)
    mean_square = np.exp(2 * log_mean + 2 * log_variance)

    slope = estimates.items["discrimination"]
    slope_se = estimates.items["discrimination_se"]
    return np.asarray(np.sqrt(mean_square * slope_se**2 + (mean_square - 2 * mean + 1) * slope**2))


def _tables(
    matrix: ResponseMatrix, responses: _Responses, estimates: Estimates, residuals: Residuals
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables of subjects and of items, with a row for each of the matrix's."""
    subjects = labelled_table(
        {"ability": estimates.predictor.ability} | estimates.subjects | residuals.subjects,
        subject_bounds(responses.sample, estimates.items),
        matrix.subjects.index,
        responses.has_subject,
    )
    items = labelled_table(
        estimates.items | residuals.items,
        item_bounds(responses.sample),
        matrix.items.index,
        responses.has_item,
    )
    return subjects, items
