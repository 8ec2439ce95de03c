"""How much of an agent's ability comes from its model, and how much from its scaffold."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from irt.analysis.fitting import fit_of
from irt.arrays import Z95
from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.matrix import ResponseMatrix
from irt.models import Fit
from irt.results import Table, columns
from irt.results.columns import WHOLE
from irt.stats.regression import meta_regression
from irt.text.phrases import listing

_COMPONENTS = ["llm", "scaffold"]


@public
def split_ability(matrix: ResponseMatrix, *, fit: Fit | None = None) -> pd.DataFrame:
    """Estimate ability = mean + the llm's effect + the scaffold's effect.

    Each part's effects average 0. Intervals allow for the error of each ability, and for pairings
    that do better or worse than their sum. If the pairings are too few to show those, the intervals
    leave them out, and `assumes_sum` is true.

    >>> matrix = irt.simulate(4, 40)
    >>> parts = matrix.subjects.assign(llm=list("aabb"), scaffold=list("xyxy"))
    >>> len(irt.split_ability(matrix.with_columns(subjects=parts)))
    4
    """
    if lacking := [part for part in _COMPONENTS if part not in matrix.subjects]:
        raise IrtError(
            f"Subjects have no {listing(lacking, last='or')}. Add it with {option('subjects')} "
            "when building."
        )
    agents = _linked(
        matrix.subjects[_COMPONENTS].join(fit_of(matrix, fit).subjects[["ability", "se"]])
    )
    indicators = {part: pd.get_dummies(agents[part], dtype=float) for part in _COMPONENTS}
    design = np.hstack(list(indicators.values()))
    estimate, covariance, _, degrees_of_freedom = meta_regression(
        design, agents["ability"].to_numpy(), agents["se"].to_numpy() ** 2
    )
    quantile = stdtrit(degrees_of_freedom, 0.975) if degrees_of_freedom else Z95
    tables, start = [], 0
    for members in indicators.values():
        n = members.shape[1]
        own, centring = slice(start, start + n), np.eye(n) - 1 / n
        effect = centring @ estimate[own]
        half = quantile * np.sqrt(
            np.maximum(np.diag(centring @ covariance[own, own] @ centring), 0)
        )
        columns = {
            "effect": effect,
            "lower": effect - half,
            "upper": effect + half,
            "n_subjects": members.sum().astype(int),
        }
        tables.append(pd.DataFrame(columns, members.columns).sort_values("effect", ascending=False))
        start += n
    effects = pd.concat(tables, keys=_COMPONENTS, names=["part", "name"])
    return effects.assign(assumes_sum=not degrees_of_freedom)


def _linked(subjects: pd.DataFrame) -> pd.DataFrame:
    """The largest set of subjects that are tied together by shared models and scaffolds."""
    known = subjects.dropna()
    shares = [known[part].to_numpy()[:, None] == known[part].to_numpy() for part in _COMPONENTS]
    labels = connected_components(shares[0] | shares[1], directed=False)[1]
    linked: pd.DataFrame = known[labels == np.bincount(labels, minlength=1).argmax()]
    if len(linked) < 2:
        raise IrtError(
            "No two subjects share an llm or a scaffold, so the two cannot be told apart. "
            "Run one model under two scaffolds, or two models under one."
        )
    if len(others := subjects.index.difference(linked.index)):
        notify(f"Left out, sharing no llm or scaffold with the rest: {listing(others)}.")
    return linked


def components_table(effects: pd.DataFrame) -> Table:
    shown = [
        columns.words("part"),
        columns.words("name"),
        columns.figure("effect", "effect"),
        columns.interval("effect"),
        columns.figure("n_subjects", "subjects", WHOLE),
    ]
    notes = []
    if effects["assumes_sum"].any():
        shown.append(columns.mark("assumes_sum", "assumes a sum"))
        notes.append("The pairings are too few to check that effects add up.")
    return Table("Components of ability", effects, shown, notes=notes)
