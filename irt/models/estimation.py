"""From a matrix to a `Fit`: the steps that all models and engines share.

`irt.fit` and every analysis that needs a fit come here. A cell is the trials of one subject on one
item. A suite is a matrix of several benchmarks, which are fitted one by one and then linked.

An engine is a method of estimation: `em` (variational EM, the default), `mml` (marginal maximum
likelihood), or the Bayesian `nuts` and `svi`. A family is the likelihood of one response.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.suite import benchmarks_of, each_benchmark, named_benchmarks
from irt.errors import notify
from irt.extras import require
from irt.models.design import NoScaleError, check_linked, group_codes, has_groups
from irt.models.details import scale_details
from irt.models.em import fit_em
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
        cells: The responses, cell by cell.
        statistics: The same as matrices, under the likelihood that is fitted.
        of_means: The same under a likelihood that needs only the expected response. That differs
            from `statistics` only for the graded model.
        group_of_item: The code of each item's group, or None if there is no group effect to fit.
        correlation: The correlation between the trials of one cell.
    """

    has_subject: Bools
    has_item: Bools
    cells: Cells
    statistics: SufficientStatistics
    of_means: SufficientStatistics
    group_of_item: Ints | None
    correlation: float


def estimate(
    matrix: ResponseMatrix, model: str = "2pl", engine: str = "em", sampling: Sampling | None = None
) -> Fit:
    """Fit a model by an engine. The caller checks that they go together, with `choose_engine`.

    A suite is fitted as one benchmark if the model has partial credit or several dimensions.
    Otherwise a benchmark that has no scale of its own is left out with a notice, unless all are.

    Raises:
        NoScaleError: If the responses cannot place the subjects on one scale.
    """
    sampling = sampling or Sampling()
    fit_benchmark = partial(_fit_benchmark, model=model, engine=engine, sampling=sampling)
    if is_bayesian_only(model, sampling):
        if named_benchmarks(matrix.benchmark):
            notify("This model has no effect for each benchmark, so it takes the suite as one.")
        return fit_benchmark(matrix)
    return linked(matrix, each_benchmark(benchmarks_of(matrix), fit_benchmark, NoScaleError))


def _fit_benchmark(matrix: ResponseMatrix, model: str, engine: str, sampling: Sampling) -> Fit:
    check_responses(model, engine, cells_of(matrix), matrix.benchmark.scale)
    responses = _prepare(matrix, SPECIFICATIONS[model], engine)
    estimates = _run_engine(matrix, responses, SPECIFICATIONS[model], engine, sampling)
    if estimates.advice:
        notify(estimates.advice)

    residuals = summarise_residuals(responses.of_means, estimates.predictor)
    subjects, items = _tables(matrix, responses, estimates, residuals)
    family = estimates.predictor.curves.family
    details = estimates.details | scale_details(matrix.benchmark.scale, family)
    if responses.cells.repeated:
        details["trial_correlation"] = responses.correlation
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


def _prepare(matrix: ResponseMatrix, specification: Specification, engine: str) -> _Responses:
    """Leave out what has no responses, and check that shared items tie the subjects together.

    Then learn the noise: the correlation between a cell's trials and, of scores, their variance.
    """
    cells = cells_of(matrix)
    has_subject = cells.items_per_subject > 0
    has_item = cells.subjects_per_item > 0
    cells = cells.restricted(has_subject, has_item)
    check_linked(cells, matrix.subjects.index[has_subject])

    groups = group_codes(matrix.items)[has_item]
    group_of_item = groups if has_groups(groups) else None
    if engine == "mml" and group_of_item is not None:
        notify("mml has no group effect, so its errors take the items of a group as independent.")

    family, correlation = learn_noise(cells, group_of_item)
    of_means = SufficientStatistics.of(cells, family, correlation)
    statistics = of_means
    if specification.is_graded:
        graded = Graded.of(matrix, family)
        cells = graded.counted(cells, matrix)
        statistics = SufficientStatistics.of(cells, graded, correlation)
    return _Responses(
        has_subject, has_item, cells, statistics, of_means, group_of_item, correlation
    )


def _run_engine(
    matrix: ResponseMatrix,
    responses: _Responses,
    specification: Specification,
    engine: str,
    sampling: Sampling,
) -> Estimates:
    if engine == "mml":
        from irt.models.mml import fit_mml  # SciPy's optimiser is slow to import.

        return fit_mml(responses.statistics, specification)

    bayes = None if engine == "em" else require("irt.models.bayes", "bayes")
    cells = responses.cells
    groups = responses.group_of_item
    estimates = fit_em(cells, responses.statistics, specification, groups, responses.correlation)
    if bayes:  # Its engines start from the default fit.
        data = bayes.observations_of(
            matrix, cells, responses.statistics.family, specification, groups, responses.correlation
        )
        estimates = bayes.fit_bayesian(data, specification, engine, sampling, estimates)

    # The unit of these engines is the sd of this sample's abilities, so their slopes' errors must
    # allow for its difference from the population's sd. That of mml is the population's already.
    estimates.items["discrimination_se"] = _slope_errors_in_population(estimates)
    return estimates


def _slope_errors_in_population(estimates: Estimates) -> Floats:
    """Return the root mean squared error of each slope, per sd of the abilities' population.

    The fit's unit is the sd of n estimated abilities, each with an error se. The population's sd is
    u times that, where log u is about normal:

        log u ~ N(2 v + log(1 + mean se^2) / 2, v),   v = 1 / (2 n - 2)

    For a slope a with the estimate e and the error se_a in the fit's unit, that gives

        E[(u a - e)^2] = E[u^2] se_a^2 + (E[u^2] - 2 E[u] + 1) e^2
    """
    ability_se = estimates.subjects["se"]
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
    statistics = responses.statistics
    subjects = labelled_table(
        {"ability": estimates.predictor.ability} | estimates.subjects | residuals.subjects,
        _one_sided(statistics.family.margins(statistics.per_row)),
        matrix.subjects.index,
        responses.has_subject,
    )
    items = labelled_table(
        estimates.items | residuals.items,
        -_one_sided(statistics.family.margins(statistics.per_item)),  # Passes lower a difficulty.
        matrix.items.index,
        responses.has_item,
    )
    return subjects, items


def _one_sided(margins: Floats) -> Ints:
    """Return 1 where every response was the best, -1 where each was the worst, and 0 elsewhere.

    The two rows of `margins` are the total score that was gained and the total that was lost.
    """
    gained, lost = margins
    return np.asarray(np.sign(gained) - np.sign(lost), np.int8)
