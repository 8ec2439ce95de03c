"""What makes items hard: the analysis of `irt.explain`, step by step.

An attribute is a column of the items, such as a topic or a length, and a term is a word of their
text. Two regressions of difficulty on those answer two questions: how well it can be predicted
for an unseen item (`prediction`), and how much each one adds to it (`effects`).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt.arrays import Floats
from irt.data import Benchmark, ResponseMatrix, cells_of
from irt.errors import IrtError
from irt.items.explanation.difficulty import DifficultyLikelihood
from irt.items.explanation.effects import (
    attribute_effects,
    plain_effects,
    regress_difficulty,
    term_effects,
)
from irt.items.explanation.features import choose_features
from irt.items.explanation.prediction import (
    DifficultyPredictor,
    fit_predictor,
    held_out_correlation,
)
from irt.models import Fit
from irt.models.design import group_codes
from irt.models.fitting import fit_of
from irt.stats.groups import independent_units
from irt.subjects.slices import check_column, column_names
from irt.text.phrases import count

_LEAST_ITEMS = 30


@dataclass(frozen=True, eq=False)
class ExplainedDifficulty:
    """How the items' difficulty goes with their attributes and text.

    Attributes:
        effects: For each `value` of each attribute, its `effect` on difficulty with the others
            held equal, its 95% interval `lower` to `upper`, and `p`. It is `clear` if significant
            at a false discovery rate of 5%. `plain_effect` is from a model of that attribute alone.
        terms: The `effect`, interval and `p` of each term whose effect is clear, smallest p first.
        items: Each item's `difficulty` and `solve_rate`, the predictions of both from a regression
            that did not see the item, and its `excess` of difficulty over that prediction, in sds.
            The largest excess comes first. `difficulty` is not the fit's, but the posterior mean
            when all items are given one slope.
        correlation: Spearman's, between the difficulties and their held-out predictions.
        beats_chance: Whether that is more than noise could give. If not, nothing is clear.
        benchmark: What the matrix records of its benchmark, such as its name.
        predictor: What predicts new items.
    """

    effects: pd.DataFrame
    terms: pd.DataFrame
    items: pd.DataFrame
    correlation: float
    beats_chance: bool
    benchmark: Benchmark
    predictor: DifficultyPredictor


def explain_difficulty(
    matrix: ResponseMatrix, by: Sequence[str] | None, use_text: bool, fit: Fit | None
) -> ExplainedDifficulty:
    """Explain the difficulty of the items that have responses, by the columns `by` and the text."""
    cells = cells_of(matrix)
    was_run = cells.subjects_per_item > 0
    items = matrix.items[was_run]
    if len(items) < _LEAST_ITEMS:
        raise IrtError(
            f"Only {count(len(items), 'item')} have responses, too few to hold any out. "
            f"Explaining difficulty needs {_LEAST_ITEMS}."
        )
    columns = None if by is None else column_names(by)
    for column in columns or []:
        check_column(matrix, column)
    features = choose_features(items, columns, use_text)
    design = features.design(items)
    clusters = independent_units(group_codes(items))
    likelihood = DifficultyLikelihood.of(cells, fit_of(matrix, fit))
    population = likelihood.population
    difficulty = likelihood.measure(population.mean, population.variance).posterior_mean

    predictor = fit_predictor(features, design, likelihood, clusters)
    correlation, beats_chance = held_out_correlation(predictor, difficulty)
    by_item = _against_predictions(items.index, cells.solve_rate[was_run], difficulty, predictor)

    attributes = features.attributes
    regression = regress_difficulty(design.attributes, likelihood, clusters)
    effects = attribute_effects(attributes, design.attributes, regression, likelihood)
    effects["plain_effect"] = plain_effects(attributes, design.attributes, likelihood, clusters)
    effects["clear"] &= beats_chance

    terms = term_effects(features.terms, design.terms, regression, clusters)
    clear_terms = terms[terms["clear"] & beats_chance].drop(columns="clear")
    return ExplainedDifficulty(
        effects=effects,
        terms=clear_terms.sort_values("p", kind="stable"),
        items=by_item,
        correlation=correlation,
        beats_chance=beats_chance,
        benchmark=matrix.benchmark,
        predictor=predictor,
    )


def _against_predictions(
    ids: "pd.Index[str]", solve_rate: Floats, difficulty: Floats, predictor: DifficultyPredictor
) -> pd.DataFrame:
    """Set each item beside its held-out prediction.

        excess = (measured - predicted) / sqrt(unexplained + the measurement's variance)

    `unexplained` is the variance of true difficulties about their predictions. `measured` is the
    item's unshrunk difficulty by its own responses, worked out with its prediction as the prior.
    """
    predicted = predictor.held_out_difficulty
    unexplained = predictor.unexplained
    measured = predictor.likelihood.measure(predicted, unexplained)
    table = pd.DataFrame(
        {
            "solve_rate": solve_rate,
            "difficulty": difficulty,
            "predicted": predicted,
            "predicted_solve_rate": predictor.likelihood.solve_rate(
                predicted, np.sqrt(unexplained)
            ),
            "excess": (measured.value - predicted) / np.sqrt(unexplained + measured.variance),
        },
        ids,
    )
    return table.sort_values("excess", ascending=False, kind="stable")
