"""A release gate: is the candidate worse than the baseline?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from irt.analysis.metrics import Values, check_metric, metric_name, scale_of_metric, values_of
from irt.analysis.slices import slices
from irt.arrays import positions
from irt.errors import IrtError, notify, option, without_notices
from irt.interface import public
from irt.io.labels import text_of
from irt.matrix import ResponseMatrix, cells_of
from irt.matrix.columns import BENCHMARK
from irt.matrix.columns.naming import display_names
from irt.matrix.scale import PASS_OR_FAIL, Scale
from irt.matrix.suites import Weights, benchmarks_of, checked_weights
from irt.models.design import ENOUGH_GROUPS
from irt.stats.multiplicity import ALPHA, holm
from irt.stats.paired import Changes, paired_difference
from irt.stats.power import VarianceComponents
from irt.text import markdown, notebook
from irt.text.phrases import count, listing, quoted

OVERALL = "overall"
_LARGE_MOVE = 0.25 - 1e-9  # of the scale


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result of `compare`.

    Attributes:
        table: A row for the whole and for each slice. `verdict` is `ok`, `regression` or
            `inconclusive` under a gate, and otherwise `better`, `worse` or `within noise`.
            `detectable` is the smallest true drop that would be found four times in five. On
            scores its figures are shares of the `scale`, and `newly_failed` and `newly_solved` list
            the items that moved by a quarter of it.
        failures: Why the gate failed, a sentence each.
        caveats: What limits the verdicts, a sentence each.

    >>> irt.compare(irt.simulate(10, 400), "sim-9", "sim-6").table["verdict"].item()
    'better'
    """

    baseline: str
    candidate: str
    metric: str
    max_drop: float | None
    table: pd.DataFrame
    failures: tuple[str, ...]
    caveats: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    _scales: tuple[Scale, ...] = ()

    @property
    def scale(self) -> Scale:
        return self._scales[0] if self._scales else PASS_OR_FAIL

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def conclusion(self) -> str:
        if self.max_drop is None:
            total = self.table.iloc[0]
            change = self.scale.shown_change(total.difference) + " points" * (
                not self.scale.has_scores
            )
            outcome = f"Overall, the difference is {change}: {total.verdict}."
        elif self.failures:
            outcome = " ".join(["Failed.", *self.failures])
        else:
            limit = f"{100 * self.max_drop:g} points"
            if self.scale.has_scores:
                limit = (
                    f"{self.scale.shown_gap(self.max_drop)} ({100 * self.max_drop:g}% of the scale)"
                )
            outcome = (
                f"Passed: no {'rise' if self.scale.lower_is_better else 'drop'} is both over "
                f"{limit} and beyond noise."
            )
        direction = ["Lower is better."] * self.scale.lower_is_better
        return " ".join([outcome, *direction, *self.caveats, *_reach(self)])

    def to_markdown(self) -> str:
        """A summary for a pull request."""
        header = [
            str(self.table.index.name),
            "Baseline",
            "Candidate",
            "Difference (95% interval)",
            *item_headings(self.scale).values(),
            "Verdict",
        ]
        rows = [
            [label, before, after, f"{change} ({interval})", len(failed), len(solved), verdict]
            for (label, before, after, change, interval, verdict), failed, solved in zip(
                shown_rows(self),
                self.table["newly_failed"],
                self.table["newly_solved"],
                strict=True,
            )
        ]
        title = f"{self.candidate} against {self.baseline}: {metric_name(self.metric, self.scale)}"
        parts = [
            f"### {markdown.escape(title)}",
            markdown.escape(self.conclusion),
            markdown.table(header, rows),
        ]
        for name, heading in item_headings(self.scale).items():
            if items := self.table[name].iloc[0]:
                parts.append(f"**{heading}:** {markdown.escape(listing(items, 20))}")
        return "\n\n".join(parts) + "\n"

    def _repr_html_(self) -> str:
        counts = {name: self.table[name].map(len) for name in ("newly_failed", "newly_solved")}
        title = f"{self.candidate} against {self.baseline}: {metric_name(self.metric, self.scale)}"
        return notebook.summary(
            title, [self.conclusion, *self.notices], self.table.assign(**counts)
        )

    def __repr__(self) -> str:
        return f"<Comparison of {self.candidate} against {self.baseline}. {self.conclusion}>"


