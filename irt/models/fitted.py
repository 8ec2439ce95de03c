"""A fitted model, with labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from irt.arrays import Floats
from irt.data.scales import Scale, from_json
from irt.errors import IrtError, option
from irt.interface import public
from irt.io.folders import split_fields
from irt.io.storage import PathLike
from irt.models import fit_folder
from irt.models.details import Details
from irt.models.draws import Draws
from irt.models.em.misfit import misfit_advice
from irt.models.families.graded import ability_information
from irt.models.prediction import Curves, Predictor, group_information
from irt.present.tables.columns import DECIMAL
from irt.text import notebook
from irt.text.phrases import count, listing

_STRONG_GROUP_EFFECT = 0.6  # in logits; past it, under 90% of simulated slopes are covered


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """P(correct) = logistic(discrimination x (ability - difficulty)), with 95% intervals.

    On scores that is the expected score, as a share of the scale.

    Attributes:
        subjects: `ability`, `se`, `lower`, `upper`, `infit`, `outfit`, `on_prior` and `bound`. A
            subject that passed everything or nothing is `on_prior`: the data show only that it
            lies above `lower` (`bound` is 1) or below `upper` (-1). In a suite, `effect_<name>` is
            how far it stands above its ability on that benchmark.
        items: `difficulty`, `se`, `lower`, `upper`, `discrimination`, `discrimination_se`,
            `infit`, `outfit`, `on_prior`, `bound`, and `floor` and `ceiling` where the model has
            them. Under `graded`, `threshold_7` is the ability with an even chance of 7 or better.
        log_likelihood: Of the responses at the estimated abilities and curves; under `mml`, the
            marginal one that it maximises.
        details: The method's settings and diagnostics.
        notices: What was assumed, and any advice.

    >>> irt.fit(irt.simulate(10, 40)).predict().shape
    (10, 40)
    """

    subjects: pd.DataFrame
    items: pd.DataFrame
    model: str
    method: str
    converged: bool
    log_likelihood: float
    details: Details
    _predictor: Predictor
    _draws: Draws | None = None
    notices: tuple[str, ...] = ()
    _unknown: dict[str, Any] = field(default_factory=dict)
    _benchmarks: dict[str, "Fit"] = field(default_factory=dict)  # of a suite, each one's own fit

    @property
    def reliability(self) -> float:
        """The share of the abilities' variance that is not measurement error."""
        variance = self.subjects["ability"].var(ddof=0)
        return float(variance / (variance + (self.subjects["se"] ** 2).mean()))

    def predict(self) -> pd.DataFrame:
        """Each subject's probability of success, or expected share of the scale, on each item."""
        return pd.DataFrame(
            self._predictor.dense(), self.subjects.index, self.items.index, copy=False
        )

    def curves(self, abilities: float | Sequence[float] | np.ndarray) -> pd.DataFrame:
        """The probability of success at each ability (rows) on each item (columns)."""
        points = np.array(abilities, float, ndmin=1)
        probability = self._curves().at(points)
        return pd.DataFrame(
            probability, pd.Index(points, name="ability"), self.items.index, dtype=float
        )

    def information(self, abilities: float | Sequence[float] | np.ndarray) -> "pd.Series[float]":
        """Test information: 1 / se^2 for a subject of that ability who tries each item once."""
        points, effects = np.array(abilities, float, ndmin=1), self._predictor.effects
        information = self._item_information(points) * self.items["difficulty"].notna().to_numpy()
        if effects:
            by_group = pd.DataFrame(information.T).groupby(effects.group_of_item)
            total, size = by_group.sum().to_numpy().T, by_group.size().to_numpy()
            information = group_information(total, size, effects.group_sd)
        return pd.Series(
            information.sum(axis=1), pd.Index(points, name="ability"), float, "information"
        )

    def loadings(self, by: "pd.Series[Any] | None" = None) -> pd.DataFrame:
        """Each item's slope on each dimension, or their means by a column of the items."""
        table = self.items.filter(regex=r"^loading_\d+$")
        if table.columns.empty:
            raise IrtError("This fit has one dimension. Fit with dimensions=2 or more.")
        return table if by is None else table.groupby(by.reindex(table.index)).mean()

    def to_arviz(self) -> Any:
        """The posterior draws and sampler statistics, as the DataTree that ArviZ takes."""
        return self._posterior().to_arviz(_estimated(self.subjects), _estimated(self.items))

    def rank_probabilities(self) -> pd.DataFrame:
        """The posterior probability of each subject (rows) holding each rank (columns)."""
        shares = self._posterior().rank_probabilities()
        return pd.DataFrame(
            shares, _estimated(self.subjects), pd.RangeIndex(1, len(shares) + 1, name="rank")
        )

    def predictive_checks(self) -> pd.DataFrame:
        """Statistics of the matrix beside those of matrices simulated from the posterior."""
        if "predictive_checks" not in self.details:
            raise IrtError('Predictive checks need posterior draws. Fit with method="nuts".')
        return pd.DataFrame(self.details["predictive_checks"]).set_index("statistic")

    @public
    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a fit folder. It replaces only an unedited fit, unless `force`."""
        facts = {name: getattr(self, name) for name in fit_folder.FACTS} | self._unknown
        names = {"benchmarks": list(self._benchmarks)} if self._benchmarks else {}
        parts = self.subjects, self.items, facts | names, self._predictor, self._draws
        with fit_folder.writing(path, *parts, force) as folder:
            for k, one in enumerate(self._benchmarks.values()):
                one.save(folder / "benchmarks" / str(k))

    @classmethod
    @public
    def load(cls, path: PathLike) -> Self:
        """Open a folder written by `save` or `irt fit -o`."""
        subjects, items, facts, predictor, draws = fit_folder.read(path)
        known, unknown = split_fields(facts, fit_folder.FACTS)
        known["notices"] = tuple(known.get("notices", ()))
        names = unknown.pop("benchmarks", []) * Path(path, "benchmarks").is_dir()
        own = {name: Fit.load(Path(path, "benchmarks", str(k))) for k, name in enumerate(names)}
        return cls(
            subjects,
            items,
            **known,
            _predictor=predictor,
            _draws=draws,
            _unknown=unknown,
            _benchmarks=own,
        )

    def __repr__(self) -> str:
        return f"<Fit {'; '.join(describe(self))}>"

    def _repr_html_(self) -> str:
        title, *lines = describe(self)
        best_first = self.subjects.sort_values("ability", ascending=False)
        return notebook.summary(title, [*lines, *self.notices], with_bounds(best_first))

    def _curves(self) -> Curves:
        curves = self._predictor.marginal_curves
        if "floor" not in self.items:
            return curves
        ends = self.items.reindex(columns=["floor", "ceiling"]).fillna({"floor": 0, "ceiling": 1})
        return replace(curves, asymptotes=(ends["floor"].to_numpy(), ends["ceiling"].to_numpy()))

    def _item_information(self, points: Floats) -> Floats:
        if self.model != "graded":
            return self._curves().information(points)
        slope, thresholds = (
            self.items["discrimination"].to_numpy(),
            self.items.filter(like="threshold_"),
        )
        # A threshold that is missing lies past the others, on the side where it is missing.
        beyond = np.where(thresholds.ffill(axis=1).isna(), -1e3, 1e3) * np.sign(slope)[:, None]
        known = np.where(thresholds.isna(), beyond, thresholds)
        return np.nan_to_num(ability_information(points, slope, known.T))

    def _posterior(self) -> Draws:
        if self._draws is None:
            raise IrtError('This fit has no posterior draws. Fit with method="nuts" or "svi".')
        return self._draws


def _estimated(table: pd.DataFrame) -> "pd.Index[str]":
    return table.index[table["se"].notna()]


def with_bounds(table: pd.DataFrame) -> pd.DataFrame:
    """Subjects or items for people to read: of an estimate on the prior, only its bound is left."""
    value = table.iloc[:, 0]
    bound = table["bound"] if "bound" in table else np.sign(value) * table["on_prior"]
    unmeasured = [table.columns[0], *table.filter(regex="^(se$|discrimination|threshold_)").columns]
    return table.assign(
        **{name: table[name].where(bound == 0) for name in unmeasured},
        lower=table["lower"].where(bound >= 0),
        upper=table["upper"].where(bound <= 0),
    )


def scale_of(fit: Fit) -> Scale:
    return from_json(fit.details.get("scale", {}))


def predictor_of(fit: Fit) -> Predictor:
    """The fit as arrays. A function, to keep it out of the class's public face."""
    return fit._predictor


