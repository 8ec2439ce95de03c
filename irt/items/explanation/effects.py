"""How much each attribute and each term adds to difficulty, and how sure that is."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtr

from irt.arrays import Floats, Ints, ratio
from irt.io.labels import TEXT
from irt.items.explanation.difficulty import DifficultyLikelihood
from irt.items.explanation.features import Attribute, Category
from irt.stats.groups import student_quantile
from irt.stats.multiplicity import ALPHA, benjamini_hochberg
from irt.stats.regression import clustered_regression, shared_variance

_MANY_DEGREES = 1e6  # Student's distribution is then the normal.
_PRIOR_WIDTH = 2.0  # of an effect, in sds of the difficulties; it only keeps twin columns finite


def attribute_effects(
    attributes: list[Attribute], design: Floats, likelihood: DifficultyLikelihood, clusters: Ints
) -> tuple[pd.DataFrame, Floats, Floats]:
    """The effects, with each item's residual and its variance.

    The model is difficulty ~ Normal(a + x b, t^2), fitted to the items' likelihoods by scoring. A
    category's value is compared with the average item.
    """
    centre, variance = likelihood.population
    is_share = np.isin(design, (0, 1)).all(axis=0)
    width = np.where(is_share, 1, np.maximum(design.std(axis=0), 1e-9))
    prior_sd = np.append(_PRIOR_WIDTH * np.sqrt(variance) / width, 1e3)
    full = np.column_stack([design - design.mean(axis=0), np.ones(len(design))])
    mean, least = np.full(len(design), centre), variance / 100
    kept = max(1 - np.linalg.matrix_rank(full.T @ full, hermitian=True) / len(full), 0.1)
    for _ in range(30):
        found, before = likelihood.approximation(mean, variance), (mean, variance)
        total = found.variance + variance
        regression = clustered_regression(full, found.value, total, clusters, prior_sd)
        mean = full @ regression.coefficients
        excess = (found.value - mean) ** 2 / kept - found.variance
        variance = max(np.average(excess, weights=total**-2), variance / 2, least)
        if np.abs(mean - before[0]).max() < 0.01 and abs(variance / before[1] - 1) < 0.01:
            break
    contrasts, sizes, start = np.eye(design.shape[1], full.shape[1]), design.sum(axis=0), 0
    for one in attributes:
        own = slice(start, start := start + len(one.values))
        if isinstance(one, Category):
            contrasts[own, own] -= sizes[own] / len(design)
        else:
            sizes[own.start] = len(design) - sizes[own][1:].sum()
    table = pd.DataFrame(
        {
            "value": [value for one in attributes for value in one.values],
            "n_items": sizes.astype(int),
        },
        pd.Index(
            [one.name for one in attributes for _ in one.values], dtype=TEXT, name="attribute"
        ),
    )
    effect = contrasts @ regression.coefficients
    se, degrees = regression.errors(contrasts)
    usual = likelihood.solve_rate(np.array([mean.mean()]), np.sqrt(variance + mean.var()))
    change = likelihood.solve_rate(mean.mean() + effect, np.sqrt(variance + mean.var())) - usual
    tested = _tested(table, effect, se, degrees)
    return tested.assign(solve_rate_change=change), found.value - mean, total


def plain_effects(
    attributes: list[Attribute], design: Floats, likelihood: DifficultyLikelihood, clusters: Ints
) -> list[float]:
    """Those of each attribute in a model of its own."""
    blocks = np.split(design, np.cumsum([len(one.values) for one in attributes]), axis=1)
    tables = (
        attribute_effects([one], own, likelihood, clusters)[0]
        for one, own in zip(attributes, blocks, strict=False)
    )
    return [effect for table in tables for effect in table["effect"]]


def term_effects(
    terms: list[str],
    weights: "sparse.csr_array[np.float64]",
    residuals: Floats,
    variances: Floats,
    clusters: Ints,
) -> pd.DataFrame:
    """The residual difficulty of the items that have a term, less that of the others."""
    has, weight = sparse.csr_array(weights.sign().T), 1 / variances
    share = has @ weight / weight.sum()
    information = weight.sum() * share * (1 - share)
    centred = residuals - np.average(residuals, weights=weight)
    in_cluster = sparse.csr_array((weight, (np.arange(len(clusters)), clusters)))
    sizes, totals = np.bincount(clusters, weight), has @ in_cluster
    # Over pairs of items in one cluster, the sum of w w' (x - share) (x' - share).
    pairs = (
        totals.power(2).sum(axis=1)
        - 2 * share * (totals @ sizes)
        + share**2 * (sizes @ sizes - weight @ weight)
        - (1 - 2 * share) * (has @ weight**2)
    )
    variance = information + shared_variance(centred, variances, clusters) * np.maximum(pairs, 0)
    table = pd.DataFrame(
        {"n_items": has.sum(axis=1).astype(int)}, pd.Index(terms, dtype=TEXT, name="term")
    )
    information = np.where(information > 1e-9, information, 0)
    effect = ratio(np.asarray(has @ (weight * centred)), information)
    return _tested(table, effect, ratio(np.sqrt(np.abs(variance)), information)).dropna()


def _tested(
    table: pd.DataFrame, effect: Floats, se: Floats, degrees: Floats | float = _MANY_DEGREES
) -> pd.DataFrame:
    p = np.nan_to_num(2 * stdtr(degrees, -np.abs(effect) / se), nan=1)
    margin = student_quantile(degrees) * se
    table = table.assign(effect=effect, lower=effect - margin, upper=effect + margin, p=p)
    return table.assign(clear=benjamini_hochberg(p, ALPHA))
