"""The fit of a suite, a matrix of several benchmarks: each is fitted alone, and then linked here.

Subject s's ability x_sb in benchmark b's own fit, with the error se_sb, measures a common ability:

    x_sb = intercept_b + loading_b theta_s + N(0, unique_b) + N(0, se_sb^2),   theta_s ~ N(0, 1)

That is a one-factor model, in which unique_b is the variance that the benchmark does not share with
the others. On the common scale, the subject acts on the benchmark at the level
(x_sb - intercept_b) / loading_b, and its effect there is that level less theta_s. So each benchmark
keeps its own priors and its own model of noise, and counts by how well it agrees with the rest and
not by its size. A subject links a benchmark if it ran that one and some other.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Z95, Bools, Floats, ratio, sum_by
from irt.data import ResponseMatrix, cells_of
from irt.data.suite import benchmark_codes, named_benchmarks
from irt.errors import notify
from irt.models.details import Details, scale_details
from irt.models.draws import Draws
from irt.models.families import family_with
from irt.models.logistic import logit
from irt.models.nodes import Nodes
from irt.models.prediction import Curves, GroupEffects, Predictor
from irt.models.rescaling import rescaled
from irt.models.result import Fit, blank_runs_of, draws_of, model_asked_for, predictor_of
from irt.models.tables import labelled_table
from irt.stats.factor import LEAST_LOADING, OneFactor
from irt.stats.multiplicity import bonferroni_z
from irt.text.phrases import listing

LEAST_LINKING = 3  # So many subjects must link a benchmark for results on it to be predicted.
_NODE_SPACING = 0.25
_NODE_MARGIN = 1.5  # The curves reach this far past the lowest and the highest level.
_LAST_COLUMNS = ("infit", "outfit", "on_prior", "bound")
_LEAST_UNIT = 0.1  # for subjects that are all alike


class _CommonScale(NamedTuple):
    """All subjects and the linked benchmarks, on the scale of the factor theta.

    Attributes:
        factor: The one-factor model, which has a row for each placed subject.
        is_placed: Which subjects ran any of the benchmarks. The others have the prior N(0, 1).
        is_counted: Which of those gained something, and so define the scale.
        n_linking: The number of subjects that link each benchmark.
        ability, ability_sd: The mean and sd of each subject's theta.
        levels, level_sd: Each subject's level on each benchmark, NaN where it did not run it, and
            the sd of that level or of its prediction (subjects x benchmarks).
        weights: What one unit of each level adds to the subject's ability (subjects x benchmarks).
    """

    factor: OneFactor
    is_placed: Bools
    is_counted: Bools
    n_linking: Floats
    ability: Floats
    ability_sd: Floats
    levels: Floats
    level_sd: Floats
    weights: Floats


def linked(matrix: ResponseMatrix, benchmark_fits: dict[str, Fit]) -> Fit:
    """Return the fit of a matrix from those of its benchmarks. A single one needs no link.

    A suite's scale is that where the estimated common abilities have mean 0 and standard deviation
    1.
    """
    if not named_benchmarks(matrix.benchmark):
        return next(iter(benchmark_fits.values()))

    fits = _largest_linked_set(benchmark_fits)
    scale = _common_scale(fits)
    _note_unrelated(list(fits), scale.factor)
    lines = zip(fits.items(), scale.factor.intercept, scale.factor.loading, strict=True)
    fits = {
        name: rescaled(fit, -intercept / loading, 1 / loading)
        for (name, fit), intercept, loading in lines
    }

    predictor = _predictor(matrix, fits, scale)
    subjects = _subjects(matrix, fits, scale)
    details = _sampler_details(fits) | scale_details(
        matrix.benchmark.scale, predictor.curves.family
    )
    details["predictable"] = [
        name for name, n in zip(fits, scale.n_linking, strict=True) if n >= LEAST_LINKING
    ]
    details["unusual"] = _unusual_results(scale.factor, subjects.index[scale.is_placed], list(fits))
    first_fit = next(iter(fits.values()))
    if model_asked_for(first_fit) == "auto":
        details["automatic"] = True
    if (scale.is_placed != scale.is_counted).any():
        details["blank_runs"] = list(subjects.index[scale.is_placed != scale.is_counted])
    suite_fit = Fit(
        subjects,
        _items(matrix, fits),
        max(fit.model for fit in fits.values()),  # Of the 2pl, 3pl and 4pl, the richest holds all.
        first_fit.method,
        all(fit.converged for fit in fits.values()),
        sum(fit.log_likelihood for fit in fits.values()),
        details,
        predictor,
        _joined_draws(fits, scale, details.get("seed", 0)),
        benchmark_fits,
    )
    return _standardised(suite_fit, scale.ability[scale.is_counted])


def _largest_linked_set(fits: dict[str, Fit]) -> dict[str, Fit]:
    """Keep the benchmarks that shared subjects tie together.

    If they fall into several sets, keep the one with the most pairs of a subject and a benchmark
    that it ran.
    """
    from scipy.sparse.csgraph import connected_components  # It is slow to import.

    has_run = np.array([fit.subjects["ability"].notna() for fit in fits.values()], np.float32)
    _, set_of_benchmark = connected_components(has_run @ has_run.T > 0, directed=False)
    largest_set = np.bincount(set_of_benchmark, has_run.sum(axis=1)).argmax()
    apart = [name for name, code in zip(fits, set_of_benchmark, strict=True) if code != largest_set]
    if apart:
        notify(
            f"The common scale of ability leaves out {listing(apart)}, which none of the other "
            "benchmarks' subjects ran."
        )
    return {name: fit for name, fit in fits.items() if name not in apart}


def _common_scale(fits: dict[str, Fit]) -> _CommonScale:
    """Fit the one-factor model, and allow for its lines being estimates.

    With w_sb what one unit of x_sb adds to theta_s, and L_sb the variance of the line
    intercept_b + loading_b theta_s:

        Var theta_s = its posterior variance + sum_b w_sb^2 L_sb

    A level that was run has the variance se_sb^2 / loading_b^2. A predicted one has

        Var theta_s + (unique_b + L_sb) (t / 1.96)^2 / loading_b^2

    t is Student's 97.5% point on n + 1 degrees of freedom, since unique_b is learnt from just the n
    subjects that link the benchmark. Runs that gained nothing have no part in the lines.
    """
    from scipy.special import stdtrit  # It is slow to import.

    abilities = np.column_stack([fit.subjects["ability"] for fit in fits.values()])
    errors = np.column_stack([fit.subjects["se"] for fit in fits.values()])
    has_run = ~np.isnan(abilities)
    is_placed = has_run.any(axis=1)
    n_linking = has_run[has_run.sum(axis=1) > 1].sum(axis=0)
    is_blank = np.column_stack(
        [fit.subjects.index.isin(blank_runs_of(fit)) for fit in fits.values()]
    )
    is_counted = (has_run & ~is_blank).any(axis=1)
    counted = (np.where(is_blank, np.nan, values)[is_counted] for values in (abilities, errors**2))
    factor = replace(
        OneFactor.fitted(*counted), values=abilities[is_placed], errors=errors[is_placed] ** 2
    )

    ability = np.zeros(len(abilities))
    variance = np.ones(len(abilities))
    ability[is_placed], variance[is_placed] = factor.factor()
    weights = np.zeros(abilities.shape)
    weights[is_placed] = factor.score_weights()
    line_variance = np.zeros(abilities.shape)
    line_variance[is_placed] = factor.line_variance()
    variance += (weights**2 * line_variance).sum(axis=1)

    student_widening = stdtrit(n_linking + 1, 0.975) / Z95
    unseen_variance = (factor.unique + line_variance) * student_widening**2
    predicted_variance = variance[:, None] * factor.loading**2 + unseen_variance
    return _CommonScale(
        factor,
        is_placed,
        is_counted,
        n_linking,
        ability,
        ability_sd=np.sqrt(variance),
        levels=(abilities - factor.intercept) / factor.loading,
        level_sd=np.sqrt(np.where(has_run, errors**2, predicted_variance)) / factor.loading,
        weights=weights * factor.loading,
    )


def _note_unrelated(names: list[str], factor: OneFactor) -> None:
    unrelated = pd.Index(names)[factor.loading <= LEAST_LOADING]
    if len(unrelated):
        notify(
            f"The results on {listing(unrelated)} hardly follow the rest, so one ability says "
            "little of them, and their difficulties on its scale mean little."
        )


def _predictor(matrix: ResponseMatrix, fits: dict[str, Fit], scale: _CommonScale) -> Predictor:
    """Join the curves (expected responses by ability) of all the benchmarks' items.

    Each benchmark becomes a group of items, on which each subject has its effect. An item of a
    benchmark that was left out gets a flat curve, at its solve rate kept from 1% to 99%.
    """
    levels = np.where(np.isnan(scale.levels), scale.ability[:, None], scale.levels)
    nodes = Nodes.spanning(levels.min() - _NODE_MARGIN, levels.max() + _NODE_MARGIN, _NODE_SPACING)
    benchmark_of_item = benchmark_codes(matrix.items, matrix.benchmark)
    all_names = list(matrix.benchmark.benchmarks)
    codes = np.array([all_names.index(name) for name in fits])

    cells = cells_of(matrix)
    flat_logits = logit(np.nan_to_num(cells.solve_rate, nan=0.5).clip(0.01, 0.99))
    logits = np.tile(flat_logits.astype(np.float32), (nodes.count, 1))
    dispersion = np.ones(len(flat_logits))
    for code, fit in zip(codes, fits.values(), strict=True):
        curves = predictor_of(fit).marginal_curves
        logits[:, benchmark_of_item == code] = curves.logits_at(nodes.points)
        dispersion[benchmark_of_item == code] = curves.family.dispersion
    family = family_with(None if cells.is_binary else dispersion)

    subject, column = np.indices(levels.shape).reshape(2, -1)
    effect_sd = float(np.sqrt(np.mean(scale.factor.unique / scale.factor.loading**2)))
    effects = GroupEffects(
        effect_sd, benchmark_of_item, subject, codes[column], levels.ravel(), scale.level_sd.ravel()
    )
    return Predictor(Curves(nodes, logits, family), scale.ability, scale.ability_sd, effects)


def _subjects(matrix: ResponseMatrix, fits: dict[str, Fit], scale: _CommonScale) -> pd.DataFrame:
    """Make the table of subjects.

    Infit and outfit, the two mean squares of a subject's residuals, are averaged over the
    benchmarks, weighted by the items that it ran on each. It has a bound if each that it ran gives
    the same one.
    """
    cells = cells_of(matrix)
    n_run = np.zeros((len(fits), cells.shape[0]))
    for row, fit in zip(n_run, fits.values(), strict=True):
        is_of_benchmark = matrix.items.index.isin(fit.items.index)
        row[:] = sum_by(cells.subject, cells.shape[0], is_of_benchmark[cells.item])

    columns = {"ability": scale.ability, "se": scale.ability_sd}
    for name in ("infit", "outfit"):
        by_benchmark = np.nan_to_num([fit.subjects[name] for fit in fits.values()])
        columns[name] = ratio((by_benchmark * n_run).sum(axis=0), n_run.sum(axis=0))
    bounds = pd.DataFrame(
        [fit.subjects["bound"].where(fit.subjects["ability"].notna()) for fit in fits.values()]
    )
    bound = np.select([bounds.min() == 1, bounds.max() == -1], [1, -1], 0)

    table = labelled_table(
        {name: values[scale.is_placed] for name, values in columns.items()},
        bound[scale.is_placed],
        matrix.subjects.index,
        scale.is_placed,
    )
    table[[f"effect_{name}" for name in fits]] = scale.levels - scale.ability[:, None]
    return table


def _items(matrix: ResponseMatrix, fits: dict[str, Fit]) -> pd.DataFrame:
    """Stack the benchmarks' items. Those of a benchmark that was left out have no estimates."""
    stacked = pd.concat(fit.items for fit in fits.values())
    for name, without in (("floor", 0.0), ("ceiling", 1.0)):  # Only some benchmarks may have one.
        if name in stacked:
            stacked[name] = stacked[name].fillna(without).where(stacked["difficulty"].notna())
    ids = matrix.items.index
    stacked = stacked[sorted(stacked, key=lambda name: name in _LAST_COLUMNS)]
    return stacked.reindex(ids).assign(
        on_prior=stacked["on_prior"].reindex(ids, fill_value=True),
        bound=stacked["bound"].reindex(ids, fill_value=0),
    )