@public
def compare(
    matrix: ResponseMatrix,
    baseline: str,
    candidate: str,
    *,
    metric: str = "accuracy",
    by: str | None = None,
    max_drop: float | None = None,
    fail_inconclusive: bool = False,
    allow_missing: bool = False,
    weight: Weights = None,
) -> Comparison:
    """Compare two subjects, by id or name, on the items that both ran: overall and by `by`.

    With `max_drop`, a fraction, the comparison is a gate. It fails on a drop that is larger than
    that and that differs from zero beyond noise, allowing for the number of slices; and on items
    that only the baseline has. A suite is compared overall, with `weight` as for `rank`, and on
    each benchmark.

    >>> matrix = irt.simulate(10, 40)
    >>> irt.compare(matrix, "sim-9", "sim-6", max_drop=0.02).passed
    True
    """
    baseline, candidate = subject_pair(matrix, baseline, candidate)
    if max_drop is not None and not 0 <= max_drop < 1:
        raise IrtError(
            f"The largest drop is {max_drop:g}. Give a share of the scale, such as 0.02 for 2%."
        )
    if fail_inconclusive and max_drop is None:
        raise IrtError(f"Only a gate can be inconclusive. Give {option('max_drop')} too.")
    pair = matrix.where(subject=[baseline, candidate])
    check_metric(pair, metric)
    codes = pair.subjects.index.get_indexer(pd.Index([baseline, candidate]))
    weights = checked_weights(pair.benchmark, weight)
    rows = [(OVERALL, _compared(pair, metric, weights, *codes))]
    if not rows[0][1]["n_items"]:
        raise IrtError(
            f"{baseline} and {candidate} have no item with a value of {metric} in common."
        )
    columns = dict.fromkeys(filter(None, (BENCHMARK if pair.benchmark.is_suite else None, by)))
    parts = [one for column in columns for one in slices(pair, column, reserved=OVERALL)]
    if pair.benchmark.is_suite:  # One with no weight is no part of the gate.
        parts = [
            (label, part) for label, part in parts if weights[part.items[BENCHMARK].unique()].any()
        ]
    scales = [scale_of_metric(part, metric) for _, part in [(OVERALL, pair), *parts]]
    with without_notices():
        rows += [(label, _compared(part, metric, weights, *codes)) for label, part in parts]
    table = pd.DataFrame(
        [row for _, row in rows],
        pd.Index(
            [label for label, _ in rows], name=next(iter(columns)) if len(columns) == 1 else "slice"
        ),
    )
    if by in (*table, "verdict"):
        raise IrtError(f"The comparison has its own column {quoted(by)}. Rename the items' column.")
    tests = pd.concat([table.pop(name) for name in ("p", "least_p", "has_few_groups")], axis=1)
    noises = table.pop("noise")
    smallest = [one.detectable(max_drop or 0, len(table)) if one else np.nan for one in noises]
    # No more can be lost than the baseline has.
    table["detectable"] = np.where(table["baseline"] >= smallest, smallest, np.nan)
    is_sure = holm(tests["p"].to_numpy(), ALPHA)
    change, failures = table["difference"].to_numpy(), []
    if max_drop is None:
        table["verdict"] = np.where(
            is_sure, np.where(change < 0, "worse", "better"), "within noise"
        )
    else:
        is_over = change < -max_drop - 1e-12
        table["verdict"] = np.where(is_over, np.where(is_sure, "regression", "inconclusive"), "ok")
        for row in positions(is_over & (is_sure | fail_inconclusive)):
            scale = scales[row]
            noise = "beyond" if is_sure[row] else "though within"
            failures.append(
                f"{table.index[row]}: {metric_name(metric, scale)} "
                f"{'rises' if scale.lower_is_better else 'drops'} {scale.shown_gap(change[row])}, "
                f"{noise} noise."
            )
    table.loc[table["n_items"] == 0, "verdict"] = "no shared items"
    if n_missing := table["n_missing"].iloc[0]:
        unit = "group" if metric == "group_accuracy" else "item"
        lack = f"{candidate} lacks {count(n_missing, unit)} that {baseline} has"
        if max_drop is None or allow_missing:
            notify(f"{lack}. Only what both ran is compared.")
        else:
            failures.append(f"{lack}; finish the run, or allow missing items.")
    if any(scale.has_scores for scale in scales):
        for name, convert in (
            ("baseline", Scale.scores),
            ("candidate", Scale.scores),
            ("difference", Scale.changes),
        ):
            table[f"score_{name}"] = list(map(convert, scales, table[name]))
    caveats = (*_caveats(table, tests), *_lost_trials(pair, *codes))
    return Comparison(
        baseline,
        candidate,
        metric,
        max_drop,
        table,
        tuple(failures),
        caveats,
        _scales=tuple(scales),
    )


