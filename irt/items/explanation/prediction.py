"""Predicting an item's difficulty from its attributes and text, and judging those predictions.

An attribute is a column of the items, and a term is a word of their text. The predictor is a ridge
regression on both. It is judged on five folds of the items. A cluster, which is a group of related
items, stays in one fold, so that no item is predicted from its own variants. With under five
clusters, single items are held out instead.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from irt.arrays import Z95, Floats, Ints
from irt.errors import IrtError
from irt.items.explanation.difficulty import DifficultyLikelihood
from irt.items.explanation.effects import LEAST_UNEXPLAINED
from irt.items.explanation.features import Design, Features
from irt.stats.groups import degrees_of_freedom, kish_count, student_quantile
from irt.stats.ridge import Ridge, balanced_folds, cross_validated_ridge

_FOLDS = 5
# The priors that are tried, as shares of difficulty's variance that attributes and terms explain.
_ATTRIBUTE_SHARES = (0.01, 0.1, 1.0)
_TERM_SHARES = (0.02, 0.15, 0.6)


@dataclass(frozen=True, eq=False)
class DifficultyPredictor:
    """A regression that predicts difficulty, with all that it needs for new items.

    Attributes:
        features: How items are coded.
        likelihood: The measure of difficulty that it learnt from.
        ridge: Its coefficients, and its held-out predictions of the matrix's items.
        unexplained: The variance of a true difficulty about its held-out prediction.
        holds_out_groups: Whether whole groups were held out. If they are fewer than the folds,
            single items were.
        held_together: For each item, a code that it shares with those always in its fold.
    """

    features: Features
    likelihood: DifficultyLikelihood
    ridge: Ridge
    unexplained: float
    holds_out_groups: bool
    held_together: Ints

    @property
    def held_out_difficulty(self) -> Floats:
        """Each of the matrix's items' difficulty, as predicted from the other folds."""
        return self.likelihood.population.mean + self.ridge.held_out

    def predict(self, new_items: pd.DataFrame) -> pd.DataFrame:
        """Give new items a `difficulty` and a `solve_rate`, with 95% intervals.

        The difficulty's is 1.96 sqrt(unexplained) to either side. The solve rate's is the rate at
        its two ends, rounded outward to whole subjects. `unfamiliar` lists the columns in which an
        item is unlike those learnt from.
        """
        items = self.features.conformed(new_items)
        try:
            design = self.features.design(items)
        except IrtError as error:
            raise IrtError(f"In the new items: {error.message}") from None
        difficulty = self.ridge.intercept + design.joined() @ self.ridge.coefficients
        sd = float(np.sqrt(self.unexplained))
        lower = difficulty - Z95 * sd
        upper = difficulty + Z95 * sd

        n_subjects = len(self.likelihood.abilities)
        fewest_solving = np.floor(n_subjects * self.likelihood.solve_rate(upper))
        most_solving = np.ceil(n_subjects * self.likelihood.solve_rate(lower))
        return pd.DataFrame(
            {
                "difficulty": difficulty,
                "lower": lower,
                "upper": upper,
                "solve_rate": self.likelihood.solve_rate(difficulty, sd),
                "solve_rate_lower": fewest_solving / n_subjects,
                "solve_rate_upper": most_solving / n_subjects,
                "unfamiliar": self.features.unfamiliar_columns(items),
            },
            items.index,
        )


def fit_predictor(
    features: Features, design: Design, likelihood: DifficultyLikelihood, clusters: Ints
) -> DifficultyPredictor:
    """Regress the measured difficulties on the design, with weights w = 1 / (T + v).

    T is the variance of all the difficulties, and v that of an item's measurement. The
    unexplained variance is the mean of (held-out error)^2 - v, weighted by w^2. It is taken as at
    least T / 100.
    """
    population = likelihood.population
    measured = likelihood.measure(population.mean, population.variance)
    weights = 1 / (population.variance + measured.variance)

    holds_out_groups = len(np.unique(clusters)) >= _FOLDS
    held_together = clusters if holds_out_groups else np.arange(len(clusters))
    folds = balanced_folds(held_together, _FOLDS)
    priors = _candidate_priors(features, design, population.variance)
    ridge = cross_validated_ridge(design.joined(), measured.value, weights, folds, priors)

    errors = measured.value - population.mean - ridge.held_out
    excess = np.average(errors**2 - measured.variance, weights=weights**2)
    unexplained = max(float(excess), LEAST_UNEXPLAINED * population.variance)
    return DifficultyPredictor(
        features, likelihood, ridge, unexplained, holds_out_groups, held_together
    )


def _candidate_priors(features: Features, design: Design, variance: float) -> list[Floats]:
    """Give the prior sd of every coefficient, for each pair of shares that is tried.

        sd^2 = variance x share / (the number of attributes x V),   for an attribute's column
        sd^2 = variance x share,                                    for a term

    `variance` is that of the difficulties, and V sums the variances of the attribute's columns. So
    all attributes are expected to explain alike, whatever their units and number of columns. A
    row of term weights has length 1, so the terms' share needs no such scaling.
    """
    n_attributes = len(features.attributes)
    widths = [len(attribute.values) for attribute in features.attributes]
    attribute_of_column = np.repeat(np.arange(n_attributes), widths)
    attribute_variances = np.bincount(attribute_of_column, design.attributes.var(axis=0))
    divisors = n_attributes * attribute_variances[attribute_of_column]

    n_terms = len(features.terms)
    term_shares = _TERM_SHARES if n_terms else (0.0,)
    priors = []
    for attribute_share, term_share in product(_ATTRIBUTE_SHARES, term_shares):
        shares = np.append(attribute_share / divisors, np.full(n_terms, term_share))
        priors.append(np.sqrt(variance * shares))
    return priors


def held_out_correlation(predictor: DifficultyPredictor, difficulty: Floats) -> tuple[float, bool]:
    """Return Spearman's correlation with the held-out predictions, and whether it beats chance.

    With u_i the product of item i's two standardised ranks, the correlation r is the mean of u,
    and its standard error under noise is

        se = sqrt(2 max(sum_c t_c^2, n)) / n

    where t_c sums u - r over the items that are held out together, and n counts the items. The 2
    is there since each pair of folds meets twice: each helps to predict the other. It beats
    chance if r / se is above Student's two-sided 5% value. The degrees of freedom are Kish's count
    of those sets, (sum of sizes)^2 / sum of squared sizes, less 1, and at least 1.
    """
    ranks = (
        pd.DataFrame({"predicted": predictor.ridge.held_out, "seen": difficulty}).round(9).rank()
    )
    standardised = ((ranks - ranks.mean()) / ranks.std(ddof=0)).fillna(0)
    products = standardised.prod(axis=1).to_numpy()
    correlation = float(products.mean())

    n_items = len(products)
    totals = np.bincount(predictor.held_together, products - correlation)
    se = np.sqrt(2 * max(float(totals @ totals), n_items)) / n_items
    n_clusters = kish_count(np.bincount(predictor.held_together).astype(float))
    critical = student_quantile(degrees_of_freedom(n_clusters))
    return correlation, bool(correlation > critical * se)
