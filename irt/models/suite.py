"""The fit of a suite: each benchmark on its own, and then all of them on one scale.

On benchmark b a subject acts with ability + effect_b. Its ability in b's own fit is a measurement
of that, so a one-factor model of those abilities gives the common scale. Each benchmark keeps its
own priors, groups, trials and dispersion, and counts by how well it agrees with the rest, not by
its size.
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from irt import progress
from irt.arrays import Z95, Floats
from irt.errors import notify, without_notices
from irt.matrix import ResponseMatrix, cells_of
from irt.matrix.suites import benchmark_codes, benchmarks_of
from irt.models.design import NoScaleError
from irt.models.families import family_with
from irt.models.fitted import Fit, predictor_of
from irt.models.nodes import Nodes
from irt.models.prediction import Curves, GroupEffects, Predictor
from irt.models.rescaling import rescaled
from irt.models.residuals import summarise_residuals
from irt.models.sufficient_statistics import SufficientStatistics
from irt.stats.factor import OneFactor
from irt.stats.multiplicity import bonferroni_z
from irt.text.phrases import listing

LEAST_LINKING = 3  # subjects that ran a benchmark and some other, for it to be predicted
_NODE_SPACING = 0.25


def fit_suite(matrix: ResponseMatrix, fit_one: Callable[[ResponseMatrix], Fit]) -> Fit:
    fits = _own_fits(matrix, fit_one)
    own, errors = (
        np.column_stack([f.subjects[name] for f in fits.values()]) for name in ("ability", "se")
    )
    has_run = ~np.isnan(own)
    is_placed, n_linking = has_run.any(axis=1), has_run[has_run.sum(axis=1) > 1].sum(axis=0)
    model = OneFactor.fitted(own[is_placed], errors[is_placed] ** 2)
    ability, variance = np.zeros(len(own)), np.ones(len(own))
    ability[is_placed], variance[is_placed] = model.factor()
    spread = np.sqrt(model.unique) / model.loading
    # A benchmark's place on the scale is a regression on the subjects that link it.
    of_link = np.outer(1 + ability**2, (spread**2 + variance.mean()) / np.maximum(n_linking, 1))
    levels = (own - model.intercept) / model.loading
    variance = variance + (of_link * (has_run * spread**-2 * variance[:, None]) ** 2).sum(axis=1)
    linked = {
        name: rescaled(one, -shift / slope, 1 / slope)
        for (name, one), shift, slope in zip(
            fits.items(), model.intercept, model.loading, strict=True
        )
    }
    predictor = _predictor(
        matrix,
        linked,
        (ability, np.sqrt(variance)),
        np.where(has_run, levels, ability[:, None]),
        np.where(has_run, errors / model.loading, np.sqrt(variance[:, None] + spread**2 + of_link)),
        float(np.sqrt(np.mean(spread**2))),
    )
    subjects = pd.DataFrame({"ability": ability, "se": np.sqrt(variance)}, matrix.subjects.index)
    effects = pd.DataFrame(
        levels - ability[:, None], subjects.index, [f"effect_{name}" for name in fits]
    )
    details = {
        "predictable": [
            name for name, n in zip(fits, n_linking, strict=True) if n >= LEAST_LINKING
        ],
        "unusual": _unusual(model.surprises(), subjects.index[is_placed], list(fits)),
    }
    fit = _assembled(
        matrix,
        linked,
        predictor,
        subjects.where(pd.Series(is_placed, subjects.index), axis=0),
        effects,
        details,
    )
    origin, unit = ability[is_placed].mean(), max(ability[is_placed].std(), 0.1)
    return rescaled(fit, -origin / unit, 1 / unit)


def _unusual(z: Floats, subjects: "pd.Index[str]", names: list[str]) -> list[list[Any]]:
    """Subject, benchmark and z, largest first, at a family-wise error rate of 5%."""
    rows, columns = np.nonzero(np.abs(z) > bonferroni_z(int(np.isfinite(z).sum())))
    order = np.argsort(-np.abs(z[rows, columns]), kind="stable")
    return [[subjects[rows[k]], names[columns[k]], float(z[rows[k], columns[k]])] for k in order]


def _own_fits(matrix: ResponseMatrix, fit_one: Callable[[ResponseMatrix], Fit]) -> dict[str, Fit]:
    fits, parts = {}, benchmarks_of(matrix)
    with progress.step("Fitting", len(parts)) as advance:
        for name, part in parts.items():
            try:
                with without_notices():
                    fits[name] = fit_one(part)
            except NoScaleError as error:
                notify(f"{name} is left out of the fit. {error.message}")
            advance(1)
    if not fits:
        raise NoScaleError("No benchmark of this suite can be fitted. Add subjects or items.")
    if unsettled := [name for name, one in fits.items() if not one.converged]:
        notify(f"The fit had not settled on {listing(unsettled)}. Try a simpler model.")
    return fits


def _predictor(
    matrix: ResponseMatrix,
    fits: dict[str, Fit],
    abilities: tuple[Floats, Floats],
    levels: Floats,
    level_sd: Floats,
    spread: float,
) -> Predictor:
    """`levels` (subjects x benchmarks) are ability + effect, predicted where one was not run."""
    nodes = Nodes.spanning(levels.min() - 1.5, levels.max() + 1.5, _NODE_SPACING)
    codes, names = benchmark_codes(matrix), [part.name for part in matrix.benchmark.parts]
    # Items that could not be fitted have a flat curve at their solve rate.
    rates = np.nan_to_num(cells_of(matrix).solve_rate, nan=0.5).clip(0.01, 0.99)
    logits = np.tile(np.log(rates / (1 - rates)).astype(np.float32), (nodes.count, 1))
    for name, one in fits.items():
        logits[:, codes == names.index(name)] = predictor_of(one).marginal_curves.logits_at(
            nodes.points
        )
    subject, column = np.indices(levels.shape).reshape(2, -1)
    group = np.array([names.index(name) for name in fits])[column]
    effects = GroupEffects(spread, codes, subject, group, levels.ravel(), level_sd.ravel())
    dispersions = [one.details.get("dispersion", 1.0) for one in fits.values()]
    sizes = [len(one.items) for one in fits.values()]
    dispersion = (
        float(np.average(dispersions, weights=sizes)) if matrix.benchmark.scale.has_scores else None
    )
    return Predictor(Curves(nodes, logits, family_with(dispersion)), *abilities, effects)


def _assembled(
    matrix: ResponseMatrix,
    fits: dict[str, Fit],
    predictor: Predictor,
    subjects: pd.DataFrame,
    effects: pd.DataFrame,
    details: dict[str, Any],
) -> Fit:
    cells, family, first = cells_of(matrix), predictor.curves.family, next(iter(fits.values()))
    with np.errstate(invalid="ignore"):
        residuals = summarise_residuals(SufficientStatistics.of(cells, family), predictor)
    if cells.has_scores:
        details |= {"dispersion": family.dispersion, "scale": asdict(matrix.benchmark.scale)}
    bound = (cells.accuracy == 1).astype(np.int8) - (cells.accuracy == 0)
    subjects = subjects.assign(
        lower=subjects["ability"] - Z95 * subjects["se"],
        upper=subjects["ability"] + Z95 * subjects["se"],
        **residuals.subjects,
        on_prior=subjects["ability"].isna() | (bound != 0),
        bound=bound,
    )
    items = pd.concat(one.items for one in fits.values()).reindex(matrix.items.index)
    items = items.fillna({"on_prior": True, "bound": 0}).astype(
        {"on_prior": bool, "bound": np.int8}
    )
    return Fit(
        subjects.join(effects),
        items.assign(**residuals.items),
        first.model,
        first.method,
        all(one.converged for one in fits.values()),
        sum(one.log_likelihood for one in fits.values()),
        details,
        predictor,
    )
