"""`Fit`, a fitted model with labels, and the ways in which the package reads one.

The methods of `Fit` are public. What only the package needs is in the functions below it, which
keeps that out of the class's public face.

A suite is a matrix of several benchmarks. Its fit holds each benchmark's own fit as well.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from irt.arrays import Floats
from irt.data.scales import Scale, from_json
from irt.errors import IrtError
from irt.interface import public, public_function
from irt.io.paths import PathLike
from irt.models.details import Anchoring, Details
from irt.models.draws import Draws
from irt.models.families.graded import ability_information
from irt.models.fit_folder import SavedFit, read_fit, write_fit
from irt.models.prediction import Curves, Predictor, group_information
from irt.models.tables import with_bounds
from irt.text import notebook
from irt.text.phrases import count, listing, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WHOLE_MATRIX = ""  # In `fits_of`, the name of a fit that is of all of its matrix.
_OUT_OF_REACH = 1e3  # an ability that no subject comes near


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Abilities and item curves, with 95% intervals.

        P(correct) = floor + (ceiling - floor) logistic(discrimination x (ability - difficulty))

    The floor is 0 and the ceiling 1, unless `items` has them.
    On scores that is the expected score, as a share of the scale. `infit` and `outfit` are mean
    squares of the residuals, and are near 1 where the model holds.

    As `fit=`, it also serves any selection of its matrix by `where` or `without`. Abilities, curves
    and their errors are then those of the whole, on its scale, and all else is of the selection.
    One benchmark of a suite takes that benchmark's own fit and scale. The selection must be made
    from the fitted matrix: one that was saved and opened again, or changed, is refused.

    Attributes:
        subjects: `ability`, `se`, `lower`, `upper`, `infit`, `outfit`, `on_prior` and `bound`. A
            subject that passed everything or nothing, or that is no better than guessing or as good
            as the ceiling, is `on_prior`. The data show only that it lies above `lower` (`bound` is
            1) or below `upper` (-1). One with no responses is `on_prior` too, with `bound` 0. In a
            suite of several benchmarks, `effect_<name>` is how far the subject stands above its
            overall ability on that benchmark.
        items: `difficulty`, `se`, `lower`, `upper`, `discrimination`, `discrimination_se`,
            `infit`, `outfit`, `on_prior`, `bound`, and `floor` and `ceiling` where the model has
            them. Under `graded`, `threshold_7` is the ability with an even chance of 7 or better.
        model: The model that was fitted, such as `2pl`. By default the responses choose it.
        method: The method that fitted it: `em`, `mml`, `nuts` or `svi`.
        converged: Whether the method settled. If it did not, `notices` says what to do.
        log_likelihood: That of the responses at the estimated abilities and curves. Under `mml`, it
            is the marginal one that the method maximises.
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
    _benchmarks: dict[str, "Fit"] = field(default_factory=dict)  # of a suite, each one's own fit
    notices: tuple[str, ...] = ()

    @property
    def reliability(self) -> float:
        """The share of the abilities' variance that is not measurement error.

        It is V / (V + the mean of se^2), where V is the variance of the estimated abilities.
        Subjects that gained nothing, and were left out of the scale, are left out here too. So
        is the error of a link to an anchor, which all subjects share.
        """
        if "reliability" in self.details:
            return self.details["reliability"]
        subjects = self.subjects.drop(index=blank_runs_of(self))
        variance = subjects["ability"].var(ddof=0)
        return float(variance / (variance + (subjects["se"] ** 2).mean()))

    def predict(self) -> pd.DataFrame:
        """Each subject's probability of success, or expected share of the scale, on each item."""
        expected = self._predictor.dense()
        return pd.DataFrame(expected, self.subjects.index, self.items.index, copy=False)

    def curves(self, abilities: float | Sequence[float] | np.ndarray) -> pd.DataFrame:
        """The probability of success at each ability (rows) on each item (columns)."""
        points = np.array(abilities, float, ndmin=1)
        rows = pd.Index(points, name="ability")
        return pd.DataFrame(self._curves().at(points), rows, self.items.index, dtype=float)

    def information(self, abilities: float | Sequence[float] | np.ndarray) -> "pd.Series[float]":
        """Test information: 1 / se^2 for a subject of that ability who tries each item once.

        Items of one group, such as a scenario, are not independent, and count for less together.
        """
        points = np.array(abilities, float, ndmin=1)
        is_fitted = self.items["difficulty"].notna().to_numpy()
        information = np.where(is_fitted, self._item_information(points), 0)
        effects = self._predictor.effects
        if effects:
            by_group = pd.DataFrame(information.T).groupby(effects.group_of_item)
            totals = by_group.sum().to_numpy().T
            information = group_information(totals, by_group.size().to_numpy(), effects.group_sd)
        rows = pd.Index(points, name="ability")
        return pd.Series(information.sum(axis=1), rows, dtype=float, name="information")

    def loadings(self, by: "pd.Series[Any] | None" = None) -> pd.DataFrame:
        """Each item's slope on each dimension, or their means by a column of the items."""
        table = self.items.filter(regex=r"^loading_\d+$")
        if table.columns.empty:
            raise IrtError("This fit has one dimension. Fit with dimensions=2 or more.")
        return table if by is None else table.groupby(by.reindex(table.index)).mean()

    def to_arviz(self) -> Any:
        """The posterior draws and sampler statistics, as the DataTree that ArviZ takes."""
        return self._checked_draws().to_arviz(_fitted_ids(self.subjects), _fitted_ids(self.items))

    def rank_probabilities(self) -> pd.DataFrame:
        """The posterior probability of each subject (rows) holding each rank (columns)."""
        shares = self._checked_draws().rank_probabilities()
        ranks = pd.RangeIndex(1, len(shares) + 1, name="rank")
        return pd.DataFrame(shares, _fitted_ids(self.subjects), ranks)

    def predictive_checks(self) -> pd.DataFrame:
        """Statistics of the matrix beside those of matrices simulated from the posterior."""
        if "predictive_checks" not in self.details:
            raise IrtError('Predictive checks need posterior draws. Fit with method="nuts".')
        return pd.DataFrame(self.details["predictive_checks"]).set_index("statistic")

    @public
    def plot(
        self, path: PathLike | None = None, *, ax: "Axes | None" = None, force: bool = False
    ) -> "Axes":
        """Draw the abilities against the difficulties, as `irt.plot_scale` does."""
        drawn: Axes = public_function("plot_scale")(self, path, ax=ax, force=force)
        return drawn

    @public
    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a fit folder. Unless `force`, it replaces only a saved fit that is unedited."""
        write_fit(self._as_saved(), path, force)

    @classmethod
    @public
    def load(cls, path: PathLike) -> Self:
        """Open a folder written by `save` or `irt fit -o`."""
        return cls._from_saved(read_fit(path))

    def __repr__(self) -> str:
        return f"<Fit {'; '.join(describe(self))}>"

    def _repr_html_(self) -> str:
        title, *lines = describe(self)
        best_first = self.subjects.sort_values("ability", ascending=False)
        return notebook.summary(title, [*lines, *self.notices], with_bounds(best_first))

    def _curves(self) -> Curves:
        """Return the curves against ability alone, which keep between any floor and ceiling."""
        curves = self._predictor.marginal_curves
        if "floor" not in self.items:
            return curves
        ends = self.items.reindex(columns=["floor", "ceiling"]).fillna({"floor": 0, "ceiling": 1})
        return replace(curves, asymptotes=(ends["floor"].to_numpy(), ends["ceiling"].to_numpy()))

    def _item_information(self, points: Floats) -> Floats:
        """Return points x items. Grades tell more than their mean, and have their own formula."""
        thresholds = self.items.filter(like="threshold_")
        if thresholds.columns.empty:
            return self._curves().information(points)
        # A missing threshold lies out of reach: below if none is known before it, and else above.
        slope = self.items["discrimination"].to_numpy()
        is_before_any = thresholds.ffill(axis=1).isna()
        beyond = np.where(is_before_any, -_OUT_OF_REACH, _OUT_OF_REACH) * np.sign(slope)[:, None]
        filled = np.where(thresholds.isna(), beyond, thresholds)
        return np.nan_to_num(ability_information(points, slope, filled.T))

    def _checked_draws(self) -> Draws:
        if self._draws is None:
            raise IrtError('This fit has no posterior draws. Fit with method="nuts" or "svi".')
        return self._draws

    def _as_saved(self) -> SavedFit:
        return SavedFit(
            self.subjects,
            self.items,
            self.model,
            self.method,
            self.converged,
            self.log_likelihood,
            self.details,
            self._predictor,
            self._draws,
            {name: fit._as_saved() for name, fit in self._benchmarks.items()},
            self.notices,
        )

    @classmethod
    def _from_saved(cls, saved: SavedFit) -> Self:
        return cls(
            saved.subjects,
            saved.items,
            saved.model,
            saved.method,
            saved.converged,
            saved.log_likelihood,
            saved.details,
            saved.predictor,
            saved.draws,
            {name: cls._from_saved(fit) for name, fit in saved.benchmarks.items()},
            saved.notices,
        )


class UnusualResult(NamedTuple):
    """A subject that does far better (z > 0) or worse on one benchmark than its others predict."""

    subject: str
    benchmark: str
    z: float


def predictor_of(fit: Fit) -> Predictor:
    """Return the fit as arrays."""
    return fit._predictor


def draws_of(fit: Fit) -> Draws | None:
    """Return the posterior draws, which only `nuts` and `svi` give."""
    return fit._draws


def with_arrays(fit: Fit, predictor: Predictor, draws: Draws | None) -> Fit:
    """Return the fit with another predictor and other draws."""
    return replace(fit, _predictor=predictor, _draws=draws)


def with_benchmarks(fit: Fit, benchmarks: dict[str, Fit]) -> Fit:
    """Return a suite's fit with other fits of its benchmarks."""
    return replace(fit, _benchmarks=benchmarks)


