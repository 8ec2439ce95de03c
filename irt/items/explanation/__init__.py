"""Why items are hard: difficulty against their attributes and their text."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from irt.arrays import Z95, Floats, Ints
from irt.data import Benchmark, ResponseMatrix, cells_of
from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.io.labels import as_text, texts_of
from irt.io.tables.names import key_of
from irt.items.explanation import features, wording
from irt.items.explanation.difficulty import DifficultyLikelihood
from irt.items.explanation.effects import attribute_effects, plain_effects, term_effects
from irt.models import Fit
from irt.models.design import group_codes
from irt.models.fitting import fit_of
from irt.present.tables.units import in_own_units
from irt.stats.groups import degrees_of_freedom, independent_units, kish_count, student_quantile
from irt.stats.ridge import Ridge, balanced_folds, cross_validated_ridge
from irt.stats.terms import Vocabulary
from irt.text import notebook
from irt.text.phrases import count, listing

LEAST_ITEMS = 30
_FOLDS = 5
# The shares of difficulty's variance that the attributes, and the terms, are each tried at.
_ATTRIBUTE_SHARES, _TERM_SHARES = (0.01, 0.1, 1.0), (0.02, 0.15, 0.6)


class _Model(NamedTuple):
    attributes: list[features.Attribute]
    vocabulary: Vocabulary | None
    ridge: Ridge
    residual_sd: float  # of a difficulty about its held-out prediction
    likelihood: DifficultyLikelihood
    holds_out_groups: bool  # or single items, where the groups are too few


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Make one with `irt.explain`.

    Attributes:
        effects: By attribute and `value`, what it adds to difficulty with the others held equal,
            and its 95% interval. Of those marked `clear`, at most 5% are expected to be false.
            `plain_effect` is that of the attribute alone.
        terms: The same for the words that clearly mark hard or easy items.
        items: Each one's `difficulty`, that `predicted` without it, and the `excess` in sds.
        correlation: Spearman's, between those two.
        beats_chance: Whether that is more than noise could give. If not, nothing is `clear`.

    >>> matrix = irt.simulate(20, 100)
    >>> irt.explain(matrix, by=["true_difficulty"]).beats_chance
    True
    """

    effects: pd.DataFrame
    terms: pd.DataFrame
    items: pd.DataFrame
    correlation: float
    beats_chance: bool
    benchmark: Benchmark
    _model: _Model
    notices: tuple[str, ...] = ()

    @public
    def predict(self, items: pd.DataFrame) -> pd.DataFrame:
        """For items that no subject has run: `difficulty` and `solve_rate`, with 95% intervals.

        The solve rate is that of the matrix's subjects. `unfamiliar` names the columns in which an
        item is blank or unlike those learnt from, and was taken as typical or as the nearest seen.
        """
        attributes, vocabulary, ridge, residual_sd, likelihood, _ = self._model
        items = items.set_index("item") if "item" in items else items.rename_axis("item")
        wanted = {
            key_of(name): name
            for name in (*(one.name for one in attributes), "text")
            if name not in items
        }
        items = items.rename(columns=lambda name: wanted.get(key_of(str(name)), name))
        if vocabulary and "text" in items:
            items = items.assign(**features.text_measures(items["text"]))
        needed = ["text"] if vocabulary and "text" not in items else [a.name for a in attributes]
        if lacking := [name for name in needed if name not in items]:
            raise IrtError(
                f"The new items have no column {listing(lacking, last='or')}; they have "
                f"{listing(items.columns, 10)}. Add it, or explain by other columns."
            )
        try:
            unfamiliar = features.unfamiliar_columns(attributes, items)
        except IrtError as error:
            raise IrtError(f"In the new items: {error.message}") from None
        design = _with_terms(features.design_of(attributes, items), vocabulary, items)
        difficulty = ridge.intercept + design @ ridge.coefficients
        lower, upper = difficulty - Z95 * residual_sd, difficulty + Z95 * residual_sd
        n = len(likelihood.abilities)  # An observed rate is a whole number of subjects.
        table = pd.DataFrame(
            {
                "difficulty": difficulty,
                "lower": lower,
                "upper": upper,
                "solve_rate": likelihood.solve_rate(difficulty, residual_sd),
                "solve_rate_lower": np.floor(n * likelihood.solve_rate(upper)) / n,
                "solve_rate_upper": np.ceil(n * likelihood.solve_rate(lower)) / n,
                "beats_chance": self.beats_chance,
                "unfamiliar": unfamiliar,
            },
            items.index,
        )
        return in_own_units(table, "solve_rate", self.benchmark.scale)

    def __repr__(self) -> str:
        return f"<Explanation: {wording.verdict(self)}>"

    def _repr_html_(self) -> str:
        lines = [wording.verdict(self), *wording.findings(self), *self.notices]
        return notebook.summary("What makes items hard", lines, self.effects.sort_values("p"))


