"""Item response models: ResponseMatrix in, Fit out."""

from functools import partial

import numpy as np
import pandas as pd

from irt.arrays import Z95, Bools, Floats, Ints
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.suite import benchmarks_of, each_benchmark
from irt.errors import notify
from irt.extras import require
from irt.interface import public
from irt.models.design import NoScaleError, check_linked, group_codes, has_groups
from irt.models.details import of_scale
from irt.models.em import fit_em
from irt.models.em.dispersion import learn_dispersion
from irt.models.estimates import slope_errors
from irt.models.families import PASS_FAIL, Family, Graded
from irt.models.fitted import Fit, doubt_of_model, narrow_errors
from irt.models.linking import linked
from irt.models.options import (
    SPECIFICATIONS,
    Method,
    Model,
    Sampling,
    check_responses,
    resolve_method,
)
from irt.models.residuals import summarise_residuals
from irt.models.sufficient_statistics import SufficientStatistics
from irt.models.trials import trial_correlation

__all__ = ["Fit", "fit"]


@public
def fit(
    matrix: ResponseMatrix,
    model: Model = "2pl",
    method: Method = "auto",
    *,
    dimensions: int = 1,
    draws: int = 500,
    chains: int = 4,
    seed: int = 0,
    device: str = "cpu",
    anchor: Fit | None = None,
) -> Fit:
    """Estimate each subject's ability and each item's difficulty. Unobserved cells add nothing.

    Args:
        model: `rasch` (one slope for all items), `2pl` (a slope each), `3pl` (and a floor, for
            guessing), `4pl` (and a ceiling), or `partial` (partial credit, from `score`). On
            scores these give the expected score, and `graded` gives the probability of each grade.
        method: `em`, which `auto` chooses, learns priors from the matrix and integrates over them.
            `mml` is the classical fit without priors. `nuts` and `svi` need the extra `bayes`, as
            do `partial` and several dimensions, for which `auto` means `svi`.
        dimensions: The number of abilities that each subject has.
        draws, chains, seed, device: For `nuts` and `svi`. `draws` is per chain.
        anchor: An earlier fit, whose scale this one takes through the subjects and items that they
            share. `items` then has each one's `drift` in difficulty, and whether it `drifted`.

    >>> irt.fit(irt.simulate(10, 40), "rasch").converged
    True
    """
    sampling = Sampling(dimensions, draws, chains, seed, device)
    result = estimate(matrix, model, resolve_method(model, method, sampling), sampling)
    for doubt in filter(None, (doubt_of_model(result), narrow_errors(result))):
        notify(doubt)
    if anchor is None:
        return result
    from irt.models.anchoring import anchored  # SciPy's optimiser is slow to import.

    return anchored(result, anchor)


def estimate(
    matrix: ResponseMatrix, model: str = "2pl", engine: str = "em", sampling: Sampling | None = None
) -> Fit:
    """The fit alone, for an analysis that shows none of its items' errors."""
    sampling = sampling or Sampling()
    fit_one = partial(_fit_one, model=model, engine=engine, sampling=sampling)
    if sampling.dimensions == 1 and not SPECIFICATIONS[model].partial_credit:
        return linked(matrix, each_benchmark(benchmarks_of(matrix), fit_one, NoScaleError))
    if matrix.benchmark.is_suite:
        notify("This model has no effect for each benchmark, so it takes the suite as one.")
    return fit_one(matrix)


def _fit_one(matrix: ResponseMatrix, model: str, engine: str, sampling: Sampling) -> Fit:
    cells, scale = cells_of(matrix), matrix.benchmark.scale
    check_responses(model, engine, cells, scale)
    has_subject, has_item = cells.items_per_subject > 0, cells.subjects_per_item > 0
    cells = cells.restricted(has_subject, has_item)
    check_linked(cells, matrix.subjects.index[has_subject])
    codes = group_codes(matrix.items)
    groups = codes[has_item] if has_groups(codes[has_item]) else None
    if engine == "mml" and groups is not None:
        notify("mml has no group effect, so its errors take the items of a group as independent.")
    specification = SPECIFICATIONS[model]
    family, correlation = _family(cells, groups)
    statistics = of_means = SufficientStatistics.of(cells, family, correlation)
    if specification.is_graded:
        graded = Graded.of(matrix, family)
        cells = graded.counted(cells, matrix)
        statistics = SufficientStatistics.of(cells, graded, correlation)
    if engine == "mml":
        from irt.models.mml import fit_mml

        estimates = fit_mml(statistics, specification)
    elif engine == "em":
        estimates = fit_em(cells, statistics, specification, groups, correlation)
    else:
        bayes = require("irt.models.bayes", "bayes")
        start = fit_em(cells, statistics, specification, groups, correlation)
        data = bayes.observations(
            matrix, cells, statistics.family, specification, groups, correlation
        )
        estimates = bayes.fit_bayesian(data, specification, engine, sampling, start)
    if engine != "mml":  # It keeps the population's own unit.
        estimates.items["discrimination_se"] = slope_errors(
            estimates.items, estimates.subjects["se"]
        )
    details = estimates.details | of_scale(scale, family)
    if cells.repeated:
        details["trial_correlation"] = correlation
    if estimates.advice:
        notify(estimates.advice)
    residuals = summarise_residuals(of_means, estimates.predictor)
    by_subject = {"ability": estimates.predictor.ability} | estimates.subjects | residuals.subjects
    margins = statistics.family.margins
    return Fit(
        _table(by_subject, margins(statistics.per_row), matrix.subjects.index, has_subject),
        _table(
            estimates.items | residuals.items,
            margins(statistics.per_item)[::-1],
            matrix.items.index,
            has_item,
        ),
        model,
        engine,
        not estimates.advice,
        estimates.log_likelihood or residuals.log_likelihood,
        details,
        estimates.predictor.embedded(has_subject, has_item, codes),
        estimates.draws,
    )


def _family(cells: Cells, groups: Ints | None) -> tuple[Family, float]:
    """The responses' family, and the correlation between trials."""
    if not cells.is_binary:
        return learn_dispersion(cells, groups)
    if not cells.repeated:
        return PASS_FAIL, 0.0
    # A rough fit, which starts midway between copies and independent trials.
    statistics = SufficientStatistics.of(cells, PASS_FAIL, 0.5)
    rough = fit_em(cells, statistics, SPECIFICATIONS["2pl"], groups, 0.5, tolerance=2.0)
    return PASS_FAIL, trial_correlation(cells, rough.predictor, PASS_FAIL)


def _table(
    columns: dict[str, Floats], margins: Floats, ids: "pd.Index[str]", is_fitted: Bools
) -> pd.DataFrame:
    """`margins` counts the responses that raise each estimate, and those that lower it."""
    name, value = next(iter(columns.items()))
    se = columns["se"]
    first = {name: value, "se": se, "lower": value - Z95 * se, "upper": value + Z95 * se}
    columns = first | columns
    values, bound = np.full((len(columns), len(ids)), np.nan), np.zeros(len(ids), np.int8)
    for row, own in zip(values, columns.values(), strict=True):
        row[is_fitted] = own
    bound[is_fitted] = np.sign(margins[0]) - np.sign(margins[1])
    marks = {"on_prior": ~is_fitted | (bound != 0), "bound": bound}
    return pd.DataFrame(dict(zip(columns, values, strict=True)) | marks, ids, copy=False)
