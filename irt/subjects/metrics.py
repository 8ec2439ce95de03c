"""The metrics. Each gives a value for each subject and item, and a subject's figure is their mean.

A cell is one subject on one item, and holds one or more trials. A metric turns each cell's trials
into one value from 0 to 1. Intervals, ranks and comparisons are then the same for every metric.

Subjects and items are known by their codes, which are their positions in the matrix. A group is a
set of related items, such as the variations of one scenario.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from irt.arrays import Array, Bools, Floats, Ints, ratio, sum_by
from irt.data import ResponseMatrix, cells_of
from irt.data.benchmark import Benchmark
from irt.data.cells import starts_cell
from irt.data.columns import COMPILE_ERROR, GROUP, GROUP_SIZE
from irt.data.scales import PASS_OR_FAIL, Scale
from irt.data.storage.trials import made_from_counts
from irt.errors import IrtError, notify, option
from irt.io.ids import codes_of
from irt.models.design import group_codes
from irt.text.phrases import count, listing, quoted

_OF_TRIALS = re.compile(r"pass(?P<sign>[@^])(?P<k>[1-9][0-9]{0,8})")  # such as pass@5 or pass^3


@dataclass(frozen=True, eq=False)
class Values:
    """A metric's values on one benchmark, ordered by subject, as arrays of one length.

    Attributes:
        subject: The code of the value's subject, below `n_subjects`.
        item: The code of its item. Under `group_accuracy`, a whole group counts as one item.
        group: The code of the item's group of related items. Where there are no groups, this is
            the very same array as `item`.
        value: The value itself.
        n_subjects: How many subjects the matrix has.
        is_binary: Whether the values come from passes and failures, and not from scores.
    """

    subject: Ints
    item: Ints
    group: Ints
    value: Array
    n_subjects: int
    is_binary: bool = True

    @property
    def has_groups(self) -> bool:
        return self.group is not self.item

    @property
    def means(self) -> Floats:
        """Each subject's mean value, which is its figure on this benchmark; NaN if it has none."""
        totals = sum_by(self.subject, self.n_subjects, self.value)
        return ratio(totals, sum_by(self.subject, self.n_subjects))

    def take(self, keep: Bools | Ints) -> Self:
        """Keep the values that are marked, or at these positions."""
        item = self.item[keep]
        group = self.group[keep] if self.has_groups else item
        return replace(
            self, subject=self.subject[keep], item=item, group=group, value=self.value[keep]
        )

    def of_subject(self, subject: int) -> Self:
        """Keep one subject's values."""
        start, stop = np.searchsorted(self.subject, [subject, subject + 1])
        return self.take(np.arange(start, stop))


class Need(NamedTuple):
    """A column that a metric cannot do without, and what to tell a user who lacks it."""

    table: Literal["items", "responses"]
    column: str
    advice: str


@dataclass(frozen=True)
class Metric:
    """A way to turn responses into values.

    Attributes:
        values: Works out the values on one benchmark. A cell that has none gets NaN.
        lack: What such a cell lacks, for the notice "... leaves out 3 cells with <lack>".
        need: The column that the matrix must have, if any.
        n_trials: How many trials of an item it needs.
        counts_passes: Whether it has a meaning only for passes and failures.
        is_on_benchmark_scale: Whether its figures are shown in the benchmark's own units, such as
            1 to 10. Otherwise they are shown as percentages.
    """

    values: Callable[[ResponseMatrix], Values]
    lack: str = "no value"
    need: Need | None = None
    n_trials: int = 1
    counts_passes: bool = False
    is_on_benchmark_scale: bool = False


def _accuracy(benchmark: ResponseMatrix) -> Values:
    """Give each cell the mean of its trials."""
    cells = cells_of(benchmark)
    return _by_cell(benchmark, cells.means, cells.is_binary)


def _score(benchmark: ResponseMatrix) -> Values:
    """Give each cell the mean of its trials' partial credit, such as the share of tests passed."""
    column = benchmark.benchmark.scale.score_column
    if column == "response":  # The responses are themselves scores.
        return _accuracy(benchmark)
    scores = benchmark.responses.get(column, pd.Series(np.nan, benchmark.responses.index))
    is_binary = bool(scores.dropna().isin((0, 1)).all())
    return _by_cell(benchmark, _mean_by_cell(benchmark, scores), is_binary)


def _compiled(benchmark: ResponseMatrix) -> Values:
    """Give each cell the share of its programs that compiled, of those that have a status."""
    status = benchmark.responses.get("status", pd.Series(np.nan, benchmark.responses.index))
    compiled = (status != COMPILE_ERROR).astype(float).where(status.notna())
    return _by_cell(benchmark, _mean_by_cell(benchmark, compiled), is_binary=True)


