"""How much of an agent's ability comes from its language model, and how much from its scaffold.

The scaffold is the program around the model: its prompts, tools and loop. Each subject is an agent,
and its ability is the one that the item response model fits.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from irt.arrays import Z95, Floats
from irt.data import ResponseMatrix
from irt.errors import IrtError, notify, option
from irt.models import Fit
from irt.models.fitting import fit_of
from irt.stats.regression import meta_regression
from irt.text.phrases import listing

PARTS = ["llm", "scaffold"]


@dataclass(frozen=True, eq=False)
class AbilityComponents:
    """The effect on ability of each language model and of each scaffold.

    Attributes:
        effects: A row for each `part` and `name`, largest effect first within a part. Its columns
            are `effect`, the 95% interval `lower` to `upper`, and `n_subjects`.
        assumes_sum: Whether the pairings are too few to show how far agents depart from the sum of
            their parts, so that the intervals leave that out.
    """

    effects: pd.DataFrame
    assumes_sum: bool


def estimate_components(matrix: ResponseMatrix, fit: Fit | None) -> AbilityComponents:
    """Split abilities into effects, by a random-effects meta-regression.

        ability_s = llm[l(s)] + scaffold[c(s)] + u_s + e_s,   u_s ~ N(0, tau^2),  e_s ~ N(0, se_s^2)

    Subject s has the model l(s) and the scaffold c(s). `se_s` is the fit's standard error for it,
    and `u_s` is what a pairing gains or loses beyond the sum of its parts. Only differences within
    a part are identified, so each part's effects are centred on 0. `meta_regression` gives the
    estimate of tau^2. Intervals use Student's t on the residual degrees of freedom. With none, tau
    is 0 and they use the normal quantile.
    """
    _check_has_parts(matrix)
    abilities = fit_of(matrix, fit).subjects[["ability", "se"]]
    agents = _largest_linked_set(matrix.subjects[PARTS].join(abilities))

    indicators = {part: pd.get_dummies(agents[part], dtype=float) for part in PARTS}
    design = np.hstack(list(indicators.values()))
    coefficients, covariance, _, degrees_of_freedom = meta_regression(
        design, agents["ability"].to_numpy(), agents["se"].to_numpy() ** 2
    )
    quantile = float(stdtrit(degrees_of_freedom, 0.975)) if degrees_of_freedom else Z95

    part_of_column = np.repeat(PARTS, [indicators[part].shape[1] for part in PARTS])
    effects = {}
    for part, members in indicators.items():
        columns = np.flatnonzero(part_of_column == part)
        effects[part] = _centred_effects(
            members, coefficients[columns], covariance[np.ix_(columns, columns)], quantile
        )
    return AbilityComponents(
        effects=pd.concat(effects, names=["part", "name"]),
        assumes_sum=degrees_of_freedom == 0,
    )


def _check_has_parts(matrix: ResponseMatrix) -> None:
    lacking = [part for part in PARTS if part not in matrix.subjects]
    if lacking:
        raise IrtError(
            f"Subjects have no {listing(lacking, last='or')}. Add it with {option('subjects')} "
            "when building."
        )


def _largest_linked_set(subjects: pd.DataFrame) -> pd.DataFrame:
    """Keep the largest set of subjects that shared models and scaffolds tie together.

    Effects in two sets that share nothing cannot be compared. A subject with a blank is left out.
    """
    described = subjects.dropna()
    llm = described["llm"].to_numpy()
    scaffold = described["scaffold"].to_numpy()
    shares_a_part = (llm[:, None] == llm) | (scaffold[:, None] == scaffold)
    _, set_of_subject = connected_components(shares_a_part, directed=False)
    largest_set = np.bincount(set_of_subject, minlength=1).argmax()
    linked: pd.DataFrame = described[set_of_subject == largest_set]
    if len(linked) < 2:
        raise IrtError(
            "No two subjects share an llm or a scaffold, so the two cannot be told apart. "
            "Run one model under two scaffolds, or two models under one."
        )
    left_out = subjects.index.difference(linked.index)
    if len(left_out):
        notify(f"Left out, with no llm or scaffold that the rest share: {listing(left_out)}.")
    return linked


def _centred_effects(
    members: pd.DataFrame, coefficients: Floats, covariance: Floats, quantile: float
) -> pd.DataFrame:
    """Centre one part's n coefficients b: effects = C b and cov = C V C, where C = I - 1/n.

    V is their `covariance`. `members` is subjects x the part's names, with 1 where a subject has
    that name.
    """
    n_names = len(coefficients)
    centring = np.eye(n_names) - 1 / n_names
    effects = centring @ coefficients
    variances = np.diag(centring @ covariance @ centring)
    margins = quantile * np.sqrt(np.maximum(variances, 0))  # Rounding can leave one just below 0.
    table = pd.DataFrame(
        {
            "effect": effects,
            "lower": effects - margins,
            "upper": effects + margins,
            "n_subjects": members.sum().astype(int),
        },
        members.columns,
    )
    return table.sort_values("effect", ascending=False)