def subject_pair(matrix: ResponseMatrix, baseline: str, candidate: str) -> tuple[str, str]:
    """Their ids, given ids or names."""
    ids = {name: id_ for id_, name in display_names(matrix.subjects).items()}
    first, second = (ids.get(text_of(given), text_of(given)) for given in (baseline, candidate))
    if first == second:
        raise IrtError(
            f"The baseline and the candidate are both {quoted(first)}. Name two subjects."
        )
    return first, second


def _caveats(table: pd.DataFrame, tests: pd.DataFrame) -> Iterator[str]:
    is_open = table["verdict"].isin(["inconclusive", "within noise"])
    is_sure_alone = tests["p"] <= ALPHA
    for applies, caveat in (
        (
            (table["verdict"] == "inconclusive") & ~is_sure_alone,
            "Inconclusive, over the limit but within noise",
        ),
        (
            is_open & ~is_sure_alone & (table["lower"] * table["upper"] > 0),
            "The interval just excludes 0, but the test is a little stricter",
        ),
        (
            is_open & is_sure_alone,
            f"Beyond noise alone, but not under Holm's rule for {len(table):,} tests at once",
        ),
        (
            (table["n_items"] > 0) & ~is_sure_alone & (tests["least_p"] > ALPHA / len(table)),
            "Too small for even a total failure to be sure",
        ),
        (
            tests["has_few_groups"],
            f"Under {ENOUGH_GROUPS} groups, so they are taken as fixed and the items as the draws",
        ),
    ):
        if applies.any():
            yield f"{caveat}: {listing(table.index[applies])}."


def _compared(
    pair: ResponseMatrix, metric: str, weight: "pd.Series[float]", baseline: int, candidate: int
) -> dict[str, Any]:
    """Of a suite, over the benchmarks that both ran."""
    strata, weights, means, moved = [], [], [], []
    row: dict[str, Any] = dict.fromkeys(
        ("baseline", "candidate", "difference", "lower", "upper"), np.nan
    )
    row |= {
        "p": 1.0,
        "least_p": 1.0,
        "n_items": 0,
        "n_missing": 0,
        "has_few_groups": False,
        "noise": None,
    }
    for name, part in gated_parts(pair, weight).items():
        old, new, n_missing = paired_values(values_of(part, metric), baseline, candidate)
        moved.append(_moves(part, baseline, candidate))
        row["n_missing"] += n_missing
        if len(old.value):
            strata.append(changes_between(old, new))
            weights.append(weight.get(name, 1))
            means.append((old.value.mean(), new.value.mean()))
            row["n_items"] += len(moved[-1])
            row["has_few_groups"] |= old.has_few_groups
    if strata:
        row["baseline"], row["candidate"] = np.average(means, axis=0, weights=weights)
        row["noise"] = VarianceComponents.of(strata, np.array(weights, float))
        row |= paired_difference(strata, np.array(weights, float))._asdict()
    moves = pd.concat(moved or [pd.Series(dtype=float)]).sort_values(
        key=abs, ascending=False, kind="stable"
    )
    return row | {
        "newly_failed": list(moves.index[moves <= -_LARGE_MOVE]),
        "newly_solved": list(moves.index[moves >= _LARGE_MOVE]),
    }