def is_narrowed(fit: Fit) -> bool:
    """Whether the fit was cut down to a selection of the matrix that it was made from."""
    return "whole" in fit.details


def fits_of(fit: Fit) -> dict[str, Fit]:
    """Return the fits that an engine made: each benchmark's by its name, or else just this one."""
    return fit._benchmarks or {WHOLE_MATRIX: fit}


def scale_of(fit: Fit) -> Scale:
    """Return the scale of the responses that were fitted."""
    return from_json(fit.details.get("scale", {}))


def trial_correlation_of(fit: Fit) -> float:
    """Return the correlation between trials of one subject on one item, or 0 if none repeated."""
    return fit.details.get("trial_correlation", 0.0)


def anchoring_of(fit: Fit) -> Anchoring | None:
    """Return how the fit was put on an earlier one's scale, if it was."""
    return fit.details.get("anchor")


def model_asked_for(fit: Fit) -> str:
    """Return `auto` if the responses chose the fit's model, and otherwise that model."""
    return "auto" if fit.details.get("automatic") else fit.model


def mean_floor_and_ceiling(items: pd.DataFrame) -> tuple[float, float]:
    """Return the means over a fit's items, which are 0 and 1 if its curves have no asymptotes."""
    floor = float(items["floor"].mean()) if "floor" in items else 0.0
    ceiling = float(items["ceiling"].mean()) if "ceiling" in items else 1.0
    return floor, ceiling


