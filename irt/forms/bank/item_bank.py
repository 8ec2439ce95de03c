"""A calibrated benchmark, against which new subjects are placed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from irt.arrays import Z95, Bools, Floats, Ints
from irt.data import Benchmark, ResponseMatrix, cells_of
from irt.data.columns import ITEM_COLUMNS, shareable
from irt.data.columns.naming import display_names
from irt.data.columns.protection import public_items
from irt.data.scales import PASS_OR_FAIL, check_direction
from irt.data.suite import benchmark_codes, each_benchmark
from irt.data.versions.suites import benchmark_names
from irt.errors import IrtError, command, notify, option
from irt.forms.bank import folder
from irt.forms.bank.calibration import Calibration
from irt.forms.bank.holdout import TRUSTED_FROM, Holdouts
from irt.forms.bank.selection import Rules, choose
from irt.interface import public
from irt.io import remote
from irt.io.labels import TEXT, normal_id, normal_ids, text_of
from irt.io.storage import PathLike
from irt.present.tables import Table, columns
from irt.present.tables.columns import RANKS, WHOLE, share_of
from irt.present.tables.units import in_own_units
from irt.text import notebook
from irt.text.phrases import count, listing, quoted

_ODD_MISFIT, _ODD_Z = 1.3, 3.0
LEAST_TELLING = 10  # items
_REACH = 0.75  # Items are proposed for abilities this far past a standard error from the estimate.
_AHEAD = (0.7, 0.9)  # Between these quantiles of ability, a subject comes to count as stronger.
_PARAMETERS = ["difficulty", "se", "discrimination"]
_SHOWN = (*shareable(ITEM_COLUMNS), *_PARAMETERS)
_SHAREABLE = (*_SHOWN, "on_prior", "in_form", "excluded")

Responses = Mapping[str, float | None]


@dataclass(frozen=True, eq=False, repr=False)
class ItemBank:
    """Make one with `irt.shorten`.

    Attributes:
        form: The ids of the short form.
        items: Every item, with its frozen `difficulty` and `discrimination`.
        subjects: The reference subjects, with their full-benchmark `accuracy` and `ability`.

    >>> matrix = irt.simulate(10, 40)
    >>> bank = irt.shorten(matrix, 8)
    >>> bank.score(matrix.where(subject="sim-0", item=bank.form))["n_items"].item()
    8
    """

    form: tuple[str, ...]
    items: pd.DataFrame
    subjects: pd.DataFrame
    benchmark: Benchmark
    _calibration: Calibration
    _holdout: Holdouts
    notices: tuple[str, ...] = ()
    _unknown: dict[str, Any] = field(default_factory=dict)

    @property
    def error(self) -> float | None:
        """The form's mean absolute error of accuracy, on subjects like the reference ones."""
        return self._holdout.similar.error

    @property
    def random_error(self) -> float | None:
        """The same for the plain accuracy on as many random items."""
        return self._holdout.similar.random_error

    @property
    def stronger_error(self) -> float | None:
        """The error on subjects stronger than the reference ones, or later if they have dates."""
        return self._holdout.ahead.error

    @property
    def stronger_random_error(self) -> float | None:
        """What as many random items give in place of `stronger_error`."""
        return self._holdout.ahead.random_error

    @public
    def score(self, matrix: ResponseMatrix) -> pd.DataFrame:
        """Place each subject of `matrix` from whichever of the bank's items it ran. Best first.

        `accuracy`, `lower` and `upper` predict the whole benchmark. `rank` is the place that the
        subject would take among the reference subjects, and `infit` is near 1 for a usual pattern.
        `caution` names any reason to doubt a row, and is otherwise empty.
        """
        check_scales(self.benchmark, matrix)
        cells, position = cells_of(matrix), self._positions(matrix.items.index)
        rows, means = {}, cells.means.astype(float)
        for subject, name in enumerate(matrix.subjects.index):
            own = cells.row(subject)
            items = position[cells.item[own]]
            rows[name] = (
                self._row(items[items >= 0], means[own][items >= 0])
                if (items >= 0).any()
                else {"n_items": 0}
            )
        table = pd.DataFrame(list(rows.values()), matrix.subjects.index)
        table["caution"] = self._cautions(table)
        table = table.drop(columns=["is_blank", "is_odd"])
        ranks = dict.fromkeys(("rank", "rank_best", "rank_worst"), "Int64")
        table = in_own_units(table.astype(ranks), "accuracy", self.benchmark.scale)
        return table.sort_values("accuracy", ascending=False, kind="stable")

    def propose(self, responses: Responses, n: int = 1) -> list[str]:
        """The next `n` items to run, given a subject's responses so far by item id.

        Give `None` for an item that could not be run, and it is not proposed again.
        """
        items, outcomes = self._parsed(responses)
        calibration = self._calibration
        covariance = calibration.overall
        if len(items):
            ability, se = calibration.ability(items, outcomes)
            covariance = calibration.between(ability - _REACH - se, ability + _REACH + se)
        unrunnable = [item for item, value in responses.items() if value is None]
        rules = Rules.allowing(self._allowed_except(unrunnable))
        return list(self.items.index[choose(covariance, n, rules, items)])

    def estimate(self, responses: Responses) -> "pd.Series[float]":
        """One row of `score`, for a subject's responses by item id."""
        return pd.Series(self._row(*self._parsed(responses)), dtype=float).drop(
            ["is_odd", "is_blank"]
        )

    def is_precise(self, responses: Responses, margin: float = 0.03) -> bool:
        """Whether to stop: accuracy is known to within `margin` either way, or no item is left."""
        check_margin(margin)
        is_exhausted = not self._allowed_except(responses.keys()).any()
        return bool(margin_of(self.estimate(responses)) <= margin or is_exhausted)

    def without_protected_text(self) -> Self:
        """If the text is protected, keep only ids, parameters, tiers, groups and splits."""
        if not self.benchmark.protected:
            return self
        return replace(self, items=public_items(self.items, self.benchmark, _SHAREABLE))

    @public
    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a bank folder. Its `form.txt` lists the form's ids, one on each line.

        It replaces only an unedited bank of the same name, unless `force`.
        """
        folder.write(
            path,
            self.form,
            self.items,
            self.subjects,
            self.benchmark,
            self._calibration,
            self._holdout,
            self.notices,
            self._unknown,
            force,
        )

    @classmethod
    @public
    def load(cls, path: PathLike) -> Self:
        """Open a bank folder, or `hf://OWNER/NAME[@revision]`."""
        return cls(
            *folder.read(
                remote.fetch_folder(str(path), folder.FILES) if remote.is_remote(path) else path
            )
        )

    def __repr__(self) -> str:
        return f"<ItemBank {self.benchmark.title}: {' '.join(describe(self))}>"

    def _repr_html_(self) -> str:
        form = self.items.loc[list(self.form)]
        if "on_prior" in form:
            form[_PARAMETERS] = form[_PARAMETERS].mask(form["on_prior"])
        return notebook.summary(
            f"Item bank: {self.benchmark.title}",
            [*describe(self), *self.notices],
            form.filter(_SHOWN),
        )

    def _cautions(self, scores: pd.DataFrame) -> list[str]:
        reference = self.subjects["ability"]
        is_predicted = scores["n_items"] < len(self.items)
        is_telling = scores["n_items"] >= LEAST_TELLING
        applies = pd.DataFrame(
            {
                "ran none of the items": scores["n_items"] == 0,
                "above every reference subject": is_predicted
                & (scores["ability"] > reference.max()),
                "below every reference subject": is_predicted
                & (scores["ability"] < reference.min()),
                "every response is the worst: check the run": is_telling
                & scores["is_blank"].eq(True),
                "odd pattern: check for misaligned ids or a leak": scores["is_odd"].eq(True),
            }
        )
        return ["; ".join(applies.columns[row]) for row in applies.to_numpy(bool)]

    def _row(self, items: Ints, responses: Floats) -> dict[str, float]:
        found = self._calibration.place(items, responses)
        least, most = self._calibration.bounds(items, responses)
        similar, ahead, _ = self._holdout
        widening = np.interp(
            found.ability,
            np.quantile(self._calibration.reference, _AHEAD),
            [similar.widening, max(similar.widening, ahead.widening)],
        )
        half = Z95 * float(widening) * found.sd
        lower, upper = max(found.accuracy - half, least), min(found.accuracy + half, most)
        ranks = 1 + (
            self.subjects["accuracy"].to_numpy()[:, None]
            > np.array([found.accuracy, upper, lower]) + 1e-9
        ).sum(axis=0)
        return {
            "accuracy": found.accuracy,
            "lower": min(lower, found.accuracy),
            "upper": max(upper, found.accuracy),
            "ability": found.ability,
            "se": found.se,
            **dict(zip(("rank", "rank_best", "rank_worst"), ranks, strict=True)),
            "infit": found.misfit,
            "n_items": len(items),
            "is_blank": not responses.any(),
            "is_odd": bool(found.misfit > _ODD_MISFIT and found.misfit_z > _ODD_Z),
        }

    def _positions(self, ids: "pd.Index[str]") -> Ints:
        position = normal_ids(self.items.index).get_indexer(normal_ids(ids))
        if len(ids) and (position < 0).all():
            of_suite = self.benchmark.is_suite * (
                " A suite's ids have the benchmark's name in front. Where it is lacking, use "
                f"{command('merge')} with {option('suite', True)}; where it is doubled, without."
            )
            raise IrtError(
                f"None of the ids ({listing(ids, 3)}) is in the bank, whose items are "
                f"{listing(self.items.index, 3)}. Use the same ids.{of_suite}"
            )
        if len(unknown := ids[position < 0]):
            notify(
                f"Ignored {count(len(unknown), 'item')} that the bank lacks: {listing(unknown)}."
            )
        return position

    def _allowed_except(self, ids: Iterable[str]) -> Bools:
        return np.asarray(
            ~self.items["excluded"] & ~normal_ids(self.items.index).isin(map(normal_id, ids))
        )

    def _parsed(self, responses: Responses) -> tuple[Ints, Floats]:
        given = [(item, value) for item, value in responses.items() if value is not None]
        for item, value in given:
            if not isinstance(value, int | float | np.number | np.bool_) or not 0 <= value <= 1:
                raise IrtError(
                    f"The response to {quoted(item)} is {quoted(value)}. Use 1 or 0, or a score as "
                    "a share of the scale; or None if it could not be run."
                )
        position = self._positions(pd.Index([text_of(item) for item, _ in given], dtype=TEXT))
        outcomes = np.array([value for _, value in given], float)
        return position[position >= 0], outcomes[position >= 0]


def check_margin(margin: float) -> None:
    if not 0 <= margin < 1:
        raise IrtError(f"The margin is {margin:g}. Give a fraction, such as 0.03 for 3 points.")


def margin_of(estimate: "pd.Series[float]") -> float:
    """The longer arm of the interval. Near 0 or 1 the other is cut short."""
    return float((estimate[["lower", "upper"]] - estimate["accuracy"]).abs().max())


def describe(bank: ItemBank) -> list[str]:
    lines = [
        f"A form of {len(bank.form):,} of {count(len(bank.items), 'item')}, from "
        f"{count(len(bank.subjects), 'reference subject')}."
    ]
    scale, (similar, ahead, by_date) = bank.benchmark.scale, bank._holdout
    kind = f"later subjects (by {by_date})" if by_date else "stronger subjects"
    for who, one in ((kind, ahead), ("subjects like these", similar)):
        if one.error is not None and one.random_error is not None:
            lines.append(
                f"For {who}, expect {scale.words.subject_mean} to be off by "
                f"{scale.shown_gap(one.error)}, against {scale.shown_gap(one.random_error)} from "
                f"as many random items ({one.n_subjects:,} held out)."
            )
    if bank.error is not None and bank.stronger_error is None:
        lines.append("The error on stronger subjects was not measured.")
    return [*lines, *_doubts_of_intervals(bank)]


def _doubts_of_intervals(bank: ItemBank) -> list[str]:
    n_held_out = bank._holdout.similar.n_subjects
    if n_held_out >= TRUSTED_FROM:
        return []
    return [
        f"Only {count(n_held_out, 'subject')} could be held out, so the bank's errors are "
        f"rough. They settle from about {TRUSTED_FROM} subjects that ran nearly every item."
    ]


def check_scales(bank: Benchmark, matrix: ResponseMatrix) -> None:
    """Results that are all on the bounds look like passes and failures, and fit any scale."""
    present = set(benchmark_names(matrix.items.index))

    def check(own: Benchmark) -> None:
        given = matrix.benchmark.benchmarks.get(own.name, matrix.benchmark)
        if given.scale not in (PASS_OR_FAIL, own.scale, bank.scale):
            raise IrtError(
                f"The bank is of {own.scale}, and these results are {given.scale}. Build them as "
                "the bank's matrix was built."
            )
        if own.scale.raw.lower_is_better and given.records_direction:
            check_direction([own.scale, given.scale])
        if not own.scale.is_unit and own.scale not in (given.scale, given.scale.raw):
            raise IrtError(
                f"The bank is of {own.scale}, and these results are {given.scale}. Build them on "
                f"the bank's scale, with {option('min_score')} and {option('max_score')}."
            )

    each_benchmark(
        {
            name: one
            for name, one in bank.benchmarks.items()
            if name in present or not bank.is_suite
        },
        check,
    )


def scores_table(bank: ItemBank, matrix: ResponseMatrix) -> Table:
    scale, n_benchmarks = bank.benchmark.scale, len(bank.benchmark.benchmarks)
    shown = [
        columns.subject(display_names(matrix.subjects)),
        columns.figure("accuracy", scale.words.subject_mean, share_of(scale)),
        columns.interval("accuracy", share_of(scale)),
        columns.figure("rank", "rank", WHOLE),
        RANKS,
        columns.figure("ability", "ability"),
        columns.figure("se", "se"),
        columns.figure("n_items", "items", WHOLE),
    ]
    shares = np.bincount(benchmark_codes(bank.items, bank.benchmark), bank._calibration.weights)
    mean = (
        f", as the {'weighted ' * bool(np.ptp(shares) > 1e-9)}mean over {n_benchmarks:,} benchmarks"
    )
    note = (
        f"{scale.words.subject_mean.capitalize()} is predicted for all {len(bank.items):,} items"
        f"{mean * (n_benchmarks > 1)}. Ranks are among the {len(bank.subjects):,} reference "
        "subjects."
    )
    scores = bank.score(matrix)
    if scores["caution"].ne("").any():
        shown.append(columns.words("caution"))
    return Table("Scores", scores, shown, notes=[note, *_doubts_of_intervals(bank)])