def fits_of(fit: Fit) -> dict[str, Fit]:
    """Of a suite, each benchmark's own fit, if it kept them."""
    return fit._benchmarks


def describe(fit: Fit) -> list[str]:
    sizes = f"{count(len(fit.subjects), 'subject')} x {count(len(fit.items), 'item')}"
    facts = [
        "converged" if fit.converged else "not converged",
        f"reliability {fit.reliability:.3f}",
    ]
    if effects := predictor_of(fit).effects:
        kind = "benchmark" if "predictable" in fit.details else "group"
        facts.append(f"{kind} effect {effects.group_sd:.2f}")
    if shared := fit.details.get("anchor"):
        facts.append(
            f"anchored to within {shared['se']:.2f} by {count(shared['subjects'], 'subject')} and "
            f"{count(shared['items'], 'item')}"
        )
    if "r_hat" in fit.details:
        facts.append(
            "R-hat {r_hat:.3f}, effective sample size {effective_sample_size:.0f}, "
            "{divergences} divergences".format(**fit.details)
        )
    if "dispersion" in fit.details and fit.model != "graded" and not fit._benchmarks:
        facts.append(f"dispersion {fit.details['dispersion']:.2g}")
    if "trial_correlation" in fit.details:
        facts.append(f"trial correlation {fit.details['trial_correlation']:.2f}")
    if better := fit.details.get("better_model"):
        facts.append(f"the {better} probably fits better")
    method = "" if fit.method == "em" else f" by {fit.method}"
    return [f"{fit.model} fit{method} of {sizes}", ", ".join(facts)]


