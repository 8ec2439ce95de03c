"""A ranking, and its tables."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from irt.data import scales
from irt.data.benchmark import Benchmark
from irt.data.columns.naming import display_names
from irt.data.columns.ordering import ordered
from irt.data.response_matrix import ResponseMatrix
from irt.io.labels import text_of
from irt.models.fitted import Fit, shown_estimates
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import DECIMAL, PERCENT, RANKS, WHOLE, Unit, share_of
from irt.subjects.labels import CORRECTED
from irt.subjects.metrics import metric_name, scale_of_metric
from irt.subjects.ranking import suites
from irt.subjects.ranking.uneven import BY_ABILITY, as_ordered_by
from irt.text.phrases import listing, percent

UNCHECKED = (
    "An interval spans all that the unchecked responses could be, since none like them has a "
    "label. To narrow it, label a random sample of both passes and failures."
)
CHOSE_ITEMS = (
    "A figure marked ‡ is biased, since the items were selected by that subject's results. Compare "
    "such subjects on the whole benchmark."
)
PARTIAL = "A figure marked † lacks items or trials that others have, so it is not like for like."


@dataclass(frozen=True, eq=False)
class Ranking:
    """`frame` is as `rank` gives it. `weights` are those that the overall figure has."""

    matrix: ResponseMatrix
    frame: pd.DataFrame
    metric: str
    fit: Fit | None
    weights: "pd.Series[float]"
    by: str | None = None
    against: str | None = None
    slices: dict[str, Benchmark] = field(default_factory=dict)  # the facts of each

    @cached_property
    def names(self) -> dict[str, str]:
        return display_names(self.matrix.subjects)

    @property
    def order(self) -> "pd.Index[str]":
        """Best first. With slices, by the mean over all of their items."""
        return overall_order(self.frame, self.metric) if self.by else self.frame.index

    @cached_property
    def findings(self) -> tuple[str, ...]:
        if self.by is not None or "predicted" not in self.frame:
            return ()
        counted = list(self.weights.index[self.weights > 0])
        return (*suites.agreement(self.frame, counted), *suites.unusual(self.fit, self.names))

    def to_frame(self) -> pd.DataFrame:
        frame, scale = (
            self.frame.copy(deep=False),
            scale_of_metric(self.matrix.benchmark, self.metric),
        )
        frame.attrs |= {"metric": self.metric, "by": self.by, "against": self.against}
        frame.attrs |= {"scale": scales.to_json(scale), "names": self.names}
        frame.attrs |= {"findings": self.findings} if self.findings else {}
        return frame

    def tables(self) -> list[Table]:
        """One for each slice, with the notes under the last."""
        tables = []
        for label, facts in (self.slices or {"": self.matrix.benchmark}).items():
            rows = self.frame[self.frame[self.by] == label] if self.by else self.frame
            rows, metric = as_ordered_by(rows, self.metric)
            lead = [f"{self.by} {label}"] if self.by else [BY_ABILITY] * (metric != self.metric)
            tables.append(Table("Ranking", rows, self._columns(rows, facts, metric), lead))
        return [*tables[:-1], replace(tables[-1], notes=self._notes())]

    def _columns(self, rows: pd.DataFrame, facts: Benchmark, metric: str) -> list[Column]:
        scale = scale_of_metric(facts, metric)
        is_of_suite = facts.is_suite and metric != "ability"
        unit = DECIMAL if metric == "ability" else share_of(scale)
        label = "overall" if is_of_suite else metric_name(metric, scale)
        found = [
            columns.figure("rank", "#", WHOLE),
            columns.subject(self.names),
            self._main_figure(metric, label, unit, facts)._replace(kind="number main"),
            columns.interval(metric, unit),
            RANKS,
        ]
        for name, own in facts.benchmarks.items() if is_of_suite else ():
            figure = _marked(name, name, share_of(scale_of_metric(own, metric)), [name])
            found.append(figure._replace(is_users_label=True))
        if "uncorrected" in rows:
            found += _of_grader(scale)
            if self.frame["unchecked"].any():
                found.append(columns.figure("unchecked", "unchecked", PERCENT))
        elif self.fit and metric != "ability":
            ability = shown_estimates(self.fit.subjects)
            found.append(Column("ability", "ability", lambda row: ability[row["subject"]]))
        elif metric == "ability" and "accuracy" in rows:
            found.append(
                columns.figure("accuracy", facts.scale.words.subject_mean, share_of(facts.scale))
            )
        if not is_of_suite and "uncorrected" not in rows:
            found.append(
                columns.figure("coverage", "coverage", Unit(lambda v: percent(v, int(v < 1))))
            )
        if self.against:
            is_date = ordered(rows[self.against]).dtype.kind == "M"
            cost = columns.figure(self.against, self.against, Unit(text_of if is_date else _amount))
            found += [cost._replace(is_users_label=True), columns.mark("on_frontier", "frontier")]
            if (self.frame["against_coverage"] < 1).any():
                found.append(columns.figure("against_coverage", "known for", PERCENT))
        return found

    def _main_figure(self, metric: str, label: str, unit: Unit, facts: Benchmark) -> Column:
        if metric == "ability" and self.fit:  # One on the prior is shown as its bound.
            ability = shown_estimates(self.fit.subjects)
            return Column(metric, label, lambda row: marks_of(row) + ability[row["subject"]])
        return _marked(metric, label, unit, facts.benchmarks)

    def _notes(self) -> list[str]:
        facts, frame, weights = self.matrix.benchmark, self.frame, self.weights
        notes = ['Intervals are 95%. "ranks" are those that the data cannot rule out.']
        is_by_mean = as_ordered_by(frame, self.metric)[1] != "ability"
        if is_by_mean and "n_groups" in frame:
            notes.append(_of_groups(frame["n_groups"]))
        if is_by_mean and frame.filter(regex="(^| )partial$").eq(True).any(axis=None):
            notes.append(PARTIAL)
        if "chose_items" in frame:
            notes.append(CHOSE_ITEMS)
        if facts.scale.raw.lower_is_better and self.metric != "ability":
            notes.append(f"The responses are {facts.scale}.")
        if "predicted" in frame:
            how = "alike" if weights[weights > 0].nunique() == 1 else "as weighted"
            apart = f", and {listing(weights.index[weights == 0])} not at all" * (not weights.all())
            notes.append(f"Benchmarks count {how}{apart}.")
            notes += ["A figure marked * is wholly or partly predicted."] * any(
                frame["predicted"].dropna()
            )
        if "uncorrected" in frame:
            errors = (
                "are its mean error each way"
                if facts.scale.has_scores
                else "are shares of all responses"
            )
            notes.append(f"{CORRECTED} The grader's faults {errors}.")
            if frame["unchecked"].any():
                notes.append(UNCHECKED)
        if self.against:
            notes.append(f"On the frontier, nothing is better at the same {self.against} or below.")
        return [" ".join(notes), *self.findings]


def overall_order(frame: pd.DataFrame, metric: str) -> "pd.Index[str]":
    sums = (
        frame[["n_items"]]
        .assign(total=frame[metric] * frame["n_items"])
        .dropna()
        .groupby(level=0, sort=False)
        .sum()
    )
    means = (sums["total"] / sums["n_items"]).reindex(frame.index.unique())
    return means.sort_values(ascending=False, kind="stable").index


def _of_groups(n_groups: "pd.Series[int]") -> str:
    fewest = int(n_groups[n_groups > 0].min()) if n_groups.any() else 0
    if n_groups.max() == 1:
        return "Each interval is of one group, and allows for other items of that group alone."
    number = f"{fewest:,}" if fewest == n_groups.max() else f"{fewest:,} to {n_groups.max():,}"
    return f"Intervals allow for other groups of items, judging by {number}."


def _of_grader(scale: scales.Scale) -> list[Column]:
    error = Unit(scale.shown_gap) if scale.has_scores else PERCENT
    up, down = ("too kind", "too harsh") if scale.has_scores else ("false passes", "false failures")
    return [
        columns.figure("uncorrected", "uncorrected", share_of(scale)),
        columns.figure("n_labels", "labels", WHOLE),
        *[columns.figure("agreement", "agreement", PERCENT)] * (not scale.has_scores),
        columns.figure("false_passes", up, error),
        columns.figure("false_failures", down, error),
    ]


def marks_of(row: Row, is_predicted: bool = False, is_partial: bool = False) -> str:
    """What stands before a figure that cannot be taken at face value."""
    bias = "‡" if row.get("chose_items") is True else ""
    if is_predicted:
        return f"{bias}*"
    return f"{bias}†" if is_partial else bias


def _marked(name: str, label: str, unit: Unit, benchmarks: Collection[str]) -> Column:
    """A figure, which is predicted if any of these benchmarks is."""

    def text(row: Row) -> str:
        predicted = row["predicted"] if isinstance(row.get("predicted"), list) else []
        is_predicted = row[name] == row[name] and any(one in benchmarks for one in predicted)
        is_partial = row.get("partial") is True and name not in benchmarks
        return marks_of(row, is_predicted, is_partial) + unit.shown(row[name])

    return Column(name, label, text)


def _amount(value: float) -> str:
    """A user's own number, to three digits or more."""
    return format(value, ",.0f" if abs(value) >= 1000 else ".3g")