def _unusual_results(
    factor: OneFactor, subjects: "pd.Index[str]", names: list[str]
) -> list[tuple[str, str, float]]:
    """Return subject, benchmark and z of each result that the subject's others do not predict.

    z is the result's departure from that prediction, in sds, and the largest |z| comes first. By
    Bonferroni's rule, there is at most a 5% chance of any by luck.
    """
    z = factor.surprises()
    rows, columns = np.nonzero(np.abs(z) > bonferroni_z(int(np.isfinite(z).sum())))
    largest_first = np.argsort(-np.abs(z[rows, columns]), kind="stable")
    return [
        (subjects[int(row)], names[column], float(z[row, column]))
        for row, column in zip(rows[largest_first], columns[largest_first], strict=True)
    ]


def _sampler_details(fits: dict[str, Fit]) -> Details:
    """Return any sampler's settings, and the benchmarks' diagnostics taken together.

    R-hat and the effective sample size are the worst of them. Divergences are summed.
    """
    all_details = [fit.details for fit in fits.values()]
    first = all_details[0]
    details: Details = {}
    for setting in ("dimensions", "draws", "chains", "seed"):
        if setting in first:
            details[setting] = first[setting]
    if "r_hat" in first:
        details["r_hat"] = max(each["r_hat"] for each in all_details)
        details["effective_sample_size"] = min(
            each["effective_sample_size"] for each in all_details
        )
        details["divergences"] = sum(each["divergences"] for each in all_details)
        details["predictive_checks"] = [
            check | {"statistic": f"{name}: {check['statistic']}"}
            for name, fit in fits.items()
            for check in fit.details["predictive_checks"]
        ]
    return details