def _pass_at_k(benchmark: ResponseMatrix, k: int) -> Values:
    """Give each cell the chance that any of k trials passes: 1 - C(n - c, k) / C(n, k).

    The cell has n trials, of which c pass. This is the unbiased estimate of Chen and others (2021).
    C is the binomial coefficient, and the value is NaN if n < k.
    """
    cells = cells_of(benchmark)
    n_failed = cells.trials - cells.successes.astype(float)
    return _by_cell(benchmark, 1 - all_of_k(n_failed, cells.trials, k), cells.is_binary)


def _pass_all_k(benchmark: ResponseMatrix, k: int) -> Values:
    """Give each cell the chance that all of k trials pass: C(c, k) / C(n, k).

    The cell has n trials, of which c pass. The value is NaN if n < k.
    """
    cells = cells_of(benchmark)
    n_passed = cells.successes.astype(float)
    return _by_cell(benchmark, all_of_k(n_passed, cells.trials, k), cells.is_binary)


def _group_accuracy(benchmark: ResponseMatrix) -> Values:
    """Give each subject and group the chance that all of the group's items pass in one run.

    With y_it the response to item i in trial t, and each trial a run, it is

        mean_t prod_i y_it

    The mean is over the runs that have every item of the group. Trials made from counts, such as
    "3 of 5 passed", belong to no run. There it is the product of the items' rates,

        prod_i mean_t y_it

    which is unbiased if the items' trials are independent. The first form needs no such
    assumption, so it is used wherever runs are known. With one trial the two are equal.
    """
    responses = benchmark.responses
    groups = group_codes(benchmark.items)
    item = codes_of(responses["item"])
    table = responses[["trial", "response"]].assign(
        subject=codes_of(responses["subject"]), group=groups[item], item=item
    )
    is_counted = made_from_counts(responses)
    if is_counted.any():
        table = _with_rates_as_one_run(table, is_counted)

    runs = table.groupby(["subject", GROUP, "trial"])["response"].agg(["prod", "size"])
    sizes = _group_sizes(benchmark.items, groups)
    is_whole = runs["size"] == sizes[runs.index.get_level_values(GROUP)]
    if not is_whole.all():
        notify(
            f"group_accuracy leaves out {count((~is_whole).sum(), 'attempt')} at a group with an "
            "unobserved item."
        )

    means = runs.loc[is_whole, "prod"].groupby(["subject", GROUP]).mean()
    subject = means.index.get_level_values("subject").to_numpy()
    group = means.index.get_level_values(GROUP).to_numpy()
    return Values(subject, group, group, means.to_numpy(), len(benchmark.subjects))


# Beside these, `metric_named` makes pass@K and pass^K for any K.
METRICS = {
    "accuracy": Metric(_accuracy, is_on_benchmark_scale=True),
    "group_accuracy": Metric(
        _group_accuracy,
        need=Need("items", GROUP, f"Add a group column with {option('items')}."),
        counts_passes=True,
    ),
    "score": Metric(
        _score,
        lack="no score",
        need=Need(
            "responses", "score", "These results give only passes and failures; use accuracy."
        ),
        is_on_benchmark_scale=True,
    ),
    "compiled": Metric(
        _compiled,
        lack="no status",
        need=Need("responses", "status", "These results do not say what compiled; use accuracy."),
    ),
}


def is_metric(name: object) -> bool:
    """Say whether `metric_named` knows this name."""
    return name in METRICS or _OF_TRIALS.fullmatch(str(name)) is not None


def metric_named(name: str) -> Metric:
    """Return the metric that a user names, or raise an error that lists the choices."""
    if name in METRICS:
        return METRICS[name]
    if name == "ability":
        raise IrtError(
            "Ability is not a mean over items, so it cannot be compared item by item. Use accuracy."
        )
    match = _OF_TRIALS.fullmatch(name)
    if match is None:
        first, *others = METRICS
        choices = listing([first, "ability", *others, "pass@K", "pass^K"], most=20, last="or")
        raise IrtError(f"There is no metric {quoted(name)}. Choose {choices}.")
    k = int(match["k"])
    values = _pass_at_k if match["sign"] == "@" else _pass_all_k
    return Metric(
        partial(values, k=k), lack=f"fewer than {k} trials", n_trials=k, counts_passes=True
    )


