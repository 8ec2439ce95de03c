"""The metrics. Each gives one value for each subject and item; a subject's figure is their mean."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from irt.arrays import Array, Bools, Floats, Ints, ratio, sum_by
from irt.data import ResponseMatrix, cells_of
from irt.data.benchmark import Benchmark
from irt.data.columns import COMPILE_ERROR, GROUP, GROUP_SIZE
from irt.data.scales import PASS_OR_FAIL, Scale
from irt.data.storage.cells import starts_cell
from irt.data.storage.trials import made_from_counts
from irt.errors import IrtError, notify, option
from irt.io.labels import codes_of
from irt.models.design import group_codes
from irt.text.phrases import count, listing, quoted

_OF_TRIALS = ("pass@", "pass^")
_NEEDS = {
    "group_accuracy": ("items", GROUP, f"Add a group column with {option('items')}."),
    "score": ("responses", "score", "These results give only passes and failures; use accuracy."),
    "compiled": ("responses", "status", "These results do not say what compiled; use accuracy."),
}


@dataclass(frozen=True, eq=False)
class Values:
    """A metric's values, ordered by subject. `group` codes the groups.

    Under `group_accuracy` a value belongs to a whole group, and `item` repeats `group`.
    """

    subject: Ints
    item: Ints
    group: Ints
    value: Array
    n_subjects: int
    is_binary: bool = True  # whether they are means of passes and failures

    def take(self, keep: Bools | Ints) -> Self:
        item = self.item[keep]
        group = item if self.group is self.item else self.group[keep]
        return replace(
            self, subject=self.subject[keep], item=item, group=group, value=self.value[keep]
        )

    def of_subject(self, subject: int) -> Self:
        return self.take(np.arange(*np.searchsorted(self.subject, [subject, subject + 1])))

    @property
    def means(self) -> Floats:
        totals = sum_by(self.subject, self.n_subjects, self.value)
        return ratio(totals, sum_by(self.subject, self.n_subjects))


def is_metric(name: object) -> bool:
    return name in ("accuracy", *_NEEDS) or str(name).startswith(_OF_TRIALS)


def scale_of_metric(facts: Benchmark, metric: str) -> Scale:
    return facts.scale if metric in ("accuracy", "score") else PASS_OR_FAIL


def metric_name(metric: str, scale: Scale) -> str:
    """For people."""
    return scale.words.subject_mean if metric == "accuracy" else metric


def check_metric(matrix: ResponseMatrix, metric: str) -> None:
    scale, match = matrix.benchmark.scale, re.fullmatch(r"pass[@^]([1-9][0-9]{0,8})", metric)
    if metric == "ability":
        raise IrtError(
            "Ability is not a mean over items, so it cannot be compared item by item. Use accuracy."
        )
    if not (match or metric in ("accuracy", *_NEEDS)):
        choices = listing(["accuracy", "ability", *_NEEDS, "pass@K", "pass^K"], last="or")
        raise IrtError(f"There is no metric {quoted(metric)}. Choose {choices}.")
    if ("pass@K" if match else metric) not in scale.metrics:
        raise IrtError(
            f"{metric} counts passes, so it has no meaning for {scale}. Leave the metric out, or "
            f"build with {option('threshold')}."
        )
    if metric in _NEEDS:
        table, column, fix = _NEEDS[metric]
        if (scale.score_column if metric == "score" else column) not in getattr(matrix, table):
            raise IrtError(f"The metric {metric} needs a {column} for the {table}. {fix}")
    if match and int(match[1]) > (most := cells_of(matrix).trials.max()):
        raise IrtError(f"{metric} needs {match[1]} trials of an item, and the most here is {most}.")


def values_of(matrix: ResponseMatrix, metric: str) -> Values:
    if metric == "group_accuracy":
        return _group_accuracy(matrix)
    cells, groups = cells_of(matrix), group_codes(matrix.items)
    if metric == "accuracy" or (
        metric == "score" and matrix.benchmark.scale.score_column == "response"
    ):
        value = cells.means
    elif metric.startswith("pass@"):
        value = 1 - all_of_k(
            cells.trials - cells.successes.astype(float), cells.trials, int(metric[5:])
        )
    elif metric.startswith("pass^"):
        value = all_of_k(cells.successes.astype(float), cells.trials, int(metric[5:]))
    else:
        value = _cell_means(matrix, metric)
    group = groups.astype(np.int32)[cells.item] if GROUP in matrix.items else cells.item
    is_binary = cells.is_binary or metric == "compiled"
    if metric == "score" and "score" in matrix.responses:
        is_binary = bool(matrix.responses["score"].dropna().isin((0, 1)).all())
    values = Values(cells.subject, cells.item, group, value, cells.shape[0], is_binary)
    if metric == "accuracy" or not (is_missing := np.isnan(value)).any():
        return values
    lack = f"no {_NEEDS[metric][1]}" if metric in _NEEDS else f"fewer than {metric[5:]} trials"
    subjects = matrix.subjects.index[np.unique(cells.subject[is_missing])]
    notify(
        f"{metric} leaves out {count(is_missing.sum(), 'cell')} with {lack}, of "
        f"{listing(subjects, 3)}."
    )
    return values.take(~is_missing)


def all_of_k(count: Floats, trials: Ints, k: int) -> Floats:
    """C(c, k) / C(n, k): that k of n trials are all among some c. NaN for fewer than k trials."""
    probability = np.ones(len(trials))
    for drawn in range(k):
        probability *= ratio(np.maximum(count - drawn, 0), np.maximum(trials - float(drawn), 0))
    return probability


def cell_of_response(matrix: ResponseMatrix) -> Ints:
    responses = matrix.responses
    return np.cumsum(starts_cell(codes_of(responses["subject"]), codes_of(responses["item"]))) - 1


def _cell_means(matrix: ResponseMatrix, metric: str) -> Floats:
    column = matrix.responses.get(_NEEDS[metric][1], pd.Series(np.nan, matrix.responses.index))
    is_known = column.notna().to_numpy()
    value = column if metric == "score" else column != COMPILE_ERROR
    cell, n_cells = cell_of_response(matrix)[is_known], len(cells_of(matrix))
    return ratio(sum_by(cell, n_cells, value.to_numpy(float)[is_known]), sum_by(cell, n_cells))


def _group_accuracy(matrix: ResponseMatrix) -> Values:
    """The chance that a subject passes every item of a group in one run.

    Where each trial is a run, it is the share of the runs in which all of the items pass:

        mean_t prod_i y_it

    Trials made from counts belong to no run. There it is the product of the items' rates,

        prod_i mean_t y_it

    which is unbiased if the items' trials are independent. The first form needs no such
    assumption, so it is used wherever runs are known. With one trial the two are equal.
    """
    responses = matrix.responses
    groups = group_codes(matrix.items)
    item = codes_of(responses["item"])
    table = responses[["trial", "response"]].assign(
        subject=codes_of(responses["subject"]), group=groups[item], item=item
    )
    if (is_counted := made_from_counts(responses)).any():
        table = _with_rates_as_one_run(table, is_counted)
    runs = table.groupby(["subject", GROUP, "trial"])["response"].agg(["prod", "size"])
    sizes = _group_sizes(matrix.items, groups)
    is_whole = runs["size"] == sizes[runs.index.get_level_values(GROUP)]
    if not is_whole.all():
        notify(
            f"group_accuracy leaves out {count((~is_whole).sum(), 'attempt')} at a group with an "
            "unobserved item."
        )
    means = runs.loc[is_whole, "prod"].groupby(["subject", GROUP]).mean()
    subject = means.index.get_level_values("subject").to_numpy()
    group = means.index.get_level_values(GROUP).to_numpy()
    return Values(subject, group, group, means.to_numpy(), len(matrix.subjects))


def _with_rates_as_one_run(table: pd.DataFrame, is_counted: Bools) -> pd.DataFrame:
    """Where a subject has counts in a group, put one row for each item, holding its rate."""
    by_group = table.assign(is_counted=is_counted).groupby(["subject", GROUP])
    has_counts = by_group["is_counted"].transform("any")
    rates = table[has_counts].groupby(["subject", GROUP, "item"])["response"].mean()
    return pd.concat([table[~has_counts], rates.reset_index().assign(trial=1)])


def _group_sizes(items: pd.DataFrame, groups: Ints) -> Ints:
    """How many items each group has, counting those that the matrix is known to lack."""
    sizes = np.bincount(groups)
    if GROUP_SIZE in items:
        stated = pd.to_numeric(items[GROUP_SIZE], errors="coerce").fillna(0)
        np.maximum.at(sizes, groups, stated.to_numpy(int))
    return sizes
