"""The fit of a suite: each benchmark on its own, and then all of them on one scale.

On benchmark b a subject acts with ability + effect_b. Its ability in b's own fit is a measurement
of that, so a one-factor model of those abilities gives the common scale. Each benchmark keeps its
own priors, groups, trials and dispersion, and counts by how well it agrees with the rest, not by
its size.
"""

import numpy as np
import pandas as pd

from irt.arrays import Z95, Floats, ratio, sum_by
from irt.data import ResponseMatrix, cells_of
from irt.data.suite import benchmark_codes
from irt.errors import notify
from irt.models.details import Details, of_scale
from irt.models.draws import Draws
from irt.models.families import family_with
from irt.models.fitted import Fit, predictor_of
from irt.models.logistic import logit
from irt.models.nodes import Nodes
from irt.models.prediction import Curves, GroupEffects, Predictor
from irt.models.rescaling import rescaled
from irt.stats.factor import LEAST_LOADING, OneFactor
from irt.stats.multiplicity import bonferroni_z
from irt.text.phrases import listing

LEAST_LINKING = 3  # subjects that ran a benchmark and some other, for it to be predicted
_NODE_SPACING = 0.25


def linked(matrix: ResponseMatrix, own: dict[str, Fit]) -> Fit:
    """The fit of a matrix, from those of its benchmarks."""
    if not matrix.benchmark.is_suite:
        return next(iter(own.values()))
    from scipy.special import stdtrit  # slow to import

    fits = _connected(own)
    abilities, errors = (
        np.column_stack([one.subjects[name] for one in fits.values()]) for name in ("ability", "se")
    )
    has_run, ids = ~np.isnan(abilities), matrix.subjects.index
    is_placed, n_linking = has_run.any(axis=1), has_run[has_run.sum(axis=1) > 1].sum(axis=0)
    model = OneFactor.fitted(abilities[is_placed], errors[is_placed] ** 2)
    if len(unrelated := pd.Index(list(fits))[model.loading <= LEAST_LOADING]):
        notify(
            f"The results on {listing(unrelated)} hardly follow the rest, so one ability says "
            "little of them, and their difficulties on its scale mean little."
        )
    ability, variance = np.zeros(len(ids)), np.ones(len(ids))
    ability[is_placed], variance[is_placed] = model.factor()
    score_weights, of_link = np.zeros((2, *abilities.shape))
    score_weights[is_placed], of_link[is_placed] = model.score_weights(), model.line_variance()
    variance += (score_weights**2 * of_link).sum(axis=1)
    # Student's t, since the variance of a benchmark's effect is learnt from those that link it.
    unseen = (model.unique + of_link) * (stdtrit(n_linking + 1, 0.975) / Z95) ** 2
    levels = (abilities - model.intercept) / model.loading
    lines = zip(fits.items(), model.intercept, model.loading, strict=True)
    common = {name: rescaled(one, -shift / slope, 1 / slope) for (name, one), shift, slope in lines}
    predictor = _predictor(
        matrix,
        common,
        (ability, np.sqrt(variance)),
        np.where(has_run, levels, ability[:, None]),
        np.sqrt(np.where(has_run, errors**2, variance[:, None] * model.loading**2 + unseen))
        / model.loading,
        float(np.sqrt(np.mean(model.unique / model.loading**2))),
    )
    subjects = _subjects(matrix, fits, np.where(is_placed, [ability, np.sqrt(variance)], np.nan))
    subjects[[f"effect_{name}" for name in fits]] = levels - ability[:, None]
    items = pd.concat(one.items for one in common.values()).reindex(matrix.items.index)
    details = _details(fits) | of_scale(matrix.benchmark.scale, predictor.curves.family)
    details["predictable"] = [
        name for name, n in zip(fits, n_linking, strict=True) if n >= LEAST_LINKING
    ]
    details["unusual"] = _unusual(model.surprises(), ids[is_placed], list(fits))
    first = next(iter(fits.values()))
    fit = Fit(
        subjects,
        items.astype({"on_prior": "boolean"})
        .fillna({"on_prior": True, "bound": 0})
        .astype({"on_prior": bool, "bound": np.int8}),
        first.model,
        first.method,
        all(one.converged for one in fits.values()),
        sum(one.log_likelihood for one in fits.values()),
        details,
        predictor,
        _draws(common, subjects, score_weights * model.loading, details.get("seed", 0)),
        _benchmarks=own,
    )
    origin, unit = ability[is_placed].mean(), max(ability[is_placed].std(), 0.1)
    return rescaled(fit, -origin / unit, 1 / unit)


def _connected(fits: dict[str, Fit]) -> dict[str, Fit]:
    """The benchmarks that shared subjects tie together; of several such sets, the largest."""
    from scipy.sparse.csgraph import connected_components  # slow to import

    has_run = np.array([one.subjects["ability"].notna() for one in fits.values()], np.float32)
    labels = connected_components(has_run @ has_run.T > 0, directed=False)[1]
    is_kept = labels == np.bincount(labels, has_run.sum(axis=1)).argmax()
    if apart := [name for name, kept in zip(fits, is_kept, strict=True) if not kept]:
        notify(f"Left off the common scale, sharing no subject with the rest: {listing(apart)}.")
    return {name: one for name, one in fits.items() if name not in apart}