def _moves(pair: ResponseMatrix, baseline: int, candidate: int) -> "pd.Series[float]":
    """By item: the change in score, or in whether at least half of the trials pass."""
    before, after, _ = paired_values(values_of(pair, "accuracy"), baseline, candidate)
    old, new = (one.value if one.are_scores else one.value >= 0.5 for one in (before, after))
    return pd.Series(new.astype(float) - old, pair.items.index[before.item])


def _lost_trials(pair: ResponseMatrix, baseline: int, candidate: int) -> Iterator[str]:
    """Fewer trials throughout are a choice. Fewer on some items may be failures that crashed."""
    old, new = cells_of(pair).dense(cells_of(pair).trials)[[baseline, candidate]]
    if n_fewer := int((new < old).sum()):
        notify(f"The candidate has fewer trials than the baseline on {count(n_fewer, 'item')}.")
    if n_short := int((new < np.minimum(old, np.nanmax(new))).sum()):
        yield (
            f"The candidate is short of trials on {count(n_short, 'item')}, and looks too good if "
            "those were failures."
        )


def gated_parts(matrix: ResponseMatrix, weights: "pd.Series[float]") -> dict[str, ResponseMatrix]:
    """A suite's benchmarks that have a weight, by name; or else the matrix itself."""
    parts = benchmarks_of(matrix) if matrix.benchmark.is_suite else {"": matrix}
    return {name: part for name, part in parts.items() if weights.get(name, 1)}


def changes_between(old: Values, new: Values) -> Changes:
    return Changes(new.value.astype(float) - old.value, old.draws, old.are_scores)


def paired_values(values: Values, baseline: int, candidate: int) -> tuple[Values, Values, int]:
    old, new = values.take(values.subject == baseline), values.take(values.subject == candidate)
    _, in_old, in_new = np.intersect1d(old.item, new.item, assume_unique=True, return_indices=True)
    return old.take(in_old), new.take(in_new), len(old.item) - len(in_old)


def item_headings(scale: Scale) -> dict[str, str]:
    if not scale.has_scores:
        return {"newly_failed": "Newly failed", "newly_solved": "Newly solved"}
    by = f"by {scale.width / 4:g} or more"
    return {"newly_failed": f"Worse {by}", "newly_solved": f"Better {by}"}


def shown_rows(result: Comparison) -> Iterator[tuple[str, ...]]:
    """Label, baseline, candidate, change, its interval and the verdict, each in its own units."""
    scales = result._scales or [PASS_OR_FAIL] * len(result.table)
    for (label, row), scale in zip(result.table.iterrows(), scales, strict=True):
        figures = (
            scale.shown(row["baseline"]),
            scale.shown(row["candidate"]),
            scale.shown_change(row["difference"]),
        )
        yield str(label), *figures, scale.shown_changes(row["lower"], row["upper"]), row["verdict"]


def _reach(result: Comparison) -> Iterator[str]:
    if (smallest := result.table.iloc[0].get("detectable")) is not None:
        found = "be found" if result.max_drop is None else "fail the gate"
        has_slices = len(result.table) > 1
        where = " in the first row" * has_slices
        if np.isnan(smallest):
            yield f"Overall, no loss is large enough to {found}{where} four times in five."
        else:
            yield (
                f"Overall, it takes a true loss of {result.scale.shown_gap(smallest)} to "
                f"{found}{where} four times in five."
            )
        if has_slices:
            yield "Another row may show a smaller one."
