"""How much each attribute and each term of the text adds to difficulty, and how sure that is.

An attribute is a column of the items: a category, such as a topic, or a quantity, such as a length.
A term is a word of their text.

The model is difficulty_i ~ N(a + x_i b, t^2), where x_i codes item i's attributes. Items of one
cluster, such as the variants of a task, share a part of t^2, which widens the intervals. Terms are
too many to join that regression, so each is tested alone on its residuals.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtr

from irt.arrays import Floats, Ints, ratio
from irt.io.ids import TEXT
from irt.items.explanation.attributes import Attribute, Category
from irt.items.explanation.difficulty import DifficultyLikelihood
from irt.stats.clustered_regression import (
    ClusteredRegression,
    clustered_regression,
    shared_variance,
)
from irt.stats.groups import student_quantile
from irt.stats.multiplicity import ALPHA, benjamini_hochberg

LEAST_UNEXPLAINED = 0.01  # of the variance of the difficulties
_EFFECT_SD = 2.0  # in sds of the difficulties. It only keeps collinear effects finite.
_INTERCEPT_SD = 1e3
_LEAST_FREE_SHARE = 0.1
_MOST_ITERATIONS = 30
_TOLERANCE = 0.01
_MANY_DEGREES = 1e6  # Student's distribution is then the normal.


@dataclass(frozen=True, eq=False)
class DifficultyRegression:
    """The regression of difficulty on attributes.

    Attributes:
        estimates: The coefficients b, then the intercept a, with their errors.
        fitted: Each item's a + x b, with x centred on its mean over the items.
        unexplained: The variance t^2 of the difficulties about that.
        residuals: Each item's measured difficulty, less `fitted`.
        variances: The variance of each residual: t^2 plus the noise of the measurement.
    """

    estimates: ClusteredRegression
    fitted: Floats
    unexplained: float
    residuals: Floats
    variances: Floats


def regress_difficulty(
    design: Floats, likelihood: DifficultyLikelihood, clusters: Ints
) -> DifficultyRegression:
    """Fit the model to the items' likelihoods, in up to 30 rounds of three steps.

    1. Measure each difficulty under the model so far, as a value y with the noise variance v.
    2. Regress y on the centred design, with weights w = 1 / (v + t^2) and a wide normal prior.
    3. Set t^2 to the mean of residual^2 / f - v, weighted by w^2, where f is the share of the
       degrees of freedom that the regression leaves, taken as at least 0.1. t^2 may at most halve
       in one step, and is at least 1% of the variance of the difficulties.
    """
    population = likelihood.population
    n_items = len(design)
    prior_sd = _prior_sds(design, population.variance)
    centred = np.column_stack([design - design.mean(axis=0), np.ones(n_items)])
    rank = np.linalg.matrix_rank(centred.T @ centred, hermitian=True)
    free_share = max(1 - rank / n_items, _LEAST_FREE_SHARE)

    fitted = np.full(n_items, population.mean)
    unexplained = population.variance
    for _ in range(_MOST_ITERATIONS):
        previous_fitted = fitted
        previous_unexplained = unexplained
        measured = likelihood.measure(fitted, unexplained)

        variances = measured.variance + unexplained
        estimates = clustered_regression(centred, measured.value, variances, clusters, prior_sd)
        fitted = centred @ estimates.coefficients
        residuals = measured.value - fitted

        excess = np.average(residuals**2 / free_share - measured.variance, weights=variances**-2)
        unexplained = max(excess, unexplained / 2, LEAST_UNEXPLAINED * population.variance)
        if (
            np.abs(fitted - previous_fitted).max() < _TOLERANCE
            and abs(unexplained / previous_unexplained - 1) < _TOLERANCE
        ):
            break
    return DifficultyRegression(estimates, fitted, unexplained, residuals, variances)


def _prior_sds(design: Floats, difficulty_variance: float) -> Floats:
    """Give each column a wide prior: for a change from 0 to 1, or else of one of its own sds."""
    is_indicator = np.isin(design, (0, 1)).all(axis=0)
    typical_change = np.where(is_indicator, 1, np.maximum(design.std(axis=0), 1e-9))
    return np.append(_EFFECT_SD * np.sqrt(difficulty_variance) / typical_change, _INTERCEPT_SD)


def attribute_effects(
    attributes: list[Attribute],
    design: Floats,
    regression: DifficultyRegression,
    likelihood: DifficultyLikelihood,
) -> pd.DataFrame:
    """Give a row for each value of each attribute, with its effect, interval and test.

    `solve_rate_change` is how the mean solve rate moves if every item gains that effect, with the
    difficulties taken as normal.
    """
    names = [attribute.name for attribute in attributes for _ in attribute.values]
    table = pd.DataFrame(
        {
            "value": [value for attribute in attributes for value in attribute.values],
            "n_items": _items_per_value(attributes, design),
        },
        pd.Index(names, dtype=TEXT, name="attribute"),
    )
    contrasts = _contrasts(attributes, design)
    effects = contrasts @ regression.estimates.coefficients
    se, degrees = regression.estimates.errors(contrasts)
    table = _with_tests(table, effects, se, degrees)

    average = regression.fitted.mean()
    sd = np.sqrt(regression.unexplained + regression.fitted.var())
    usual_rate = likelihood.solve_rate(np.array([average]), sd)
    table["solve_rate_change"] = likelihood.solve_rate(average + effects, sd) - usual_rate
    return table


def plain_effects(
    attributes: list[Attribute], design: Floats, likelihood: DifficultyLikelihood, clusters: Ints
) -> list[float]:
    """Return the effect of each value of each attribute, in a model of that attribute alone."""
    effects: list[float] = []
    for attribute, columns in _columns_of(attributes):
        own_design = design[:, columns]
        regression = regress_difficulty(own_design, likelihood, clusters)
        effects.extend(_contrasts([attribute], own_design) @ regression.estimates.coefficients)
    return effects


def _columns_of(attributes: list[Attribute]) -> Iterator[tuple[Attribute, slice]]:
    """Yield each attribute with the place of its columns in the design."""
    start = 0
    for attribute in attributes:
        end = start + len(attribute.values)
        yield attribute, slice(start, end)
        start = end


def _contrasts(attributes: list[Attribute], design: Floats) -> Floats:
    """Return the matrix that turns coefficients into effects.

    A quantity's effect is its coefficient. A category's value is compared with the average item:
    its coefficient less the mean of the category's coefficients over all items.
    """
    n_columns = design.shape[1]
    contrasts = np.eye(n_columns, n_columns + 1)  # The last coefficient is the intercept.
    for attribute, columns in _columns_of(attributes):
        if isinstance(attribute, Category):
            contrasts[columns, columns] -= design[:, columns].mean(axis=0)
    return contrasts


def _items_per_value(attributes: list[Attribute], design: Floats) -> Ints:
    """Count the items with each label.

    A quantity's row counts all items, less its blanks if those have a row of their own.
    """
    counts = design.sum(axis=0)
    for attribute, columns in _columns_of(attributes):
        if not isinstance(attribute, Category):
            n_blank = counts[columns][1:].sum()
            counts[columns.start] = len(design) - n_blank
    return np.asarray(counts, int)


def term_effects(
    terms: list[str],
    term_weights: "sparse.csr_array[np.float64]",
    regression: DifficultyRegression,
    clusters: Ints,
) -> pd.DataFrame:
    """Give each term the mean residual of the items that have it, less that of the others.

        effect = sum w x r / I,   variance = (I + c max(P, 0)) / I^2,   I = sum w (x - s)^2

    An item has the centred residual r and the weight w = 1 / its variance, and x is 1 if it has
    the term. The weighted share of items that have it is s. Two items of one cluster have the
    covariance c, and P sums w w' (x - s) (x' - s) over such pairs. A term that every item has, or
    none, gets no row. The test and the interval are normal ones.
    """
    has_term = sparse.csr_array(term_weights.sign().T)
    weights = 1 / regression.variances
    residuals = regression.residuals - np.average(regression.residuals, weights=weights)
    share = has_term @ weights / weights.sum()
    information = weights.sum() * share * (1 - share)

    covariance = shared_variance(residuals, regression.variances, clusters)
    pair_sums = _sums_over_pairs(has_term, share, weights, clusters)
    score_variance = information + covariance * np.maximum(pair_sums, 0)

    information = np.where(information > 1e-9, information, 0)
    effects = ratio(np.asarray(has_term @ (weights * residuals)), information)
    se = ratio(np.sqrt(np.abs(score_variance)), information)
    table = pd.DataFrame(
        {"n_items": has_term.sum(axis=1).astype(int)}, pd.Index(terms, dtype=TEXT, name="term")
    )
    return _with_tests(table, effects, se, _MANY_DEGREES).dropna()


def _sums_over_pairs(
    has_term: "sparse.csr_array[np.float64]", share: Floats, weights: Floats, clusters: Ints
) -> Floats:
    """Return each term's P = sum over clusters of (sum w (x - s))^2, less sum w^2 (x - s)^2.

    The squares are multiplied out, since x - s would not be sparse.
    """
    weight_in_cluster = sparse.csr_array((weights, (np.arange(len(clusters)), clusters)))
    term_totals = has_term @ weight_in_cluster  # sum w x, as terms x clusters
    cluster_totals = np.bincount(clusters, weights)
    over_clusters = (
        term_totals.power(2).sum(axis=1)
        - 2 * share * (term_totals @ cluster_totals)
        + share**2 * (cluster_totals @ cluster_totals)
    )
    over_items = (1 - 2 * share) * (has_term @ weights**2) + share**2 * (weights @ weights)
    return np.asarray(over_clusters - over_items)


def _with_tests(
    table: pd.DataFrame, effects: Floats, se: Floats, degrees: Floats | float
) -> pd.DataFrame:
    """Add Student's 95% interval and p, and mark as `clear` at a false discovery rate of 5%."""
    p_values = np.nan_to_num(2 * stdtr(degrees, -np.abs(effects) / se), nan=1)
    margins = student_quantile(degrees) * se
    return table.assign(
        effect=effects,
        lower=effects - margins,
        upper=effects + margins,
        p=p_values,
        clear=benjamini_hochberg(p_values, ALPHA),
    )