def _subjects(matrix: ResponseMatrix, fits: dict[str, Fit], estimates: Floats) -> pd.DataFrame:
    """Infit and outfit are means over the benchmarks, by the number of items run on each."""
    (ability, se), cells = estimates, cells_of(matrix)
    n_run = [
        sum_by(cells.subject, cells.shape[0], matrix.items.index.isin(one.items.index)[cells.item])
        for one in fits.values()
    ]
    columns = {
        "ability": ability,
        "se": se,
        "lower": ability - Z95 * se,
        "upper": ability + Z95 * se,
    }
    for name in ("infit", "outfit"):
        own = np.nan_to_num([one.subjects[name] for one in fits.values()])
        columns[name] = ratio((own * n_run).sum(axis=0), np.sum(n_run, axis=0))
    bound = (cells.accuracy == 1).astype(np.int8) - (cells.accuracy == 0)
    table = pd.DataFrame(columns, matrix.subjects.index)
    return table.assign(on_prior=np.isnan(ability) | (bound != 0), bound=bound)


def _unusual(
    z: Floats, subjects: "pd.Index[str]", names: list[str]
) -> list[tuple[str, str, float]]:
    """Subject, benchmark and z, largest first, at a family-wise error rate of 5%."""
    rows, columns = np.nonzero(np.abs(z) > bonferroni_z(int(np.isfinite(z).sum())))
    found = [
        (subjects[int(i)], names[j], float(z[i, j])) for i, j in zip(rows, columns, strict=True)
    ]
    return sorted(found, key=lambda one: -abs(one[2]))


def _details(fits: dict[str, Fit]) -> Details:
    """The sampler's settings, and the worst of the benchmarks' diagnostics."""
    own = [one.details for one in fits.values()]
    details: Details = {}
    for name in ("dimensions", "draws", "chains", "seed"):
        if name in own[0]:
            details[name] = own[0][name]
    if "r_hat" in own[0]:
        details["r_hat"] = max(one["r_hat"] for one in own)
        details["effective_sample_size"] = min(one["effective_sample_size"] for one in own)
        details["divergences"] = sum(one["divergences"] for one in own)
        details["predictive_checks"] = [
            check | {"statistic": f"{name}: {check['statistic']}"}
            for name, one in fits.items()
            for check in one.details["predictive_checks"]
        ]
    return details


def _draws(
    fits: dict[str, Fit], subjects: pd.DataFrame, weights: Floats, seed: int
) -> Draws | None:
    """Ability moves with each benchmark's draws by its `weights`, and the rest of it is normal."""
    own = [one._draws.variables for one in fits.values() if one._draws]
    if not own:
        return None
    moves = np.zeros((*own[0]["ability"].shape[:2], len(subjects)))
    for one, variables, weight in zip(fits.values(), own, weights.T, strict=True):
        has_run, draws = one.subjects["se"].notna().to_numpy(), variables["ability"]
        moves[..., has_run] += weight[has_run] * (draws - draws.mean(axis=(0, 1)))
    ability, se = subjects[["ability", "se"]].to_numpy().T
    rest = np.sqrt(np.maximum(se**2 - moves.var(axis=(0, 1)), 0))
    moves += ability + rest * np.random.default_rng(seed).normal(size=moves.shape)
    order = pd.concat(one.items["se"].dropna() for one in fits.values()).index.argsort()
    joined = {
        name: np.concatenate([one[name] for one in own], axis=2)[..., order]
        for name, draws in own[0].items()
        if draws.ndim == 3 and name != "ability"
    }
    if "diverging" in own[0]:
        joined["diverging"] = np.any([one["diverging"] for one in own], axis=0)
    return Draws({"ability": moves[..., ~np.isnan(se)]} | joined)


def _predictor(
    matrix: ResponseMatrix,
    fits: dict[str, Fit],
    abilities: tuple[Floats, Floats],
    levels: Floats,
    level_sd: Floats,
    effect_sd: float,
) -> Predictor:
    """`levels` (subjects x benchmarks) are ability + effect, predicted where one was not run."""
    nodes = Nodes.spanning(levels.min() - 1.5, levels.max() + 1.5, _NODE_SPACING)
    codes, cells = benchmark_codes(matrix.items, matrix.benchmark), cells_of(matrix)
    positions = pd.Index(list(matrix.benchmark.benchmarks)).get_indexer(pd.Index(list(fits)))
    # Items that could not be fitted have a flat curve at their solve rate.
    flat = logit(np.nan_to_num(cells.solve_rate, nan=0.5).clip(0.01, 0.99))
    logits, dispersion = np.tile(flat.astype(np.float32), (nodes.count, 1)), np.ones(len(flat))
    for position, one in zip(positions, fits.values(), strict=True):
        curves = predictor_of(one).marginal_curves
        logits[:, codes == position] = curves.logits_at(nodes.points)
        dispersion[codes == position] = curves.family.dispersion
    subject, column = np.indices(levels.shape).reshape(2, -1)
    effects = GroupEffects(
        effect_sd, codes, subject, positions[column], levels.ravel(), level_sd.ravel()
    )
    family = family_with(None if cells.is_binary else dispersion)
    return Predictor(Curves(nodes, logits, family), *abilities, effects)