@public
def explain(
    matrix: ResponseMatrix,
    by: Iterable[str] | None = None,
    text: bool = False,
    fit: Fit | None = None,
) -> Explanation:
    """Regress difficulty on the item columns `by` (all usable ones by default), and on the `text`.

    Predictions come from a ridge regression with weights 1 / (t^2 + se^2), which is judged on five
    folds of items. A group of items stays in one fold.

    >>> irt.explain(irt.simulate(20, 100), by=["true_difficulty"]).effects["clear"].tolist()
    [True]
    """
    cells = cells_of(matrix)
    items = matrix.items[cells.subjects_per_item > 0]
    if len(items) < LEAST_ITEMS:
        raise IrtError(
            f"Only {count(len(items), 'item')} have responses, too few to hold any out. "
            f"Explaining difficulty needs {LEAST_ITEMS}."
        )
    attributes, vocabulary = _attributes(items, by, text), None
    if text:
        measures = features.text_measures(items["text"])
        length, numbers = (features.attribute_of(one) for _, one in measures.items())
        # Both are blank where the text is, and one of them is enough to say so.
        attributes += filter(
            None, [length, numbers and replace(numbers, values=numbers.values[:1])]
        )
        items, vocabulary = items.assign(**measures), Vocabulary.of(_texts(items))
    likelihood = DifficultyLikelihood.of(cells, fit_of(matrix, fit))
    groups = independent_units(group_codes(items))
    centre, variance = likelihood.population
    found, dense = likelihood.approximation(centre, variance), features.design_of(attributes, items)
    weights, design = 1 / (variance + found.variance), _with_terms(dense, vocabulary, items)
    prior_sds = _prior_sds(attributes, dense, design.shape[1] - dense.shape[1], variance)
    holds_out_groups = len(np.unique(groups)) >= _FOLDS
    held_together = groups if holds_out_groups else np.arange(len(items))
    folds = balanced_folds(held_together, _FOLDS)
    ridge = cross_validated_ridge(design, found.value, weights, folds, prior_sds)
    errors = found.value - centre - ridge.held_out
    unexplained = max(np.average(errors**2 - found.variance, weights=weights**2), variance / 100)
    correlation, beats_chance = _held_out_correlation(
        ridge.held_out, found.posterior, held_together
    )

    effects, residuals, variances = attribute_effects(attributes, dense, likelihood, groups)
    effects["plain_effect"] = plain_effects(attributes, dense, likelihood, groups)
    words = vocabulary.terms if vocabulary else []
    terms = term_effects(words, design[:, dense.shape[1] :], residuals, variances, groups)
    predicted = centre + ridge.held_out
    own = likelihood.approximation(predicted, unexplained)
    by_item = pd.DataFrame(
        {
            "solve_rate": cells.solve_rate[cells.subjects_per_item > 0],
            "difficulty": found.posterior,
            "predicted": predicted,
            "predicted_solve_rate": likelihood.solve_rate(predicted, np.sqrt(unexplained)),
            "excess": (own.value - predicted) / np.sqrt(unexplained + own.variance),
        },
        items.index,
    )
    return Explanation(
        effects.assign(clear=effects["clear"] & beats_chance),
        terms[terms.pop("clear") & beats_chance].sort_values("p", kind="stable"),
        by_item.sort_values("excess", ascending=False, kind="stable"),
        correlation,
        beats_chance,
        matrix.benchmark,
        _Model(
            attributes, vocabulary, ridge, float(np.sqrt(unexplained)), likelihood, holds_out_groups
        ),
    )


def _attributes(
    items: pd.DataFrame, by: Iterable[str] | None, text: bool
) -> list[features.Attribute]:
    if text and not features.has_text(items):
        raise IrtError(f"The items have no text, or hardly any. Add it with {option('items')}.")
    names = features.candidate_columns(items) if by is None else list(dict.fromkeys(texts_of(by)))
    if unknown := [name for name in names if name not in items]:
        raise IrtError(
            f"Items have no column {listing(unknown, last='or')}. They have "
            f"{listing(items.columns, 20)}."
        )
    found = {name: features.attribute_of(items[name]) for name in names}
    if unusable := [name for name, one in found.items() if one is None]:
        reason = f"too few items share a value, or differ in it: {listing(unusable)}."
        if by is not None:
            raise IrtError(f"Nothing can be learnt where {reason} Leave that out.")
        notify(f"Not used, since {reason}")
    if not (text or any(found.values())):
        advice = f"Use {option('text', True)}, or add" if "text" in items else "Add"
        raise IrtError(
            f"The items have no attribute to explain difficulty by. {advice} columns with "
            f"{option('items')}."
        )
    return list(filter(None, found.values()))


def _texts(items: pd.DataFrame) -> list[str]:
    return as_text(items["text"]).fillna("").tolist()


def _with_terms(
    dense: Floats, vocabulary: Vocabulary | None, items: pd.DataFrame
) -> "sparse.csr_array[np.float64]":
    parts: list[Any] = [sparse.csr_array(dense)]
    parts += [vocabulary.weights(_texts(items))] if vocabulary else []
    return sparse.csr_array(sparse.hstack(parts))


def _prior_sds(
    attributes: list[features.Attribute], dense: Floats, n_terms: int, variance: float
) -> list[Floats]:
    """Priors under which each attribute explains as much as any other."""
    owner = np.repeat(np.arange(len(attributes)), [len(one.values) for one in attributes])
    size = np.bincount(owner, dense.var(axis=0))[owner] * len(attributes)
    return [
        np.sqrt(variance * np.append(share / size, np.full(n_terms, term_share)))
        for share, term_share in product(_ATTRIBUTE_SHARES, _TERM_SHARES if n_terms else (0,))
    ]


def _held_out_correlation(
    predicted: Floats, observed: Floats, clusters: Ints
) -> tuple[float, bool]:
    """Under noise its variance is twice the usual, since each pair of folds meets twice."""
    ranks = pd.DataFrame([predicted, observed]).T.round(9).rank()
    products = ((ranks - ranks.mean()) / ranks.std(ddof=0)).fillna(0).prod(axis=1).to_numpy()
    totals = np.bincount(clusters, products - products.mean())
    se = np.sqrt(2 * max(float(totals @ totals), len(products))) / len(products)
    degrees = degrees_of_freedom(kish_count(np.bincount(clusters).astype(float)))
    return float(products.mean()), bool(products.mean() > student_quantile(degrees) * se)