def found_its_curve(fit: Fit) -> bool:
    """Whether any of its benchmarks was tested for a floor and a ceiling."""
    return any(map(asymptotes_were_sought, fits_of(fit).values()))


def asymptotes_were_sought(fit: Fit) -> bool:
    """Whether one benchmark's responses were tested for a floor and a ceiling."""
    return fit.details.get("asymptotes_sought", False)


def blank_runs_of(fit: Fit) -> list[str]:
    """Return the subjects that gained nothing, and so had no part in the items or the scale."""
    return fit.details.get("blank_runs", [])


def links_benchmarks(fit: Fit) -> bool:
    """Whether the fit puts several benchmarks on one scale. Its groups are then the benchmarks."""
    return "predictable" in fit.details


def predictable_benchmarks(fit: Fit) -> list[str]:
    """Return the benchmarks of a suite on which a subject's result can be predicted.

    They are those that at least 3 subjects ran along with some other benchmark.
    """
    return fit.details.get("predictable", [])


def unusual_results(fit: Fit) -> list[UnusualResult]:
    """Return a suite's surprising results, the most surprising first."""
    return [UnusualResult(*result) for result in fit.details.get("unusual", [])]


def describe(fit: Fit) -> list[str]:
    """Return a title, a line of facts and any on the curves' ends. A fit shows them as its repr."""
    method = "" if fit.method == "em" else f" by {fit.method}"
    sizes = f"{count(len(fit.subjects), 'subject')} x {count(len(fit.items), 'item')}"
    return [f"{fit.model} fit{method} of {sizes}", ", ".join(_facts(fit)), *_asymptote_lines(fit)]