def _joined_draws(fits: dict[str, Fit], scale: _CommonScale, seed: int) -> Draws | None:
    """Return draws of the common ability, and those of all items in the order of their ids."""
    all_draws = []
    for fit in fits.values():
        draws = draws_of(fit)
        if draws is None:
            return None
        all_draws.append(draws)
    variables = {"ability": _common_ability_draws(all_draws, scale, seed)}
    by_id = pd.concat(fit.items["se"].dropna() for fit in fits.values()).index.argsort()
    for name in all_draws[0].item_parameters:
        side_by_side = np.concatenate([draws.variables[name] for draws in all_draws], axis=2)
        variables[name] = side_by_side[..., by_id]
    if "diverging" in all_draws[0].variables:
        variables["diverging"] = np.any([draws.variables["diverging"] for draws in all_draws], 0)
    return Draws(variables)


def _common_ability_draws(all_draws: list[Draws], scale: _CommonScale, seed: int) -> Floats:
    """Let the ability move with each benchmark's draws, by its weight, and add the rest as noise.

    The rest is normal, with whatever variance brings the total to that of the common ability. It is
    0 if the total is past that already.
    """
    n_chains, n_draws, _ = all_draws[0].variables["ability"].shape
    moves = np.zeros((n_chains, n_draws, len(scale.ability)))
    for draws, levels, weights in zip(all_draws, scale.levels.T, scale.weights.T, strict=True):
        has_run = ~np.isnan(levels)
        level_draws = draws.variables["ability"]
        moves[..., has_run] += weights[has_run] * (level_draws - level_draws.mean(axis=(0, 1)))
    rest_sd = np.sqrt(np.maximum(scale.ability_sd**2 - moves.var(axis=(0, 1)), 0))
    noise = np.random.default_rng(seed).normal(size=moves.shape)
    return np.asarray((moves + scale.ability + rest_sd * noise)[..., scale.is_placed])


def _standardised(fit: Fit, abilities: Floats) -> Fit:
    """Take these abilities' mean as the origin, and their sd, or 0.1 if more, as the unit."""
    unit = max(float(abilities.std()), _LEAST_UNIT)
    return rescaled(fit, -float(abilities.mean()) / unit, 1 / unit)