def check_metric(matrix: ResponseMatrix, name: str) -> None:
    """Raise an error that says why, if the metric cannot be worked out on this matrix."""
    metric = metric_named(name)
    scale = matrix.benchmark.scale
    if metric.counts_passes and scale.has_scores:
        raise IrtError(
            f"{name} counts passes, so it has no meaning for {scale}. Leave the metric out, or "
            f"build with {option('threshold')}."
        )
    if metric.need:
        table, column, advice = metric.need
        stored_as = scale.score_column if column == "score" else column
        if stored_as not in getattr(matrix, table):
            raise IrtError(f"The metric {name} needs a {column} for the {table}. {advice}")
    if metric.n_trials > 1:
        most_trials = cells_of(matrix).trials.max()
        if metric.n_trials > most_trials:
            raise IrtError(
                f"{name} needs {metric.n_trials} trials of an item, and the most here is "
                f"{most_trials}."
            )


def values_of(benchmark: ResponseMatrix, name: str) -> Values:
    """Work out a metric on one benchmark, and leave out the cells that have no value."""
    metric = metric_named(name)
    values = metric.values(benchmark)
    is_missing = np.isnan(values.value)
    if not is_missing.any():
        return values
    subjects = benchmark.subjects.index[np.unique(values.subject[is_missing])]
    notify(
        f"{name} leaves out {count(is_missing.sum(), 'cell')} with {metric.lack}, of "
        f"{listing(subjects, 3)}."
    )
    return values.take(~is_missing)


def scale_of_metric(facts: Benchmark, name: str) -> Scale:
    """Return the scale in which a metric's figures are shown."""
    if name in METRICS and METRICS[name].is_on_benchmark_scale:
        return facts.scale
    return PASS_OR_FAIL


def metric_name(name: str, scale: Scale) -> str:
    """Return what people call a metric. On a scale of scores, accuracy is the "mean score"."""
    return scale.words.subject_mean if name == "accuracy" else name


def all_of_k(n_marked: Floats, n_trials: Ints, k: int) -> Floats:
    """Return C(c, k) / C(n, k), the chance that k of n trials are all among c marked ones.

    The k are drawn without replacement. It is NaN where there are fewer than k trials.
    """
    probability = np.ones(len(n_trials))
    for n_drawn in range(k):
        marked_left = np.maximum(n_marked - n_drawn, 0)
        trials_left = np.maximum(n_trials - float(n_drawn), 0)
        probability *= ratio(marked_left, trials_left)
    return probability


def cell_of_response(matrix: ResponseMatrix) -> Ints:
    """Return, for each row of the responses, the position of its cell in `cells_of(matrix)`."""
    subject = codes_of(matrix.responses["subject"])
    item = codes_of(matrix.responses["item"])
    return np.cumsum(starts_cell(subject, item)) - 1


def _by_cell(benchmark: ResponseMatrix, value: Array, is_binary: bool) -> Values:
    """Make `Values` from one value for each of the benchmark's cells."""
    cells = cells_of(benchmark)
    group = cells.item
    if GROUP in benchmark.items:
        group = group_codes(benchmark.items).astype(np.int32)[cells.item]
    return Values(cells.subject, cells.item, group, value, cells.shape[0], is_binary)


def _mean_by_cell(benchmark: ResponseMatrix, by_response: "pd.Series[float]") -> Floats:
    """Average a number for each response over each cell's trials, passing over NaN."""
    is_known = by_response.notna().to_numpy()
    cell = cell_of_response(benchmark)[is_known]
    n_cells = len(cells_of(benchmark))
    totals = sum_by(cell, n_cells, by_response.to_numpy(float, na_value=np.nan)[is_known])
    return ratio(totals, sum_by(cell, n_cells))


def _with_rates_as_one_run(table: pd.DataFrame, is_counted: Bools) -> pd.DataFrame:
    """Where a subject has counts in a group, put one row for each item, holding its rate."""
    by_group = table.assign(is_counted=is_counted).groupby(["subject", GROUP])
    has_counts = by_group["is_counted"].transform("any")
    rates = table[has_counts].groupby(["subject", GROUP, "item"])["response"].mean()
    return pd.concat([table[~has_counts], rates.reset_index().assign(trial=1)])


def _group_sizes(items: pd.DataFrame, groups: Ints) -> Ints:
    """Count each group's items, including those that the matrix is known to lack."""
    sizes = np.bincount(groups)
    if GROUP_SIZE in items:
        stated = pd.to_numeric(items[GROUP_SIZE], errors="coerce").fillna(0)
        np.maximum.at(sizes, groups, stated.to_numpy(int))
    return sizes