def in_one_line(fit: Fit) -> str:
    """Return all that `describe` says, without a full stop."""
    title, *lines = describe(fit)
    return f"{title}: {'; '.join(lines)}"


def main_facts(fit: Fit) -> list[str]:
    """Return each of the facts that `describe` gives after its title, as a phrase by itself."""
    return [*_facts(fit), *_asymptote_lines(fit)]


def _asymptote_lines(fit: Fit) -> list[str]:
    """Give the mean floor and the mean fall of the ceiling, for each benchmark that has them."""
    is_of_passes = not scale_of(fit).has_scores
    floors = []
    ceilings = []
    for name, benchmark_fit in fits_of(fit).items():
        where = "" if name == WHOLE_MATRIX else f" on {name}"
        floor, ceiling = mean_floor_and_ceiling(benchmark_fit.items)
        if floor > 0:
            floors.append(_roughly(floor) + where)
        if ceiling < 1:
            ceilings.append(_roughly(1 - ceiling if is_of_passes else ceiling) + where)

    labels = ("guessing", "slips") if is_of_passes else ("floor", "ceiling")
    unit = "" if is_of_passes else " of the scale"
    lines = [
        f"{label}: about {listing(figures, len(figures))}{unit}"
        for label, figures in zip(labels, (floors, ceilings), strict=True)
        if figures
    ]
    if not lines and all(asymptotes_were_sought(each) for each in fits_of(fit).values()):
        return [f"no {' or '.join(labels)} found"]
    return lines


def _roughly(share: float) -> str:
    """Write a whole percentage, or tenths where it would round to none or all."""
    return percent(share, 0 if 0.01 <= share <= 0.99 else 1)


def _facts(fit: Fit) -> list[str]:
    details = fit.details
    facts = ["converged" if fit.converged else "not converged"]
    facts.append(f"reliability {fit.reliability:.3f}")
    if is_narrowed(fit):
        n_subjects, n_items = details["whole"]
        sizes = f"{count(n_subjects, 'subject')} x {count(n_items, 'item')}"
        facts.append(f"fitted to {sizes} before this selection")
    effects = fit._predictor.effects
    if effects:
        kind = "benchmark" if links_benchmarks(fit) else "group"
        facts.append(f"{kind} effect {effects.group_sd:.2f}")
    anchoring = anchoring_of(fit)
    if anchoring:
        subjects = count(anchoring["subjects"], "subject")
        items = count(anchoring["items"], "item")
        facts.append(f"anchored to within {anchoring['se']:.2f} by {subjects} and {items}")
    if "r_hat" in details:
        facts.append(f"R-hat {details['r_hat']:.3f}")
        facts.append(f"effective sample size {details['effective_sample_size']:.0f}")
        facts.append(f"{details['divergences']} divergences")
    # The graded model's likelihood has no dispersion, and a suite has one for each benchmark.
    if "dispersion" in details and fit.model != "graded" and not fit._benchmarks:
        facts.append(f"dispersion {details['dispersion']:.2g}")
    if "trial_correlation" in details:
        facts.append(f"trial correlation {details['trial_correlation']:.2f}")
    blank_runs = blank_runs_of(fit)
    if blank_runs:
        facts.append(f"the scale ignores {count(len(blank_runs), 'subject')} that solved nothing")
    return facts


def _fitted_ids(table: pd.DataFrame) -> "pd.Index[str]":
    return table.index[table["se"].notna()]