def shown_estimates(table: pd.DataFrame) -> dict[str, str]:
    """By subject or item: the estimate or, of one on the prior, its bound."""
    rows = with_bounds(table)[[table.columns[0], "lower", "upper"]].itertuples()
    return {
        id_: f"> {low:z.2f}"
        if high != high and low == low
        else f"< {high:z.2f}"
        if low != low and high == high
        else DECIMAL.shown(value)
        for id_, value, low, high in rows
    }


def doubt_of_model(fit: Fit) -> str:
    """Sentences on the benchmarks whose responses call for a richer model."""
    doubted = defaultdict(list)
    for name, own in (fits_of(fit) or {"": fit}).items():
        if better := own.details.get("better_model"):
            doubted[misfit_advice(own.model, better)].append(name)
    return " ".join(
        f"{listing(names)}: {advice}" if any(names) else advice for advice, names in doubted.items()
    )


def narrow_errors(fit: Fit) -> str:
    """A sentence on any standard errors that are known to be too small."""
    if fit.method == "svi":
        return (
            "The intervals of svi are too narrow, above all for discriminations. Where they "
            f"matter, use {option('method', 'nuts')}."
        )
    for one in fits_of(fit).values() or [fit]:
        effects = predictor_of(one).effects
        strength = effects.group_sd * one.items["discrimination"].median() if effects else 0
        if one.method == "em" and strength > _STRONG_GROUP_EFFECT:
            return (
                "With so strong a group effect, discrimination_se is too small. Where "
                f"discriminations matter, use {option('method', 'nuts')}."
            )
    return ""
